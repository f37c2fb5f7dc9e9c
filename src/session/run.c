/* Starting a command, serving it, reaping it, and saying why it failed. */
#include "session/run.h"

#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/time.h"
#include "session/attachment.h"
#include "session/sigchld.h"

/* Records a failure, unless there has been one: the first failure causes the later ones. */
PRINTF(3, 4) static int fail(struct run *run, int code, const char *format, ...)
{
	va_list args;

	if (run->failure.code < 0)
		return run->failure.code;
	run->failure.code = code;
	va_start(args, format);
	error_vwrite(&run->failure.err, format, args);
	va_end(args);
	return code;
}

/* @wait_flags is WNOHANG or 0. */
static void reap_command(struct run *run, int wait_flags)
{
	pid_t reaped = TEMP_FAILURE_RETRY(waitpid(run->launch.pid, &run->status, wait_flags));
	struct launch_failure failure;

	/* A process that is being traced can be reaped only once its tracer has seen it end. */
	if (reaped == 0)
		return;
	/* This process traces the command for a moment when it gives it a descriptor. */
	if (reaped > 0 && WIFSTOPPED(run->status))
		return;
	run->command_ended = true;
	sigchld_release();
	if (run->exit_watch.fd >= 0)
		close(take_fd(&run->exit_watch.fd));

	run->exec_watch.fd = -1;
	if (launch_failed(&run->launch, &failure) && run->failure.code == 0)
		run->failure = failure;
	if (reaped < 0)
		fail(run, -ECHILD,
		     "the command's status is lost, "
		     "because another part of this program reaped it");
}

void run_reap_command(struct run *run)
{
	if (run->has_process && !run->command_ended)
		reap_command(run, WNOHANG);
}

static void exit_ready(struct watch *watch, short events)
{
	run_reap_command(container_of(watch, struct run, exit_watch));
}

/* If the new process has failed, its report is read when it is reaped. */
static void exec_ready(struct watch *watch, short events)
{
	struct run *run = container_of(watch, struct run, exec_watch);

	run->command_began = launch_has_begun(&run->launch);
	watch->fd = -1;
}

void run_reap_children(struct run *run)
{
	for (;;) {
		siginfo_t child = { .si_pid = 0 };

		if (waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) < 0 || child.si_pid == 0)
			return;
		if (child.si_pid == run->launch.pid && !run->command_ended)
			reap_command(run, 0);
		else
			waitpid(child.si_pid, NULL, 0);
	}
}

int run_init(struct run *run, struct rdmasim_host *host)
{
	*run = (struct run){
		.loop = &run->own_loop,
		.exec_watch = { .fd = -1, .events = POLLIN, .ready = exec_ready },
		.exit_watch = { .fd = -1, .events = POLLIN, .ready = exit_ready },
		.joined.watch.fd = -1,
		.wake_at = NEVER,
		.stop_at = NEVER,
	};
	if (host) {
		run->server = &run->own_server;
		run->loop = &run->server->loop;
		run->failure.code = server_init(run->server, host, &run->failure.err);
		if (run->failure.code < 0)
			return run->failure.code;
	}
	if (loop_add(run->loop, &run->exec_watch) < 0 ||
	    loop_add(run->loop, &run->exit_watch) < 0 ||
	    loop_add(run->loop, &run->joined.watch) < 0)
		return fail(run, -ENOMEM, "out of memory");
	return 0;
}

/* Runs in the new process, just before it executes the command. */
static void prepare_exec(const struct launch *launch)
{
	const struct run *run = container_of(launch, struct run, launch);

	if (run->own_group)
		setpgid(0, 0);
	streams_install(&run->streams);
	if (run->command_ignores_sigchld)
		signal(SIGCHLD, SIG_IGN);
}

static int start_process(struct run *run, const struct run_request *request,
			 struct rdmasim_error *err)
{
	AUTO(close) int joiner_socket = -1;
	int ret;

	if (request->address) {
		joiner_socket = joined_host_open(&run->joined, &request->warnings, err);
		if (joiner_socket < 0)
			return joiner_socket;
		run->launch.joiner_socket = joiner_socket;
	}
	ret = streams_open(&run->streams, &request->options, err);
	if (ret < 0)
		return ret;
	run->command_ignores_sigchld = sigchld_hold();
	ret = launch_start(&run->launch, run->server, err);
	streams_close(&run->streams);
	if (ret < 0) {
		sigchld_release();
		return ret;
	}
	run->has_process = true;
	/* Both processes make the group, so that it exists whichever of them runs first. */
	if (run->own_group)
		setpgid(run->launch.pid, run->launch.pid);

	/* Some seccomp profiles refuse pidfd_open(), so it is used only where it is needed. */
	if (request->caller_reaps)
		return 0;
	run->exit_watch.fd = (int)syscall(SYS_pidfd_open, run->launch.pid, 0);
	if (run->exit_watch.fd < 0)
		return error_errno(err, "cannot serve the command");
	return 0;
}

int run_start(struct run *run, const struct run_request *request)
{
	const struct rdmasim_run_options *options = &request->options;

	run->launch = (struct launch){
		.argv = request->argv,
		.flags = options->flags,
		.plain_dir = options->plain_dir,
		.address = request->address,
		.warning_pipe = request->warnings.pipe,
		.signal_mask = request->signal_mask,
		.before_exec = prepare_exec,
	};
	run->own_group = (options->flags & RDMASIM_RUN_PROCESS_GROUP) || options->time_limit_ms > 0;
	run->time_limit_ms = options->time_limit_ms;
	if (run->time_limit_ms > 0)
		run->stop_at = real_time() + run->time_limit_ms * NS_PER_MS;

	run->failure.code = start_process(run, request, &run->failure.err);
	return run->failure.code;
}

pid_t run_pid(const struct run *run)
{
	return run->launch.pid;
}

static bool has_processes(const struct run *run)
{
	if (run->has_process && !run->command_ended)
		return true;
	return run->server && server_has_clients(run->server);
}

bool run_is_active(const struct run *run)
{
	return run->failure.code == 0 && has_processes(run);
}

uint64_t run_deadline(const struct run *run)
{
	uint64_t deadline = MIN(run->wake_at, run->stop_at);

	if (!run->server)
		return deadline;
	return MIN(run->server->deadline, deadline);
}

static void serve_once(struct run *run, bool wait)
{
	int ret;

	if (run->server) {
		run->server->deadline = run_deadline(run);
		ret = server_step(run->server, wait);
	} else {
		ret = loop_wait(run->loop, wait ? run_deadline(run) : 0);
	}
	if (ret < 0)
		fail(run, ret, "cannot go on serving: %s", strerror(-ret));
}

static void keep_time_limit(struct run *run)
{
	if (run->stop_at == NEVER || real_time() < run->stop_at)
		return;
	/* Before Linux 6.11, the command counts as a client until the step after it is reaped. */
	if (run->command_ended && run_is_active(run))
		serve_once(run, false);
	if (run_is_active(run))
		fail(run, -ETIMEDOUT, "the command did not end within its time limit of %u ms",
		     run->time_limit_ms);
}

int run_step(struct run *run, bool wait)
{
	serve_once(run, wait);
	keep_time_limit(run);
	return run->failure.code;
}

/* Only this function watches the exec pipe, which spares every other run a wake-up. */
int run_until_exec(struct run *run)
{
	if (run_is_active(run) && !run->command_ended)
		run->exec_watch.fd = run->launch.exec_pipe;
	while (run_is_active(run) && !run->command_began && !run->command_ended)
		run_step(run, true);
	return run->failure.code;
}

int run_settle(struct run *run)
{
	int ret = run_step(run, false);

	while (ret == 0 && run->server && !server_settled(run->server))
		ret = run_step(run, true);
	return ret;
}

int run_conclude(struct run *run)
{
	if (run->server) {
		/* A fork for those processes would lose the thread that tells the kernel of a
		 * change. */
		run_settle(run);
		if (run->server->own_attachment)
			attachment_command_ended(run->server->own_attachment);
		return run->failure.code;
	}
	joined_host_leave(&run->joined);
	/* Mounts leave nothing behind, so there is then no need to wait for the server. */
	if (!run->launch.plain_dir || !run->joined.attached)
		return run->failure.code;
	while (run->joined.watch.fd >= 0 && loop_wait(run->loop, NEVER) == 0)
		continue;
	return run->failure.code;
}

bool run_command_is_running(const struct run *run)
{
	return run->has_process && !run->command_ended && launch_has_begun(&run->launch);
}

/*
 * A process group keeps its id for as long as it has members, even after its leader is reaped. If
 * some process has that id by then, the group has died out and the id belongs to a stranger.
 */
static bool group_id_is_reused(const struct run *run)
{
	return run->command_ended && getpgid(run->launch.pid) >= 0;
}

int run_signal(struct run *run, int number)
{
	pid_t target = run->launch.pid;

	if (!has_processes(run))
		return -ESRCH;
	if (run->own_group) {
		if (group_id_is_reused(run))
			return -ESRCH;
		target = -run->launch.pid;
	} else if (run->command_ended) {
		return -ESRCH;
	}
	if (kill(target, number) < 0)
		return last_error();
	return 0;
}

void run_release(struct run *run)
{
	/* The kill comes first, so that the command never sees its host go. */
	run_signal(run, SIGKILL);
	/* A process that waits for the server cannot die until the server lets go of it. */
	if (run->server)
		server_release(TAKE(run->server));
	loop_free(&run->own_loop);
	if (run->joined.watch.fd >= 0)
		close(take_fd(&run->joined.watch.fd));
	if (run->has_process && !run->command_ended)
		reap_command(run, 0);
}
