/*
 * `run`. This process serves the host, and its child becomes the command; session/run.c does both.
 * This file makes the process a transparent wrapper. It passes on the signals that it is sent, and
 * it ends as the command did. If the command leaves processes behind, a forked copy of this
 * process serves them until the last has gone.
 */
#include "session/run.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "cli/cli.h"

#define EXIT_SIGNAL_BASE 128 /* a shell reports death by signal N as this plus N */

struct wrapper {
	struct run run;
	struct rdmasim_host *host; /* NULL if the host is served elsewhere */
	struct signals signals;
	bool told_to_stop; /* a signal has ended the serving of left-over processes */
};

static bool command_lacks_signal(const struct wrapper *wrapper,
				 const struct caught_signal *received)
{
	/* The SIGPIPE for this process's own write to a broken pipe names it as the sender. */
	if (received->sender == getpid())
		return false;
	/* If the command signals its whole process group, it gets that signal too. */
	if (received->from_process)
		return received->sender != run_pid(&wrapper->run);
	/*
	 * What a terminal sends goes to the whole process group, so the command has that signal.
	 * But a hang-up is sent to the session's leader alone, and an alarm that the caller set
	 * before it executed rdmasim is not inherited by the command.
	 */
	if (received->number == SIGHUP)
		return getsid(0) == getpid();
	return received->number == SIGALRM;
}

static void forward_signal(struct signals *signals, const struct caught_signal *received)
{
	struct wrapper *wrapper = container_of(signals, struct wrapper, signals);

	if (received->number == SIGCHLD)
		run_reap_children(&wrapper->run);
	else if (command_lacks_signal(wrapper, received))
		run_signal(&wrapper->run, received->number);
}

/* Catches every signal but those that report a fault of this process, or stop it for its shell. */
static int catch_signals(struct wrapper *wrapper, struct rdmasim_error *err)
{
	static const int uncaught[] = { SIGSEGV, SIGBUS,  SIGFPE,  SIGILL, SIGTRAP,
					SIGSYS,	 SIGTSTP, SIGTTIN, SIGTTOU };
	struct signals *signals = &wrapper->signals;

	signals->handle = forward_signal;
	sigfillset(&signals->caught);
	for (size_t i = 0; i < ARRAY_SIZE(uncaught); i++)
		sigdelset(&signals->caught, uncaught[i]);
	return signals_catch(signals, wrapper->run.loop, err);
}

/* @how is SIG_BLOCK or SIG_UNBLOCK. */
static void mask_signal(int how, int number)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, number);
	sigprocmask(how, &set, NULL);
}

/* Returns 0, or the code of wrapper->run.failure. */
static int serve_command_to_its_end(struct wrapper *wrapper, struct run_request *request)
{
	struct run *run = &wrapper->run;
	int ret = run_init(run, wrapper->host);

	if (ret < 0)
		return ret;
	run->failure.code = catch_signals(wrapper, &run->failure.err);
	if (run->failure.code < 0)
		return run->failure.code;
	/*
	 * With plain files the command shares this user namespace. Under Yama, only an ancestor may
	 * then read a process's memory, so this process must adopt the command's orphans.
	 */
	if (request->options.plain_dir)
		prctl(PR_SET_CHILD_SUBREAPER, 1);

	request->signal_mask = &wrapper->signals.original_mask;
	request->caller_reaps = true;
	ret = run_start(run, request);
	/* A warning that is written from the background must not stop the server. */
	mask_signal(SIG_BLOCK, SIGTTOU);
	while (ret == 0 && !run->command_ended)
		ret = run_step(run, true);
	return ret;
}

/* All descriptors that rdmasim opens close on exec, so any other came from the caller. */
static bool is_inherited(int fd)
{
	return fcntl(fd, F_GETFD) == 0;
}

/* Closes all that the caller opened. Otherwise the reader of a pipe would wait for this process. */
static void close_inherited_descriptors(void)
{
	AUTO(closedir) DIR *listing = opendir("/proc/self/fd");
	AUTO(close) int null = open("/dev/null", O_RDWR | O_CLOEXEC);
	const struct dirent *entry;

	while (listing && (entry = readdir(listing))) {
		int fd = (int)strtol(entry->d_name, NULL, 10);

		if (entry->d_name[0] == '.' || !is_inherited(fd))
			continue;
		/* A standard descriptor stays open, on /dev/null, if that can be done. */
		if (fd <= STDERR_FILENO && dup2(null, fd) >= 0)
			continue;
		close(fd);
	}
}

static void detach_from_caller(void)
{
	close_inherited_descriptors();
	setsid();
	if (chdir("/") < 0)
		return; /* the caller's directory then stays busy, which does no other harm */
}

static void stop_on_signal(struct signals *signals, const struct caught_signal *received)
{
	if (received->number == SIGTERM || received->number == SIGINT)
		container_of(signals, struct wrapper, signals)->told_to_stop = true;
}

static void serve_left_over_processes(struct wrapper *wrapper)
{
	wrapper->signals.handle = stop_on_signal;
	while (!wrapper->told_to_stop && run_is_active(&wrapper->run))
		run_step(&wrapper->run, true);
}

static void release(struct wrapper *wrapper)
{
	run_release(&wrapper->run);
	rdmasim_host_free(wrapper->host);
}

/* Once the command has ended: frees the host, or leaves it to a copy of this process. */
static void release_or_hand_over(struct wrapper *wrapper)
{
	pid_t copy;

	/* A fork would lose the thread that tells the kernel of a change, so settle first. */
	run_settle(&wrapper->run);
	if (!run_is_active(&wrapper->run)) {
		release(wrapper);
		return;
	}
	copy = fork();
	if (copy > 0)
		return;
	if (copy == 0)
		detach_from_caller();
	/* If no copy could be made, this process does the work, and its caller has to wait. */
	serve_left_over_processes(wrapper);
	release(wrapper);
	if (copy == 0)
		exit(0);
}

/* If a signal killed the command, this process dies of it too. Otherwise returns an exit status. */
static int end_as_command_did(int wait_status)
{
	int number;

	if (!WIFSIGNALED(wait_status))
		return WEXITSTATUS(wait_status);
	number = WTERMSIG(wait_status);
	/* The command has dumped its own core, and a second core would only mislead. */
	prctl(PR_SET_DUMPABLE, 0);
	signal(number, SIG_DFL);
	mask_signal(SIG_UNBLOCK, number);
	raise(number);
	return EXIT_SIGNAL_BASE + number;
}

static int exit_status_of(const struct launch_failure *failure)
{
	if (!failure->at_exec)
		return EXIT_OWN_FAILURE;
	if (failure->code == -ENOENT)
		return EXIT_NOT_FOUND;
	return EXIT_CANNOT_EXECUTE;
}

static void parse_options(const struct cli_command *command, int argc, char **argv,
			  struct run_request *request, struct host_options *host_options)
{
	static const struct option options[] = {
		HOST_OPTIONS,
		OPTION_VALUE("socket", 's'),
		OPTION_SWITCH("unprivileged", 'u'),
		OPTION_SWITCH("compat", 'c'),
		OPTION_VALUE("plain", 'p'),
		OPTIONS_END,
	};
	int flag;

	while ((flag = cli_next_flag(command, argc, argv, options, true)) != -1) {
		switch (flag) {
		case 's':
			request->address = optarg;
			break;
		case 'u':
			request->options.flags |= RDMASIM_RUN_UNPRIVILEGED;
			break;
		case 'c':
			request->options.flags |= RDMASIM_RUN_COMPAT;
			break;
		case 'p':
			request->options.plain_dir = optarg;
			host_options->static_files = true;
			break;
		default:
			host_options_take(command, flag, host_options);
		}
	}
	if (request->address && host_options->any_given)
		cli_usage_error(command,
				"--socket joins a host as it is; give --host, --clock and "
				"--scenario to `serve`");
	if (optind == argc)
		cli_usage_error(command, "no command is given");
	request->argv = argv + optind;
}

/*
 * If a standard descriptor were left closed, one of rdmasim's own descriptors would get its number,
 * and warnings would be written into that. The command still finds the descriptor closed.
 */
static void fill_standard_descriptors(void)
{
	int fd;

	do
		fd = open("/dev/null", O_RDWR | O_CLOEXEC);
	while (fd >= 0 && fd <= STDERR_FILENO);
	if (fd >= 0)
		close(fd);
}

static int run_main(const struct cli_command *command, int argc, char **argv)
{
	/*
	 * If a forked copy takes the host over, this process never frees the host. The variable is
	 * static so that leak checkers do not report that.
	 */
	static struct wrapper wrapper;
	const struct launch_failure *failure = &wrapper.run.failure;
	struct host_options host_options = { 0 };
	struct run_request request = { 0 };
	struct rdmasim_error err;

	parse_options(command, argc, argv, &request, &host_options);
	fill_standard_descriptors();
	if (!request.address && host_options_open(&host_options, &wrapper.host, &err) < 0)
		return cli_complain(&err, EXIT_OWN_FAILURE);

	if (serve_command_to_its_end(&wrapper, &request) < 0) {
		release(&wrapper);
		return cli_complain(&failure->err, exit_status_of(failure));
	}
	release_or_hand_over(&wrapper);
	return end_as_command_did(wrapper.run.status);
}

const struct cli_command run_command = {
	.name = "run",
	.summary = "Run a command against a simulated host",
	.usage = "[HOST OPTIONS | --socket PATH] [--unprivileged] [--compat] [--plain DIR] -- "
		 "COMMAND...",
	.help = HOST_OPTIONS_HELP
	"  --socket PATH     join the host that `rdmasim serve` keeps there\n"
	"  --unprivileged    the command is an ordinary user, not the administrator\n"
	"  --compat          show what a container in another network namespace sees\n"
	"  --plain DIR       mount nothing; keep the tree as plain files in DIR/sys\n\n"
	"The command gets $RDMASIM_SOCKET, for `rdmasim ctl`, and $RDMASIM_SYSFS. Its\n"
	"exit status is passed on; 125 is rdmasim's own failure, and 126 and 127 are as\n"
	"in a shell.\n\n"
	"Examples:\n"
	"  rdmasim run -- ibstat\n"
	"  rdmasim run --host gpu-ib-8 -- rdma statistic\n"
	"  rdmasim run -- sh -c 'rdmasim ctl link mlx5_0/1 down; rdma link'\n",
	.run = run_main,
	.usage_status = EXIT_OWN_FAILURE,
};
