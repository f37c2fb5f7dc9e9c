/* Finding the bonds that host files can describe: one RDMA device, and a leg on each function. */
#include "capture/anonymize_snapshot.h"
#include "capture/inventory.h"

/* Netlink names the active leg as the netdev of a bond's port, and the GIDs name the bond. */
static struct item *find_bond_dir(const struct inventory *inventory, const struct found_port *port)
{
	struct snapshot *snapshot = inventory->snapshot;
	struct item *master = item_at(snapshot, port->netdev_dir, "master");

	if (item_child(snapshot, port->netdev_dir, "bonding"))
		return port->netdev_dir;
	return item_child(snapshot, master, "bonding") ? master : NULL;
}

static size_t count_words(const char *text)
{
	size_t count = 0;

	for (text += strspn(text, " "); *text; text += strspn(text, " ")) {
		text += strcspn(text, " ");
		count++;
	}
	return count;
}

/* Returns the function that is @steps after the device's own in the same slot, or NULL. */
static struct item *function_after(struct snapshot *snapshot, const struct found_device *device,
				   uint32_t steps)
{
	char address[NAME_MAX + 1];

	copy_string(address, sizeof(address), device->pci_address);
	address[strlen(address) - 1] += (char)steps;
	return item_child(snapshot, device->pci_function->parent, address);
}

/* Returns false if no netdev of the leg's function is in the bond. */
static bool find_leg_netdev(struct snapshot *snapshot, const struct item *bond,
			    struct found_leg *leg)
{
	struct item *netdevs = item_child(snapshot, leg->function, "net");

	each_item(dir, snapshot, netdevs) {
		if (item_at(snapshot, dir, "master") != bond)
			continue;
		leg->dir = dir;
		leg->name = inventory_usable_netdev_name(anonymize_item_name(snapshot, dir));
		return leg->name != NULL;
	}
	return false;
}

static bool may_be_bond(struct snapshot *snapshot, const struct found_device *device)
{
	return device->pci_address && device->port_count == 1 &&
		protocol_is_roce(device->ports[0].protocol) &&
		!item_child(snapshot, device->pci_function, "physfn");
}

static void take_bond(struct inventory *inventory, struct found_device *device)
{
	struct snapshot *snapshot = inventory->snapshot;
	struct found_port *port = &device->ports[0];
	struct item *bond = find_bond_dir(inventory, port);
	size_t count = count_words(item_line(snapshot, bond, "bonding/slaves") ?: "");
	const char *name;

	if (count < 2 || count > BOND_LEGS_MAX)
		return;
	for (uint32_t i = 0; i < count; i++) {
		struct found_leg *leg = &device->legs[i];

		leg->function = function_after(snapshot, device, i);
		if (!find_leg_netdev(snapshot, bond, leg) ||
		    (i > 0 && inventory_device_on(inventory, leg->function)))
			return;
	}
	name = inventory_usable_netdev_name(anonymize_item_name(snapshot, bond));
	if (!name)
		return;
	device->leg_count = count;
	port->netdev = name;
	port->netdev_dir = bond;
}

void inventory_take_bonds(struct inventory *inventory)
{
	vec_each(device, &inventory->devices)
		if (may_be_bond(inventory->snapshot, device) &&
		    inventory_device_on(inventory, device->pci_function) == device)
			take_bond(inventory, device);
}

const struct found_device *inventory_bond_on(const struct inventory *inventory,
					     const struct item *function)
{
	vec_each(device, &inventory->devices)
		for (uint32_t i = 0; i < device->leg_count; i++)
			if (device->legs[i].function == function)
				return device;
	return NULL;
}
