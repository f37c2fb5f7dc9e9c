/* The top level of a host file. */
#include "base/names.h"
#include "base/textfile.h"
#include "hostfile/loader.h"
#include "model/codes.h"

#define HZ_MAX 10000
#define HOST_COUNTERS_MAX 2000000 /* listed counters, moves, table slots and files, in all */

static int read_hz(struct loader *loader, const struct key *key, const struct doc *value,
		   void *field)
{
	if (read_u32(loader, key, value, field) < 0)
		return -EINVAL;
	if (!*(uint32_t *)field)
		return error_at(loader->err, value->place, "hz must be at least 1");
	return 0;
}

static const struct named netns_modes[] = { { "shared", 0 }, { "exclusive", 1 }, { 0 } };

const struct key kernel_keys[] = {
	KEY("hz", struct host_config, hz, read_hz, .max = HZ_MAX),
	KEY("netns", struct host_config, exclusive, read_either, .names = netns_modes),
	KEY("modules", struct host_config, modules, read_flags, .names = module_names),
	{ 0 },
};

static int read_kernel(struct loader *loader, const struct key *key, const struct doc *value,
		       void *field)
{
	return read_keys(loader, value, key->name, kernel_keys, NULL, field);
}

const struct key host_keys[] = {
	{ .name = "version" },
	{ .name = "kernel", .read = read_kernel },
	{ .name = "devices" },
	{ .name = "$schema" },
	{ 0 },
};

/* Before anything else, since a later version may have keys that this one does not know. */
static int check_version(struct loader *loader, const struct doc *root)
{
	const struct doc *value = doc_get(root, "version");
	uint32_t version = HOSTFILE_VERSION;

	if (value && read_u32(loader, &host_keys[0], value, &version) < 0)
		return -EINVAL;
	if (value && version != HOSTFILE_VERSION)
		return error_at(loader->err, value->place,
				"this file is of version %u, and this rdmasim reads version %d",
				version, HOSTFILE_VERSION);
	return 0;
}

struct totals {
	size_t devices, ports, values;
};

/* The device keeps its own copy of the content, and of each directory on the way. */
static size_t values_of_file(const struct file_rule *rule)
{
	size_t bytes = rule->len + strlen(rule->pattern);

	for (const char *at = rule->pattern; (at = strchr(at, '/')); at++)
		bytes += 32 + (at - rule->pattern);
	return 8 + bytes / 16;
}

/*
 * What each copy of the device will cost at run time, so that a refusal comes before the cost. The
 * products are for searches: of each file among the files, and each move among the counters.
 */
static size_t values_of(const struct device_config *config)
{
	size_t values = config->counters.count;

	for (uint32_t i = 0; i < config->file_count; i++)
		values += values_of_file(&config->files[i]) + config->file_count / 64;
	for (uint32_t i = 0; i < config->port_count; i++) {
		const struct port_config *port = &config->ports[i];

		values += port->counters.count + port->gid_count + port->pkey_count / 8 +
			(size_t)port->move_count * (1 + port->counters.count / 32);
	}
	return values;
}

static int add_totals(struct loader *loader, const struct entry *entry, struct totals *totals)
{
	const struct doc *count = doc_get(entry->doc, "count");
	struct place place = count ? count->place : entry->config.place;

	totals->devices += entry->count;
	totals->ports += (size_t)entry->count * entry->config.port_count;
	totals->values += entry->count * values_of(&entry->config);
	if (totals->devices > DEVICES_MAX)
		return error_at(loader->err, place,
				"the host has more than the limit of %d devices", DEVICES_MAX);
	if (totals->ports > HOST_PORTS_MAX)
		return error_at(loader->err, place, "the host has more than the limit of %d ports",
				HOST_PORTS_MAX);
	if (totals->values > HOST_COUNTERS_MAX)
		return error_at(loader->err, place,
				"the host's counters, tables and files pass the limit of %d values",
				HOST_COUNTERS_MAX);
	return 0;
}

static int add_copies(struct loader *loader, const struct entry *entry, struct host_config *config,
		      const struct entry **by_device)
{
	size_t size = entry->config.port_count * sizeof(struct port_config);

	for (uint32_t i = 0; i < entry->count; i++) {
		struct device_config *device = &config->devices[config->device_count];

		*device = entry->config;
		device->ports = arena_alloc(loader->keep, size);
		if (!device->ports)
			return loader_no_memory(loader);
		memcpy(device->ports, entry->config.ports, size);
		by_device[config->device_count++] = entry;
	}
	return 0;
}

static int load_devices(struct loader *loader, const struct doc *list, struct host_config *config)
{
	struct entry *entries =
		arena_array(&loader->scratch, struct entry, MIN(list->len, DEVICES_MAX));
	const struct entry **by_device;
	struct totals totals = { 0 };
	int ret = entries ? 0 : loader_no_memory(loader);

	if (list->len > DEVICES_MAX)
		return error_at(loader->err, list->items[DEVICES_MAX]->place,
				"the host has more than the limit of %d devices", DEVICES_MAX);
	for (uint32_t i = 0; ret == 0 && i < list->len; i++)
		ret = load_entry(loader, list->items[i], &entries[i]) ?:
			add_totals(loader, &entries[i], &totals);
	if (ret < 0)
		return ret;
	config->devices = arena_array(loader->keep, struct device_config, totals.devices);
	by_device = arena_array(&loader->scratch, const struct entry *, totals.devices);
	if (!config->devices || !by_device)
		return loader_no_memory(loader);
	for (uint32_t i = 0; ret == 0 && i < list->len; i++)
		ret = add_copies(loader, &entries[i], config, by_device);
	ret = ret ?: derive_identities(loader, config, by_device);
	return ret ?: load_functions(loader, config, by_device);
}

/* The core makes devices from these descriptions when `rdma link add` asks for one. */
static int load_link_models(struct loader *loader, struct host_config *config)
{
	static const char *const types[] = { "rxe", "siw" };

	config->link_models = arena_array(loader->keep, struct device_config, ARRAY_SIZE(types));
	if (!config->link_models)
		return loader_no_memory(loader);
	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		const struct doc key = { DOC_TEXT, .text = "model" };
		const struct doc model = { DOC_TEXT, strlen(types[i]), .text = types[i] };
		const struct doc doc = { DOC_MAP, 1, .pairs = &(struct doc_pair){ &key, &model } };
		struct port_config *port = arena_alloc(loader->keep, sizeof(*port));
		struct entry entry;
		int ret;

		if (!port)
			return loader_no_memory(loader);
		ret = load_entry(loader, &doc, &entry);
		if (ret < 0)
			return ret;
		*port = entry.config.ports[0];
		entry.config.ports = port;
		config->link_models[config->link_model_count++] = entry.config;
	}
	return 0;
}

static int load_host(struct loader *loader, const struct doc *root, struct host_config *config)
{
	const struct doc *devices = doc_find(root, "devices");

	config->hz = 1000;
	config->modules = ALL_MODULES;
	if (check_version(loader, root) < 0 ||
	    read_keys(loader, root, "a host file", host_keys, NULL, config) < 0)
		return -EINVAL;
	if (!devices)
		return error_at(loader->err, root->place, "a host file needs 'devices'");
	if (expect(loader, devices, DOC_LIST, "devices") < 0)
		return -EINVAL;
	return load_devices(loader, devices, config);
}

int hostfile_parse(const struct rdmasim_host *host, const char *name, const char *data, size_t len,
		   struct host_config **result, struct rdmasim_error *err)
{
	AUTO(host_config_free) struct host_config *config = calloc(1, sizeof(*config));
	AUTO(text_free) struct text text = { 0 };
	struct loader loader = { .host = host, .err = err };
	const char *file = config ? arena_string(&config->arena, name) : NULL;
	const struct doc *root = NULL;
	int ret;

	if (!file)
		return error_no_memory(err);
	loader.keep = &config->arena;
	ret = textfile_decode(file, data, len, &text, err);
	ret = ret ?: doc_parse(&loader.scratch, file, text_string(&text), &root, err);
	ret = ret ?: load_host(&loader, root, config);
	ret = ret ?: load_link_models(&loader, config);
	loader_free(&loader);
	if (ret == 0)
		*result = TAKE(config);
	return ret;
}

int hostfile_load_model(const struct rdmasim_host *host, const struct builtin *model,
			struct host_config **config, struct rdmasim_error *err)
{
	AUTO(text_free) struct text text = { 0 };
	AUTO(arena_free) struct arena arena = { 0 };
	struct device_config *device;
	const struct doc *root, *name;
	int ret;

	if (text_printf(&text, "devices: [{model: %s}]", model->name) < 0)
		return error_no_memory(err);
	ret = doc_parse(&arena, model->file, model->text, &root, err);
	if (ret < 0)
		return ret;
	ret = hostfile_parse(host, model->name, text.data, text.len, config, err);
	if (ret < 0)
		return ret;
	device = &(*config)->devices[0];
	name = doc_get(root, "name");
	copy_string(device->name, sizeof(device->name),
		    name ? name->text : device->driver->name_pattern);
	return 0;
}
