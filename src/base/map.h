/* A hash table from 64-bit keys to pointers that are never NULL. It starts as { 0 }. */
#ifndef BASE_MAP_H
#define BASE_MAP_H

#include "base/base.h"

struct map_slot {
	uint64_t key;
	void *value; /* NULL if the slot is free */
};

struct map {
	struct map_slot *slots;
	size_t len; /* how many slots are used */
	size_t room; /* how many slots there are */
};

/* Returns the value for @key, or NULL if there is none. */
void *map_get(const struct map *map, uint64_t key);

/* Adds or replaces the value for @key. Returns 0 or -ENOMEM. */
int map_put(struct map *map, uint64_t key, void *value);
void map_remove(struct map *map, uint64_t key);
void map_free(struct map *map);

/* Also passes each value to free(). */
void map_free_with_values(struct map *map);

/*
 * Searches a map whose keys are hashes, where a value whose hash is taken has the next free key.
 * The variable @key starts as the hash, and @matches is an expression that tests the value `it`.
 * Yields the value that matches, with @key set to its key; or NULL, with @key set to the key for a
 * new value. Never remove a value from such a map, because the gap would end later searches early.
 */
#define map_probe(map, type, key, matches)                     \
	({                                                     \
		type *it;                                      \
		while ((it = map_get(map, key)) && !(matches)) \
			(key)++;                               \
		it;                                            \
	})

/* Loops with @slot pointing to each used slot. The map must not change meanwhile. */
#define map_each(slot, map)                                                                   \
	for (struct map_slot *slot = (map)->slots; slot && slot < (map)->slots + (map)->room; \
	     slot++)                                                                          \
		if (slot->value)

static inline void map_free_auto(struct map *map)
{
	map_free(map);
}

#endif
