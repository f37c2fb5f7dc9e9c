/* Calling a driver's operations through the gate. */
#include "core/operations.h"

#include "core/qp_counter.h"
#include "core/stats.h"
#include "core/verbs/devices.h"
#include "model/gate.h"

static int device_gate(struct call *call, struct rdmasim_device *dev, enum operation operation)
{
	return gate(call, gate_operation(dev->adapter, 0, operation));
}

static int port_gate(struct call *call, struct rdmasim_port *port, enum operation operation)
{
	return gate(call, gate_operation(port->dev->adapter, port->number, operation));
}

int driver_query_device(struct call *call, struct rdmasim_device *dev,
			struct rdmasim_device_attr *attr)
{
	int ret = device_gate(call, dev, OP_QUERY_DEVICE);

	if (ret < 0)
		return ret;
	return dev->ops.query_device(dev, attr);
}

int driver_query_port(struct call *call, struct rdmasim_port *port, struct rdmasim_port_attr *attr)
{
	int ret;

	*attr = (struct rdmasim_port_attr){ 0 };
	/* The kernel takes an iWARP port's state from its netdev, and fails if there is none. */
	if (port->fixed.protocol == RDMASIM_PROTOCOL_IWARP && !port_netdev(port))
		return -ENODEV;
	ret = port_gate(call, port, OP_QUERY_PORT);
	if (ret < 0)
		return ret;
	return port->dev->ops.query_port(port, attr);
}

int driver_get_port_immutable(struct call *call, struct rdmasim_port *port,
			      struct rdmasim_port_immutable *fixed)
{
	int ret = port_gate(call, port, OP_GET_PORT_IMMUTABLE);

	if (ret < 0)
		return ret;
	return port->dev->ops.get_port_immutable(port, fixed);
}

int driver_query_gid(struct call *call, struct rdmasim_port *port, uint32_t index,
		     struct rdmasim_gid *gid)
{
	int ret;

	*gid = (struct rdmasim_gid){ 0 };
	if (!port->dev->ops.query_gid)
		return 0;
	ret = port_gate(call, port, OP_QUERY_GID);
	if (ret < 0)
		return ret;
	return port->dev->ops.query_gid(port, index, gid);
}

int driver_query_pkey(struct call *call, struct rdmasim_port *port, uint32_t index, uint16_t *pkey)
{
	int ret;

	*pkey = 0;
	if (!port->dev->ops.query_pkey)
		return -EOPNOTSUPP;
	ret = port_gate(call, port, OP_QUERY_PKEY);
	if (ret < 0)
		return ret;
	return port->dev->ops.query_pkey(port, index, pkey);
}

enum rdmasim_link_layer driver_get_link_layer(struct call *call, struct rdmasim_port *port)
{
	uint32_t node_type = port->dev->attr.node_type;

	if (port->dev->ops.get_link_layer) {
		port_gate(call, port, OP_GET_LINK_LAYER);
		return port->dev->ops.get_link_layer(port);
	}
	if (node_type >= RDMASIM_NODE_CA && node_type <= RDMASIM_NODE_ROUTER)
		return RDMASIM_LINK_INFINIBAND;
	return RDMASIM_LINK_ETHERNET;
}

void driver_get_dev_fw_str(struct call *call, struct rdmasim_device *dev,
			   char text[RDMASIM_FW_VER_SIZE])
{
	memset(text, 0, RDMASIM_FW_VER_SIZE);
	if (!dev->ops.get_dev_fw_str)
		return;
	device_gate(call, dev, OP_GET_DEV_FW_STR);
	dev->ops.get_dev_fw_str(dev, text);
	text[RDMASIM_FW_VER_SIZE - 1] = '\0';
}

int driver_modify_device(struct call *call, struct rdmasim_device *dev,
			 const char desc[RDMASIM_NODE_DESC_SIZE])
{
	int ret;

	if (!dev->ops.modify_device)
		return -EOPNOTSUPP;
	ret = device_gate(call, dev, OP_MODIFY_DEVICE);
	if (ret < 0)
		return ret;
	return dev->ops.modify_device(dev, desc);
}

int driver_process_mad(struct call *call, struct rdmasim_port *port, const uint8_t *in,
		       uint8_t *out)
{
	int ret;

	if (!port->dev->ops.process_mad)
		return -ENOSYS;
	ret = port_gate(call, port, OP_PROCESS_MAD);
	if (ret == -EWAIT)
		return ret;
	if (ret < 0)
		return RDMASIM_MAD_FAILURE;
	memset(out, 0, RDMASIM_MAD_SIZE);
	return port->dev->ops.process_mad(port, in, out);
}

struct rdmasim_stats *driver_alloc_hw_device_stats(struct call *call, struct rdmasim_device *dev)
{
	if (!dev->ops.alloc_hw_device_stats || device_gate(call, dev, OP_ALLOC_HW_DEVICE_STATS) < 0)
		return NULL;
	return dev->ops.alloc_hw_device_stats(dev);
}

struct rdmasim_stats *driver_alloc_hw_port_stats(struct call *call, struct rdmasim_port *port)
{
	if (!port->dev->ops.alloc_hw_port_stats ||
	    port_gate(call, port, OP_ALLOC_HW_PORT_STATS) < 0)
		return NULL;
	return port->dev->ops.alloc_hw_port_stats(port);
}

int driver_get_hw_stats(struct call *call, struct rdmasim_device *dev, struct rdmasim_stats *stats,
			uint32_t port, uint32_t index)
{
	int fault = gate(call, gate_operation(dev->adapter, port, OP_GET_HW_STATS));
	int most = (int)stats->count;
	int refreshed;

	if (fault < 0)
		return fault;
	if (fault == FAULT_SHORT)
		most--;
	refreshed = dev->ops.get_hw_stats(dev, stats, port, (int)index);
	return MIN(refreshed, most);
}

int driver_modify_hw_stat(struct call *call, struct rdmasim_port *port, uint32_t index, bool enable)
{
	struct fault_point point =
		gate_operation(port->dev->adapter, port->number, OP_MODIFY_HW_STAT);
	int ret;

	/* A fault refuses only to enable a counter: hardware can always let go of what it holds. */
	point.cannot_fail = !enable;
	ret = gate(call, point);
	if (ret < 0)
		return ret;
	return port->dev->ops.modify_hw_stat(port, index, enable);
}

int driver_counter_alloc_stats(struct call *call, struct rdmasim_counter *counter)
{
	const struct rdmasim_device_ops *ops = &counter->port->dev->ops;
	int ret;

	if (!ops->counter_alloc_stats || !ops->counter_dealloc)
		return -EOPNOTSUPP;
	ret = port_gate(call, counter->port, OP_COUNTER_ALLOC_STATS);
	if (ret < 0)
		return ret;
	counter->stats = ops->counter_alloc_stats(counter);
	return counter->stats ? 0 : -ENOMEM;
}

void driver_counter_dealloc(struct call *call, struct rdmasim_counter *counter)
{
	port_gate(call, counter->port, OP_COUNTER_DEALLOC);
	counter->port->dev->ops.counter_dealloc(counter);
}

int driver_counter_bind_qp(struct call *call, struct rdmasim_counter *counter, struct resource *qp)
{
	const struct rdmasim_device_ops *ops = &counter->port->dev->ops;
	int ret;

	if (!ops->counter_bind_qp)
		return -EOPNOTSUPP;
	ret = port_gate(call, counter->port, OP_COUNTER_BIND_QP);
	if (ret < 0)
		return ret;
	return ops->counter_bind_qp(counter, container_of(qp, struct rdmasim_qp, res));
}

int driver_counter_unbind_qp(struct call *call, struct rdmasim_counter *counter,
			     struct resource *qp)
{
	const struct rdmasim_device_ops *ops = &counter->port->dev->ops;
	int ret;

	if (!ops->counter_unbind_qp)
		return -EOPNOTSUPP;
	ret = port_gate(call, counter->port, OP_COUNTER_UNBIND_QP);
	if (ret < 0)
		return ret;
	return ops->counter_unbind_qp(counter, container_of(qp, struct rdmasim_qp, res));
}

int driver_counter_update_stats(struct call *call, struct rdmasim_counter *counter)
{
	const struct rdmasim_device_ops *ops = &counter->port->dev->ops;
	int ret;

	if (!ops->counter_update_stats)
		return -EINVAL;
	ret = port_gate(call, counter->port, OP_COUNTER_UPDATE_STATS);
	if (ret < 0)
		return ret;
	return ops->counter_update_stats(counter, counter->stats);
}

void driver_disassociate_ucontext(struct call *call, struct rdmasim_device *dev)
{
	device_gate(call, dev, OP_DISASSOCIATE_UCONTEXT);
	dev->ops.disassociate_ucontext(dev);
}

int driver_add_sub_dev(struct call *call, struct rdmasim_device *dev, unsigned int type)
{
	int ret;

	if (!dev->ops.add_sub_dev || !dev->ops.del_sub_dev)
		return -EOPNOTSUPP;
	ret = device_gate(call, dev, OP_ADD_SUB_DEV);
	if (ret < 0)
		return ret;
	return dev->ops.add_sub_dev(dev, type);
}

void driver_del_sub_dev(struct call *call, struct rdmasim_device *dev)
{
	device_gate(call, dev, OP_DEL_SUB_DEV);
	dev->ops.del_sub_dev(dev);
}

int driver_fill_res_raw(struct call *call, struct rdmasim_device *dev, const struct resource *res,
			uint8_t page[RDMASIM_PAGE_SIZE])
{
	int ret;

	if (!dev->ops.fill_res_raw)
		return -EINVAL;
	ret = device_gate(call, dev, OP_FILL_RES_RAW);
	if (ret < 0)
		return ret;
	return dev->ops.fill_res_raw(dev, res->kind, res->id, page);
}

int driver_permit_verb(struct call *call, struct rdmasim_device *dev, enum operation verb)
{
	return device_gate(call, dev, verb);
}

int driver_store_device_file(struct rdmasim_device *dev, const struct rdmasim_device_file *file,
			     const char *value, size_t len)
{
	int ret = file->store ? file->store(dev, value, len) : -EIO;

	device_changed(dev);
	return ret;
}

int driver_store_port_file(struct rdmasim_port *port, const struct rdmasim_port_file *file,
			   const char *value, size_t len)
{
	int ret = file->store ? file->store(port, value, len) : -EIO;

	device_changed(port->dev);
	return ret;
}

/* This is the query that sysfs and netlink make, without the faults that would hide its answer. */
static void report_link(struct rdmasim_port *port, struct rdmasim_port_attr *attr)
{
	struct rdmasim_port_attr reported;

	if (driver_query_port(OWN_CALL(CALL_INSPECT), port, &reported) == 0)
		*attr = reported;
}

static void link_came_up(struct rdmasim_port *port)
{
	if (port->dev->ops.link_came_up)
		port->dev->ops.link_came_up(port);
}

static void steer(struct rdmasim_port *port, const struct rdmasim_packets *packets)
{
	if (port->dev->ops.steer)
		port->dev->ops.steer(port, packets);
}

const struct hw_port_hooks driver_port_hooks = {
	.report_link = report_link,
	.link_came_up = link_came_up,
	.steer = steer,
	.link_changed = verbs_link_changed,
	.gids_changed = verbs_gids_changed,
	.pkeys_changed = verbs_pkeys_changed,
	.count_on_qp = qp_counter_take,
};

void driver_pma_changed(struct rdmasim_port *port, enum rdmasim_pma_counter which, uint64_t delta)
{
	struct clock *clock = &port->dev->host->world.clock;
	uint64_t limit = clock->limit;

	if (!port->dev->ops.pma_changed)
		return;
	/* Time stands still, so that the counters which the driver reads and sets fit together. */
	clock->limit = clock_now(clock);
	port->dev->ops.pma_changed(port, which, delta);
	clock->limit = limit;
}

size_t driver_get_usage(struct rdmasim_device *dev, struct rdmasim_usage *usage, size_t room)
{
	size_t lines;

	if (!dev->ops.get_usage)
		return 0;
	lines = dev->ops.get_usage(dev, usage, room);
	return MIN(lines, room);
}

static uint32_t mask_of(const bool callable[FAULTY_OPERATIONS])
{
	uint32_t mask = 0;

	for (enum operation operation = 0; operation < FAULTY_OPERATIONS; operation++)
		if (callable[operation])
			mask |= BIT(operation);
	return mask;
}

/* The allocators are called only at a plug, and a temporary adapter has no second plug. */
static uint32_t callable_for_port(const struct rdmasim_port *port)
{
	const struct rdmasim_device_ops *ops = &port->dev->ops;
	const struct rdmasim_stats *stats = port->stats;
	bool counts_qps = port->history && ops->counter_alloc_stats && ops->counter_dealloc;
	const bool callable[FAULTY_OPERATIONS] = {
		[OP_GET_HW_STATS] = stats != NULL,
		[OP_MODIFY_HW_STAT] = ops->modify_hw_stat && stats &&
			stats->ordinary < stats->count,
		[OP_QUERY_PORT] = port->fixed.protocol != RDMASIM_PROTOCOL_IWARP ||
			port_netdev(port),
		[OP_PROCESS_MAD] = ops->process_mad != NULL,
		[OP_ALLOC_HW_PORT_STATS] = ops->alloc_hw_port_stats && port->number &&
			!port->dev->adapter->temporary,
		[OP_COUNTER_ALLOC_STATS] = counts_qps,
		[OP_COUNTER_BIND_QP] = counts_qps && ops->counter_bind_qp,
		[OP_COUNTER_UNBIND_QP] = counts_qps && ops->counter_unbind_qp,
		[OP_COUNTER_UPDATE_STATS] = counts_qps && ops->counter_update_stats,
	};

	return mask_of(callable);
}

static uint32_t callable_for_device(const struct rdmasim_device *dev)
{
	const struct rdmasim_device_ops *ops = &dev->ops;
	const bool has_verbs = dev->attr.features & RDMASIM_FEATURE_UVERBS;
	const bool callable[FAULTY_OPERATIONS] = {
		[OP_GET_HW_STATS] = dev->stats != NULL,
		[OP_ALLOC_HW_DEVICE_STATS] = ops->alloc_hw_device_stats && !dev->adapter->temporary,
		[OP_MODIFY_DEVICE] = ops->modify_device != NULL,
		[OP_ADD_SUB_DEV] = ops->add_sub_dev && ops->del_sub_dev,
		[OP_FILL_RES_RAW] = ops->fill_res_raw != NULL,
		[OP_OPEN_DEVICE] = has_verbs,
		[OP_ALLOC_PD] = has_verbs,
		[OP_REG_MR] = has_verbs,
		[OP_CREATE_CQ] = has_verbs,
		[OP_CREATE_QP] = has_verbs,
		[OP_MODIFY_QP] = has_verbs,
	};

	return mask_of(callable);
}

uint32_t driver_callable(const struct rdmasim_device *dev, const struct rdmasim_port *port)
{
	uint32_t mask;

	if (port)
		return callable_for_port(port);
	mask = callable_for_device(dev);
	each_port(each, dev)
		mask |= callable_for_port(each);
	return mask;
}
