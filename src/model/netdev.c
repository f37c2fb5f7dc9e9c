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

static void index_name(struct world *world, struct netdev *netdev)
{
	text_index_add(&world->netdev_names, netdev->config->name, netdev->config->index, netdev);
}

const struct id_table *netdevs_called_like(struct world *world, const char *pattern)
{
	if (!world->netdev_names.is_kept && text_index_helps(pattern, PATTERN_FNMATCH)) {
		world->netdev_names.is_kept = true;
		map_each(slot, &world->netdevs)
			index_name(world, slot->value);
	}
	return text_index_search(&world->netdev_names, pattern, PATTERN_FNMATCH);
}

static bool is_software(const struct hw_port *port)
{
	return port->adapter->config->link_type && port == &port->adapter->ports[0];
}

/* After a failure, netdev_detach() undoes what was done. */
static int share(struct netdev *netdev, struct hw_port *port)
{
	port->netdev = netdev;
	if (is_software(port) && vec_push(&netdev->software_ports, port) < 0)
		return -ENOMEM;
	if (is_software(port) && !netdev->is_virtual)
		return 0;
	return vec_push(&netdev->possible_owners, port);
}

int netdev_attach(struct hw_port *port)
{
	const struct netdev_config *config = &port->config->netdev;
	struct world *world = port->adapter->world;
	AUTO(free) struct netdev *netdev = NULL;
	struct netdev *existing;
	uint64_t key;
	int ret;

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
	if (netdev->is_real) {
		port->netdev = TAKE(netdev);
		return 0;
	}
	if (map_put(&world->netdevs, key, netdev) < 0)
		return -ENOMEM;
	index_name(world, netdev);
	netdev->is_virtual = is_software(port);
	ret = share(TAKE(netdev), port);
	netdev_choose_owner(port->netdev);
	return ret;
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
	vec_remove_value(&netdev->possible_owners, port);
	if (netdev->owner == port) {
		netdev->owner = NULL;
		netdev_choose_owner(netdev);
	}
}

/* The first plugged port that can own the netdev, apart from those of @excluded; or NULL. */
static struct hw_port *first_plugged(const struct netdev *netdev, const struct adapter *excluded)
{
	vec_each(port, &netdev->possible_owners)
		if ((*port)->adapter->plugged && (*port)->adapter != excluded)
			return *port;
	return NULL;
}

void netdev_choose_owner(struct netdev *netdev)
{
	struct hw_port *heir;

	if (!netdev || !netdev->possible_owners.len)
		return;
	heir = first_plugged(netdev, NULL) ?: netdev->possible_owners.items[0];
	if (heir == netdev->owner)
		return;
	/* The owner does not follow its own link. The list had room for every software port. */
	vec_remove_value(&netdev->software_ports, heir);
	if (netdev->owner && is_software(netdev->owner))
		vec_push(&netdev->software_ports, netdev->owner);
	netdev->owner = heir;
}

bool netdev_outlasts(const struct netdev *netdev, const struct adapter *adapter)
{
	return first_plugged(netdev, adapter) != NULL;
}

void netdevs_free(struct world *world)
{
	map_each(slot, &world->netdevs) {
		struct netdev *netdev = slot->value;

		vec_free(&netdev->possible_owners);
		vec_free(&netdev->software_ports);
	}
	map_free_with_values(&world->netdevs);
	text_index_free(&world->netdev_names);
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
