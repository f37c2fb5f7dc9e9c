/*
 * The answers to queries of a device, a port and a GID. They come from the driver's operations, as
 * those of sysfs do. What those operations leave out follows from the kernel's number for the
 * driver.
 *
 * A capability that a program could choose, and that verbs would then refuse, is not claimed.
 * Observable behaviour follows Linux 6.12, drivers/infiniband/core/uverbs_cmd.c and each driver's
 * query_device() and query_port().
 */
#include "core/verbs/query.h"

#include <endian.h>
#include <net/if.h>

#include "core/operations.h"
#include "model/address.h"
#include "model/link.h"
#include "model/pci.h"

#define FIRMWARE_PARTS 4
#define USUAL_ETHERNET_MTU 1500
#define ROCE_HEADROOM 96 /* the longest headers of a RoCE packet, and its checksum */
#define USUAL_SUBNET_TIMEOUT 18 /* what OpenSM sets */
#define CORE_CLOCK_KHZ 1000000 /* an mlx5 completion's timestamp counts nanoseconds */
#define OPA_FIRST_EXTENDED_LID 0xc000
#define FULL_SPEED_OFFSET 44 /* of active_speed_ex, which older headers leave reserved */

#define WINDOW_FLAGS \
	(IBV_DEVICE_MEM_WINDOW | IBV_DEVICE_MEM_WINDOW_TYPE_2A | IBV_DEVICE_MEM_WINDOW_TYPE_2B)
#define REFUSED_FLAGS                                                                 \
	(IBV_DEVICE_XRC | IBV_DEVICE_MANAGED_FLOW_STEERING | IBV_DEVICE_RAW_IP_CSUM | \
	 IBV_DEVICE_RAW_SCATTER_FCS | IBV_DEVICE_PCI_WRITE_END_PADDING)

enum firmware_form {
	FIRMWARE_TRIPLE, /* major << 32 | minor << 16 | patch */
	FIRMWARE_PAIR, /* major << 32 | minor */
	FIRMWARE_BYTES, /* a byte for each part, in the order of memory */
};

enum hw_ver_source { HW_VER_HW_REV, HW_VER_PCI_REVISION, HW_VER_PCI_SUBSYSTEM };

/* What differs between the drivers' answers. */
struct traits {
	enum firmware_form firmware;
	enum hw_ver_source hw_ver;
	uint64_t page_size_cap;
	uint32_t max_res_rd_atom; /* unless it is @rd_atom_per_qp */
	uint32_t refused_flags; /* beside REFUSED_FLAGS */
	uint16_t max_pkeys; /* unless the first port's table is larger */
	uint8_t ack_delay;
	uint8_t headroom; /* the bytes of an Ethernet MTU that are not payload */
	uint8_t infiniband_vls, other_vls; /* max_vl_num */
	bool rd_atom_per_qp; /* max_res_rd_atom is max_qp times max_qp_rd_atom */
	bool ip_gids; /* a RoCE port claims IBV_PORT_IP_BASED_GIDS */
};

/* clang-format off */
static const struct traits traits_by_driver[] = {
	[RDMA_DRIVER_MLX5] = { .page_size_cap = ~UINT64_C(0xfff), .rd_atom_per_qp = true,
			       .max_pkeys = 128, .ack_delay = 16, .headroom = ROCE_HEADROOM,
			       .infiniband_vls = 3, .ip_gids = true },
	/* With IP-based GIDs, the provider would seek an AH's peer on real interfaces. */
	[RDMA_DRIVER_MLX4] = { .page_size_cap = 0xfffffe00, .rd_atom_per_qp = true,
			       .max_pkeys = 128, .ack_delay = 15, .headroom = ROCE_HEADROOM,
			       .infiniband_vls = 4, .other_vls = 2 },
	[RDMA_DRIVER_BNXT_RE] = { .firmware = FIRMWARE_BYTES, .hw_ver = HW_VER_PCI_REVISION,
				  .page_size_cap = 0x7ffff000, .ack_delay = 16,
				  .headroom = ROCE_HEADROOM, .other_vls = 4, .ip_gids = true },
	[RDMA_DRIVER_IRDMA] = { .firmware = FIRMWARE_PAIR, .hw_ver = HW_VER_PCI_REVISION,
				.page_size_cap = 0x40201000, .ip_gids = true },
	[RDMA_DRIVER_RXE] = { .page_size_cap = 0xfffff000, .max_res_rd_atom = 0x3f000,
			      .max_pkeys = 64, .ack_delay = 15, .headroom = 80, .other_vls = 1 },
	[RDMA_DRIVER_HFI1] = { .page_size_cap = 0x1000, .infiniband_vls = 8,
			       .refused_flags = IBV_DEVICE_SRQ_RESIZE },
	[RDMA_DRIVER_EFA] = { .firmware = FIRMWARE_BYTES, .hw_ver = HW_VER_PCI_SUBSYSTEM,
			      .page_size_cap = 0xfffff000, .other_vls = 1 },
	[RDMA_DRIVER_SIW] = { .page_size_cap = 0x1000, .rd_atom_per_qp = true },
};
/* clang-format on */

/* A driver that is not listed answers as mlx5 does. */
static const struct traits *traits_of(const struct rdmasim_device *dev)
{
	uint32_t id = dev->attr.driver_id;

	if (id < ARRAY_SIZE(traits_by_driver) && traits_by_driver[id].page_size_cap)
		return &traits_by_driver[id];
	return &traits_by_driver[RDMA_DRIVER_MLX5];
}

const struct verbs_limits *verbs_limits_of(const struct rdmasim_device *dev)
{
	return &dev->adapter->verbs.limits;
}

/* Takes the numbers between the dots of @text. One that is missing is 0. */
static uint64_t encode_firmware(const char *text, enum firmware_form form)
{
	uint64_t parts[FIRMWARE_PARTS] = { 0 };

	for (size_t i = 0; i < FIRMWARE_PARTS; i++) {
		char *end;

		parts[i] = (uint16_t)strtoul(text, &end, 10);
		if (*end != '.')
			break;
		text = end + 1;
	}
	if (form == FIRMWARE_PAIR)
		return parts[0] << 32 | parts[1];
	if (form == FIRMWARE_BYTES)
		return htole64((parts[0] & 0xff) | (parts[1] & 0xff) << 8 |
			       (parts[2] & 0xff) << 16 | (parts[3] & 0xff) << 24);
	return parts[0] << 32 | parts[1] << 16 | parts[2];
}

static void describe_identity(struct call *call, struct rdmasim_device *dev,
			      struct ib_uverbs_query_device_resp *base)
{
	static const struct pci_config no_function;
	const struct pci_function *function = dev->adapter->function;
	const struct pci_config *pci = function ? function->config : &no_function;
	const struct traits *traits = traits_of(dev);
	char firmware[RDMASIM_FW_VER_SIZE];

	driver_get_dev_fw_str(call, dev, firmware);
	base->fw_ver = encode_firmware(firmware, traits->firmware);
	base->node_guid = htobe64(dev->attr.node_guid);
	base->sys_image_guid = htobe64(dev->attr.sys_image_guid);
	base->vendor_id = dev->attr.vendor_id ?: pci->vendor;
	base->vendor_part_id = dev->attr.device_id;
	if (traits->hw_ver == HW_VER_PCI_SUBSYSTEM)
		base->hw_ver = pci->subsystem_device;
	else if (traits->hw_ver == HW_VER_PCI_REVISION)
		base->hw_ver = pci->revision;
	else if (dev->attr.hw_rev)
		base->hw_ver = strtoul(dev->attr.hw_rev, NULL, 16);
	base->phys_port_cnt = MIN(dev->port_count, UINT8_MAX);
}

static void describe_limits(const struct rdmasim_device *dev,
			    struct ib_uverbs_query_device_resp *base)
{
	const struct verbs_limits *limits = verbs_limits_of(dev);
	const struct traits *traits = traits_of(dev);

	base->max_mr_size = limits->max_mr_size;
	base->max_pd = limits->max_pd;
	base->max_mr = limits->max_mr;
	base->max_mw = limits->max_mw;
	base->max_ah = limits->max_ah;
	base->max_cq = limits->max_cq;
	base->max_cqe = limits->max_cqe;
	base->max_qp = limits->max_qp;
	base->max_qp_wr = limits->max_qp_wr;
	base->max_sge = limits->max_sge;
	base->max_sge_rd = limits->max_sge_rd;
	base->max_qp_rd_atom = limits->max_qp_rd_atom;
	base->max_qp_init_rd_atom = limits->max_qp_init_rd_atom;
	base->atomic_cap = limits->atomic_cap;
	base->max_srq = limits->max_srq;
	base->max_srq_wr = limits->max_srq_wr;
	base->max_srq_sge = limits->max_srq_sge;
	base->max_mcast_grp = limits->max_mcast_grp;
	base->max_mcast_qp_attach = limits->max_mcast_qp_attach;
	base->max_total_mcast_qp_attach = limits->max_total_mcast_qp_attach;

	base->page_size_cap = traits->page_size_cap;
	base->max_res_rd_atom = traits->max_res_rd_atom;
	if (traits->rd_atom_per_qp)
		base->max_res_rd_atom =
			MIN((uint64_t)limits->max_qp * limits->max_qp_rd_atom, INT32_MAX);
	base->max_pkeys = MAX(traits->max_pkeys, dev->ports[0].fixed.pkey_table_size);
	base->local_ca_ack_delay = traits->ack_delay;
}

int verbs_query_device(struct call *call, struct rdmasim_device *dev,
		       struct ib_uverbs_ex_query_device_resp *response)
{
	struct rdmasim_device_attr fresh = { 0 };
	uint64_t flags = dev->attr.cap_flags & ~(REFUSED_FLAGS | traits_of(dev)->refused_flags);
	int ret = driver_query_device(call, dev, &fresh);

	/* The driver may refuse. The values are the core's copy, which sysfs and netlink show. */
	if (ret < 0)
		return ret;
	if (!verbs_limits_of(dev)->max_mw)
		flags &= ~(uint64_t)WINDOW_FLAGS;
	*response = (struct ib_uverbs_ex_query_device_resp){
		.base.device_cap_flags = (uint32_t)flags,
		.device_cap_flags_ex = flags,
	};
	if (dev->attr.driver_id == RDMA_DRIVER_MLX5) {
		response->timestamp_mask = INT64_MAX;
		response->hca_core_clock = CORE_CLOCK_KHZ;
	}
	describe_identity(call, dev, &response->base);
	describe_limits(dev, &response->base);
	return 0;
}

enum ibv_mtu verbs_active_mtu(struct rdmasim_port *port)
{
	const struct netdev_config *netdev = port_netdev(port);
	uint32_t frame = netdev && netdev->mtu ? netdev->mtu : USUAL_ETHERNET_MTU;
	uint32_t headroom = traits_of(port->dev)->headroom;
	enum ibv_mtu mtu = IBV_MTU_4096;

	if (!protocol_is_ethernet(port->fixed.protocol))
		return IBV_MTU_4096;
	while (mtu > IBV_MTU_256 && (128U << mtu) + headroom > frame)
		mtu--;
	return mtu;
}

/* An Omni-Path LID that InfiniBand has no room for shows as 0. */
static uint16_t short_lid(const struct rdmasim_port *port, uint32_t lid)
{
	if (port->fixed.protocol == RDMASIM_PROTOCOL_OPA && lid >= OPA_FIRST_EXTENDED_LID)
		return 0;
	return lid;
}

static void describe_protocol(const struct rdmasim_port *port,
			      struct ib_uverbs_query_port_resp *base)
{
	const struct traits *traits = traits_of(port->dev);
	uint32_t protocol = port->fixed.protocol;

	/* Verbs give this bit of the capability mask a meaning of their own. */
	base->port_cap_flags &= ~(uint32_t)IBV_PORT_IP_BASED_GIDS;
	if (protocol_is_roce(protocol)) {
		base->flags = IBV_QPF_GRH_REQUIRED;
		if (traits->ip_gids)
			base->port_cap_flags |= IBV_PORT_IP_BASED_GIDS;
	}
	base->max_vl_num = traits->other_vls;
	if (protocol_is_infiniband(protocol)) {
		base->max_vl_num = traits->infiniband_vls;
		base->subnet_timeout = base->sm_lid ? USUAL_SUBNET_TIMEOUT : 0;
	}
}

int verbs_query_port(struct call *call, struct rdmasim_port *port,
		     struct ib_uverbs_query_port_resp_ex *response)
{
	struct rdmasim_port_attr attr;
	int ret = driver_query_port(call, port, &attr);

	if (ret < 0)
		return ret;
	*response = (struct ib_uverbs_query_port_resp_ex){ .port_cap_flags2 = attr.cap_mask2 };
	response->legacy_resp = (struct ib_uverbs_query_port_resp){
		.port_cap_flags = attr.cap_mask,
		.max_msg_sz = verbs_limits_of(port->dev)->max_msg_sz,
		.gid_tbl_len = port->fixed.gid_table_size,
		.bad_pkey_cntr = MIN(port->hw->bad_pkeys, UINT16_MAX),
		.qkey_viol_cntr = MIN(port->hw->bad_qkeys, UINT16_MAX),
		.pkey_tbl_len = port->fixed.pkey_table_size,
		.lid = short_lid(port, attr.lid),
		.sm_lid = short_lid(port, attr.sm_lid),
		.state = attr.state,
		.max_mtu = IBV_MTU_4096,
		.active_mtu = verbs_active_mtu(port),
		.lmc = attr.lmc,
		.sm_sl = attr.sm_sl,
		.active_width = attr.width,
		.active_speed = MIN(attr.speed, SPEED_NDR),
		.phys_state = attr.phys_state,
		.link_layer = driver_get_link_layer(call, port),
	};
	describe_protocol(port, &response->legacy_resp);
	memcpy((char *)response + FULL_SPEED_OFFSET, &attr.speed, sizeof(attr.speed));
	return 0;
}

/* The index of the netdev that gid_attrs/ndevs names, or 0. */
static uint32_t netdev_index_of(const struct rdmasim_port *port, const struct rdmasim_gid *gid)
{
	const struct netdev_config *own = port_netdev(port);
	char name[sizeof(gid->netdev) + 1] = { 0 };
	const struct netdev *named;

	if (!gid->netdev[0])
		return own && protocol_is_ethernet(port->fixed.protocol) ? own->index : 0;
	memcpy(name, gid->netdev, sizeof(gid->netdev));
	named = netdev_find(&port->dev->host->world, name);
	return named ? named->config->index : if_nametoindex(name);
}

int verbs_query_gid(struct call *call, struct rdmasim_port *port, uint32_t index,
		    struct ibv_gid_entry *entry)
{
	struct rdmasim_gid gid;
	int ret;

	if (index >= port->fixed.gid_table_size)
		return -EINVAL;
	ret = driver_query_gid(call, port, index, &gid);
	if (ret == -EWAIT)
		return ret;
	if (ret < 0 || gid_is_empty(&gid))
		return -ENODATA;

	*entry = (struct ibv_gid_entry){
		.gid_index = index,
		.port_num = port->number,
		.gid_type = IBV_GID_TYPE_IB,
		.ndev_ifindex = netdev_index_of(port, &gid),
	};
	memcpy(entry->gid.raw, gid.raw, sizeof(gid.raw));
	if (gid.roce_v2)
		entry->gid_type = IBV_GID_TYPE_ROCE_V2;
	else if (protocol_is_roce(port->fixed.protocol))
		entry->gid_type = IBV_GID_TYPE_ROCE_V1;
	return 0;
}
