/*
 * A stopped process can neither serve nor learn that its child has continued. So while this process
 * is stopped, a forked "waker" watches for it. The waker continues this process when the command is
 * no longer stopped, or when the host has a request. After a request, this process serves for a
 * while and then stops again.
 */
#include "cli/job.h"

#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/textfile.h"

#define WAKER_INTERVAL_NS (100 * NS_PER_MS)
#define WAKER_REPEAT_US 5000
#define SERVE_ON_NS (200 * NS_PER_MS)

bool job_note_signal(struct job *job, const struct caught_signal *received)
{
	int number = received->number;

	if (number == SIGCONT && received->from_process && job->last_waker > 0 &&
	    received->sender == job->last_waker)
		return true;
	if (number == SIGTSTP || number == SIGTTIN || number == SIGTTOU)
		job->told_to_stop = true;
	if (number == SIGCONT) {
		job->told_to_stop = false;
		/* The command is about to be continued too, and its next stop is a new one. */
		job->stop_again_at = 0;
	}
	if (number == SIGCHLD)
		job->may_have_stopped = true;
	return false;
}

/* The state is T, or t if a debugger has attached to the stopped process. */
static bool is_stopped(pid_t pid)
{
	AUTO(text_free) struct text status = { 0 };
	char path[sizeof("/proc/-2147483648/status")];

	snprintf(path, sizeof(path), "/proc/%d/status", pid);
	if (textfile_read(path, &status, NULL) < 0)
		return false;
	return strcasestr(text_string(&status), "\nState:\tT") != NULL;
}

/* Returns the signal that keeps the command stopped, or 0. */
static int stop_signal_of(pid_t command)
{
	siginfo_t child = { .si_pid = 0 };

	if (waitid(P_PID, command, &child, WSTOPPED | WNOHANG | WNOWAIT) < 0 || child.si_pid == 0)
		return 0;
	if (child.si_code != CLD_STOPPED || !is_stopped(command))
		return 0;
	return child.si_status;
}

/* A job that was stopped as a whole stays stopped, even if the host has a timer. */
static void wait_for_reason_to_wake(struct job *job)
{
	uint64_t deadline = job->told_to_stop ? NEVER : run_deadline(job->run);

	job->signals->watch.fd = -1;
	while (real_time() < deadline && is_stopped(run_pid(job->run)))
		if (loop_peek(job->run->loop, MIN(deadline, real_time() + WAKER_INTERVAL_NS)))
			return;
}

static _Noreturn void become_waker(struct job *job, pid_t sleeper)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != sleeper)
		_exit(0);
	wait_for_reason_to_wake(job);
	/* The sleeper may not have stopped yet. Once it is awake, it kills this process. */
	for (;;) {
		kill(sleeper, SIGCONT);
		usleep(WAKER_REPEAT_US);
	}
}

/* Returns whether this process did stop. An orphaned process group is stopped only by SIGSTOP. */
static bool stop_until_woken(struct job *job, int stop_signal)
{
	const pid_t sleeper = getpid();
	pid_t waker = fork();
	bool stopped;

	if (waker < 0)
		return false;
	if (waker == 0)
		become_waker(job, sleeper);
	job->last_waker = waker;

	/* A stop signal would discard a SIGCONT that has still to be passed on. */
	if (!signal_is_pending(SIGCONT))
		signal_suffer(stop_signal);
	stopped = signal_is_pending(SIGCONT);
	kill(waker, SIGKILL);
	waitpid(waker, NULL, 0);
	return stopped;
}

uint64_t job_follow_command(struct job *job)
{
	int stop_signal;

	if (!job->may_have_stopped)
		return NEVER;
	if (real_time() < job->stop_again_at)
		return job->stop_again_at;
	/* The signals that came with the stop are passed on first. */
	if (signals_are_waiting(job->signals))
		return 0;

	stop_signal = stop_signal_of(run_pid(job->run));
	if (stop_signal == 0 || !stop_until_woken(job, stop_signal)) {
		job->may_have_stopped = false;
		return NEVER;
	}
	job->stop_again_at = real_time() + SERVE_ON_NS;
	return job->stop_again_at;
}
