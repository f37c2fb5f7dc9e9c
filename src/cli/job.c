/*
 * A stopped process can neither serve nor learn that its child has continued. So while this process
 * is stopped, a forked "waker" watches for it. The waker continues this process when the command is
 * no longer stopped, or when the host has a request. After a request, this process serves for a
 * while and then stops again.
 */
#include "cli/job.h"

#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/process.h"

#define WAKER_INTERVAL_NS (100 * NS_PER_MS)
#define WAKER_REPEAT_US 5000
#define SERVE_ON_NS (200 * NS_PER_MS)

/*
 * A job that was stopped as a whole stays stopped, whatever the host has to do. A shell would take
 * a job that has woken for a running one, and `fg` would then not continue it.
 */
static void wait_for_reason_to_wake(struct job *job)
{
	uint64_t deadline = run_deadline(job->run);

	if (job->told_to_stop) {
		while (process_is_stopped(run_pid(job->run)))
			usleep(WAKER_INTERVAL_NS / NS_PER_US);
		return;
	}
	job->signals->watch.fd = -1;
	while (real_time() < deadline && process_is_stopped(run_pid(job->run)))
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
static bool stop_until_woken(struct job *job)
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
		signal_suffer(job->stop_signal);
	stopped = signal_is_pending(SIGCONT);
	kill(waker, SIGKILL);
	waitpid(waker, NULL, 0);
	return stopped;
}

/* Returns whether the command has stopped or continued since that was last taken note of. */
static bool find_change(const struct job *job, int flags, siginfo_t *change)
{
	flags |= WSTOPPED | WCONTINUED | WNOHANG;
	change->si_pid = 0;
	return waitid(P_PID, run_pid(job->run), change, flags) == 0 && change->si_pid != 0;
}

/*
 * A SIGCONT for the whole process group has continued the command already. Passing it on would undo
 * the command's next stop.
 */
static bool take_continue(struct job *job, const struct caught_signal *received)
{
	siginfo_t change;

	if (job->last_waker > 0 && received->sender == job->last_waker)
		return true;
	job->told_to_stop = false;
	return job->stop_signal != 0 && find_change(job, WNOWAIT, &change);
}

bool job_take_signal(struct job *job, const struct caught_signal *received)
{
	int number = received->number;

	if (number == SIGCONT)
		return take_continue(job, received);
	if (number == SIGTSTP || number == SIGTTIN || number == SIGTTOU)
		job->told_to_stop = true;
	if (number == SIGCHLD)
		job->may_have_changed = true;
	return false;
}

uint64_t job_follow_command(struct job *job)
{
	siginfo_t change;

	if (!job->may_have_changed && job->stop_signal == 0)
		return NEVER;
	/* The signals that came with the change are passed on first. */
	if (signals_are_waiting(job->signals))
		return 0;
	job->may_have_changed = false;
	if (find_change(job, 0, &change)) {
		job->stop_signal = change.si_code == CLD_STOPPED ? change.si_status : 0;
		job->stop_again_at = 0;
	}
	if (job->stop_signal == 0)
		return NEVER;
	if (real_time() < job->stop_again_at)
		return job->stop_again_at;

	if (!process_is_stopped(run_pid(job->run)) || !stop_until_woken(job)) {
		job->stop_signal = 0;
		return NEVER;
	}
	job->stop_again_at = real_time() + SERVE_ON_NS;
	return job->stop_again_at;
}
