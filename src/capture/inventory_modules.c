/* The character devices of a source, and the kernel modules that its files give away. */
#include "capture/inventory.h"
#include "capture/valid.h"
#include "model/codes.h"

/* Each of these modules provides a class of character devices. */
static const struct chardev_class {
	const char *name, *module_name;
	enum module module;
} classes[] = {
	{ "infiniband_mad", "ib_umad", MODULE_UMAD },
	{ "infiniband_verbs", "ib_uverbs", MODULE_UVERBS },
};

/* Character devices. */

static uint32_t number_in(const char *name)
{
	return MIN(strtoul(name + strcspn(name, DECIMAL_DIGITS), NULL, 10), NO_CHARDEV);
}

static void add_port_chardev(struct found_device *device, uint64_t port_number, const char *name)
{
	uint64_t position = port_number - device->ports[0].number;

	if (position >= device->port_count)
		return;
	if (after_prefix(name, "umad")) {
		device->ports[position].has_umad = true;
		device->first_umad_number = MIN(device->first_umad_number, number_in(name));
	}
	if (after_prefix(name, "issm"))
		device->ports[position].has_issm = true;
}

static void tell_owner(struct inventory *inventory, const struct found_chardev *chardev)
{
	struct snapshot *snapshot = inventory->snapshot;
	const char *owner = item_line(snapshot, chardev->dir, "ibdev");
	struct found_device *device = inventory_device_named(inventory, owner ?: "");
	uint64_t port_number = 0;

	if (!device)
		return;
	if (after_prefix(chardev->name, "uverbs")) {
		inventory->lists_uverbs = true;
		device->has_uverbs = true;
		device->uverbs_number = number_in(chardev->name);
		item_number(snapshot, chardev->dir, "abi_version", UINT32_MAX, &device->uverbs_abi);
	}
	item_number(snapshot, chardev->dir, "port", PORTS_MAX, &port_number);
	add_port_chardev(device, port_number, chardev->name);
}

/* @dir is the class's directory, or its namesake in a PCI function. Those in @known are left out.
 */
static void add_chardevs_in(struct inventory *inventory, const struct chardev_class *class,
			    struct item *dir, struct item *known)
{
	struct snapshot *snapshot = inventory->snapshot;

	if (dir)
		inventory->modules |= class->module;
	each_item(entry, snapshot, dir) {
		const struct found_chardev chardev = {
			.class_name = class->name,
			.name = inventory_public_name(snapshot, entry->name),
			.dir = item_at(snapshot, dir, entry->name),
		};

		if (entry->type == S_IFREG || item_at(snapshot, known, entry->name))
			continue;
		tell_owner(inventory, &chardev);
		snapshot_push(snapshot, &inventory->chardevs, chardev);
	}
}

static void add_class(struct inventory *inventory, const struct chardev_class *class)
{
	struct snapshot *snapshot = inventory->snapshot;
	struct item *dir = item_at(snapshot, inventory->class_dir, class->name);
	struct item *virtual = item_at(snapshot, inventory->sys_dir, "devices/virtual");

	add_chardevs_in(inventory, class, dir, NULL);
	if (snapshot->live)
		return;
	add_chardevs_in(inventory, class, item_child(snapshot, virtual, class->name), dir);
	vec_each(device, &inventory->devices)
		if (inventory_device_on(inventory, device->pci_function) == device)
			add_chardevs_in(inventory, class,
					item_child(snapshot, device->pci_function, class->name),
					dir);
}

void inventory_take_chardevs(struct inventory *inventory)
{
	for (size_t i = 0; i < ARRAY_SIZE(classes); i++)
		add_class(inventory, &classes[i]);
}

/* Modules. */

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

static bool lists_module(const struct item *list, const char *name)
{
	for (const char *line = list->data; *line; line += strspn(line, "\n")) {
		const char *rest = after_prefix(line, name);

		if (rest && *rest == ' ')
			return true;
		line += strcspn(line, "\n");
	}
	return false;
}

/* Returns a copy's proc/modules if the RDMA core is a module there, and otherwise NULL. */
static const struct item *find_module_list(const struct inventory *inventory)
{
	struct item *list = item_at(inventory->snapshot, inventory->sys_dir, "../proc/modules");

	if (item_read(inventory->snapshot, list) && lists_module(list, "ib_core"))
		return list;
	return NULL;
}

/* Whether a class that the source lacks was missing on the machine too. */
static bool shows_every_class(const struct inventory *inventory)
{
	struct snapshot *snapshot = inventory->snapshot;

	/* Whoever has copied one class has probably copied the other, and an export has both. */
	if (snapshot->live || inventory->modules & (MODULE_UMAD | MODULE_UVERBS) ||
	    item_child(snapshot, inventory->sys_dir, ".rdmasim"))
		return true;
	/* A function with this link was copied whole, and its character devices would be in it. */
	vec_each(device, &inventory->devices)
		if (item_child(snapshot, device->pci_function, "subsystem"))
			return true;
	return false;
}

static bool has_rdma_cm(const struct inventory *inventory, bool whole)
{
	const uint32_t dependencies = MODULE_CM | MODULE_UVERBS;
	struct snapshot *snapshot = inventory->snapshot;
	struct item *nodes = item_at(snapshot, inventory->sys_dir, "../dev/infiniband");
	struct item *misc = item_child(snapshot, inventory->class_dir, "misc");

	if (snapshot->live)
		return access("/dev/infiniband/rdma_cm", F_OK) == 0;
	if (item_child(snapshot, nodes, "rdma_cm") || item_child(snapshot, misc, "rdma_cm"))
		return true;
	if (nodes)
		return false;
	return !whole || (inventory->modules & dependencies) == dependencies;
}

void inventory_take_modules(struct inventory *inventory)
{
	const struct item *list = find_module_list(inventory);
	bool whole = list || shows_every_class(inventory);

	for (size_t i = 0; i < ARRAY_SIZE(classes); i++)
		if (!whole || (list && lists_module(list, classes[i].module_name)))
			inventory->modules |= classes[i].module;
	inventory->modules_are_assumed = !whole;
	if (!whole)
		snapshot_note(inventory->snapshot,
			      "the source has no infiniband_mad or infiniband_verbs, so the replay "
			      "makes up ib_umad, ib_uverbs and rdma_cm, with their character "
			      "devices");
	if (has_cm_module(inventory))
		inventory->modules |= MODULE_CM;
	if (list ? lists_module(list, "rdma_ucm") : has_rdma_cm(inventory, whole))
		inventory->modules |= MODULE_RDMA_CM;
}
