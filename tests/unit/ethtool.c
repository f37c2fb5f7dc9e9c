/* The counters of ethtool: what moves them, the keys that describe them, and the actions. */
#include "model/packets.h"
#include "model/traffic.h"
#include "support.h"

#define ROCE(keys) "{model: connectx-7, ports: [{protocol: roce, netdev: rail0, " keys "}]}"
#define NET "/sys/class/net/"
#define PAUSE_FRAME_LENGTH 60

static uint64_t counter_of(const char *netdev, const char *name)
{
	return strtoull(ctl(format("get %s ethtool/%s", netdev, name)), NULL, 10);
}

static uint64_t counter(const char *name)
{
	return counter_of("rail0", name);
}

static void rdma_traffic_bypasses_the_software_counters(void **state)
{
	const uint64_t bytes = 12500000000, packets = bytes / 1000;

	load(ROCE("traffic: {tx: 100Gb/s, rx: 50Gb/s, size: 1000}"));
	ctl("advance 1s");
	assert_int_equal(counter("tx_vport_rdma_unicast_bytes"), bytes);
	assert_int_equal(number("mlx5_0/ports/1/counters/port_xmit_data"), bytes / 4);
	assert_int_equal(counter("rx_vport_rdma_unicast_packets"), packets / 2);
	assert_int_equal(counter("tx_packets_phy"), packets);
	assert_int_equal(counter("tx_bytes_phy"), bytes + 4 * packets);
	assert_int_equal(counter("tx_prio3_bytes"), bytes + 4 * packets);
	assert_int_equal(counter("rx_512_to_1023_bytes_phy"), packets / 2);
	assert_int_equal(counter("tx_bytes"), 0);
	assert_int_equal(counter("tx_vport_unicast_bytes"), 0);
	assert_int_equal(number(NET "rail0/statistics/tx_bytes"), 0);

	ctl("traffic rail0 tx=100Gb/s size=1000 priority=5");
	ctl("advance 2s");
	assert_int_equal(counter("tx_prio3_packets"), packets);
	assert_int_equal(counter("tx_prio5_packets"), 2 * packets);
}

static void a_paused_port_counts_pauses_and_sends_less(void **state)
{
	load(ROCE(""));
	ctl("traffic rail0 tx=100% rx=100% pause=25%");
	ctl("advance 4s");
	assert_int_equal(counter("rx_prio3_pause_duration"), 1000000);
	assert_int_equal(counter("rx_prio3_pause_transition"), 50000);
	assert_int_equal(counter("rx_prio3_pause"), 100000);
	assert_int_equal(counter("rx_pause_ctrl_phy"), 100000);
	assert_int_equal(counter("rx_prio2_pause") + counter("tx_prio3_pause"), 0);
	assert_int_equal(counter("tx_vport_rdma_unicast_bytes"), 150000000000);
	assert_int_equal(counter("rx_vport_rdma_unicast_bytes"), 200000000000);

	/* A pause that never ends has no transition, and a link that is down has no pause. */
	ctl("traffic rail0 rx=100% tx_pause=100% priority=6");
	ctl("advance 1s");
	ctl("link rail0 down");
	ctl("advance 1s");
	assert_int_equal(counter("tx_prio6_pause_duration"), 1000000);
	assert_int_equal(counter("tx_prio6_pause"), 50000);
	assert_int_equal(counter("rx_prio6_packets"), 0);
	assert_int_equal(counter("link_down_events_phy"), 1);
}

static const char *after_steps(int steps)
{
	uint64_t left = 1234567891, seed = 1;

	load(ROCE("traffic: {tx: 77%, rx: 1234567b/s, size: 333, pause: 33.3%, tx_pause: 0.01%}"));
	while (left) {
		uint64_t ns = --steps ? next_random(&seed) % MIN(left, 4000000) : left;

		ctl(format("advance %" PRIu64 "ns", ns));
		counter("rx_prio3_pause");
		left -= ns;
	}
	return format("%s", ctl("get rail0 ethtool/*"));
}

static void totals_do_not_depend_on_how_often_they_are_read(void **state)
{
	const char *once = after_steps(1);

	assert_string_equal(after_steps(500), once);
}

static void pause_needs_a_port_that_has_flow_control(void **state)
{
	load(ROCE("ethtool: {pfc: [3]}") ", {model: connectx-7}");
	assert_int_equal(try_ctl("traffic rail0 pause=1% priority=4"), -EINVAL);
	assert_contains(last.message, "priority 4 cannot be paused");
	assert_int_equal(try_ctl("traffic mlx5_1/1 pause=1%"), -EINVAL);
	assert_contains(last.message, "only an Ethernet port");
	assert_int_equal(try_ctl("traffic rail0 priority=8"), -EINVAL);
	assert_string_equal(ctl("get rail0 ethtool/rx_*_pause"), "ethtool/rx_prio3_pause 0\n");

	load(ROCE("ethtool: {global_pause: true}, traffic: {pause: 10%}"));
	ctl("advance 1s");
	assert_string_equal(ctl("get rail0 ethtool/rx_*_pause_duration"),
			    "ethtool/rx_global_pause_duration 100000\n");
}

static void add_pfc_frame(struct classifier *classifier, uint64_t microseconds, uint16_t quanta)
{
	uint8_t frame[PAUSE_FRAME_LENGTH] = {
		0x01, 0x80, 0xc2, [12] = 0x88, 0x08, 1, 1, 0, BIT(3)
	};

	frame[24] = quanta >> 8;
	frame[25] = quanta & 0xff;
	classifier->now = microseconds * NS_PER_US;
	classify_frame(classifier, frame, sizeof(frame), sizeof(frame));
}

/* At 100 Gb/s, 50,000 quanta are 256 microseconds. At 400 Gb/s they are 64. */
static void a_replayed_pause_lasts_until_it_expires_or_is_replaced(void **state)
{
	static const struct {
		const char *rate;
		uint64_t microseconds;
	} cases[] = { { "100Gb/s", 100 + 256 + 30 }, { "400Gb/s", 64 + 64 + 30 } };
	static struct classifier classifier;
	static struct packet_summary summary;

	classifier.summary = &summary;
	add_pfc_frame(&classifier, 0, 50000);
	add_pfc_frame(&classifier, 100, 50000);
	add_pfc_frame(&classifier, 1000, 50000);
	add_pfc_frame(&classifier, 1030, 0);
	assert_int_equal(summary.pauses, 4);
	each_row(row, cases) {
		load(format(ROCE("rate: %s"), row->rate));
		traffic_replay(port_of("mlx5_0", 1)->hw, RX, &summary);
		assert_int_equal(counter("rx_prio3_pause_duration"), row->microseconds);
		assert_int_equal(counter("rx_prio3_pause"), 4);
		assert_int_equal(counter("rx_prio3_pause_transition"), 1);
		assert_int_equal(counter("rx_bytes_phy"), 4 * 64);
		assert_int_equal(number("mlx5_0/ports/1/counters/port_rcv_packets"), 0);
	}
}

static void a_counter_that_shows_in_several_places_is_one_counter(void **state)
{
	load(ROCE("hw_counters: {out_of_buffer: 3}, ethtool: {counters: {rx_crc_errors_phy: 2}}"));
	assert_int_equal(number(NET "rail0/statistics/rx_errors"), 2);
	ctl("add rail0 ethtool/rx_out_of_buffer 4");
	ctl("add mlx5_0/1 hw_counters/out_of_buffer 10");
	assert_int_equal(counter("rx_out_of_buffer"), 17);
	assert_int_equal(number("mlx5_0/ports/1/hw_counters/out_of_buffer"), 17);
	assert_int_equal(number(NET "rail0/statistics/rx_missed_errors"), 17);

	ctl("set rail0 ethtool/rx_crc_errors_phy 9");
	assert_int_equal(number(NET "rail0/statistics/rx_crc_errors"), 9);
	assert_int_equal(number(NET "rail0/statistics/rx_errors"), 9);
	ctl("set rail0 statistics/rx_bytes 1000");
	ctl("add mlx5_0/1 statistics/rx_bytes 1");
	assert_int_equal(counter("rx_bytes"), 1001);
	assert_int_equal(counter("rx0_bytes"), 1001);
	assert_string_equal(ctl("get rail0 statistics/rx_bytes"), "1001\n");
}

static void a_counter_counts_on_from_what_it_was_set_to(void **state)
{
	load(ROCE("traffic: {tx: 8Mb/s}, ethtool: {counters: {rx_discards_phy: 7}}"));
	ctl("advance 1s");
	ctl("set rail0 ethtool/tx_vport_rdma_unicast_bytes 18446744073709551615");
	ctl("add rail0 ethtool/rx_discards_phy 1");
	ctl("advance 1s");
	assert_int_equal(counter("tx_vport_rdma_unicast_bytes"), 999999);
	assert_int_equal(counter("rx_discards_phy"), 8);
	ctl("unplug mlx5_0");
	ctl("plug mlx5_0");
	assert_int_equal(counter("tx_vport_rdma_unicast_bytes"), 0);
	assert_int_equal(counter("rx_discards_phy"), 7);
}

static void a_refused_action_changes_nothing(void **state)
{
	static const struct {
		const char *line, *message;
	} cases[] = {
		{ "add rail0 ethtool/rx_prio3_paus 1", "did you mean 'rx_prio3_pause'" },
		{ "set rail0 statistics/rx_byte 1", "did you mean 'rx_bytes'" },
		{ "set rail0 ethtool/rx_bytes many", "many" },
		{ "add rail0,mlx5_1/1 ethtool/rx_bytes 1", "it has no simulated netdev" },
		{ "get rail0 ethtool/nothing*", "no counter matches" },
		{ "delay rail0 ethtool:STATS 1s", "cannot wait" },
	};

	load(ROCE("") ", {model: connectx-7}");
	each_row(row, cases) {
		assert_true(try_ctl(row->line) < 0);
		assert_contains(last.message, row->message);
	}
	assert_int_equal(counter("rx_bytes"), 0);
	assert_contains(warning_of("fail mlx5_1 ethtool:STATS EIO"), "cannot fire");
	ctl("add * ethtool/rx_bytes 5");
	assert_string_equal(ctl("get * ethtool/rx_bytes"), "rail0 5\n");
}

static void other_models_list_their_counters_as_data(void **state)
{
	static const struct {
		const char *model, *bytes, *pauses;
		uint64_t pause_count;
	} cases[] = {
		{ "bnxt-re", "tx_bytes_pri3", "pfc_pri3_rx_duration_us", 100000 },
		{ "e810", "tx_bytes.nic", "rx_priority_3_xoff.nic", 5000 },
		{ "connectx-3", "tx_prio_3_bytes", "rx_pause_prio_3", 10000 },
	};

	each_row(row, cases) {
		load(format("{model: %s, ports: [{protocol: roce-v2, netdev: rail0}]}",
			    row->model));
		ctl("traffic rail0 tx=8Mb/s size=1000 pause=10%");
		ctl("advance 1s");
		assert_int_equal(counter(row->bytes), 1004000);
		assert_int_equal(counter(row->pauses), row->pause_count);
	}
}

static void a_host_file_can_give_the_whole_list(void **state)
{
	load(ROCE("traffic: {rx: 8kb/s, size: 100}, ethtool: {only_listed: true, counters: "
		  "{mine: 1, rx_prio3_packets: 5, rx_dropped: 2}, moves: {rx_bytes: [mine]}}"));
	ctl("advance 1s");
	assert_string_equal(ctl("get rail0 ethtool/*"),
			    "ethtool/mine 1001\nethtool/rx_prio3_packets 15\nethtool/rx_dropped "
			    "2\n");
	assert_int_equal(number(NET "rail0/statistics/rx_dropped"), 2);
}

static void a_wrong_key_is_explained(void **state)
{
	static const struct {
		const char *keys, *message;
	} cases[] = {
		{ "counters: {rx_prio3_paus: 1}", "did you mean 'rx_prio3_pause'" },
		{ "counters: [rx_bytes, rx_bytes]", "is repeated" },
		{ "counters: {rx_out_of_buffer: 1}", "give the value in hw_counters" },
		{ "only_listed: true, counters: [a2345678901234567890123456789012]", "31 bytes" },
		{ "moves: {rx_byte: [a]}", "did you mean 'rx_bytes'" },
		{ "moves: {rx_bytes: [a]}", "'a' is not among the counters" },
		{ "moves: {link_down: [a%d]}", "not counted for each priority" },
		{ "counters: [rx_bytes_phy], moves: {tx_bytes: [rx_bytes_phy]}", "another event" },
		{ "pfc: [8]", "pfc" },
		{ "channels: 257", "256" },
	};

	each_row(row, cases) {
		new_host();
		assert_int_equal(try_load(format(ROCE("ethtool: {%s}"), row->keys)), -EINVAL);
		assert_contains(last.message, row->message);
	}
}

static void each_driver_has_its_own_list(void **state)
{
	load("{model: connectx-7, ports: [{netdev: ib0, traffic: {tx: 8kb/s}}]}, "
	     "{model: connectx-3, ports: [{netdev: ib1}]}, "
	     "{model: connectx-6-dx, firmware: {switchdev: true}, "
	     " ports: [{netdev: rep0}, {netdev: uplink, ethtool: {channels: 4}}]}");
	ctl("advance 1s");
	assert_int_equal(counter_of("ib0", "tx_vport_rdma_unicast_bytes"), 1000);
	assert_true(try_ctl("get ib0 ethtool/rx_prio3_pause") < 0);
	assert_string_equal(ctl("get ib1 ethtool/*_errors"), "ethtool/tx_errors 0\n");
	assert_int_equal(counter_of("rep0", "vport_rx_bytes"), 0);
	assert_true(try_ctl("get rep0 ethtool/rx_bytes_phy") < 0);
	assert_int_equal(counter_of("uplink", "tx3_xdp_cqes"), 0);
}

SUITE("ethtool", TEST(rdma_traffic_bypasses_the_software_counters),
      TEST(a_paused_port_counts_pauses_and_sends_less),
      TEST(totals_do_not_depend_on_how_often_they_are_read),
      TEST(pause_needs_a_port_that_has_flow_control),
      TEST(a_replayed_pause_lasts_until_it_expires_or_is_replaced),
      TEST(a_counter_that_shows_in_several_places_is_one_counter),
      TEST(a_counter_counts_on_from_what_it_was_set_to), TEST(a_refused_action_changes_nothing),
      TEST(other_models_list_their_counters_as_data), TEST(a_host_file_can_give_the_whole_list),
      TEST(a_wrong_key_is_explained), TEST(each_driver_has_its_own_list))
