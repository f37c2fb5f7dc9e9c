/*
 * Stats sets and their lifespan cache. Nothing refreshes in the background. A device's set and a
 * port's share one read routine but are never passed off as each other.
 * Observable behaviour follows Linux 6.12, drivers/infiniband/core/sysfs.c and counters.c.
 */
#include "core/stats.h"

#include "core/counter.h"
#include "hardware/adapter.h"

static size_t stats_size(size_t count)
{
	return sizeof(struct rdmasim_stats) + count * (sizeof(uint64_t) + sizeof(bool));
}

struct rdmasim_stats *rdmasim_stats_new(struct rdmasim_device *dev, uint32_t port, size_t count)
{
	const struct bank *bank = hardware_bank(dev, port);
	struct rdmasim_stats *stats;

	count = bank ? MIN(count, bank->count) : 0;
	stats = count ? calloc(1, stats_size(count)) : NULL;
	if (!stats)
		return NULL;
	stats->descs = bank->descs;
	stats->count = count;
	stats->disabled = (bool *)(stats->values + count);
	for (size_t i = 0; i < count; i++) {
		stats->disabled[i] = bank->descs[i].flags & RDMASIM_STAT_OPTIONAL;
		stats->ordinary += !stats->disabled[i];
	}
	stats_set_lifespan(dev->host, stats, bank->config->lifespan_ms);
	return stats;
}

void stats_free(struct rdmasim_stats *stats)
{
	free(stats);
}

size_t rdmasim_stats_count(const struct rdmasim_stats *stats)
{
	return stats->count;
}

uint64_t *rdmasim_stats_values(struct rdmasim_stats *stats)
{
	return stats->values;
}

bool rdmasim_stats_enabled(const struct rdmasim_stats *stats, size_t index)
{
	return index < stats->count && !stats->disabled[index];
}

void rdmasim_stats_load(struct rdmasim_stats *stats, const uint64_t *hardware, size_t first,
			size_t end)
{
	for (size_t i = first; i < MIN(end, stats->count); i++)
		stats->values[i] = stats->descs[i].flags & RDMASIM_STAT_32BIT ?
			(uint32_t)hardware[i] :
			hardware[i];
}

uint32_t stats_lifespan_ms(const struct rdmasim_host *host, const struct rdmasim_stats *stats)
{
	return howmany(stats->lifespan * 1000, host->config->hz);
}

void stats_set_lifespan(const struct rdmasim_host *host, struct rdmasim_stats *stats, uint32_t ms)
{
	stats->lifespan = howmany((uint64_t)ms * host->config->hz, 1000);
}

struct rdmasim_stats *stats_alloc_device(struct rdmasim_device *dev)
{
	return fault_check(dev, 0, OP_ALLOC_DEVICE_STATS) ? NULL :
							    dev->ops.alloc_hw_device_stats(dev);
}

struct rdmasim_stats *stats_alloc_port(struct rdmasim_port *port)
{
	struct rdmasim_device *dev = port->dev;

	if (!dev->ops.alloc_hw_port_stats || fault_check(dev, port->number, OP_ALLOC_PORT_STATS))
		return NULL;
	return dev->ops.alloc_hw_port_stats(port);
}

static int get_hw_stats(struct rdmasim_device *dev, struct rdmasim_stats *stats, uint32_t port,
			uint32_t index)
{
	int fault = fault_check(dev, port, OP_GET_HW_STATS), ret;

	if (fault < 0)
		return fault;
	ret = dev->ops.get_hw_stats(dev, stats, port, (int)index);
	return MIN(ret, (int)stats->count - (fault == FAULT_SHORT));
}

int stats_first_read(struct rdmasim_device *dev, struct rdmasim_stats *stats, uint32_t port)
{
	int ret;

	if (!stats)
		return -ENOMEM;
	for (uint32_t i = 0; i < stats->ordinary; i++)
		if (stats->descs[i].flags & RDMASIM_STAT_OPTIONAL)
			return -EINVAL;
	ret = get_hw_stats(dev, stats, port, stats->count);
	if (ret != (int)stats->count)
		return ret < 0 ? ret : -EINVAL;
	stats->timestamp = host_ticks(dev->host);
	return 0;
}

static int read_fresh(struct rdmasim_device *dev, const struct rdmasim_stats *stats, uint32_t port,
		      uint32_t index, uint64_t *value)
{
	AUTO(free) struct rdmasim_stats *copy = malloc(stats_size(stats->count));
	int ret;

	if (!copy)
		return -ENOMEM;
	memcpy(copy, stats, stats_size(stats->count));
	ret = get_hw_stats(dev, copy, port, index);
	*value = copy->values[index];
	return MIN(ret, 0);
}

static int read_cached(struct rdmasim_device *dev, struct rdmasim_stats *stats, uint32_t port,
		       uint32_t index, uint64_t *value)
{
	uint64_t now = host_ticks(dev->host);

	if (now > stats->timestamp + stats->lifespan) {
		int ret = get_hw_stats(dev, stats, port, index);

		if (ret < 0)
			return ret;
		if (ret == (int)stats->count)
			stats->timestamp = now;
	}
	*value = stats->values[index];
	return 0;
}

int device_stat_read(struct rdmasim_device *dev, uint32_t index, bool peek, uint64_t *value)
{
	return peek ? read_fresh(dev, dev->stats, 0, index, value) :
		      read_cached(dev, dev->stats, 0, index, value);
}

int port_stat_read(struct rdmasim_port *port, uint32_t index, bool peek, uint64_t *value)
{
	int ret = peek ? read_fresh(port->dev, port->stats, port->number, index, value) :
			 read_cached(port->dev, port->stats, port->number, index, value);

	if (ret < 0)
		return ret;
	counters_refresh(port);
	*value += counters_share(port, index);
	return 0;
}

int port_stats_refresh(struct rdmasim_port *port)
{
	int ret = port->stats ? get_hw_stats(port->dev, port->stats, port->number, 0) : -EINVAL;

	if (ret < 0)
		return ret == -EWAIT ? ret : -EINVAL;
	counters_refresh(port);
	return ret;
}

int port_stat_switch(struct rdmasim_port *port, uint32_t index, bool enable)
{
	struct rdmasim_stats *stats = port->stats;
	int ret;

	if (!port->dev->ops.modify_hw_stat)
		return -EOPNOTSUPP;
	if (!stats || index >= stats->count || index < stats->ordinary)
		return -EINVAL;
	if (stats->disabled[index] != enable)
		return 0;

	/* A fault refuses only to enable: hardware can always let go of what it holds. */
	ret = fault_check(port->dev, port->number, OP_MODIFY_HW_STAT);
	if (ret == -EWAIT || (ret < 0 && enable))
		return ret;
	traffic_sync(port);
	ret = port->dev->ops.modify_hw_stat(port, index, enable);
	if (ret == 0)
		stats->disabled[index] = !enable;
	return ret;
}
