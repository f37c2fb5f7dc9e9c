/*
 * Stats sets and their lifespans. Nothing refreshes a set in the background.
 * Observable behaviour follows Linux 6.12, drivers/infiniband/core/sysfs.c and counters.c.
 *
 * On a manual clock no time passes between a registration and the first read, or between two
 * reads. So there a set starts expired, and a lifespan of 0 does not last until the next tick.
 */
#include "core/stats.h"

#include "core/operations.h"
#include "core/qp_counter.h"
#include "model/gate.h"
#include "model/traffic.h"

#define SCANNED_NAMES_MAX 64 /* a pattern that would have to try more names uses an index */

static size_t stats_size(size_t count)
{
	return sizeof(struct rdmasim_stats) + count * (sizeof(uint64_t) + sizeof(bool));
}

static uint64_t ticks_of(const struct rdmasim_host *host, uint32_t ms)
{
	return howmany((uint64_t)ms * host->world.config->hz, MS_PER_S);
}

struct rdmasim_stats *rdmasim_stats_new(struct rdmasim_device *dev, uint32_t port, size_t count)
{
	const struct hw_counters *counters = hw_counters_of(dev->adapter, port);
	struct rdmasim_stats *stats;

	if (!counters || !counters->count || !count)
		return NULL;
	count = MIN(count, counters->count);
	stats = calloc(1, stats_size(count));
	if (!stats)
		return NULL;
	stats->adapter = dev->adapter;
	stats->descs = counters->descs;
	stats->count = count;
	stats->lifespan = ticks_of(dev->host, counters->config->lifespan_ms);
	stats->disabled = (bool *)(stats->values + count);
	for (size_t i = 0; i < count; i++) {
		if (counters->descs[i].flags & RDMASIM_STAT_OPTIONAL)
			stats->disabled[i] = true;
		else
			stats->ordinary++;
	}
	return stats;
}

void stats_free(struct rdmasim_stats *stats)
{
	if (!stats)
		return;
	if (stats->by_parts)
		text_index_free(stats->by_parts);
	free(stats->by_parts);
	free(stats->by_name);
	free(stats);
}

static int compare_names(const void *a, const void *b, void *data)
{
	const struct rdmasim_stats *stats = data;

	return strcmp(stats->descs[*(const uint16_t *)a].name,
		      stats->descs[*(const uint16_t *)b].name);
}

/* The index is made when it is first needed. If memory is short, there is none. */
static void index_names(struct rdmasim_stats *stats)
{
	stats->by_name = calloc(stats->ordinary + 1, sizeof(*stats->by_name));
	if (!stats->by_name)
		return;
	for (uint32_t i = 0; i < stats->ordinary; i++)
		stats->by_name[i] = i;
	qsort_r(stats->by_name, stats->ordinary, sizeof(*stats->by_name), compare_names, stats);
}

uint32_t stats_find_ordinary(struct rdmasim_stats *stats, const char *name)
{
	struct {
		const uint16_t *items;
		size_t len;
	} sorted = { .len = stats->ordinary };
	const uint16_t *found;
	uint32_t index = 0;

	if (!stats->by_name)
		index_names(stats);
	sorted.items = stats->by_name;
	if (sorted.items) {
		found = vec_find(&sorted, strcmp(stats->descs[*it].name, name), 0);
		return found ? *found : stats->ordinary;
	}
	while (index < stats->ordinary && !same(stats->descs[index].name, name))
		index++;
	return index;
}

const struct id_table *stats_search_ordinary(struct rdmasim_stats *stats, const char *pattern)
{
	if (stats->ordinary <= SCANNED_NAMES_MAX || !text_index_helps(pattern, PATTERN_GLOB))
		return NULL;
	if (!stats->by_parts) {
		stats->by_parts = calloc(1, sizeof(*stats->by_parts));
		if (!stats->by_parts)
			return NULL;
		stats->by_parts->is_kept = true;
		for (uint32_t i = 0; i < stats->ordinary; i++)
			text_index_add(stats->by_parts, stats->descs[i].name, i,
				       (void *)&stats->descs[i]);
	}
	return text_index_search(stats->by_parts, pattern, PATTERN_GLOB);
}

void stats_copy_in(struct rdmasim_stats *stats, const uint64_t *hardware, size_t first, size_t end)
{
	for (size_t i = first; i < MIN(end, stats->count); i++) {
		stats->values[i] = hardware[i];
		if (stats->descs[i].flags & RDMASIM_STAT_32BIT)
			stats->values[i] &= UINT32_MAX;
	}
}

uint32_t stats_lifespan_ms(const struct rdmasim_host *host, const struct rdmasim_stats *stats)
{
	return howmany(stats->lifespan * MS_PER_S, host->world.config->hz);
}

void stats_set_lifespan(struct rdmasim_host *host, struct rdmasim_stats *stats, uint32_t ms)
{
	stats->lifespan = ticks_of(host, ms);
	world_emit(&host->world, VALUES_CHANGED_OF(stats->adapter));
}

static bool is_cached(const struct rdmasim_host *host, const struct rdmasim_stats *stats,
		      uint64_t tick)
{
	if (stats->expired || (host->world.clock.manual && !stats->lifespan))
		return false;
	return tick <= stats->refreshed_at + stats->lifespan;
}

uint64_t stats_cached_for(const struct rdmasim_host *host, const struct rdmasim_stats *stats)
{
	unsigned __int128 end_tick = stats->refreshed_at + stats->lifespan + 1;
	uint64_t now = clock_now(&host->world.clock);

	if (!is_cached(host, stats, host_ticks(host)))
		return 0;
	return howmany(end_tick * NS_PER_S, host->world.config->hz) - now;
}

int stats_first_read(struct call *call, struct rdmasim_device *dev, struct rdmasim_stats *stats,
		     uint32_t port)
{
	int refreshed;

	/* The optional counters must come last. */
	for (uint32_t i = 0; i < stats->ordinary; i++)
		if (stats->descs[i].flags & RDMASIM_STAT_OPTIONAL)
			return -EINVAL;
	refreshed = driver_get_hw_stats(call, dev, stats, port, stats->count);
	if (refreshed < 0)
		return refreshed;
	if (refreshed != (int)stats->count)
		return -EINVAL;
	stats->refreshed_at = host_ticks(dev->host);
	stats->expired = dev->host->world.clock.manual;
	return 0;
}

static int read_through_copy(struct call *call, struct rdmasim_device *dev,
			     const struct rdmasim_stats *stats, uint32_t port, uint32_t index,
			     uint64_t *value)
{
	AUTO(free) struct rdmasim_stats *copy = malloc(stats_size(stats->count));
	int refreshed;

	if (!copy)
		return -ENOMEM;
	memcpy(copy, stats, stats_size(stats->count));
	refreshed = driver_get_hw_stats(call, dev, copy, port, index);
	if (refreshed < 0)
		return refreshed;
	*value = copy->values[index];
	return 0;
}

static int read_counter(struct call *call, struct rdmasim_device *dev, struct rdmasim_stats *stats,
			uint32_t port, uint32_t index, uint64_t *value)
{
	uint64_t now;

	if (!call_is_recorded(call))
		return read_through_copy(call, dev, stats, port, index, value);
	now = host_ticks(dev->host);
	if (!is_cached(dev->host, stats, now)) {
		int refreshed = driver_get_hw_stats(call, dev, stats, port, index);

		if (refreshed < 0)
			return refreshed;
		if (refreshed == (int)stats->count) {
			stats->refreshed_at = now;
			stats->expired = false;
		}
	}
	*value = stats->values[index];
	return 0;
}

int stats_read_device(struct call *call, struct rdmasim_device *dev, uint32_t index,
		      uint64_t *value)
{
	return read_counter(call, dev, dev->stats, 0, index, value);
}

int stats_read_port(struct call *call, struct rdmasim_port *port, uint32_t index, uint64_t *value)
{
	/* Reading the port's set may start its lifespan, so nothing after that may have to wait. */
	int ret = qp_counters_refresh(call, port);

	if (ret < 0)
		return ret;
	ret = read_counter(call, port->dev, port->stats, port->number, index, value);
	if (ret < 0)
		return ret;
	*value += qp_counters_sum(port, index);
	return 0;
}

int stats_refresh_port(struct call *call, struct rdmasim_port *port)
{
	int refreshed;

	if (!port->stats)
		return -EINVAL;
	if (qp_counters_refresh(call, port) < 0)
		return -EWAIT;
	refreshed = driver_get_hw_stats(call, port->dev, port->stats, port->number, 0);
	if (refreshed < 0 && refreshed != -EWAIT)
		return -EINVAL;
	return refreshed;
}

int stats_switch(struct call *call, struct rdmasim_port *port, uint32_t index, bool enable)
{
	struct rdmasim_stats *stats = port->stats;
	int ret;

	if (!port->dev->ops.modify_hw_stat)
		return -EOPNOTSUPP;
	if (!stats || index < stats->ordinary || index >= stats->count)
		return -EINVAL;
	if (rdmasim_stats_enabled(stats, index) == enable)
		return 0;

	/* The traffic so far has passed under the old steering rules. */
	traffic_catch_up(port->hw);
	ret = driver_modify_hw_stat(call, port, index, enable);
	if (ret != 0)
		return ret;
	stats->disabled[index] = !enable;
	device_changed(port->dev);
	return 0;
}

int stats_wait_to_switch(struct call *call, struct rdmasim_port *port, const bool *wanted)
{
	struct fault_point point =
		gate_operation(port->dev->adapter, port->number, OP_MODIFY_HW_STAT);
	const struct rdmasim_stats *stats = port->stats;

	if (!port->dev->ops.modify_hw_stat)
		return 0;
	for (uint32_t i = stats->ordinary; i < stats->count; i++)
		if (rdmasim_stats_enabled(stats, i) != wanted[i] && gate_wait(call, point) < 0)
			return -EWAIT;
	return 0;
}
