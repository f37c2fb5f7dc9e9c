/* A baseline: the JSON of an earlier sweep, whose findings do not count again. */
#ifndef SWEEP_BASELINE_H
#define SWEEP_BASELINE_H

#include "base/error.h"
#include "sweep/bag.h"
#include "sweep/plan.h"

#define BASELINE_SIZE_MAX (256 << 20)

/* It starts as { 0 }. */
struct baseline {
	struct bag findings; /* a hash of the action and the verdict of each */
};

int baseline_read(struct baseline *baseline, const char *path, struct rdmasim_error *err);

/* The same for the bytes of the file that is called @name. */
int baseline_parse(struct baseline *baseline, const char *name, const char *data, size_t len,
		   struct rdmasim_error *err);

/* Marks the plan's findings that the baseline has as known. */
void baseline_apply(const struct baseline *baseline, struct plan *plan);

static inline void baseline_free_auto(struct baseline *baseline)
{
	bag_free_auto(&baseline->findings);
}

#endif
