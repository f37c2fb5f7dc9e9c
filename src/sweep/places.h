/*
 * Where a tool's output gives each counter. The tool is shown two rounds of `stamp`, and a place is
 * a number that follows its counter from one round to the next. It is found again by the tokens
 * before it.
 */
#ifndef SWEEP_PLACES_H
#define SWEEP_PLACES_H

#include "sweep/outcome.h"
#include "sweep/tokens.h"

#define STAMP_ROUNDS 2 /* that are learnt from; a later round can be told from these */
#define COUNTER_NAME_SIZE 160

/* One counter. It holds no pointer, because it passes from one process to another. */
struct stamp {
	uint32_t adapter; /* its position among the world's adapters */
	char name[COUNTER_NAME_SIZE]; /* as `get` takes it: the target, a blank and the path */
	uint64_t values[STAMP_ROUNDS];
};

struct counter_place {
	struct stamp stamp;
	unsigned int scale; /* the tool multiplies the counter by this */
	size_t at, context; /* its token in the first round, and how many before it identify it */
};

/* It starts as { 0 }. */
struct places {
	struct text outputs[STAMP_ROUNDS];
	struct tokens tokens[STAMP_ROUNDS];
	struct bag steady_words; /* those that both outputs have */
	bool grouped; /* the tool parts thousands by commas */
	VEC(struct counter_place) list;
};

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
 * the values in @others. Sets @outcome unless the places are true.
 */
enum place_truth places_judge(const struct places *places, uint32_t adapter, unsigned int round,
			      const struct tokens *output, const struct bag *others,
			      struct outcome *outcome);

/*
 * @output was made in a later round. Returns whether a place of @adapter has failed to follow, and
 * then sets @outcome.
 */
bool places_are_stuck(const struct places *places, uint32_t adapter, const struct tokens *output,
		      struct outcome *outcome);

#endif
