/*
 * Ports as the connection manager sees them, and how addresses lead to them. The kernel reads its
 * caches of GIDs and P_Keys here, and so no fault of a driver's operation applies.
 */
#include "core/cm/parts.h"
#include "core/operations.h"
#include "model/address.h"
#include "model/link.h"
#include "model/netdev_addresses.h"

#define PKEY_BASE_MASK 0x7fff

bool cm_port_is_active(struct rdmasim_port *port)
{
	const struct rdmasim_port_attr link = hw_port_link(port->hw);

	return link_is_active(&link);
}

static bool serves_port(const struct rdmasim_port *port)
{
	return (port_has_mad(port) || cm_is_iwarp(port)) && !port->dev->adapter->parent &&
		port->number > 0;
}

bool cm_serves_device(const struct rdmasim_device *dev)
{
	each_port(port, dev)
		if (serves_port(port))
			return true;
	return false;
}

bool cm_sees_device(const struct cm_id *id, const struct rdmasim_device *dev)
{
	return device_visible(dev, &(struct call){ .who = id->owner });
}

bool cm_reaches(struct rdmasim_port *from, struct rdmasim_port *to)
{
	return to && cm_is_infiniband(from) == cm_is_infiniband(to) && cm_port_is_active(from) &&
		cm_port_is_active(to);
}

struct cm_station cm_station_of(const struct rdmasim_port *port)
{
	if (!port)
		return (struct cm_station){ 0 };
	return (struct cm_station){ true, port->dev->adapter->serial, port->number };
}

struct rdmasim_port *cm_port_at(const struct cm_host *cm, struct cm_station station)
{
	const struct adapter *adapter = NULL;

	if (station.is_known)
		adapter = world_adapter_by_serial(&cm->host->world, station.adapter);
	return adapter && adapter->dev ? device_port(adapter->dev, station.port) : NULL;
}

union ibv_gid cm_gid_at(struct rdmasim_port *port, uint32_t index)
{
	union ibv_gid gid = { 0 };
	struct rdmasim_gid entry;

	if (driver_query_gid(OWN_CALL(CALL_INSPECT), port, index, &entry) == 0)
		memcpy(gid.raw, entry.raw, sizeof(gid.raw));
	return gid;
}

/* On RoCE, version 2 is preferred. */
int cm_find_gid(struct rdmasim_port *port, const void *gid)
{
	int found = -ENOENT;

	for (uint32_t i = 0; i < port->fixed.gid_table_size; i++) {
		struct rdmasim_gid entry;

		if (driver_query_gid(OWN_CALL(CALL_INSPECT), port, i, &entry) < 0 ||
		    gid_is_empty(&entry) || memcmp(entry.raw, gid, sizeof(entry.raw)) != 0)
			continue;
		if (entry.roce_v2 || !cm_is_roce(port))
			return (int)i;
		if (found < 0)
			found = (int)i;
	}
	return found;
}

/* A full membership is preferred to a limited one. */
int cm_find_pkey(struct rdmasim_port *port, uint16_t pkey)
{
	int found = -ENOENT;

	for (uint32_t i = 0; i < port->fixed.pkey_table_size; i++) {
		uint16_t entry;

		if (driver_query_pkey(OWN_CALL(CALL_INSPECT), port, i, &entry) < 0 ||
		    (entry & PKEY_BASE_MASK) != (pkey & PKEY_BASE_MASK))
			continue;
		if (entry > PKEY_BASE_MASK)
			return (int)i;
		found = (int)i;
	}
	return found;
}

struct rdmasim_port *cm_port_with_gid(const struct cm_id *id, const union ibv_gid *gid)
{
	vec_each(dev, &id->cm->host->devices)
		each_port(port, *dev)
			if (serves_port(port) && cm_is_infiniband(port) &&
			    cm_sees_device(id, *dev) && cm_find_gid(port, gid) >= 0)
				return port;
	return NULL;
}

static bool has_lid(struct rdmasim_port *port, uint32_t lid)
{
	const struct rdmasim_port_attr link = hw_port_link(port->hw);

	return serves_port(port) && cm_is_infiniband(port) &&
		lid >> link.lmc == link.lid >> link.lmc;
}

struct rdmasim_port *cm_port_with_lid(struct rdmasim_port *from, uint16_t lid)
{
	if (has_lid(from, lid))
		return from;
	vec_each(dev, &from->dev->host->devices)
		each_port(port, *dev)
			if (has_lid(port, lid))
				return port;
	return NULL;
}

bool cm_sees_netdev(const struct cm_id *id, const struct netdev *netdev)
{
	if (netdev->is_real)
		return netns_has_caller(netdev->world, NETNS_HOST, &id->owner);
	return netdev_is_visible(netdev, &id->owner);
}

/* All that is known of the addresses of a real interface is the GIDs of its Soft-RoCE port. */
bool cm_netdev_has(const struct netdev *netdev, const union cm_address *address)
{
	const struct ip_address wanted = cm_address_to_ip(address, 0);

	if (netdev->is_real) {
		const struct rdmasim_port *port = cm_port_of_netdev(netdev, address);

		return port && cm_is_roce(port);
	}
	vec_each(ip, &netdev->ip_addresses)
		if (ip->family == wanted.family &&
		    memcmp(ip->local, wanted.local, ip_address_size(ip)) == 0)
			return true;
	return false;
}

static bool offers(const struct cm_id *id, const struct netdev *netdev,
		   const union cm_address *address)
{
	if (cm_address_is_link_local(address) &&
	    netdev->config->index != address->ip6.sin6_scope_id)
		return false;
	return cm_sees_netdev(id, netdev) && cm_netdev_has(netdev, address);
}

struct netdev *cm_netdev_with(const struct cm_id *id, const union cm_address *address)
{
	id_table_each(struct netdev, netdev, &id->cm->host->world.netdevs.by_index)
		if (offers(id, netdev, address))
			return netdev;
	vec_each(dev, &id->cm->host->devices) {
		struct netdev *netdev = (*dev)->port_count ? (*dev)->ports[0].hw->netdev : NULL;

		if (netdev && netdev->is_real && offers(id, netdev, address))
			return netdev;
	}
	return NULL;
}

struct netdev *cm_netdev_of(const struct cm_id *id)
{
	struct netdev *netdev = id->port && id->netdev ? id->port->hw->netdev : NULL;

	return netdev && cm_sees_netdev(id, netdev) ? netdev : NULL;
}

struct rdmasim_port *cm_port_of_netdev(const struct netdev *netdev, const union cm_address *address)
{
	const struct rdmasim_host *host = container_of(netdev->world, struct rdmasim_host, world);
	const union ibv_gid gid = cm_address_gid(address);

	vec_each(dev, &host->devices)
		each_port(port, *dev)
			if (port->hw->netdev == netdev && serves_port(port) &&
			    (!cm_is_roce(port) || cm_find_gid(port, &gid) >= 0))
				return port;
	return NULL;
}

void cm_attach(struct cm_id *id, struct rdmasim_port *port, const struct netdev *netdev)
{
	id->port = port;
	id->source_gid = cm_gid_at(port, 0);
	id->pkey = DEFAULT_PKEY;
	if (netdev) {
		id->netdev = netdev->config->index;
		memcpy(id->netdev_address, netdev->config->address, sizeof(id->netdev_address));
		if (netdev_is_ipoib(netdev))
			id->pkey = netdev_pkey(netdev);
	}
}
