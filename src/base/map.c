/*
 * The map uses open addressing with linear probing: an entry lies in the first free slot at or
 * after its home slot. Removal moves later entries back, so there are no tombstones. The number of
 * slots is a power of two, and some slots are always free.
 */
#include "base/map.h"

#include "base/hash.h"

#define SLOTS_MIN 16

static size_t wrap(const struct map *map, size_t index)
{
	return index & (map->room - 1);
}

static size_t home_of(const struct map *map, uint64_t key)
{
	return wrap(map, hash_number(key));
}

/* Returns the slot that holds @key, or else the free slot where @key belongs. */
static struct map_slot *slot_for(const struct map *map, uint64_t key)
{
	size_t i = home_of(map, key);

	while (map->slots[i].value && map->slots[i].key != key)
		i = wrap(map, i + 1);
	return &map->slots[i];
}

static int grow(struct map *map)
{
	struct map bigger = { .len = map->len, .room = MAX(map->room * 2, SLOTS_MIN) };

	bigger.slots = calloc(bigger.room, sizeof(*bigger.slots));
	if (!bigger.slots)
		return -ENOMEM;
	map_each(slot, map)
		*slot_for(&bigger, slot->key) = *slot;
	free(map->slots);
	*map = bigger;
	return 0;
}

void *map_get(const struct map *map, uint64_t key)
{
	if (map->len == 0)
		return NULL;
	return slot_for(map, key)->value;
}

int map_put(struct map *map, uint64_t key, void *value)
{
	bool three_quarters_full = map->len * 4 >= map->room * 3;
	struct map_slot *slot;

	if (three_quarters_full && grow(map) < 0)
		return -ENOMEM;
	slot = slot_for(map, key);
	if (!slot->value)
		map->len++;
	*slot = (struct map_slot){ .key = key, .value = value };
	return 0;
}

void map_remove(struct map *map, uint64_t key)
{
	size_t hole;

	if (!map_get(map, key))
		return;

	/* A search stops at a free slot, so any entry whose search crosses the hole moves. */
	hole = slot_for(map, key) - map->slots;
	for (size_t i = wrap(map, hole + 1); map->slots[i].value; i = wrap(map, i + 1)) {
		size_t steps_from_home = wrap(map, i - home_of(map, map->slots[i].key));
		size_t steps_from_hole = wrap(map, i - hole);

		if (steps_from_home >= steps_from_hole) {
			map->slots[hole] = map->slots[i];
			hole = i;
		}
	}
	map->slots[hole].value = NULL;
	map->len--;
}

void map_free(struct map *map)
{
	free(map->slots);
	*map = (struct map){ 0 };
}

void map_free_with_values(struct map *map)
{
	map_each(slot, map)
		free(slot->value);
	map_free(map);
}
