/* The sweep's judges of recovery and of lost devices, and its baseline. */
#include "support.h"
#include "sweep/baseline.h"
#include "sweep/named.h"
#include "sweep/usual.h"

struct recovery {
	const char *healthy[2], *after;
};

static int is_back(const struct recovery *recovery, struct outcome *outcome)
{
	struct usual usual = { 0 };
	int ret;

	each_row(output, recovery->healthy)
		assert_int_equal(usual_learn(&usual, *output ?: recovery->healthy[0]), 0);
	ret = usual_is_back(&usual, recovery->after, "mlx5_0", outcome);
	usual_free(&usual);
	return ret;
}

static void noise_and_a_memory_of_errors_are_a_recovery(void **state)
{
	static const struct recovery recoveries[] = {
		{ { "mlx5_0 up\nmlx5_1 up\n" }, "mlx5_1 up\nmlx5_0 up\nlast error: EIO\n" },
		{ { "Thu Dec 31 23:59:58 mlx5_0 up 1" }, "Fri Jan  1 00:00:03 mlx5_0 up 1" },
		{ { "mlx5_0 2026-12-31T23:59:58Z" }, "mlx5_0 2027-01-01T00:00:03Z" },
		{ { "mlx5_0 took 9 id=fe80a1", "mlx5_0 took 7 id=c0ffee" },
		  "mlx5_0 took 0 id=12ab" },
		{ { "{\"mlx5_0\":{\"last_error\":null}}" },
		  "{\"mlx5_0\":{\"last_error\":\"EIO\"}}" },
		{ { "errors{dev=\"mlx5_0\",port=\"1\"} 0\nerrors{dev=\"mlx5_0\",port=\"2\"} 0\n" },
		  "errors{dev=\"mlx5_0\",port=\"1\"} 4\nerrors{dev=\"mlx5_0\",port=\"2\"} 4\n" },
		{ { "mlx5_0: 0 errors" }, "mlx5_0: 1 error" },
		{ { "up 300 ms", "up 500 ms" }, "up 2.1 s" },
		{ { "go_threads 9" }, "go_threads 8" },
	};
	struct outcome outcome;

	each_row(row, recoveries)
		if (is_back(row, &outcome) != 1)
			fail_msg("%s", outcome.evidence);
}

static void a_missing_line_or_a_sunken_state_is_none(void **state)
{
	static const struct {
		struct recovery recovery;
		const char *evidence;
	} failures[] = {
		{ { { "mlx5_1 ACTIVE\nmlx5_0 ACTIVE\n" }, "mlx5_1 ACTIVE\nmlx5_0 DOWN\n" },
		  "healthy line: mlx5_0 ACTIVE" },
		{ { { "rx{dev=\"mlx5_0\"} 5\ntx{dev=\"mlx5_0\"} 5\n" }, "rx{dev=\"mlx5_0\"} 5\n" },
		  "healthy line: tx" },
		{ { { "up 1 of a line that goes on for longer than the evidence does" },
		    "up 0 of a line that goes on for longer than the evidence does" },
		  "for longer than..." },
		{ { { "collector_success 1\n" }, "collector_success 0\n" },
		  "has: collector_success 0" },
		{ { { "1.25 mlx5_0 state 4\n", "1.75 mlx5_0 state 4\n" }, "2.5 mlx5_0 state 1\n" },
		  "state 1" },
		{ { { "{\"mlx5_0\":{\"rx\":5,\"up\":1}}", "{\"mlx5_0\":{\"rx\":8,\"up\":1}}" },
		    "{\"mlx5_0\":{\"rx\":9,\"up\":0}}" },
		  "\"up\":0" },
	};
	struct outcome outcome;

	each_row(row, failures) {
		assert_int_equal(is_back(&row->recovery, &outcome), 0);
		assert_int_equal(outcome.verdict, VERDICT_NOT_RECOVERED);
		assert_contains(outcome.evidence, row->evidence);
	}
}

static void only_a_healthy_device_that_was_always_named_can_be_lost(void **state)
{
	static const struct {
		const char *output;
		int is_lost;
	} outputs[] = {
		{ "mlx5_1 mlx5_10", 0 },
		{ "ib_mlx5_1_port1,mlx5_10/1", 0 },
		{ "\"failed\\nmlx5_1\\tmlx5_10\"", 0 },
		{ "mlx5_0 mlx5_10", 1 },
		{ "", 1 },
	};
	struct named_devices named = { 0 };
	struct outcome outcome;

	load("{model: connectx-7, count: 11}");
	assert_int_equal(named_learn(&named, &host->world, "mlx5_0 mlx5_1 mlx5_2 mlx5_10"), 0);
	assert_int_equal(named_learn(&named, &host->world, "mlx5_10 mlx5_1 mlx5_0"), 0);
	named_forget(&named, device("mlx5_0")->adapter);
	each_row(row, outputs)
		assert_int_equal(named_are_lost(&named, host, row->output, &outcome), row->is_lost);
	assert_contains(outcome.evidence, ": mlx5_1, mlx5_10");
	vec_free(&named.list);
}

static void a_baseline_knows_an_action_with_its_verdict(void **state)
{
	static const char json[] = "\xef\xbb\xbf{\"cases\": [\r\n"
				   "{\"action\": \"fail mlx5_0 query_port EIO after=3\", "
				   "\"verdict\": \"crashed\"},\r\n"
				   "{\"action\": \"unplug mlx5_0\", \"verdict\": "
				   "\"of-a-later-version\"}]}\r\n";
	static const struct sweep_case cases[] = {
		{ .action = "fail mlx5_0 query_port EIO after=12", .known = true },
		{ .action = "fail mlx5_0 query_port EIO after=3", .outcome.verdict = VERDICT_HUNG },
		{ .action = "fail mlx5_0 query_port EIO" },
		{ .action = "unplug mlx5_0" },
	};
	AUTO(baseline_free) struct baseline baseline = { 0 };

	assert_int_equal(baseline_parse(&baseline, "old.json", json, strlen(json), &last), 0);
	each_row(row, cases) {
		struct sweep_case one = { .action = row->action,
					  .outcome = row->outcome,
					  .finding = 1 };

		baseline_apply(&baseline, &(struct plan){ .cases = { .items = &one, .len = 1 } });
		assert_int_equal(one.known, row->known);
	}
}

static void a_bad_baseline_is_refused_with_its_place(void **state)
{
	static const struct {
		const char *json, *message;
	} bad[] = {
		{ " \r\n", "old.json is empty" },
		{ "{\"cases\": [\n{\"action\" 1}]}", "old.json:2:" },
		{ "{\"cases\": []}\n{\"cases\": []}", "old.json:2:1: text follows" },
		{ "[]", "no list of \"cases\"" },
		{ "null", "no list of \"cases\"" },
		{ "{\"cases\": [{\"action\": \"a\"}]}", "case 1 has no text as its \"verdict\"" },
		{ "{\"cases\": [7]}", "case 1 has no text as its \"action\"" },
	};

	each_row(row, bad) {
		AUTO(baseline_free) struct baseline baseline = { 0 };
		int ret =
			baseline_parse(&baseline, "old.json", row->json, strlen(row->json), &last);

		assert_int_equal(ret, -EINVAL);
		assert_contains(last.message, row->message);
	}
}

/* clang-format off */
SUITE("sweep",
	TEST(noise_and_a_memory_of_errors_are_a_recovery),
	TEST(a_missing_line_or_a_sunken_state_is_none),
	TEST(only_a_healthy_device_that_was_always_named_can_be_lost),
	TEST(a_baseline_knows_an_action_with_its_verdict),
	TEST(a_bad_baseline_is_refused_with_its_place))
