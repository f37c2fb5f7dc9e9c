/* mlx5's optional counters: the flow counters, tables and rules behind them. */
#include "support.h"

#define CE "cc_rx_ce_pkts"
#define CNP "cc_rx_cnp_pkts"

static struct rdmasim_port *one, *two;

static void load_with(const char *firmware)
{
	load(format("{driver: mlx5, firmware: {rdma_counters: true, %s}, "
		    "ports: [{protocol: roce, count: 2}]}",
		    firmware));
	one = port_of("mlx5_0", 1);
	two = port_of("mlx5_0", 2);
}

#define assert_live(tables, rules, counters)                                  \
	do {                                                                  \
		assert_int_equal(usage("mlx5_0", "flow_tables"), tables);     \
		assert_int_equal(usage("mlx5_0", "flow_rules"), rules);       \
		assert_int_equal(usage("mlx5_0", "flow_counters"), counters); \
	} while (0)
#define turn(port, name, on) assert_int_equal(set_optional(port, name, on), 0)

static void pass(struct rdmasim_packets packets)
{
	packets.bytes = packets.count * 100;
	one->dev->ops.steer(one, &packets);
}

static void a_table_is_shared_by_the_ports_and_lives_while_it_has_rules(void **state)
{
	load_with("");
	assert_live(0, 0, 0);
	turn(one, CE, true);
	assert_live(1, 2, 1);
	turn(two, CE, true);
	assert_live(1, 4, 2);
	turn(two, CNP, true);
	assert_live(2, 5, 3);
	assert_contains(ctl("status"), "flow_tables=2 flow_rules=5 flow_counters=3");
	turn(one, CE, false);
	assert_live(2, 3, 2);
	turn(two, CE, false);
	turn(two, CNP, false);
	assert_live(0, 0, 0);
}

static void the_first_enabled_rule_that_matches_ends_the_search(void **state)
{
	static const struct {
		struct rdmasim_packets packets;
		const char *counter;
	} cases[] = {
		{ { 1, .ce = true, .ip_version = 4 }, CE },
		{ { 1, .ce = true, .ip_version = 6, .opcode = 0x81 }, CE },
		{ { 1, .ip_version = 4, .opcode = 0x81 }, CNP },
		{ { 1, .ip_version = 4, .opcode = 0x80 }, "rdma_rx_packets" },
		{ { 1, .ce = true }, "rdma_rx_packets" },
		{ { 1, .transmit = true, .opcode = 0x81 }, "cc_tx_cnp_pkts" },
		{ { 1, .transmit = true, .ce = true, .ip_version = 4 }, "rdma_tx_packets" },
	};
	static const char *const counters[] = { "rdma_tx_packets", "rdma_rx_packets",
						"cc_tx_cnp_pkts", CNP, CE };

	each_row(row, cases) {
		load_with("");
		each_row(name, counters) {
			turn(one, *name, true);
			turn(two, *name, true);
		}
		pass(row->packets);
		each_row(name, counters) {
			assert_int_equal(total(one, *name), same(*name, row->counter));
			assert_int_equal(total(two, *name), 0);
		}
	}
	turn(one, CE, false);
	pass(cases[1].packets);
	assert_int_equal(total(one, CNP), 1);
}

static void a_counter_that_is_enabled_again_starts_at_0(void **state)
{
	load_with("");
	ctl("traffic mlx5_0/1 rx=1MB/s size=1000 ce=10%");
	for (int round = 0; round < 2; round++) {
		ctl("advance 5s");
		turn(one, CE, true);
		assert_int_equal(total(one, CE), 0);
		ctl("advance 1s");
		assert_int_equal(total(one, CE), 100);
		turn(one, CE, false);
		assert_int_equal(total(one, CE), 0);
	}
	assert_int_equal(total(one, "np_ecn_marked_roce_packets"), 1200);
}

static void packets_and_bytes_share_one_flow_counter(void **state)
{
	load_with("");
	turn(one, "rdma_rx_packets", true);
	pass((struct rdmasim_packets){ .count = 3 });
	turn(one, "rdma_rx_bytes", true);
	assert_live(1, 1, 1);
	assert_int_equal(total(one, "rdma_rx_bytes"), 300);
	turn(one, "rdma_rx_packets", false);
	turn(one, "rdma_rx_packets", true);
	assert_int_equal(total(one, "rdma_rx_packets"), 3);
	turn(one, "rdma_rx_packets", false);
	turn(one, "rdma_rx_bytes", false);
	turn(one, "rdma_rx_bytes", true);
	assert_int_equal(total(one, "rdma_rx_bytes"), 0);
}

static void a_missing_ability_refuses_the_enable_and_leaves_nothing(void **state)
{
	static const char *const cases[] = { "outer_ip_version: false",
					     "multi_port: true, source_vhca_port: false" };

	each_row(firmware, cases) {
		load_with(*firmware);
		assert_int_equal(set_optional(one, CE, true), -EOPNOTSUPP);
		assert_false(rdmasim_stats_enabled(one->stats, stat_index(one, CE)));
		assert_live(0, 0, 0);
	}
}

static void a_failed_enable_can_be_retried(void **state)
{
	load_with("");
	ctl("fail mlx5_0 modify_hw_stat ENOSPC");
	assert_int_equal(set_optional(one, CNP, true), -ENOSPC);
	assert_live(0, 0, 0);
	ctl("fail mlx5_0 modify_hw_stat off");
	turn(one, CNP, true);
	assert_live(1, 1, 1);
}

static void the_driver_checks_what_the_core_normally_hides(void **state)
{
	load_with("");
	assert_int_equal(one->dev->ops.modify_hw_stat(one, 0, true), -EINVAL);
	assert_int_equal(one->dev->ops.modify_hw_stat(one, 38, true), -EINVAL);
	assert_int_equal(one->dev->ops.modify_hw_stat(one, 31, false), -EINVAL);
	turn(one, CE, true);
	assert_int_equal(one->dev->ops.modify_hw_stat(one, 31, true), -EEXIST);
}

static void removing_the_device_takes_its_rules_along(void **state)
{
	load_with("");
	turn(one, CE, true);
	turn(two, "rdma_tx_bytes", true);
	ctl("unplug mlx5_0");
	ctl("plug mlx5_0");
	assert_live(0, 0, 0);
	assert_false(rdmasim_stats_enabled(port_of("mlx5_0", 1)->stats, 31));
}

/* The value of an optional counter in the counter of a QP, or -1 if it is not listed there. */
static int64_t in_counter_of(uint32_t qpn, const char *name)
{
	struct rdmasim_counter *counter = resource_find(one->dev, RDMASIM_RES_QP, qpn)->qp.counter;
	uint32_t index = stat_index(one, name);

	assert_int_equal(qp_counter_refresh(NO_WAIT, counter), 0);
	if (!rdmasim_stats_enabled(counter->stats, index))
		return -1;
	return (int64_t)counter->stats->values[index];
}

static void a_qp_brings_along_the_optional_counters_that_are_enabled_at_its_bind(void **state)
{
	uint32_t id;

	load_with("");
	ctl("qp create mlx5_0/1 RC count=2");
	turn(one, CE, true);
	assert_int_equal(qp_counter_bind_new(NO_WAIT, one, 100, &id), 0);
	turn(one, CNP, true);
	assert_int_equal(in_counter_of(100, CNP), -1);
	assert_int_equal(qp_counter_bind(NO_WAIT, one, 101, id), 0);

	ctl("qp add mlx5_0 100 " CE " 1");
	ctl("qp add mlx5_0 100 " CNP " 20");
	ctl("qp add mlx5_0 101 " CNP " 300");
	assert_int_equal(in_counter_of(100, CE), 1);
	assert_int_equal(in_counter_of(100, CNP), 300);
	assert_int_equal(total(one, CNP), 320);

	/* The QP's rules outlast the port's, and the port's history outlasts the QP counter. */
	turn(one, CNP, false);
	ctl("qp add mlx5_0 101 " CNP " 4000");
	assert_int_equal(qp_counter_unbind(NO_WAIT, one, 100, id), 0);
	assert_int_equal(qp_counter_unbind(NO_WAIT, one, 101, id), 0);
	turn(one, CNP, true);
	assert_int_equal(total(one, CNP), 4300);
}

static void auto_mode_binds_optional_counters_only_if_asked(void **state)
{
	load_with("");
	turn(one, CE, true);
	assert_int_equal(qp_counter_set_auto_mode(one, AUTO_BY_TYPE, false), 0);
	ctl("qp create mlx5_0/1 RC:user");
	assert_int_equal(in_counter_of(100, CE), -1);
	assert_int_equal(qp_counter_set_auto_mode(one, AUTO_BY_TYPE, true), -EBUSY);
	ctl("qp destroy mlx5_0 100");
	assert_int_equal(qp_counter_set_auto_mode(one, AUTO_BY_TYPE, true), 0);
	ctl("qp create mlx5_0/1 RC:user");
	assert_int_equal(in_counter_of(101, CE), 0);
}

/* clang-format off */
SUITE("steering",
	TEST(a_table_is_shared_by_the_ports_and_lives_while_it_has_rules),
	TEST(the_first_enabled_rule_that_matches_ends_the_search),
	TEST(a_counter_that_is_enabled_again_starts_at_0),
	TEST(packets_and_bytes_share_one_flow_counter),
	TEST(a_missing_ability_refuses_the_enable_and_leaves_nothing),
	TEST(a_failed_enable_can_be_retried),
	TEST(the_driver_checks_what_the_core_normally_hides),
	TEST(a_qp_brings_along_the_optional_counters_that_are_enabled_at_its_bind),
	TEST(auto_mode_binds_optional_counters_only_if_asked),
	TEST(removing_the_device_takes_its_rules_along))
