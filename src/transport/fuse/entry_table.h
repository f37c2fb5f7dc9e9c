/*
 * The table of the names that the kernel has cached, by their nodes' ids and by their regions. A
 * large host has tens of thousands, so the entries lie in blocks, and share their names. The table
 * starts as { 0 }.
 */
#ifndef TRANSPORT_FUSE_ENTRY_TABLE_H
#define TRANSPORT_FUSE_ENTRY_TABLE_H

#include "base/string_pool.h"
#include "base/vec.h"

struct entry {
	uint64_t id, dir;
	const char *name; /* NULL once the name has been invalidated */
	uint64_t lookups : 46; /* the kernel's references to the node; each lookup adds one */
	uint64_t mode : 16;
	bool uncached : 1; /* the kernel asks again whenever it meets the name */
	bool is_first_in_region : 1; /* the table's own */
	uint32_t size;

	/* These are the table's own too. A link is an entry's number, from 1, or 0 for none. */
	uint32_t next_in_bucket, next_in_region;
	union {
		uint32_t region; /* if is_first_in_region */
		uint32_t previous_in_region;
	};
};

struct entry_region {
	uint32_t first; /* never 0 */
};

struct entry_table {
	VEC(struct entry *) blocks;
	uint32_t count; /* of the entries in the blocks that are in use, or have been */
	uint32_t first_unused; /* the unused entries are linked by next_in_bucket */
	uint32_t *buckets;
	size_t bucket_count; /* a power of two, and at least @count */
	struct map regions; /* of struct entry_region, for each region that has entries */
	struct string_pool names;
};

/* Returns NULL if there is no entry for @id. */
struct entry *entry_table_find(const struct entry_table *table, uint64_t id);

/* Adds an entry for @id, which has none yet. Returns NULL if memory is short. */
struct entry *entry_table_add(struct entry_table *table, uint64_t id, uint32_t region,
			      const char *name);
void entry_table_remove(struct entry_table *table, struct entry *entry);

/* Returns 0 or -ENOMEM. A @name of NULL cannot fail. */
int entry_table_rename(struct entry_table *table, struct entry *entry, const char *name);

/* The entries of a region, newest first. Each returns NULL at the end. */
struct entry *entry_table_first_in_region(const struct entry_table *table, uint32_t region);
struct entry *entry_table_next_in_region(const struct entry_table *table,
					 const struct entry *entry);

void entry_table_free(struct entry_table *table);

#endif
