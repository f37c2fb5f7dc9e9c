/*
 * Finding the PCI functions that have no RDMA device and still belong to the node: cards that lack
 * their driver or their RDMA device, the bridges above the cards, whatever shares a switch with a
 * card, and GPUs.
 */
#include "capture/anonymize_snapshot.h"
#include "capture/inventory.h"
#include "capture/valid.h"
#include "hostfile/keys.h"
#include "hostfile/topology.h"

#define CLASS_MAX 0xffffff
#define SUBCLASS_SHIFT 8
#define SUBCLASS_3D_CONTROLLER 0x0302
#define SUBCLASS_ACCELERATOR 0x1200
#define BUS_AND_REST_LENGTH (sizeof("81:00.0") - 1)

static bool is_function(const struct item *dir)
{
	return dir && dir->type == S_IFDIR && valid_pci_address(dir->name, strlen(dir->name));
}

static uint32_t bus_of(const struct item *function)
{
	return strtoul(function->name + strlen(function->name) - BUS_AND_REST_LENGTH, NULL, 16);
}

static uint32_t domain_of(const struct item *function)
{
	return strtoul(function->name, NULL, 16);
}

static uint64_t read_id(struct snapshot *snapshot, struct item *function, const char *name)
{
	uint64_t value = 0;

	item_number(snapshot, function, name, CLASS_MAX, &value);
	return value;
}

/* Only in a function that was copied whole does a missing entry mean something. */
static bool is_whole(struct snapshot *snapshot, struct item *function)
{
	return is_function(function) && item_child(snapshot, function, "subsystem") &&
		item_child(snapshot, function, "vendor");
}

/* A function with the directory `infiniband` and no device here has one that is skipped. */
static bool is_spoken_for(const struct inventory *inventory, struct item *function)
{
	return map_get(&inventory->known_functions, (uintptr_t)function) ||
		inventory_device_on(inventory, function) ||
		item_child(inventory->snapshot, function, "infiniband") ||
		inventory_bond_on(inventory, function);
}

static void remember(struct inventory *inventory, struct item *function)
{
	if (map_put(&inventory->known_functions, (uintptr_t)function, function) < 0)
		snapshot_no_memory(inventory->snapshot);
}

/* Cards. */

/* A virtual function takes the model of its physical function. */
static const struct catalog_model *find_model(const struct inventory *inventory,
					      struct item *function)
{
	struct snapshot *snapshot = inventory->snapshot;
	struct item *physical = item_at(snapshot, function, "physfn");

	if (physical && !inventory_device_on(inventory, physical) &&
	    !inventory_bond_on(inventory, physical))
		return NULL;
	return inventory_model_on(inventory, physical ?: function);
}

static void add_card_port(struct snapshot *snapshot, struct found_device *card, struct item *netdev)
{
	struct found_port *port = &card->ports[card->port_count++];
	bool is_infiniband = read_id(snapshot, card->pci_function, "class") ==
		KEY_DEFAULT_CLASS_INFINIBAND;

	port->number = card->port_count;
	port->protocol = is_infiniband ? RDMASIM_PROTOCOL_IB : RDMASIM_PROTOCOL_ROCE;
	if (netdev)
		port->netdev = inventory_usable_netdev_name(anonymize_item_name(snapshot, netdev));
	if (port->netdev)
		port->netdev_dir = netdev;
}

static void add_card(struct inventory *inventory, struct item *function,
		     const struct catalog_model *model)
{
	struct snapshot *snapshot = inventory->snapshot;
	struct item *netdevs = item_child(snapshot, function, "net");
	struct found_device card = { .pci_function = function, .pci_address = function->name };
	uint32_t count = item_first_child(snapshot, netdevs) ? netdevs->child_count : 0;

	card.ports = snapshot_alloc(snapshot, MAX(count, 1) * sizeof(*card.ports));
	if (!card.ports)
		return;
	each_item(netdev, snapshot, netdevs)
		add_card_port(snapshot, &card, netdev);
	if (!count) {
		card.unbound_model = model;
		add_card_port(snapshot, &card, NULL);
	}
	vec_each(driver, &inventory->catalog.drivers)
		if (same(driver->name, model->device->driver->name))
			card.driver = driver;
	if (!card.driver)
		card.model = model->device;
	remember(inventory, function);
	snapshot_push(snapshot, &inventory->cards, card);
}

/* A card that its own driver has, and that shows no netdev, has its devices in some container. */
static void take_card(struct inventory *inventory, struct item *function)
{
	struct snapshot *snapshot = inventory->snapshot;
	const struct catalog_model *model;
	const char *driver;

	if (!is_whole(snapshot, function) || is_spoken_for(inventory, function))
		return;
	model = find_model(inventory, function);
	if (!model)
		return;
	driver = item_link_name(snapshot, function, "driver");
	if (!driver || !same(driver, model->pci_driver) ||
	    item_first_child(snapshot, item_child(snapshot, function, "net")))
		add_card(inventory, function, model);
}

/* Bridges, and the other functions. */

static void add_function(struct inventory *inventory, struct item *dir, uint32_t secondary_bus)
{
	if (is_spoken_for(inventory, dir))
		return;
	remember(inventory, dir);
	snapshot_push(inventory->snapshot, &inventory->functions,
		      (struct found_function){ .dir = dir, .secondary_bus = secondary_bus });
}

/* Returns the root port above @function, or NULL unless the source has each bridge on the way. */
static struct item *find_root_port(struct snapshot *snapshot, struct item *function)
{
	struct item *top = function;

	for (; is_function(top->parent); top = top->parent)
		if (!item_child(snapshot, top->parent, "vendor") ||
		    domain_of(top->parent) != domain_of(top) || bus_of(top->parent) >= bus_of(top))
			return NULL;
	return top == function ? NULL : top;
}

/* Returns 0 for a function that is no bridge. Virtual functions may spill over to later buses. */
static uint32_t find_secondary_bus(struct snapshot *snapshot, struct item *dir)
{
	uint64_t bus = 0;

	each_item(child, snapshot, dir)
		if (is_function(child))
			return bus_of(child);
	item_number(snapshot, dir, "secondary_bus_number", PCI_BUS_MAX, &bus);
	return bus > bus_of(dir) ? bus : 0;
}

static void add_tree(struct inventory *inventory, struct item *dir)
{
	struct snapshot *snapshot = inventory->snapshot;

	if (!is_function(dir) || !item_child(snapshot, dir, "vendor") ||
	    item_child(snapshot, dir, "physfn") ||
	    map_get(&inventory->known_functions, (uintptr_t)dir))
		return;
	add_function(inventory, dir, find_secondary_bus(snapshot, dir));
	each_item(child, snapshot, dir)
		add_tree(inventory, child);
}

/*
 * A root port that has the function directly behind it is left to the loader if the loader would
 * derive the same one. So is one on the first bus, where it would hide a device of the machine
 * that replays.
 */
static bool is_left_to_loader(struct snapshot *snapshot, struct item *root_port,
			      const struct item *function)
{
	const struct pci_config derived = topology_root_port(0, 0, -1);

	if (root_port != function->parent)
		return false;
	if (domain_of(root_port) == 0 && bus_of(root_port) == 0)
		return true;
	return bus_of(root_port) + 1 == bus_of(function) && strstr(root_port->name, ":00.0") &&
		read_id(snapshot, root_port, "vendor") == derived.vendor &&
		read_id(snapshot, root_port, "device") == derived.device;
}

static void take_surroundings(struct inventory *inventory, struct item *function)
{
	struct item *root_port;

	if (!is_function(function) || item_child(inventory->snapshot, function, "physfn"))
		return;
	root_port = find_root_port(inventory->snapshot, function);
	if (root_port && !is_left_to_loader(inventory->snapshot, root_port, function))
		add_tree(inventory, root_port);
}

static void take_gpu(struct inventory *inventory, struct item *function)
{
	struct snapshot *snapshot = inventory->snapshot;
	uint64_t subclass;

	if (!is_whole(snapshot, function) || is_spoken_for(inventory, function) ||
	    item_child(snapshot, function, "physfn"))
		return;
	subclass = read_id(snapshot, function, "class") >> SUBCLASS_SHIFT;
	if (subclass != SUBCLASS_3D_CONTROLLER && subclass != SUBCLASS_ACCELERATOR)
		return;
	take_surroundings(inventory, function);
	add_function(inventory, function, 0);
}

void inventory_take_pci(struct inventory *inventory)
{
	struct snapshot *snapshot = inventory->snapshot;
	struct item *all = item_at(snapshot, inventory->sys_dir, "bus/pci/devices");

	each_item(entry, snapshot, all)
		take_card(inventory, item_at(snapshot, all, entry->name));
	vec_each(device, &inventory->devices)
		take_surroundings(inventory, device->pci_function);
	vec_each(card, &inventory->cards)
		take_surroundings(inventory, card->pci_function);
	each_item(entry, snapshot, all)
		take_gpu(inventory, item_at(snapshot, all, entry->name));
}
