/*
 * The sweep runs a tool on the healthy host, learns what it touches and prints, and runs it again
 * under each fault that applies. Each run is a trial, in processes of its own that start with a
 * copy of this struct and of the host. So the host here never changes.
 */
#ifndef SWEEP_SWEEP_H
#define SWEEP_SWEEP_H

#include <signal.h>

#include "base/loop.h"
#include "base/progress.h"
#include "sweep/named.h"
#include "sweep/places.h"
#include "sweep/plan.h"
#include "sweep/usual.h"

#define JOBS_MAX 256
#define TIMEOUT_MAX (NS_PER_S * 24 * 60 * 60)

struct sweep_options {
	char *const *argv; /* the tool */
	unsigned int run_flags; /* RDMASIM_RUN_* */
	const char *probe, *check; /* commands for sh, or NULL */
	uint64_t timeout; /* 0 to derive it from the healthy run */
	unsigned int jobs;
	bool serial; /* no two trials run at once, and all use the machine's network */
	const char *only; /* see plan_keep_only(); or NULL */
	const sigset_t *signal_mask; /* for the commands */
};

/* How long the tool takes on the healthy host. */
struct pace {
	uint64_t answer; /* a run of the tool, or of a daemon's probe */
	uint64_t start; /* until a daemon's probe first succeeds */
	uint64_t period; /* between a daemon's readings; 0 if it reads when asked, or only once */
	bool reads_only_once;
	bool reads_only_node; /* a daemon uses nothing but what belongs to the node as a whole */
	uint64_t grace; /* how long a daemon gets after SIGTERM; 0 if it takes no notice */
	bool leaves_output_open; /* a tool that runs once leaves a process that holds its pipes */
};

/* What the runs have shown of the tool. */
struct knowledge {
	struct pace pace;
	uint64_t timeout; /* 0 until the pace is known */
	struct touches touches;
	struct named_devices named;
	struct usual usual;
	struct places places;
	char healthy_crash[CAUSE_SIZE]; /* the site of a traceback that the tool prints anyway */
	uint64_t output_hash; /* of the first healthy output */
	bool output_varies; /* another healthy output differs from that */
	bool uses_several_devices;
	bool minds_stamps; /* the tool takes stamped counters for trouble */
	bool misses_latecomer; /* a daemon has not found a device that came after its start */
	bool own_network; /* each daemon gets a network of its own, so that its port is free */
	bool side_by_side; /* two copies of the tool can run at once */
};

/* The caller sets the first five members, and the rest to zero. */
struct sweep {
	struct sweep_options options;
	struct rdmasim_host *host;
	struct loop *loop; /* the sweep waits in it */
	const bool *cancelled; /* once a watch of the loop sets it, the sweep ends all its trials */
	struct progress *progress; /* of the cases */

	uint64_t began_at, took; /* in real time */
	struct known_faults catalog;
	struct knowledge known;
	struct plan plan;
	size_t findings; /* how many causes the cases have */
	struct text shown; /* with options.only, what the tool printed in the latest trial */
};

/* Gives each case its outcome. Returns 0, -ECANCELED, or why the tool cannot be swept. */
int sweep_run(struct sweep *sweep, struct rdmasim_error *err);

/* Leaves the host to the caller. */
void sweep_free(struct sweep *sweep);

#endif
