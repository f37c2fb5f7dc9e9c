/*
 * The deprecated functions of <rdmasim/driver.h>. They hand out pointers into the hardware, so what
 * a driver writes through one is not announced. They stay for the drivers that were built on them.
 */
#include "core/stats.h"
#include "model/port_pointer.h"

struct rdmasim_device_attr *rdmasim_device_hardware(struct rdmasim_device *dev)
{
	return &dev->adapter->attr;
}

struct rdmasim_port_attr *rdmasim_port_hardware(struct rdmasim_port *port)
{
	return port_pointer_take(port->hw);
}

struct rdmasim_port_immutable *rdmasim_port_fixed(struct rdmasim_port *port)
{
	return &port->hw->fixed;
}

uint64_t *rdmasim_counter_values(struct rdmasim_device *dev, uint32_t port)
{
	return hw_counters_now(dev->adapter, port);
}

uint64_t *rdmasim_counter_named(struct rdmasim_device *dev, uint32_t port, const char *name)
{
	int index = rdmasim_hw_counter_find(dev, port, name);

	if (index < 0)
		return NULL;
	return &hw_counters_now(dev->adapter, port)[index];
}

uint64_t *rdmasim_port_pma(struct rdmasim_port *port)
{
	return hw_counters_pma(port->hw);
}

int rdmasim_port_add_move(struct rdmasim_port *port, const char *event, uint64_t *counter)
{
	if (!counter)
		return -EINVAL;
	return hw_counters_add_named_move(port->hw, event, counter);
}

uint64_t *rdmasim_stats_values(struct rdmasim_stats *stats)
{
	return stats->values;
}

void rdmasim_stats_load(struct rdmasim_stats *stats, const uint64_t *hardware, size_t first,
			size_t end)
{
	stats_copy_in(stats, hardware, first, end);
}
