/* Traffic's arithmetic, and the moves that tie it to counters. */
#include "hostfile/hostfile.h"
#include "support.h"

#define PMA "mlx5_0/ports/1/counters/"

static void a_year_at_800_gbit_is_exact(void **state)
{
	const uint64_t bytes = UINT64_C(100000000000) * 86400 * 365;

	load("{model: connectx-8, ports: [{traffic: {tx: 800Gb/s, rx: 50%}}]}");
	ctl("advance 365d");
	assert_int_equal(number(PMA "port_xmit_data"), bytes / 4);
	assert_int_equal(number(PMA "port_rcv_data"), bytes / 8);
	assert_int_equal(number(PMA "port_xmit_packets"), bytes / 4096);
	assert_int_equal(number("mlx5_0/ports/1/hw_counters/rx_write_requests"),
			 (uint32_t)(bytes / 2 / 4096));
	ctl("advance 3285d"); /* the bytes pass 2^64; the words do not */
	assert_int_equal(number(PMA "port_xmit_data"), bytes / 4 * 10);
}

static const char *after_steps(int steps, uint64_t seed)
{
	static const char *const optional[] = { "cc_rx_ce_pkts", "cc_rx_cnp_pkts", "cc_tx_cnp_pkts",
						"rdma_rx_packets", "rdma_rx_bytes" };
	uint64_t left = 1234567891;
	const char *totals = "";

	load("{model: connectx-6-dx, firmware: {rdma_counters: true}}");
	each_row(name, optional)
		assert_int_equal(set_optional(port_of("mlx5_0", 1), *name, true), 0);
	ctl("traffic mlx5_0/1 tx=777777b/s rx=1234567b/s size=333 ce=33.3% cnp=41% loss=0.7%");
	while (left) {
		uint64_t ns = --steps ? next_random(&seed) % MIN(left, 4000000) : left;

		ctl(format("advance %" PRIu64 "ns", ns));
		number(PMA "port_rcv_data");
		left -= ns;
	}
	each_row(name, optional)
		totals = format("%s %" PRIu64, totals, total(port_of("mlx5_0", 1), *name));
	return format("%s\n%s", totals, snapshot());
}

static void totals_do_not_depend_on_how_often_they_are_read(void **state)
{
	const char *once = after_steps(1, 0);

	for (uint64_t seed = 1; seed <= 3; seed++)
		assert_string_equal(after_steps(700, seed), once);
}

static void with_every_rule_on_each_packet_and_byte_counts_once(void **state)
{
	struct rdmasim_port *port;

	after_steps(50, 1);
	port = port_of("mlx5_0", 1);
	assert_int_equal(total(port, "cc_rx_ce_pkts") + total(port, "cc_rx_cnp_pkts") +
				 total(port, "rdma_rx_packets"),
			 number(PMA "port_rcv_packets"));
	assert_int_equal(total(port, "rdma_rx_bytes") / 333, total(port, "rdma_rx_packets"));
}

static void shares_are_of_received_packets(void **state)
{
	struct rdmasim_port *port;

	load("{model: connectx-6-dx}");
	port = port_of("mlx5_0", 1);
	ctl("traffic mlx5_0/1 rx=10MB/s size=1000 ce=5% cnp=0.02 loss=0.1%");
	ctl("advance 1s");
	assert_int_equal(number(PMA "port_rcv_packets"), 10000);
	assert_int_equal(total(port, "np_ecn_marked_roce_packets"), 500);
	assert_int_equal(total(port, "np_cnp_sent"), 50);
	assert_int_equal(total(port, "rp_cnp_handled"), 200);
	assert_int_equal(total(port, "out_of_sequence"), 10);
	assert_int_equal(total(port, "rx_write_requests"), 9800);
}

static void traffic_flows_only_while_the_port_is_active(void **state)
{
	static const char *const steps[] = { "link mlx5_0/1 down", "link mlx5_0/1 down",
					     "link mlx5_0/1 init", "link mlx5_0/1 up",
					     "traffic mlx5_0/1 rx=1Gb/s" };

	load("{model: connectx-7, ports: [{traffic: {tx: 400B/s}}]}");
	ctl("advance 1s");
	each_row(step, steps) {
		ctl(*step);
		ctl("advance 1s");
	}
	assert_int_equal(number(PMA "port_xmit_data"), 200);
	assert_int_equal(number(PMA "link_downed"), 1);
}

static void a_slower_link_limits_the_rate_and_scales_a_share(void **state)
{
	load("{model: connectx-7, ports: [{traffic: {tx: 300Gb/s, rx: 50%}}]}");
	ctl("link mlx5_0/1 up width=1X");
	ctl("advance 32ns");
	assert_int_equal(number(PMA "port_xmit_data"), 100);
	assert_int_equal(number(PMA "port_rcv_data"), 50);
}

static void giving_the_same_traffic_again_loses_no_fraction(void **state)
{
	load("{model: connectx-7}");
	for (int i = 0; i < 100; i++) {
		ctl("traffic mlx5_0/1 tx=4096B/s");
		ctl("advance 100ms");
	}
	assert_int_equal(number(PMA "port_xmit_data"), 10240);
	assert_int_equal(number(PMA "port_xmit_packets"), 10);
}

static void moves_tie_events_to_any_counter(void **state)
{
	load("{driver: generic, name: dev, pma: basic, hw_counters: {both: 0}, ports: [{"
	     "hw_counters: {out: 5}, traffic: {tx: 30B/s, rx: 4B/s}, moves: {"
	     "tx_bytes: [hw_counters/out, hw_counters/both], rx_bytes: [hw_counters/both], "
	     "link_down: [counters/symbol_error]}}]}");
	ctl("advance 1s");
	ctl("link dev/1 down");
	assert_int_equal(number("dev/ports/1/hw_counters/out"), 35);
	assert_int_equal(number("dev/hw_counters/both"), 34);
	assert_int_equal(number("dev/ports/1/counters/port_xmit_data"), 7);
	assert_int_equal(number("dev/ports/1/counters/symbol_error"), 1);

	new_host();
	assert_int_equal(try_load("{driver: generic, ports: [{hw_counters: {out: 0}, "
				  "moves: {loss: [hw_counters/ot]}}]}"),
			 -EINVAL);
	assert_contains(last.message, "did you mean 'out'");
}

static void a_plug_starts_from_the_host_file_with_the_traffic_still_offered(void **state)
{
	load("{model: connectx-7, ports: [{counters: {port_xmit_data: 7}}]}");
	ctl("traffic mlx5_0/1 tx=400B/s");
	ctl("advance 1s");
	ctl("link mlx5_0/1 down");
	ctl("unplug mlx5_0");
	ctl("advance 1h");
	ctl("plug mlx5_0");
	ctl("advance 2s");
	assert_int_equal(number(PMA "port_xmit_data"), 207);
	assert_int_equal(number(PMA "link_downed"), 0);
}

static void every_model_starts_at_0_and_stays_there(void **state)
{
	for (const struct builtin *model = builtin_models; model->name; model++) {
		struct rdmasim_port *port;

		load(format("{model: %s, name: dev}", model->name));
		ctl("advance 1h");
		port = port_of("dev", 1);
		for (uint32_t i = 0; port->stats && i < port->stats->count; i++)
			assert_int_equal(total(port, port->stats->descs[i].name), 0);
		for (int i = 0; i < RDMASIM_PMA_COUNTERS; i++)
			assert_int_equal(rdmasim_port_pma(port)[i], 0);
	}
}

/* clang-format off */
SUITE("traffic",
	TEST(a_year_at_800_gbit_is_exact),
	TEST(totals_do_not_depend_on_how_often_they_are_read),
	TEST(with_every_rule_on_each_packet_and_byte_counts_once),
	TEST(shares_are_of_received_packets),
	TEST(traffic_flows_only_while_the_port_is_active),
	TEST(a_slower_link_limits_the_rate_and_scales_a_share),
	TEST(giving_the_same_traffic_again_loses_no_fraction),
	TEST(moves_tie_events_to_any_counter),
	TEST(a_plug_starts_from_the_host_file_with_the_traffic_still_offered),
	TEST(every_model_starts_at_0_and_stays_there))
