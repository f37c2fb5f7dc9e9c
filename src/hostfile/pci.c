/*
 * The key `pci`, and the topology around it. A function sits behind a root port on the bus before
 * its own. Where that bus is 0, which the machine has, or holds a function, there is no root port.
 */
#include <stdio.h>

#include "base/names.h"
#include "base/text.h"
#include "hostfile/loader.h"

#define FIRST_BUS 0x41
#define BUSES_IN_DOMAIN 96 /* derived ones, at every second number */
#define CLASS_ETHERNET 0x020000
#define CLASS_INFINIBAND 0x020700
#define CLASS_BRIDGE 0x060400

struct topology {
	struct loader *loader;
	struct host_config *config;
	struct map by_address, by_bus, roots, drivers; /* each to a function */
};

static int read_address(struct loader *loader, const struct key *key, const struct doc *value,
			void *field)
{
	struct pci_config *function = field;
	unsigned long parts[4] = { 0 };
	const char *at;
	char *end;
	int i;

	if (expect(loader, value, DOC_TEXT, key->name) < 0)
		return -EINVAL;
	at = value->text;
	for (i = strchr(at, ':') == strrchr(at, ':'); i < 4 && strspn(at, HEX_DIGITS); i++) {
		parts[i] = strtoul(at, &end, 16);
		if (*end != "::."[i])
			break;
		at = end + (i < 3);
	}
	if (i < 4 || parts[0] > 0xfffff || parts[1] > 0xff || parts[2] > 0x1f || parts[3] > 7)
		return error_at(loader->err, value->place,
				"'%.60s' is not a PCI address such as 0000:81:00.0", value->text);
	function->domain = parts[0];
	function->bus_number = parts[1];
	function->devfn = parts[2] << 3 | parts[3];
	return 0;
}

static int read_numa_node(struct loader *loader, const struct key *key, const struct doc *value,
			  void *field)
{
	*(int32_t *)field = -1;
	if (value->kind == DOC_TEXT && same(value->text, "-1"))
		return 0;
	return read_u32(loader, key, value, field);
}

static int read_driver(struct loader *loader, const struct key *key, const struct doc *value,
		       void *field)
{
	return check_name(loader, value, "a PCI driver's name", key->max) ?:
		read_string(loader, key, value, field);
}

/* clang-format off */
#define SPEED(rate, generation) \
	{ rate " GT/s", generation }, { rate " GT/s PCIe", generation }, { rate, generation }
/* clang-format on */
static const struct named speeds[] = {
	SPEED("2.5", 1),  SPEED("5.0", 2),  SPEED("8.0", 3), SPEED("16.0", 4), SPEED("32.0", 5),
	SPEED("64.0", 6), SPEED("5", 2),    SPEED("8", 3),   SPEED("16", 4),   SPEED("32", 5),
	SPEED("64", 6),	  { "Unknown", 0 }, { 0 },
};

#define PCI_KEY(name, ...) KEY(name, struct pci_config, __VA_ARGS__)
const struct key pci_keys[] = {
	{ .name = "address", .read = read_address },
	PCI_KEY("vendor", vendor, read_u32, .max = UINT16_MAX),
	PCI_KEY("device", device, read_u32, .max = UINT16_MAX),
	PCI_KEY("subsystem_vendor", subsystem_vendor, read_u32, .max = UINT16_MAX),
	PCI_KEY("subsystem_device", subsystem_device, read_u32, .max = UINT16_MAX),
	PCI_KEY("class", class_code, read_u32, .max = 0xffffff),
	PCI_KEY("revision", revision, read_u32, .max = UINT8_MAX),
	PCI_KEY("numa_node", numa_node, read_numa_node, .max = 1023),
	PCI_KEY("current_link_speed", link_speed, read_name, .names = speeds),
	PCI_KEY("max_link_speed", max_link_speed, read_name, .names = speeds),
	PCI_KEY("current_link_width", link_width, read_u32, .max = 32),
	PCI_KEY("max_link_width", max_link_width, read_u32, .max = 32),
	PCI_KEY("sriov_totalvfs", total_vfs, read_u32, .max = UINT16_MAX),
	PCI_KEY("driver", driver, read_driver, .max = 63),
	{ .name = "physfn" },
	{ 0 },
};

static uint64_t bus_key(const struct pci_config *function, int offset)
{
	return ((uint64_t)function->domain << 8) + function->bus_number + offset;
}

static uint64_t address_key(const struct pci_config *function)
{
	return bus_key(function, 0) << 8 | function->devfn;
}

static uint32_t number_of(const struct topology *topology, const struct pci_config *function)
{
	return function ? function - topology->config->functions + 1 : 0;
}

/* Gives the function at that address, which is @wanted if there was none. */
static int place_function(struct topology *topology, const struct pci_config *wanted,
			  uint32_t *number)
{
	struct host_config *config = topology->config;
	struct pci_config *function = map_get(&topology->by_address, address_key(wanted));

	if (!function) {
		function = &config->functions[config->function_count++];
		*function = *wanted;
		snprintf(function->address, sizeof(function->address), "%04x:%02x:%02x.%x",
			 function->domain & 0xfffff, function->bus_number & 0xff,
			 function->devfn >> 3 & 0x1f, function->devfn & 7);
		if (map_put(&topology->by_address, address_key(function), function) < 0 ||
		    (!function->secondary_bus &&
		     map_put(&topology->by_bus, bus_key(function, 0), function) < 0))
			return loader_no_memory(topology->loader);
	}
	*number = number_of(topology, function);
	return 0;
}

static int read_function(struct loader *loader, const struct doc *pci, struct device_config *device,
			 const struct entry *entry, struct pci_config *function)
{
	bool infiniband = device->port_count &&
		protocol_is_infiniband(device->ports[0].fixed.protocol);

	*function = (struct pci_config){
		.device = device->attr.device_id,
		.class_code = infiniband ? CLASS_INFINIBAND : CLASS_ETHERNET,
		.numa_node = -1,
	};
	if (read_keys(loader, pci, "pci", pci_keys, NULL, function) < 0)
		return -EINVAL;
	if (!doc_get(entry->doc, "device_id"))
		device->attr.device_id = function->device;
	if (!doc_get(pci, "current_link_speed"))
		function->link_speed = function->max_link_speed;
	if (!doc_get(pci, "current_link_width"))
		function->link_width = function->max_link_width;
	function->max_link_speed = MAX(function->max_link_speed, function->link_speed);
	function->max_link_width = MAX(function->max_link_width, function->link_width);
	if (entry->count > 1 && doc_get(pci, "address"))
		return error_at(loader->err, doc_get(pci, "address")->place,
				"with count, leave the address out: each device needs its own");
	return 0;
}

/* `physfn` names a device, or its address. */
static int find_physfn(struct topology *topology, const struct doc *name, uint32_t *number)
{
	const struct host_config *config = topology->config;

	if (expect(topology->loader, name, DOC_TEXT, "physfn") < 0)
		return -EINVAL;
	for (uint32_t i = 0; i < config->device_count; i++) {
		const struct device_config *device = &config->devices[i];
		const struct pci_config *function =
			&config->functions[MAX(device->function, 1) - 1];

		*number = device->function;
		if (*number && !function->physfn &&
		    (same(device->name, name->text) || !strcasecmp(function->address, name->text)))
			return 0;
	}
	return error_at(topology->loader->err, name->place,
			"physfn '%.64s' is not the name or address of a physical function here",
			name->text);
}

/* A virtual function follows its physical one; anything else gets a bus by its position. */
static void derive_address(struct topology *topology, struct pci_config *function,
			   uint32_t position)
{
	if (function->physfn) {
		const struct pci_config *physical =
			&topology->config->functions[function->physfn - 1];

		function->domain = physical->domain;
		function->bus_number = physical->bus_number;
		for (function->devfn = physical->devfn; function->devfn < 256; function->devfn++)
			if (!map_get(&topology->by_address, address_key(function)))
				return;
		function->devfn = 0;
	}
	do {
		function->domain = position / BUSES_IN_DOMAIN;
		function->bus_number = FIRST_BUS + 2 * (position++ % BUSES_IN_DOMAIN);
	} while (map_get(&topology->by_bus, bus_key(function, 0)) ||
		 map_get(&topology->by_bus, bus_key(function, -1)));
}

/* Given addresses go first, then derived ones; and physical functions before virtual ones. */
static int round_of(const struct doc *pci)
{
	return (doc_get(pci, "physfn") ? 2 : 0) + !doc_get(pci, "address");
}

static int add_function(struct topology *topology, uint32_t position, const struct entry *entry)
{
	struct device_config *device = &topology->config->devices[position];
	const struct doc *pci = doc_get(entry->doc, "pci"), *physfn = doc_get(pci, "physfn");
	struct pci_config function;
	int ret = read_function(topology->loader, pci, device, entry, &function);

	if (ret == 0 && physfn)
		ret = find_physfn(topology, physfn, &function.physfn);
	if (ret < 0)
		return ret;
	if (physfn) {
		struct pci_config *physical = &topology->config->functions[function.physfn - 1];

		physical->total_vfs = physical->total_vfs ?: 127;
		function.total_vfs = 0;
	}
	if (!doc_get(pci, "address"))
		derive_address(topology, &function, position);
	return place_function(topology, &function, &device->function);
}

static int add_bridge(struct topology *topology, struct pci_config *function)
{
	/* The ids are those of the root port that QEMU emulates: it is no vendor's real part. */
	struct pci_config bridge = {
		.driver = "pcieport",
		.domain = function->domain,
		.bus_number = function->bus_number - 1,
		.vendor = 0x1b36,
		.device = 0x000c,
		.class_code = CLASS_BRIDGE,
		.link_speed = function->link_speed,
		.link_width = function->link_width,
		.max_link_speed = function->max_link_speed,
		.max_link_width = function->max_link_width,
		.numa_node = function->numa_node,
		.secondary_bus = function->bus_number,
	};

	if (function->bus_number < 2 || map_get(&topology->by_bus, bus_key(function, -1)))
		return 0;
	return place_function(topology, &bridge, &function->bridge);
}

static int first_with(struct topology *topology, struct map *map, const char *name,
		      struct pci_config *function, uint32_t *number)
{
	uint64_t key = hash_string(name);

	if (!map_get(map, key) && map_put(map, key, function) < 0)
		return loader_no_memory(topology->loader);
	*number = number_of(topology, map_get(map, key));
	return 0;
}

static int connect_functions(struct topology *topology)
{
	struct host_config *config = topology->config;
	int ret = 0;

	for (uint32_t i = 0; ret == 0 && i < config->function_count; i++) {
		struct pci_config *function = &config->functions[i];

		if (!function->secondary_bus)
			ret = add_bridge(topology, function);
		snprintf(function->root, sizeof(function->root), "pci%04x:%02x",
			 function->domain & 0xfffff,
			 (function->bus_number - !!function->bridge) & 0xff);
		if (ret == 0)
			ret = first_with(topology, &topology->roots, function->root, function,
					 &function->root_owner);
		if (ret == 0 && function->driver)
			ret = first_with(topology, &topology->drivers, function->driver, function,
					 &function->driver_owner);
	}
	return ret;
}

int load_functions(struct loader *loader, struct host_config *config, const struct entry **entries)
{
	struct topology topology = { .loader = loader, .config = config };
	int ret = 0;

	config->functions = arena_array(loader->keep, struct pci_config, 2 * config->device_count);
	if (!config->functions)
		return loader_no_memory(loader);
	for (int round = 0; round < 4; round++) {
		for (uint32_t i = 0; ret == 0 && i < config->device_count; i++) {
			const struct doc *pci = doc_get(entries[i]->doc, "pci");

			if (pci && round_of(pci) == round)
				ret = add_function(&topology, i, entries[i]);
		}
	}
	ret = ret ?: connect_functions(&topology);
	map_free(&topology.by_address);
	map_free(&topology.by_bus);
	map_free(&topology.roots);
	map_free(&topology.drivers);
	return ret;
}
