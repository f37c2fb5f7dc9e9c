/* Scenarios: checked whole, then taken in order of time, at exactly their times. */
#include "session/host.h"
#include "support.h"

static int try_scenario(const char *text)
{
	load("{model: connectx-7, count: 2}");
	return host_load_scenario_text(host, "plan", text, strlen(text), &last);
}

static void an_error_names_its_line_and_schedules_nothing(void **state)
{
	static const struct {
		const char *rest, *place, *cause;
	} cases[] = {
		{ "link mlx5_0/1 up", "plan:2:", "starts with its time" },
		{ "\n# nothing\n2s", "plan:4:", "an action must follow" },
		{ "2s lnk mlx5_0/1 up", "plan:2:", "did you mean 'link'" },
		{ "2s link mlx5_9/1 up", "plan:2:", "unknown device" },
		{ "2s advance 1s", "plan:2:", "no place in a scenario" },
		{ "2s file mlx5_0 a text 'b", "plan:2:", "quote" },
		{ "2s replay mlx5_1/1 rx /dev/null", "plan:2:", "no pcap" },
		{ "3s link mlx5_1/1 up\n2s unplug mlx5_1", "plan:2:", "is unplugged" },
	};

	each_row(row, cases) {
		assert_true(try_scenario(format("0s link mlx5_0/1 down\n%s", row->rest)) < 0);
		assert_contains(last.message, row->place);
		assert_contains(last.message, row->cause);
		ctl("advance 1h");
		assert_string_equal(cat("mlx5_0/ports/1/state"), "4: ACTIVE");
	}
}

static void steps_go_by_time_and_then_by_line(void **state)
{
	assert_int_equal(try_scenario("2 s set mlx5_0/1 lid 3\r\n"
				      "2s set mlx5_0/1 lid 4 # wins\n"
				      "1s set mlx5_0/1 lid 2\n"
				      "0s set mlx5_0/1 lid 9"),
			 0);
	assert_int_equal(number("mlx5_0/ports/1/lid"), 9);
	ctl("advance 1999999999ns");
	assert_int_equal(number("mlx5_0/ports/1/lid"), 2);
	ctl("advance 1ns");
	assert_int_equal(number("mlx5_0/ports/1/lid"), 4);
}

static void one_long_advance_gives_the_same_bytes_as_many_short_ones(void **state)
{
	static const char plan[] = "0.3s traffic */1 tx=8Gb/s\n1.3s link mlx5_0/1 down\n"
				   "2.1s link mlx5_0/1 up\n2.2s unplug mlx5_1\n2.5s plug mlx5_1\n";
	const char *once;

	assert_int_equal(try_scenario(plan), 0);
	ctl("advance 3.5s");
	assert_int_equal(number("mlx5_0/ports/1/counters/port_xmit_data"), 2400000000 / 4);
	assert_int_equal(number("mlx5_1/ports/1/counters/port_xmit_data"), 1000000000 / 4);
	once = snapshot();
	assert_int_equal(try_scenario(plan), 0);
	for (int i = 0; i < 500; i++) {
		ctl("advance 7ms");
		number("mlx5_0/ports/1/counters/port_xmit_data");
	}
	assert_string_equal(snapshot(), once);
}

static void a_step_finds_a_device_that_was_renamed(void **state)
{
	assert_int_equal(try_scenario("1s link mlx5_1/1 down"), 0);
	assert_int_equal(device_rename(device("mlx5_1"), "fast"), 0);
	ctl("advance 1s");
	assert_string_equal(cat("fast/ports/1/state"), "1: DOWN");
}

static void keep_warning(void *data, const char *message)
{
	*(const char **)data = format("%s", message);
}

static void a_step_that_is_refused_later_is_a_warning(void **state)
{
	const char *warning = "";

	assert_int_equal(try_scenario("1s link mlx5_1/1 down\n2s link mlx5_0/1 down"), 0);
	rdmasim_host_on_warning(host, keep_warning, &warning);
	ctl("unplug mlx5_1");
	ctl("advance 2s");
	assert_contains(warning, "plan:1:");
	assert_string_equal(cat("mlx5_0/ports/1/state"), "1: DOWN");
}

/* clang-format off */
SUITE("scenarios",
	TEST(an_error_names_its_line_and_schedules_nothing),
	TEST(steps_go_by_time_and_then_by_line),
	TEST(one_long_advance_gives_the_same_bytes_as_many_short_ones),
	TEST(a_step_finds_a_device_that_was_renamed),
	TEST(a_step_that_is_refused_later_is_a_warning))
