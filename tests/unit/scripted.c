/* The driver of scripted.h. */
#include "scripted.h"

#include <errno.h>
#include <stdio.h>

struct script script;

static bool is_second(struct rdmasim_port *port)
{
	return rdmasim_port_number(port) == 2;
}

static int query_device(struct rdmasim_device *dev, struct rdmasim_device_attr *attr)
{
	*attr = *rdmasim_device_get_attr(dev);
	return script.query_device;
}

static int query_port(struct rdmasim_port *port, struct rdmasim_port_attr *attr)
{
	*attr = *rdmasim_port_get_attr(port);
	return is_second(port) ? script.query_port : 0;
}

static int get_port_immutable(struct rdmasim_port *port, struct rdmasim_port_immutable *fixed)
{
	*fixed = *rdmasim_port_get_fixed(port);
	return is_second(port) ? script.get_port_immutable : 0;
}

static struct rdmasim_stats *alloc_device(struct rdmasim_device *dev)
{
	return script.no_device_set ? NULL : rdmasim_alloc_device_stats(dev);
}

/* The core asks for both ports' history sets, and then for their visible ones. */
static struct rdmasim_stats *alloc_port(struct rdmasim_port *port)
{
	bool history = script.port_sets++ < 2;

	if (is_second(port) && (history ? script.no_history : script.no_port_set))
		return NULL;
	return rdmasim_alloc_port_stats(port);
}

static int get_hw_stats(struct rdmasim_device *dev, struct rdmasim_stats *stats, uint32_t port,
			int index)
{
	int result = port == 2 ? script.port_read : port ? 0 : script.device_read;

	script.reads++;
	if (result)
		return result;
	if (!script.partial || index == (int)rdmasim_stats_count(stats))
		return rdmasim_get_all_stats(dev, stats, port, index);
	rdmasim_stats_fetch(stats, dev, port, index, index + 1);
	return index;
}

static int modify_hw_stat(struct rdmasim_port *port, unsigned int index, bool enable)
{
	script.switches++;
	return script.modify_hw_stat;
}

static enum rdmasim_mad_result process_mad(struct rdmasim_port *port, const uint8_t *in,
					   uint8_t *out)
{
	struct rdmasim_pma_profile profile = { sizeof(profile), script.pma_mask };

	return script.pma_fails ? RDMASIM_MAD_FAILURE : rdmasim_answer_mad(port, &profile, in, out);
}

static int show_ports(struct rdmasim_device *dev, char *page)
{
	return snprintf(page, RDMASIM_PAGE_SIZE, "%u\n", rdmasim_device_port_count(dev));
}

static bool never(struct rdmasim_device *dev)
{
	return false;
}

static int show_number(struct rdmasim_port *port, char *page)
{
	return snprintf(page, RDMASIM_PAGE_SIZE, "%u\n", rdmasim_port_number(port));
}

static int show_broken(struct rdmasim_port *port, char *page)
{
	return -EBADMSG;
}

static const struct rdmasim_device_file device_files[] = {
	{ .name = "port_count", .show = show_ports },
	{ .name = "hidden", .show = show_ports, .is_visible = never },
	{ 0 },
};
static const struct rdmasim_port_file port_files[] = {
	{ .name = "number", .show = show_number },
	{ .name = "broken", .show = show_broken },
	{ 0 },
};
static const struct rdmasim_port_group port_groups[] = { { "vendor", port_files }, { 0 } };

static int define_counters(struct rdmasim_device *dev)
{
	static const struct rdmasim_stat_desc whole = { "whole" };
	static const struct rdmasim_stat_desc descs[] = {
		{ "early", RDMASIM_STAT_OPTIONAL },
		{ "first" },
		{ "second" },
		{ "extra", RDMASIM_STAT_OPTIONAL },
	};
	int ret = rdmasim_define_counters(dev, 0, &whole, !script.no_descriptors);

	for (uint32_t port = 1; ret == 0 && port <= rdmasim_device_port_count(dev); port++)
		ret = rdmasim_define_counters(dev, port, descs + !script.optional_first, 3);
	return ret;
}

static int probe(struct rdmasim_device *dev, struct rdmasim_error *err)
{
	const struct rdmasim_device_ops ops = {
		.size = sizeof(ops),
		.query_device = query_device,
		.query_port = script.no_queries ? NULL : query_port,
		.get_port_immutable = get_port_immutable,
		.process_mad = script.no_pma ? NULL : process_mad,
		.alloc_hw_device_stats = script.no_device_allocator ? NULL : alloc_device,
		.alloc_hw_port_stats = script.no_port_allocator ? NULL : alloc_port,
		.get_hw_stats = script.no_get_hw_stats ? NULL : get_hw_stats,
		.modify_hw_stat = script.no_modify ? NULL : modify_hw_stat,
		.device_group = device_files,
		.port_groups = port_groups,
	};

	script.probes++;
	script.port_sets = 0;
	rdmasim_device_set_ops(dev, &ops);
	return script.probe ?: define_counters(dev);
}

static void remove_device(struct rdmasim_device *dev)
{
	script.removes++;
}

const struct rdmasim_driver scripted_driver = {
	.size = sizeof(scripted_driver),
	.name = "scripted",
	.name_pattern = "scripted%d",
	.probe = probe,
	.remove = remove_device,
};
