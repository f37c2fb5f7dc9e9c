/* mlx5: probing, the modes, the device's files, the PMA and sub-devices. */
#include <stdio.h>

#include "drivers/mlx5/mlx5.h"

#define DRIVER_ID 1
#define UVERBS_ABI 1
#define PLANES 4
#define WIDTH_1X 1
#define WIDTH_4X 2
#define SPEED_QDR 4

static const struct rdmasim_capability firmware[] = {
	{ .name = "max_qp_cnt", .on = true },
	{ .name = "out_of_seq_cnt", .on = true },
	{ .name = "retransmission_q_counters", .on = true },
	{ .name = "enhanced_error_q_counters", .on = true },
	{ .name = "roce_accl", .on = true },
	{ .name = "cc_query_allowed", .on = true },
	{ .name = "rx_icrc_encapsulated_counter", .on = true },
	{ .name = "bth_opcode", .on = true },
	{ .name = "rx_bth_opcode", .on = true },
	{ .name = "tx_bth_opcode", .on = true },
	{ .name = "outer_ip_version", .on = true },
	{ .name = "source_vhca_port", .on = true },
	{ .name = "rts2rts_qp_counters_set_id", .on = true },
	{ .name = "vport_counters", .on = true },
	{ .name = "q_counter_other_vport", .on = true },
	{ .name = "q_counter_aggregation", .on = true },
	{ .name = "roce", .on = true },
	{ .name = "rdma_counters" },
	{ .name = "switchdev" },
	{ .name = "multi_port" },
	{ .name = "peers_joined", .on = true },
	{ .name = "bond", .name_pattern = "mlx5_bond_%d" },
	{ .name = "multiplane" },
	{ 0 },
};

/* Nothing here takes pages from the host or registers memory with the hardware. */
static int show_no_pages(struct rdmasim_device *dev, char *page)
{
	return driver_show_line(page, "0");
}

static const struct rdmasim_device_file files[] = {
	{ .name = "hca_type", .show = mellanox_show_hca_type },
	{ .name = "hw_rev", .show = mellanox_show_hw_rev },
	{ .name = "board_id", .show = mellanox_show_board_id },
	{ .name = "fw_pages", .show = show_no_pages },
	{ .name = "reg_pages", .show = show_no_pages },
	{ 0 },
};

bool mlx5_port_joined(struct rdmasim_port *port)
{
	return !mlx5_of(port)->multi_port || rdmasim_port_number(port) == 1 ||
		rdmasim_device_firmware(rdmasim_port_device(port), "peers_joined");
}

static void hold_down_unless_joined(struct rdmasim_port *port, struct rdmasim_port_attr *attr)
{
	if (!mlx5_port_joined(port)) {
		attr->state = RDMASIM_PORT_DOWN;
		attr->phys_state = RDMASIM_PHYS_DISABLED;
	}
}

static int query_port(struct rdmasim_port *port, struct rdmasim_port_attr *attr)
{
	const struct mlx5_dev *mlx5 = mlx5_of(port);

	*attr = *rdmasim_port_hardware(port);
	hold_down_unless_joined(port, attr);
	/* Ethernet without a link has no speed. A representor reports the uplink's all the same. */
	if (attr->state == RDMASIM_PORT_DOWN && !driver_port_is_infiniband(port) &&
	    !mlx5->switchdev && !mlx5->described_down[rdmasim_port_number(port)]) {
		attr->width = WIDTH_4X;
		attr->speed = SPEED_QDR;
	}
	return 0;
}

static void link_came_up(struct rdmasim_port *port)
{
	mlx5_of(port)->described_down[rdmasim_port_number(port)] = false;
}

/* In switchdev mode every port shows the owning function's values, which the uplink holds. */
static struct rdmasim_port *pma_source(struct rdmasim_port *port)
{
	struct rdmasim_device *dev = rdmasim_port_device(port);

	if (mlx5_of(port)->switchdev)
		return rdmasim_device_port(dev, rdmasim_device_port_count(dev) - 1);
	return mlx5_port_joined(port) ? port : rdmasim_device_port(dev, 0);
}

static enum rdmasim_mad_result process_mad(struct rdmasim_port *port, const uint8_t *in,
					   uint8_t *out)
{
	static const struct rdmasim_pma_profile from_vport = {
		.size = sizeof(from_vport),
		.cap_mask = 0x200,
		.zero_basic = BIT(RDMASIM_PMA_XMIT_DATA) | BIT(RDMASIM_PMA_RCV_DATA) |
			BIT(RDMASIM_PMA_XMIT_PACKETS) | BIT(RDMASIM_PMA_RCV_PACKETS),
		.source = pma_source,
		.ignores_select = true,
	};
	bool by_driver = rdmasim_device_firmware(rdmasim_port_device(port), "vport_counters");

	return rdmasim_answer_mad(port, by_driver ? &from_vport : NULL, in, out);
}

/* The hardware has no packet total: it is unicast plus multicast. Verbs keep it so. */
static void pma_changed(struct rdmasim_port *port, enum rdmasim_pma_counter which, uint64_t delta)
{
	for (int direction = 0; direction < 2; direction++) {
		uint64_t *pma = rdmasim_port_pma(port) + direction;
		int changed = (int)which - direction;

		if (changed == RDMASIM_PMA_UNICAST_XMIT_PACKETS ||
		    changed == RDMASIM_PMA_MULTICAST_XMIT_PACKETS)
			pma[RDMASIM_PMA_XMIT_PACKETS] += delta;
		if (changed != RDMASIM_PMA_XMIT_PACKETS)
			continue;
		pma[RDMASIM_PMA_MULTICAST_XMIT_PACKETS] =
			MIN(pma[RDMASIM_PMA_MULTICAST_XMIT_PACKETS], pma[RDMASIM_PMA_XMIT_PACKETS]);
		pma[RDMASIM_PMA_UNICAST_XMIT_PACKETS] =
			pma[RDMASIM_PMA_XMIT_PACKETS] - pma[RDMASIM_PMA_MULTICAST_XMIT_PACKETS];
	}
}

static int add_sub_dev(struct rdmasim_device *dev, unsigned int type)
{
	struct mlx5_dev *mlx5 = rdmasim_device_private(dev);

	if (mlx5->has_sub)
		return -EEXIST;
	if (type != RDMASIM_SUB_DEVICE_SMI || !rdmasim_device_firmware(dev, "multiplane") ||
	    rdmasim_device_is_sub(dev) || !driver_port_is_infiniband(rdmasim_device_port(dev, 0)))
		return -EOPNOTSUPP;
	mlx5->has_sub = true;
	return PLANES;
}

static void del_sub_dev(struct rdmasim_device *dev)
{
	struct mlx5_dev *mlx5 = rdmasim_device_private(dev);

	mlx5->has_sub = false;
}

/* A context has the size of the firmware's answer; only the object's number is filled in. */
static int fill_res_raw(struct rdmasim_device *dev, enum rdmasim_resource_kind kind, uint32_t id,
			uint8_t *page)
{
	if (kind != RDMASIM_RES_QP && kind != RDMASIM_RES_CQ && kind != RDMASIM_RES_MR)
		return -EINVAL;
	memset(page, 0, 272);
	for (int i = 0; i < 4; i++)
		page[8 + i] = id >> (24 - 8 * i);
	return 272;
}

static size_t get_usage(struct rdmasim_device *dev, struct rdmasim_usage *usage, size_t room)
{
	const struct mlx5_dev *mlx5 = rdmasim_device_private(dev);
	struct rdmasim_usage lines[] = {
		{ "flow_tables", 0 },
		{ "flow_rules", mlx5->rules },
		{ "flow_counters", mlx5->flow_counters },
		{ "qp_counters", mlx5->qp_sets },
	};
	size_t count = MIN(room, ARRAY_SIZE(lines));

	for (int type = 0; type < FLOW_TYPES; type++)
		lines[0].count += mlx5->tables[type] != NULL;
	memcpy(usage, lines, count * sizeof(*usage));
	return count;
}

static int setup_port(struct rdmasim_port *port)
{
	struct rdmasim_device *dev = rdmasim_port_device(port);
	struct rdmasim_port_immutable *fixed = rdmasim_port_fixed(port);
	uint64_t *pma = rdmasim_port_pma(port);

	mlx5_of(port)->described_down[rdmasim_port_number(port)] =
		rdmasim_port_hardware(port)->state == RDMASIM_PORT_DOWN;
	hold_down_unless_joined(port, rdmasim_port_hardware(port));
	if (rdmasim_device_is_sub(dev)) {
		rdmasim_port_hardware(port)->width = WIDTH_1X;
		fixed->no_smi = false;
	}
	if (mlx5_of(port)->switchdev ||
	    (!driver_port_is_infiniband(port) && !rdmasim_device_firmware(dev, "roce"))) {
		fixed->protocol = RDMASIM_PROTOCOL_RAW_ETHERNET;
		fixed->gid_table_size = 0;
		fixed->pkey_table_size = MIN(fixed->pkey_table_size, 1);
		rdmasim_port_hardware(port)->cap_mask = 0;
	}
	for (int direction = 0; direction < 2; direction++)
		if (!pma[RDMASIM_PMA_XMIT_PACKETS + direction])
			pma[RDMASIM_PMA_XMIT_PACKETS + direction] =
				pma[RDMASIM_PMA_UNICAST_XMIT_PACKETS + direction] +
				pma[RDMASIM_PMA_MULTICAST_XMIT_PACKETS + direction];
	return driver_add_pma_moves(port);
}

static int probe(struct rdmasim_device *dev, struct rdmasim_error *err)
{
	static const struct rdmasim_device_ops ops = {
		.size = sizeof(ops),
		.query_port = query_port,
		.modify_device = rdmasim_set_node_desc,
		.process_mad = process_mad,
		.device_group = files,
		.disassociate_ucontext = driver_disassociate,
		.add_sub_dev = add_sub_dev,
		.del_sub_dev = del_sub_dev,
		.fill_res_raw = fill_res_raw,
		.pma_changed = pma_changed,
		.get_usage = get_usage,
		.link_came_up = link_came_up,
	};
	struct rdmasim_device_attr *attr = rdmasim_device_hardware(dev);
	struct mlx5_dev *mlx5 = rdmasim_device_private(dev);
	bool sub = rdmasim_device_is_sub(dev);
	int ret = 0;

	mlx5->switchdev = rdmasim_device_firmware(dev, "switchdev");
	mlx5->multi_port = !sub && rdmasim_device_firmware(dev, "multi_port");
	attr->driver_id = DRIVER_ID;
	attr->uverbs_abi = UVERBS_ABI;
	attr->features |= RDMASIM_FEATURE_UVERBS | RDMASIM_FEATURE_DIM | RDMASIM_FEATURE_ROUND_CQ |
		RDMASIM_FEATURE_ODP | RDMASIM_FEATURE_DRIVER_QPS;
	if (sub)
		attr->features &= ~RDMASIM_FEATURE_UVERBS;
	if (attr->pma == RDMASIM_PMA_NONE)
		attr->pma = RDMASIM_PMA_EXTENDED;
	each_driver_port(port, dev)
		ret = ret ?: setup_port(port);

	rdmasim_device_set_ops(dev, &ops);
	rdmasim_device_set_ops(dev, rdmasim_hardware_ops());
	if (ret < 0 || sub || !rdmasim_device_firmware(dev, "max_qp_cnt"))
		return ret;
	return mlx5_setup_counters(dev);
}

const struct rdmasim_driver mlx5_driver = {
	.size = sizeof(mlx5_driver),
	.name = "mlx5",
	.name_pattern = "mlx5_%d",
	.firmware = firmware,
	.private_size = sizeof(struct mlx5_dev),
	.probe = probe,
	.remove = mlx5_destroy_steering,
	.default_rate = "100 Gb/sec (4X EDR)",
	.default_pkey = MELLANOX_PKEY,
};
