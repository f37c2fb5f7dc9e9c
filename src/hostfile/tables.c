/* A port's tables: the keys `gids` and `pkeys`. */
#include "hostfile/loader.h"

/* A table as it is written: a list that starts at slot 0, or a mapping from slots. */
struct table {
	const struct key *key;
	const struct doc *doc;
	const char *size_name; /* the key that gives its size */
	bool size_is_given;
	uint32_t slots_needed; /* its highest slot, plus 1 */
};

/* Gives the slot and the value of the entry that is written at @position. */
static int table_entry(struct loader *loader, const struct table *table, uint32_t position,
		       uint32_t *slot, const struct doc **value)
{
	const struct key index_key = {
		.name = "a table's index",
		.type = KEY_NUMBER,
		.max = table->key->max - 1,
	};
	uint64_t index;

	if (table->doc->kind == DOC_LIST) {
		*slot = position;
		*value = table->doc->items[position];
		return 0;
	}
	if (loader_read_integer(loader, &index_key, table->doc->pairs[position].key, &index) < 0)
		return -EINVAL;
	*slot = index;
	*value = table->doc->pairs[position].value;
	return 0;
}

static int check_slots(struct loader *loader, struct table *table, uint32_t size)
{
	uint8_t seen[TABLE_SIZE_MAX / NBBY] = { 0 };

	for (uint32_t i = 0; i < table->doc->len; i++) {
		const struct doc *value;
		uint32_t slot;

		if (table_entry(loader, table, i, &slot, &value) < 0)
			return -EINVAL;
		if (isset(seen, slot))
			return loader_error(loader, value->place, "slot %u of %s is repeated", slot,
					    table->key->name);
		if (table->size_is_given && slot >= size && value->kind != DOC_NULL)
			return loader_error(loader, value->place, "slot %u is outside the %s of %u",
					    slot, table->size_name, size);
		setbit(seen, slot);
		table->slots_needed = MAX(table->slots_needed, slot + 1);
	}
	return 0;
}

/* Checks the table @name of @port. Unless @size_name gave the @size, makes it just enough. */
static int open_table(struct loader *loader, const struct doc *port, const char *name,
		      const char *size_name, uint32_t *size, struct table *table)
{
	const struct key *key = key_find(KEYS_PORT, name);
	const struct doc *doc = doc_get(port, name);

	*table = (struct table){
		.key = key,
		.doc = doc,
		.size_name = size_name,
		.size_is_given = doc_get(port, size_name) != NULL,
	};
	if (doc->kind != DOC_LIST && loader_expect(loader, doc, DOC_MAP, name) < 0)
		return -EINVAL;
	if (doc->len > key->max)
		return loader_error(loader, doc->place,
				    "%s has more than the limit of %" PRIu64 " entries", name,
				    key->max);
	if (check_slots(loader, table, *size) < 0)
		return -EINVAL;
	if (!table->size_is_given)
		*size = table->slots_needed;
	return 0;
}

static int read_gid_entry(struct loader *loader, const struct doc *value, uint32_t protocol,
			  struct rdmasim_gid *gid)
{
	key_set_defaults(KEYS_GID, gid);
	gid->roce_v2 = protocol == RDMASIM_PROTOCOL_ROCE_V2;
	if (value->kind == DOC_NULL)
		return 0;
	if (value->kind == DOC_MAP)
		return loader_read_keys(loader, value, "a GID", KEYS_GID, gid);
	return loader_read_gid(loader, value, gid->raw);
}

static int compare_gid_slots(const void *a, const void *b)
{
	const struct gid_slot *first = a, *second = b;

	return (int)first->index - (int)second->index;
}

int loader_load_gids(struct loader *loader, const struct doc *doc, struct port_config *port)
{
	uint32_t *size = &port->fixed.gid_table_size;
	struct table table;

	if (!doc_get(doc, "gids"))
		return 0;
	if (open_table(loader, doc, "gids", "gid_table_size", size, &table) < 0)
		return -EINVAL;
	port->gid_count = table.doc->len;
	port->gids = arena_array(loader->keep, struct gid_slot, port->gid_count);
	if (!port->gids)
		return loader_no_memory(loader);
	for (uint32_t i = 0; i < port->gid_count; i++) {
		struct gid_slot *slot = &port->gids[i];
		const struct doc *value;

		if (table_entry(loader, &table, i, &slot->index, &value) < 0)
			return -EINVAL;
		if (read_gid_entry(loader, value, port->fixed.protocol, &slot->gid) < 0)
			return -EINVAL;
	}
	qsort(port->gids, port->gid_count, sizeof(*port->gids), compare_gid_slots);
	return 0;
}

int loader_load_pkeys(struct loader *loader, const struct doc *doc, struct port_config *port)
{
	uint32_t *size = &port->fixed.pkey_table_size;
	struct table table;

	if (!doc_get(doc, "pkeys"))
		return 0;
	if (open_table(loader, doc, "pkeys", "pkey_table_size", size, &table) < 0)
		return -EINVAL;
	port->pkey_count = table.slots_needed;
	port->pkeys = arena_array(loader->keep, uint16_t, port->pkey_count);
	if (!port->pkeys)
		return loader_no_memory(loader);
	for (uint32_t i = 0; i < table.doc->len; i++) {
		const struct doc *value;
		uint32_t slot;
		uint64_t pkey;

		if (table_entry(loader, &table, i, &slot, &value) < 0)
			return -EINVAL;
		if (value->kind == DOC_NULL)
			continue;
		if (loader_read_integer(loader, table.key->item, value, &pkey) < 0)
			return -EINVAL;
		port->pkeys[slot] = pkey;
	}
	return 0;
}
