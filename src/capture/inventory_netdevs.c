/* Finding the netdev of each port. */
#include "capture/anonymize_snapshot.h"
#include "capture/inventory.h"
#include "capture/mapping.h"
#include "capture/valid.h"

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

/* Each netdev of a PCI function says which port it is on, counting from 0. */
static void take_netdevs_of_function(struct snapshot *snapshot, struct found_device *device)
{
	struct item *netdevs = item_child(snapshot, device->pci_function, "net");

	each_item(netdev, snapshot, netdevs) {
		uint64_t position = 0;

		if (is_representor(snapshot, netdev))
			continue;
		if (!item_number(snapshot, netdev, "dev_port", PORTS_MAX, &position))
			item_number(snapshot, netdev, "dev_id", PORTS_MAX, &position);
		if (position < device->port_count &&
		    may_have_unnamed_netdev(&device->ports[position]))
			device->ports[position].netdev = anonymize_item_name(snapshot, netdev);
	}
}

static void take_netdevs(const struct inventory *inventory, struct found_device *device)
{
	struct snapshot *snapshot = inventory->snapshot;

	each_found_port(port, device)
		port->netdev = named_netdev(snapshot, port);
	/* A second device on a function is a sub-device, and has no netdevs. */
	if (inventory_device_on(inventory, device->pci_function) == device)
		take_netdevs_of_function(snapshot, device);
	each_found_port(port, device) {
		port->netdev = inventory_usable_netdev_name(port->netdev);
		if (port->netdev)
			port->netdev_dir = find_netdev_dir(inventory, device, port->netdev);
	}
}

void inventory_take_netdevs(struct inventory *inventory)
{
	vec_each(device, &inventory->devices)
		take_netdevs(inventory, device);
}
