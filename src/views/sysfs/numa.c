/*
 * The NUMA nodes of a host that has the key numa_nodes. They take the place of the machine's own.
 * Observable behaviour follows Linux 6.12, drivers/base/node.c.
 */
#include "views/sysfs/numa.h"

#include <stdio.h>

#include "base/textfile.h"

#define LOCAL_DISTANCE 10
#define REMOTE_DISTANCE 21 /* as between two sockets of a Xeon */

/* The @group of N_NUMA_NODE, and of the files in it, is the number of the NUMA node. */
_Static_assert(NUMA_NODES_MAX <= 64, "a NUMA node's number fits into the group of an id");

struct numa_attr {
	const char *name;
	int (*show)(const struct node *node, struct text *out);
};

static uint32_t node_count(const struct node *node)
{
	return node->host->world.config->numa.node_count;
}

bool sysfs_has_numa_nodes(const struct node *node)
{
	return node_count(node) > 0;
}

/* Returns NULL if memory is short. */
static const struct numa *dealt_cpus(const struct node *node)
{
	struct numa *numa = &node->host->world.numa;

	return numa_deal(numa, NUMA_MACHINE_CPUS, node_count(node)) < 0 ? NULL : numa;
}

int sysfs_put_numa_cpu_list(const struct node *node, int32_t numa_node, struct text *out)
{
	const struct numa *numa = dealt_cpus(node);

	return numa ? numa_put_cpu_list(numa, numa_node, out) : -ENOMEM;
}

int sysfs_put_numa_cpu_mask(const struct node *node, int32_t numa_node, struct text *out)
{
	const struct numa *numa = dealt_cpus(node);

	return numa ? numa_put_cpu_mask(numa, numa_node, out) : -ENOMEM;
}

/* The files that list nodes. */

static int show_all_nodes(const struct node *node, struct text *out)
{
	return numa_put_node_list(node_count(node), out);
}

static int show_no_nodes(const struct node *node, struct text *out)
{
	return numa_put_node_list(0, out);
}

static int show_nodes_with_cpus(const struct node *node, struct text *out)
{
	const struct numa *numa = dealt_cpus(node);

	return numa ? numa_put_node_list(numa->nodes_with_cpus, out) : -ENOMEM;
}

static const struct numa_attr lists[] = {
	{ "possible", show_all_nodes },	     { "online", show_all_nodes },
	{ "has_memory", show_all_nodes },    { "has_normal_memory", show_all_nodes },
	{ "has_cpu", show_nodes_with_cpus }, { "has_generic_initiator", show_no_nodes },
};

static uint32_t list_count(const struct node *dir)
{
	return ARRAY_SIZE(lists);
}

static const char *list_name(const struct node *node, char *buffer)
{
	return lists[node->item].name;
}

static int show_list(const struct node *node, struct text *out)
{
	return lists[node->item].show(node, out);
}

/* The files of one node. */

static const char *numa_node_name(const struct node *node, char *buffer)
{
	snprintf(buffer, NODE_NAME_SIZE, "node%u", node->group);
	return buffer;
}

static int show_cpulist(const struct node *node, struct text *out)
{
	return sysfs_put_numa_cpu_list(node, (int32_t)node->group, out);
}

static int show_cpumap(const struct node *node, struct text *out)
{
	return sysfs_put_numa_cpu_mask(node, (int32_t)node->group, out);
}

static int show_distance(const struct node *node, struct text *out)
{
	for (uint32_t other = 0; other < node_count(node); other++)
		text_printf(out, "%s%d", other ? " " : "",
			    other == node->group ? LOCAL_DISTANCE : REMOTE_DISTANCE);
	return text_put(out, "\n");
}

static int show_meminfo(const struct node *node, struct text *out)
{
	return numa_put_memory(node_count(node), node->group, out);
}

static int show_numastat(const struct node *node, struct text *out)
{
	return numa_put_statistics(node_count(node), out);
}

static const struct numa_attr attrs[] = {
	{ "cpulist", show_cpulist }, { "cpumap", show_cpumap },	    { "distance", show_distance },
	{ "meminfo", show_meminfo }, { "numastat", show_numastat },
};

static uint32_t attr_count(const struct node *dir)
{
	return ARRAY_SIZE(attrs);
}

static const char *attr_name(const struct node *node, char *buffer)
{
	return attrs[node->item].name;
}

static int show_attr(const struct node *node, struct text *out)
{
	return attrs[node->item].show(node, out);
}

/* Links. */

static const char *cpu_name(const struct node *node, char *buffer)
{
	snprintf(buffer, NODE_NAME_SIZE, "cpu%u", node->item);
	return buffer;
}

static void each_cpu(struct node child, struct walk *walk)
{
	const struct numa *numa;

	if (walk->wanted && !after_prefix(walk->wanted, "cpu"))
		return;
	numa = dealt_cpus(&child);
	for (child.item = 0; numa && child.item < numa->cpu_count && !walk->done; child.item++)
		if (numa->node_of_cpu[child.item] == child.group)
			walk_offer(walk, &child);
}

static struct node cpu_target(const struct node *node)
{
	return node_as(node, N_MACHINE_CPU);
}

static struct node machine_cpus(const struct node *node)
{
	return node_fresh(node, N_MACHINE_CPUS, 0);
}

static struct node system_directory(const struct node *node)
{
	return node_fresh(node, N_SYSTEM, 0);
}

static struct node numa_node_target(const struct node *node)
{
	return node_as(node, N_NUMA_NODE);
}

/* The caller's own /proc/PID/status. libnuma accepts only the nodes that this file allows. */
static int show_status(const struct node *node, struct text *out)
{
	char path[sizeof("/proc/-2147483648/status")];
	AUTO(text_free) struct text real = { 0 };
	int ret;

	snprintf(path, sizeof(path), "/proc/%d/status", node->call->who.pid);
	ret = textfile_read(path, &real, NULL);
	if (ret < 0)
		return ret == -ENOENT ? -ESRCH : ret;
	return numa_amend_status(node_count(node), text_string(&real), out);
}

const struct node_type sysfs_numa_types[] = {
	{ .kind = N_SYSTEM,
	  .mode = DIRECTORY,
	  .parent = N_DEVICES,
	  .name = "system",
	  .present = sysfs_has_numa_nodes,
	  .shared = true },
	{ .kind = N_NUMA_NODES, .mode = DIRECTORY, .parent = N_SYSTEM, .name = "node" },
	{ .kind = N_NUMA_LIST,
	  .mode = FILE_RO,
	  .parent = N_NUMA_NODES,
	  .name_of = list_name,
	  .count = list_count,
	  .show = show_list },
	{ .kind = N_NUMA_NODE,
	  .mode = DIRECTORY,
	  .parent = N_NUMA_NODES,
	  .adds = ADDS_GROUP,
	  .name_of = numa_node_name,
	  .count = node_count },
	{ .kind = N_NUMA_ATTR,
	  .mode = FILE_RO,
	  .parent = N_NUMA_NODE,
	  .name_of = attr_name,
	  .count = attr_count,
	  .show = show_attr },
	{ .kind = N_NUMA_CPU,
	  .mode = LINK,
	  .parent = N_NUMA_NODE,
	  .name_of = cpu_name,
	  .each = each_cpu,
	  .target = cpu_target },
	/* No directory lists these two. They only give a path to the links. */
	{ .kind = N_MACHINE_CPUS, .mode = DIRECTORY, .name = "cpu", .parent_of = system_directory },
	{ .kind = N_MACHINE_CPU,
	  .mode = DIRECTORY,
	  .name_of = cpu_name,
	  .parent_of = machine_cpus },
	{ .kind = N_NUMA_BUS,
	  .mode = DIRECTORY,
	  .parent = N_BUSES,
	  .name = "node",
	  .present = sysfs_has_numa_nodes,
	  .shared = true },
	{ .kind = N_NUMA_BUS_DEVICES, .mode = DIRECTORY, .parent = N_NUMA_BUS, .name = "devices" },
	{ .kind = N_NUMA_BUS_LINK,
	  .mode = LINK,
	  .parent = N_NUMA_BUS_DEVICES,
	  .adds = ADDS_GROUP,
	  .name_of = numa_node_name,
	  .count = node_count,
	  .target = numa_node_target },
	{ .kind = N_PROC_STATUS,
	  .mode = FILE_RO,
	  .parent = N_PROC,
	  .name = "status",
	  .present = sysfs_has_numa_nodes,
	  .size_of = node_no_size,
	  .show = show_status },
	{ 0 },
};
