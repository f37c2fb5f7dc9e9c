/*
 * The PCI topology: the address of each function, and the bridges above the functions.
 *
 * A function on bus N sits behind the bridge that the host file gives that bus, or else behind a
 * derived root port on bus N - 1. It has no root port if that would be bus 0, which belongs to the
 * real machine, or a bus that is taken.
 */
#include "hostfile/topology.h"

#include <stdio.h>

#include "base/text.h"
#include "model/pci.h"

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
	BEHIND_SWITCH,
	PHYSICAL_WITHOUT_ADDRESS,
	VIRTUAL_WITH_ADDRESS,
	VIRTUAL_WITHOUT_ADDRESS,
	ROUND_COUNT
};

static uint64_t bus_key(const struct pci_config *function)
{
	return topology_bus_key(function->domain, function->bus_number);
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

static bool is_bridge(const struct pci_config *function)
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

static int append_function(struct topology *topology, const struct pci_config *wanted,
			   uint32_t *number)
{
	struct host_config *config = topology->config;
	struct pci_config *function = &config->functions[config->function_count++];

	*function = *wanted;
	*number = number_of(topology, function);
	pci_config_name(function);
	if (map_put(&topology->by_address, address_key(function), function) < 0)
		return loader_no_memory(topology->loader);
	return 0;
}

static int take_bus_behind(struct topology *topology, struct pci_config *bridge,
			   const struct doc *doc)
{
	uint64_t key = topology_bus_key(bridge->domain, bridge->secondary_bus);
	const struct pci_config *other = map_get(&topology->bridges, key);

	if (other)
		return loader_error(topology->loader, doc->place, "bus %02x is behind %s already",
				    bridge->secondary_bus, other->address);
	if (map_put(&topology->bridges, key, bridge) < 0 ||
	    map_put(&topology->by_bus, key, bridge) < 0)
		return loader_no_memory(topology->loader);
	return 0;
}

/* Several devices may be on one function, unless one of them is a bond. */
static bool may_share(const struct pci_config *a, const struct pci_config *b)
{
	return a->has_adapters && b->has_adapters && !a->is_of_bond && !b->is_of_bond;
}

int topology_place(struct topology *topology, const struct pci_config *wanted,
		   const struct doc *doc, uint32_t *number)
{
	struct pci_config *function = map_get(&topology->by_address, address_key(wanted));

	if (function && !may_share(function, wanted))
		return loader_error(topology->loader, (doc_get(doc, "address") ?: doc)->place,
				    "the address %s is taken", function->address);
	if (function) {
		*number = number_of(topology, function);
		return 0;
	}
	if (append_function(topology, wanted, number) < 0)
		return -ENOMEM;
	function = function_numbered(topology, *number);
	topology->docs[*number - 1] = doc;
	if (map_put(&topology->by_bus, bus_key(function), function) < 0)
		return loader_no_memory(topology->loader);
	return is_bridge(function) ? take_bus_behind(topology, function, doc) : 0;
}

struct pci_config topology_root_port(uint32_t domain, uint32_t bus, int32_t numa_node)
{
	return (struct pci_config){
		.driver = "pcieport",
		.bound = true,
		.domain = domain,
		.bus_number = bus,
		.vendor = ROOT_PORT_VENDOR,
		.device = ROOT_PORT_DEVICE,
		.class_code = ROOT_PORT_CLASS,
		.numa_node = numa_node,
		.secondary_bus = bus + 1,
	};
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

/* A function that is to be placed: of a device, or of an entry of `pci_functions`. */
struct wanted {
	const struct doc *pci;
	uint32_t copy; /* it is this one of its entry's count */
	const struct device_entry *entry; /* NULL if it is of no device */
	uint32_t first_leg; /* for a bond, the position of that leg among the devices */
};

static int derive_address(struct topology *topology, const struct wanted *wanted, uint32_t position,
			  struct pci_config *function)
{
	if (doc_get(wanted->pci, "switch"))
		return switches_connect(topology, wanted->pci, wanted->copy, function);
	if (doc_get(wanted->pci, "address"))
		return 0;
	if (!function->physfn || !follow_physical_function(topology, function))
		take_own_bus(topology, function, position);
	return 0;
}

/* The first leg is on the bond's own function, and the others are on the functions after it. */
static int add_leg_functions(struct topology *topology, const struct wanted *wanted,
			     const struct device_config *bond)
{
	struct device_config *legs = &topology->config->devices[wanted->first_leg];
	struct pci_config function = *function_numbered(topology, bond->function);
	uint32_t count = bond_leg_count(topology->loader, wanted->entry);
	int ret = 0;

	if (PCI_FUNC(function.devfn) + count > PCI_FUNCTION_MAX + 1)
		return loader_error(topology->loader, doc_get(wanted->pci, "address")->place,
				    "the slot of %s has no room for %u legs", function.address,
				    count);
	for (uint32_t i = 0; i < count && ret == 0; i++) {
		legs[i].attr.device_id = bond->attr.device_id;
		legs[i].function = bond->function;
		if (i > 0)
			ret = topology_place(topology, &function, wanted->pci, &legs[i].function);
		function.devfn++;
	}
	return ret;
}

static int add_device_function(struct topology *topology, const struct wanted *wanted,
			       uint32_t position)
{
	struct device_config *device = &topology->config->devices[position];
	const struct doc *physfn = doc_get(wanted->pci, "physfn");
	struct pci_config function;
	int ret = loader_load_function(topology->loader, wanted->entry, device, &function);

	if (ret < 0)
		return ret;
	if (physfn && make_virtual(topology, physfn, &function) < 0)
		return -EINVAL;
	function.is_of_bond = wanted->first_leg != 0;
	ret = derive_address(topology, wanted, position, &function);
	if (ret == 0)
		ret = topology_place(topology, &function, wanted->pci, &device->function);
	if (ret == 0 && function.is_of_bond)
		ret = add_leg_functions(topology, wanted, device);
	return ret;
}

static int read_other_function(struct loader *loader, const struct doc *doc,
			       struct pci_config *function)
{
	const struct doc *bus = doc_get(doc, "secondary_bus");
	int ret;

	*function = bus ? topology_root_port(0, 0, -1) : (struct pci_config){ 0 };
	key_set_defaults(KEYS_PCI, function);
	ret = loader_read_keys(loader, doc, "a PCI function", KEYS_PCI_FUNCTION, function);
	if (ret == 0)
		ret = loader_read_pci_keys(loader, doc, function);
	if (ret < 0 || !bus)
		return ret;
	if (!doc_get(doc, "address"))
		return loader_error(loader, bus->place, "a bridge needs an 'address'");
	if (function->secondary_bus <= function->bus_number)
		return loader_error(loader, bus->place,
				    "secondary_bus must be above the bridge's own bus, 0x%02x",
				    function->bus_number);
	return 0;
}

static int add_other_function(struct topology *topology, const struct wanted *wanted,
			      uint32_t position)
{
	struct pci_config function;
	uint32_t number;
	int ret = read_other_function(topology->loader, wanted->pci, &function);

	if (ret == 0)
		ret = derive_address(topology, wanted, position, &function);
	return ret < 0 ? ret : topology_place(topology, &function, wanted->pci, &number);
}

static enum round round_of(const struct doc *pci)
{
	bool has_address = doc_get(pci, "address") != NULL;

	if (doc_get(pci, "switch"))
		return BEHIND_SWITCH;
	if (doc_get(pci, "physfn"))
		return has_address ? VIRTUAL_WITH_ADDRESS : VIRTUAL_WITHOUT_ADDRESS;
	return has_address ? PHYSICAL_WITH_ADDRESS : PHYSICAL_WITHOUT_ADDRESS;
}

/* The devices' come first, each at its device's position. That of a leg has no @pci. */
struct wanted_list {
	VEC(struct wanted) all;
};

static void wanted_list_free_auto(struct wanted_list *list)
{
	vec_free(&list->all);
}

static int list_devices(struct topology *topology, const struct device_entry **entries,
			struct wanted_list *list)
{
	const struct host_config *config = topology->config;

	if (vec_reserve(&list->all, config->device_count) < 0)
		return loader_no_memory(topology->loader);
	for (uint32_t i = 0; i < config->device_count; i++) {
		struct wanted wanted = { .entry = entries[i] };
		uint32_t bond = config->devices[i].bond;

		if (i > 0 && entries[i] == entries[i - 1])
			wanted.copy = list->all.items[i - 1].copy + 1;
		if (!bond)
			wanted.pci = doc_get(entries[i]->doc, "pci");
		else if (bond <= i && !list->all.items[bond - 1].first_leg)
			list->all.items[bond - 1].first_leg = i;
		vec_push(&list->all, wanted);
	}
	return 0;
}

static int list_other_entry(struct topology *topology, const struct doc *doc,
			    struct wanted_list *list)
{
	static const char *const of_adapters[] = { "physfn", "sriov_numvfs", NULL };
	struct loader *loader = topology->loader;
	uint32_t count;

	if (loader_check_keys(loader, doc, "a PCI function", KEYS_PCI_FUNCTION) < 0 ||
	    loader_refuse_keys(loader, doc, of_adapters, "a function that is no adapter") < 0 ||
	    loader_get_u32(loader, doc, KEYS_PCI_FUNCTION, "count", &count) < 0)
		return -EINVAL;
	if (count > 1 && doc_get(doc, "address"))
		return loader_error(loader, doc_get(doc, "address")->place,
				    "with count, leave the address out: each function needs its "
				    "own");
	if (list->all.len + count > topology->config->device_count + DEVICES_MAX)
		return loader_error(loader, doc->place,
				    "pci_functions has more than the limit of %d functions",
				    DEVICES_MAX);
	for (uint32_t copy = 0; copy < count; copy++)
		if (vec_push(&list->all, (struct wanted){ .pci = doc, .copy = copy }) < 0)
			return loader_no_memory(loader);
	return 0;
}

static int list_others(struct topology *topology, const struct doc *docs, struct wanted_list *list)
{
	int ret = 0;

	if (!docs)
		return 0;
	if (loader_expect(topology->loader, docs, DOC_LIST, "pci_functions") < 0)
		return -EINVAL;
	for (uint32_t i = 0; i < docs->len && ret == 0; i++)
		ret = list_other_entry(topology, docs->items[i], list);
	return ret;
}

static int add_functions(struct topology *topology, const struct wanted_list *list,
			 enum round round)
{
	int ret = round == BEHIND_SWITCH ? switches_place(topology) : 0;

	for (uint32_t i = 0; i < list->all.len && ret == 0; i++) {
		const struct wanted *wanted = &list->all.items[i];

		if (!wanted->pci || round_of(wanted->pci) != round)
			continue;
		if (wanted->entry)
			ret = add_device_function(topology, wanted, i);
		else
			ret = add_other_function(topology, wanted, i);
	}
	return ret;
}

static int add_root_port(struct topology *topology, struct pci_config *function)
{
	const struct pci_config root_port =
		topology_root_port(function->domain, function->bus_number - 1, function->numa_node);
	const struct pci_config *existing;

	if (function->bus_number < FIRST_BUS_WITH_ROOT_PORT ||
	    bus_before_is_used(topology, function))
		return 0;
	existing = map_get(&topology->by_address, address_key(&root_port));
	if (!existing)
		return append_function(topology, &root_port, &function->bridge);
	function->bridge = number_of(topology, existing);
	return 0;
}

static int find_bridge(struct topology *topology, struct pci_config *function)
{
	const struct pci_config *bridge = map_get(&topology->bridges, bus_key(function));

	if (bridge)
		function->bridge = number_of(topology, bridge);
	else if (!is_bridge(function))
		return add_root_port(topology, function);
	return 0;
}

/* Sets the function's root bus and its kind of port, and tells the bridges above it of its bus. */
static int climb_to_root(struct topology *topology, struct pci_config *function)
{
	struct pci_config *top = function;
	uint32_t depth = 0;

	function->subordinate_bus = MAX(function->subordinate_bus, function->secondary_bus);
	while (top->bridge) {
		top = function_numbered(topology, top->bridge);
		top->subordinate_bus = MAX(top->subordinate_bus, function->secondary_bus);
		depth++;
	}
	if (depth > PCI_BRIDGE_DEPTH_MAX)
		return loader_error(topology->loader,
				    topology->docs[number_of(topology, function) - 1]->place,
				    "%s is behind more than the limit of %d bridges",
				    function->address, PCI_BRIDGE_DEPTH_MAX);
	snprintf(function->root, sizeof(function->root), "pci%04x:%02x",
		 function->domain & PCI_DOMAIN_MAX, top->bus_number & PCI_BUS_MAX);
	if (is_bridge(function) && depth == 0)
		function->port_type = PCI_PORT_ROOT;
	else if (is_bridge(function))
		function->port_type = depth % 2 ? PCI_PORT_UPSTREAM : PCI_PORT_DOWNSTREAM;
	return 0;
}

/*
 * A link is described at its lower end. The port above takes it from the first function behind it,
 * unless that port is the upstream port of a switch, which has its own link.
 */
static int derive_links(struct topology *topology)
{
	struct host_config *config = topology->config;
	bool *has_link = arena_array(&topology->loader->scratch, bool, config->function_count);

	if (!has_link)
		return loader_no_memory(topology->loader);
	for (uint32_t i = 0; i < config->function_count; i++) {
		struct pci_config *function = &config->functions[i];
		struct pci_config *above = NULL;

		if (function->port_type == PCI_PORT_ROOT ||
		    function->port_type == PCI_PORT_DOWNSTREAM)
			continue;
		if (function->bridge)
			above = function_numbered(topology, function->bridge);
		if (above && above->port_type == PCI_PORT_UPSTREAM)
			above = NULL;
		/* A derived root port says nothing of itself. */
		loader_derive_link(topology->docs[i], function,
				   above && topology->docs[function->bridge - 1] ? above : NULL);
		if (!above || has_link[function->bridge - 1])
			continue;
		has_link[function->bridge - 1] = true;
		above->link_speed = function->link_speed;
		above->link_width = function->link_width;
		above->max_link_speed = function->root_port_max_link_speed;
		above->max_link_width = function->root_port_max_link_width;
	}
	return 0;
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

static bool shares_slot(const struct topology *topology, const struct pci_config *function)
{
	uint64_t first = address_key(function) & ~(uint64_t)PCI_FUNCTION_MAX;

	for (uint64_t key = first; key <= first + PCI_FUNCTION_MAX; key++) {
		const struct pci_config *other = map_get(&topology->by_address, key);

		if (other && other != function && !other->physfn)
			return true;
	}
	return false;
}

/* Sets the root bus, and the first functions with the same root and driver. */
static int connect_function(struct topology *topology, struct pci_config *function)
{
	int ret = climb_to_root(topology, function);

	if (ret < 0)
		return ret;
	function->multifunction = !function->physfn && shares_slot(topology, function);
	ret = find_first_with(topology, &topology->first_by_root, function->root, function,
			      &function->root_owner);
	if (ret < 0 || !function->driver)
		return ret;
	return find_first_with(topology, &topology->first_by_driver, function->driver, function,
			       &function->driver_owner);
}

static int connect_all(struct topology *topology)
{
	struct host_config *config = topology->config;
	int ret = 0;

	/* Root ports are appended to the table during the first loop. */
	for (uint32_t i = 0; i < config->function_count && ret == 0; i++)
		ret = find_bridge(topology, &config->functions[i]);
	for (uint32_t i = 0; i < config->function_count && ret == 0; i++)
		ret = connect_function(topology, &config->functions[i]);
	if (ret == 0)
		ret = derive_links(topology);
	return ret < 0 ? ret : sriov_derive(topology);
}

static void topology_free_auto(struct topology *topology)
{
	map_free(&topology->by_address);
	map_free(&topology->by_bus);
	map_free(&topology->bridges);
	map_free(&topology->next_devfns);
	map_free(&topology->first_by_root);
	map_free(&topology->first_by_driver);
	map_free(&topology->groups);
	vec_free(&topology->groups_in_order);
}

int topology_build(struct loader *loader, struct host_config *config, const struct doc *root,
		   const struct device_entry **entries)
{
	AUTO(topology_free) struct topology topology = { .loader = loader, .config = config };
	AUTO(wanted_list_free) struct wanted_list list = { 0 };
	int ret = switches_load(&topology, doc_get(root, "pci_switches"));
	size_t room;

	if (ret == 0)
		ret = list_devices(&topology, entries, &list);
	if (ret == 0)
		ret = list_others(&topology, doc_get(root, "pci_functions"), &list);
	for (size_t i = 0; i < list.all.len && ret == 0; i++)
		ret = switches_reserve_port(&topology, list.all.items[i].pci,
					    list.all.items[i].copy);
	if (ret < 0)
		return ret;

	/* Each function brings at most one port, and each switch an upstream and a root port. */
	room = 2 * (list.all.len + topology.switch_count);
	config->functions = arena_array(loader->keep, struct pci_config, room);
	topology.docs = arena_array(&loader->scratch, const struct doc *, room);
	if (!config->functions || !topology.docs)
		return loader_no_memory(loader);
	for (enum round round = PHYSICAL_WITH_ADDRESS; round < ROUND_COUNT && ret == 0; round++)
		ret = add_functions(&topology, &list, round);
	return ret < 0 ? ret : connect_all(&topology);
}
