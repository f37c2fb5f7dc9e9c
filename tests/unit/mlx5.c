/* mlx5: counter groups, the refresh rule, the PMA and the modes. */
#include "support.h"

#define PORT "mlx5_0/ports/1/"
#define TWO_PORTS "ports: [{protocol: roce, pkeys: [0xffff], count: 2}]"

#define ALWAYS "rx_write_requests rx_read_requests rx_atomic_requests rx_dct_connect out_of_buffer"

static const struct {
	const char *capability, *names;
} groups[] = {
	{ "out_of_seq_cnt", " out_of_sequence" },
	{ "retransmission_q_counters",
	  " duplicate_request rnr_nak_retry_err packet_seq_err implied_nak_seq_err"
	  " local_ack_timeout_err" },
	{ "enhanced_error_q_counters",
	  " resp_local_length_error resp_cqe_error req_cqe_error req_remote_invalid_request"
	  " req_remote_access_errors resp_remote_access_errors resp_cqe_flush_error"
	  " req_cqe_flush_error req_transport_retries_exceeded req_rnr_retries_exceeded" },
	{ "roce_accl",
	  " roce_adp_retrans roce_adp_retrans_to roce_slow_restart roce_slow_restart_cnps"
	  " roce_slow_restart_trans" },
	{ "cc_query_allowed",
	  " rp_cnp_ignored rp_cnp_handled np_ecn_marked_roce_packets np_cnp_sent" },
	{ "rx_icrc_encapsulated_counter", " rx_icrc_encapsulated" },
	{ NULL, " cc_rx_ce_pkts" },
	{ "rx_bth_opcode", " cc_rx_cnp_pkts" },
	{ "tx_bth_opcode", " cc_tx_cnp_pkts" },
	{ "rdma_counters", " rdma_tx_packets rdma_tx_bytes rdma_rx_packets rdma_rx_bytes" },
};

static void load_mlx5(const char *firmware)
{
	load(format("{driver: mlx5, name: mlx5_0, firmware: {%s}, " TWO_PORTS "}", firmware));
}

static void each_capability_gates_its_group_and_the_rest_close_up(void **state)
{
	each_row(missing, groups) {
		const char *names = ALWAYS, *firmware = "";

		each_row(group, groups) {
			bool on = group != missing || !group->capability;

			if (on)
				names = format("%s%s", names, group->names);
			if (group->capability)
				firmware = format("%s%s: %d, ", firmware, group->capability, on);
		}
		load_mlx5(firmware);
		assert_string_equal(stat_names(port_of("mlx5_0", 1)->stats), names);
	}
}

static void by_default_there_are_31_files_and_3_optional_counters(void **state)
{
	load_mlx5("");
	assert_int_equal(entries(PORT "hw_counters"), 31 + 1);
	assert_int_equal(port_of("mlx5_0", 1)->stats->count, 34);
	assert_false(exists("mlx5_0/hw_counters"));
	load_mlx5("max_qp_cnt: false");
	assert_false(exists(PORT "hw_counters"));
	assert_int_equal(stats_switch(NO_WAIT, port_of("mlx5_0", 1), 31, true), -EOPNOTSUPP);
}

static void queue_counters_wrap_at_32_bits_and_the_others_do_not(void **state)
{
	struct rdmasim_port *port;

	load_mlx5("");
	port = port_of("mlx5_0", 1);
	for (uint32_t i = 0; i < 31; i++) {
		const char *name = port->stats->descs[i].name;

		ctl(format("set mlx5_0/1 hw_counters/%s 0x100000005", name));
		assert_int_equal(total(port, name), i < 26 ? 5 : 0x100000005);
	}
}

static void each_set_wraps_on_its_own(void **state)
{
	struct rdmasim_port *port;
	uint32_t id;

	load_mlx5("");
	port = port_of("mlx5_0", 1);
	ctl("qp create mlx5_0/1 RC state=RTS");
	assert_int_equal(qp_counter_bind_new(NO_WAIT, port, 100, &id), 0);
	assert_true(id > 2); /* not a port's default set */
	ctl("set mlx5_0/1 hw_counters/out_of_buffer 0xffffffff");
	ctl("qp add mlx5_0 100 out_of_buffer 0xffffffff");
	assert_int_equal(total(port, "out_of_buffer"), 0x1fffffffe);
	ctl("qp add mlx5_0 100 out_of_buffer 1");
	assert_int_equal(total(port, "out_of_buffer"), 0xffffffff);

	ctl("qp add mlx5_0 100 np_cnp_sent 3");
	assert_int_equal(total(port, "np_cnp_sent"), 3);
	assert_int_equal(port->qp_counters.items[0]->stats->ordinary, 31);
	assert_int_equal(port->qp_counters.items[0]->stats->values[stat_index(port, "np_cnp_sent")],
			 0);
}

static void old_firmware_binds_only_a_qp_in_reset(void **state)
{
	uint32_t id;

	load_mlx5("rts2rts_qp_counters_set_id: false");
	ctl("qp create mlx5_0/1 RC state=RESET");
	ctl("qp create mlx5_0/1 RC state=RTS");
	assert_int_equal(qp_counter_bind_new(NO_WAIT, port_of("mlx5_0", 1), 100, &id), 0);
	assert_int_equal(qp_counter_bind(NO_WAIT, port_of("mlx5_0", 1), 101, id), -EOPNOTSUPP);
	assert_int_equal(qp_counter_bind_new(NO_WAIT, port_of("mlx5_0", 1), 101, &id), -ENOMEM);
	assert_int_equal(usage("mlx5_0", "qp_counters"), 1);
}

static void the_index_decides_what_is_refreshed(void **state)
{
	static const int cases[][2] = { { 0, 34 },  { 34, 34 }, { 1, 31 },	 { 30, 31 },
					{ 31, 31 }, { 33, 33 }, { 35, -EINVAL }, { -1, -EINVAL } };
	struct rdmasim_device *dev;

	load_mlx5("");
	dev = device("mlx5_0");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_int_equal(dev->ops.get_hw_stats(dev, dev->ports[0].stats, 1, cases[i][0]),
				 cases[i][1]);
}

static void only_the_first_counter_starts_a_lifespan(void **state)
{
	load_mlx5("");
	ctl("advance 1s");
	for (int i = 1; i <= 2; i++) {
		ctl("add mlx5_0/1 hw_counters/out_of_buffer 1");
		assert_int_equal(number(PORT "hw_counters/out_of_buffer"), i);
	}
	number(PORT "hw_counters/rx_write_requests");
	ctl("add mlx5_0/1 hw_counters/out_of_buffer 1");
	assert_int_equal(number(PORT "hw_counters/out_of_buffer"), 2);
}

static void the_pma_s_packets_are_unicast_plus_multicast(void **state)
{
	load_mlx5("");
	assert_int_equal(entries(PORT "counters"), 21);
	ctl("set mlx5_0/1 counters/unicast_rcv_packets 30");
	ctl("add mlx5_0/1 counters/multicast_rcv_packets 4");
	assert_int_equal(number(PORT "counters/port_rcv_packets"), 34);
	ctl("set mlx5_0/1 counters/port_rcv_packets 10");
	assert_int_equal(number(PORT "counters/unicast_rcv_packets"), 6);
	assert_int_equal(number(PORT "counters/port_xmit_packets"), 0);
	ctl("fail mlx5_0/1 process_mad EIO");
	assert_int_equal(read_error(PORT "counters/port_rcv_data"), -EINVAL);
}

static void the_device_files_name_the_hardware(void **state)
{
	load("{model: connectx-5}, {model: connectx-6-dx, firmware: {bond: true}}");
	assert_string_equal(cat("mlx5_0/hca_type"), "MT4119");
	assert_string_equal(cat("mlx5_0/board_id"), "MT_0000000008");
	assert_int_equal(number("mlx5_0/fw_pages") + number("mlx5_0/reg_pages"), 0);
	assert_string_equal(cat("mlx5_bond_0/ports/1/cap_mask"), "0x00010000");
	assert_int_equal(entries("mlx5_bond_0/ports/1/pkeys"), 1);
}

static void an_ethernet_link_that_is_lost_reads_4x_qdr(void **state)
{
	load("{model: connectx-6-dx}, {model: connectx-6-dx, ports: [{state: DOWN, rate: 100G}]}");
	ctl("link mlx5_0/1 down");
	assert_string_equal(cat(PORT "phys_state"), "3: Disabled");
	assert_string_equal(cat(PORT "rate"), "40 Gb/sec (4X QDR)");
	ctl("link mlx5_0/1 up");
	assert_string_equal(cat(PORT "rate"), "100 Gb/sec (4X EDR)");
	/* What a host file says of a port that is down is kept. */
	assert_string_equal(cat("mlx5_1/ports/1/rate"), "100 Gb/sec (4X EDR)");
	ctl("link mlx5_1/1 up");
	ctl("link mlx5_1/1 down");
	assert_string_equal(cat("mlx5_1/ports/1/rate"), "40 Gb/sec (4X QDR)");

	load("{model: connectx-6-dx, ports: [{state: ACTIVE}, {state: DOWN}]}");
	ctl("link mlx5_0/1 down");
	assert_string_equal(cat(PORT "rate"), "40 Gb/sec (4X QDR)");
	assert_string_equal(cat("mlx5_0/ports/2/rate"), "40 Gb/sec (4X QDR)");
}

static void ports_are_raw_ethernet_in_switchdev_and_without_roce(void **state)
{
	static const char *const modes[] = { "switchdev: true", "roce: false" };

	each_row(mode, modes) {
		load_mlx5(*mode);
		assert_int_equal(entries(PORT "gids"), 0);
		assert_string_equal(cat(PORT "pkeys/0"), "0xffff");
		assert_int_equal(number(PORT "cap_mask"), 0);
		assert_false(exists(PORT "cm_tx_msgs"));
		assert_false(exists("/sys/class/infiniband_mad/umad0"));
	}
	assert_int_equal(entries(PORT "hw_counters"), 31 + 1);
}

static void switchdev_counts_on_the_device_and_for_each_representor(void **state)
{
	load_mlx5("switchdev: true");
	assert_int_equal(entries("mlx5_0/hw_counters"), 31 + 1);
	assert_int_equal(entries(PORT "hw_counters"), 26 + 1);
	assert_int_equal(stats_switch(NO_WAIT, port_of("mlx5_0", 1), 0, true), -EOPNOTSUPP);
	ctl("traffic mlx5_0/1 rx=1000B/s size=100");
	ctl("traffic mlx5_0/2 rx=4000B/s size=100");
	ctl("advance 1s");
	assert_int_equal(number(PORT "hw_counters/vport_rx_write_requests"), 10);
	assert_int_equal(number("mlx5_0/ports/2/hw_counters/vport_rx_write_requests"), 0);
	assert_int_equal(number("mlx5_0/hw_counters/rx_write_requests"), 40);
	assert_int_equal(number(PORT "counters/port_rcv_data"), 1000);
}

static void switchdev_needs_both_capabilities_for_port_sets(void **state)
{
	static const char *const missing[] = { "q_counter_other_vport", "q_counter_aggregation" };

	each_row(capability, missing) {
		load_mlx5(format("switchdev: true, %s: false", *capability));
		assert_true(exists("mlx5_0/hw_counters"));
		assert_false(exists(PORT "hw_counters"));
		assert_int_equal(stats_refresh_port(NO_WAIT, port_of("mlx5_0", 1)), -EINVAL);
		assert_int_equal(qp_counter_set_auto_mode(port_of("mlx5_0", 1), 1, false),
				 -EOPNOTSUPP);
	}
}

static void a_second_function_has_its_own_counters_once_it_has_joined(void **state)
{
	for (int joined = 0; joined <= 1; joined++) {
		load_mlx5(format("multi_port: true, peers_joined: %d", joined));
		for (int port = 1; port <= 2; port++) {
			ctl(format("set mlx5_0/%d hw_counters/np_cnp_sent %d", port, port));
			ctl(format("set mlx5_0/%d hw_counters/rx_icrc_encapsulated %d", port,
				   port));
			ctl(format("set mlx5_0/%d counters/port_rcv_data %d", port, port));
		}
		assert_string_equal(cat("mlx5_0/ports/2/state"), joined ? "4: ACTIVE" : "1: DOWN");
		assert_int_equal(total(port_of("mlx5_0", 2), "np_cnp_sent"), joined ? 2 : 0);
		assert_int_equal(total(port_of("mlx5_0", 2), "rx_icrc_encapsulated"), 1);
		assert_int_equal(number("mlx5_0/ports/2/counters/port_rcv_data"), 1 + joined);
	}
}

static void no_traffic_passes_a_function_that_has_not_joined(void **state)
{
	load_mlx5("multi_port: true, peers_joined: false");
	ctl("traffic mlx5_0/2 rx=1Gb/s");
	ctl("advance 1s");
	assert_int_equal(total(port_of("mlx5_0", 2), "rx_write_requests"), 0);
}

static void only_a_multiplane_device_takes_a_sub_device_and_only_one(void **state)
{
	load("{model: connectx-8}, {model: connectx-7}");
	assert_int_equal(device_add_sub(NO_WAIT, device("mlx5_1"), 1, "smi"), -EOPNOTSUPP);
	assert_int_equal(device_add_sub(NO_WAIT, device("mlx5_0"), 2, "smi"), -EOPNOTSUPP);
	assert_int_equal(device_add_sub(NO_WAIT, device("mlx5_0"), 1, "smi"), 0);
	assert_int_equal(device_add_sub(NO_WAIT, device("mlx5_0"), 1, "other"), -EEXIST);
	assert_string_equal(cat("smi/ports/4/rate"), "200 Gb/sec (1X XDR)");
	assert_false(exists("smi/ports/1/hw_counters"));
	assert_int_equal(device_delete_sub(device("smi")), 0);
	assert_int_equal(device_add_sub(NO_WAIT, device("mlx5_0"), 1, "other"), 0);
}

static void load_with_planes(void)
{
	load("{model: connectx-8, ports: [{counters: {symbol_error: 3}}]}");
	assert_int_equal(device_add_sub(NO_WAIT, device("mlx5_0"), 1, "smi"), 0);
}

static void planes_follow_the_link_and_tables_of_their_port(void **state)
{
	load_with_planes();
	assert_false(exists("/sys/class/infiniband_mad/issm0"));
	assert_true(exists("/sys/class/infiniband_mad/issm1"));
	assert_string_equal(cat(PORT "cap_mask"), "0xa751ec48");
	assert_string_equal(cat("smi/ports/1/cap_mask"), "0xa750e848");
	ctl("set mlx5_0/1 lid 9");
	ctl("set mlx5_0/1 pkeys/1 0x8003");
	ctl("link smi/2 down");
	assert_string_equal(cat("smi/ports/4/lid"), "0x9");
	assert_string_equal(cat("smi/ports/4/pkeys/1"), "0x8003");
	assert_string_equal(cat("smi/ports/2/state"), "1: DOWN");
	assert_string_equal(cat(PORT "state"), "4: ACTIVE");

	ctl("link mlx5_0/1 disabled");
	assert_string_equal(cat("smi/ports/4/phys_state"), "3: Disabled");
	assert_int_equal(number("smi/ports/4/counters/link_downed"), 1);
	ctl("link mlx5_0/1 up speed=NDR");
	assert_string_equal(cat("smi/ports/2/rate"), "100 Gb/sec (1X NDR)");
}

static void planes_share_the_traffic_and_show_the_errors_of_their_port(void **state)
{
	uint64_t packets = 0;

	load_with_planes();
	ctl("traffic mlx5_0/1 rx=1600B/s size=16");
	for (int i = 0; i < 100; i++) {
		ctl("advance 10ms");
		packets = number("smi/ports/3/counters/port_rcv_packets");
	}
	assert_int_equal(packets, 25);
	assert_int_equal(number("smi/ports/4/counters/port_rcv_data"), 100);
	assert_int_equal(number("smi/ports/4/counters/symbol_error"), 3);
	ctl("add mlx5_0/1 counters/symbol_error 4");
	assert_int_equal(number("smi/ports/4/counters/symbol_error"), 7);

	ctl("advance 1s");
	ctl("link smi/4 down");
	ctl("advance 3s");
	assert_int_equal(number("smi/ports/4/counters/unicast_rcv_packets"), 50);
	assert_int_equal(number("smi/ports/1/counters/unicast_rcv_packets"), 150);
	assert_int_equal(number(PORT "counters/unicast_rcv_packets"), 500);
}

static void a_function_that_has_not_joined_shows_the_first_port_s_rate(void **state)
{
	load_mlx5("multi_port: true, peers_joined: false");
	ctl("link mlx5_0/1 up rate=25G");
	assert_string_equal(cat("mlx5_0/ports/2/rate"), "25 Gb/sec (1X EDR)");
}

/* clang-format off */
SUITE("mlx5",
	TEST(each_capability_gates_its_group_and_the_rest_close_up),
	TEST(by_default_there_are_31_files_and_3_optional_counters),
	TEST(queue_counters_wrap_at_32_bits_and_the_others_do_not),
	TEST(each_set_wraps_on_its_own),
	TEST(old_firmware_binds_only_a_qp_in_reset),
	TEST(the_index_decides_what_is_refreshed),
	TEST(only_the_first_counter_starts_a_lifespan),
	TEST(the_pma_s_packets_are_unicast_plus_multicast),
	TEST(the_device_files_name_the_hardware),
	TEST(an_ethernet_link_that_is_lost_reads_4x_qdr),
	TEST(ports_are_raw_ethernet_in_switchdev_and_without_roce),
	TEST(switchdev_counts_on_the_device_and_for_each_representor),
	TEST(switchdev_needs_both_capabilities_for_port_sets),
	TEST(a_second_function_has_its_own_counters_once_it_has_joined),
	TEST(no_traffic_passes_a_function_that_has_not_joined),
	TEST(a_function_that_has_not_joined_shows_the_first_port_s_rate),
	TEST(planes_follow_the_link_and_tables_of_their_port),
	TEST(planes_share_the_traffic_and_show_the_errors_of_their_port),
	TEST(only_a_multiplane_device_takes_a_sub_device_and_only_one))
