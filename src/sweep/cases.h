/* Trying the cases until each has a verdict that can be trusted, and grouping them by cause. */
#ifndef SWEEP_CASES_H
#define SWEEP_CASES_H

#include "sweep/sweep.h"

int cases_try(struct sweep *sweep, struct rdmasim_error *err);

/* findings.c: numbers the causes, in the order of their verdicts and then of their first cases. */
size_t findings_group(struct plan *plan);

/* The case that shows a finding: its first that the baseline lacks, or else its first. */
struct sweep_case *findings_first_case(const struct plan *plan, size_t finding);

/* How many of the findings have a case that the baseline lacks. */
size_t findings_count_new(const struct sweep *sweep);

#endif
