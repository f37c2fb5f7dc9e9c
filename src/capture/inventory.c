/* Finding the devices in a snapshot, with their ports, and putting them in order. */
#include "capture/inventory.h"

#include <stdio.h>

#include "base/glob.h"
#include "capture/anonymize.h"
#include "capture/anonymize_snapshot.h"
#include "capture/identify.h"
#include "capture/mapping.h"
#include "capture/valid.h"
#include "core/device.h"
#include "model/codes.h"

const char *inventory_public_name(struct snapshot *snapshot, const char *name)
{
	AUTO(text_free) struct text anonymized = { 0 };

	if (!snapshot->anonymizer)
		return snapshot_string(snapshot, name);
	if (anonymize_text(snapshot->anonymizer, name, &anonymized) < 0)
		snapshot_no_memory(snapshot);
	return snapshot_string(snapshot, text_string(&anonymized));
}

const char *inventory_public_version(struct snapshot *snapshot, const char *version)
{
	AUTO(text_free) struct text anonymized = { 0 };

	if (!snapshot->anonymizer)
		return version;
	if (anonymize_file(snapshot->anonymizer, "", "version", version, strlen(version),
			   &anonymized) < 0)
		snapshot_no_memory(snapshot);
	return snapshot_string(snapshot, text_string(&anonymized));
}

uint32_t inventory_table_size(struct snapshot *snapshot, const struct found_port *port,
			      const char *table)
{
	return item_numbered_end(snapshot, item_child(snapshot, port->dir, table), TABLE_SIZE_MAX);
}

/* Listing the devices. */

static uint32_t read_node_type(struct snapshot *snapshot, struct item *dir, uint32_t last_port)
{
	const char *line = item_line(snapshot, dir, "node_type");
	uint32_t type;

	if (!line || code_parse(line, node_type_names, &type, NULL) < 0)
		return RDMASIM_NODE_CA;
	/* A simulated switch has only port 0. */
	if (type == RDMASIM_NODE_SWITCH && last_port > 0)
		return RDMASIM_NODE_CA;
	return type;
}

static void find_ports(struct snapshot *snapshot, struct found_device *device)
{
	struct item *ports_dir = item_child(snapshot, device->dir, "ports");
	uint32_t end = item_numbered_end(snapshot, ports_dir, PORTS_MAX + 1);
	uint32_t last_port = end ? end - 1 : 0;
	uint32_t count = MAX(last_port, 1); /* A host file cannot describe a device with no port. */
	uint32_t first_port = 1;

	device->node_type = read_node_type(snapshot, device->dir, last_port);
	if (device->node_type == RDMASIM_NODE_SWITCH)
		first_port = 0;
	device->ports = snapshot_alloc(snapshot, count * sizeof(*device->ports));
	if (!device->ports)
		return;
	device->port_count = count;
	for (uint32_t i = 0; i < count; i++) {
		struct found_port *port = &device->ports[i];
		char name[NAME_MAX];

		port->number = first_port + i;
		snprintf(name, sizeof(name), "%u", port->number);
		port->dir = item_child(snapshot, ports_dir, name);
	}
}

/* A copy may lack the link `device`, and still have the device in its place below the function. */
static struct item *find_pci_function(struct snapshot *snapshot, struct item *dir)
{
	struct item *function = item_at(snapshot, dir, "device");

	if (!function && dir->parent && same(dir->parent->name, "infiniband"))
		function = dir->parent->parent;
	if (!function)
		return NULL;
	if (valid_pci_address(function->name, strlen(function->name)) ||
	    item_child(snapshot, function, "vendor"))
		return function;
	return NULL;
}

/* Where a copy has followed the link `device`, only `uevent` still has the function's address. */
static const char *find_pci_address(struct snapshot *snapshot, struct item *function)
{
	struct item *uevent = item_child(snapshot, function, "uevent");
	const char *line, *address;
	size_t len;

	if (function && valid_pci_address(function->name, strlen(function->name)))
		return function->name;
	line = item_read(snapshot, uevent) ? strstr(uevent->data, "PCI_SLOT_NAME=") : NULL;
	if (!line)
		return NULL;
	address = strchr(line, '=') + 1;
	len = strcspn(address, "\n");
	return valid_pci_address(address, len) ? snapshot_copy(snapshot, address, len) : NULL;
}

static bool can_name_device(const char *name)
{
	size_t len = strlen(name);

	/* In a host file, a name with '%' is a pattern. */
	return len <= mapping_key(KEYS_DEVICE, "name")->max && valid_text(name, len) &&
		!strchr(name, '%');
}

static struct item *dir_of(struct snapshot *snapshot, struct item *entry)
{
	return item_at(snapshot, entry->parent, entry->name);
}

static void add_device(struct inventory *inventory, struct item *entry)
{
	struct snapshot *snapshot = inventory->snapshot;
	struct found_device device = {
		.source_name = entry->name,
		.name = anonymize_item_name(snapshot, entry),
		.dir = dir_of(snapshot, entry),
		.uverbs_number = NO_CHARDEV,
		.first_umad_number = NO_CHARDEV,
	};

	if (!device.dir) {
		snapshot_note(snapshot, "%s: left out, as its link leads to nothing in the source",
			      entry->name);
		return;
	}
	if (!can_name_device(device.name)) {
		snapshot_note(snapshot, "%s: left out, as no device can have that name",
			      entry->name);
		return;
	}
	if (inventory->devices.len == DEVICES_MAX) {
		snapshot_fail(snapshot, -EFBIG, "there are more than the limit of %d devices",
			      DEVICES_MAX);
		return;
	}
	if (device.dir->type != S_IFDIR)
		return;
	device.pci_function = find_pci_function(snapshot, device.dir);
	device.pci_address = find_pci_address(snapshot, device.pci_function);
	find_ports(snapshot, &device);
	snapshot_push(snapshot, &inventory->devices, device);
}

static bool is_skipped(const struct capture_options *options, const char *name)
{
	for (size_t i = 0; i < options->skip_count; i++)
		if (glob_matches(options->skip[i], name))
			return true;
	return false;
}

/* If a mistyped name were accepted, capture would read the very device that it must leave alone. */
static void check_skip_pattern(const struct inventory *inventory, const char *pattern)
{
	vec_each(entry, &inventory->entries)
		if (glob_matches(pattern, (*entry)->name))
			return;
	snapshot_fail(inventory->snapshot, -ENODEV, "there is no device '%.80s' to skip", pattern);
}

/* One device's files may mention another device's address, so all identities come first. */
static void teach_anonymizer(const struct inventory *inventory,
			     const struct capture_options *options)
{
	struct snapshot *snapshot = inventory->snapshot;

	vec_each(entry, &inventory->entries)
		if (!is_skipped(options, (*entry)->name))
			anonymize_learn_identity(snapshot, dir_of(snapshot, *entry));
	anonymize_learn_machine(snapshot, inventory->sys_dir);
	vec_each(entry, &inventory->entries)
		if (!is_skipped(options, (*entry)->name))
			anonymize_learn_files(snapshot, dir_of(snapshot, *entry));
}

static void add_devices(struct inventory *inventory, const struct capture_options *options)
{
	struct snapshot *snapshot = inventory->snapshot;

	inventory_search(inventory);
	for (size_t i = 0; i < options->skip_count; i++)
		check_skip_pattern(inventory, options->skip[i]);
	if (!inventory->entries.len)
		return;
	catalog_load(&inventory->catalog, snapshot);
	teach_anonymizer(inventory, options);
	vec_each(entry, &inventory->entries) {
		if (is_skipped(options, (*entry)->name))
			snapshot_note(snapshot, "%s: skipped", (*entry)->name);
		else
			add_device(inventory, *entry);
	}
}

/* Finding and ordering the devices that have been listed. */

static struct found_device *probe_for_name(const struct inventory *inventory, const char *name,
					   uint64_t *key)
{
	*key = hash_string(name);
	return map_probe(&inventory->devices_by_name, struct found_device, *key,
			 same(it->name, name));
}

struct found_device *inventory_device_named(const struct inventory *inventory, const char *name)
{
	uint64_t key;

	return probe_for_name(inventory, name, &key);
}

struct found_device *inventory_device_on(const struct inventory *inventory,
					 const struct item *function)
{
	return map_get(&inventory->devices_by_function, (uintptr_t)function);
}

/* The maps point into the list, so this is needed again whenever the list has changed. */
static void index_devices(struct inventory *inventory)
{
	struct map *by_function = &inventory->devices_by_function;

	map_free(&inventory->devices_by_name);
	map_free(by_function);
	vec_each(device, &inventory->devices) {
		uint64_t key;

		probe_for_name(inventory, device->name, &key);
		if (map_put(&inventory->devices_by_name, key, device) < 0)
			snapshot_no_memory(inventory->snapshot);
		if (!device->pci_function || inventory_device_on(inventory, device->pci_function))
			continue;
		if (map_put(by_function, (uintptr_t)device->pci_function, device) < 0)
			snapshot_no_memory(inventory->snapshot);
	}
}

/*
 * Devices go in the order of their netlink indexes. Without netlink, the numbers of the character
 * devices tell the order in which the devices were registered. The name is the last resort.
 */
static int compare_devices(const void *a, const void *b, void *all_have_umad)
{
	const struct found_device *first = a, *second = b;

	if (first->netlink.answered != second->netlink.answered)
		return first->netlink.answered ? -1 : 1;
	if (first->netlink.index != second->netlink.index)
		return first->netlink.index < second->netlink.index ? -1 : 1;
	if (!*(const bool *)all_have_umad && first->uverbs_number != second->uverbs_number)
		return first->uverbs_number < second->uverbs_number ? -1 : 1;
	if (first->first_umad_number != second->first_umad_number)
		return first->first_umad_number < second->first_umad_number ? -1 : 1;
	return strverscmp(first->source_name, second->source_name);
}

static void sort_devices(struct inventory *inventory)
{
	bool all_have_umad = true;

	vec_each(device, &inventory->devices)
		if (device->first_umad_number == NO_CHARDEV)
			all_have_umad = false;
	qsort_r(inventory->devices.items, inventory->devices.len, sizeof(struct found_device),
		compare_devices, &all_have_umad);
	index_devices(inventory);
}

/* SMI sub-devices, and models. */

static bool has_only_infiniband_ports(const struct found_device *device)
{
	each_found_port(port, device)
		if (port->protocol != RDMASIM_PROTOCOL_IB)
			return false;
	return device->node_type == RDMASIM_NODE_CA;
}

static bool may_have_sub_device(const struct found_device *device)
{
	return catalog_find_capability(device->driver, "multiplane") && device->port_count == 1 &&
		!device->ports[0].has_issm;
}

static bool may_be_sub_device(const struct found_device *device)
{
	return device->port_count > 1 && !device->has_uverbs &&
		!inventory_port_counters(device)->list.len;
}

/* A sub-device has the GUID and the PCI function of its parent. */
static uint64_t family_key(struct snapshot *snapshot, const struct found_device *device)
{
	const char *guid = item_line(snapshot, device->dir, "node_guid");

	return hash_string(guid ?: device->name) + (uintptr_t)device->pci_function;
}

static void find_sub_devices(struct inventory *inventory)
{
	struct snapshot *snapshot = inventory->snapshot;
	AUTO(map_free) struct map parents = { 0 };

	vec_each(device, &inventory->devices)
		if (has_only_infiniband_ports(device) && may_have_sub_device(device) &&
		    map_put(&parents, family_key(snapshot, device), device) < 0)
			snapshot_no_memory(snapshot);
	vec_each(device, &inventory->devices) {
		struct found_device *parent;

		if (!has_only_infiniband_ports(device) || !may_be_sub_device(device))
			continue;
		parent = map_get(&parents, family_key(snapshot, device));
		if (parent && !parent->sub_device) {
			parent->sub_device = device;
			device->parent = parent;
		}
	}
}

bool inventory_check_sub_device(struct found_device *device)
{
	if (!device->parent)
		return false;
	if (device->parent->driver && device->simulated &&
	    device->simulated->port_count == device->port_count)
		return false;
	device->parent->sub_device = NULL;
	device->parent = NULL;
	return true;
}

const struct catalog_model *inventory_model_on(const struct inventory *inventory,
					       struct item *function)
{
	struct snapshot *snapshot = inventory->snapshot;
	uint64_t vendor_id, device_id;

	if (!item_number(snapshot, function, "vendor", UINT16_MAX, &vendor_id) ||
	    !item_number(snapshot, function, "device", UINT16_MAX, &device_id))
		return NULL;
	vec_each(model, &inventory->catalog.models)
		if (model->function && model->function->vendor == vendor_id &&
		    model->function->device == device_id)
			return model;
	return NULL;
}

const struct device_config *inventory_model_of(const struct inventory *inventory,
					       const struct found_device *device)
{
	const struct catalog_model *model = inventory_model_on(inventory, device->pci_function);

	return model ? model->device : device->model;
}

void inventory_take(struct inventory *inventory, const struct capture_options *options)
{
	struct snapshot *snapshot = inventory->snapshot;

	add_devices(inventory, options);
	if (!inventory->devices.len || snapshot->failure)
		return;

	index_devices(inventory);
	inventory_take_chardevs(inventory);
	if (snapshot->live)
		inventory_ask_netlink(inventory);
	sort_devices(inventory);

	inventory_take_counters(inventory);
	vec_each(device, &inventory->devices)
		identify_device(inventory, device);
	find_sub_devices(inventory);
	inventory_take_netdevs(inventory);
	inventory_take_bonds(inventory);
	inventory_take_pci(inventory);
	if (snapshot->live)
		inventory_ask_interfaces(inventory);
	inventory_take_modules(inventory);
	inventory_take_machine(inventory);
}

static void free_interface(struct found_interface *interface)
{
	vec_free(&interface->addresses);
	vec_free(&interface->counters.list);
}

static void free_device(struct found_device *device)
{
	each_found_port(port, device) {
		vec_free(&port->counters.list);
		free_interface(&port->interface);
	}
	for (size_t i = 0; i < ARRAY_SIZE(device->legs); i++)
		free_interface(&device->legs[i].interface);
	vec_free(&device->counters.list);
	vec_free(&device->rules);
}

bool inventory_drop_surroundings(struct inventory *inventory)
{
	bool had_any = inventory->cards.len || inventory->functions.len;

	vec_each(device, &inventory->devices) {
		if (device->leg_count)
			had_any = true;
		device->leg_count = 0;
	}
	vec_each(card, &inventory->cards)
		free_device(card);
	vec_free(&inventory->cards);
	vec_free(&inventory->functions);
	map_free(&inventory->known_functions);
	return had_any;
}

void inventory_free(struct inventory *inventory)
{
	inventory_drop_surroundings(inventory);
	vec_each(device, &inventory->devices)
		free_device(device);
	vec_free(&inventory->extra_modules);
	vec_free(&inventory->entries);
	vec_free(&inventory->devices);
	map_free(&inventory->devices_by_name);
	map_free(&inventory->devices_by_function);
	vec_free(&inventory->chardevs);
	vec_free(&inventory->other_netdevs);
	catalog_free(&inventory->catalog);
	map_free(&inventory->vf_settings);
}
