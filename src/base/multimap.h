/*
 * A map in which a key has any number of items, in the order of their ids. It starts as { 0 }, and
 * holds no memory while it is empty. If the keys are hashes, check each item that a key gives.
 */
#ifndef BASE_MULTIMAP_H
#define BASE_MULTIMAP_H

#include "base/id_table.h"
#include "base/map.h"

struct multimap {
	struct map tables;
};

/* Returns 0 or -ENOMEM. */
int multimap_add(struct multimap *map, uint64_t key, uint32_t id, void *item);

/* Does nothing unless @item is there. */
void multimap_remove(struct multimap *map, uint64_t key, uint32_t id, const void *item);
void multimap_free(struct multimap *map);

/* The items of @key. The table is empty if there are none. */
const struct id_table *multimap_get(const struct multimap *map, uint64_t key);

#endif
