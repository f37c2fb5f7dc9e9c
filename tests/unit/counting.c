/* What verbs count, traffic on a QP, and the plans that wait for messages. */
#include "core/verbs/count.h"
#include "model/message_plans.h"
#include "support.h"

#define ROCE                                                                                 \
	"{model: connectx-7, count: 2, firmware: {rdma_counters: true}, ports: [{protocol: " \
	"roce}]}"
#define PORT "mlx5_0/1"

static struct verbs_ucontext context;
static struct verbs_qp qp;

/* Counting needs no more of a program's QP than its device, its port and its resource. */
static struct rdmasim_port *load_with_qp(const char *devices, const char *name)
{
	uint32_t qpn;

	load(devices);
	qpn = strtoul(ctl(format("qp create %s/1 RC:user", name)), NULL, 10);
	context = (struct verbs_ucontext){ .host = host, .dev = device(name) };
	qp = (struct verbs_qp){
		.object = { .context = &context,
			    .resource = resource_find(context.dev, RDMASIM_RES_QP, qpn) },
		.number = qpn,
		.type = IBV_QPT_RC,
		.attr.port_num = 1,
	};
	return port_of(name, 1);
}

static uint64_t get(const char *target, const char *path)
{
	return strtoull(ctl(format("get %s %s", target, path)), NULL, 10);
}

static struct packet_run message(enum message_kind kind, uint64_t bytes)
{
	return (struct packet_run){
		.service = IBV_QPT_RC,
		.kind = kind,
		.header = HEADER_UDP4,
		.starts = true,
		.ends = true,
		.mtu = 1024,
		.packets = MAX(howmany(bytes, 1024), 1),
		.bytes = bytes,
	};
}

static void pass(enum direction direction, struct packet_run run)
{
	verbs_count_packets(&qp, direction, &run);
}

static void bind_qp(struct rdmasim_port *port)
{
	uint32_t id;

	assert_int_equal(qp_counter_bind_new(NO_WAIT, port, qp.number, &id), 0);
}

static uint64_t in_qp_counter(struct rdmasim_port *port, const char *name)
{
	struct rdmasim_counter *counter = qp.object.resource->qp.counter;

	assert_int_equal(qp_counter_refresh(NO_WAIT, counter), 0);
	return counter->stats->values[stat_index(port, name)];
}

static uint64_t fresh_total(struct rdmasim_port *port, const char *name)
{
	ctl("advance 1s");
	return total(port, name);
}

static void part_words_add_up_and_a_sliced_message_is_one_request(void **state)
{
	struct packet_run first = message(MESSAGE_WRITE, 4096), rest = message(MESSAGE_WRITE, 1026);

	load_with_qp(ROCE, "mlx5_0");
	first.ends = false;
	rest.starts = false;
	for (int i = 0; i < 2; i++) {
		pass(RX, first);
		pass(RX, rest);
	}
	assert_int_equal(get(PORT, "counters/port_rcv_data"), 2 * (4096 + 1026) / 4);
	assert_int_equal(get(PORT, "counters/port_rcv_packets"), 12);
	assert_int_equal(get(PORT, "counters/unicast_rcv_packets"), 12);
	assert_int_equal(get(PORT, "counters/port_xmit_packets"), 0);
	assert_int_equal(get(PORT, "hw_counters/rx_write_requests"), 2);
}

static void the_netdev_counts_by_kind_size_and_priority(void **state)
{
	struct packet_run by_dscp = message(MESSAGE_SEND, 2100),
			  by_level = message(MESSAGE_SEND, 8);

	load_with_qp(ROCE, "mlx5_0");
	by_dscp.traffic_class = 26 << 2;
	by_level.service_level = 5;
	by_level.multicast = true;
	pass(RX, by_dscp);
	pass(RX, by_level);
	assert_int_equal(get(PORT, "ethtool/rx_vport_rdma_unicast_bytes"), 2100);
	assert_int_equal(get(PORT, "ethtool/rx_vport_rdma_multicast_packets"), 1);
	assert_int_equal(get(PORT, "counters/multicast_rcv_packets"), 1);
	assert_int_equal(get(PORT, "ethtool/rx_prio3_packets"), 3);
	assert_int_equal(get(PORT, "ethtool/rx_prio5_packets"), 1);
	assert_int_equal(get(PORT, "ethtool/rx_1024_to_1518_bytes_phy"), 2);
	assert_int_equal(get(PORT, "ethtool/rx_64_bytes_phy"), 2);
	assert_int_equal(get(PORT, "ethtool/rx_bytes_phy"), 2108 + 4 * 4);
}

static void a_bound_qp_counts_once_in_its_counter_and_in_the_total(void **state)
{
	struct rdmasim_port *port = load_with_qp(ROCE, "mlx5_0");

	assert_int_equal(set_optional(port, "rdma_rx_bytes", true), 0);
	pass(RX, message(MESSAGE_WRITE, 100));
	bind_qp(port);
	pass(RX, message(MESSAGE_WRITE, 3000));
	verbs_count_incident(&qp, INCIDENT_SENT_RNR_NAK);
	assert_int_equal(in_qp_counter(port, "rx_write_requests"), 1);
	assert_int_equal(in_qp_counter(port, "rdma_rx_bytes"), 3000);
	assert_int_equal(in_qp_counter(port, "out_of_buffer"), 1);
	assert_int_equal(fresh_total(port, "rx_write_requests"), 2);
	assert_int_equal(fresh_total(port, "rdma_rx_bytes"), 3100);
	assert_int_equal(get(PORT, "counters/port_rcv_packets"), 4);

	ctl(format("qp destroy mlx5_0 %u", qp.number));
	assert_int_equal(fresh_total(port, "rx_write_requests"), 2);
}

static void each_failed_completion_counts_as_an_error_and_by_its_cause(void **state)
{
	static const struct send_work send;
	static const struct receive_work receive;
	static const struct {
		bool is_send;
		enum ibv_wc_status status;
		const char *counter;
	} cases[] = {
		{ true, IBV_WC_WR_FLUSH_ERR, "req_cqe_flush_error" },
		{ true, IBV_WC_RETRY_EXC_ERR, "req_transport_retries_exceeded" },
		{ true, IBV_WC_RNR_RETRY_EXC_ERR, "req_rnr_retries_exceeded" },
		{ true, IBV_WC_REM_ACCESS_ERR, "req_remote_access_errors" },
		{ true, IBV_WC_REM_INV_REQ_ERR, "req_remote_invalid_request" },
		{ false, IBV_WC_WR_FLUSH_ERR, "resp_cqe_flush_error" },
		{ false, IBV_WC_LOC_LEN_ERR, "resp_local_length_error" },
	};
	struct rdmasim_port *port = load_with_qp(ROCE, "mlx5_0");

	each_row(row, cases)
		verbs_count_failure(&(struct completion){ .qp = &qp,
							  .send = row->is_send ? &send : NULL,
							  .receive = row->is_send ? NULL : &receive,
							  .status = row->status });
	each_row(row, cases)
		assert_int_equal(fresh_total(port, row->counter), 1);
	assert_int_equal(fresh_total(port, "req_cqe_error"), 5);
	assert_int_equal(fresh_total(port, "resp_cqe_error"), 2);
}

static void each_incident_moves_its_counter(void **state)
{
	static const struct {
		enum incident incident;
		const char *counter;
	} cases[] = {
		{ INCIDENT_DROPPED_NO_BUFFER, "out_of_buffer" },
		{ INCIDENT_GOT_RNR_NAK, "rnr_nak_retry_err" },
		{ INCIDENT_ACK_TIMEOUT, "local_ack_timeout_err" },
		{ INCIDENT_OUT_OF_SEQUENCE, "out_of_sequence" },
		{ INCIDENT_GOT_SEQUENCE_NAK, "packet_seq_err" },
		{ INCIDENT_DUPLICATE, "duplicate_request" },
		{ INCIDENT_REFUSED_ACCESS, "resp_remote_access_errors" },
	};
	struct rdmasim_port *port = load_with_qp(ROCE, "mlx5_0");

	each_row(row, cases)
		verbs_count_incident(&qp, row->incident);
	each_row(row, cases)
		assert_int_equal(fresh_total(port, row->counter), 1);
}

static void many_messages_make_one_late_announcement(void **state)
{
	struct world *world;
	uint64_t changes;

	assert_int_equal(set_optional(load_with_qp(ROCE, "mlx5_0"), "rdma_tx_bytes", true), 0);
	world = &host->world;
	changes = world->waiting.changes;
	for (int i = 0; i < 1000; i++)
		pass(TX, message(MESSAGE_SEND, 64));
	assert_int_equal(world->waiting.changes, changes);

	world->counts_timer.retry_at = 0;
	wait_resume(&world->counts_timer);
	assert_int_equal(world->waiting.changes, changes + 1);
	assert_false(wait_is_parked(&world->counts_timer));
}

static void traffic_on_a_qp_is_in_its_counter_only_while_that_is_bound(void **state)
{
	struct rdmasim_port *port = load_with_qp(ROCE, "mlx5_0");

	ctl(format("traffic " PORT " rx=8Mb/s size=1000 qp=%u", qp.number));
	ctl("advance 1s");
	bind_qp(port);
	ctl("advance 2s");
	assert_int_equal(in_qp_counter(port, "rx_write_requests"), 2000);
	assert_int_equal(fresh_total(port, "rx_write_requests"), 4000);
	ctl("advance 1s");
	ctl(format("qp destroy mlx5_0 %u", qp.number));
	assert_int_equal(port->history->values[stat_index(port, "rx_write_requests")], 4000);
	assert_int_equal(fresh_total(port, "rx_write_requests"), 6000);
}

static void a_qp_that_an_action_has_made_can_fail(void **state)
{
	load_with_qp(ROCE, "mlx5_0");
	ctl(format("qp error mlx5_0 %u", qp.number));
	assert_int_equal(qp.object.resource->state, QP_ERR);
}

static bool offer(const char *from, const char *to)
{
	return message_plans_admit((struct message_end){ port_of(from, 1)->hw, qp.number },
				   (struct message_end){ port_of(to, 1)->hw, qp.number });
}

static void a_plan_lets_its_number_of_messages_pass_in_either_direction(void **state)
{
	load_with_qp(ROCE, "mlx5_0");
	ctl("link " PORT " down after_messages=3");
	assert_true(offer("mlx5_0", "mlx5_1"));
	assert_true(offer("mlx5_1", "mlx5_1"));
	assert_true(offer("mlx5_1", "mlx5_0"));
	assert_true(offer("mlx5_0", "mlx5_0"));
	assert_false(offer("mlx5_1", "mlx5_0"));
	assert_string_equal(cat("mlx5_0/ports/1/state"), "4: ACTIVE");

	wait_run_due(&host->world.waiting);
	assert_string_equal(cat("mlx5_0/ports/1/state"), "1: DOWN");
	assert_int_equal(host->world.hits.total, 1);
	assert_true(offer("mlx5_1", "mlx5_0"));
}

static void plans_for_a_qp_and_for_the_adapter_strike_once_each(void **state)
{
	load_with_qp(ROCE, "mlx5_0");
	ctl("qp error mlx5_0 9999 after_messages=0");
	ctl("qp error mlx5_0 any after_messages=0");
	ctl("unplug mlx5_1 after_messages=1");
	assert_false(offer("mlx5_0", "mlx5_1"));
	wait_run_due(&host->world.waiting);
	assert_int_equal(qp.object.resource->state, QP_ERR);
	assert_true(offer("mlx5_0", "mlx5_1"));
	assert_false(offer("mlx5_0", "mlx5_1"));
	wait_run_due(&host->world.waiting);
	assert_false(exists("mlx5_1"));
	assert_int_equal(host->world.hits.total, 2);
}

static void a_plan_is_replaced_and_called_off(void **state)
{
	load_with_qp(ROCE, "mlx5_0");
	ctl("link " PORT " down after_messages=0");
	ctl("link " PORT " disabled after_messages=1");
	ctl("unplug mlx5_0 after_messages=0");
	ctl("unplug mlx5_0 off");
	assert_true(offer("mlx5_0", "mlx5_1"));
	ctl("link " PORT " down after_messages=off");
	assert_true(offer("mlx5_0", "mlx5_1"));
}

static void a_mistake_is_explained_and_changes_nothing(void **state)
{
	static const struct {
		const char *action, *reason;
	} cases[] = {
		{ "qp error mlx5_0 77", "no qp 77" },
		{ "qp error mlx5_0 1", "no qp 1" },
		{ "qp error mlx5_0 any", "needs after_messages=N" },
		{ "qp error mlx5_0 1 after_messages=3", "the kernel's own" },
		{ "qp error mlx5_0 any after=3", "usage: qp error" },
		{ "traffic " PORT " tx=1Gb/s qp=77", "no qp 77" },
		{ "traffic " PORT " tx=1Gb/s qp=x", "qp: " },
		{ "link " PORT " up after_messages=1", "is up already" },
		{ "link " PORT " down after_messages=1 width=1X", "no other option" },
		{ "link " PORT " down after_messages=-1", "after_messages: " },
		{ "link " PORT " down after=1", "after_messages" },
	};
	const char *before;

	load_with_qp(ROCE, "mlx5_0");
	before = snapshot();
	each_row(row, cases) {
		assert_true(try_ctl(row->action) < 0);
		assert_contains(last.message, row->reason);
	}
	assert_string_equal(snapshot(), before);
}

static void the_number_of_plans_has_a_limit(void **state)
{
	load(ROCE);
	for (int i = 0; i < MESSAGE_PLANS_MAX; i++)
		ctl(format("qp error mlx5_0 %d after_messages=1", 100 + i));
	assert_int_equal(try_ctl("unplug mlx5_0 after_messages=1"), -E2BIG);
	ctl("qp error mlx5_0 100 after_messages=off");
	ctl("unplug mlx5_0 after_messages=1");
}

/* clang-format off */
SUITE("counting",
	TEST(part_words_add_up_and_a_sliced_message_is_one_request),
	TEST(the_netdev_counts_by_kind_size_and_priority),
	TEST(a_bound_qp_counts_once_in_its_counter_and_in_the_total),
	TEST(each_failed_completion_counts_as_an_error_and_by_its_cause),
	TEST(each_incident_moves_its_counter),
	TEST(many_messages_make_one_late_announcement),
	TEST(traffic_on_a_qp_is_in_its_counter_only_while_that_is_bound),
	TEST(a_qp_that_an_action_has_made_can_fail),
	TEST(a_plan_lets_its_number_of_messages_pass_in_either_direction),
	TEST(plans_for_a_qp_and_for_the_adapter_strike_once_each),
	TEST(a_plan_is_replaced_and_called_off),
	TEST(a_mistake_is_explained_and_changes_nothing),
	TEST(the_number_of_plans_has_a_limit))
