/* What every healthy output of a tool has. All that differs between them is noise. */
#ifndef SWEEP_USUAL_H
#define SWEEP_USUAL_H

#include "sweep/outcome.h"
#include "sweep/tokens.h"

/* It starts as { 0 }. */
struct usual {
	struct text sample; /* the first healthy output */
	struct tokens tokens; /* of the sample */
	struct bag words;
	struct bag fields; /* those that always have the same numbers, hashed with these */
};

/* Takes one more healthy output into account. Returns 0 or -ENOMEM. */
int usual_learn(struct usual *usual, const char *output);
void usual_free(struct usual *usual);

/*
 * Whether @output is as the healthy ones were, after a fault on @device. It may have gained text,
 * and its numbers may have grown, as those of errors do. Returns 1, 0 with @outcome set to
 * `not-recovered`, or -ENOMEM.
 */
int usual_is_back(const struct usual *usual, const char *output, const char *device,
		  struct outcome *outcome);

#endif
