/* The life of a netdev: the ports that share it, and its coming and going with their drivers. */
#include "model/netdev.h"

#include <sys/socket.h>

#include "base/bits.h"
#include "model/adapter.h"
#include "model/address.h"
#include "model/kernel_modules.h"
#include "model/netdev_addresses.h"
#include "model/netdev_link.h"
#include "model/sriov.h"

static void emit_for_relative(const struct netdev *relative, enum change_kind kind)
{
	if (relative && relative->owner)
		world_emit(relative->world,
			   &(struct change){ .kind = kind, .adapter = relative->owner->adapter });
}

/* A bond's files show its legs, and theirs show the bond. */
static void emit(const struct netdev *netdev, enum change_kind kind,
		 const struct netdev_event *event)
{
	const struct change change = {
		.kind = kind,
		.adapter = netdev->owner->adapter,
		.netdev_event = event,
	};

	world_emit(netdev->world, &change);
	emit_for_relative(netdev->master, kind);
	vec_each(leg, &netdev->legs)
		emit_for_relative(*leg, kind);
}

void netdev_emit(struct netdev_event event, bool reshapes)
{
	emit(event.netdev, reshapes ? CHANGE_LAYOUT : CHANGE_VALUES,
	     event.netdev->is_announced ? &event : NULL);
}

void netdev_emit_values(const struct netdev *netdev)
{
	emit(netdev, CHANGE_VALUES, NULL);
}

static bool is_software(const struct hw_port *port)
{
	return port->adapter->config->link_type && port == &port->adapter->ports[0];
}

/* The first port with a driver that can own the netdev, apart from those of @excluded; or NULL. */
static struct hw_port *first_with_driver(const struct netdev *netdev,
					 const struct adapter *excluded)
{
	vec_each(port, &netdev->possible_owners)
		if ((*port)->has_driver && (*port)->adapter != excluded)
			return *port;
	return NULL;
}

static void choose_owner(struct netdev *netdev)
{
	struct hw_port *heir;

	if (!netdev->possible_owners.len)
		return;
	heir = first_with_driver(netdev, NULL) ?: netdev->possible_owners.items[0];
	if (heir == netdev->owner)
		return;
	/* The owner does not follow its own link. The list had room for every software port. */
	vec_remove_value(&netdev->software_ports, heir);
	if (netdev->owner && is_software(netdev->owner))
		vec_push(&netdev->software_ports, netdev->owner);
	netdev->owner = heir;
	netdev->life++;
}

bool netdev_outlasts(const struct netdev *netdev, const struct adapter *adapter)
{
	return first_with_driver(netdev, adapter) != NULL;
}

/* After a failure, netdev_detach() undoes what was done. */
static int share(struct netdev *netdev, struct hw_port *port)
{
	port->netdev = netdev;
	if (is_software(port) && vec_push(&netdev->software_ports, port) < 0)
		return -ENOMEM;
	if (is_software(port) && !netdev->is_virtual)
		return 0;
	if (vec_push(&netdev->possible_owners, port) < 0)
		return -ENOMEM;
	choose_owner(netdev);
	return 0;
}

static int join_bond(struct netdev *bond, struct netdev *leg)
{
	if (!bond || !bond->described->is_bond || !same(leg->described->master, bond->config->name))
		return 0;
	leg->master = bond;
	return vec_push(&bond->legs, leg);
}

/* A bond may be described before its legs, or after them. */
static int find_relatives(struct netdev *netdev)
{
	if (netdev->described->master[0])
		return join_bond(netdev_find(netdev->world, netdev->described->master), netdev);
	if (!netdev->described->is_bond)
		return 0;
	if (id_table_add(&netdev->world->netdevs.bonds, netdev->config->index, netdev) < 0)
		return -ENOMEM;
	id_table_each(struct netdev, other, &netdev->world->netdevs.by_index)
		if (join_bond(netdev, other) < 0)
			return -ENOMEM;
	return 0;
}

int netdev_attach(struct hw_port *port)
{
	const struct netdev_config *config = &port->config->netdev;
	struct world *world = port->adapter->world;
	struct netdev *netdev;

	if (!config->name[0])
		return 0;
	netdev = id_table_get(&world->netdevs.by_index, config->index);
	if (netdev &&
	    (same(netdev->config->name, config->name) ||
	     same(netdev->described->name, config->name)))
		return share(netdev, port);

	netdev = malloc(sizeof(*netdev));
	if (!netdev)
		return -ENOMEM;
	*netdev = (struct netdev){
		.world = world,
		.described = config,
		.config = &netdev->settings,
		.settings = *config,
		.is_real = config->borrowed,
	};
	if (netdev->is_real) {
		port->netdev = netdev;
		return 0;
	}
	if (netdev_add_to_indexes(netdev) < 0) {
		free(netdev);
		return -ENOMEM;
	}
	netdev->is_virtual = is_software(port);
	/* With this room, the netdev can appear without fail. */
	if (config->ip_address_count &&
	    vec_reserve(&netdev->ip_addresses, config->ip_address_count) < 0)
		return -ENOMEM;
	return share(netdev, port) < 0 ? -ENOMEM : find_relatives(netdev);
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
		choose_owner(netdev);
	}
}

static void announce(struct netdev *netdev)
{
	netdev->is_announced = true;
	netdev_emit((struct netdev_event){ NETDEV_APPEARED, netdev }, true);
	vec_each(address, &netdev->ip_addresses)
		netdev_emit((struct netdev_event){ NETDEV_ADDRESS_ADDED, netdev,
						   .address = address },
			    false);
}

/* Another netdev may have taken the name meanwhile. The kernel would then choose another. */
static void take_first_name(struct netdev *netdev)
{
	const char *pattern = netdev_is_ipoib(netdev) ? "ib%d" : "eth%d";
	char name[NETDEV_NAME_SIZE];

	if (netdev_find_in(netdev->world, NETNS_HOST, netdev->described->name) &&
	    netdev_choose_name(netdev, NETNS_HOST, pattern, name) == 0)
		netdev_store_name(netdev, name);
}

/* A virtual function has the MAC address or the GUID that was set on its physical function. */
static void take_permanent_address(struct netdev *netdev)
{
	const struct hw_port *port = netdev->owner;
	const struct pci_function *function = port->adapter->function;
	const uint8_t *mac = sriov_mac(port->adapter);
	uint8_t *address = netdev->settings.address;

	if (!netdev_is_ipoib(netdev) && mac)
		memcpy(address, mac, MAC_SIZE);
	if (netdev_is_ipoib(netdev) && function && function->vf_settings.port_guid)
		bits_put(address + IPOIB_GUID_OFFSET, 0, 64, function->vf_settings.port_guid);
	memcpy(netdev->permanent_address, address, NETDEV_ADDRESS_SIZE);
}

/* The legs of a bond have its hardware address and its MTU. */
static void take_after_bond(struct netdev *leg)
{
	memcpy(leg->settings.address, leg->master->config->address, sizeof(leg->settings.address));
	leg->settings.mtu = leg->master->config->mtu;
}

static void appear(struct netdev *netdev)
{
	const struct netdev_config *described = netdev->described;

	take_first_name(netdev);
	take_permanent_address(netdev);
	if (netdev->master)
		take_after_bond(netdev);
	netdev->is_present = true;
	netdev->life++;
	netdev->options = 0;
	netdev->address_is_set = false;
	netdev->queue_len_is_set = false;
	netdev->takes_user_multicast = false;
	if (described->alias && described->alias[0])
		netdev->alias = strdup(described->alias);
	for (size_t i = 0; i < NETDEV_STATISTICS; i++)
		netdev->statistics[i] = described->statistics ? described->statistics[i] : 0;
	for (uint32_t i = 0; i < described->ip_address_count; i++)
		vec_push(&netdev->ip_addresses, described->ip_addresses[i]);
	netdev_start_link(netdev);
	if (netdev->world->netdevs.are_announced)
		announce(netdev);
}

static void vanish(struct netdev *netdev)
{
	netdev_remove_ips(netdev, AF_UNSPEC);
	netdev_emit((struct netdev_event){ NETDEV_VANISHED, netdev }, true);
	netdev->is_present = false;
	netdev->is_announced = false;
	netdev->netns = NETNS_HOST;
	free(TAKE(netdev->alias));
	netdev_store_name(netdev, netdev->described->name);
	netdev_end_link(netdev);
	netdev->settings = *netdev->described;
}

/* IPoIB is a client of the RDMA device, so it needs that device's driver too. */
static bool has_its_module(const struct netdev *netdev)
{
	if (!netdev_is_ipoib(netdev))
		return true;
	return kernel_module_is_loaded(netdev->world, MOD_IB_IPOIB) &&
		(!netdev->owner || kernel_has_rdma_driver(netdev->world, netdev->owner->adapter));
}

void netdevs_appear(struct adapter *adapter)
{
	each_port(port, adapter) {
		struct netdev *netdev = port->netdev;

		port->has_driver = true;
		if (!netdev || netdev->is_real)
			continue;
		choose_owner(netdev);
		if (!netdev->is_present && netdev->owner == port && has_its_module(netdev))
			appear(netdev);
		netdev_give_gids(netdev, port);
	}
}

void netdevs_vanish(struct adapter *adapter)
{
	each_port(port, adapter) {
		struct netdev *netdev = port->netdev;

		port->has_driver = false;
		if (!netdev || netdev->is_real)
			continue;
		if (netdev->is_present && !first_with_driver(netdev, NULL))
			vanish(netdev);
		choose_owner(netdev);
	}
}

void netdevs_follow_ipoib(struct world *world)
{
	id_table_each(struct netdev, netdev, &world->netdevs.by_index) {
		if (netdev->is_present && !has_its_module(netdev))
			vanish(netdev);
		else if (!netdev->is_present && has_its_module(netdev) && netdev->owner &&
			 netdev->owner->has_driver)
			appear(netdev);
	}
}

void netdevs_announce(struct world *world)
{
	world->netdevs.are_announced = true;
	id_table_each(struct netdev, netdev, &world->netdevs.by_index)
		if (netdev->is_present && !netdev->is_announced)
			announce(netdev);
}

static bool have_same_ips(const struct netdev *a, const struct netdev *b)
{
	if (a->ip_addresses.len != b->ip_addresses.len)
		return false;
	vec_each(address, &a->ip_addresses)
		if (!netdev_find_ip(b, address))
			return false;
	return true;
}

/* Carrier is compared by the ports' attributes, since the fresh ports must not be asked yet. */
static bool look_alike(const struct netdev *old, const struct netdev *fresh)
{
	const struct netdev_config *a = old->config, *b = fresh->config;

	return old->netns == fresh->netns && same(a->name, b->name) && a->up == b->up &&
		a->mtu == b->mtu && a->tx_queue_len == b->tx_queue_len &&
		memcmp(a->address, b->address, sizeof(a->address)) == 0 && !old->options &&
		same(old->alias ?: "", fresh->alias ?: "") &&
		old->owner->attr.state == fresh->owner->attr.state && have_same_ips(old, fresh);
}

void netdevs_hand_over(struct world *world, struct netdevs *fresh)
{
	id_table_each(struct netdev, old, &world->netdevs.by_index) {
		struct netdev *heir = id_table_get(&fresh->by_index, old->config->index);

		if (!heir)
			continue;
		/* A file that is open stays valid if its netdev has stayed. */
		heir->life = old->is_present ? old->life : old->life + 1;
		if (old->is_present && heir->is_present && look_alike(old, heir)) {
			old->is_announced = false;
			heir->is_announced = true;
		}
	}
}

void netdevs_free(struct world *world)
{
	struct netdevs *netdevs = &world->netdevs;

	id_table_each(struct netdev, netdev, &netdevs->by_index) {
		vec_free(&netdev->possible_owners);
		vec_free(&netdev->software_ports);
		vec_free(&netdev->legs);
		vec_free(&netdev->ip_addresses);
		free(netdev->alias);
		free(netdev);
	}
	id_table_free(&netdevs->by_index);
	id_table_free(&netdevs->bonds);
	multimap_free(&netdevs->by_name);
	text_index_free(&netdevs->names);
	vec_free(&netdevs->namespaces);
	netdevs->are_announced = false;
}
