/* A trial is one run of the tool: on the healthy host, or under the fault of one case. */
#ifndef SWEEP_TRIAL_H
#define SWEEP_TRIAL_H

#include "sweep/sweep.h"

/* The longest wait for a tool whose pace is not known yet, unless the user gives a time-out. */
#define FIRST_RUN_LIMIT (60 * NS_PER_S)
#define DAEMON_START_LIMIT (15 * NS_PER_S)

struct trial {
	struct sweep_case *of; /* NULL on the healthy host */
	bool is_first; /* it measures the pace, and notes what the tool touches */
	bool stamped; /* `stamp` gives the counters values of their own */
	unsigned int round; /* of `stamp`; a daemon is shown every round in turn */
	bool alone; /* no other trial may run meanwhile */
	unsigned int batch; /* for whoever adds it to a pool */
};

enum trial_text {
	TEXT_OUTPUT, /* of a healthy tool or probe; or for options.only */
	TEXT_NEXT_OUTPUT, /* of a healthy daemon, after the next round of stamps */
	TEXT_ACCESSES, /* see touches_read() */
	TEXT_ACCESSES_AT_START,
	TEXT_STAMPS, /* an array of struct stamp */
	TRIAL_TEXTS
};

/* It holds no pointer, because it passes from one process to another. */
struct trial_summary {
	int code; /* 0, or the negative errno with which the trial itself has failed */
	struct rdmasim_error err;
	bool refused; /* the host does not take the case's action */

	/* On the healthy host, the verdict is `survived` if all went well. */
	struct outcome outcome;
	char healthy_crash[CAUSE_SIZE];
	struct pace pace;
	bool probe_leaves_network; /* it reaches the daemon through a file, say */
	bool misses_latecomer; /* as in struct knowledge */
};

struct trial_result {
	struct trial_summary summary;
	struct text texts[TRIAL_TEXTS];
};

static inline void trial_result_free_auto(struct trial_result *result)
{
	for (size_t i = 0; i < TRIAL_TEXTS; i++)
		text_free(&result->texts[i]);
}

struct stage;

/* These carry the trial out, and fill in its result. Each returns 0 or a negative errno. */
int once_try(struct stage *stage);
int daemon_learn(struct stage *stage);
int daemon_try(struct stage *stage);

#endif
