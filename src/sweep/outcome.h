/* What a tool did under one fault. */
#ifndef SWEEP_OUTCOME_H
#define SWEEP_OUTCOME_H

#include "base/base.h"

/* Where several hold, the first is given. */
enum verdict {
	VERDICT_CRASHED,
	VERDICT_HUNG,
	VERDICT_LOST_DEVICES,
	VERDICT_FALSE_VALUE,
	VERDICT_NOT_RECOVERED,
	VERDICT_CHECK_FAILED,
	/* These are no findings. */
	VERDICT_REPORTED,
	VERDICT_SURVIVED,
	VERDICT_NOT_REACHED,
	VERDICTS
};

#define EVIDENCE_SIZE 512
#define CAUSE_SIZE 256

/* It holds no pointer, because it passes from one process to another. */
struct outcome {
	enum verdict verdict;
	char evidence[EVIDENCE_SIZE]; /* may hold any bytes of the tool's */
	/*
	 * Two findings with one verdict have one cause if they share either of these. For a crash,
	 * they are its line of source, and its function together with the kind of exception.
	 */
	char site[CAUSE_SIZE], kind[CAUSE_SIZE];
	/* The tool misbehaved without meeting the fault, so another run may have disturbed it. */
	bool doubtful;
};

extern const char *const verdict_names[VERDICTS];

static inline bool verdict_is_finding(enum verdict verdict)
{
	return verdict < VERDICT_REPORTED;
}

/* Replaces the whole outcome. Returns true, for a judge to return in its turn. */
PRINTF(3, 4)
bool outcome_set(struct outcome *outcome, enum verdict verdict, const char *format, ...);

/* Puts "@prefix: " before the evidence. */
void outcome_prefix(struct outcome *outcome, const char *prefix);

#endif
