/* A device's `pci`. Most keys have the name of the file that they are read from. */
#include "capture/describe.h"
#include "capture/valid.h"

/* Returns the name of the device on a virtual function's physical function, or NULL. */
static const char *find_physfn(const struct inventory *inventory, struct item *function)
{
	struct item *physical = item_at(inventory->snapshot, function, "physfn");
	const struct found_device *device;

	if (!physical || item_child(inventory->snapshot, physical, "physfn"))
		return NULL;
	/* A host file can hold a physical function only together with a device on that function. */
	device = inventory_device_on(inventory, physical);
	return device ? device->name : NULL;
}

static bool read_number(struct snapshot *snapshot, struct item *function, const char *name,
			uint64_t *value)
{
	return item_number(snapshot, function, name, mapping_key(KEYS_PCI, name)->max, value);
}

/* An id is written with as many hexadecimal digits as its largest value has. */
static void describe_id(struct snapshot *snapshot, struct item *function, const char *name,
			const struct mapping *pci)
{
	uint64_t value;
	int digits = 0;

	for (uint64_t max = mapping_key(KEYS_PCI, name)->max; max; max /= 16)
		digits++;
	if (read_number(snapshot, function, name, &value))
		mapping_put_hex(pci, name, value, digits);
}

static void describe_number(struct snapshot *snapshot, struct item *function, const char *name,
			    const struct mapping *pci)
{
	uint64_t value;

	if (read_number(snapshot, function, name, &value))
		mapping_put_number(pci, name, value);
}

/* Kernels spell a speed in several ways, but each way starts with the number of GT/s. */
static double read_speed(struct snapshot *snapshot, struct item *function, const char *name)
{
	return strtod(item_line(snapshot, function, name) ?: "", NULL);
}

static void put_speed(const struct mapping *pci, const char *key, double speed)
{
	if (speed == 0)
		return;
	for (const struct named *valid = mapping_key(KEYS_PCI, key)->names; valid->name; valid++) {
		if (strtod(valid->name, NULL) == speed) {
			mapping_put(pci, key, document_plain(pci->document, "%.1f", speed));
			return;
		}
	}
}

static void describe_speed(struct snapshot *snapshot, struct item *function, const char *name,
			   const struct mapping *pci)
{
	put_speed(pci, name, read_speed(snapshot, function, name));
}

/* By default, the root port can do the link's current speed and the function's full width. */
static void describe_root_port(struct snapshot *snapshot, struct item *function,
			       const struct mapping *pci)
{
	struct item *bridge = function->parent;
	double current_speed = read_speed(snapshot, function, "current_link_speed");
	uint64_t current_width, own_width, bridge_width;
	double bridge_speed;

	if (!bridge || !valid_pci_address(bridge->name, strlen(bridge->name)))
		return;
	bridge_speed = read_speed(snapshot, bridge, "max_link_speed");
	if (current_speed > 0 && bridge_speed > current_speed)
		put_speed(pci, "root_port_max_link_speed", bridge_speed);
	if (read_number(snapshot, function, "current_link_width", &current_width) &&
	    read_number(snapshot, function, "max_link_width", &own_width) &&
	    read_number(snapshot, bridge, "max_link_width", &bridge_width) &&
	    bridge_width != own_width)
		mapping_put_number(pci, "root_port_max_link_width", bridge_width);
}

void describe_pci(const struct inventory *inventory, const struct found_device *device,
		  const struct mapping *entry)
{
	struct snapshot *snapshot = inventory->snapshot;
	struct item *function = device->pci_function;
	struct mapping pci;

	if (!function)
		return;
	pci = mapping_new(entry->document, KEYS_PCI, STYLE_FLOW);
	mapping_put_text(&pci, "address", device->pci_address);
	mapping_put_text(&pci, "driver", item_link_name(snapshot, function, "driver"));
	mapping_put_text(&pci, "physfn", find_physfn(inventory, function));

	describe_id(snapshot, function, "vendor", &pci);
	describe_id(snapshot, function, "device", &pci);
	describe_id(snapshot, function, "subsystem_vendor", &pci);
	describe_id(snapshot, function, "subsystem_device", &pci);
	describe_id(snapshot, function, "class", &pci);
	describe_id(snapshot, function, "revision", &pci);

	describe_number(snapshot, function, "sriov_totalvfs", &pci);
	describe_number(snapshot, function, "max_link_width", &pci);
	describe_number(snapshot, function, "current_link_width", &pci);
	describe_number(snapshot, function, "numa_node", &pci);

	describe_speed(snapshot, function, "max_link_speed", &pci);
	describe_speed(snapshot, function, "current_link_speed", &pci);
	describe_root_port(snapshot, function, &pci);
	mapping_put(entry, "pci", pci.node);
}
