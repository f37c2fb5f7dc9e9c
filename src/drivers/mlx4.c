/*
 * mlx4: ConnectX-3. Its hw_counters are the firmware's 32-bit diagnostic counters, and those of the
 * device cover all its ports. Older firmware does not count per port.
 * Observable behaviour follows Linux 6.12, drivers/infiniband/hw/mlx4.
 */
#include "drivers/drivers.h"

#define DRIVER_ID 2
#define UVERBS_ABI 4

/* clang-format off */
#define DIAG(name) { #name, RDMASIM_STAT_32BIT }
/* clang-format on */
#define BASIC                                                                              \
	DIAG(rq_num_lle), DIAG(sq_num_lle), DIAG(rq_num_lqpoe), DIAG(sq_num_lqpoe),        \
		DIAG(rq_num_lpe), DIAG(sq_num_lpe), DIAG(rq_num_wrfe), DIAG(sq_num_wrfe),  \
		DIAG(sq_num_mwbe), DIAG(sq_num_bre), DIAG(sq_num_rire), DIAG(rq_num_rire), \
		DIAG(sq_num_rae), DIAG(rq_num_rae), DIAG(sq_num_roe), DIAG(sq_num_tree),   \
		DIAG(sq_num_rree), DIAG(rq_num_rnr), DIAG(sq_num_rnr), DIAG(rq_num_oos),   \
		DIAG(sq_num_oos)
#define EXTENDED DIAG(rq_num_dup), DIAG(sq_num_to)
#define DEVICE_ONLY DIAG(num_cqovf), DIAG(rq_num_udsdprd)

static const struct rdmasim_stat_desc port_counters[] = { BASIC, EXTENDED };
static const struct rdmasim_stat_desc device_counters[] = { BASIC, EXTENDED, DEVICE_ONLY };
static const struct rdmasim_stat_desc old_device_counters[] = { BASIC, DEVICE_ONLY };

static const struct driver_move moves[] = {
	{ "loss", "rq_num_oos" },	{ "rx_sequence_nak", "sq_num_oos" },
	{ "duplicate", "rq_num_dup" },	{ "tx_rnr_nak", "rq_num_rnr" },
	{ "rx_rnr_nak", "sq_num_rnr" }, { 0 },
};

static const struct rdmasim_capability firmware[] = {
	{ .name = "diag_per_port", .on = true },
	{ .name = "vf" },
	{ 0 },
};

static const struct rdmasim_device_file files[] = {
	{ .name = "hca_type", .show = mellanox_show_hca_type },
	{ .name = "hw_rev", .show = mellanox_show_hw_rev },
	{ .name = "board_id", .show = mellanox_show_board_id },
	{ 0 },
};

/*
 * On a physical function's InfiniBand port, the firmware is the PMA. Elsewhere the driver plays the
 * PMA from a flow counter, which has only data and packets.
 */
static enum rdmasim_mad_result process_mad(struct rdmasim_port *port, const uint8_t *in,
					   uint8_t *out)
{
	static const struct rdmasim_pma_profile from_flow_counter = {
		.size = sizeof(from_flow_counter),
		.cap_mask = MELLANOX_DRIVER_PMA_CAPABILITIES,
		.zero_basic = ~PMA_TRAFFIC_COUNTERS,
		.zero_extended = ~PMA_TRAFFIC_COUNTERS,
		.ignores_select = true,
	};
	bool is_virtual = rdmasim_device_firmware(rdmasim_port_device(port), "vf");

	if (driver_port_is_infiniband(port) && !is_virtual)
		return rdmasim_answer_mad(port, NULL, in, out);
	return rdmasim_answer_mad(port, &from_flow_counter, in, out);
}

/* Without a link, the driver reports SDR on InfiniBand, and one lane of QDR on Ethernet. */
static int set_up_port(struct rdmasim_port *port)
{
	if (driver_port_is_infiniband(port))
		rdmasim_port_set_down_rate(port, WIDTH_4X, SPEED_SDR);
	else
		rdmasim_port_set_down_rate(port, WIDTH_1X, SPEED_QDR);
	rdmasim_port_set_unassigned_lid(port, 0);
	return driver_add_pma_moves(port);
}

static int set_up_port_counters(struct rdmasim_port *port)
{
	uint32_t number = rdmasim_port_number(port);
	int ret = rdmasim_define_counters(rdmasim_port_device(port), number, port_counters,
					  ARRAY_SIZE(port_counters));

	if (ret < 0)
		return ret;
	return driver_add_moves(port, number, moves);
}

static int set_up_physical_function(struct rdmasim_device *dev)
{
	bool per_port = rdmasim_device_firmware(dev, "diag_per_port");
	struct rdmasim_device_ops ops = {
		.size = sizeof(ops),
		.modify_device = rdmasim_set_node_desc,
		.alloc_hw_device_stats = rdmasim_alloc_device_stats,
		.get_hw_stats = rdmasim_get_all_stats,
	};
	int ret;

	/* An allocator that has nothing to give would fail the whole registration. */
	if (per_port) {
		ops.alloc_hw_port_stats = rdmasim_alloc_port_stats;
		ret = rdmasim_define_counters(dev, 0, device_counters, ARRAY_SIZE(device_counters));
	} else {
		ret = rdmasim_define_counters(dev, 0, old_device_counters,
					      ARRAY_SIZE(old_device_counters));
	}
	rdmasim_device_set_ops(dev, &ops);
	each_driver_port(port, dev) {
		if (ret == 0 && per_port)
			ret = set_up_port_counters(port);
		if (ret == 0)
			ret = driver_add_moves(port, 0, moves);
	}
	return ret;
}

static int probe(struct rdmasim_device *dev, struct rdmasim_error *err)
{
	static const struct rdmasim_device_ops ops = {
		.size = sizeof(ops),
		.process_mad = process_mad,
		.device_group = files,
		.disassociate_ucontext = driver_disassociate,
	};
	struct rdmasim_device_attr attr = *rdmasim_device_get_attr(dev);

	attr.driver_id = DRIVER_ID;
	attr.uverbs_abi = UVERBS_ABI;
	attr.features |= RDMASIM_FEATURE_UVERBS | RDMASIM_FEATURE_ROUND_CQ |
		RDMASIM_FEATURE_PREFIX_GIDS;
	if (attr.pma == RDMASIM_PMA_NONE)
		attr.pma = RDMASIM_PMA_EXTENDED;
	rdmasim_device_set_attr(dev, &attr, sizeof(attr));
	rdmasim_device_set_ops(dev, &ops);
	rdmasim_device_set_ops(dev, rdmasim_hardware_ops());

	each_driver_port(port, dev) {
		int ret = set_up_port(port);

		if (ret < 0)
			return ret;
	}
	if (rdmasim_device_firmware(dev, "vf"))
		return 0;
	return set_up_physical_function(dev);
}

const struct rdmasim_driver mlx4_driver = {
	.size = sizeof(mlx4_driver),
	.name = "mlx4",
	.name_pattern = "mlx4_%d",
	.firmware = firmware,
	.probe = probe,
	.default_rate = "40 Gb/sec (4X QDR)",
	.default_pkey = MELLANOX_PKEY,
};
