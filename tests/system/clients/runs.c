/*
 * Runs commands through librdmasim, as a user's C test would. `runs CASE` carries out one case in
 * the working directory. A case that fails says where.
 */
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <rdmasim/rdmasim.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define CLASS "/sys/class/infiniband"
#define STATE CLASS "/mlx5_0/ports/1/state"
#define PATIENCE_MS 60000

static struct rdmasim_host *host;
static struct rdmasim_error err;

#define CHECK(condition) check(condition, #condition, __LINE__)
#define OPTIONS(...) \
	(&(struct rdmasim_run_options){ .size = sizeof(struct rdmasim_run_options), __VA_ARGS__ })
#define SHELL(script) ((char *[]){ "sh", "-c", (char *)(script), NULL })

static void check(bool holds, const char *condition, int line)
{
	if (holds)
		return;
	fprintf(stderr, "line %d: %s does not hold; the latest error: %s\n", line, condition,
		err.message);
	exit(1);
}

static struct rdmasim_host *new_host(void)
{
	struct rdmasim_host *made = rdmasim_host_new(0);

	CHECK(made != NULL);
	CHECK(rdmasim_host_load(made, "demo", &err) == 0);
	return made;
}

static void act(const char *action)
{
	CHECK(rdmasim_host_control(host, action, NULL, &err) == 0);
}

static bool is_readable(int fd, int timeout_ms)
{
	return poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, timeout_ms) == 1;
}

/* Returns the start of a file. The text lasts until the next call. */
static const char *content_of(int fd)
{
	static char text[4096];
	ssize_t len = pread(fd, text, sizeof(text) - 1, 0);

	CHECK(len >= 0);
	text[len] = '\0';
	return text;
}

static int count_descriptors(void)
{
	DIR *listing = opendir("/proc/self/fd");
	int count = 0;

	CHECK(listing != NULL);
	while (readdir(listing))
		count++;
	closedir(listing);
	return count;
}

/* A shell script under a host, with its input and its output on one socket. */
struct tool {
	struct rdmasim_run *run;
	int run_fd, socket;
};

static struct tool start_on(struct rdmasim_host *its_host, const char *script,
			    struct rdmasim_run_options *options)
{
	struct tool tool;
	int ends[2];

	CHECK(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0);
	options->input_fd = ends[1];
	options->output_fd = ends[1];
	CHECK(rdmasim_host_start(its_host, SHELL(script), options, &tool.run, &err) == 0);
	close(ends[1]);
	tool.socket = ends[0];
	tool.run_fd = rdmasim_run_fd(tool.run, &err);
	CHECK(tool.run_fd >= 0);
	return tool;
}

static struct tool start(const char *script)
{
	return start_on(host, script, OPTIONS());
}

static void free_tool(struct tool *tool)
{
	rdmasim_run_free(tool->run);
	close(tool->socket);
}

/* These helpers dispatch only when the descriptor says so. A lost wake-up thus fails the case. */
static int dispatch_when_ready(struct tool *tool)
{
	CHECK(is_readable(tool->run_fd, PATIENCE_MS));
	return rdmasim_run_dispatch(tool->run, &err);
}

static void serve_until_idle(struct tool *tool)
{
	while (is_readable(tool->run_fd, 100))
		CHECK(dispatch_when_ready(tool) == 1);
}

static int serve_until_ended(struct tool *tool)
{
	int ret;

	do
		ret = dispatch_when_ready(tool);
	while (ret == 1);
	return ret;
}

/* Serves the tool until it has printed a line. The line lasts until the next call. */
static const char *next_line(struct tool *tool)
{
	static char line[1024];
	size_t len = 0;

	for (;;) {
		struct pollfd fds[] = { { .fd = tool->socket, .events = POLLIN },
					{ .fd = tool->run_fd, .events = POLLIN } };

		CHECK(poll(fds, 2, PATIENCE_MS) > 0);
		if (!fds[0].revents) {
			CHECK(dispatch_when_ready(tool) >= 0);
			continue;
		}
		CHECK(len < sizeof(line) && read(tool->socket, &line[len], 1) == 1);
		if (line[len] == '\n')
			break;
		len++;
	}
	line[len] = '\0';
	return line;
}

static void expect_line(struct tool *tool, const char *expected)
{
	const char *line = next_line(tool);

	if (strcmp(line, expected) != 0) {
		fprintf(stderr, "the tool printed '%s', and not '%s'\n", line, expected);
		exit(1);
	}
}

static void let_tool_go_on(struct tool *tool)
{
	CHECK(write(tool->socket, "\n", 1) == 1);
}

/* Returns the tool's status as from waitpid(), and frees it. */
static int finish(struct tool *tool)
{
	int status;

	CHECK(rdmasim_run_wait(tool->run, &status, &err) == 0);
	free_tool(tool);
	return status;
}

/* Once every process of a tool has died, nobody holds the other end of its socket. */
static void expect_all_processes_to_die(struct tool *tool)
{
	char byte;

	CHECK(is_readable(tool->socket, PATIENCE_MS));
	CHECK(read(tool->socket, &byte, 1) == 0);
}

static void serve_until_state_is_being_read(struct tool *tool)
{
	for (;;) {
		char *accesses;
		bool reached;

		CHECK(rdmasim_host_control(host, "accesses", &accesses, &err) == 0);
		reached = strstr(accesses, "state") != NULL;
		free(accesses);
		if (reached)
			break;
		CHECK(dispatch_when_ready(tool) == 1);
	}
	serve_until_idle(tool);
}

static void a_link_flaps_while_rdma_loops(void)
{
	struct tool tool = start("while :; do rdma link show mlx5_0/1; done");
	char *state;

	for (int flap = 0; flap < 3; flap++) {
		act("link mlx5_0/1 down");
		CHECK(rdmasim_host_read(host, STATE, &state, &err) > 0);
		CHECK(strcmp(state, "1: DOWN\n") == 0);
		free(state);
		while (!strstr(next_line(&tool), " state DOWN "))
			continue;
		act("link mlx5_0/1 up");
		while (!strstr(next_line(&tool), " state ACTIVE "))
			continue;
	}
	CHECK(rdmasim_run_signal(tool.run, SIGTERM, &err) == 0);
	CHECK(finish(&tool) == W_EXITCODE(0, SIGTERM));
}

static void lifting_a_delay_releases_cat(void)
{
	struct tool tool;

	act("delay mlx5_0 query_port forever");
	tool = start("cat " STATE);
	serve_until_state_is_being_read(&tool);
	CHECK(!is_readable(tool.socket, 0));

	act("delay mlx5_0 query_port off");
	CHECK(is_readable(tool.run_fd, 0));
	expect_line(&tool, "4: ACTIVE");
	CHECK(serve_until_ended(&tool) == 0);
	CHECK(finish(&tool) == 0);
}

static void a_run_under_the_trap_leaves_no_child_and_no_descriptor(void)
{
	const int descriptors = count_descriptors();
	struct tool tool = start_on(host, "stat -fc%T " CLASS "; read go; cat <" STATE "; read go",
				    OPTIONS(.flags = RDMASIM_RUN_TRAP));

	expect_line(&tool, "sysfs");
	act("link mlx5_0/1 down");
	let_tool_go_on(&tool);
	expect_line(&tool, "1: DOWN");
	free_tool(&tool);
	CHECK(waitpid(-1, NULL, WNOHANG) < 0 && errno == ECHILD);
	CHECK(count_descriptors() == descriptors);
}

static void wait_sees_a_change_that_no_dispatch_followed(void)
{
	struct tool tool;

	act("delay mlx5_0 query_port forever");
	tool = start("cat " STATE);
	serve_until_state_is_being_read(&tool);
	act("delay mlx5_0 query_port off");
	CHECK(finish(&tool) == 0);
}

static void the_end_of_a_delay_wakes_the_descriptor(void)
{
	struct tool tool;

	act("delay mlx5_0 query_port 200ms");
	tool = start("cat " STATE);
	expect_line(&tool, "4: ACTIVE");
	CHECK(finish(&tool) == 0);
}

/* The kernel caches the name, so only an invalidation lets the shell find it gone. */
static void one_dispatch_invalidates_names(void)
{
	struct tool tool = start("while read go; do test -L " CLASS "/mlx5_1; echo $?; done");

	for (int round = 0; round < 20; round++) {
		let_tool_go_on(&tool);
		expect_line(&tool, "0");
		act("unplug mlx5_1");
		CHECK(rdmasim_run_dispatch(tool.run, &err) == 1);
		let_tool_go_on(&tool);
		expect_line(&tool, "1");
		act("plug mlx5_1");
		CHECK(rdmasim_run_dispatch(tool.run, &err) == 1);
	}
	shutdown(tool.socket, SHUT_WR);
	CHECK(finish(&tool) == 0);
}

static void one_dispatch_rewrites_plain_files(void)
{
	struct tool tool;
	int file;

	/* While traffic flows, plain files are rewritten at intervals and the run is never idle. */
	act("traffic */1 off");
	tool = start_on(host, "read go", OPTIONS(.plain_dir = "tree"));
	serve_until_idle(&tool);
	act("link mlx5_0/1 down");
	CHECK(dispatch_when_ready(&tool) == 1);
	file = open("tree" STATE, O_RDONLY | O_CLOEXEC);
	CHECK(strcmp(content_of(file), "1: DOWN\n") == 0);
	close(file);
	CHECK(rdmasim_host_control(host, "fail mlx5_0 query_port EIO", NULL, &err) < 0);
	let_tool_go_on(&tool);
	CHECK(finish(&tool) == 0);
	act("fail mlx5_0 query_port EIO");
}

/* Each `ctl` is a new connection, whose descriptor has the number of the one before. */
static void the_command_can_change_the_host_too(void)
{
	struct tool tool = start("for to in down up down; do rdmasim ctl link mlx5_0/1 $to; done; "
				 "rdma dev set mlx5_0 name x; cat " CLASS "/x/ports/1/state");

	expect_line(&tool, "1: DOWN");
	CHECK(finish(&tool) == 0);
}

static void the_descriptor_is_quiet_until_the_command_ends(void)
{
	struct tool tool = start("echo ready; read go; exit 7");
	int status;

	expect_line(&tool, "ready");
	act("link mlx5_0/1 down");
	serve_until_idle(&tool);
	let_tool_go_on(&tool);
	CHECK(serve_until_ended(&tool) == 0);

	CHECK(rdmasim_run_fd(tool.run, &err) == tool.run_fd);
	CHECK(dispatch_when_ready(&tool) == 0);
	CHECK(rdmasim_run_signal(tool.run, SIGTERM, &err) == -ESRCH);
	CHECK(rdmasim_run_wait(tool.run, &status, &err) == 0 && status == W_EXITCODE(7, 0));
	CHECK(finish(&tool) == W_EXITCODE(7, 0));
}

static void the_run_lasts_until_its_last_process_ends(void)
{
	struct tool tool = start("exec 3<&0; (read go <&3; cat " STATE ") & echo $$; exit 3");
	pid_t shell = (pid_t)strtol(next_line(&tool), NULL, 10);

	while (kill(shell, 0) == 0)
		CHECK(dispatch_when_ready(&tool) == 1);
	let_tool_go_on(&tool);
	expect_line(&tool, "4: ACTIVE");
	CHECK(finish(&tool) == W_EXITCODE(3, 0));
}

static void a_start_that_fails_says_why(void)
{
	char *absent[] = { "./absent", NULL }, *nothing[] = { NULL };
	struct rdmasim_host *empty = rdmasim_host_new(0);
	struct rdmasim_run *run;
	int status = 0;

	CHECK(rdmasim_host_start(host, absent, NULL, &run, &err) == -ENOENT && !run);
	CHECK(strstr(err.message, "./absent: No such file") != NULL);
	CHECK(rdmasim_host_run(host, absent, NULL, &status, NULL) == -ENOENT && status != 0);
	CHECK(rdmasim_host_start(host, nothing, NULL, &run, &err) == -EINVAL && !run);
	CHECK(rdmasim_host_start(empty, SHELL(":"), NULL, &run, &err) == -EINVAL);
	CHECK(rdmasim_host_start(host, SHELL(":"), OPTIONS(.error_fd = 999), &run, &err) == -EBADF);
	CHECK(strstr(err.message, "error_fd is 999") != NULL);
	CHECK(rdmasim_host_run(host, SHELL(":"), OPTIONS(.input_fd = -1), NULL, &err) == -EBADF);
	CHECK(rdmasim_host_run(host, SHELL(":"), NULL, NULL, &err) == 0);
	rdmasim_run_free(NULL);
	rdmasim_host_free(empty);
}

static void a_host_has_one_run_at_a_time(void)
{
	struct tool tool = start("read go; cat " STATE);
	struct rdmasim_run *second;

	CHECK(rdmasim_host_start(host, SHELL(":"), NULL, &second, &err) == -EBUSY && !second);
	CHECK(rdmasim_host_run(host, SHELL(":"), NULL, NULL, &err) == -EBUSY);
	let_tool_go_on(&tool);
	expect_line(&tool, "4: ACTIVE");
	CHECK(serve_until_ended(&tool) == 0);
	CHECK(rdmasim_host_run(host, SHELL(":"), NULL, NULL, &err) == 0);

	/* A run that has ended no longer needs its host. */
	rdmasim_host_free(host);
	host = NULL;
	CHECK(finish(&tool) == 0);
}

static void runs_on_two_hosts_overlap(void)
{
	struct rdmasim_host *other_host = new_host();
	struct tool first = start("read go; cat " STATE);
	struct tool second = start_on(other_host, "read go; cat " STATE, OPTIONS());

	act("link mlx5_0/1 down");
	let_tool_go_on(&first);
	let_tool_go_on(&second);
	expect_line(&first, "1: DOWN");
	CHECK(finish(&first) == 0);
	expect_line(&second, "4: ACTIVE");
	CHECK(finish(&second) == 0);
	rdmasim_host_free(other_host);
}

static void freeing_a_run_kills_a_command_that_is_stuck(void)
{
	struct tool tool;

	act("delay mlx5_0 query_port forever");
	tool = start("exec cat " STATE);
	serve_until_state_is_being_read(&tool);
	rdmasim_run_free(tool.run);
	expect_all_processes_to_die(&tool);
	close(tool.socket);

	act("delay mlx5_0 query_port off");
	tool = start("cat " STATE);
	expect_line(&tool, "4: ACTIVE");
	CHECK(finish(&tool) == 0);
}

static void freeing_the_host_cancels_its_run(void)
{
	struct tool tool;

	act("delay mlx5_0 query_port forever");
	tool = start("exec cat " STATE);
	serve_until_state_is_being_read(&tool);
	rdmasim_host_free(host);
	host = NULL;
	expect_all_processes_to_die(&tool);
	CHECK(dispatch_when_ready(&tool) == -ECANCELED);
	free_tool(&tool);
}

static void a_signal_reaches_a_whole_process_group(void)
{
	struct tool tool = start_on(host, "sleep 100 & echo ready; wait",
				    OPTIONS(.flags = RDMASIM_RUN_PROCESS_GROUP));

	expect_line(&tool, "ready");
	CHECK(rdmasim_run_signal(tool.run, -1, &err) == -EINVAL);
	CHECK(rdmasim_run_signal(tool.run, SIGTERM, &err) == 0);
	CHECK(serve_until_ended(&tool) == 0);
	CHECK(finish(&tool) == W_EXITCODE(0, SIGTERM));
}

static void a_time_limit_kills_the_command_and_its_children(void)
{
	struct tool tool;
	int status;

	act("delay mlx5_0 query_port forever");
	tool = start_on(host, "sleep 100 & cat " STATE, OPTIONS(.time_limit_ms = 1000));
	CHECK(serve_until_ended(&tool) == -ETIMEDOUT);
	CHECK(strstr(err.message, "time limit of 1000 ms") != NULL);
	CHECK(rdmasim_run_wait(tool.run, &status, &err) == -ETIMEDOUT);
	CHECK(status == W_EXITCODE(0, SIGKILL));
	expect_all_processes_to_die(&tool);
	free_tool(&tool);
}

static void a_time_limit_kills_what_the_command_left_behind(void)
{
	struct tool tool = start_on(host, "sleep 100 & exit 3", OPTIONS(.time_limit_ms = 2000));
	int status;

	CHECK(rdmasim_run_wait(tool.run, &status, &err) == -ETIMEDOUT);
	CHECK(status == W_EXITCODE(3, 0));
	expect_all_processes_to_die(&tool);
	free_tool(&tool);
}

static void a_time_limit_spares_a_command_that_ends_in_time(void)
{
	struct rdmasim_run_options *options = OPTIONS(.time_limit_ms = PATIENCE_MS);
	int status;

	CHECK(rdmasim_host_run(host, SHELL("exit 4"), options, &status, &err) == 0);
	CHECK(status == W_EXITCODE(4, 0));
}

static void each_stream_can_be_replaced(void)
{
	int input = memfd_create("input", MFD_CLOEXEC);
	int output = memfd_create("output", MFD_CLOEXEC);
	int error = memfd_create("error", MFD_CLOEXEC);
	struct rdmasim_run_options *options =
		OPTIONS(.input_fd = input, .output_fd = output, .error_fd = error);

	CHECK(pwrite(input, "in\n", 3, 0) == 3);
	CHECK(rdmasim_host_run(host, SHELL("cat - " STATE "; ls /proc/self/fd >&2"), options, NULL,
			       &err) == 0);
	CHECK(strcmp(content_of(output), "in\n4: ACTIVE\n") == 0);
	CHECK(strcmp(content_of(error), "0\n1\n2\n3\n") == 0);
	close(input);
	close(output);
	close(error);
}

static void a_descriptor_means_what_it_does_to_the_caller(void)
{
	int own_output = memfd_create("own output", MFD_CLOEXEC);
	int output = memfd_create("output", MFD_CLOEXEC);
	struct rdmasim_run_options *options =
		OPTIONS(.output_fd = output, .error_fd = STDOUT_FILENO);

	CHECK(dup2(own_output, STDOUT_FILENO) == STDOUT_FILENO);
	CHECK(rdmasim_host_run(host, SHELL("echo out; echo error >&2"), options, NULL, &err) == 0);
	CHECK(strcmp(content_of(output), "out\n") == 0);
	CHECK(strcmp(content_of(own_output), "error\n") == 0);
	close(own_output);
	close(output);
}

/* The library's own descriptors must not get the numbers that the command's streams will take. */
static void the_caller_may_have_closed_its_own_streams(void)
{
	char *absent[] = { "./absent", NULL };
	int output = memfd_create("output", MFD_CLOEXEC);
	int own_error = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
	struct rdmasim_run_options *options =
		OPTIONS(.input_fd = output, .output_fd = output, .error_fd = output);
	int absent_result, echo_result;

	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		close(fd);
	absent_result = rdmasim_host_run(host, absent, options, NULL, &err);
	echo_result =
		rdmasim_host_run(host, SHELL("echo out; echo error >&2"), options, NULL, &err);
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		CHECK(dup(own_error) == fd);

	CHECK(absent_result == -ENOENT && echo_result == 0);
	CHECK(strcmp(content_of(output), "out\nerror\n") == 0);
	close(own_error);
	close(output);
}

static void a_program_from_the_first_release_passes_smaller_options(void)
{
	struct rdmasim_run_options options = {
		.size = offsetof(struct rdmasim_run_options, input_fd),
		.flags = RDMASIM_RUN_UNPRIVILEGED,
		/* To such a program, these are whatever follows its struct in memory. */
		.input_fd = -1,
		.output_fd = -1,
		.error_fd = -1,
		.time_limit_ms = 1,
	};
	int status;

	CHECK(rdmasim_host_run(host, SHELL("sleep 0.1; test ! -w " CLASS "/mlx5_0/node_desc"),
			       &options, &status, &err) == 0);
	CHECK(status == 0);
}

static void options_without_a_size_are_those_of_the_first_release(void)
{
	struct rdmasim_run_options options = {
		.flags = RDMASIM_RUN_UNPRIVILEGED,
		.plain_dir = "plain",
		.input_fd = -1,
		.time_limit_ms = 1,
	};
	const char *script = "sleep 0.1; test -d plain/sys && ! rdma dev set mlx5_0 name x 2>&-";
	int status;

	CHECK(rdmasim_host_run(host, SHELL(script), &options, &status, &err) == 0);
	CHECK(status == 0);
}

static void unknown_flags_and_impossible_sizes_are_refused(void)
{
	struct rdmasim_run *run;

	CHECK(rdmasim_host_new(0x2) == NULL && errno == EINVAL);
	CHECK(rdmasim_host_run(host, SHELL(":"), OPTIONS(.flags = 0x81), NULL, &err) == -EINVAL);
	CHECK(strstr(err.message, "flags 0x80") != NULL);
	CHECK(rdmasim_host_start(host, SHELL(":"), OPTIONS(.flags = 0x8), &run, &err) == -EINVAL);
	CHECK(run == NULL);
	CHECK(rdmasim_host_run(host, SHELL(":"),
			       &(struct rdmasim_run_options){ .size = sizeof(void *) }, NULL,
			       &err) == -EINVAL);
}

static void keep_warning(void *kept, const char *message)
{
	snprintf(kept, sizeof(err.message), "%s", message);
}

static void an_action_that_may_be_a_mistake_warns(void)
{
	char warning[sizeof(err.message)] = "";

	rdmasim_host_on_warning(host, keep_warning, warning);
	act("file mlx5_0/1 rate error EIO");
	CHECK(warning[0] == '\0');
	act("file mlx5_0/1 rrate error EIO");
	CHECK(strstr(warning, "rrate") != NULL);
	rdmasim_host_on_warning(host, NULL, NULL);
}

static void the_caller_may_ignore_sigchld(void)
{
	char *grep[] = { "grep", "SigIgn", "/proc/self/status", NULL };
	int output = memfd_create("output", MFD_CLOEXEC);
	struct rdmasim_host *other_host = new_host();
	unsigned long long ignored;
	struct tool tool;
	pid_t other_child;

	signal(SIGCHLD, SIG_IGN);
	tool = start("read go; exit 7");
	other_child = fork();
	if (other_child == 0)
		_exit(0);

	/* The end of one run must not cost another run its status. */
	CHECK(rdmasim_host_run(other_host, grep, OPTIONS(.output_fd = output), NULL, &err) == 0);
	ignored = strtoull(content_of(output) + strlen("SigIgn:"), NULL, 16);
	CHECK((ignored & (1ULL << (SIGCHLD - 1))) != 0);

	CHECK(waitid(P_PID, other_child, &(siginfo_t){ 0 }, WEXITED | WNOWAIT) == 0);
	let_tool_go_on(&tool);
	CHECK(finish(&tool) == W_EXITCODE(7, 0));
	CHECK(signal(SIGCHLD, SIG_DFL) == SIG_IGN);
	rdmasim_host_free(other_host);
	close(output);
}

static void a_status_that_the_caller_took_is_not_made_up(void)
{
	struct tool tool = start("read go; exit 7");

	serve_until_idle(&tool);
	let_tool_go_on(&tool);
	CHECK(wait(NULL) > 0);
	CHECK(rdmasim_run_wait(tool.run, NULL, &err) == -ECHILD);
	free_tool(&tool);
}

/* clang-format off */
#define CASE(function) { .name = #function, .carry_out = (function) }
/* clang-format on */

static const struct {
	const char *name;
	void (*carry_out)(void);
} cases[] = {
	CASE(a_link_flaps_while_rdma_loops),
	CASE(lifting_a_delay_releases_cat),
	CASE(wait_sees_a_change_that_no_dispatch_followed),
	CASE(the_end_of_a_delay_wakes_the_descriptor),
	CASE(one_dispatch_invalidates_names),
	CASE(one_dispatch_rewrites_plain_files),
	CASE(the_command_can_change_the_host_too),
	CASE(the_descriptor_is_quiet_until_the_command_ends),
	CASE(the_run_lasts_until_its_last_process_ends),
	CASE(a_start_that_fails_says_why),
	CASE(a_host_has_one_run_at_a_time),
	CASE(runs_on_two_hosts_overlap),
	CASE(freeing_a_run_kills_a_command_that_is_stuck),
	CASE(freeing_the_host_cancels_its_run),
	CASE(a_signal_reaches_a_whole_process_group),
	CASE(a_time_limit_kills_the_command_and_its_children),
	CASE(a_time_limit_kills_what_the_command_left_behind),
	CASE(a_time_limit_spares_a_command_that_ends_in_time),
	CASE(each_stream_can_be_replaced),
	CASE(a_descriptor_means_what_it_does_to_the_caller),
	CASE(the_caller_may_have_closed_its_own_streams),
	CASE(a_program_from_the_first_release_passes_smaller_options),
	CASE(options_without_a_size_are_those_of_the_first_release),
	CASE(unknown_flags_and_impossible_sizes_are_refused),
	CASE(an_action_that_may_be_a_mistake_warns),
	CASE(the_caller_may_ignore_sigchld),
	CASE(a_run_under_the_trap_leaves_no_child_and_no_descriptor),
	CASE(a_status_that_the_caller_took_is_not_made_up),
};

/* No case may leave a descriptor or a child behind. */
static void carry_out_cleanly(void (*carry_out)(void))
{
	int descriptors = count_descriptors();

	host = new_host();
	carry_out();
	rdmasim_host_free(host);
	CHECK(count_descriptors() == descriptors);
	CHECK(waitpid(-1, NULL, WNOHANG) < 0 && errno == ECHILD);
}

int main(int argc, char **argv)
{
	for (size_t i = 0; argc == 2 && i < sizeof(cases) / sizeof(cases[0]); i++) {
		if (strcmp(cases[i].name, argv[1]) == 0) {
			carry_out_cleanly(cases[i].carry_out);
			return 0;
		}
	}
	fputs("usage: runs CASE\n", stderr);
	return 2;
}
