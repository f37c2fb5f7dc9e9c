/*
 * The rows of a table are one sorted list, cut into blocks. A change moves the rows of one block
 * only. A block that is full is split, and one that is empty is dropped. A table of one row has
 * no blocks, and to a cursor that row is block 0.
 */
#include "base/id_table.h"

#define BLOCK_ROWS_MAX 512

static uint32_t last_id(const struct id_block *block)
{
	return block->rows.items[block->rows.len - 1].id;
}

/* The place of the first row whose id is at least @id. Its block is past the last if none is. */
static struct id_cursor find(const struct id_table *table, uint32_t id)
{
	struct id_cursor at = { .table = table };

	if (table->len == 1) {
		at.block = id <= table->only.id ? 0 : 1;
		return at;
	}
	at.block = vec_lower_bound(&table->blocks, last_id(it), id);
	if (at.block < table->blocks.len)
		at.row = vec_lower_bound(&table->blocks.items[at.block].rows, it->id, id);
	return at;
}

static const struct id_row *row_at(const struct id_cursor *at)
{
	if (at->table->len == 1)
		return at->block == 0 ? &at->table->only : NULL;
	if (at->block >= at->table->blocks.len)
		return NULL;
	return &at->table->blocks.items[at->block].rows.items[at->row];
}

/* Inserts a block with a copy of @count rows before the block at @position. */
static int add_block(struct id_table *table, size_t position, const struct id_row *rows,
		     size_t count)
{
	struct id_block block = { 0 };

	if (vec_reserve(&block.rows, count + 1) < 0)
		return -ENOMEM;
	memcpy(block.rows.items, rows, count * sizeof(*rows));
	block.rows.len = count;
	if (vec_insert(&table->blocks, position, block) == 0)
		return 0;
	vec_free(&block.rows);
	return -ENOMEM;
}

/* Most rows come in order, so the last block is filled to the brim rather than split. */
static int append(struct id_table *table, struct id_row row)
{
	size_t count = table->blocks.len;

	if (count > 0 && table->blocks.items[count - 1].rows.len < BLOCK_ROWS_MAX)
		return vec_push(&table->blocks.items[count - 1].rows, row);
	return add_block(table, count, &row, 1);
}

static int insert(struct id_table *table, struct id_cursor at, struct id_row row)
{
	const struct id_block *block = &table->blocks.items[at.block];
	const size_t half = BLOCK_ROWS_MAX / 2;

	if (block->rows.len == BLOCK_ROWS_MAX) {
		if (add_block(table, at.block + 1, block->rows.items + half, half) < 0)
			return -ENOMEM;
		table->blocks.items[at.block].rows.len = half;
		at = find(table, row.id);
	}
	return vec_insert(&table->blocks.items[at.block].rows, at.row, row);
}

static int add_second(struct id_table *table, struct id_row row)
{
	bool goes_first = row.id <= table->only.id;
	const struct id_row rows[] = { goes_first ? row : table->only,
				       goes_first ? table->only : row };
	struct id_table pair = { .len = 2 };

	if (add_block(&pair, 0, rows, 2) < 0)
		return -ENOMEM;
	*table = pair;
	return 0;
}

int id_table_add(struct id_table *table, uint32_t id, void *item)
{
	const struct id_row row = { .id = id, .item = item };
	struct id_cursor at;
	int ret;

	if (table->len == 0) {
		*table = (struct id_table){ .len = 1, .only = row };
		return 0;
	}
	if (table->len == 1)
		return add_second(table, row);
	at = find(table, id);
	ret = row_at(&at) ? insert(table, at, row) : append(table, row);
	if (ret == 0)
		table->len++;
	return ret;
}

void id_table_remove(struct id_table *table, uint32_t id, const void *item)
{
	struct id_cursor at = find(table, id);
	const struct id_row *row;
	struct id_block *block;

	while ((row = row_at(&at)) && row->id == id && row->item != item)
		id_cursor_next(&at);
	if (!row || row->id != id)
		return;

	if (table->len == 1) {
		id_table_free(table);
		return;
	}
	block = &table->blocks.items[at.block];
	vec_remove(&block->rows, at.row);
	if (!block->rows.len) {
		vec_free(&block->rows);
		vec_remove(&table->blocks, at.block);
	}
	if (table->len == 2) {
		const struct id_row left = table->blocks.items[0].rows.items[0];

		id_table_free(table);
		*table = (struct id_table){ .len = 1, .only = left };
	} else {
		table->len--;
	}
}

void id_table_free(struct id_table *table)
{
	if (table->len > 1) {
		vec_each(block, &table->blocks)
			vec_free(&block->rows);
		vec_free(&table->blocks);
	}
	memset(table, 0, sizeof(*table));
}

void *id_table_get(const struct id_table *table, uint32_t id)
{
	struct id_cursor at = find(table, id);
	const struct id_row *row = row_at(&at);

	return row && row->id == id ? row->item : NULL;
}

void *id_table_at_least(const struct id_table *table, uint32_t id)
{
	struct id_cursor at = find(table, id);

	return id_cursor_next(&at);
}

void *id_table_at_most(const struct id_table *table, uint32_t id)
{
	struct id_cursor at = find(table, id);
	const struct id_row *row = row_at(&at);

	if (row && row->id == id)
		return row->item;
	if (at.row == 0 && at.block == 0)
		return NULL;
	if (table->len == 1)
		return table->only.item;
	if (at.row == 0) {
		at.block--;
		at.row = table->blocks.items[at.block].rows.len;
	}
	return table->blocks.items[at.block].rows.items[at.row - 1].item;
}

struct id_cursor id_table_seek(const struct id_table *table, size_t position)
{
	struct id_cursor at = { .table = table, .row = position };

	if (table->len == 1)
		return (struct id_cursor){ .table = table, .block = position };
	while (at.block < table->blocks.len && at.row >= table->blocks.items[at.block].rows.len) {
		at.row -= table->blocks.items[at.block].rows.len;
		at.block++;
	}
	return at;
}

void *id_cursor_next(struct id_cursor *cursor)
{
	const struct id_row *row = row_at(cursor);

	if (!row)
		return NULL;
	cursor->row++;
	if (cursor->table->len == 1 ||
	    cursor->row == cursor->table->blocks.items[cursor->block].rows.len) {
		cursor->block++;
		cursor->row = 0;
	}
	return row->item;
}
