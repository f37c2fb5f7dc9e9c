/* Finding the devices in a snapshot, with their ports and their character devices. */
#include "capture/inventory.h"

#include <stdio.h>

#include "base/glob.h"
#include "capture/anonymize.h"
#include "capture/identify.h"
#include "capture/mapping.h"
#include "capture/valid.h"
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

uint32_t inventory_table_size(struct snapshot *snapshot, const struct found_port *port,
			      const char *table)
{
	return item_numbered_end(snapshot, item_child(snapshot, port->dir, table), TABLE_SIZE_MAX);
}

/* Finding the directory that holds the devices. */

static bool holds_devices(struct snapshot *snapshot, struct item *dir)
{
	each_item(entry, snapshot, dir) {
		struct item *device = item_at(snapshot, dir, entry->name);

		if (item_child(snapshot, device, "ports") ||
		    item_child(snapshot, device, "node_guid"))
			return true;
	}
	return false;
}

/* A path of several steps is unmistakable. A shorter path counts only if devices are there. */
static struct item *devices_at(struct snapshot *snapshot, struct item *start, const char *path)
{
	struct item *dir = item_at(snapshot, start, path);

	if (strchr(path, '/') || holds_devices(snapshot, dir))
		return dir;
	return NULL;
}

/* A copy may be wrapped in one folder. */
static struct item *devices_in_copy(struct snapshot *snapshot, const char *path)
{
	struct item *dir = devices_at(snapshot, &snapshot->root, path);

	if (dir)
		return dir;
	each_item(wrapper, snapshot, &snapshot->root) {
		dir = devices_at(snapshot, wrapper, path);
		if (dir)
			return dir;
	}
	return NULL;
}

/* A copy may start at any level above the devices. */
static struct item *find_devices_dir(struct snapshot *snapshot)
{
	static const char *const paths[] = { "sys/class/infiniband", "class/infiniband",
					     "infiniband" };

	if (snapshot->live)
		return item_at(snapshot, &snapshot->root, "class/infiniband");
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		struct item *dir = devices_in_copy(snapshot, paths[i]);

		if (dir)
			return dir;
	}
	/* Devices at the top are outside the usual places, so their files may have been dropped. */
	if (snapshot->partial)
		return NULL;
	return devices_in_copy(snapshot, ".");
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

static bool can_name_device(const char *name)
{
	size_t len = strlen(name);

	/* In a host file, a name with '%' is a pattern. */
	return len <= mapping_key(KEYS_DEVICE, "name")->max && valid_text(name, len) &&
		!strchr(name, '%');
}

static void add_device(struct inventory *inventory, struct item *devices_dir, const char *name)
{
	struct snapshot *snapshot = inventory->snapshot;
	struct found_device device = {
		.source_name = name,
		.name = inventory_public_name(snapshot, name),
		.dir = item_at(snapshot, devices_dir, name),
	};

	if (!device.dir) {
		snapshot_note(snapshot, "%s: left out, as its link leads to nothing in the source",
			      name);
		return;
	}
	if (!can_name_device(device.name)) {
		snapshot_note(snapshot, "%s: left out, as no device can have that name", name);
		return;
	}
	if (inventory->devices.len == DEVICES_MAX) {
		snapshot_fail(snapshot, -EFBIG, "there are more than the limit of %d devices",
			      DEVICES_MAX);
		return;
	}
	if (device.dir->type != S_IFDIR)
		return;

	/* The anonymizer learns the host's name from this file, before other files mention it. */
	item_line(snapshot, device.dir, "node_desc");
	device.pci_function = find_pci_function(snapshot, device.dir);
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
static void check_skip_pattern(struct snapshot *snapshot, struct item *devices_dir,
			       const char *pattern)
{
	each_item(entry, snapshot, devices_dir)
		if (glob_matches(pattern, entry->name))
			return;
	snapshot_fail(snapshot, -ENODEV, "there is no device '%.80s' to skip", pattern);
}

static void add_devices(struct inventory *inventory, const struct capture_options *options)
{
	struct snapshot *snapshot = inventory->snapshot;
	struct item *devices_dir = find_devices_dir(snapshot);

	for (size_t i = 0; i < options->skip_count; i++)
		check_skip_pattern(snapshot, devices_dir, options->skip[i]);
	if (!devices_dir)
		return;
	inventory->class_dir = devices_dir->parent;
	catalog_load(&inventory->catalog, snapshot);
	each_item(entry, snapshot, devices_dir) {
		if (is_skipped(options, entry->name))
			snapshot_note(snapshot, "%s: skipped", entry->name);
		else
			add_device(inventory, devices_dir, entry->name);
	}
}

/* Character devices and modules. */

static void add_port_chardev(struct found_device *device, uint64_t port_number, const char *name)
{
	each_found_port(port, device) {
		if (port->number != port_number)
			continue;
		if (after_prefix(name, "umad"))
			port->has_umad = true;
		if (after_prefix(name, "issm"))
			port->has_issm = true;
	}
}

/* Records an entry of infiniband_verbs or infiniband_mad with the device that it belongs to. */
static void add_chardev(struct inventory *inventory, struct item *class, const char *name)
{
	struct snapshot *snapshot = inventory->snapshot;
	struct item *dir = item_at(snapshot, class, name);
	const char *owner = item_line(snapshot, dir, "ibdev");
	uint64_t port_number = 0;

	item_number(snapshot, dir, "port", PORTS_MAX, &port_number);
	vec_each(device, &inventory->devices) {
		if (!owner || !same(device->source_name, owner))
			continue;
		if (after_prefix(name, "uverbs")) {
			inventory->lists_uverbs = true;
			device->has_uverbs = true;
			item_number(snapshot, dir, "abi_version", UINT32_MAX, &device->uverbs_abi);
		}
		add_port_chardev(device, port_number, name);
	}
}

static void add_chardevs_in(struct inventory *inventory, struct item *class)
{
	each_item(entry, inventory->snapshot, class)
		add_chardev(inventory, class, entry->name);
}

/* @module is the module that provides the class of character devices. */
static void add_chardevs(struct inventory *inventory, const char *class_name, enum module module)
{
	struct snapshot *snapshot = inventory->snapshot;
	struct item *class = item_at(snapshot, inventory->class_dir, class_name);

	/* If a copy lacks a class, that says nothing about the machine. */
	if (class || !snapshot->live)
		inventory->modules |= module;
	if (class) {
		add_chardevs_in(inventory, class);
		return;
	}
	vec_each(device, &inventory->devices)
		add_chardevs_in(inventory, item_child(snapshot, device->pci_function, class_name));
}

/* ib_cm adds directories to InfiniBand and RoCE ports. Without such ports, it counts as loaded. */
static bool has_cm_module(const struct inventory *inventory)
{
	bool would_show = false;

	vec_each(device, &inventory->devices) {
		each_found_port(port, device) {
			if (item_child(inventory->snapshot, port->dir, "cm_rx_msgs"))
				return true;
			if (protocol_is_infiniband(port->protocol) ||
			    protocol_is_roce(port->protocol))
				would_show = true;
		}
	}
	return !would_show;
}

/* Devices go in the order of their netlink indexes. Those without an index follow, by name. */
static int compare_devices(const void *a, const void *b)
{
	const struct found_device *first = a, *second = b;

	if (first->netlink.answered != second->netlink.answered)
		return first->netlink.answered ? -1 : 1;
	if (first->netlink.index != second->netlink.index)
		return first->netlink.index < second->netlink.index ? -1 : 1;
	return strverscmp(first->source_name, second->source_name);
}

void inventory_take(struct inventory *inventory, const struct capture_options *options)
{
	struct snapshot *snapshot = inventory->snapshot;

	add_devices(inventory, options);
	if (!inventory->devices.len || snapshot->failure)
		return;

	add_chardevs(inventory, "infiniband_verbs", MODULE_UVERBS);
	add_chardevs(inventory, "infiniband_mad", MODULE_UMAD);
	if (!snapshot->live || access("/dev/infiniband/rdma_cm", F_OK) == 0)
		inventory->modules |= MODULE_RDMA_CM;
	if (snapshot->live)
		inventory_ask_netlink(inventory);
	qsort(inventory->devices.items, inventory->devices.len, sizeof(struct found_device),
	      compare_devices);

	inventory_take_counters(inventory);
	vec_each(device, &inventory->devices)
		identify_device(inventory, device);
	if (has_cm_module(inventory))
		inventory->modules |= MODULE_CM;
}

void inventory_free(struct inventory *inventory)
{
	vec_each(device, &inventory->devices) {
		each_found_port(port, device)
			vec_free(&port->counters.list);
		vec_free(&device->counters.list);
		vec_free(&device->rules);
	}
	vec_free(&inventory->devices);
	catalog_free(&inventory->catalog);
}
