/* A port's tables: the keys `gids` and `pkeys`. */
#include "hostfile/loader.h"
#include "model/codes.h"

static int read_gid_value(struct loader *loader, const struct key *key, const struct doc *value,
			  void *field)
{
	if (expect(loader, value, DOC_TEXT, "a GID") < 0)
		return -EINVAL;
	if (value->len && parse_gid(value->text, field, loader->err) < 0)
		return error_locate(loader->err, -EINVAL, value->place);
	return 0;
}

const struct key gid_keys[] = {
	KEY("gid", struct rdmasim_gid, raw, read_gid_value),
	KEY("type", struct rdmasim_gid, roce_v2, read_either, .names = gid_type_names),
	KEY("netdev", struct rdmasim_gid, netdev, read_netdev_name),
	{ 0 },
};

/* A table is a list from slot 0, or a mapping from slots. Gives entry @i and its slot. */
static int table_entry(struct loader *loader, const struct doc *table, uint32_t i, uint32_t *slot,
		       const struct doc **value)
{
	static const struct key index = { "a table's index", .max = TABLE_SIZE_MAX - 1 };

	*slot = i;
	*value = table->kind == DOC_LIST ? table->items[i] : table->pairs[i].value;
	return table->kind == DOC_LIST ? 0 : read_u32(loader, &index, table->pairs[i].key, slot);
}

/* Checks the slots, and settles the table's size: as given, or just enough. */
static int size_table(struct loader *loader, const struct doc *port, const char *key,
		      const char *size_key, uint32_t *size, uint32_t *needed)
{
	const struct doc *table = doc_get(port, key), *value;
	uint8_t seen[TABLE_SIZE_MAX / 8] = { 0 };
	uint32_t slot;

	*needed = 0;
	if (!table)
		return 0;
	if (table->kind != DOC_LIST && expect(loader, table, DOC_MAP, key) < 0)
		return -EINVAL;
	if (table->len > TABLE_SIZE_MAX)
		return error_at(loader->err, table->place,
				"%s has more than the limit of %d entries", key, TABLE_SIZE_MAX);
	for (uint32_t i = 0; i < table->len; i++) {
		if (table_entry(loader, table, i, &slot, &value) < 0)
			return -EINVAL;
		if (isset(seen, slot))
			return error_at(loader->err, value->place, "slot %u of %s is repeated",
					slot, key);
		if (doc_get(port, size_key) && slot >= *size && value->kind != DOC_NULL)
			return error_at(loader->err, value->place,
					"slot %u is outside the %s of %u", slot, size_key, *size);
		setbit(seen, slot);
		*needed = MAX(*needed, slot + 1);
	}
	if (!doc_get(port, size_key))
		*size = *needed;
	return 0;
}

static int by_index(const void *a, const void *b)
{
	return (int)((const struct gid_slot *)a)->index - (int)((const struct gid_slot *)b)->index;
}

int load_gids(struct loader *loader, const struct doc *doc, struct port_config *port)
{
	const struct doc *table = doc_get(doc, "gids"), *value;
	uint32_t needed;
	int ret = size_table(loader, doc, "gids", "gid_table_size", &port->fixed.gid_table_size,
			     &needed);

	if (ret < 0 || !table)
		return ret;
	port->gids = arena_array(loader->keep, struct gid_slot, table->len);
	if (!port->gids)
		return loader_no_memory(loader);
	for (; ret == 0 && port->gid_count < table->len; port->gid_count++) {
		struct gid_slot *slot = &port->gids[port->gid_count];

		table_entry(loader, table, port->gid_count, &slot->index, &value);
		slot->gid.roce_v2 = port->fixed.protocol == RDMASIM_PROTOCOL_ROCE_V2;
		if (value->kind == DOC_MAP)
			ret = read_keys(loader, value, "a GID", gid_keys, NULL, &slot->gid);
		else if (value->kind != DOC_NULL)
			ret = read_gid_value(loader, NULL, value, slot->gid.raw);
	}
	qsort(port->gids, port->gid_count, sizeof(*port->gids), by_index);
	return ret;
}

int load_pkeys(struct loader *loader, const struct doc *doc, struct port_config *port)
{
	static const struct key key = { "a P_Key", .max = UINT16_MAX };
	const struct doc *table = doc_get(doc, "pkeys"), *value;
	int ret;

	if (!table)
		return 0;
	ret = size_table(loader, doc, "pkeys", "pkey_table_size", &port->fixed.pkey_table_size,
			 &port->pkey_count);
	if (ret < 0)
		return ret;
	port->pkeys = arena_array(loader->keep, uint16_t, port->pkey_count);
	if (!port->pkeys)
		return loader_no_memory(loader);
	for (uint32_t i = 0, slot; ret == 0 && i < table->len; i++) {
		uint32_t pkey = 0;

		table_entry(loader, table, i, &slot, &value);
		if (value->kind != DOC_NULL)
			ret = read_u32(loader, &key, value, &pkey);
		port->pkeys[slot] = pkey;
	}
	return ret;
}
