/*
 * The processes of one trial. The keeper does nothing but wait for the worker, which serves the
 * tool. It adopts every orphan, and when the worker ends, or SIGTERM comes, or the sweep dies, it
 * kills all its descendants. So a trial leaves no process behind.
 */
#ifndef SWEEP_KEEPER_H
#define SWEEP_KEEPER_H

#include "sweep/trial.h"

struct keeper {
	pid_t pid;
	int news; /* a pipe: it gives a byte when the trial has become idle, and ends with it */
	int result; /* a file in memory */
};

int keeper_start(struct keeper *keeper, struct sweep *sweep, const struct trial *trial,
		 struct rdmasim_error *err);

/* Waits for the keeper to end, closes its descriptors, and fills in the zeroed @result. */
void keeper_finish(struct keeper *keeper, struct trial_result *result);

#endif
