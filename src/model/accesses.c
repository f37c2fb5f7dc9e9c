/*
 * The record of accesses. Adapters mostly have the same paths, so the world keeps one copy of each
 * name.
 */
#include "model/accesses.h"

#include "base/text.h"
#include "model/adapter.h"

/* A table grows in small steps, because a large host has a thousand of much the same size. */
#define GROWTH_DIVISOR 4
#define GROWTH_SLOTS_MIN 8

_Static_assert(PORTS_MAX < BIT(12), "the number of a port fits into struct access");

/* Returns the world's copy of @name, or NULL if memory is short. */
static const char *shared_name(struct world *world, const char *name)
{
	uint64_t key = hash_string(name);
	char *copy = map_probe(&world->access_names, char, key, same(it, name));

	if (copy)
		return copy;
	copy = strdup(name);
	if (copy && map_put(&world->access_names, key, copy) < 0)
		free(TAKE(copy));
	return copy;
}

static bool is_same_use(const struct access *a, const struct access *b)
{
	return a->kind == b->kind && a->port == b->port && same(a->name, b->name);
}

/* The slot that holds @used, or else the free slot where it belongs. The table has a free slot. */
static struct access *slot_for(const struct accesses *accesses, const struct access *used)
{
	uint64_t key = hash_string(used->name) ^
		((uint64_t)used->kind << 48 | (uint64_t)used->port << 32);
	size_t i = hash_number(key) % accesses->room;

	while (accesses->slots[i].name && !is_same_use(&accesses->slots[i], used))
		i = (i + 1) % accesses->room;
	return &accesses->slots[i];
}

static int reserve_slot(struct accesses *accesses)
{
	bool seven_eighths_full = (accesses->len + 1) * 8 > accesses->room * 7;
	struct accesses bigger = *accesses;

	if (accesses->slots && !seven_eighths_full)
		return 0;
	bigger.room += MAX(accesses->room / GROWTH_DIVISOR, GROWTH_SLOTS_MIN);
	bigger.slots = calloc(bigger.room, sizeof(*bigger.slots));
	if (!bigger.slots)
		return -ENOMEM;
	each_access(used, accesses)
		*slot_for(&bigger, used) = *used;
	free(accesses->slots);
	*accesses = bigger;
	return 0;
}

void accesses_add(struct world *world, struct accesses *accesses, struct access used)
{
	struct access *known = accesses->slots ? slot_for(accesses, &used) : NULL;

	if (known && known->name) {
		known->count += used.count;
		return;
	}
	if (used.kind == ACCESS_MISSING && accesses->missing == MISSING_PATHS_MAX)
		return;
	used.name = shared_name(world, used.name);
	if (!used.name || reserve_slot(accesses) < 0)
		return;
	*slot_for(accesses, &used) = used;
	accesses->len++;
	if (used.kind == ACCESS_MISSING)
		accesses->missing++;
}

void accesses_clear(struct accesses *accesses)
{
	free(accesses->slots);
	*accesses = (struct accesses){ 0 };
}

void accesses_reset(struct world *world)
{
	vec_each(adapter, &world->adapters)
		accesses_clear(&(*adapter)->accesses);
	accesses_clear(&world->accesses);
	map_free_with_values(&world->access_names);
}
