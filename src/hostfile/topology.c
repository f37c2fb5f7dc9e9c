/*
 * The PCI topology: the address of each function, and the root ports above the functions.
 *
 * A function on bus N sits behind a root port on bus N - 1. It has no root port if that would be
 * bus 0, which belongs to the real machine, or a bus that holds another device's function.
 */
#include <stdio.h>

#include "base/text.h"
#include "hostfile/loader.h"
#include "hostfile/pci.h"

/* Derived addresses take every second bus, which leaves the buses between them for root ports. */
#define FIRST_DERIVED_BUS 0x41
#define DERIVED_BUS_STEP 2
#define DERIVED_BUSES_IN_DOMAIN 96

/* These are the ids of the root port that QEMU emulates, so they name no vendor's real part. */
#define ROOT_PORT_VENDOR 0x1b36
#define ROOT_PORT_DEVICE 0x000c
#define ROOT_PORT_CLASS 0x060400
#define FIRST_BUS_WITH_ROOT_PORT 2

/* Given addresses are placed before derived ones, and physical functions before virtual ones. */
enum round {
	PHYSICAL_WITH_ADDRESS,
	PHYSICAL_WITHOUT_ADDRESS,
	VIRTUAL_WITH_ADDRESS,
	VIRTUAL_WITHOUT_ADDRESS,
	ROUND_COUNT
};

/* The value in each map is a function. */
struct topology {
	struct loader *loader;
	struct host_config *config;
	struct map by_address;
	struct map by_bus; /* leaves out root ports */
	struct map first_by_root, first_by_driver; /* keyed by the hash of the name */
};

static uint64_t bus_key(const struct pci_config *function)
{
	return ((uint64_t)function->domain << 8) + function->bus_number;
}

static uint64_t address_key(const struct pci_config *function)
{
	return bus_key(function) << 8 | function->devfn;
}

static bool own_bus_is_used(const struct topology *topology, const struct pci_config *function)
{
	return map_get(&topology->by_bus, bus_key(function)) != NULL;
}

static bool bus_before_is_used(const struct topology *topology, const struct pci_config *function)
{
	return map_get(&topology->by_bus, bus_key(function) - 1) != NULL;
}

static bool is_root_port(const struct pci_config *function)
{
	return function->secondary_bus != 0;
}

/* Functions refer to each other by number: their position in the host's table, plus 1. */
static uint32_t number_of(const struct topology *topology, const struct pci_config *function)
{
	return function - topology->config->functions + 1;
}

static struct pci_config *function_numbered(const struct topology *topology, uint32_t number)
{
	return &topology->config->functions[number - 1];
}

/* Adds @wanted unless its address is taken. Gives the number of the function at that address. */
static int place_function(struct topology *topology, const struct pci_config *wanted,
			  uint32_t *number)
{
	struct host_config *config = topology->config;
	struct pci_config *function = map_get(&topology->by_address, address_key(wanted));

	if (function) {
		*number = number_of(topology, function);
		return 0;
	}
	function = &config->functions[config->function_count++];
	*function = *wanted;
	*number = number_of(topology, function);
	snprintf(function->address, sizeof(function->address), "%04x:%02x:%02x.%x",
		 function->domain & PCI_DOMAIN_MAX, function->bus_number & PCI_BUS_MAX,
		 PCI_SLOT(function->devfn), PCI_FUNC(function->devfn));
	if (map_put(&topology->by_address, address_key(function), function) < 0)
		return loader_no_memory(topology->loader);
	if (!is_root_port(function) && map_put(&topology->by_bus, bus_key(function), function) < 0)
		return loader_no_memory(topology->loader);
	return 0;
}

/* @name is the name of a device, or the address of its function. */
static int find_physical_function(struct topology *topology, const struct doc *name,
				  uint32_t *number)
{
	const struct host_config *config = topology->config;

	if (loader_expect(topology->loader, name, DOC_TEXT, "physfn") < 0)
		return -EINVAL;
	for (uint32_t i = 0; i < config->device_count; i++) {
		const struct device_config *device = &config->devices[i];
		const struct pci_config *function;

		if (!device->function)
			continue;
		function = function_numbered(topology, device->function);
		if (function->physfn)
			continue;
		if (same(device->name, name->text) ||
		    strcasecmp(function->address, name->text) == 0) {
			*number = device->function;
			return 0;
		}
	}
	return loader_error(topology->loader, name->place,
			    "physfn '%.64s' is not the name or address of a physical function here",
			    name->text);
}

static int make_virtual(struct topology *topology, const struct doc *physfn,
			struct pci_config *function)
{
	struct pci_config *physical;

	if (find_physical_function(topology, physfn, &function->physfn) < 0)
		return -EINVAL;
	physical = function_numbered(topology, function->physfn);
	if (physical->total_vfs == 0)
		physical->total_vfs = KEY_DEFAULT_TOTAL_VFS;
	function->total_vfs = 0;
	return 0;
}

/* Takes the first free address after the physical function. Returns false if its bus is full. */
static bool follow_physical_function(const struct topology *topology, struct pci_config *function)
{
	const struct pci_config *physical = function_numbered(topology, function->physfn);

	function->domain = physical->domain;
	function->bus_number = physical->bus_number;
	for (function->devfn = physical->devfn; function->devfn <= PCI_DEVFN_MAX; function->devfn++)
		if (!map_get(&topology->by_address, address_key(function)))
			return true;
	return false;
}

/* Takes the bus that goes with the device's position, or else the next one that is free. */
static void take_own_bus(const struct topology *topology, struct pci_config *function,
			 uint32_t position)
{
	function->devfn = 0;
	for (uint32_t index = position;; index++) {
		function->domain = index / DERIVED_BUSES_IN_DOMAIN;
		function->bus_number =
			FIRST_DERIVED_BUS + DERIVED_BUS_STEP * (index % DERIVED_BUSES_IN_DOMAIN);
		if (!own_bus_is_used(topology, function) && !bus_before_is_used(topology, function))
			return;
	}
}

static void derive_address(const struct topology *topology, struct pci_config *function,
			   uint32_t position)
{
	if (function->physfn && follow_physical_function(topology, function))
		return;
	take_own_bus(topology, function, position);
}

static int add_function(struct topology *topology, uint32_t position,
			const struct device_entry *entry)
{
	struct device_config *device = &topology->config->devices[position];
	const struct doc *pci = doc_get(entry->doc, "pci");
	const struct doc *physfn = doc_get(pci, "physfn");
	struct pci_config function;
	int ret = loader_load_function(topology->loader, entry, device, &function);

	if (ret < 0)
		return ret;
	if (physfn && make_virtual(topology, physfn, &function) < 0)
		return -EINVAL;
	if (!doc_get(pci, "address"))
		derive_address(topology, &function, position);
	return place_function(topology, &function, &device->function);
}

static enum round round_of(const struct doc *pci)
{
	bool has_address = doc_get(pci, "address") != NULL;

	if (doc_get(pci, "physfn"))
		return has_address ? VIRTUAL_WITH_ADDRESS : VIRTUAL_WITHOUT_ADDRESS;
	return has_address ? PHYSICAL_WITH_ADDRESS : PHYSICAL_WITHOUT_ADDRESS;
}

static int add_functions(struct topology *topology, const struct device_entry **entries,
			 enum round round)
{
	for (uint32_t i = 0; i < topology->config->device_count; i++) {
		const struct doc *pci = doc_get(entries[i]->doc, "pci");
		int ret;

		if (!pci || round_of(pci) != round)
			continue;
		ret = add_function(topology, i, entries[i]);
		if (ret < 0)
			return ret;
	}
	return 0;
}

static int add_root_port(struct topology *topology, struct pci_config *function)
{
	const struct pci_config root_port = {
		.driver = "pcieport",
		.domain = function->domain,
		.bus_number = function->bus_number - 1,
		.vendor = ROOT_PORT_VENDOR,
		.device = ROOT_PORT_DEVICE,
		.class_code = ROOT_PORT_CLASS,
		.link_speed = function->link_speed,
		.link_width = function->link_width,
		.max_link_speed = function->root_port_max_link_speed,
		.max_link_width = function->root_port_max_link_width,
		.numa_node = function->numa_node,
		.secondary_bus = function->bus_number,
	};

	if (function->bus_number < FIRST_BUS_WITH_ROOT_PORT ||
	    bus_before_is_used(topology, function))
		return 0;
	return place_function(topology, &root_port, &function->bridge);
}

/* Gives the number of the first function that was seen with @name, which may be @function. */
static int find_first_with(struct topology *topology, struct map *firsts, const char *name,
			   struct pci_config *function, uint32_t *number)
{
	struct pci_config *first = map_get(firsts, hash_string(name));

	if (!first) {
		first = function;
		if (map_put(firsts, hash_string(name), first) < 0)
			return loader_no_memory(topology->loader);
	}
	*number = number_of(topology, first);
	return 0;
}

/* Sets the root port, the root bus, and the first functions with the same root and driver. */
static int connect_function(struct topology *topology, struct pci_config *function)
{
	uint32_t root_bus = function->bus_number;
	int ret;

	if (!is_root_port(function)) {
		ret = add_root_port(topology, function);
		if (ret < 0)
			return ret;
	}
	if (function->bridge)
		root_bus = function_numbered(topology, function->bridge)->bus_number;
	snprintf(function->root, sizeof(function->root), "pci%04x:%02x",
		 function->domain & PCI_DOMAIN_MAX, root_bus & PCI_BUS_MAX);
	ret = find_first_with(topology, &topology->first_by_root, function->root, function,
			      &function->root_owner);
	if (ret < 0)
		return ret;
	if (!function->driver)
		return 0;
	return find_first_with(topology, &topology->first_by_driver, function->driver, function,
			       &function->driver_owner);
}

static void topology_free_auto(struct topology *topology)
{
	map_free(&topology->by_address);
	map_free(&topology->by_bus);
	map_free(&topology->first_by_root);
	map_free(&topology->first_by_driver);
}

int loader_build_topology(struct loader *loader, struct host_config *config,
			  const struct device_entry **entries)
{
	AUTO(topology_free) struct topology topology = { .loader = loader, .config = config };
	int ret;

	/* Each device has at most one function and one root port. */
	config->functions = arena_array(loader->keep, struct pci_config, 2 * config->device_count);
	if (!config->functions)
		return loader_no_memory(loader);
	for (enum round round = PHYSICAL_WITH_ADDRESS; round < ROUND_COUNT; round++) {
		ret = add_functions(&topology, entries, round);
		if (ret < 0)
			return ret;
	}
	/* Root ports are appended to the table during this loop, so it connects them too. */
	for (uint32_t i = 0; i < config->function_count; i++) {
		ret = connect_function(&topology, &config->functions[i]);
		if (ret < 0)
			return ret;
	}
	return 0;
}
