/* Clients. Character devices take the lowest free number. */
#include "core/clients.h"

#include <sys/sysmacros.h>

#include "hardware/adapter.h"

#define MAD_QUEUE_ENTRIES 640 /* of one management QP: 128 sends and 512 receives */
#define POLL_UNBOUND_WORKQUEUE 2

/* Puts @owner in the lowest free slot, for which there is room, and yields its number. */
#define take_number(vec, owner)                                       \
	({                                                            \
		size_t number_ = 0;                                   \
		while (number_ < (vec)->len && (vec)->items[number_]) \
			number_++;                                    \
		(vec)->items[number_] = (owner);                      \
		(vec)->len = MAX((vec)->len, number_ + 1);            \
		number_;                                              \
	})

/* What the core's own management agents hold on a port. */
static int add_mad_resources(struct rdmasim_port *port)
{
	const struct owner core = { .kernel = "ib_core" };
	bool smi = port_has_smi(port);
	struct resource qp = {
		.kind = RDMASIM_RES_QP,
		.owner = core,
		.permanent = true,
		.port = port->number,
		.state = QP_RTS,
	};
	struct resource pd = { .kind = RDMASIM_RES_PD, .owner = core, .permanent = true };
	struct resource cq = { .kind = RDMASIM_RES_CQ, .owner = core, .permanent = true };
	int ret;

	/* On InfiniBand, but for a switch, the subnet manager's address handle uses the PD too. */
	pd.users = protocol_is_infiniband(port->fixed.protocol) && port->number;
	cq.cq.entries = MAD_QUEUE_ENTRIES * (1 + smi);
	cq.cq.poll_context = POLL_UNBOUND_WORKQUEUE;
	cq.cq.dim = port->dev->dim;
	ret = resource_add(port->dev, &pd, &qp.uses[USES_PD]);
	if (ret == 0)
		ret = resource_add(port->dev, &cq, &qp.uses[USES_CQ]);
	for (qp.type = smi ? QP_SMI : QP_GSI; ret == 0 && qp.type <= QP_GSI; qp.type++)
		ret = resource_add(port->dev, &qp, NULL);
	return ret;
}

int clients_attach(struct rdmasim_device *dev)
{
	struct rdmasim_host *host = dev->host;
	uint32_t modules = host->config->modules;

	if (vec_reserve(&host->umads, dev->port_count) < 0 || vec_reserve(&host->uverbs, 1) < 0)
		return -ENOMEM;
	each_port(port, dev) {
		int ret = port_has_mad(port) ? add_mad_resources(port) : 0;

		if (ret < 0)
			return ret;
	}

	each_port(port, dev) {
		if (!port_has_mad(port))
			continue;
		port->cm_groups = (modules & MODULE_CM) && !rdmasim_device_is_sub(dev);
		if (modules & MODULE_UMAD)
			port->umad = take_number(&host->umads, port);
	}
	if ((modules & MODULE_UVERBS) && (dev->attr.features & RDMASIM_FEATURE_UVERBS))
		/* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Branch): set below len */
		dev->uverbs = take_number(&host->uverbs, dev);
	return 0;
}

void clients_detach(struct rdmasim_device *dev)
{
	if (dev->uverbs != NO_NUMBER)
		dev->host->uverbs.items[dev->uverbs] = NULL;
	each_port(port, dev)
		if (port->umad != NO_NUMBER)
			dev->host->umads.items[port->umad] = NULL;
}

dev_t chardev_number(enum chardev type, uint32_t n)
{
	/* Past the fixed minors the kernel allots a major; these are two that it typically does. */
	static const struct {
		uint32_t major, minor, fixed, dynamic_major, dynamic_minor;
	} ranges[] = {
		[CHARDEV_UMAD] = { 231, 0, 64, 510, 0 },
		[CHARDEV_ISSM] = { 231, 64, 64, 510, HOST_PORTS_MAX },
		[CHARDEV_UVERBS] = { 231, 192, 32, 511, 0 },
		[CHARDEV_RDMA_CM] = { 10, 260, 1, 0, 0 },
	};

	if (n < ranges[type].fixed)
		return makedev(ranges[type].major, ranges[type].minor + n);
	return makedev(ranges[type].dynamic_major,
		       ranges[type].dynamic_minor + n - ranges[type].fixed);
}
