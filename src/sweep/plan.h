/* The cases of a sweep: each known fault, wherever the tool touches what it concerns. */
#ifndef SWEEP_PLAN_H
#define SWEEP_PLAN_H

#include "sweep/known_faults.h"
#include "sweep/outcome.h"
#include "sweep/touches.h"

#define CASES_MAX 10000

struct sweep_case {
	const struct known_fault *fault;
	const struct touched_device *device;
	const char *action, *lift; /* @lift may be NULL */
	bool is_of_node; /* the tool meets the fault in what belongs to no one device */
	bool is_guess; /* as its touch is; so this is no case unless the tool is seen to mind */
	bool at_start; /* the fault is in place before the daemon starts */

	/* What the sweep has found. */
	struct outcome outcome;
	bool stamped; /* the outcome is from a run in which `stamp` gave the counters values */
	bool refused; /* the host does not take the action, so this is no case */
	bool known; /* the baseline has this verdict */
	size_t finding; /* the number of its cause, from 1; or 0 */
};

/* It starts as { 0 }. */
struct plan {
	struct arena arena;
	VEC(struct sweep_case) cases; /* in the catalog's order */
};

/* The plan points into @catalog and @touches. */
int plan_make(struct plan *plan, const struct known_faults *catalog, const struct touches *touches,
	      bool for_daemon, struct rdmasim_error *err);

/* Keeps the cases that have @wanted as their action, or as the name of their fault. */
int plan_keep_only(struct plan *plan, const char *wanted, struct rdmasim_error *err);

void plan_free(struct plan *plan);

/* Whether the case makes requests wait. */
static inline bool case_is_delay(const struct sweep_case *one)
{
	return after_prefix(one->action, "delay ");
}

#endif
