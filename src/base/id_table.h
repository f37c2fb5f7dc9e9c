/*
 * A table of pointers, never NULL, in the order of their 32-bit ids. It starts as { 0 }, and holds
 * no memory while it is empty. Adding and removing stay cheap anywhere in a table of millions.
 */
#ifndef BASE_ID_TABLE_H
#define BASE_ID_TABLE_H

#include "base/vec.h"

struct id_row {
	uint32_t id;
	void *item;
};

struct id_block {
	VEC(struct id_row) rows; /* never empty */
};

struct id_table {
	size_t len; /* how many items it holds */
	/* Most tables of a large host have one item, and so need no memory of their own. */
	union {
		VEC(struct id_block) blocks; /* unless @len is 1 */
		struct id_row only;
	};
};

/* A place in a table. It is valid until the table changes. */
struct id_cursor {
	const struct id_table *table;
	size_t block, row;
};

/* Puts @item before any others with the same @id. Returns 0 or -ENOMEM. */
int id_table_add(struct id_table *table, uint32_t id, void *item);

/* Does nothing unless the table holds @item under @id. */
void id_table_remove(struct id_table *table, uint32_t id, const void *item);
void id_table_free(struct id_table *table);

/* Returns NULL if no item has that id. */
void *id_table_get(const struct id_table *table, uint32_t id);

/* The place of the item at @position, counted from 0. */
struct id_cursor id_table_seek(const struct id_table *table, size_t position);

/* Returns the item at @cursor and moves on, or returns NULL at the end. */
void *id_cursor_next(struct id_cursor *cursor);

/* The item with @id, or else with the nearest id above it or below it; or NULL. */
void *id_table_at_least(const struct id_table *table, uint32_t id);
void *id_table_at_most(const struct id_table *table, uint32_t id);

/* Declares @item as each item in turn, a pointer to @type. The table must not change meanwhile. */
#define id_table_each(type, item, of)                                         \
	for (struct id_cursor item##_at = { .table = (of) }; item##_at.table; \
	     item##_at.table = NULL)                                          \
		for (type * (item); ((item) = id_cursor_next(&item##_at)) != NULL;)

#endif
