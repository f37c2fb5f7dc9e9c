/* Running a queue of trials, several at a time. */
#ifndef SWEEP_POOL_H
#define SWEEP_POOL_H

#include "sweep/keeper.h"

/* A trial that only waits takes no job. This many may wait at once. */
#define IDLE_TRIALS_MAX 24

/* The caller sets the first three members, and the rest to zero. */
struct pool {
	struct sweep *sweep;
	unsigned int jobs;
	/* Gets each result, and may add trials. An error ends the pool's run. */
	int (*finished)(struct pool *pool, const struct trial *trial, struct trial_result *result,
			struct rdmasim_error *err);

	VEC(struct trial) queue, lone_queue;
	VEC(struct running_trial *) running;
};

/* An @urgent trial goes first. A trial that must run alone waits until no other is left. */
int pool_add(struct pool *pool, struct trial trial, bool urgent, struct rdmasim_error *err);

/* Runs until no trial is left. After an error too, no process and no trial remains. */
int pool_run(struct pool *pool, struct rdmasim_error *err);

#endif
