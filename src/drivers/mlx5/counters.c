/*
 * mlx5: counter sets. The firmware's capabilities choose the groups, and a missing group closes up
 * the indexes. Queue counters wrap at 32 bits, each set on its own. Only a read of the first
 * counter refreshes the optional ones too, so only that read starts a lifespan.
 */
#include "drivers/mlx5/mlx5.h"

#define QUEUE RDMASIM_STAT_32BIT
#define PHYSICAL RDMASIM_STAT_PORT_ONLY

/* Each counter's name, and its name on a representor's port. */
#define ROW(capability, flags, name)                     \
	{                                                \
		capability, flags, #name, "vport_" #name \
	}

static const struct {
	const char *capability;
	unsigned int flags;
	const char *name, *vport_name;
} rows[] = {
	ROW(NULL, QUEUE, rx_write_requests),
	ROW(NULL, QUEUE, rx_read_requests),
	ROW(NULL, QUEUE, rx_atomic_requests),
	ROW(NULL, QUEUE, rx_dct_connect),
	ROW(NULL, QUEUE, out_of_buffer),
	ROW("out_of_seq_cnt", QUEUE, out_of_sequence),
	ROW("retransmission_q_counters", QUEUE, duplicate_request),
	ROW("retransmission_q_counters", QUEUE, rnr_nak_retry_err),
	ROW("retransmission_q_counters", QUEUE, packet_seq_err),
	ROW("retransmission_q_counters", QUEUE, implied_nak_seq_err),
	ROW("retransmission_q_counters", QUEUE, local_ack_timeout_err),
	ROW("enhanced_error_q_counters", QUEUE, resp_local_length_error),
	ROW("enhanced_error_q_counters", QUEUE, resp_cqe_error),
	ROW("enhanced_error_q_counters", QUEUE, req_cqe_error),
	ROW("enhanced_error_q_counters", QUEUE, req_remote_invalid_request),
	ROW("enhanced_error_q_counters", QUEUE, req_remote_access_errors),
	ROW("enhanced_error_q_counters", QUEUE, resp_remote_access_errors),
	ROW("enhanced_error_q_counters", QUEUE, resp_cqe_flush_error),
	ROW("enhanced_error_q_counters", QUEUE, req_cqe_flush_error),
	ROW("enhanced_error_q_counters", QUEUE, req_transport_retries_exceeded),
	ROW("enhanced_error_q_counters", QUEUE, req_rnr_retries_exceeded),
	ROW("roce_accl", QUEUE, roce_adp_retrans),
	ROW("roce_accl", QUEUE, roce_adp_retrans_to),
	ROW("roce_accl", QUEUE, roce_slow_restart),
	ROW("roce_accl", QUEUE, roce_slow_restart_cnps),
	ROW("roce_accl", QUEUE, roce_slow_restart_trans),
	ROW("cc_query_allowed", PHYSICAL, rp_cnp_ignored),
	ROW("cc_query_allowed", PHYSICAL, rp_cnp_handled),
	ROW("cc_query_allowed", PHYSICAL, np_ecn_marked_roce_packets),
	ROW("cc_query_allowed", PHYSICAL, np_cnp_sent),
	ROW("rx_icrc_encapsulated_counter", PHYSICAL, rx_icrc_encapsulated),
};

/* clang-format off */
#define QUEUE_MOVES(prefix) \
	{ "rx_write", prefix "rx_write_requests" }, \
	{ "rx_read", prefix "rx_read_requests" }, \
	{ "rx_atomic", prefix "rx_atomic_requests" }, \
	{ "tx_rnr_nak", prefix "out_of_buffer" }, \
	{ "loss", prefix "out_of_sequence" }, \
	{ "duplicate", prefix "duplicate_request" }, \
	{ "rx_rnr_nak", prefix "rnr_nak_retry_err" }, \
	{ "rx_sequence_nak", prefix "packet_seq_err" }
/* clang-format on */

static const struct driver_move vport_moves[] = { QUEUE_MOVES("vport_"), { 0 } };
static const struct driver_move own_moves[] = {
	QUEUE_MOVES(""),
	{ "rx_cnp", "rp_cnp_handled" },
	{ "rx_ce", "np_ecn_marked_roce_packets" },
	{ "tx_cnp", "np_cnp_sent" },
	{ 0 },
};

static void fill_layouts(struct rdmasim_device *dev, struct mlx5_dev *mlx5)
{
	struct mlx5_layout *own = &mlx5->own, *vport = &mlx5->vport;

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		if (rows[i].capability && !rdmasim_device_firmware(dev, rows[i].capability))
			continue;
		own->descs[own->count++] =
			(struct rdmasim_stat_desc){ rows[i].name, rows[i].flags };
		if (rows[i].flags == QUEUE) {
			vport->descs[vport->count++] =
				(struct rdmasim_stat_desc){ rows[i].vport_name, QUEUE };
			own->congestion = own->congestion_end = own->count;
		} else if (same(rows[i].capability ?: "", "cc_query_allowed")) {
			own->congestion_end = own->count;
		}
	}
	own->ordinary = own->count;
	vport->ordinary = vport->congestion = vport->congestion_end = vport->count;
	mlx5_add_optional(dev, own);
}

static void load_ordinary(struct rdmasim_device *dev, struct rdmasim_stats *stats, uint32_t port,
			  const struct mlx5_layout *layout)
{
	const struct mlx5_dev *mlx5 = rdmasim_device_private(dev);
	const uint64_t *values = rdmasim_counter_values(dev, port);

	rdmasim_stats_load(stats, values, 0, layout->congestion);
	if (!port || mlx5_port_joined(rdmasim_device_port(dev, port - 1)))
		rdmasim_stats_load(stats, values, layout->congestion, layout->congestion_end);
	/* The physical port's counter is always read through the first function. */
	if (port && mlx5->multi_port)
		values = rdmasim_counter_values(dev, 1);
	rdmasim_stats_load(stats, values, layout->congestion_end, layout->ordinary);
}

static void load_optional(struct rdmasim_device *dev, struct rdmasim_stats *stats, uint32_t port,
			  size_t index)
{
	uint64_t value = rdmasim_counter_values(dev, port)[index];

	rdmasim_stats_values(stats)[index] = rdmasim_stats_enabled(stats, index) ? value : 0;
}

static int get_hw_stats(struct rdmasim_device *dev, struct rdmasim_stats *stats, uint32_t port,
			int index)
{
	const struct mlx5_dev *mlx5 = rdmasim_device_private(dev);
	const struct mlx5_layout *layout = mlx5->switchdev && port ? &mlx5->vport : &mlx5->own;

	if (index < 0 || index > layout->count)
		return -EINVAL;
	if (index >= layout->ordinary && index < layout->count) {
		load_optional(dev, stats, port, index);
		return index;
	}
	load_ordinary(dev, stats, port, layout);
	if (index > 0 && index < layout->ordinary)
		return layout->ordinary;
	for (size_t i = layout->ordinary; i < layout->count; i++)
		load_optional(dev, stats, port, i);
	return layout->count;
}

static struct rdmasim_stats *counter_alloc_stats(struct rdmasim_counter *counter)
{
	struct rdmasim_port *port = rdmasim_counter_port(counter);

	return rdmasim_stats_new(rdmasim_port_device(port), rdmasim_port_number(port),
				 mlx5_of(port)->own.ordinary);
}

static int counter_unbind_qp(struct rdmasim_counter *counter, struct rdmasim_qp *qp)
{
	struct rdmasim_device *dev = rdmasim_port_device(rdmasim_counter_port(counter));

	if (!rdmasim_qp_in_reset(qp) && !rdmasim_device_firmware(dev, "rts2rts_qp_counters_set_id"))
		return -EOPNOTSUPP;
	return 0;
}

static int counter_bind_qp(struct rdmasim_counter *counter, struct rdmasim_qp *qp)
{
	struct mlx5_dev *mlx5 = mlx5_of(rdmasim_counter_port(counter));
	int ret = counter_unbind_qp(counter, qp); /* either is a change of the QP's set */

	if (ret == 0 && !rdmasim_counter_id(counter)) {
		rdmasim_counter_set_id(counter, ++mlx5->last_set_id);
		mlx5->qp_sets++;
	}
	return ret;
}

static void counter_dealloc(struct rdmasim_counter *counter)
{
	if (rdmasim_counter_id(counter))
		mlx5_of(rdmasim_counter_port(counter))->qp_sets--;
}

static int define(struct rdmasim_device *dev, uint32_t port, const struct mlx5_layout *layout)
{
	return rdmasim_define_counters(dev, port, layout->descs, layout->count);
}

/* The function's own counters are the device's, and follow the uplink, which is the last port. */
static int setup_switchdev(struct rdmasim_device *dev, struct mlx5_dev *mlx5)
{
	bool per_vport = rdmasim_device_firmware(dev, "q_counter_other_vport") &&
		rdmasim_device_firmware(dev, "q_counter_aggregation");
	const struct rdmasim_device_ops ops = {
		.size = sizeof(ops),
		.alloc_hw_device_stats = rdmasim_alloc_device_stats,
		.alloc_hw_port_stats = per_vport ? rdmasim_alloc_port_stats : NULL,
	};
	int ret = define(dev, 0, &mlx5->own);

	each_driver_port(port, dev) {
		uint32_t number = rdmasim_port_number(port);

		if (ret == 0 && per_vport)
			ret = define(dev, number, &mlx5->vport);
		if (ret == 0)
			ret = driver_next_port(port) ? driver_add_moves(port, number, vport_moves) :
						       driver_add_moves(port, 0, own_moves);
	}
	mlx5->last_set_id = 1 + per_vport;
	rdmasim_device_set_ops(dev, &ops);
	return ret;
}

static int setup_ports(struct rdmasim_device *dev, struct mlx5_dev *mlx5)
{
	static const struct rdmasim_device_ops ops = {
		.size = sizeof(ops),
		.alloc_hw_port_stats = rdmasim_alloc_port_stats,
		.modify_hw_stat = mlx5_modify_hw_stat,
		.steer = mlx5_steer,
	};
	int ret = 0;

	each_driver_port(port, dev) {
		uint32_t number = rdmasim_port_number(port);

		ret = ret ?: define(dev, number, &mlx5->own);
		ret = ret ?: driver_add_moves(port, number, own_moves);
	}
	mlx5->last_set_id = rdmasim_device_port_count(dev); /* the ports' default sets */
	rdmasim_device_set_ops(dev, &ops);
	return ret;
}

int mlx5_setup_counters(struct rdmasim_device *dev)
{
	static const struct rdmasim_device_ops ops = {
		.size = sizeof(ops),
		.get_hw_stats = get_hw_stats,
		.counter_alloc_stats = counter_alloc_stats,
		.counter_dealloc = counter_dealloc,
		.counter_bind_qp = counter_bind_qp,
		.counter_unbind_qp = counter_unbind_qp,
		.counter_update_stats = rdmasim_load_qp_counter,
	};
	struct mlx5_dev *mlx5 = rdmasim_device_private(dev);

	fill_layouts(dev, mlx5);
	rdmasim_device_set_ops(dev, &ops);
	return mlx5->switchdev ? setup_switchdev(dev, mlx5) : setup_ports(dev, mlx5);
}
