/*
 * `run`. This process serves the host, and its child becomes the command. Signals that are sent to
 * this one are passed on, and it ends as the command did. If the command leaves processes behind,
 * a copy of this one serves them until the last has gone.
 */
#include <fcntl.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "cli/cli.h"
#include "session/launch.h"

struct run {
	struct launch launch;
	struct signals signals;
	struct sigaction on_child; /* as it was */
	struct server server;
	struct rdmasim_host *host; /* NULL where the host is served elsewhere */
	int status;
	bool ended;
};

static void restore_signals(const struct launch *launch)
{
	const struct run *run = container_of(launch, struct run, launch);

	sigaction(SIGCHLD, &run->on_child, NULL);
	sigprocmask(SIG_SETMASK, &run->signals.before, NULL);
}

/*
 * What a terminal sends goes to the whole process group, so the command has that already; but a
 * hang-up is told to the session's leader alone.
 */
static void handle_signal(struct signals *signals, int number, bool from_process, pid_t sender)
{
	struct run *run = container_of(signals, struct run, signals);
	bool hung_up = number == SIGHUP && getsid(0) == getpid();
	int status;

	if (number != SIGCHLD && !run->ended && sender != getpid() &&
	    (from_process ? sender != run->launch.pid : hung_up || number == SIGALRM))
		kill(run->launch.pid, number);
	for (pid_t pid; number == SIGCHLD && (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
		if (pid == run->launch.pid) {
			run->status = status;
			run->ended = true;
		}
	}
}

static int start(struct run *run, struct rdmasim_error *err)
{
	static const int uncaught[] = { SIGSEGV, SIGBUS,  SIGFPE,  SIGILL, SIGTRAP,
					SIGSYS,	 SIGTSTP, SIGTTIN, SIGTTOU };
	sigset_t quiet;
	int ret;

	run->launch.before_exec = restore_signals;
	run->signals.handle = handle_signal;
	sigfillset(&run->signals.caught);
	for (size_t i = 0; i < ARRAY_SIZE(uncaught); i++)
		sigdelset(&run->signals.caught, uncaught[i]);
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, &run->on_child);
	/* Under Yama, only an ancestor may read a process that shares its user namespace. */
	if (run->launch.plain_dir)
		prctl(PR_SET_CHILD_SUBREAPER, 1);

	ret = run->host ? server_init(&run->server, run->host, err) : 0;
	ret = ret ?: signals_catch(&run->signals, &run->server.loop, err);
	ret = ret ?: launch_start(&run->launch, run->host ? &run->server : NULL, err);
	/* A warning written from the background must not stop the server. */
	sigemptyset(&quiet);
	sigaddset(&quiet, SIGTTOU);
	sigprocmask(SIG_BLOCK, &quiet, NULL);
	return ret;
}

/* Nothing that the caller opened stays open, or a pipe's reader would wait for us. */
static void let_go_of_caller(void)
{
	AUTO(closedir) DIR *fds = opendir("/proc/self/fd");
	int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	for (const struct dirent *entry; fds && (entry = readdir(fds));) {
		int fd = (int)strtol(entry->d_name, NULL, 10);

		if (fcntl(fd, F_GETFD) == 0 && (fd > STDERR_FILENO || dup2(null, fd) < 0))
			close(fd);
	}
	close_auto(&null);
	setsid();
	if (chdir("/") < 0)
		return;
}

static void stop_serving(struct signals *signals, int number, bool from_process, pid_t sender)
{
	if (number == SIGTERM || number == SIGINT)
		container_of(signals, struct run, signals)->ended = true;
}

static void release(struct run *run)
{
	if (run->host)
		server_release(&run->server);
	else
		loop_free(&run->server.loop);
	rdmasim_host_free(run->host);
}

/* Returns whether a copy of this process has taken the host over. */
static bool hand_over(struct run *run)
{
	pid_t copy;

	server_step(&run->server, false);
	while (!server_settled(&run->server) && server_step(&run->server, true) == 0)
		;
	if (!server_has_clients(&run->server))
		return false;
	copy = fork();
	if (copy > 0)
		return true;
	if (copy == 0)
		let_go_of_caller();
	run->signals.handle = stop_serving;
	for (run->ended = false; !run->ended && server_has_clients(&run->server);)
		run->ended |= server_step(&run->server, true) < 0;
	if (copy < 0)
		return false;
	release(run);
	exit(0);
}

static int pass_on(int status)
{
	sigset_t only;

	if (!WIFSIGNALED(status))
		return WEXITSTATUS(status);
	prctl(PR_SET_DUMPABLE, 0); /* the command has dumped its own core */
	signal(WTERMSIG(status), SIG_DFL);
	sigemptyset(&only);
	sigaddset(&only, WTERMSIG(status));
	sigprocmask(SIG_UNBLOCK, &only, NULL);
	raise(WTERMSIG(status));
	return 128 + WTERMSIG(status);
}

static void parse_options(const struct cli_command *command, int argc, char **argv,
			  struct launch *launch, struct host_options *host)
{
	static const struct option options[] = {
		HOST_OPTIONS,
		{ "socket", required_argument, NULL, 's' },
		{ "unprivileged", no_argument, NULL, 'u' },
		{ "compat", no_argument, NULL, 'c' },
		{ "plain", required_argument, NULL, 'p' },
		OPTIONS_END,
	};

	for (int flag; (flag = next_flag(command, argc, argv, options, true)) != -1;) {
		if (flag == 's')
			launch->address = optarg;
		else if (flag == 'p')
			launch->plain_dir = optarg;
		else if (flag == 'u' || flag == 'c')
			launch->flags |= flag == 'u' ? RDMASIM_RUN_UNPRIVILEGED :
						       RDMASIM_RUN_COMPAT;
		else
			take_host_option(command, flag, host);
	}
	if (launch->address && host->given)
		usage_error(command,
			    "--socket joins a host as it is; give --host, --clock and --scenario "
			    "to `serve`");
	if (optind == argc)
		usage_error(command, "no command is given");
	launch->argv = argv + optind;
}

/* A closed standard descriptor would be given to one of ours, and warnings written into it. */
static void fill_standard_descriptors(void)
{
	int fd;

	do
		fd = open("/dev/null", O_RDWR | O_CLOEXEC);
	while (fd >= 0 && fd <= STDERR_FILENO);
	close_auto(&fd);
}

static int run_main(const struct cli_command *command, int argc, char **argv)
{
	struct host_options options = { 0 };
	struct launch_failure failure = { 0 };
	static struct run run; /* after a hand-over it is never freed here */
	int ret = 0;

	parse_options(command, argc, argv, &run.launch, &options);
	fill_standard_descriptors();
	if (!run.launch.address)
		ret = open_host(&options, run.launch.plain_dir, &run.host, &failure.err);
	ret = ret ?: start(&run, &failure.err);
	while (ret == 0 && !run.ended) {
		ret = run.host ? server_step(&run.server, true) :
				 loop_wait(&run.server.loop, NEVER);
		if (ret < 0)
			error_write(&failure.err, "cannot go on serving: %s", strerror(-ret));
	}
	if (ret == 0 && launch_failed(&run.launch, &failure))
		ret = failure.code;
	if (ret < 0 || !run.host || !hand_over(&run))
		release(&run);
	if (ret == 0)
		return pass_on(run.status);
	if (!failure.at_exec)
		return complain(&failure.err, EXIT_OWN_FAILURE);
	return complain(&failure.err, ret == -ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE);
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
