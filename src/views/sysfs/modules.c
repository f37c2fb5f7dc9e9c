/*
 * /sys/module. A node's group is the number of its module. Observable behaviour follows Linux 6.12,
 * kernel/module/sysfs.c and drivers/base/module.c.
 */
#include <stdio.h>

#include "core/modules.h"
#include "views/sysfs/node.h"

static const struct world *world_of(const struct node *node)
{
	return &node->host->world;
}

static uint32_t module_count(const struct node *dir)
{
	return kernel_module_count(world_of(dir));
}

static const char *module_name(const struct node *node, char *buffer)
{
	return kernel_module_name(world_of(node), node->group);
}

static bool module_present(const struct node *node)
{
	return kernel_module_is_loaded(world_of(node), node->group);
}

static int show_coresize(const struct node *node, struct text *out)
{
	return text_printf(out, "%u\n", kernel_module_size(node->group));
}

static int show_refcnt(const struct node *node, struct text *out)
{
	return text_printf(out, "%u\n", modules_count_users(node->host, node->group));
}

static int show_version(const struct node *node, struct text *out)
{
	return text_printf(out, "%s\n", kernel_module_version(world_of(node), node->group));
}

static const struct {
	const char *name;
	int (*show)(const struct node *node, struct text *out);
	const char *text; /* in place of show() */
} module_attrs[] = {
	{ .name = "coresize", .show = show_coresize },
	{ .name = "initsize", .text = "0\n" },
	{ .name = "initstate", .text = "live\n" },
	{ .name = "refcnt", .show = show_refcnt },
	{ .name = "taint", .text = "\n" },
	{ .name = "version", .show = show_version },
};

static uint32_t attr_count(const struct node *dir)
{
	return module_present(dir) ? ARRAY_SIZE(module_attrs) : 0;
}

static const char *attr_name(const struct node *node, char *buffer)
{
	return module_attrs[node->item].name;
}

static bool attr_present(const struct node *node)
{
	return module_attrs[node->item].show != show_version ||
		kernel_module_version(world_of(node), node->group);
}

static int show_attr(const struct node *node, struct text *out)
{
	if (!module_present(node))
		return -ENODEV;
	if (module_attrs[node->item].text)
		return text_put(out, module_attrs[node->item].text);
	return module_attrs[node->item].show(node, out);
}

/* A holder's link has the holder's number as its item. */
static void each_holder(struct node child, struct walk *walk)
{
	each_module(holder, kernel_module_holders(world_of(&child), child.group)) {
		child.item = holder;
		walk_offer(walk, &child);
	}
}

static const char *holder_name(const struct node *node, char *buffer)
{
	return kernel_module_name(world_of(node), node->item);
}

static struct node holder_target(const struct node *node)
{
	return node_fresh(node, N_MODULE, node->item);
}

/* The function that owns the directory of the module's PCI driver, or NULL. */
static const struct pci_function *driver_owner(const struct node *node)
{
	const char *name = kernel_module_name(world_of(node), node->group);

	id_table_each(const struct pci_function, function,
		      world_functions_called(world_of(node), name))
		if (function->driver_owner == function && same(function->config->driver, name))
			return function;
	return NULL;
}

static bool has_pci_driver(const struct node *node)
{
	return module_present(node) && driver_owner(node);
}

static const char *driver_link_name(const struct node *node, char *buffer)
{
	snprintf(buffer, NODE_NAME_SIZE, "pci:%s", kernel_module_name(world_of(node), node->group));
	return buffer;
}

static struct node driver_target(const struct node *node)
{
	return node_of_function(node, N_PCI_DRIVER, driver_owner(node));
}

static struct node module_of_driver(const struct node *node)
{
	return node_fresh(node, N_MODULE,
			  kernel_module_find(world_of(node), node->function->config->driver));
}

static bool driver_has_module(const struct node *node)
{
	const struct node module = module_of_driver(node);

	return module_present(&module);
}

bool modules_hide_machines(const struct node *dir, const char *name)
{
	return dir->kind == N_MODULES && kernel_module_hides_machines(world_of(dir), name);
}

const struct node_type sysfs_module_types[] = {
	{ .kind = N_MODULES, .mode = DIRECTORY, .parent = N_SYS, .name = "module", .shared = true },
	{ .kind = N_MODULE,
	  .mode = DIRECTORY,
	  .parent = N_MODULES,
	  .adds = ADDS_GROUP,
	  .name_of = module_name,
	  .count = module_count,
	  .present = module_present },
	{ .kind = N_MODULE_ATTR,
	  .mode = FILE_RO,
	  .parent = N_MODULE,
	  .name_of = attr_name,
	  .count = attr_count,
	  .present = attr_present,
	  .show = show_attr },
	{ .kind = N_HOLDERS,
	  .mode = DIRECTORY,
	  .parent = N_MODULE,
	  .name = "holders",
	  .present = module_present },
	{ .kind = N_HOLDER,
	  .mode = LINK,
	  .parent = N_HOLDERS,
	  .name_of = holder_name,
	  .each = each_holder,
	  .target = holder_target },
	{ .kind = N_MODULE_DRIVERS,
	  .mode = DIRECTORY,
	  .parent = N_MODULE,
	  .name = "drivers",
	  .present = has_pci_driver },
	{ .kind = N_MODULE_DRIVER,
	  .mode = LINK,
	  .parent = N_MODULE_DRIVERS,
	  .name_of = driver_link_name,
	  .present = has_pci_driver,
	  .target = driver_target },
	{ .kind = N_DRIVER_MODULE,
	  .mode = LINK,
	  .parent = N_PCI_DRIVER,
	  .name = "module",
	  .present = driver_has_module,
	  .target = module_of_driver },
	{ 0 },
};
