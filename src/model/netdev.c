/* Netdevs, and the ports that share them. */
#include "model/netdev.h"

#include <net/if_arp.h>

#include "model/adapter.h"
#include "model/address.h"
#include "model/link.h"

/* Leaves *@key at the netdev's key in world->netdevs, or at the key that a new one would get. */
static struct netdev *find_with_key(const struct world *world, const char *name, uint64_t *key)
{
	*key = hash_string(name);
	return map_probe(&world->netdevs, struct netdev, *key, same(it->config->name, name));
}

struct netdev *netdev_find(const struct world *world, const char *name)
{
	uint64_t key;

	return find_with_key(world, name, &key);
}

static int share(struct netdev *netdev, struct hw_port *port)
{
	bool is_software = port->adapter->config->link_type && port == &port->adapter->ports[0];

	if (is_software && vec_push(&netdev->software_ports, port) < 0)
		return -ENOMEM;
	port->netdev = netdev;
	return 0;
}

int netdev_attach(struct hw_port *port)
{
	const struct netdev_config *config = &port->config->netdev;
	struct world *world = port->adapter->world;
	AUTO(free) struct netdev *netdev = NULL;
	struct netdev *existing;
	uint64_t key;

	if (!config->name[0])
		return 0;
	existing = find_with_key(world, config->name, &key);
	if (existing && existing->config->index == config->index)
		return share(existing, port);

	netdev = calloc(1, sizeof(*netdev));
	if (!netdev)
		return -ENOMEM;
	netdev->config = config;
	netdev->is_real = config->borrowed;
	if (!netdev->is_real) {
		netdev->owner = port;
		if (map_put(&world->netdevs, key, netdev) < 0)
			return -ENOMEM;
	}
	port->netdev = TAKE(netdev);
	return 0;
}

void netdev_detach(struct hw_port *port)
{
	struct netdev *netdev = TAKE(port->netdev);

	if (!netdev)
		return;
	if (netdev->is_real) {
		free(netdev);
		return;
	}
	vec_remove_value(&netdev->software_ports, port);
	if (netdev->owner == port)
		netdev->owner = NULL;
}

void netdevs_free(struct world *world)
{
	map_each(slot, &world->netdevs) {
		struct netdev *netdev = slot->value;

		vec_free(&netdev->software_ports);
	}
	map_free_with_values(&world->netdevs);
}

bool netdev_has_carrier(const struct netdev *netdev)
{
	struct rdmasim_port_attr link = hw_port_link(netdev->owner);

	return link_is_active(&link);
}

uint64_t netdev_mbps(const struct netdev *netdev)
{
	struct rdmasim_port_attr link = hw_port_link(netdev->owner);

	return link_is_active(&link) ? link_bits_per_second(&link) / BITS_PER_MEGABIT : 0;
}

unsigned int netdev_type(const struct netdev *netdev)
{
	return netdev->config->address_len == MAC_SIZE ? ARPHRD_ETHER : ARPHRD_INFINIBAND;
}
