/*
 * The record of accesses. Adapters mostly have the same paths, so the world keeps one copy of each
 * name, and a record is sorted by the address of that copy.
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

static unsigned __int128 sort_key(const struct access *access)
{
	return (unsigned __int128)(uintptr_t)access->name << 64 | (uint64_t)access->kind << 32 |
		access->port;
}

void accesses_add(struct adapter *adapter, enum access_kind kind, uint32_t port, const char *name,
		  uint64_t uses)
{
	struct accesses *accesses = &adapter->accesses;
	struct access access = {
		.name = shared_name(adapter->world, name),
		.count = uses,
		.kind = kind,
		.port = port,
	};
	unsigned __int128 key = sort_key(&access);
	size_t position = vec_lower_bound(&accesses->all, sort_key(it), key);

	if (position < accesses->all.len && sort_key(&accesses->all.items[position]) == key)
		accesses->all.items[position].count += uses;
	else if (access.name)
		vec_insert(&accesses->all, position, access);
}

void accesses_clear(struct accesses *accesses)
{
	vec_free(&accesses->all);
}
