/* mlx5: probing, the modes, the device's files and sub-devices. */
#include <endian.h>

#include "drivers/mlx5/mlx5.h"

#define DRIVER_ID 1
#define UVERBS_ABI 1
#define PLANES 4 /* of a multi-plane port; its sub-device has a port for each */
#define RAW_CONTEXT_SIZE 272
#define RAW_CONTEXT_ID_OFFSET 8
/* The device capabilities RAW_IP_CSUM and RAW_SCATTER_FCS, which are for raw packets. */
#define RAW_PACKET_CAPABILITIES (UINT64_C(1) << 26 | UINT64_C(1) << 34)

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

/* A simulated adapter takes no pages from the host, and has no memory registered with it. */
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

static int add_sub_dev(struct rdmasim_device *dev, unsigned int type)
{
	struct mlx5_dev *mlx5 = rdmasim_device_private(dev);

	if (mlx5->has_sub_device)
		return -EEXIST;
	if (type != RDMASIM_SUB_DEVICE_SMI || !rdmasim_device_firmware(dev, "multiplane") ||
	    rdmasim_device_is_sub(dev) || !driver_port_is_infiniband(rdmasim_device_port(dev, 0)))
		return -EOPNOTSUPP;
	mlx5->has_sub_device = true;
	return PLANES;
}

static void del_sub_dev(struct rdmasim_device *dev)
{
	struct mlx5_dev *mlx5 = rdmasim_device_private(dev);

	mlx5->has_sub_device = false;
}

/* A context has the size of the firmware's answer, but only the object's number is filled in. */
static int fill_res_raw(struct rdmasim_device *dev, enum rdmasim_resource_kind kind, uint32_t id,
			uint8_t *page)
{
	uint32_t big_endian_id = htobe32(id);

	if (kind != RDMASIM_RES_QP && kind != RDMASIM_RES_CQ && kind != RDMASIM_RES_MR)
		return -EINVAL;
	memset(page, 0, RAW_CONTEXT_SIZE);
	memcpy(page + RAW_CONTEXT_ID_OFFSET, &big_endian_id, sizeof(big_endian_id));
	return RAW_CONTEXT_SIZE;
}

static uint64_t count_flow_tables(const struct mlx5_dev *mlx5)
{
	uint64_t count = 0;

	for (int type = 0; type < FLOW_TYPES; type++)
		if (mlx5->tables[type])
			count++;
	return count;
}

static size_t get_usage(struct rdmasim_device *dev, struct rdmasim_usage *usage, size_t room)
{
	const struct mlx5_dev *mlx5 = rdmasim_device_private(dev);
	const struct rdmasim_usage lines[] = {
		{ "flow_tables", count_flow_tables(mlx5) },
		{ "flow_rules", mlx5->rules },
		{ "flow_counters", mlx5->flow_counters },
		{ "qp_counters", mlx5->qp_counters },
	};
	size_t count = MIN(room, ARRAY_SIZE(lines));

	memcpy(usage, lines, count * sizeof(*usage));
	return count;
}

static void set_up_attributes(struct rdmasim_device *dev)
{
	struct rdmasim_device_attr attr = *rdmasim_device_get_attr(dev);

	attr.driver_id = DRIVER_ID;
	attr.uverbs_abi = UVERBS_ABI;
	attr.features |= RDMASIM_FEATURE_UVERBS | RDMASIM_FEATURE_DIM | RDMASIM_FEATURE_ROUND_CQ |
		RDMASIM_FEATURE_ODP | RDMASIM_FEATURE_DRIVER_QPS | RDMASIM_FEATURE_PREFIX_GIDS;
	if (rdmasim_device_is_sub(dev))
		attr.features &= ~RDMASIM_FEATURE_UVERBS;
	if (rdmasim_device_firmware(dev, "multi_port"))
		attr.cap_flags &= ~RAW_PACKET_CAPABILITIES;
	if (attr.pma == RDMASIM_PMA_NONE)
		attr.pma = RDMASIM_PMA_EXTENDED;
	rdmasim_device_set_attr(dev, &attr, sizeof(attr));
}

static int probe(struct rdmasim_device *dev, struct rdmasim_error *err)
{
	static const struct rdmasim_device_ops ops = {
		.size = sizeof(ops),
		.query_port = mlx5_query_port,
		.modify_device = rdmasim_set_node_desc,
		.process_mad = mlx5_process_mad,
		.device_group = files,
		.disassociate_ucontext = driver_disassociate,
		.add_sub_dev = add_sub_dev,
		.del_sub_dev = del_sub_dev,
		.fill_res_raw = fill_res_raw,
		.pma_changed = mlx5_pma_changed,
		.get_usage = get_usage,
	};
	struct mlx5_dev *mlx5 = rdmasim_device_private(dev);
	bool is_sub = rdmasim_device_is_sub(dev);

	mlx5->switchdev = rdmasim_device_firmware(dev, "switchdev");
	mlx5->multi_port = !is_sub && rdmasim_device_firmware(dev, "multi_port");
	set_up_attributes(dev);
	rdmasim_device_set_ops(dev, &ops);
	rdmasim_device_set_ops(dev, rdmasim_hardware_ops());

	each_driver_port(port, dev) {
		int ret = mlx5_set_up_port(port);

		if (ret < 0)
			return ret;
	}
	if (is_sub || !rdmasim_device_firmware(dev, "max_qp_cnt"))
		return 0;
	return mlx5_set_up_counters(dev);
}

static void remove_device(struct rdmasim_device *dev)
{
	struct mlx5_dev *mlx5 = rdmasim_device_private(dev);

	mlx5_destroy_steering(dev);
	free(mlx5->representor_counters);
}

const struct rdmasim_driver mlx5_driver = {
	.size = sizeof(mlx5_driver),
	.name = "mlx5",
	.name_pattern = "mlx5_%d",
	.firmware = firmware,
	.private_size = sizeof(struct mlx5_dev),
	.probe = probe,
	.remove = remove_device,
	.default_rate = "100 Gb/sec (4X EDR)",
	.default_pkey = MELLANOX_PKEY,
};
