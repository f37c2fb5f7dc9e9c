/*
 * The record of accesses. Adapters mostly have the same paths, so the world keeps one copy of each
 * name.
 */
#include "model/accesses.h"

#include "base/text.h"
#include "model/adapter.h"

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

void accesses_add(struct world *world, struct accesses *accesses, struct access used)
{
	uint64_t key = hash_string(used.name) ^
		((uint64_t)used.kind << 48 | (uint64_t)used.port << 32);
	struct access *known =
		map_probe(&accesses->all, struct access, key, is_same_use(it, &used));
	AUTO(free) struct access *added = NULL;

	if (known) {
		known->count += used.count;
		return;
	}
	if (used.kind == ACCESS_MISSING && accesses->missing == MISSING_PATHS_MAX)
		return;
	used.name = shared_name(world, used.name);
	added = malloc(sizeof(*added));
	if (!used.name || !added || map_put(&accesses->all, key, added) < 0)
		return;
	*TAKE(added) = used;
	if (used.kind == ACCESS_MISSING)
		accesses->missing++;
}

void accesses_clear(struct accesses *accesses)
{
	map_free_with_values(&accesses->all);
	accesses->missing = 0;
}

void accesses_reset(struct world *world)
{
	vec_each(adapter, &world->adapters)
		accesses_clear(&(*adapter)->accesses);
	accesses_clear(&world->accesses);
	map_free_with_values(&world->access_names);
}
