/* The entries of `devices`. Each is merged over its model, and then read. */
#include "hostfile/topology.h"

int loader_read_node_desc(struct loader *loader, const struct key *key, const struct doc *value,
			  void *object)
{
	struct device_config *device = object;

	if (loader_check_text(loader, key, value) < 0)
		return -EINVAL;
	memset(device->attr.node_desc, 0, sizeof(device->attr.node_desc));
	memcpy(device->attr.node_desc, value->text, value->len);
	return 0;
}

int loader_read_link_type(struct loader *loader, const struct key *key, const struct doc *value,
			  void *object)
{
	struct device_config *device = object;
	uint64_t type;

	if (loader_read_integer(loader, key, value, &type) < 0)
		return -EINVAL;
	device->link_type = name_of(key->names, type, NULL);
	return 0;
}

/* A model is parsed only once, however many entries name it. */
static int parse_model(struct loader *loader, const struct builtin *builtin,
		       const struct doc **model)
{
	uint64_t index = builtin - builtin_models;
	int ret;

	*model = map_get(&loader->models, index);
	if (*model)
		return 0;
	ret = doc_parse(&loader->scratch, builtin->file, builtin->text, model, loader->err);
	if (ret < 0) {
		loader->error_file = builtin->file;
		return ret;
	}
	if (map_put(&loader->models, index, (void *)*model) < 0)
		return loader_no_memory(loader);
	return 0;
}

/* Gives NULL in @model if the entry names no model. */
static int find_model(struct loader *loader, const struct doc *doc, struct device_config *device,
		      const struct doc **model)
{
	const struct doc *name = doc_get(doc, "model");
	const struct builtin *builtin;

	*model = NULL;
	if (!name)
		return 0;
	if (loader_expect(loader, name, DOC_TEXT, "model") < 0)
		return -EINVAL;
	builtin = builtin_find(builtin_models, "model", name->text, loader->err);
	if (!builtin)
		return loader_locate(loader, name->place);
	device->model = builtin->name;
	return parse_model(loader, builtin, model);
}

static int find_driver(struct loader *loader, struct device_entry *entry)
{
	const struct doc *name = doc_get(entry->doc, "driver");
	struct suggestion suggestion = { 0 };

	if (!name)
		return loader_error(loader, entry->doc->place,
				    "a device needs a 'model' or a 'driver'; `rdmasim models` "
				    "lists the models");
	if (loader_expect(loader, name, DOC_TEXT, "driver") < 0)
		return -EINVAL;
	entry->config.driver = host_find_driver(loader->host, name->text);
	if (entry->config.driver)
		return 0;
	suggestion.typed = name->text;
	vec_each(driver, &loader->host->drivers)
		suggestion_offer(&suggestion, (*driver)->name);
	return loader_unknown_word(loader, name, "driver", &suggestion);
}

static int load_count_and_name(struct loader *loader, struct device_entry *entry)
{
	const struct key *key = key_find(KEYS_DEVICE, "name");
	const struct doc *name = doc_get(entry->doc, key->name);

	if (loader_get_u32(loader, entry->doc, KEYS_DEVICE, "count", &entry->count) < 0)
		return -EINVAL;
	if (!name)
		return 0;
	if (loader_check_name(loader, name, key->noun, key->max) < 0)
		return -EINVAL;
	if (entry->count > 1 && !strstr(name->text, "%d"))
		return loader_error(loader, name->place,
				    "with count, a name needs a %%d, as in '%.40s%%d'", name->text);
	entry->name_pattern = name->text;
	return 0;
}

static bool ports_name_a_pma_counter(const struct device_entry *entry)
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

static void derive_defaults_from_ports(struct device_entry *entry)
{
	struct device_config *device = &entry->config;

	if (!doc_get(entry->doc, "node_type"))
		device->attr.node_type = key_default_node_type(device->ports[0].fixed.protocol);
	if (!doc_get(entry->doc, "pma") && ports_name_a_pma_counter(entry))
		device->attr.pma = RDMASIM_PMA_EXTENDED;
}

static bool has_only_ethernet(const struct device_config *device)
{
	for (uint32_t i = 0; i < device->port_count; i++)
		if (!protocol_is_ethernet(device->ports[i].fixed.protocol))
			return false;
	return true;
}

/* Reads the key @name, and lets it replace `device_cap_flags` if it @applies. */
static int load_other_cap_flags(struct loader *loader, struct device_entry *entry, const char *name,
				bool applies)
{
	const struct doc *value = doc_get(entry->doc, name);
	struct device_config *device = &entry->config;
	uint64_t flags;

	if (loader_read_integer(loader, key_find(KEYS_DEVICE, name), value, &flags) < 0)
		return -EINVAL;
	if (!value || !applies)
		return 0;
	if (loader_get_own(device, entry->doc, name) ||
	    !loader_get_own(device, entry->doc, "device_cap_flags"))
		device->attr.cap_flags = flags;
	return 0;
}

static int load_cap_flags(struct loader *loader, struct device_entry *entry)
{
	const struct device_config *device = &entry->config;
	bool is_iwarp = device->ports[0].fixed.protocol == RDMASIM_PROTOCOL_IWARP;

	if (load_other_cap_flags(loader, entry, "ethernet_cap_flags", has_only_ethernet(device)) <
	    0)
		return -EINVAL;
	return load_other_cap_flags(loader, entry, "iwarp_cap_flags", is_iwarp);
}

static int load_over_model(struct loader *loader, const struct doc *doc, struct device_entry *entry)
{
	struct device_config *device = &entry->config;
	const struct doc *model;
	int ret;

	*entry = (struct device_entry){ .config.place = doc->place };
	if (loader_expect(loader, doc, DOC_MAP, "a device") < 0)
		return -EINVAL;
	ret = find_model(loader, doc, device, &model);
	if (ret < 0)
		return ret;
	entry->doc = doc_merge(&loader->scratch, model, doc);
	if (!entry->doc)
		return loader_no_memory(loader);

	key_set_defaults(KEYS_DEVICE, device);
	ret = loader_read_keys(loader, entry->doc, "a device", KEYS_DEVICE, device);
	if (ret < 0)
		return ret;
	device->attr.fw_ver = device->attr.fw_ver ?: "";
	ret = find_driver(loader, entry);
	if (ret < 0)
		return ret;
	ret = loader_load_counters(loader, entry->doc, KEYS_DEVICE, &device->counters);
	if (ret < 0)
		return ret;
	ret = loader_load_ports(loader, model, doc, entry);
	if (ret < 0)
		return ret;
	ret = loader_load_firmware(loader, entry);
	if (ret < 0)
		return ret;
	ret = load_cap_flags(loader, entry);
	if (ret < 0)
		return ret;
	ret = load_count_and_name(loader, entry);
	if (ret < 0)
		return ret;
	ret = loader_load_smi_device(loader, entry);
	if (ret < 0)
		return ret;
	ret = bond_load_entry(loader, entry);
	if (ret < 0)
		return ret;
	ret = sriov_load_entry(loader, entry);
	if (ret < 0)
		return ret;

	derive_defaults_from_ports(entry);
	loader_adopt_counters_ext(device);
	if (device->attr.node_type == RDMASIM_NODE_SWITCH && device->port_count > 1)
		return loader_error(loader, device->place,
				    "a switch has port 0 alone, so it takes one entry in ports");
	return loader_check_memory(loader, doc->place);
}

int loader_load_entry(struct loader *loader, const struct doc *doc, struct device_entry *entry)
{
	int ret = load_over_model(loader, doc, entry);

	/*
	 * A message may point into the model. The model alone is valid, so the keys of this entry
	 * are the cause, and the message starts with the entry's place.
	 */
	if (ret == -EINVAL && loader->error_file != doc->place.file)
		return loader_locate(loader, doc->place);
	return ret;
}
