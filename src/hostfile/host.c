/* The top level of a host file, and the order in which a file is loaded. */
#include "base/textfile.h"
#include "hostfile/topology.h"

/* The keys of `kernel` go into the host's struct, like those of the top level. */
int loader_read_kernel(struct loader *loader, const struct key *key, const struct doc *value,
		       void *object)
{
	return loader_read_keys(loader, value, key->name, KEYS_KERNEL, object);
}

static int check_version(struct loader *loader, const struct doc *root)
{
	uint32_t version;

	if (loader_get_u32(loader, root, KEYS_HOST, "version", &version) < 0)
		return -EINVAL;
	if (version != HOSTFILE_VERSION)
		return loader_error(loader, doc_get(root, "version")->place,
				    "this file is of version %u, and this rdmasim reads version %d",
				    version, HOSTFILE_VERSION);
	return 0;
}

/* Each copy gets its own ports and sub-device, because each will get its own identities. */
static int copy_device(struct loader *loader, const struct device_config *from,
		       struct device_config *to)
{
	*to = *from;
	to->ports = arena_array(loader->keep, struct port_config, from->port_count);
	if (!to->ports)
		return loader_no_memory(loader);
	memcpy(to->ports, from->ports, from->port_count * sizeof(*to->ports));
	if (!from->smi_device)
		return 0;
	to->smi_device = arena_alloc(loader->keep, sizeof(*to->smi_device));
	if (!to->smi_device)
		return loader_no_memory(loader);
	*to->smi_device = *from->smi_device;
	return 0;
}

/* Makes as many devices from each entry as its count says, and gives them their identities. */
static int make_devices(struct loader *loader, const struct doc *root,
			const struct device_entry *entries, size_t entry_count, size_t device_count,
			struct host_config *config)
{
	const struct device_entry **entry_of_device;
	int ret;

	config->devices = arena_array(loader->keep, struct device_config, device_count);
	entry_of_device = arena_array(&loader->scratch, const struct device_entry *, device_count);
	if (!config->devices || !entry_of_device)
		return loader_no_memory(loader);
	for (size_t i = 0; i < entry_count; i++) {
		for (uint32_t copy = 0; copy < entries[i].count; copy++) {
			uint32_t position = config->device_count++;

			entry_of_device[position] = &entries[i];
			ret = copy_device(loader, &entries[i].config, &config->devices[position]);
			if (ret < 0)
				return ret;
			ret = loader_count_up_addresses(loader, &config->devices[position], copy);
			if (ret < 0)
				return ret;
		}
	}
	ret = loader_name_devices(loader, config, entry_of_device);
	if (ret < 0)
		return ret;
	ret = bond_add_legs(loader, config, entry_of_device);
	if (ret < 0)
		return ret;
	ret = loader_derive_identities(loader, config, entry_of_device);
	if (ret < 0)
		return ret;
	ret = topology_build(loader, config, root, entry_of_device);
	if (ret < 0)
		return ret;
	loader_warn_of_doubts(loader, config, root, entry_of_device);
	return 0;
}

static int load_devices(struct loader *loader, const struct doc *root, struct host_config *config)
{
	const struct doc *list = doc_find(root, "devices");
	uint64_t max = key_find(KEYS_HOST, "devices")->max;
	struct host_totals totals = { 0 };
	struct device_entry *entries;

	if (loader_expect(loader, list, DOC_LIST, "devices") < 0)
		return -EINVAL;
	if (list->len > max)
		return loader_check_device_count(loader, list->len, list->items[max]->place);
	entries = arena_array(&loader->scratch, struct device_entry, list->len);
	if (!entries)
		return loader_no_memory(loader);
	for (uint32_t i = 0; i < list->len; i++) {
		int ret = loader_load_entry(loader, list->items[i], &entries[i]);

		if (ret < 0)
			return ret;
		ret = loader_add_to_totals(loader, &entries[i], &totals);
		if (ret < 0)
			return ret;
	}
	return make_devices(loader, root, entries, list->len, totals.devices, config);
}

/* Loads the entry `{model: NAME}`. */
static int load_bare_model(struct loader *loader, const char *name, struct device_entry *entry)
{
	const struct place place = { .file = name, .line = 1, .column = 1 };
	struct {
		struct doc map, key, value;
		struct doc_pair pair;
	} *made = arena_alloc(&loader->scratch, sizeof(*made));

	if (!made)
		return loader_no_memory(loader);
	made->key = (struct doc){ .kind = DOC_TEXT, .len = strlen("model"), .text = "model" };
	made->value = (struct doc){ .kind = DOC_TEXT, .len = strlen(name), .text = name };
	made->pair = (struct doc_pair){ .key = &made->key, .value = &made->value };
	made->map = (struct doc){ .kind = DOC_MAP, .len = 1, .place = place, .pairs = &made->pair };
	return loader_load_entry(loader, &made->map, entry);
}

static int load_host(struct loader *loader, const struct doc *root, const char *node,
		     struct host_config *config)
{
	const struct doc *devices = doc_find(root, "devices");
	int ret;

	/* The version comes first, since a later version may have keys that are unknown here. */
	ret = check_version(loader, root);
	if (ret < 0)
		return ret;
	key_set_defaults(KEYS_HOST, config);
	key_set_defaults(KEYS_KERNEL, config);
	ret = loader_read_keys(loader, root, "a host file", KEYS_HOST, config);
	if (ret < 0)
		return ret;
	if (node) {
		config->node = arena_string(loader->keep, node);
		if (!config->node)
			return loader_no_memory(loader);
	}
	if (!devices)
		return loader_error(loader, root->place, "a host file needs 'devices'");
	return load_devices(loader, root, config);
}

static void loader_free_auto(struct loader *loader)
{
	arena_free(&loader->scratch);
	map_free(&loader->models);
}

int hostfile_parse(const struct rdmasim_host *host, const char *node, const char *name,
		   const char *data, size_t len, struct host_config **result,
		   struct rdmasim_error *err)
{
	AUTO(host_config_free) struct host_config *config = calloc(1, sizeof(*config));
	AUTO(loader_free) struct loader loader = { .host = host, .err = err };
	AUTO(text_free) struct text text = { 0 };
	const struct doc *root;
	const char *file;
	int ret;

	if (!config)
		return error_no_memory(err);
	loader.keep = &config->arena;
	file = arena_string(loader.keep, name);
	if (!file)
		return error_no_memory(err);
	ret = textfile_decode(file, data, len, &text, err);
	if (ret < 0)
		return ret;
	ret = doc_parse(&loader.scratch, file, text_string(&text), &root, err);
	if (ret < 0)
		return ret;
	ret = load_host(&loader, root, node, config);
	if (ret < 0)
		return ret;
	*result = TAKE(config);
	return 0;
}

int hostfile_load_model(const struct rdmasim_host *host, const struct builtin *model,
			struct host_config **result, struct rdmasim_error *err)
{
	AUTO(host_config_free) struct host_config *config = calloc(1, sizeof(*config));
	AUTO(loader_free) struct loader loader = { .host = host, .err = err };
	struct device_entry entry;
	int ret;

	if (!config)
		return error_no_memory(err);
	loader.keep = &config->arena;
	ret = load_bare_model(&loader, model->name, &entry);
	if (ret < 0)
		return ret;
	entry.count = 1;
	ret = make_devices(&loader, NULL, &entry, 1, 1, config);
	if (ret < 0)
		return ret;
	copy_string(config->devices[0].name, sizeof(config->devices[0].name), entry.name_pattern);
	*result = TAKE(config);
	return 0;
}

int hostfile_load_link_model(const struct rdmasim_host *host, const char *type, struct arena *arena,
			     const struct device_config **result)
{
	AUTO(loader_free) struct loader loader = { .host = host, .keep = arena };
	const struct named *known = key_link_types;
	struct device_config *model;
	struct device_entry entry;

	while (known->name && !same(known->name, type))
		known++;
	if (!known->name)
		return -EINVAL;
	model = arena_alloc(arena, sizeof(*model));
	if (!model || load_bare_model(&loader, known->name, &entry) < 0 ||
	    copy_device(&loader, &entry.config, model) < 0)
		return -ENOMEM;
	*result = model;
	return 0;
}
