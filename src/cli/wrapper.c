/*
 * This process serves the host, and its child becomes the command; session/run.c does both. This
 * file keeps the caller from noticing that there are two processes. It passes on the signals that
 * it is sent, holds none of the caller's descriptors open, and ends as the command did. If the
 * command leaves processes behind, a forked copy of this process serves them until the last has
 * gone.
 */
#include "cli/wrapper.h"

#include <sys/prctl.h>
#include <sys/wait.h>

#include "cli/inherited.h"
#include "cli/job.h"
#include "cli/warnings.h"

/*
 * A pipe on standard error is held open for this long. So a tool that sends its own messages
 * elsewhere, and at once does something that earns a warning, still leaves that warning a reader.
 */
#define HOLD_STDERR_NS (250 * NS_PER_MS)

struct wrapper {
	struct run run;
	struct rdmasim_host *host; /* NULL if the host is served elsewhere */
	struct strict *strict; /* or NULL */
	struct signals signals;
	struct job job;
	uint64_t let_go_of_stderr_at; /* a real time, or NEVER */
	bool told_to_end; /* a signal has ended the serving of left-over processes */
};

static bool is_for_foreground_job(int number)
{
	return number == SIGINT || number == SIGQUIT || number == SIGTSTP || number == SIGWINCH ||
		number == SIGHUP;
}

/*
 * Had the command led its caller's job, it would have stayed in that job by calling setpgid(0, 0),
 * as `timeout` does. Here that call makes a new process group, which no terminal signals.
 */
static bool command_has_left_job(const struct wrapper *wrapper)
{
	pid_t command = run_pid(&wrapper->run);

	return !wrapper->run.command_ended && getpgrp() == getpid() && getpgid(command) == command;
}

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
	if (received->number == SIGHUP || received->number == SIGCONT)
		return getsid(0) == getpid();
	return received->number == SIGALRM;
}

static void forward_signal(struct signals *signals, const struct caught_signal *received)
{
	struct wrapper *wrapper = container_of(signals, struct wrapper, signals);
	int number = received->number;
	bool for_whole_job = number == SIGCONT ||
		(!received->from_process && is_for_foreground_job(number));

	if (job_take_signal(&wrapper->job, received))
		return;
	if (number == SIGCHLD)
		run_reap_children(&wrapper->run);
	else if (for_whole_job && command_has_left_job(wrapper))
		kill(-run_pid(&wrapper->run), number);
	else if (command_lacks_signal(wrapper, received))
		run_signal(&wrapper->run, number);
	if (wrapper->run.command_ended)
		watchdog_pass_on_to(0);
}

/* Catches every signal but those that report a fault of this process. */
static int catch_signals(struct wrapper *wrapper, struct rdmasim_error *err)
{
	static const int uncaught[] = { SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS };
	struct signals *signals = &wrapper->signals;

	signals->handle = forward_signal;
	sigfillset(&signals->caught);
	for (size_t i = 0; i < ARRAY_SIZE(uncaught); i++)
		sigdelset(&signals->caught, uncaught[i]);
	return signals_catch(signals, wrapper->run.loop, err);
}

/* Returns 0, or the code of wrapper->run.failure. */
static int start_command(struct wrapper *wrapper, struct run_request *request)
{
	struct run *run = &wrapper->run;

	if (run_init(run, wrapper->host) < 0)
		return run->failure.code;
	run->failure.code = warnings_begin(run->loop, &run->failure.err);
	if (run->failure.code == 0)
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
	request->warnings =
		(struct warning_sink){ .warn = warnings_print, .pipe = warnings_pipe() };
	if (run_start(run, request) < 0)
		return run->failure.code;

	/* The new process has its own copies of what is changed from here on. */
	inherited_raise_limit();
	inherited_close_others();
	/* --strict reports after the command has ended, when a pipe's reader would have gone. */
	if (request->warnings.pipe >= 0 && !wrapper->strict)
		wrapper->let_go_of_stderr_at = real_time() + HOLD_STDERR_NS;
	watchdog_pass_on_to(run_pid(run));
	watchdog_start(&wrapper->signals);
	return 0;
}

/* Until the command runs, this process may still have to say why it does not. */
static void let_go_of_stderr_if_due(struct wrapper *wrapper)
{
	if (wrapper->let_go_of_stderr_at == NEVER || real_time() < wrapper->let_go_of_stderr_at)
		return;
	if (run_command_is_running(&wrapper->run)) {
		warnings_let_go();
		wrapper->let_go_of_stderr_at = NEVER;
	} else {
		wrapper->let_go_of_stderr_at = real_time() + HOLD_STDERR_NS;
	}
}

static void serve_command(struct wrapper *wrapper)
{
	struct run *run = &wrapper->run;

	while (run->failure.code == 0 && !run->command_ended) {
		uint64_t follow_at = job_follow_command(&wrapper->job);

		let_go_of_stderr_if_due(wrapper);
		run->wake_at = MIN(follow_at, wrapper->let_go_of_stderr_at);
		run_step(run, true);
		run->wake_at = NEVER;
	}
}

static void end_on_signal(struct signals *signals, const struct caught_signal *received)
{
	if (sigismember(&signals->ending, received->number) || received->number == SIGTERM ||
	    received->number == SIGINT)
		container_of(signals, struct wrapper, signals)->told_to_end = true;
}

static void serve_left_over_processes(struct wrapper *wrapper)
{
	wrapper->signals.handle = end_on_signal;
	signals_take_back(&wrapper->signals);
	watchdog_start(&wrapper->signals);
	while (!wrapper->told_to_end && run_is_active(&wrapper->run))
		run_step(&wrapper->run, true);
	signals_leave_to_watchdog(&wrapper->signals);
}

static void detach_from_caller(void)
{
	warnings_let_go();
	setsid();
	if (chdir("/") < 0)
		return; /* the caller's directory then stays busy, which does no other harm */
}

static void release(struct wrapper *wrapper)
{
	run_release(&wrapper->run);
	rdmasim_host_free(wrapper->host);
}

/* Leaves the host to a copy of this process. The transports must have settled. */
static void hand_over(struct wrapper *wrapper)
{
	pid_t copy;

	warnings_flush();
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

int wrapper_run(struct rdmasim_host *host, struct run_request *request, struct strict *strict,
		int *status, struct launch_failure *failure)
{
	/*
	 * If a forked copy takes the host over, this process never frees the host. The variable is
	 * static so that leak checkers do not report that.
	 */
	static struct wrapper wrapper;
	struct run *run = &wrapper.run;

	wrapper = (struct wrapper){
		.host = host,
		.strict = strict,
		.signals.watch.fd = -1,
		.job = { .run = run, .signals = &wrapper.signals },
		.let_go_of_stderr_at = NEVER,
	};
	if (start_command(&wrapper, request) == 0)
		serve_command(&wrapper);
	*status = run->status;
	signals_leave_to_watchdog(&wrapper.signals);
	if (run->command_ended)
		run_conclude(run);
	if (strict && run->failure.code == 0 && run->status == 0)
		strict_check(strict, host);

	*failure = run->failure;
	if (run_is_active(run))
		hand_over(&wrapper);
	else
		release(&wrapper);
	warnings_end();
	return failure->code;
}

int wrapper_end_as_command_did(int status)
{
	if (!WIFSIGNALED(status))
		return WEXITSTATUS(status);
	/* The command has dumped its own core, and a second core would only mislead. */
	prctl(PR_SET_DUMPABLE, 0);
	signal_suffer(WTERMSIG(status));
	return shell_exit_status(status);
}
