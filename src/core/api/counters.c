/* The functions of <rdmasim/driver.h> that reach hardware counters and stats sets. */
#include "core/stats.h"

int rdmasim_define_counters(struct rdmasim_device *dev, uint32_t port,
			    const struct rdmasim_stat_desc *descs, size_t count)
{
	struct hw_counters *counters = hw_counters_of(dev->adapter, port);

	if (!counters)
		return -EINVAL;
	return hw_counters_declare(counters, descs, count);
}

int rdmasim_define_listed_counters(struct rdmasim_device *dev, uint32_t port)
{
	struct hw_counters *counters = hw_counters_of(dev->adapter, port);
	int ret;

	if (!counters)
		return -EINVAL;
	ret = hw_counters_declare(counters, counters->config->descs, counters->config->count);
	if (ret < 0)
		return ret;
	return (int)counters->count;
}

size_t rdmasim_hw_counter_count(struct rdmasim_device *dev, uint32_t port)
{
	const struct hw_counters *counters = hw_counters_of(dev->adapter, port);

	return counters ? counters->count : 0;
}

static bool counter_exists(struct rdmasim_device *dev, uint32_t port, size_t index)
{
	return index < rdmasim_hw_counter_count(dev, port);
}

const char *rdmasim_hw_counter_name(struct rdmasim_device *dev, uint32_t port, size_t index)
{
	if (!counter_exists(dev, port, index))
		return NULL;
	return hw_counters_of(dev->adapter, port)->descs[index].name;
}

int rdmasim_hw_counter_find(struct rdmasim_device *dev, uint32_t port, const char *name)
{
	const struct hw_counters *counters = hw_counters_of(dev->adapter, port);
	int index = counters ? hw_counters_find(counters, name, NULL) : -ENOENT;

	return index < 0 ? -ENOENT : index;
}

uint64_t rdmasim_hw_counter_get(struct rdmasim_device *dev, uint32_t port, size_t index)
{
	if (!counter_exists(dev, port, index))
		return 0;
	return hw_counters_now(dev->adapter, port)[index];
}

int rdmasim_hw_counter_add(struct rdmasim_device *dev, uint32_t port, size_t index, uint64_t delta)
{
	if (!counter_exists(dev, port, index))
		return -EINVAL;
	hw_counters_add(dev->adapter, port, index, delta);
	return 0;
}

int rdmasim_hw_counter_set(struct rdmasim_device *dev, uint32_t port, size_t index, uint64_t value)
{
	uint64_t now = rdmasim_hw_counter_get(dev, port, index);

	return rdmasim_hw_counter_add(dev, port, index, value - now);
}

uint64_t rdmasim_pma_get(struct rdmasim_port *port, enum rdmasim_pma_counter which)
{
	if (which >= RDMASIM_PMA_COUNTERS)
		return 0;
	return hw_counters_pma(port->hw)[which];
}

int rdmasim_pma_set(struct rdmasim_port *port, enum rdmasim_pma_counter which, uint64_t value)
{
	if (which >= RDMASIM_PMA_COUNTERS)
		return -EINVAL;
	hw_counters_add_pma(port->hw, which, value - rdmasim_pma_get(port, which));
	return 0;
}

int rdmasim_hw_counter_follow(struct rdmasim_port *port, const char *event, uint32_t owner,
			      size_t index)
{
	if (!counter_exists(port->dev, owner, index))
		return -EINVAL;
	return hw_counters_add_named_move(
		port->hw, event, &hw_counters_of(port->dev->adapter, owner)->values[index]);
}

int rdmasim_pma_follow(struct rdmasim_port *port, const char *event, enum rdmasim_pma_counter which)
{
	if (which >= RDMASIM_PMA_COUNTERS)
		return -EINVAL;
	return hw_counters_add_named_move(port->hw, event, &port->hw->pma[which]);
}

size_t rdmasim_stats_count(const struct rdmasim_stats *stats)
{
	return stats->count;
}

bool rdmasim_stats_enabled(const struct rdmasim_stats *stats, size_t index)
{
	return index < stats->count && !stats->disabled[index];
}

int rdmasim_stats_set(struct rdmasim_stats *stats, size_t index, uint64_t value)
{
	if (index >= stats->count)
		return -EINVAL;
	stats->values[index] = value;
	return 0;
}

void rdmasim_stats_fetch(struct rdmasim_stats *stats, struct rdmasim_device *dev, uint32_t port,
			 size_t first, size_t end)
{
	size_t available = rdmasim_hw_counter_count(dev, port);

	stats_copy_in(stats, hw_counters_now(dev->adapter, port), first, MIN(end, available));
}
