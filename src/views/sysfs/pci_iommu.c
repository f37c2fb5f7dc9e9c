/*
 * The IOMMU groups of PCI functions that have the key `iommu`. Each such function is alone in its
 * group. Observable behaviour follows Linux 6.12, drivers/iommu/iommu.c.
 */
#include <stdio.h>

#include "views/sysfs/node.h"

/* The machine's own groups count from 0, and stay in the same directory. */
#define GROUPS_START 10000

static bool host_has_groups(const struct node *node)
{
	const struct world *world = &node->host->world;

	for (uint32_t i = 0; i < world->function_count; i++)
		if (world->functions[i].config->space.iommu)
			return true;
	return false;
}

static bool has_group(const struct node *node)
{
	return node->function->config->space.iommu && pci_is_present(node->function);
}

static void each_group(struct node child, struct walk *walk)
{
	const struct world *world = &child.host->world;

	for (uint32_t i = 0; i < world->function_count && !walk->done; i++) {
		child.function = &world->functions[i];
		if (has_group(&child))
			walk_offer(walk, &child);
	}
}

static const char *group_name(const struct node *node, char *buffer)
{
	snprintf(buffer, NODE_NAME_SIZE, "%u", GROUPS_START + node->function->number);
	return buffer;
}

/* This is the type that x86 gives by default: translated, with a flush queue. */
static int show_type(const struct node *node, struct text *out)
{
	return text_put(out, "DMA-FQ\n");
}

static const char *member_name(const struct node *node, char *buffer)
{
	return node->function->config->address;
}

static struct node member_target(const struct node *node)
{
	return node_of_function(node, N_FUNCTION, node->function);
}

static struct node group_target(const struct node *node)
{
	return node_of_function(node, N_IOMMU_GROUP, node->function);
}

const struct node_type sysfs_pci_iommu_types[] = {
	{ .kind = N_KERNEL,
	  .mode = DIRECTORY,
	  .parent = N_SYS,
	  .name = "kernel",
	  .present = host_has_groups,
	  .shared = true },
	{ .kind = N_IOMMU_GROUPS,
	  .mode = DIRECTORY,
	  .parent = N_KERNEL,
	  .name = "iommu_groups",
	  .shared = true },
	{ .kind = N_IOMMU_GROUP,
	  .mode = DIRECTORY,
	  .parent = N_IOMMU_GROUPS,
	  .adds = ADDS_OWNER,
	  .name_of = group_name,
	  .each = each_group,
	  .present = has_group },
	{ .kind = N_IOMMU_TYPE,
	  .mode = FILE_RO,
	  .parent = N_IOMMU_GROUP,
	  .name = "type",
	  .show = show_type },
	{ .kind = N_IOMMU_MEMBERS, .mode = DIRECTORY, .parent = N_IOMMU_GROUP, .name = "devices" },
	{ .kind = N_IOMMU_MEMBER,
	  .mode = LINK,
	  .parent = N_IOMMU_MEMBERS,
	  .name_of = member_name,
	  .target = member_target },
	{ .kind = N_IOMMU_LINK,
	  .mode = LINK,
	  .parent = N_FUNCTION,
	  .name = "iommu_group",
	  .present = has_group,
	  .target = group_target },
	{ 0 },
};
