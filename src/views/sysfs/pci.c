/*
 * The PCI topology: root buses, bridges and functions under /sys/devices, and the links to them in
 * /sys/bus/pci and /sys/class/pci_bus. A root bus or a driver is no object of its own, so its nodes
 * belong to the first function that has it.
 */
#include <stdio.h>

#include "views/sysfs/numa.h"
#include "views/sysfs/pci_attrs.h"
#include "views/sysfs/regions.h"

/* The @group of a bus's nodes: the root bus that their function owns, or the bus behind it. */
enum { ROOT_BUS, SECONDARY_BUS };

/* The @item of N_FUNCTION_LINK. */
enum { LINK_SUBSYSTEM, LINK_DRIVER, LINK_PHYSFN, LINK_COUNT };

typedef bool function_filter(const struct pci_function *function,
			     const struct pci_function *of_dir);

static bool host_has_functions(const struct node *node)
{
	return node->host->world.config->function_count > 0;
}

static bool host_has_buses(const struct node *node)
{
	return host_has_functions(node) || sysfs_has_numa_nodes(node);
}

static bool function_present(const struct node *node)
{
	return pci_is_present(node->function);
}

/* Offers the functions that @belongs accepts, given the function of the directory; or all. */
static void offer_functions(struct node child, struct walk *walk, function_filter *belongs)
{
	const struct world *world = &child.host->world;
	const struct pci_function *of_dir = child.function;
	struct id_cursor candidates = { 0 };

	if (!walk->wanted && !belongs) {
		for (uint32_t i = 0; i < world->function_count && !walk->done; i++) {
			child.function = &world->functions[i];
			walk_offer(walk, &child);
		}
		return;
	}
	if (walk->wanted)
		candidates.table = world_functions_called(world, walk->wanted);
	else
		candidates.table = world_functions_under(world, of_dir);
	while (!walk->done && (child.function = id_cursor_next(&candidates)))
		if (!belongs || belongs(child.function, of_dir))
			walk_offer(walk, &child);
}

static void each_function(struct node child, struct walk *walk)
{
	offer_functions(child, walk, NULL);
}

static const char *address_of(const struct node *node, char *buffer)
{
	return node->function->config->address;
}

static struct node function_target(const struct node *node)
{
	return node_of_function(node, N_FUNCTION, node->function);
}

static const char *root_name(const struct node *node, char *buffer)
{
	return node->function->config->root;
}

static bool owns_root(const struct node *node)
{
	return node->function->root_owner == node->function;
}

static struct node function_parent(const struct node *node)
{
	if (node->function->bridge)
		return node_of_function(node, N_FUNCTION, node->function->bridge);
	return node_of_function(node, N_PCI_ROOT, node->function->root_owner);
}

static bool on_root_bus(const struct pci_function *function, const struct pci_function *of_dir)
{
	return !function->bridge && function->root_owner == of_dir;
}

static bool behind_bridge(const struct pci_function *function, const struct pci_function *of_dir)
{
	return function->bridge == of_dir;
}

static bool bound_to_driver(const struct pci_function *function, const struct pci_function *of_dir)
{
	return function->driver_owner == of_dir;
}

static void each_subordinate(struct node child, struct walk *walk)
{
	if (walk->dir_kind == N_PCI_ROOT)
		offer_functions(child, walk, on_root_bus);
	else if (pci_is_bridge(child.function))
		offer_functions(child, walk, behind_bridge);
}

static const char *driver_name(const struct node *node, char *buffer)
{
	return node->function->config->driver ?: "";
}

static bool owns_driver(const struct node *node)
{
	return node->function->driver_owner == node->function &&
		pci_driver_is_loaded(&node->host->world, node->function);
}

static bool function_bound(const struct node *node)
{
	return node->function->bound;
}

static void each_bound(struct node child, struct walk *walk)
{
	offer_functions(child, walk, bound_to_driver);
}

static struct node driver_of(const struct node *node)
{
	return node_of_function(node, N_PCI_DRIVER, node->function->driver_owner);
}

static uint32_t link_count(const struct node *dir)
{
	return LINK_COUNT;
}

static const char *link_name(const struct node *node, char *buffer)
{
	static const char *const names[LINK_COUNT] = {
		[LINK_SUBSYSTEM] = "subsystem",
		[LINK_DRIVER] = "driver",
		[LINK_PHYSFN] = "physfn",
	};

	return names[node->item];
}

static bool link_present(const struct node *node)
{
	if (node->item == LINK_DRIVER)
		return pci_bound_driver(node->function) != NULL;
	if (node->item == LINK_PHYSFN)
		return node->function->physfn != NULL;
	return true;
}

static struct node link_target(const struct node *node)
{
	if (node->item == LINK_DRIVER)
		return driver_of(node);
	if (node->item == LINK_PHYSFN)
		return node_of_function(node, N_FUNCTION, node->function->physfn);
	return node_fresh(node, N_PCI, 0);
}

static void each_virtfn(struct node child, struct walk *walk)
{
	const struct pci_function *physical = child.function;
	const char *digits = walk->wanted ? after_prefix(walk->wanted, "virtfn") : NULL;
	unsigned long wanted = digits ? strtoul(digits, NULL, 10) : 0;

	if (walk->wanted && !digits)
		return;
	for (unsigned long i = wanted; i < physical->virtfn_count && !walk->done; i++) {
		child.function = physical->virtfns[i];
		walk_offer(walk, &child);
		if (digits)
			return;
	}
}

static const char *virtfn_name(const struct node *node, char *buffer)
{
	snprintf(buffer, NODE_NAME_SIZE, "virtfn%u", node->function->virtfn);
	return buffer;
}

static struct node virtfn_parent(const struct node *node)
{
	return node_of_function(node, N_FUNCTION, node->function->physfn);
}

static bool bus_present(const struct node *node)
{
	if (node->group == ROOT_BUS)
		return owns_root(node);
	return pci_is_bridge(node->function);
}

/* The directory pci_bus is in a root's directory and in a bridge's. */
static void each_bus_holder(struct node child, struct walk *walk)
{
	child.group = walk->dir_kind == N_PCI_ROOT ? ROOT_BUS : SECONDARY_BUS;
	walk_offer(walk, &child);
}

static struct node bus_holder(const struct node *node)
{
	enum kind kind = node->group == ROOT_BUS ? N_PCI_ROOT : N_FUNCTION;

	return node_of_function(node, kind, node->function);
}

static const char *bus_name(const struct node *node, char *buffer)
{
	const struct pci_config *config = node->function->config;

	if (node->group == ROOT_BUS)
		return config->root + strlen("pci");
	snprintf(buffer, NODE_NAME_SIZE, "%04x:%02x", config->domain, config->secondary_bus);
	return buffer;
}

static const struct {
	const char *name;
	int (*show)(const struct node *node, struct text *out);
} bus_attrs[] = {
	{ "cpuaffinity", pci_show_cpu_mask },
	{ "cpulistaffinity", pci_show_cpu_list },
};

static uint32_t bus_attr_count(const struct node *dir)
{
	return ARRAY_SIZE(bus_attrs);
}

static const char *bus_attr_name(const struct node *node, char *buffer)
{
	return bus_attrs[node->item].name;
}

static int show_bus_attr(const struct node *node, struct text *out)
{
	return bus_attrs[node->item].show(node, out);
}

static void each_bus(struct node child, struct walk *walk)
{
	for (child.group = ROOT_BUS; child.group <= SECONDARY_BUS; child.group++)
		each_function(child, walk);
}

static struct node bus_target(const struct node *node)
{
	return node_as(node, N_PCI_BUS);
}

static void offer_as(struct node child, enum kind kind, struct walk *walk)
{
	child.kind = kind;
	walk_offer(walk, &child);
}

void pci_offer_entrances(struct node child, struct walk *walk)
{
	offer_as(child, N_PCI_ROOT, walk);
	offer_as(child, N_FUNCTION, walk);
	offer_as(child, N_PCI_DEVICE_LINK, walk);
	if (child.function->driver_owner) {
		offer_as(child, N_PCI_DRIVER, walk);
		offer_as(child, N_PCI_DRIVER_LINK, walk);
	}
	if (child.function->config->space.iommu)
		offer_as(child, N_IOMMU_GROUP, walk);
	if (child.function->physfn)
		offer_as(child, N_VIRTFN, walk);
	for (child.group = ROOT_BUS; child.group <= SECONDARY_BUS; child.group++)
		offer_as(child, N_PCI_BUS_LINK, walk);
}

const struct node_type sysfs_pci_types[] = {
	{ .kind = N_BUSES,
	  .mode = DIRECTORY,
	  .parent = N_SYS,
	  .name = "bus",
	  .present = host_has_buses,
	  .shared = true },
	{ .kind = N_PCI,
	  .mode = DIRECTORY,
	  .parent = N_BUSES,
	  .name = "pci",
	  .present = host_has_functions,
	  .shared = true },
	{ .kind = N_PCI_DEVICES,
	  .mode = DIRECTORY,
	  .parent = N_PCI,
	  .name = "devices",
	  .shared = true },
	{ .kind = N_PCI_DEVICE_LINK,
	  .mode = LINK,
	  .parent = N_PCI_DEVICES,
	  .adds = ADDS_OWNER,
	  .name_of = address_of,
	  .each = each_function,
	  .present = function_present,
	  .target = function_target },
	{ .kind = N_PCI_DRIVERS,
	  .mode = DIRECTORY,
	  .parent = N_PCI,
	  .name = "drivers",
	  .shared = true },
	{ .kind = N_PCI_DRIVER,
	  .mode = DIRECTORY,
	  .parent = N_PCI_DRIVERS,
	  .adds = ADDS_OWNER,
	  .name_of = driver_name,
	  .each = each_function,
	  .present = owns_driver,
	  .shared = true },
	{ .kind = N_PCI_DRIVER_LINK,
	  .mode = LINK,
	  .parent = N_PCI_DRIVER,
	  .name_of = address_of,
	  .each = each_bound,
	  .present = function_bound,
	  .parent_of = driver_of,
	  .target = function_target },
	{ .kind = N_PCI_ROOT,
	  .mode = DIRECTORY,
	  .parent = N_DEVICES,
	  .adds = ADDS_OWNER,
	  .name_of = root_name,
	  .each = each_function,
	  .present = owns_root,
	  .shared = true },
	{ .kind = N_FUNCTION,
	  .mode = DIRECTORY,
	  .parent = N_PCI_ROOT,
	  .also_in = N_FUNCTION,
	  .name_of = address_of,
	  .each = each_subordinate,
	  .present = function_present,
	  .parent_of = function_parent },
	{ .kind = N_FUNCTION_ATTR,
	  .mode = FILE_RO,
	  .parent = N_FUNCTION,
	  .name_of = pci_attr_name,
	  .count = pci_attr_count,
	  .present = pci_attr_present,
	  .mode_of = pci_attr_mode,
	  .size_of = pci_attr_size,
	  .show = pci_attr_show,
	  .store_at = pci_attr_store_at },
	{ .kind = N_FUNCTION_LINK,
	  .mode = LINK,
	  .parent = N_FUNCTION,
	  .name_of = link_name,
	  .count = link_count,
	  .present = link_present,
	  .target = link_target },
	{ .kind = N_VIRTFN,
	  .mode = LINK,
	  .parent = N_FUNCTION,
	  .name_of = virtfn_name,
	  .each = each_virtfn,
	  .present = function_present,
	  .parent_of = virtfn_parent,
	  .target = function_target },
	{ .kind = N_PCI_BUSES,
	  .mode = DIRECTORY,
	  .parent = N_PCI_ROOT,
	  .also_in = N_FUNCTION,
	  .name = "pci_bus",
	  .each = each_bus_holder,
	  .present = bus_present,
	  .parent_of = bus_holder },
	{ .kind = N_PCI_BUS, .mode = DIRECTORY, .parent = N_PCI_BUSES, .name_of = bus_name },
	{ .kind = N_PCI_BUS_ATTR,
	  .mode = FILE_RO,
	  .parent = N_PCI_BUS,
	  .name_of = bus_attr_name,
	  .count = bus_attr_count,
	  .show = show_bus_attr },
	{ .kind = N_PCI_BUS_PARENT,
	  .mode = LINK,
	  .parent = N_PCI_BUS,
	  .name = "device",
	  .target = bus_holder },
	{ .kind = N_PCI_BUS_CLASS,
	  .mode = DIRECTORY,
	  .parent = N_CLASSES,
	  .name = "pci_bus",
	  .present = host_has_functions,
	  .shared = true },
	{ .kind = N_PCI_BUS_LINK,
	  .mode = LINK,
	  .parent = N_PCI_BUS_CLASS,
	  .adds = ADDS_OWNER,
	  .name_of = bus_name,
	  .each = each_bus,
	  .present = bus_present,
	  .target = bus_target },
	{ 0 },
};
