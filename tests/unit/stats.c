/* Stats sets and their lifespan, optional counters, QP counters and the PMA's tables. */
#include "model/pma.h"
#include "support.h"

#define FIRST "dev/ports/1/hw_counters/first"
#define SECOND "dev/ports/1/hw_counters/second"

static void a_value_is_fresh_up_to_exactly_its_lifespan(void **state)
{
	load_scripted((struct script){ 0 });
	cat(FIRST);
	ctl("set dev/1 hw_counters/first 5");
	ctl("advance 10ms");
	assert_int_equal(number(FIRST), 0);
	ctl("advance 1ms");
	assert_int_equal(number(FIRST), 5);
	ctl("set dev/1 hw_counters/second 6");
	ctl("advance 10999us");
	assert_int_equal(number(SECOND), 0);
	ctl("advance 1us");
	assert_int_equal(number(SECOND), 6);
}

static void on_a_manual_clock_a_set_starts_expired_and_lifespan_0_caches_nothing(void **state)
{
	load_scripted((struct script){ 0 });
	assert_string_equal(warning_of("set dev/1 hw_counters/first 5"), "");
	assert_int_equal(number(FIRST), 5);
	assert_string_equal(warning_of("fail dev/2 get_hw_stats EIO"), "");
	assert_int_equal(read_error("dev/ports/2/hw_counters/first"), -EIO);
	ctl("set dev/1 lifespan 0");
	for (uint64_t value = 6; value < 9; value++) {
		assert_string_equal(warning_of("add dev/1 hw_counters/first 1"), "");
		assert_int_equal(number(FIRST), value);
	}
}

static void an_action_that_the_cache_hides_says_how_far_to_advance(void **state)
{
	static const char *const lines[] = {
		"add mlx5_0/1 hw_counters/out_of_buffer 1",
		"set */* hw_counters/out_of_buffer 1",
		"qp add mlx5_0 100 out_of_buffer 1",
		"fail mlx5_0 get_hw_stats EIO",
	};
	const char *path = "mlx5_0/ports/1/hw_counters/out_of_buffer";

	each_row(line, lines) {
		load("{model: connectx-7}");
		ctl("qp create mlx5_0/1 RC");
		ctl("set mlx5_0/1 lifespan 100");
		cat("mlx5_0/ports/1/hw_counters/rx_write_requests"); /* only this starts a lifespan
								      */
		ctl("advance 30500us");
		assert_string_equal(warning_of("add mlx5_0/1 counters/symbol_error 1"), "");
		assert_contains(warning_of(*line), "`advance 71ms`");
		ctl("advance 70ms");
		assert_int_equal(number(path), 0);
		ctl("advance 1ms");
		assert_true(read_error(path) == -EIO || number(path) == 1);
	}
}

static void the_lifespan_is_rounded_up_to_ticks(void **state)
{
	static const char text[] = "kernel: {hz: 250}\ndevices: [{driver: generic, name: dev, "
				   "hw_counters: {a: 0}}]";

	new_host();
	assert_int_equal(rdmasim_host_load_text(host, "hz", text, strlen(text), &last), 0);
	assert_int_equal(number("dev/hw_counters/lifespan"), 12);
	cat("dev/hw_counters/a");
	assert_contains(warning_of("set dev hw_counters/a 1"), "`advance 16ms`");
	ctl("advance 15ms");
	assert_int_equal(number("dev/hw_counters/a"), 0);
	ctl("advance 1ms");
	assert_int_equal(number("dev/hw_counters/a"), 1);
}

static void each_set_has_its_own_names_lifespan_and_timestamp(void **state)
{
	load_scripted((struct script){ 0 });
	assert_false(exists("dev/hw_counters/first"));
	assert_false(exists("dev/ports/1/hw_counters/whole"));
	ctl("set dev lifespan 100");
	cat("dev/hw_counters/whole");
	cat(FIRST);
	ctl("set dev hw_counters/whole 1");
	ctl("set dev/1 hw_counters/first 2");
	ctl("advance 11ms");
	assert_int_equal(number("dev/hw_counters/whole"), 0);
	assert_int_equal(number(FIRST), 2);
	ctl("set dev/* hw_counters/first 3");
	assert_int_equal(number(FIRST), 2);
	assert_int_equal(number("dev/ports/2/hw_counters/first"), 3);
	assert_int_equal(number("dev/ports/2/hw_counters/lifespan"), 10);
	ctl("advance 90ms");
	assert_int_equal(number("dev/hw_counters/whole"), 1);
}

static void a_partial_refresh_starts_no_lifespan(void **state)
{
	load_scripted((struct script){ .partial = true });
	ctl("advance 1s");
	script.reads = 0;
	for (unsigned int i = 1; i <= 3; i++) {
		ctl("add dev/1 hw_counters/second 1");
		assert_int_equal(number(SECOND), i);
		assert_int_equal(script.reads, i);
	}
}

static void a_failed_refresh_is_the_read_s_errno_and_starts_no_lifespan(void **state)
{
	load_scripted((struct script){ 0 });
	cat("dev/ports/2/hw_counters/first");
	script.port_read = -ETIMEDOUT;
	assert_int_equal(read_error("dev/ports/2/hw_counters/first"), 0);
	ctl("advance 1s");
	assert_int_equal(read_error("dev/ports/2/hw_counters/first"), -ETIMEDOUT);
	assert_int_equal(stats_refresh_port(NO_WAIT, port_of("dev", 2)), -EINVAL);
	script.port_read = 0;
	ctl("set dev/2 hw_counters/first 9");
	assert_int_equal(number("dev/ports/2/hw_counters/first"), 9);
}

static void netlink_overwrites_the_cache_and_leaves_its_timestamp(void **state)
{
	load_scripted((struct script){ 0 });
	cat(FIRST);
	ctl("advance 9ms");
	ctl("set dev/1 hw_counters/first 1");
	assert_int_equal(total(port_of("dev", 1), "first"), 1);
	ctl("set dev/1 hw_counters/first 2");
	assert_int_equal(number(FIRST), 1);
	ctl("advance 2ms");
	assert_int_equal(number(FIRST), 2);
}

static void an_optional_counter_has_no_file_and_switches_only_on_success(void **state)
{
	struct rdmasim_port *port;

	load_scripted((struct script){ .modify_hw_stat = -ENOSPC });
	port = port_of("dev", 1);
	assert_int_equal(set_optional(port, "first", true), -EINVAL);
	assert_int_equal(stats_switch(NO_WAIT, port, 3, true), -EINVAL);
	assert_int_equal(set_optional(port, "extra", false), 0);
	assert_int_equal(script.switches, 0);
	assert_int_equal(set_optional(port, "extra", true), -ENOSPC);
	assert_false(rdmasim_stats_enabled(port->stats, 2));
	script.modify_hw_stat = 0;
	assert_int_equal(set_optional(port, "extra", true), 0);
	assert_int_equal(set_optional(port, "extra", true), 0);
	assert_int_equal(script.switches, 2);
	assert_true(rdmasim_stats_enabled(port->stats, 2));
	assert_false(rdmasim_stats_enabled(port_of("dev", 2)->stats, 2));
	assert_false(exists("dev/ports/1/hw_counters/extra"));

	load_scripted((struct script){ .no_modify = true });
	assert_int_equal(set_optional(port_of("dev", 1), "first", true), -EOPNOTSUPP);
}

static void class_port_info_chooses_the_table_once(void **state)
{
	static const struct {
		uint16_t mask;
		size_t files;
		uint64_t data;
	} cases[] = {
		{ 0x0000, 17, UINT32_MAX }, { 0x1000, 17, UINT32_MAX }, { 0x0400, 17, 5000000000 },
		{ 0x0200, 21, 5000000000 }, { 0x0600, 21, 5000000000 },
	};

	each_row(row, cases) {
		load_scripted((struct script){ .pma_mask = row->mask });
		ctl("set dev/2 counters/port_rcv_data 5000000000");
		assert_int_equal(entries("dev/ports/2/counters"), row->files);
		assert_int_equal(number("dev/ports/2/counters/port_rcv_data"), row->data);
		assert_int_equal(number("dev/ports/1/counters/port_rcv_data"), 0);
	}
	load_scripted((struct script){ .pma_mask = 0x200, .pma_fails = true });
	assert_int_equal(read_error("dev/ports/1/counters/symbol_error"), -EINVAL);
	script.pma_fails = false;
	assert_int_equal(entries("dev/ports/1/counters"), 17);
}

static void a_pma_field_sticks_at_its_width_and_spares_its_neighbour(void **state)
{
	static const struct {
		const char *name, *neighbour;
		uint64_t most;
	} cases[] = {
		{ "symbol_error", "link_error_recovery", 65535 },
		{ "link_downed", "link_error_recovery", 255 },
		{ "local_link_integrity_errors", "excessive_buffer_overrun_errors", 15 },
		{ "excessive_buffer_overrun_errors", "local_link_integrity_errors", 15 },
		{ "port_xmit_wait", "port_rcv_packets", UINT32_MAX },
	};

	each_row(row, cases) {
		load_scripted((struct script){ 0 });
		ctl(format("set dev/1 counters/%s %" PRIu64, row->name, row->most + 2));
		assert_int_equal(number(format("dev/ports/1/counters/%s", row->name)), row->most);
		assert_int_equal(number(format("dev/ports/1/counters/%s", row->neighbour)), 0);
	}
}

static void what_a_qp_counted_stays_in_the_port_s_total(void **state)
{
	struct rdmasim_port *port;
	uint32_t id;

	load("{model: connectx-7}");
	port = port_of("mlx5_0", 1);
	assert_string_equal(ctl("qp create mlx5_0/1 RC"), "100\n");
	ctl("qp add mlx5_0 100 out_of_buffer 1");
	assert_int_equal(qp_counter_bind_new(NO_WAIT, port, 100, &id), 0);
	ctl("qp add mlx5_0 100 out_of_buffer 10");
	assert_int_equal(total(port, "out_of_buffer"), 11);
	assert_int_equal(port->qp_counters.items[0]->stats->values[4], 10);
	ctl("qp destroy mlx5_0 100");
	assert_int_equal(usage("mlx5_0", "qp_counters"), 0);
	assert_int_equal(total(port, "out_of_buffer"), 11);
}

static void each_read_of_a_port_refreshes_all_its_qp_counters(void **state)
{
	struct rdmasim_port *port;

	load("{model: connectx-7}");
	port = port_of("mlx5_0", 1);
	assert_int_equal(qp_counter_set_auto_mode(port, AUTO_BY_PID, false), 0);
	ctl("qp create mlx5_0/1 RC:user count=3");
	assert_int_equal(port->qp_counters.len, 3);
	ctl("qp add mlx5_0 100 out_of_buffer 1");
	ctl("qp add mlx5_0 101 out_of_buffer 10");
	ctl("accesses --reset");
	assert_int_equal(total(port, "out_of_buffer"), 11);
	ctl("qp add mlx5_0 101 out_of_buffer 100");
	assert_int_equal(total(port, "out_of_buffer"), 111);
	assert_contains(ctl("accesses --all"), "counter_update_stats 6\n");

	/* A QP counter whose refresh fails is left out of that one sum. */
	ctl("fail mlx5_0/1 counter_update_stats EIO after=1 times=1");
	assert_int_equal(total(port, "out_of_buffer"), 1);
	assert_int_equal(total(port, "out_of_buffer"), 111);

	ctl("fail mlx5_0/1 counter_update_stats EIO");
	ctl("qp destroy mlx5_0 101");
	ctl("fail mlx5_0/1 counter_update_stats off");
	assert_int_equal(total(port, "out_of_buffer"), 111);
}

enum { QP_COUNTERS = 6, READS = 3 };

/* The QP counter at each position has counted @unit, shifted left by its position. */
static void assert_window_is_left_out(struct rdmasim_port *port, uint64_t unit, unsigned int after,
				      unsigned int times)
{
	unsigned int use = 0;

	for (int read = 0; read < READS; read++) {
		uint64_t expected = 0;

		for (int position = 0; position < QP_COUNTERS; position++, use++)
			if (use < after || use >= after + times)
				expected += unit << position;
		assert_int_equal(total(port, "out_of_buffer"), expected);
	}
}

static void a_fault_s_window_leaves_out_just_the_qp_counters_in_it(void **state)
{
	struct rdmasim_port *port;
	uint64_t unit = 0;

	load("{model: connectx-7}");
	port = port_of("mlx5_0", 1);
	assert_int_equal(qp_counter_set_auto_mode(port, AUTO_BY_PID, false), 0);
	ctl(format("qp create mlx5_0/1 RC:user count=%d", QP_COUNTERS));
	for (unsigned int after = 0; after <= 2 * QP_COUNTERS; after++) {
		for (unsigned int times = 1; times <= 2 * QP_COUNTERS; times++) {
			for (int position = 0; position < QP_COUNTERS; position++)
				ctl(format("qp add mlx5_0 %d out_of_buffer %d", 100 + position,
					   1 << position));
			ctl(format("fail mlx5_0/1 counter_update_stats EIO after=%u times=%u",
				   after, times));
			assert_window_is_left_out(port, ++unit, after, times);
		}
	}
}

static void a_qp_counter_that_moves_up_in_the_list_keeps_what_it_counted(void **state)
{
	struct rdmasim_port *port;

	load("{model: connectx-7}");
	port = port_of("mlx5_0", 1);
	assert_int_equal(qp_counter_set_auto_mode(port, AUTO_BY_PID, false), 0);
	ctl("qp create mlx5_0/1 RC:user count=3");
	assert_int_equal(total(port, "out_of_buffer"), 0);
	ctl("qp add mlx5_0 102 out_of_buffer 5");
	ctl("qp destroy mlx5_0 100");
	assert_int_equal(total(port, "out_of_buffer"), 5);
}

/* clang-format off */
SUITE("stats",
	TEST(a_value_is_fresh_up_to_exactly_its_lifespan),
	TEST(on_a_manual_clock_a_set_starts_expired_and_lifespan_0_caches_nothing),
	TEST(an_action_that_the_cache_hides_says_how_far_to_advance),
	TEST(the_lifespan_is_rounded_up_to_ticks),
	TEST(each_set_has_its_own_names_lifespan_and_timestamp),
	TEST(a_partial_refresh_starts_no_lifespan),
	TEST(a_failed_refresh_is_the_read_s_errno_and_starts_no_lifespan),
	TEST(netlink_overwrites_the_cache_and_leaves_its_timestamp),
	TEST(an_optional_counter_has_no_file_and_switches_only_on_success),
	TEST(class_port_info_chooses_the_table_once),
	TEST(a_pma_field_sticks_at_its_width_and_spares_its_neighbour),
	TEST(each_read_of_a_port_refreshes_all_its_qp_counters),
	TEST(a_fault_s_window_leaves_out_just_the_qp_counters_in_it),
	TEST(a_qp_counter_that_moves_up_in_the_list_keeps_what_it_counted),
	TEST(what_a_qp_counted_stays_in_the_port_s_total))
