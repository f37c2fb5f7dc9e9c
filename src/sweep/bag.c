/* A bag is a sorted array. */
#include "sweep/bag.h"

static int compare_hashes(const void *left, const void *right)
{
	const uint64_t *a = left, *b = right;

	if (*a == *b)
		return 0;
	return *a < *b ? -1 : 1;
}

void bag_sort(struct bag *bag)
{
	if (bag->hashes.len > 0)
		qsort(bag->hashes.items, bag->hashes.len, sizeof(uint64_t), compare_hashes);
}

size_t bag_count(const struct bag *bag, uint64_t hash)
{
	size_t first = vec_lower_bound(&bag->hashes, *it, hash);

	if (hash == UINT64_MAX)
		return bag->hashes.len - first;
	return vec_lower_bound(&bag->hashes, *it, hash + 1) - first;
}

void bag_keep_common(struct bag *bag, const struct bag *other)
{
	size_t kept = 0, at = 0;

	vec_each(hash, &bag->hashes) {
		while (at < other->hashes.len && other->hashes.items[at] < *hash)
			at++;
		if (at == other->hashes.len || other->hashes.items[at] != *hash)
			continue;
		bag->hashes.items[kept++] = *hash;
		at++;
	}
	bag->hashes.len = kept;
}
