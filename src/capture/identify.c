/*
 * Deciding how a device is simulated. If the catalog has a driver that simulates the device's
 * kernel driver, the device gets that driver. Any other device is generic, and borrows from the
 * built-in model of its kernel driver, if there is such a model.
 */
#include "capture/identify.h"

/* The ways to tell one kernel driver from another. */
struct driver_marks {
	uint32_t id;
	const char *pci_driver; /* the start of the PCI driver's name, or "" */
	const char *name_pattern; /* a device's name starts with whatever precedes the '%' */
};

static bool has_kernel_driver(struct snapshot *snapshot, const struct found_device *device,
			      const struct driver_marks *marks)
{
	const char *pci_driver;

	if (!marks->id)
		return false;
	/* The kernel tells a driver's id only for a device that has uverbs. */
	if (device->netlink.answered && device->has_uverbs)
		return device->netlink.driver_id == marks->id;

	pci_driver = item_link_name(snapshot, device->pci_function, "driver");
	if (pci_driver && *marks->pci_driver && after_prefix(pci_driver, marks->pci_driver))
		return true;
	return strncmp(device->name, marks->name_pattern, strcspn(marks->name_pattern, "%")) == 0;
}

static const struct catalog_driver *find_driver(const struct inventory *inventory,
						const struct found_device *device)
{
	/* A sub-device has no uverbs, but the catalog's drivers give uverbs to every device. */
	if (inventory->lists_uverbs && !device->has_uverbs)
		return NULL;
	if (device->node_type == RDMASIM_NODE_SWITCH)
		return NULL;
	vec_each(driver, &inventory->catalog.drivers) {
		const struct driver_marks marks = {
			.id = driver->id,
			.pci_driver = driver->name,
			.name_pattern = driver->name,
		};

		if (has_kernel_driver(inventory->snapshot, device, &marks))
			return driver;
	}
	return NULL;
}

static const struct device_config *find_generic_model(const struct inventory *inventory,
						      const struct found_device *device)
{
	vec_each(model, &inventory->catalog.models) {
		const struct driver_marks marks = {
			.id = model->device->attr.driver_id,
			.pci_driver = model->pci_driver,
			.name_pattern = model->device->name,
		};

		if (same(model->device->driver->name, GENERIC_DRIVER) &&
		    has_kernel_driver(inventory->snapshot, device, &marks))
			return model->device;
	}
	return NULL;
}

/* In switchdev mode, the function's counters are on the device, and the ports are representors. */
static bool is_in_switchdev_mode(const struct found_device *device)
{
	const struct found_counters *port_counters = inventory_port_counters(device);

	if (!catalog_find_capability(device->driver, "switchdev"))
		return false;
	if (device->counters.list.len)
		return true;
	vec_each(counter, &port_counters->list)
		if (after_prefix(counter->name, REPRESENTOR_COUNTER_PREFIX))
			return true;
	return false;
}

static bool is_omni_path(const struct found_device *device)
{
	if (device->netlink.answered)
		return same(device->netlink.protocol, "opa");
	return device->model && device->model->ports[0].fixed.protocol == RDMASIM_PROTOCOL_OPA;
}

static bool is_iwarp(const struct found_device *device)
{
	if (device->node_type == RDMASIM_NODE_RNIC)
		return true;
	return device->netlink.answered && same(device->netlink.protocol, "iw");
}

/* A raw Ethernet port has no GIDs. A copy may merely lack them, so there cap_mask must be 0 too. */
static bool is_raw_ethernet(struct snapshot *snapshot, const struct found_port *port)
{
	uint64_t cap_mask;
	bool cap_mask_is_zero =
		item_number(snapshot, port->dir, "cap_mask", UINT32_MAX, &cap_mask) && !cap_mask;

	if (inventory_table_size(snapshot, port, "gids"))
		return false;
	return snapshot->live || cap_mask_is_zero;
}

static bool has_only_roce_v2_gids(struct snapshot *snapshot, const struct found_port *port)
{
	struct item *types = item_at(snapshot, port->dir, "gid_attrs/types");
	bool found_v2 = false;

	each_item(file, snapshot, types) {
		const char *type = item_line(snapshot, types, file->name);

		if (!type)
			continue;
		if (!same(type, "RoCE v2"))
			return false;
		found_v2 = true;
	}
	return found_v2;
}

static uint32_t find_protocol(struct snapshot *snapshot, const struct found_device *device,
			      const struct found_port *port)
{
	const char *link_layer = item_line(snapshot, port->dir, "link_layer");

	if (!link_layer || same(link_layer, "InfiniBand"))
		return is_omni_path(device) ? RDMASIM_PROTOCOL_OPA : RDMASIM_PROTOCOL_IB;
	if (!same(link_layer, "Ethernet"))
		return RDMASIM_PROTOCOL_UNKNOWN;
	if (is_iwarp(device))
		return RDMASIM_PROTOCOL_IWARP;
	if (is_raw_ethernet(snapshot, port))
		return RDMASIM_PROTOCOL_RAW_ETHERNET;
	if (has_only_roce_v2_gids(snapshot, port))
		return RDMASIM_PROTOCOL_ROCE_V2;
	return RDMASIM_PROTOCOL_ROCE;
}

void identify_device(const struct inventory *inventory, struct found_device *device)
{
	device->driver = find_driver(inventory, device);
	if (!device->driver)
		device->model = find_generic_model(inventory, device);
	device->switchdev = is_in_switchdev_mode(device);
	each_found_port(port, device)
		port->protocol = find_protocol(inventory->snapshot, device, port);
}

static bool has_simulated_counters(struct rdmasim_device *simulated, const struct found_port *port)
{
	size_t count = rdmasim_hw_counter_count(simulated, port->number);

	if (port->counters.list.len != count)
		return false;
	for (size_t i = 0; i < count; i++)
		if (!same(port->counters.list.items[i].name,
			  rdmasim_hw_counter_name(simulated, port->number, i)))
			return false;
	return true;
}

/* A missing counter can be added under `files`, but then netlink would not show that counter. */
void identify_check_driver(struct found_device *device)
{
	if (!device->driver)
		return;
	each_found_port(port, device) {
		if (port->counters.from_netlink &&
		    !has_simulated_counters(device->simulated, port)) {
			device->driver = NULL;
			device->switchdev = false;
			return;
		}
	}
}
