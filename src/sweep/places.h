/*
 * Where a tool's output gives each counter. The tool is shown two rounds of `stamp`, and a place is
 * a number that follows its counter from one round to the next. It is found again by its
 * label. Several devices may share a label, so the order of the output does not matter.
 */
#ifndef SWEEP_PLACES_H
#define SWEEP_PLACES_H

#include "sweep/labels.h"
#include "sweep/outcome.h"

#define STAMP_ROUNDS 2 /* that are learnt from; a later round can be told from these */
#define COUNTER_NAME_SIZE 160

/* One counter. It holds no pointer, because it passes from one process to another. */
struct stamp {
	uint32_t adapter; /* its position among the world's adapters */
	char name[COUNTER_NAME_SIZE]; /* as `get` takes it: the target, a blank and the path */
	uint64_t values[STAMP_ROUNDS];
};

struct counter_place {
	const struct stamp *stamp;
	unsigned int scale; /* the tool multiplies the counter by this */
	uint64_t key; /* of its label */
	uint32_t first, at; /* the label's first token and the number, in the first round */
	uint32_t sharers; /* how many numbers have this label; all are counters of one name */
};

/* It starts as { 0 }. */
struct places {
	struct text outputs[STAMP_ROUNDS];
	struct notation notation;
	struct tokens tokens; /* of the first round */
	struct bag steady_words; /* those that both outputs have */
	VEC(struct stamp) stamps;
	VEC(struct counter_place) list;
	struct label_set labels; /* of the places */
	struct bag values[STAMP_ROUNDS]; /* the numbers that have those labels */
};

static inline double place_value(const struct counter_place *place, unsigned int round)
{
	return (double)place->stamp->values[round] * place->scale;
}

/* Call it with places->outputs filled. Returns 0 or -ENOMEM. */
int places_learn(struct places *places, const struct stamp *stamps, size_t count);
void places_free(struct places *places);

bool places_exist_for(const struct places *places, uint32_t adapter);

enum place_truth {
	PLACES_TRUE, /* no place has a wrong number; it may have none */
	PLACES_OLD, /* a place has the value of the round before */
	PLACES_FALSE,
};

/*
 * Judges the places of @adapter in @output, which was made in @round. A place may also hold one of
 * the values in @others. Returns an enum place_truth or -ENOMEM. Sets @outcome unless the places
 * are true.
 */
int places_judge(const struct places *places, uint32_t adapter, unsigned int round,
		 const struct tokens *output, const struct bag *others, struct outcome *outcome);

/*
 * Whether a place of @adapter has failed to follow in @output, which was made in a later round.
 * Returns 1 with @outcome set, 0, or -ENOMEM.
 */
int places_are_stuck(const struct places *places, uint32_t adapter, const struct tokens *output,
		     struct outcome *outcome);

#endif
