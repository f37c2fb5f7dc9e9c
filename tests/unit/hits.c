/* Uses and hits: after= and times=, netlink's faults, planned unplugs, and what counts as missed.
 */
#include "ask.h"
#include "control/missed.h"
#include "model/faults.h"
#include "session/host.h"
#include "views/nldev/protocol.h"

#define RATE "mlx5_0/ports/1/rate"

/* A '+' for each of @count reads that succeeds, and a '-' for each that fails. */
static const char *outcomes(const char *path, int count)
{
	const char *signs = "";

	for (int i = 0; i < count; i++)
		signs = format("%s%c", signs, read_error(path) ? '-' : '+');
	return signs;
}

static const char *missed_since(uint64_t since)
{
	AUTO(text_free) struct text out = { 0 };

	assert_int_equal(missed_list(host_control(host), since, true, &out), 0);
	return format("%s", text_string(&out));
}

static void a_window_chooses_which_uses_are_hits(void **state)
{
	static const char *const faults[] = { "fail mlx5_0 query_port EIO",
					      "file mlx5_0/1 rate error EIO" };
	static const struct {
		const char *options, *outcomes;
		uint64_t hits;
	} windows[] = {
		{ "", "-----", 5 },
		{ "after=0", "-----", 5 },
		{ "after=2", "++---", 3 },
		{ "times=2", "--+++", 2 },
		{ "TIMES=1 After=3", "+++-+", 1 },
		{ "after=1000000000000 times=1000000000000", "+++++", 0 },
	};

	each_row(fault, faults) {
		each_row(window, windows) {
			load("{driver: mlx5}");
			ctl(format("%s %s", *fault, window->options));
			assert_string_equal(outcomes(RATE, 5), window->outcomes);
			assert_int_equal(host->world.hits.total, window->hits);
		}
	}
}

static void a_bad_window_is_refused_and_changes_nothing(void **state)
{
	static const struct {
		const char *line, *message;
	} rows[] = {
		{ "fail mlx5_0 query_port EIO times=0", "would never fire" },
		{ "fail mlx5_0 query_port EIO after=1 after=2", "given twice" },
		{ "fail mlx5_0 query_port EIO after=-1", "after" },
		{ "fail mlx5_0 query_port EIO after=1000000000001", "after" },
		{ "fail mlx5_0 query_port EIO every=2", "neither after=N nor times=N" },
		{ "fail mlx5_0 query_port off times=1", "takes no option" },
		{ "delay mlx5_0 query_port times=1", "usage" },
		{ "file mlx5_0 fw_ver off after=1", "no option" },
		{ "file mlx5_0 fw_ver text a times=1 times=2", "given twice" },
		{ "file mlx5_0 times=1 fw_ver", "fw_ver" },
		{ "file mlx5_0 no_such_file text a times=1", "no_such_file" },
		{ "file mlx5_0 subsystem delay 1s", "cannot be slow" },
		{ "unplug mlx5_0 times=1", "only after=N" },
		{ "fail mlx5_0 netlink:PORT_GOT EIO", "netlink:PORT_GET" },
		{ "fail mlx5_0 PORT_GET EIO", "write netlink:PORT_GET" },
		{ "fail mlx5_0/1 netlink:GET EIO", "name no port" },
		{ "fail - netlink:PORT_GET EIO", "is for a device" },
		{ "fail - query_port EIO", "is for a device" },
	};
	const char *before;

	load("{driver: mlx5}");
	before = snapshot();
	each_row(row, rows) {
		assert_true(try_ctl(row->line) < 0);
		assert_contains(last.message, row->message);
	}
	assert_string_equal(snapshot(), before);
	assert_string_equal(missed_since(SINCE_LOAD), "");
}

static void options_follow_a_text_but_are_never_all_of_it(void **state)
{
	static const struct {
		const char *words, *first, *second;
	} rows[] = {
		{ "text a b times=1", "a b", "base" },
		{ "text a after=1 times=1", "base", "a" },
		{ "times=1 text a after=1", "a after=1", "base" },
		{ "text times=1", "times=1", "times=1" },
		{ "text 'a times=1'", "a times=1", "a times=1" },
		{ "text a times=many", "a times=many", "a times=many" },
		{ "raw '' times=1", "", "base" },
	};

	each_row(row, rows) {
		load("{driver: mlx5, files: {fw_ver: base}}");
		ctl(format("file mlx5_0 fw_ver %s", row->words));
		assert_string_equal(cat("mlx5_0/fw_ver"), row->first);
		assert_string_equal(cat("mlx5_0/fw_ver"), row->second);
	}
}

static void a_cached_read_is_no_use_of_the_driver(void **state)
{
	static const char path[] = "odd/ports/1/hw_counters/a";

	load("{driver: generic, name: odd, ports: [{hw_counters: {a: 0}}]}");
	ctl("fail odd get_hw_stats EIO after=1 times=1");
	assert_string_equal(outcomes(path, 3), "+++");
	ctl("advance 1s");
	assert_string_equal(outcomes(path, 2), "-+");
}

static void reports_make_no_use(void **state)
{
	load("{driver: mlx5}");
	ctl("fail mlx5_0 query_port EIO times=1");
	ctl("file mlx5_0/1 rate absent times=1");
	ctl("unplug mlx5_0 after=0");
	ctl("get mlx5_0/1 rate");
	snapshot();
	assert_int_equal(host->world.hits.total, 0);
}

/* The errno that ends the answer to a command about mlx5_0/1. */
static int netlink_error(struct call *call, int command)
{
	const struct nlmsghdr *request = start_request(port_of("mlx5_0", 1), command, NLM_F_ACK);
	AUTO(text_free) struct text answers = { 0 };
	struct nlmsghdr header;
	size_t at = 0;
	int error;

	if (send_request(call, request, &answers) == -EWAIT)
		return -EWAIT;
	for (;; at += NLMSG_ALIGN(header.nlmsg_len)) {
		assert_true(at < answers.len);
		memcpy(&header, answers.data + at, sizeof(header));
		if (header.nlmsg_type == NLMSG_ERROR)
			break;
	}
	memcpy(&error, answers.data + at + sizeof(header), sizeof(error));
	return error;
}

struct waiting_command {
	struct call call;
	int number, error;
};

static void attempt_command(struct call *call)
{
	struct waiting_command *command = container_of(call, struct waiting_command, call);

	command->error = netlink_error(call, command->number);
	if (command->error == -EWAIT)
		wait_park(&host->world.waiting, call, attempt_command);
}

#define COMMAND_ROW(command, scope) { .name = #command, .number = CMD_##command },

static void every_netlink_command_can_wait_and_then_fail(void **state)
{
	static const struct {
		const char *name;
		int number;
	} commands[] = { NETLINK_COMMANDS(COMMAND_ROW) };

	each_row(command, commands) {
		struct waiting_command waiting = { .call = *OWN_CALL(CALL_MAY_WAIT),
						   .number = command->number };

		/* This needs an attribute that names a type, so test_hits.py has it. */
		if (command->number == CMD_GET_CHARDEV)
			continue;
		load("{driver: mlx5}");
		ctl(format("fail mlx5_0 netlink:%s EXDEV times=1", command->name));
		ctl(format("delay mlx5_0 netlink:%s forever", command->name));
		attempt_command(&waiting.call);
		wait_wake(&host->world.waiting);
		wait_run_due(&host->world.waiting);
		assert_int_equal(waiting.error, -EWAIT);
		ctl(format("delay mlx5_0 netlink:%s off", command->name));
		wait_run_due(&host->world.waiting);
		assert_int_equal(waiting.error, -EXDEV);
		assert_int_equal(host->world.hits.total, 2);
		assert_contains(ctl("accesses --all"), format(" netlink:%s 1\n", command->name));
		assert_int_not_equal(netlink_error(NO_WAIT, command->number), -EXDEV);
	}
}

static void a_fault_on_one_port_spares_the_other(void **state)
{
	load("{driver: mlx4, ports: [{count: 2}], name: mlx5_0}");
	ctl("fail mlx5_0/2 netlink:PORT_GET EIO");
	assert_int_equal(netlink_error(NO_WAIT, CMD_PORT_GET), 0);
	ctl("fail mlx5_0/1 netlink:PORT_GET EIO");
	assert_int_equal(netlink_error(NO_WAIT, CMD_PORT_GET), -EIO);
}

static void a_planned_unplug_happens_once(void **state)
{
	load("{driver: mlx5}");
	ctl("unplug mlx5_0 after=2");
	assert_string_equal(outcomes(RATE, 3), "++-");
	assert_false(exists("mlx5_0"));
	ctl("plug mlx5_0");
	assert_string_equal(outcomes(RATE, 4), "++++");
	assert_int_equal(host->world.hits.total, 1);
}

static void a_hit_counts_only_for_the_runs_that_began_before_it(void **state)
{
	uint64_t early, late;

	load("{driver: mlx5}");
	ctl("file mlx5_0/1 rate error EIO");
	early = missed_begin(host_control(host));
	read_error(RATE);
	late = missed_begin(host_control(host));
	ctl("file mlx5_0/1 rate off");
	assert_string_equal(missed_since(early), "");
	assert_string_equal(missed_since(late),
			    "file mlx5_0/1 rate error EIO (lifted or replaced)\n");
	assert_string_equal(missed_since(missed_begin(host_control(host))), "");
}

static void a_fault_is_over_when_its_remaining_targets_are_spent(void **state)
{
	load("{driver: mlx5, count: 2}");
	ctl("file */1 rate error EIO times=1");
	read_error(RATE);
	ctl("file mlx5_1/1 rate off");
	assert_string_equal(missed_since(missed_begin(host_control(host))), "");
}

static void lifted_faults_are_remembered_up_to_a_limit(void **state)
{
	load("{driver: mlx5}");
	for (int i = 0; i < 2 * LIFTED_RECORDS_MAX; i++)
		ctl("fail mlx5_0 query_port EIO");
	assert_int_equal(host->world.hits.lifted.len, LIFTED_RECORDS_MAX);
	assert_contains(missed_since(SINCE_LOAD), "and 237 more\nand lifted faults beyond the 256");
}

static void a_reset_zeroes_the_hits_of_the_host_file_but_not_their_credit(void **state)
{
	load("{driver: mlx5, files: {ports/1/rate: {error: EIO}}}");
	assert_contains(missed_since(SINCE_LOAD), ":1: file mlx5_0 ports/1/rate error EIO\n");
	outcomes(RATE, 2);
	assert_contains(ctl("status --json"), "ports/1/rate error EIO\",\"hits\":2,\"place\":");
	ctl("reset");
	assert_contains(ctl("status --json"), "ports/1/rate error EIO\",\"hits\":0,");
	assert_string_equal(missed_since(SINCE_LOAD), "");
}

/* clang-format off */
SUITE("hits",
	TEST(a_window_chooses_which_uses_are_hits),
	TEST(a_bad_window_is_refused_and_changes_nothing),
	TEST(options_follow_a_text_but_are_never_all_of_it),
	TEST(a_cached_read_is_no_use_of_the_driver),
	TEST(reports_make_no_use),
	TEST(every_netlink_command_can_wait_and_then_fail),
	TEST(a_fault_on_one_port_spares_the_other),
	TEST(a_planned_unplug_happens_once),
	TEST(a_hit_counts_only_for_the_runs_that_began_before_it),
	TEST(a_fault_is_over_when_its_remaining_targets_are_spent),
	TEST(lifted_faults_are_remembered_up_to_a_limit),
	TEST(a_reset_zeroes_the_hits_of_the_host_file_but_not_their_credit))
