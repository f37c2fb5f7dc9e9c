/* The strings with one hash form a chain, whose first string is in the map. */
#include "base/string_pool.h"

#include "base/hash.h"

struct pooled_string {
	struct pooled_string *next;
	size_t users;
	char text[];
};

const char *string_pool_hold(struct string_pool *pool, const char *string)
{
	uint64_t key = hash_string(string);
	struct pooled_string *first = map_get(&pool->chains, key);
	struct pooled_string *pooled = first;
	size_t size;

	while (pooled && !same(pooled->text, string))
		pooled = pooled->next;
	if (pooled) {
		pooled->users++;
		return pooled->text;
	}

	size = strlen(string) + 1;
	pooled = malloc(sizeof(*pooled) + size);
	if (!pooled || map_put(&pool->chains, key, pooled) < 0) {
		free(pooled);
		return NULL;
	}
	pooled->next = first;
	pooled->users = 1;
	return memcpy(pooled->text, string, size);
}

void string_pool_drop(struct string_pool *pool, const char *copy)
{
	struct pooled_string *pooled, *before;
	uint64_t key;

	if (!copy)
		return;
	pooled = (struct pooled_string *)(copy - offsetof(struct pooled_string, text));
	if (--pooled->users > 0)
		return;

	key = hash_string(copy);
	before = map_get(&pool->chains, key);
	if (before == pooled) {
		/* The removal makes room, so putting the rest of the chain back cannot fail. */
		map_remove(&pool->chains, key);
		if (pooled->next)
			map_put(&pool->chains, key, pooled->next);
	} else {
		while (before->next != pooled)
			before = before->next;
		before->next = pooled->next;
	}
	free(pooled);
}

void string_pool_free(struct string_pool *pool)
{
	map_each(slot, &pool->chains) {
		for (struct pooled_string *pooled = slot->value, *next; pooled; pooled = next) {
			next = pooled->next;
			free(pooled);
		}
	}
	map_free(&pool->chains);
}
