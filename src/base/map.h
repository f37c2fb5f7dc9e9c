/* A hash table from 64-bit keys to pointers that are never NULL. It starts as { 0 }. */
#ifndef BASE_MAP_H
#define BASE_MAP_H

#include "base/base.h"

struct map_slot {
	uint64_t key;
	void *value; /* NULL: free */
};

struct map {
	struct map_slot *slots;
	size_t len, room;
};

void *map_get(const struct map *map, uint64_t key);
int map_put(struct map *map, uint64_t key, void *value); /* replaces; 0 or -ENOMEM */
void map_remove(struct map *map, uint64_t key);
void map_free(struct map *map);
void map_free_with_values(struct map *map); /* for values from malloc() */

/*
 * Where @key is a hash that values may share: the value for which @matches, an expression of `it`,
 * holds, or NULL. @key is left at its key, or at the one that it would get. None may be removed.
 */
#define map_probe(map, type, key, matches)                     \
	({                                                     \
		type *it;                                      \
		while ((it = map_get(map, key)) && !(matches)) \
			(key)++;                               \
		it;                                            \
	})

/* Declares @slot as each used slot in turn. The map must not change meanwhile. */
#define map_each(slot, map)                                                                   \
	for (struct map_slot *slot = (map)->slots; slot && slot < (map)->slots + (map)->room; \
	     slot++)                                                                          \
		if (slot->value)

static inline void map_free_auto(struct map *map)
{
	map_free(map);
}

#endif
