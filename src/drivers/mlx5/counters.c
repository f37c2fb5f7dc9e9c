/*
 * mlx5: hardware counters. The firmware's capabilities decide which counters there are, and those
 * that are missing leave no gap among the indexes. Queue counters wrap at 32 bits, separately in
 * the port and in each QP counter.
 */
#include "drivers/mlx5/mlx5.h"

enum group { QUEUE, CONGESTION, PHYSICAL };

/* clang-format off */
#define ROW(capability, group, name) { capability, group, #name, "vport_" #name }
/* clang-format on */

static const struct row {
	const char *capability; /* that the counter needs, or NULL */
	enum group group;
	const char *name, *representor_name;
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
	ROW("cc_query_allowed", CONGESTION, rp_cnp_ignored),
	ROW("cc_query_allowed", CONGESTION, rp_cnp_handled),
	ROW("cc_query_allowed", CONGESTION, np_ecn_marked_roce_packets),
	ROW("cc_query_allowed", CONGESTION, np_cnp_sent),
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
	{ "rx_sequence_nak", prefix "packet_seq_err" }, \
	{ "no_buffer", prefix "out_of_buffer" }, \
	{ "ack_timeout", prefix "local_ack_timeout_err" }, \
	{ "retries_exceeded", prefix "req_transport_retries_exceeded" }, \
	{ "rnr_retries_exceeded", prefix "req_rnr_retries_exceeded" }, \
	{ "send_error", prefix "req_cqe_error" }, \
	{ "send_flush", prefix "req_cqe_flush_error" }, \
	{ "receive_error", prefix "resp_cqe_error" }, \
	{ "receive_flush", prefix "resp_cqe_flush_error" }, \
	{ "receive_too_long", prefix "resp_local_length_error" }, \
	{ "tx_access_nak", prefix "resp_remote_access_errors" }, \
	{ "rx_access_nak", prefix "req_remote_access_errors" }, \
	{ "rx_invalid_nak", prefix "req_remote_invalid_request" }
/* clang-format on */

static const struct driver_move representor_moves[] = { QUEUE_MOVES("vport_"), { 0 } };
static const struct driver_move function_moves[] = {
	QUEUE_MOVES(""),
	{ "rx_cnp", "rp_cnp_handled" },
	{ "rx_ce", "np_ecn_marked_roce_packets" },
	{ "tx_cnp", "np_cnp_sent" },
	{ 0 },
};

static void append(struct mlx5_counter_list *list, const char *name, enum group group)
{
	list->descs[list->count++] = (struct rdmasim_stat_desc){
		.name = name,
		.flags = group == QUEUE ? RDMASIM_STAT_32BIT : RDMASIM_STAT_PORT_ONLY,
	};
	/* The rows are in the order of their groups, so each later group starts after this row. */
	if (group < CONGESTION)
		list->first_congestion = list->count;
	if (group < PHYSICAL)
		list->first_physical = list->count;
	list->first_optional = list->count;
}

static void list_counters(struct rdmasim_device *dev, struct mlx5_dev *mlx5)
{
	for (const struct row *row = rows; row < rows + ARRAY_SIZE(rows); row++) {
		if (row->capability && !rdmasim_device_firmware(dev, row->capability))
			continue;
		append(&mlx5->function_counters, row->name, row->group);
		if (row->group == QUEUE && mlx5->switchdev)
			append(mlx5->representor_counters, row->representor_name, QUEUE);
	}
	mlx5_add_optional_counters(dev, &mlx5->function_counters);
}

static void fetch_ordinary(struct rdmasim_device *dev, struct rdmasim_stats *stats, uint32_t port,
			   const struct mlx5_counter_list *list)
{
	const struct mlx5_dev *mlx5 = rdmasim_device_private(dev);
	uint32_t physical_port = port;

	rdmasim_stats_fetch(stats, dev, port, 0, list->first_congestion);
	if (!port || mlx5_port_joined(rdmasim_device_port(dev, port - 1)))
		rdmasim_stats_fetch(stats, dev, port, list->first_congestion, list->first_physical);
	/* The physical port's counters are always read through the first PCI function. */
	if (port && mlx5->multi_port)
		physical_port = 1;
	rdmasim_stats_fetch(stats, dev, physical_port, list->first_physical, list->first_optional);
}

static void fetch_optional(struct rdmasim_device *dev, struct rdmasim_stats *stats, uint32_t port,
			   size_t index)
{
	if (rdmasim_stats_enabled(stats, index))
		rdmasim_stats_fetch(stats, dev, port, index, index + 1);
	else
		rdmasim_stats_set(stats, index, 0);
}

/*
 * A read of the first counter, or of all, refreshes the whole set. Any other read leaves out some
 * or all of the optional counters, and so does not start a lifespan.
 */
static int get_hw_stats(struct rdmasim_device *dev, struct rdmasim_stats *stats, uint32_t port,
			int index)
{
	const struct mlx5_dev *mlx5 = rdmasim_device_private(dev);
	const struct mlx5_counter_list *list = &mlx5->function_counters;

	if (mlx5->switchdev && port)
		list = mlx5->representor_counters;
	if (index < 0 || index > list->count)
		return -EINVAL;
	if (index >= list->first_optional && index < list->count) {
		fetch_optional(dev, stats, port, index);
		return index;
	}
	fetch_ordinary(dev, stats, port, list);
	if (index > 0 && index < list->first_optional)
		return list->first_optional;
	for (size_t i = list->first_optional; i < list->count; i++)
		fetch_optional(dev, stats, port, i);
	return list->count;
}

static struct rdmasim_stats *counter_alloc_stats(struct rdmasim_counter *counter)
{
	struct rdmasim_port *port = rdmasim_counter_port(counter);

	return rdmasim_stats_new(rdmasim_port_device(port), rdmasim_port_number(port),
				 mlx5_of(port)->function_counters.count);
}

/* Binding and unbinding both change a QP's counter, which older firmware allows only in RESET. */
static int check_qp_can_change(struct rdmasim_counter *counter, struct rdmasim_qp *qp)
{
	struct rdmasim_device *dev = rdmasim_port_device(rdmasim_counter_port(counter));

	if (!rdmasim_qp_in_reset(qp) && !rdmasim_device_firmware(dev, "rts2rts_qp_counters_set_id"))
		return -EOPNOTSUPP;
	return 0;
}

static int counter_bind_qp(struct rdmasim_counter *counter, struct rdmasim_qp *qp)
{
	struct mlx5_dev *mlx5 = mlx5_of(rdmasim_counter_port(counter));
	int ret = check_qp_can_change(counter, qp);

	if (ret == 0 && !rdmasim_counter_id(counter)) {
		rdmasim_counter_set_id(counter, ++mlx5->last_counter_id);
		mlx5->qp_counters++;
	}
	return ret;
}

static void counter_dealloc(struct rdmasim_counter *counter)
{
	if (rdmasim_counter_id(counter))
		mlx5_of(rdmasim_counter_port(counter))->qp_counters--;
}

static int define(struct rdmasim_device *dev, uint32_t port, const struct mlx5_counter_list *list)
{
	return rdmasim_define_counters(dev, port, list->descs, list->count);
}

/* In switchdev mode the PCI function's counters are the device's, and they count on the uplink. */
static int set_up_switchdev(struct rdmasim_device *dev, struct mlx5_dev *mlx5)
{
	bool per_port = rdmasim_device_firmware(dev, "q_counter_other_vport") &&
		rdmasim_device_firmware(dev, "q_counter_aggregation");
	struct rdmasim_device_ops ops = {
		.size = sizeof(ops),
		.alloc_hw_device_stats = rdmasim_alloc_device_stats,
	};
	int ret = define(dev, 0, &mlx5->function_counters);

	/* The function's counters take the first id, and all the representors share the second. */
	mlx5->last_counter_id = 1;
	if (per_port) {
		mlx5->last_counter_id = 2;
		ops.alloc_hw_port_stats = rdmasim_alloc_port_stats;
	}
	rdmasim_device_set_ops(dev, &ops);

	each_driver_port(port, dev) {
		uint32_t number = rdmasim_port_number(port);
		bool is_uplink = !driver_next_port(port);

		if (ret == 0 && per_port)
			ret = define(dev, number, mlx5->representor_counters);
		if (ret < 0)
			return ret;
		if (is_uplink)
			ret = driver_add_moves(port, 0, function_moves);
		else
			ret = driver_add_moves(port, number, representor_moves);
	}
	return ret;
}

static int set_up_ports(struct rdmasim_device *dev, struct mlx5_dev *mlx5)
{
	static const struct rdmasim_device_ops ops = {
		.size = sizeof(ops),
		.alloc_hw_port_stats = rdmasim_alloc_port_stats,
		.modify_hw_stat = mlx5_modify_hw_stat,
		.steer = mlx5_steer,
	};

	/* Each port's own counter set uses up one id. The ids of QP counters follow. */
	mlx5->last_counter_id = rdmasim_device_port_count(dev);
	rdmasim_device_set_ops(dev, &ops);

	each_driver_port(port, dev) {
		uint32_t number = rdmasim_port_number(port);
		int ret = define(dev, number, &mlx5->function_counters);

		if (ret == 0)
			ret = driver_add_moves(port, number, function_moves);
		if (ret < 0)
			return ret;
	}
	return 0;
}

int mlx5_set_up_counters(struct rdmasim_device *dev)
{
	static const struct rdmasim_device_ops ops = {
		.size = sizeof(ops),
		.get_hw_stats = get_hw_stats,
		.counter_alloc_stats = counter_alloc_stats,
		.counter_dealloc = counter_dealloc,
		.counter_bind_qp = counter_bind_qp,
		.counter_unbind_qp = check_qp_can_change,
		.counter_update_stats = rdmasim_load_qp_counter,
	};
	struct mlx5_dev *mlx5 = rdmasim_device_private(dev);

	if (mlx5->switchdev) {
		mlx5->representor_counters = calloc(1, sizeof(*mlx5->representor_counters));
		if (!mlx5->representor_counters)
			return -ENOMEM;
	}
	list_counters(dev, mlx5);
	rdmasim_device_set_ops(dev, &ops);
	if (mlx5->switchdev)
		return set_up_switchdev(dev, mlx5);
	return set_up_ports(dev, mlx5);
}
