/* A bag of hashes, in which a hash may be several times. It starts as { 0 }. */
#ifndef SWEEP_BAG_H
#define SWEEP_BAG_H

#include "base/vec.h"

struct bag {
	VEC(uint64_t) hashes;
};

/* Call it after pushing hashes, and before the functions below. */
void bag_sort(struct bag *bag);

size_t bag_count(const struct bag *bag, uint64_t hash);

/* Keeps each hash only as often as @other has it too. */
void bag_keep_common(struct bag *bag, const struct bag *other);

static inline void bag_free_auto(struct bag *bag)
{
	vec_free(&bag->hashes);
}

#endif
