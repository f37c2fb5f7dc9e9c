/* Finding the netdev of each port. */
#include "base/parse.h"
#include "capture/anonymize_snapshot.h"
#include "capture/inventory.h"
#include "capture/mapping.h"
#include "capture/valid.h"

#define GID_SIZE sizeof(((struct rdmasim_gid *)NULL)->raw)

/* Clues to which device a netdev in class/net belongs to. */
struct netdev_clues {
	struct map ports_by_gid; /* by the hash of GID 0 */
	struct map ports_by_gid_netdev; /* by the hash of the name of any GID's netdev */
};

static void netdev_clues_free_auto(struct netdev_clues *clues)
{
	map_free(&clues->ports_by_gid);
	map_free(&clues->ports_by_gid_netdev);
}

const char *inventory_usable_netdev_name(const char *name)
{
	if (!name || strlen(name) > mapping_key(KEYS_NETDEV, "name")->max)
		return NULL;
	/* In a host file, a name with '%' is a pattern. */
	if (!valid_file_name(name) || strchr(name, '%'))
		return NULL;
	return name;
}

/* Returns the directory of the netdev in @dir that has this public name, or NULL. */
static struct item *netdev_in(struct snapshot *snapshot, struct item *dir, const char *name)
{
	struct item *entry = anonymize_find_child(snapshot, dir, name);

	return entry ? item_at(snapshot, dir, entry->name) : NULL;
}

static struct item *find_netdev_dir(const struct inventory *inventory,
				    const struct found_device *device, const char *name)
{
	struct snapshot *snapshot = inventory->snapshot;
	struct item *dirs[] = {
		item_child(snapshot, inventory->class_dir, "net"),
		item_child(snapshot, device->pci_function, "net"),
		item_at(snapshot, inventory->sys_dir, "devices/virtual/net"),
	};

	for (size_t i = 0; i < ARRAY_SIZE(dirs); i++) {
		struct item *dir = netdev_in(snapshot, dirs[i], name);

		if (dir)
			return dir;
	}
	return NULL;
}

/* Netlink knows the netdev best. Failing that, GID 0 names it. */
static const char *named_netdev(struct snapshot *snapshot, const struct found_port *port)
{
	if (port->netlink.netdev)
		return port->netlink.netdev;
	return item_line(snapshot, port->dir, "gid_attrs/ndevs/0");
}

/* In Linux 6.12, netlink does not tell the IPoIB netdev of a port. */
static bool may_have_unnamed_netdev(const struct found_port *port)
{
	return !port->netdev && (!port->netlink.answered || protocol_is_infiniband(port->protocol));
}

/* Nothing in sysfs says which port a representor is on. It has a port name such as pf0vf3. */
static bool is_representor(struct snapshot *snapshot, struct item *netdev)
{
	return strstr(item_line(snapshot, netdev, "phys_port_name") ?: "", "pf") != NULL;
}

/* A representor's port is active while it has its netdev, so the netdevs go to those in turn. */
static uint64_t place_representor(struct snapshot *snapshot, const struct found_device *device)
{
	for (uint32_t i = 0; i + 1 < device->port_count; i++)
		if (!device->ports[i].netdev &&
		    strstr(item_line(snapshot, device->ports[i].dir, "state") ?: "", "ACTIVE"))
			return i;
	return device->port_count;
}

/* Returns the position of the netdev's port, or the number of ports if it has none. */
static uint64_t find_position(struct snapshot *snapshot, const struct found_device *device,
			      struct item *dir)
{
	uint64_t position = 0;

	if (is_representor(snapshot, dir))
		return device->switchdev ? place_representor(snapshot, device) : device->port_count;
	/* The uplink is the last port. */
	if (device->switchdev)
		return device->port_count - 1;
	if (!item_number(snapshot, dir, "dev_port", PORTS_MAX, &position))
		item_number(snapshot, dir, "dev_id", PORTS_MAX, &position);
	return position;
}

static void offer_to_device(struct snapshot *snapshot, struct found_device *device,
			    struct item *entry)
{
	uint64_t position =
		find_position(snapshot, device, item_at(snapshot, entry->parent, entry->name));

	if (position < device->port_count && may_have_unnamed_netdev(&device->ports[position]))
		device->ports[position].netdev = anonymize_item_name(snapshot, entry);
}

static void take_own_netdevs(const struct inventory *inventory, struct found_device *device)
{
	struct snapshot *snapshot = inventory->snapshot;
	struct item *netdevs = item_child(snapshot, device->pci_function, "net");

	each_found_port(port, device)
		port->netdev = named_netdev(snapshot, port);
	/* A second device on a function is a sub-device, and has no netdevs. */
	if (inventory_device_on(inventory, device->pci_function) != device)
		return;
	each_item(entry, snapshot, netdevs)
		offer_to_device(snapshot, device, entry);
}

/* The netdevs that are not in the directory of a device's function. */

static void add_clues(struct snapshot *snapshot, struct found_port *port,
		      struct netdev_clues *clues)
{
	struct item *names = item_at(snapshot, port->dir, "gid_attrs/ndevs");
	const char *first_gid = item_line(snapshot, port->dir, "gids/0");
	uint8_t gid[GID_SIZE];

	if (first_gid && parse_gid(first_gid, gid, NULL) == 0 &&
	    map_put(&clues->ports_by_gid, hash_bytes(gid, sizeof(gid)), port) < 0)
		snapshot_no_memory(snapshot);
	each_item(file, snapshot, names) {
		const char *name = item_line(snapshot, names, file->name);

		if (name && map_put(&clues->ports_by_gid_netdev, hash_string(name), port) < 0)
			snapshot_no_memory(snapshot);
	}
}

/* The address of an IPoIB netdev ends in its port's GID. Returns NULL for any other netdev. */
static struct found_port *find_ipoib_port(struct snapshot *snapshot, struct item *dir,
					  const struct netdev_clues *clues)
{
	const char *text = item_line(snapshot, dir, "address");
	uint8_t address[IPOIB_ADDRESS_SIZE];

	if (!text || parse_address(text, address, sizeof(address), NULL) != sizeof(address))
		return NULL;
	return map_get(&clues->ports_by_gid,
		       hash_bytes(address + sizeof(address) - GID_SIZE, GID_SIZE));
}

static void take_from_class(struct inventory *inventory, struct item *entry,
			    const struct netdev_clues *clues)
{
	struct snapshot *snapshot = inventory->snapshot;
	const char *name = anonymize_item_name(snapshot, entry);
	struct item *dir = item_at(snapshot, entry->parent, entry->name);
	struct item *function = item_at(snapshot, dir, "device");
	struct found_device *device = inventory_device_on(inventory, function);
	struct found_port *port;

	if (!dir || (device && dir->parent == item_child(snapshot, function, "net")))
		return;
	port = find_ipoib_port(snapshot, dir, clues);
	if (device)
		offer_to_device(snapshot, device, entry);
	else if (port && may_have_unnamed_netdev(port) && !item_child(snapshot, dir, "bonding"))
		port->netdev = name;
	if (device || port || map_get(&clues->ports_by_gid_netdev, hash_string(name)))
		snapshot_push(snapshot, &inventory->other_netdevs, entry);
}

static void take_other_netdevs(struct inventory *inventory)
{
	struct snapshot *snapshot = inventory->snapshot;
	struct item *class = item_child(snapshot, inventory->class_dir, "net");
	AUTO(netdev_clues_free) struct netdev_clues clues = { 0 };

	if (!class)
		return;
	vec_each(device, &inventory->devices) {
		if (device->parent)
			continue;
		each_found_port(port, device)
			add_clues(snapshot, port, &clues);
	}
	each_item(entry, snapshot, class)
		take_from_class(inventory, entry, &clues);
}

void inventory_take_netdevs(struct inventory *inventory)
{
	vec_each(device, &inventory->devices)
		take_own_netdevs(inventory, device);
	take_other_netdevs(inventory);

	vec_each(device, &inventory->devices) {
		each_found_port(port, device) {
			port->netdev = inventory_usable_netdev_name(port->netdev);
			if (port->netdev)
				port->netdev_dir = find_netdev_dir(inventory, device, port->netdev);
		}
	}
}
