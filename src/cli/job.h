/*
 * Job control. When the command stops, `run` stops too, so that its caller sees the stop. It
 * continues when the command does.
 */
#ifndef CLI_JOB_H
#define CLI_JOB_H

#include "cli/signals.h"
#include "session/run.h"

/* It starts as { 0 }, and its owner then sets the first two members. */
struct job {
	struct run *run;
	struct signals *signals;

	bool told_to_stop; /* this process was sent a stop signal, and no SIGCONT since */
	bool may_have_changed; /* a SIGCHLD has come */
	int stop_signal; /* that has stopped the command, or 0 */
	uint64_t stop_again_at; /* the real time until which this process serves on */
	pid_t last_waker;
};

/* Must see each signal that is caught. Returns whether the signal needs nothing more. */
bool job_take_signal(struct job *job, const struct caught_signal *received);

/*
 * Call this before each step of the run. It stops this process if the command is stopped. Returns
 * the real time at which it must be called again, or NEVER.
 */
uint64_t job_follow_command(struct job *job);

#endif
