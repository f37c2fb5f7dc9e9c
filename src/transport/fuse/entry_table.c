/* Each entry is in two lists: that of its id's bucket, and that of its region. */
#include "transport/fuse/entry_table.h"

#include "base/hash.h"

#define BLOCK_ENTRIES 256
#define BUCKETS_MIN 256

static struct entry *follow(const struct entry_table *table, uint32_t link)
{
	if (!link)
		return NULL;
	return &table->blocks.items[(link - 1) / BLOCK_ENTRIES][(link - 1) % BLOCK_ENTRIES];
}

static uint32_t *bucket_of(const struct entry_table *table, uint64_t id)
{
	return &table->buckets[hash_number(id) & (table->bucket_count - 1)];
}

struct entry *entry_table_find(const struct entry_table *table, uint64_t id)
{
	struct entry *entry = table->buckets ? follow(table, *bucket_of(table, id)) : NULL;

	while (entry && entry->id != id)
		entry = follow(table, entry->next_in_bucket);
	return entry;
}

static void put_in_bucket(struct entry_table *table, uint32_t link)
{
	struct entry *entry = follow(table, link);
	uint32_t *bucket = bucket_of(table, entry->id);

	entry->next_in_bucket = *bucket;
	*bucket = link;
}

/* No entry may be unused. */
static int double_buckets(struct entry_table *table)
{
	size_t count = MAX(2 * table->bucket_count, BUCKETS_MIN);
	uint32_t *buckets = calloc(count, sizeof(*buckets));

	if (!buckets)
		return -ENOMEM;
	free(table->buckets);
	table->buckets = buckets;
	table->bucket_count = count;
	for (uint32_t i = 0; i < table->count; i++)
		put_in_bucket(table, i + 1);
	return 0;
}

static int add_block(struct entry_table *table)
{
	AUTO(free) struct entry *block = calloc(BLOCK_ENTRIES, sizeof(*block));

	if (!block || vec_reserve(&table->blocks, 1) < 0)
		return -ENOMEM;
	return vec_push(&table->blocks, TAKE(block));
}

/* Makes sure that there is an unused entry. */
static int reserve_entry(struct entry_table *table)
{
	if (table->first_unused)
		return 0;
	if (table->count == UINT32_MAX)
		return -ENOMEM;
	if (table->count == table->bucket_count && double_buckets(table) < 0)
		return -ENOMEM;
	if (table->count == table->blocks.len * BLOCK_ENTRIES && add_block(table) < 0)
		return -ENOMEM;
	table->first_unused = ++table->count;
	return 0;
}

static struct entry_region *find_or_add_region(struct entry_table *table, uint32_t region)
{
	struct entry_region *list = map_get(&table->regions, region);

	if (list)
		return list;
	list = calloc(1, sizeof(*list));
	if (list && map_put(&table->regions, region, list) < 0)
		free(TAKE(list));
	return list;
}

struct entry *entry_table_add(struct entry_table *table, uint64_t id, uint32_t region,
			      const char *name)
{
	const char *copy = string_pool_hold(&table->names, name);
	struct entry_region *list = NULL;
	struct entry *entry;
	uint32_t link;

	if (copy && reserve_entry(table) == 0)
		list = find_or_add_region(table, region);
	if (!list) {
		string_pool_drop(&table->names, copy);
		return NULL;
	}
	link = table->first_unused;
	entry = follow(table, link);
	table->first_unused = entry->next_in_bucket;
	*entry = (struct entry){
		.id = id,
		.name = copy,
		.is_first_in_region = true,
		.region = region,
		.next_in_region = list->first,
	};
	put_in_bucket(table, link);
	if (list->first) {
		struct entry *second = follow(table, list->first);

		second->is_first_in_region = false;
		second->previous_in_region = link;
	}
	list->first = link;
	return entry;
}

static void take_from_region(struct entry_table *table, const struct entry *entry)
{
	struct entry *next = follow(table, entry->next_in_region);
	struct entry_region *list;

	if (!entry->is_first_in_region) {
		follow(table, entry->previous_in_region)->next_in_region = entry->next_in_region;
		if (next)
			next->previous_in_region = entry->previous_in_region;
		return;
	}
	list = map_get(&table->regions, entry->region);
	if (next) {
		next->is_first_in_region = true;
		next->region = entry->region;
		list->first = entry->next_in_region;
	} else {
		map_remove(&table->regions, entry->region);
		free(list);
	}
}

void entry_table_remove(struct entry_table *table, struct entry *entry)
{
	uint32_t *place = bucket_of(table, entry->id);
	uint32_t link;

	while (follow(table, *place) != entry)
		place = &follow(table, *place)->next_in_bucket;
	link = *place;
	*place = entry->next_in_bucket;
	take_from_region(table, entry);
	string_pool_drop(&table->names, entry->name);
	*entry = (struct entry){ .next_in_bucket = table->first_unused };
	table->first_unused = link;
}

int entry_table_rename(struct entry_table *table, struct entry *entry, const char *name)
{
	const char *copy = name ? string_pool_hold(&table->names, name) : NULL;

	if (name && !copy)
		return -ENOMEM;
	string_pool_drop(&table->names, entry->name);
	entry->name = copy;
	return 0;
}

struct entry *entry_table_first_in_region(const struct entry_table *table, uint32_t region)
{
	const struct entry_region *list = map_get(&table->regions, region);

	return list ? follow(table, list->first) : NULL;
}

struct entry *entry_table_next_in_region(const struct entry_table *table, const struct entry *entry)
{
	return follow(table, entry->next_in_region);
}

void entry_table_free(struct entry_table *table)
{
	vec_each(block, &table->blocks)
		free(*block);
	vec_free(&table->blocks);
	free(table->buckets);
	map_free_with_values(&table->regions);
	string_pool_free(&table->names);
	*table = (struct entry_table){ 0 };
}
