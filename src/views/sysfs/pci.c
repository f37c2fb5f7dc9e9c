/*
 * PCI topology: root buses, bridges and functions under /sys/devices, and the links to them in
 * /sys/bus/pci and /sys/class/pci_bus. A root bus and a driver belong to their first function.
 */
#include <stdio.h>

#include "views/sysfs/pci_attrs.h"

const struct pci_config *device_function(const struct rdmasim_device *dev)
{
	uint32_t number = dev->config->function;

	return number ? &dev->host->config->functions[number - 1] : NULL;
}

static struct node function_node(const struct node *from, enum kind kind, uint32_t number)
{
	struct node node = plain_node(from->view, kind, 0);

	node.function = &from->view->host->config->functions[number - 1];
	return node;
}

static bool host_has_functions(const struct node *node)
{
	return node->view->host->config->function_count;
}

static void each_function(struct node child, struct walk *walk)
{
	const struct host_config *config = child.view->host->config;

	for (uint32_t i = 0; i < config->function_count && !walk->done; i++) {
		child.function = &config->functions[i];
		walk_offer(walk, &child);
	}
}

static const char *address_of(const struct node *node, char *buffer)
{
	return node->function->address;
}

static struct node function_target(const struct node *node)
{
	return function_node(node, N_FUNCTION, function_number(node));
}

static const char *root_name(const struct node *node, char *buffer)
{
	return node->function->root;
}

static bool owns_root(const struct node *node)
{
	return node->function->root_owner == function_number(node);
}

static struct node function_parent(const struct node *node)
{
	return node->function->bridge ? function_node(node, N_FUNCTION, node->function->bridge) :
					function_node(node, N_PCI_ROOT, node->function->root_owner);
}

/* Offers the functions that @belongs puts with the directory's own. */
static void each_function_of(struct node child, struct walk *walk,
			     bool (*belongs)(const struct pci_config *function, uint32_t number))
{
	const struct host_config *config = child.view->host->config;
	uint32_t number = function_number(&child);

	for (uint32_t i = 0; i < config->function_count && !walk->done; i++) {
		child.function = &config->functions[i];
		if (belongs(child.function, number))
			walk_offer(walk, &child);
	}
}

static bool on_root_bus(const struct pci_config *function, uint32_t number)
{
	return !function->bridge && function->root_owner == number;
}

static bool behind_bridge(const struct pci_config *function, uint32_t number)
{
	return function->bridge == number;
}

static bool bound_to_driver(const struct pci_config *function, uint32_t number)
{
	return function->driver_owner == number;
}

static bool virtual_function_of(const struct pci_config *function, uint32_t number)
{
	return function->physfn == number;
}

static void each_subordinate(struct node child, struct walk *walk)
{
	if (walk->dir_kind == N_PCI_ROOT)
		each_function_of(child, walk, on_root_bus);
	else if (child.function->secondary_bus)
		each_function_of(child, walk, behind_bridge);
}

static const char *driver_name(const struct node *node, char *buffer)
{
	return node->function->driver ?: "";
}

static bool owns_driver(const struct node *node)
{
	return node->function->driver_owner == function_number(node);
}

static void each_bound(struct node child, struct walk *walk)
{
	each_function_of(child, walk, bound_to_driver);
}

static struct node driver_of(const struct node *node)
{
	return function_node(node, N_PCI_DRIVER, node->function->driver_owner);
}

enum { LINK_SUBSYSTEM, LINK_DRIVER, LINK_PHYSFN, LINK_COUNT };

static uint32_t link_count(const struct node *dir)
{
	return LINK_COUNT;
}

static const char *link_name(const struct node *node, char *buffer)
{
	return (const char *[]){ "subsystem", "driver", "physfn" }[node->item];
}

static bool link_present(const struct node *node)
{
	return (bool[]){ true, node->function->driver, node->function->physfn }[node->item];
}

static struct node link_target(const struct node *node)
{
	if (node->item == LINK_PHYSFN)
		return function_node(node, N_FUNCTION, node->function->physfn);
	return node->item == LINK_DRIVER ? driver_of(node) : plain_node(node->view, N_PCI, 0);
}

static void each_virtfn(struct node child, struct walk *walk)
{
	if (child.function->total_vfs)
		each_function_of(child, walk, virtual_function_of);
}

static const char *virtfn_name(const struct node *node, char *buffer)
{
	const struct pci_config *other = node->view->host->config->functions;
	unsigned int earlier = 0;

	for (; other != node->function; other++)
		earlier += other->physfn == node->function->physfn;
	snprintf(buffer, NODE_NAME_SIZE, "virtfn%u", earlier);
	return buffer;
}

static struct node virtfn_parent(const struct node *node)
{
	return function_node(node, N_FUNCTION, node->function->physfn);
}

/* A bus node's group: the root bus that its function owns, or the bus behind it. */
enum { ROOT_BUS, SECONDARY_BUS };

static bool bus_present(const struct node *node)
{
	return node->group == ROOT_BUS ? owns_root(node) : node->function->secondary_bus;
}

static void each_bus_holder(struct node child, struct walk *walk)
{
	child.group = walk->dir_kind == N_PCI_ROOT ? ROOT_BUS : SECONDARY_BUS;
	walk_offer(walk, &child);
}

static struct node bus_holder(const struct node *node)
{
	return function_node(node, node->group == ROOT_BUS ? N_PCI_ROOT : N_FUNCTION,
			     function_number(node));
}

static const char *bus_name(const struct node *node, char *buffer)
{
	if (node->group == ROOT_BUS)
		return node->function->root + strlen("pci");
	snprintf(buffer, NODE_NAME_SIZE, "%04x:%02x", node->function->domain,
		 node->function->secondary_bus);
	return buffer;
}

static uint32_t bus_attr_count(const struct node *dir)
{
	return 2;
}

static const char *bus_attr_name(const struct node *node, char *buffer)
{
	return node->item ? "cpulistaffinity" : "cpuaffinity";
}

static int show_bus_attr(const struct node *node, bool peek, struct text *out)
{
	return node->item ? show_cpu_list(node, out) : show_cpu_mask(node, out);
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

const struct node_type pci_types[N_KINDS] = {
	[N_BUSES] = { DIRECTORY, N_SYS, .name = "bus", .present = host_has_functions,
		      .shared = true },
	[N_PCI] = { DIRECTORY, N_BUSES, .name = "pci", .shared = true },
	[N_PCI_DEVICES] = { DIRECTORY, N_PCI, .name = "devices", .shared = true },
	[N_PCI_DEVICE_LINK] = { LINK, N_PCI_DEVICES, .adds = ADDS_OWNER, .name_of = address_of,
				.each = each_function, .present = function_present,
				.target = function_target },
	[N_PCI_DRIVERS] = { DIRECTORY, N_PCI, .name = "drivers", .shared = true },
	[N_PCI_DRIVER] = { DIRECTORY, N_PCI_DRIVERS, .adds = ADDS_OWNER, .name_of = driver_name,
			   .each = each_function, .present = owns_driver, .shared = true },
	[N_PCI_DRIVER_LINK] = { LINK, N_PCI_DRIVER, .name_of = address_of, .each = each_bound,
				.present = function_present, .parent_of = driver_of,
				.target = function_target },
	[N_PCI_ROOT] = { DIRECTORY, N_DEVICES, .adds = ADDS_OWNER, .name_of = root_name,
			 .each = each_function, .present = owns_root, .shared = true },
	[N_FUNCTION] = { DIRECTORY, N_PCI_ROOT, N_FUNCTION, .name_of = address_of,
			 .each = each_subordinate, .present = function_present,
			 .parent_of = function_parent },
	[N_FUNCTION_ATTR] = { FILE_RO, N_FUNCTION, .name_of = function_attr_name,
			      .count = function_attr_count, .present = function_attr_present,
			      .size_of = function_attr_size, .show = show_function_attr },
	[N_FUNCTION_LINK] = { LINK, N_FUNCTION, .name_of = link_name, .count = link_count,
			      .present = link_present, .target = link_target },
	[N_VIRTFN] = { LINK, N_FUNCTION, .name_of = virtfn_name, .each = each_virtfn,
		       .present = function_present, .parent_of = virtfn_parent,
		       .target = function_target },
	[N_PCI_BUSES] = { DIRECTORY, N_PCI_ROOT, N_FUNCTION, .name = "pci_bus",
			  .each = each_bus_holder, .present = bus_present,
			  .parent_of = bus_holder },
	[N_PCI_BUS] = { DIRECTORY, N_PCI_BUSES, .name_of = bus_name },
	[N_PCI_BUS_ATTR] = { FILE_RO, N_PCI_BUS, .name_of = bus_attr_name, .count = bus_attr_count,
			     .show = show_bus_attr },
	[N_PCI_BUS_PARENT] = { LINK, N_PCI_BUS, .name = "device", .target = bus_holder },
	[N_PCI_BUS_CLASS] = { DIRECTORY, N_CLASSES, .name = "pci_bus",
			      .present = host_has_functions, .shared = true },
	[N_PCI_BUS_LINK] = { LINK, N_PCI_BUS_CLASS, .adds = ADDS_OWNER, .name_of = bus_name,
			     .each = each_bus, .present = bus_present, .target = bus_target },
};
