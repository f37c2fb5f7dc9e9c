/* Open addressing with linear probing. Removal shifts entries back, so there are no tombstones. */
#include "base/map.h"

static size_t home_of(const struct map *map, uint64_t key)
{
	key = (key ^ key >> 32) * 0x9e3779b97f4a7c15;
	return (key ^ key >> 29) & (map->room - 1);
}

static struct map_slot *slot_for(const struct map *map, uint64_t key)
{
	size_t i = home_of(map, key);

	while (map->slots[i].value && map->slots[i].key != key)
		i = (i + 1) & (map->room - 1);
	return &map->slots[i];
}

static int grow(struct map *map)
{
	struct map bigger = { .len = map->len, .room = MAX(map->room * 2, 16) };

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
	return map->len ? slot_for(map, key)->value : NULL;
}

int map_put(struct map *map, uint64_t key, void *value)
{
	struct map_slot *slot;

	if (map->len * 4 >= map->room * 3 && grow(map) < 0)
		return -ENOMEM;
	slot = slot_for(map, key);
	map->len += !slot->value;
	*slot = (struct map_slot){ key, value };
	return 0;
}

void map_remove(struct map *map, uint64_t key)
{
	size_t mask = map->room - 1, hole;

	if (!map_get(map, key))
		return;
	hole = slot_for(map, key) - map->slots;
	for (size_t i = (hole + 1) & mask; map->slots[i].value; i = (i + 1) & mask) {
		size_t home = home_of(map, map->slots[i].key);

		if (((i - home) & mask) >= ((i - hole) & mask)) {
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
