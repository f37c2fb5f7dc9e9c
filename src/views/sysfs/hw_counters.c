/*
 * hw_counters/, of a device and of each of its ports. Optional counters have no file.
 * Observable behaviour follows Linux 6.12, drivers/infiniband/core/sysfs.c.
 */
#include "core/stats.h"
#include "views/sysfs/node.h"

/* A node below a port reaches only the port's set, and any other node only the device's. */
static struct rdmasim_stats *stats_of(const struct node *node)
{
	return node->port ? node->port->stats : node->dev->stats;
}

static bool has_counters(const struct node *node)
{
	return node->group == CLASS_DEVICE_RDMA && stats_of(node) && node_shows_counters(node);
}

static uint32_t counter_count(const struct node *dir)
{
	return stats_of(dir)->ordinary;
}

static uint32_t find_counter(const struct node *dir, const char *name)
{
	return stats_find_ordinary(stats_of(dir), name);
}

static bool search_counters(struct node child, struct walk *walk)
{
	struct rdmasim_stats *stats = stats_of(&child);
	const struct id_table *candidates = stats_search_ordinary(stats, walk->pattern);
	const struct rdmasim_stat_desc *previous = NULL;

	if (!candidates)
		return false;
	id_table_each(const struct rdmasim_stat_desc, desc, candidates) {
		child.item = desc - stats->descs;
		if (desc != previous)
			walk_offer(walk, &child);
		previous = desc;
	}
	return true;
}

static const char *counter_name(const struct node *node, char *buffer)
{
	return stats_of(node)->descs[node->item].name;
}

static int show_counter(const struct node *node, struct text *out)
{
	uint64_t value = 0;
	int ret;

	if (node->port)
		ret = stats_read_port(node->call, node->port, node->item, &value);
	else
		ret = stats_read_device(node->call, node->dev, node->item, &value);
	if (ret < 0)
		return ret;
	return text_printf(out, "%" PRIu64 "\n", value);
}

static int show_lifespan(const struct node *node, struct text *out)
{
	return text_printf(out, "%u\n", stats_lifespan_ms(node->host, stats_of(node)));
}

static int store_lifespan(const struct node *node, const char *value, size_t len)
{
	int32_t ms;
	int ret = value_parse_int(value, &ms);

	if (ret < 0)
		return ret;
	if (ms < 0 || ms > LIFESPAN_MAX_MS)
		return -EINVAL;
	stats_set_lifespan(node->host, stats_of(node), ms);
	return 0;
}

const struct node_type sysfs_hw_counter_types[] = {
	{ .kind = N_DEVICE_STATS,
	  .mode = DIRECTORY,
	  .parent = N_CLASS_DEVICE,
	  .name = "hw_counters",
	  .present = has_counters },
	{ .kind = N_DEVICE_STAT,
	  .mode = FILE_RO,
	  .parent = N_DEVICE_STATS,
	  .name_of = counter_name,
	  .count = counter_count,
	  .find = find_counter,
	  .search = search_counters,
	  .show = show_counter },
	{ .kind = N_DEVICE_LIFESPAN,
	  .mode = FILE_RW,
	  .parent = N_DEVICE_STATS,
	  .name = "lifespan",
	  .show = show_lifespan,
	  .store = store_lifespan },
	{ .kind = N_PORT_STATS,
	  .mode = DIRECTORY,
	  .parent = N_PORT,
	  .name = "hw_counters",
	  .present = has_counters },
	{ .kind = N_PORT_STAT,
	  .mode = FILE_RO,
	  .parent = N_PORT_STATS,
	  .name_of = counter_name,
	  .count = counter_count,
	  .find = find_counter,
	  .search = search_counters,
	  .show = show_counter },
	{ .kind = N_PORT_LIFESPAN,
	  .mode = FILE_RW,
	  .parent = N_PORT_STATS,
	  .name = "lifespan",
	  .show = show_lifespan,
	  .store = store_lifespan },
	{ 0 },
};
