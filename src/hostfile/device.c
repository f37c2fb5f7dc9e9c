/* The entries of `devices`, each over its model. */
#include "base/names.h"
#include "base/suggest.h"
#include "hostfile/loader.h"
#include "model/codes.h"

static int read_node_type(struct loader *loader, const struct key *key, const struct doc *value,
			  void *field)
{
	if (expect(loader, value, DOC_TEXT, key->name) < 0)
		return -EINVAL;
	if (code_parse(value->text, node_type_names, field, loader->err) < 0)
		return bad_value(loader, value, key->name);
	return 0;
}

static int read_node_desc(struct loader *loader, const struct key *key, const struct doc *value,
			  void *field)
{
	const char *text = NULL;
	int ret = read_string(loader, key, value, &text);

	if (ret == 0)
		memcpy(field, text, value->len);
	return ret;
}

static int read_link_type(struct loader *loader, const struct key *key, const struct doc *value,
			  void *field)
{
	static const struct named types[] = { { "rxe", 0 }, { "siw", 1 }, { 0 } };
	const struct key named = { key->name, .names = types };
	uint32_t type = 0;
	int ret = read_name(loader, &named, value, &type);

	*(const char **)field = types[type].name;
	return ret;
}

#define DEVICE_KEY(name, ...) KEY(name, struct device_config, __VA_ARGS__)
const struct key device_keys[] = {
	DEVICE_KEY("node_type", attr.node_type, read_node_type),
	DEVICE_KEY("node_guid", attr.node_guid, read_guid),
	DEVICE_KEY("sys_image_guid", attr.sys_image_guid, read_guid),
	DEVICE_KEY("node_desc", attr.node_desc, read_node_desc, .max = RDMASIM_NODE_DESC_SIZE),
	DEVICE_KEY("fw_ver", attr.fw_ver, read_string, .max = RDMASIM_FW_VER_SIZE - 1),
	DEVICE_KEY("hca_type", attr.hca_type, read_string, .max = LABEL_LENGTH_MAX),
	DEVICE_KEY("hw_rev", attr.hw_rev, read_string, .max = LABEL_LENGTH_MAX),
	DEVICE_KEY("board_id", attr.board_id, read_string, .max = LABEL_LENGTH_MAX),
	DEVICE_KEY("vendor_id", attr.vendor_id, read_u32, .max = 0xffffff),
	DEVICE_KEY("device_id", attr.device_id, read_u32, .max = UINT16_MAX),
	DEVICE_KEY("device_cap_flags", attr.cap_flags, read_u64),
	DEVICE_KEY("driver_id", attr.driver_id, read_u32),
	DEVICE_KEY("uverbs_abi", attr.uverbs_abi, read_u32),
	DEVICE_KEY("pma", attr.pma, read_name, .names = pma_kind_names),
	DEVICE_KEY("features", attr.features, read_flags, .names = feature_names),
	DEVICE_KEY("link_type", link_type, read_link_type),
	{ .name = "files", .read = read_files },
	{ .name = "model" },
	{ .name = "driver" },
	{ .name = "name" },
	{ .name = "count" },
	{ .name = "firmware" },
	{ .name = "pci" },
	{ .name = "ports" },
	{ .name = "hw_counters" },
	{ .name = "optional_counters" },
	{ .name = "lifespan" },
	{ 0 },
};

const struct builtin *builtin_find(const struct builtin *table, const char *what, const char *name,
				   struct rdmasim_error *err)
{
	struct suggestion suggestion = { .typed = name };

	for (const struct builtin *row = table; row->name; row++)
		if (same_word(row->name, name))
			return row;
	for (const struct builtin *row = table; row->name; row++)
		suggestion_offer(&suggestion, row->name);
	suggestion_error(&suggestion, what, err);
	return NULL;
}

static int load_model(struct loader *loader, const struct doc *name, struct entry *entry,
		      const struct doc **model)
{
	const struct builtin *builtin;
	int ret;

	if (expect(loader, name, DOC_TEXT, "model") < 0)
		return -EINVAL;
	builtin = builtin_find(builtin_models, "model", name->text, loader->err);
	if (!builtin)
		return error_locate(loader->err, -EINVAL, name->place);
	entry->config.model = builtin->name;
	*model = map_get(&loader->models, builtin - builtin_models);
	if (*model)
		return 0;
	ret = doc_parse(&loader->scratch, builtin->file, builtin->text, model, loader->err);
	if (ret == 0 && map_put(&loader->models, builtin - builtin_models, (void *)*model) < 0)
		return loader_no_memory(loader);
	return ret;
}

static int load_driver(struct loader *loader, struct entry *entry)
{
	const struct doc *name = doc_get(entry->doc, "driver");
	struct suggestion suggestion = { 0 };

	if (!name)
		return error_at(loader->err, entry->doc->place,
				"a device needs a 'model' or a 'driver'; `rdmasim models` lists "
				"the models");
	if (expect(loader, name, DOC_TEXT, "driver") < 0)
		return -EINVAL;
	entry->config.driver = host_find_driver(loader->host, name->text);
	if (entry->config.driver)
		return 0;
	suggestion.typed = name->text;
	vec_each(driver, &loader->host->drivers)
		suggestion_offer(&suggestion, (*driver)->name);
	return unknown_word(loader, name, "driver", &suggestion);
}

/* A capability is true, false, or `ethernet`: true only where the first port is Ethernet. */
static int set_capability(struct loader *loader, const struct doc_pair *pair,
			  struct device_config *config)
{
	const struct rdmasim_capability *table = config->driver->firmware;
	struct suggestion suggestion = { .typed = pair->key->text };
	const struct doc *value = pair->value;
	unsigned int i = 0;
	bool on;

	for (; table && table[i].name && strcasecmp(table[i].name, pair->key->text) != 0; i++)
		suggestion_offer(&suggestion, table[i].name);
	if (!table || !table[i].name)
		return unknown_word(loader, pair->key, "firmware capability", &suggestion);
	if (value->kind == DOC_NULL)
		return 0;
	if (expect(loader, value, DOC_TEXT, table[i].name) < 0)
		return -EINVAL;
	on = protocol_is_ethernet(config->ports[0].fixed.protocol);
	if (!same_word(value->text, "ethernet") && parse_bool(value->text, &on, loader->err) < 0)
		return bad_value(loader, value, table[i].name);
	config->firmware = (config->firmware & ~(UINT64_C(1) << i)) | (uint64_t)on << i;
	return 0;
}

static int load_firmware(struct loader *loader, struct entry *entry)
{
	struct device_config *config = &entry->config;
	const struct rdmasim_capability *table = config->driver->firmware;
	const struct doc *firmware = doc_get(entry->doc, "firmware");
	int ret = firmware ? expect(loader, firmware, DOC_MAP, "firmware") : 0;

	for (unsigned int i = 0; table && table[i].name; i++)
		config->firmware |= (uint64_t)table[i].on << i;
	for (uint32_t i = 0; firmware && ret == 0 && i < firmware->len; i++)
		ret = set_capability(loader, &firmware->pairs[i], config);
	entry->name_pattern = config->driver->name_pattern;
	for (unsigned int i = 0; table && table[i].name; i++)
		if (table[i].name_pattern && (config->firmware >> i & 1))
			entry->name_pattern = table[i].name_pattern;
	return ret;
}

static int load_name(struct loader *loader, struct entry *entry)
{
	static const struct key count_key = { "count", .max = DEVICES_MAX };
	const struct doc *name = doc_get(entry->doc, "name"), *count = doc_get(entry->doc, "count");

	entry->count = 1;
	if (count && read_u32(loader, &count_key, count, &entry->count) < 0)
		return -EINVAL;
	if (!name)
		return 0;
	if (check_name(loader, name, "a device's name", DEVICE_NAME_SIZE - 1) < 0)
		return -EINVAL;
	if (entry->count > 1 && !strstr(name->text, "%d"))
		return error_at(loader->err, name->place,
				"with count, a name needs a %%d, as in '%.40s%%d'", name->text);
	entry->name_pattern = name->text;
	return 0;
}

static bool mentions_pma(const struct entry *entry)
{
	for (uint32_t i = 0; i < entry->config.port_count; i++) {
		const struct port_config *port = &entry->config.ports[i];

		for (uint32_t j = 0; j < port->move_count; j++)
			if (after_prefix(port->moves[j].path, "counters/"))
				return true;
		if (doc_get(entry->port_docs[i], "counters"))
			return true;
	}
	return false;
}

static int fill_defaults(struct loader *loader, struct entry *entry)
{
	struct device_config *config = &entry->config;
	bool iwarp = config->ports[0].fixed.protocol == RDMASIM_PROTOCOL_IWARP;

	if (!doc_get(entry->doc, "node_type"))
		config->attr.node_type = iwarp ? RDMASIM_NODE_RNIC : RDMASIM_NODE_CA;
	if (!doc_get(entry->doc, "pma") && mentions_pma(entry))
		config->attr.pma = RDMASIM_PMA_EXTENDED;
	if (config->attr.node_type == RDMASIM_NODE_SWITCH && config->port_count > 1)
		return error_at(loader->err, config->place,
				"a switch has port 0 alone, so it takes one entry in ports");
	return 0;
}

static int load_over_model(struct loader *loader, const struct doc *doc, struct entry *entry)
{
	const struct doc *model = NULL;
	int ret = expect(loader, doc, DOC_MAP, "a device");

	*entry = (struct entry){ .config = { .place = doc->place, .attr.uverbs_abi = 1 } };
	if (ret == 0 && doc_get(doc, "model"))
		ret = load_model(loader, doc_get(doc, "model"), entry, &model);
	if (ret < 0)
		return ret;
	entry->doc = doc_merge(&loader->scratch, model, doc);
	if (!entry->doc)
		return loader_no_memory(loader);
	ret = read_keys(loader, entry->doc, "a device", device_keys, NULL, &entry->config);
	ret = ret ?: load_driver(loader, entry);
	ret = ret ?: load_counters(loader, entry->doc, &entry->config.counters);
	ret = ret ?: load_ports(loader, model, doc, entry);
	ret = ret ?: load_firmware(loader, entry);
	ret = ret ?: load_name(loader, entry);
	ret = ret ?: fill_defaults(loader, entry);
	return ret ?: loader_check_size(loader, doc->place);
}

int load_entry(struct loader *loader, const struct doc *doc, struct entry *entry)
{
	int ret = load_over_model(loader, doc, entry);

	/* The fault may show in the model, but only this device's own keys can have caused it. */
	if (ret == -EINVAL && loader->err && !after_prefix(loader->err->message, doc->place.file))
		error_prepend_place(loader->err, doc->place);
	return ret;
}
