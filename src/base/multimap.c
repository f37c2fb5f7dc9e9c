/* A multimap is a map of id tables. A key is in the map only while its table has items. */
#include "base/multimap.h"

static void drop_if_empty(struct multimap *map, uint64_t key, struct id_table *table)
{
	if (table->len)
		return;
	map_remove(&map->tables, key);
	free(table);
	if (!map->tables.len)
		map_free(&map->tables);
}

int multimap_add(struct multimap *map, uint64_t key, uint32_t id, void *item)
{
	struct id_table *table = map_get(&map->tables, key);
	int ret;

	if (!table) {
		table = calloc(1, sizeof(*table));
		if (!table || map_put(&map->tables, key, table) < 0) {
			free(table);
			return -ENOMEM;
		}
	}
	ret = id_table_add(table, id, item);
	drop_if_empty(map, key, table);
	return ret;
}

void multimap_remove(struct multimap *map, uint64_t key, uint32_t id, const void *item)
{
	struct id_table *table = map_get(&map->tables, key);

	if (!table)
		return;
	id_table_remove(table, id, item);
	drop_if_empty(map, key, table);
}

void multimap_free(struct multimap *map)
{
	map_each(slot, &map->tables)
		id_table_free(slot->value);
	map_free_with_values(&map->tables);
}

const struct id_table *multimap_get(const struct multimap *map, uint64_t key)
{
	static const struct id_table empty;

	return map_get(&map->tables, key) ?: &empty;
}
