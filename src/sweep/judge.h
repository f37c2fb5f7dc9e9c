/*
 * The judges that every kind of trial uses. Those that return an int give 1 when they have set the
 * trial's outcome, 0 when they have found nothing, or a negative errno.
 */
#ifndef SWEEP_JUDGE_H
#define SWEEP_JUDGE_H

#include "sweep/stage.h"

/* Replaces @out by the speaker's standard output and error, as plain text. */
int judge_read(struct stage *stage, struct speaker *speaker, struct text *out);

/* Looks at what the tool has printed, and at its status if it has ended. */
int judge_crash(struct stage *stage);

int judge_lost_devices(struct stage *stage, const struct speaker *speaker, const char *output);

/* Returns an enum place_truth or a negative errno. Sets @outcome unless the places are true. */
int judge_values(struct stage *stage, const char *output, unsigned int round,
		 struct outcome *outcome);

/* Gives the user's check the speaker's standard output. @one has the fault in place, or is NULL. */
int judge_by_check(struct stage *stage, const struct speaker *speaker,
		   const struct sweep_case *one);

/* Sets the outcome to @verdict, with how the speaker has ended and its last words. Returns 1. */
int judge_ending(struct stage *stage, enum verdict verdict, const char *who,
		 const struct speaker *speaker);

/* Sets the outcome `hung`. Returns 1. */
int judge_hung(struct stage *stage, const char *who, uint64_t timeout);

/* Sets the outcome of a trial in which no judge has found anything. */
void judge_survived(struct stage *stage);

/* The last word on a case: what the tool does without meeting the fault is no finding. */
void judge_reach(struct stage *stage);

#endif
