/* Crashes and their causes. Each file in crashes/ is what a small program really printed. */
#include <fcntl.h>
#include <sys/wait.h>

#include "support.h"
#include "sweep/cases.h"
#include "sweep/crash.h"

#define CRASHES "tests/unit/crashes" /* the tests run at the top of the source tree */
#define TEXT_SIZE_MAX (1 << 20)

static const char *printed(const char *name)
{
	AUTO(close) int fd = open(format(CRASHES "/%s.txt", name), O_RDONLY | O_CLOEXEC);
	AUTO(text_free) struct text text = { 0 };

	assert_int_equal(text_read(&text, fd, TEXT_SIZE_MAX), 0);
	return format("mlx5_0 ACTIVE\n%s", text_string(&text));
}

static struct outcome crash_of(const char *name)
{
	struct outcome outcome;

	if (!crash_in_text(printed(name), &outcome))
		fail_msg("%s is not taken for a crash", name);
	assert_int_equal(outcome.verdict, VERDICT_CRASHED);
	return outcome;
}

static size_t count_findings(const struct outcome *outcomes, size_t count)
{
	struct plan plan = { 0 };
	size_t findings;

	for (size_t i = 0; i < count; i++)
		assert_int_equal(
			vec_push(&plan.cases, (struct sweep_case){ .outcome = outcomes[i] }), 0);
	findings = findings_group(&plan);
	vec_free(&plan.cases);
	return findings;
}

static void each_runtime_gives_its_message_and_the_tools_own_line(void **state)
{
	static const struct {
		const char *name, *evidence, *site;
	} crashes[] = {
		{ "python-missing", "FileNotFoundError: [Errno 2]", "t.py\", line 4" },
		{ "python-thread", "IndexError", "t.py\", line 7" },
		{ "python-chained", "RuntimeError: no counter", "t.py\", line 17" },
		{ "python-group", "IndexError", "t.py\", line 7" },
		{ "go-nil", "nil pointer dereference", "t.go:10" },
		{ "go-log", "invalid syntax", "t.go:11" },
		{ "go-deadlock", "all goroutines are asleep", "t.go:13" },
		{ "rust-parse", "panicked at", "t.rs:4" },
		{ "java-parse", "NumberFormatException", "T.java:6" },
		{ "node-missing", "ENOENT", "t.js:2" },
		{ "node-string", "--trace-uncaught", "node" },
		{ "ruby-missing", "Errno::ENOENT", "t.rb:2" },
		{ "ruby-nil", "NoMethodError", "t.rb:6" },
		{ "perl-zero", "division by zero", "t.pl line 3" },
		{ "c-assert-file", "Assertion", "a.c:5" },
		{ "cpp-text", "std::invalid_argument", "std::invalid_argument" },
		{ "asan-null", "SEGV on unknown address", "a.c:9" },
		{ "bash-segv", "./a segv", "signal 11" },
		{ "dash-abort", "Aborted", "signal 6" },
	};

	each_row(row, crashes) {
		struct outcome outcome = crash_of(row->name);

		assert_contains(outcome.evidence, row->evidence);
		assert_contains(outcome.site, row->site);
	}
}

static void one_cause_is_one_finding_and_two_are_two(void **state)
{
	static const struct {
		const char *first, *same_cause, *other_cause;
	} trios[] = {
		{ "python-missing", "python-directory", "python-index" },
		{ "python-index", "python-group", "python-chained" },
		{ "go-missing", "go-directory", "go-index" },
		{ "go-log", "go-log", "go-log2" },
		{ "rust-missing", "rust-directory", "rust-parse" },
		{ "java-missing", "java-directory", "java-parse" },
		{ "node-missing", "node-directory", "node-null" },
		{ "ruby-missing", "ruby-directory", "ruby-parse" },
		{ "perl-zero", "perl-zero", "perl-undef" },
		{ "c-assert-file", "c-assert-file", "c-assert-rate" },
		{ "cpp-text", "cpp-empty", "cpp-range" },
		{ "asan-null", "asan-null-again", "asan-offset" },
		{ "dash-segv", "bash-segv", "bash-abort" },
	};

	each_row(row, trios) {
		const struct outcome outcomes[] = { crash_of(row->first), crash_of(row->same_cause),
						    crash_of(row->other_cause) };

		if (count_findings(outcomes, 2) != 1 || count_findings(outcomes, 3) != 2)
			fail_msg("%s is grouped wrongly", row->first);
	}
}

static void a_chain_of_shared_causes_is_one_finding(void **state)
{
	const struct outcome outcomes[] = {
		{ VERDICT_CRASHED, .site = "line 4", .kind = "OSError" },
		{ VERDICT_CRASHED, .site = "line 5", .kind = "ValueError" },
		{ VERDICT_CRASHED, .site = "line 5", .kind = "OSError" },
		{ VERDICT_SURVIVED },
		{ VERDICT_HUNG, .site = "line 4", .kind = "OSError" },
	};

	assert_int_equal(count_findings(outcomes, 2), 2);
	assert_int_equal(count_findings(outcomes, 4), 1);
	assert_int_equal(count_findings(outcomes, 5), 2);
}

static void a_careful_tools_message_is_no_crash(void **state)
{
	const char *const messages[] = {
		printed("perl-die"),
		printed("perl-warn"),
		printed("node-caught"),
		"Error: cannot read rate: Invalid argument\n",
		"fatal error: no adapter\npanic: false\nkernel.panic = 0\n",
		"the firmware panicked at boot\n",
		"mlx5_0: PCIe Bus error count is unreadable\nBus errors: 0\n",
		"Aborted: mlx5_0 is gone\nAborted!\n",
		"check.sh: line 7: /sys/class/infiniband/mlx5_0/ports/1/rate: No such file\n",
		"cannot read mlx5_0 (OSError)\n",
		"check.rb: skipping mlx5_0\n\tfrom the list\n",
	};
	struct outcome outcome;

	each_row(row, messages)
		if (crash_in_text(*row, &outcome))
			fail_msg("taken for a crash: %s", *row);
}

static void a_signal_is_one_cause_however_it_is_told(void **state)
{
	struct outcome outcomes[] = { crash_of("bash-segv"), { 0 }, { 0 } };

	assert_true(crash_in_status(W_EXITCODE(0, SIGSEGV), &outcomes[1]));
	assert_true(crash_in_status(W_EXITCODE(128 + SIGSEGV, 0), &outcomes[2]));
	assert_int_equal(count_findings(outcomes, 3), 1);
	assert_false(crash_in_status(W_EXITCODE(1, 0), outcomes));
	assert_false(crash_in_status(W_EXITCODE(255, 0), outcomes));
}

/* clang-format off */
SUITE("sweep_crash",
	TEST(each_runtime_gives_its_message_and_the_tools_own_line),
	TEST(one_cause_is_one_finding_and_two_are_two),
	TEST(a_chain_of_shared_causes_is_one_finding),
	TEST(a_careful_tools_message_is_no_crash),
	TEST(a_signal_is_one_cause_however_it_is_told))
