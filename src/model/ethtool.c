/* A netdev's named counters: their list, their values, and changes to them. */
#include "model/ethtool.h"

#include "base/suggest.h"
#include "model/adapter.h"
#include "model/ethtool_drivers.h"

#define OUT_OF_BUFFER "out_of_buffer"

static const struct ethtool_config *config_of(const struct netdev *netdev)
{
	return &netdev->owner->config->ethtool;
}

struct ethtool_counter *ethtool_find(const struct ethtool_list *list, const char *name,
				     struct rdmasim_error *err)
{
	struct suggestion suggestion = { .typed = name };

	vec_each(counter, &list->counters)
		if (same(counter->name, name))
			return counter;
	if (!err)
		return NULL;
	vec_each(counter, &list->counters)
		suggestion_offer(&suggestion, counter->name);
	suggestion_error(&suggestion, "counter", err);
	return NULL;
}

/* Gives a counter of the driver its starting value, or adds a counter that the driver lacks. */
static int add_described(struct ethtool_list *list, size_t of_driver,
			 const struct ethtool_counter *described)
{
	for (size_t i = 0; i < of_driver; i++) {
		if (same(list->counters.items[i].name, described->name)) {
			list->counters.items[i].offset = described->offset;
			list->counters.items[i].source = described->source;
			return 0;
		}
	}
	return vec_push(&list->counters, *described);
}

static int build_list(const struct netdev *netdev, struct ethtool_list *list)
{
	const struct ethtool_config *config = config_of(netdev);
	enum net_driver driver = net_driver_of(netdev);
	size_t of_driver;

	if (driver == NET_DRIVER_BONDING)
		return 0;
	if (!config->only_listed && net_driver_list_counters(driver, config, list) < 0)
		return -ENOMEM;
	of_driver = list->counters.len;
	for (uint32_t i = 0; i < config->counter_count; i++)
		if (add_described(list, of_driver, &config->counters[i]) < 0)
			return -ENOMEM;
	return 0;
}

struct ethtool_list *ethtool_counters(struct netdev *netdev)
{
	struct ethtool_state *state = &netdev->owner->ethtool;

	if (!state->has_list && build_list(netdev, &state->list) < 0) {
		vec_free(&state->list.counters);
		return NULL;
	}
	state->has_list = true;
	return &state->list;
}

int ethtool_reset(struct hw_port *port)
{
	ethtool_release(port);
	if (!port->netdev || port->netdev->is_real)
		return 0;
	port->ethtool.counts = calloc(1, sizeof(*port->ethtool.counts));
	return port->ethtool.counts ? 0 : -ENOMEM;
}

void ethtool_release(struct hw_port *port)
{
	free(port->ethtool.counts);
	vec_free(&port->ethtool.list.counters);
	port->ethtool = (struct ethtool_state){ 0 };
}

/* The port whose RDMA traffic passes the netdev. */
static struct hw_port *rdma_port_of(const struct netdev *netdev)
{
	const struct netdev *bond = netdev_master(netdev);

	return bond ? bond->owner : netdev->owner;
}

void ethtool_catch_up(const struct netdev *netdev)
{
	hw_port_catch_up(rdma_port_of(netdev));
	/* A leg may also be paused by itself. */
	if (netdev_master(netdev))
		hw_port_catch_up(netdev->owner);
}

/* Where the RDMA device keeps out_of_buffer. */
struct counter_place {
	struct adapter *adapter;
	uint32_t port;
	int index; /* negative if the netdev shows no such counter */
};

/* The counter is the port's, or in switchdev mode the device's. A bond's is on its first leg. */
static struct counter_place find_out_of_buffer(const struct netdev *netdev)
{
	const struct netdev *bond = netdev_master(netdev);
	const struct hw_port *port = rdma_port_of(netdev);
	struct counter_place place = { .adapter = port->adapter,
				       .port = port->number,
				       .index = -1 };

	if (bond && bond->legs.items[0] != netdev)
		return place;
	place.index = hw_counters_find(&port->counters, OUT_OF_BUFFER, NULL);
	if (place.index >= 0)
		return place;
	place.port = 0;
	place.index = hw_counters_find(&port->adapter->counters, OUT_OF_BUFFER, NULL);
	return place;
}

static uint64_t out_of_buffer(const struct netdev *netdev)
{
	struct counter_place place = find_out_of_buffer(netdev);

	return place.index < 0 ? 0 : hw_counters_now(place.adapter, place.port)[place.index];
}

void ethtool_follow_counter(struct adapter *adapter, const char *name)
{
	if (!same(name, OUT_OF_BUFFER))
		return;
	each_port(port, adapter) {
		if (!hw_port_owns_netdev(port) || netdev_is_ipoib(port->netdev))
			continue;
		netdev_emit_values(port->netdev);
		vec_each(leg, &port->netdev->legs)
			netdev_emit_values(*leg);
	}
}

uint64_t ethtool_statistic_extra(const struct netdev *netdev, unsigned int which)
{
	const struct ethtool_counter *counter;

	if (which != STATISTIC_OF(rx_missed_errors) || !netdev->owner ||
	    net_driver_of(netdev) != NET_DRIVER_MLX5)
		return 0;
	counter = ethtool_find(&netdev->owner->ethtool.list, "rx_out_of_buffer", NULL);
	return counter ? ethtool_value(netdev, counter) : (uint32_t)out_of_buffer(netdev);
}

uint64_t ethtool_value(const struct netdev *netdev, const struct ethtool_counter *counter)
{
	unsigned int checksum_size = netdev_is_ipoib(netdev) ? 0 : FRAME_CHECKSUM_SIZE;

	switch (counter->source.measure) {
	case MEASURE_STATISTIC:
		return netdev_statistic(netdev, counter->source.slot);
	case MEASURE_OUT_OF_BUFFER:
		return (uint32_t)(counter->offset + out_of_buffer(netdev));
	default:
		return counter->offset +
			ethtool_measure(netdev->owner->ethtool.counts, counter->source,
					checksum_size);
	}
}

void ethtool_add(struct netdev *netdev, struct ethtool_counter *counter, uint64_t delta)
{
	struct counter_place place = { .index = -1 };

	if (counter->source.measure == MEASURE_OUT_OF_BUFFER)
		place = find_out_of_buffer(netdev);
	if (counter->source.measure == MEASURE_STATISTIC)
		ethtool_add_to_statistic(netdev->statistics, counter->source.slot, delta);
	else if (place.index >= 0)
		hw_counters_add(place.adapter, place.port, place.index, delta);
	else
		counter->offset += delta;
	netdev_emit_values(netdev);
}
