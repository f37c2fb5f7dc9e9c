/*
 * From a destination's address to a device, a peer and a path. A netdev's routes are those of its
 * own subnets. Any other destination leaves by an interface that has no RDMA device, as the default
 * route of a real host does. Observable behaviour follows Linux 6.12,
 * drivers/infiniband/core/cma.c and addr.c.
 */
#include <endian.h>

#include "core/cm/parts.h"
#include "core/verbs/query.h"
#include "model/link.h"
#include "model/netdev_addresses.h"

#define SELECTOR_EXACTLY 2
#define ROCE_PACKET_LIFE 16
#define INFINIBAND_PACKET_LIFE 18 /* as OpenSM gives it */
#define FLOW_LABEL_MASK 0xfffff
#define FLOW_LABEL_FACTOR 31
#define ROCE_HEADERS_SIZE 96

/* Makes the id wait for an answer that will not come. */
static void wait_in_vain(struct cm_id *id, enum cm_state state, uint32_t timeout_ms)
{
	cm_set_state(id, state);
	cm_set_deadline(id, real_time() + timeout_ms * NS_PER_MS);
}

static void fail_address(struct cm_id *id, int status)
{
	cm_set_state(id, ID_ADDR_BOUND);
	cm_post(id, CM_ADDR_ERROR, status);
}

static void fail_route(struct cm_id *id, int status)
{
	cm_set_state(id, ID_ADDR_RESOLVED);
	cm_post(id, CM_ROUTE_ERROR, status);
}

void cm_give_up_resolving(struct cm_id *id)
{
	if (id->state == ID_ADDR_QUERY)
		fail_address(id, -ETIMEDOUT);
	else
		fail_route(id, -ETIMEDOUT);
}

/* @peer may be NULL. */
static void finish_address(struct cm_id *id, struct rdmasim_port *peer)
{
	id->peer = cm_station_of(peer);
	if (id->destination.family == CM_AF_IB && !cm_address_is_any(&id->destination))
		id->destination_gid = id->destination.ib.gid;
	else if (peer)
		id->destination_gid = cm_gid_at(peer, 0);
	if (!id->listings.len)
		cm_list_on(id, id->port->dev);
	cm_set_state(id, ID_ADDR_RESOLVED);
	cm_post(id, CM_ADDR_RESOLVED, 0);
}

/* The first active port that suits the id's family, or else the first of them all. */
static struct rdmasim_port *first_port(const struct cm_id *id, bool only_infiniband)
{
	struct rdmasim_port *first = NULL;

	vec_each(dev, &id->cm->host->devices) {
		if (!cm_serves_device(*dev) || !cm_sees_device(id, *dev))
			continue;
		each_port(port, *dev) {
			if ((id->source.family == CM_AF_IB && !port_has_mad(port)) ||
			    (only_infiniband && !cm_is_infiniband(port)))
				continue;
			if (cm_port_is_active(port))
				return port;
			first = first ?: port;
		}
	}
	return first;
}

static int resolve_loopback(struct cm_id *id)
{
	struct rdmasim_port *port = id->port ?: first_port(id, false);

	if (!port)
		return -ENODEV;
	if (!id->port) {
		cm_attach(id, port, NULL);
		cm_address_set_loopback(&id->source);
	}
	finish_address(id, port);
	return 0;
}

static int resolve_gid(struct cm_id *id)
{
	const struct ib_address *wanted = &id->destination.ib;
	struct rdmasim_port *peer = cm_port_with_gid(id, &wanted->gid);

	if (!id->port) {
		struct rdmasim_port *port = peer ?: first_port(id, true);

		if (!port || cm_find_pkey(port, ntohs(wanted->pkey)) < 0 ||
		    cm_gid_at(port, 0).global.subnet_prefix != wanted->gid.global.subnet_prefix)
			return -ENODEV;
		cm_attach(id, port, NULL);
		id->pkey = ntohs(wanted->pkey);
		id->source.ib.gid = id->source_gid;
	}
	finish_address(id, peer);
	return 0;
}

/* Where packets for a destination leave. */
struct route {
	const struct netdev *netdev; /* NULL if no netdev of the host is the way */
	const struct ip_address *subnet; /* NULL if the source is given, or is the destination */
	bool is_local; /* the destination is an address of @netdev */
};

static bool is_on_subnet(const union cm_address *address, const struct netdev *netdev,
			 const struct ip_address *subnet)
{
	const struct ip_address ip = cm_address_to_ip(address, subnet->prefix_len);

	if (cm_address_is_link_local(address) &&
	    address->ip6.sin6_scope_id != netdev->config->index)
		return false;
	return ip_address_shares_subnet(&ip, subnet);
}

/* The longest prefix wins, and of equal ones the first. */
static struct route find_subnet(const struct cm_id *id)
{
	struct route best = { 0 };

	id_table_each(const struct netdev, netdev, &id->cm->host->world.netdevs.by_index) {
		if (!netdev_is_visible(netdev, &id->owner) || !netdev->config->up)
			continue;
		vec_each(subnet, &netdev->ip_addresses)
			if (is_on_subnet(&id->destination, netdev, subnet) &&
			    (!best.subnet || subnet->prefix_len > best.subnet->prefix_len))
				best = (struct route){ .netdev = netdev, .subnet = subnet };
	}
	return best;
}

/* An id that is bound to a netdev takes every destination to be on that link. */
static struct route find_route(const struct cm_id *id)
{
	struct route route = { .netdev = cm_netdev_of(id) };

	if (!id->port)
		route.netdev = cm_netdev_with(id, &id->destination);
	if (!id->port && !route.netdev)
		return find_subnet(id);
	route.is_local = route.netdev && cm_netdev_has(route.netdev, &id->destination);
	return route;
}

/* The netdev, in any namespace, that would answer a question about the address on @link. */
static const struct netdev *find_neighbour(const struct netdev *link,
					   const union cm_address *address)
{
	if (link->is_real || !netdev_has_carrier(link))
		return NULL;
	id_table_each(const struct netdev, netdev, &link->world->netdevs.by_index)
		if (netdev->is_present && cm_netdev_has(netdev, address) &&
		    netdev_has_carrier(netdev) && netdev_type(netdev) == netdev_type(link))
			return netdev;
	return NULL;
}

static int attach_by_route(struct cm_id *id, const struct route *route)
{
	const union cm_address before = id->source;
	union ibv_gid source = cm_address_gid(&id->destination);
	int ret;

	if (route->subnet)
		ip_address_to_gid(route->subnet, source.raw);
	cm_address_set_gid(&id->source, &source);
	if (cm_address_is_link_local(&id->source))
		id->source.ip6.sin6_scope_id = route->netdev->config->index;
	ret = cm_attach_by_netdev(id, route->netdev);
	if (ret < 0)
		id->source = before;
	return ret;
}

static int resolve_ip(struct cm_id *id, uint32_t timeout_ms)
{
	const struct route route = find_route(id);
	const struct netdev *neighbour = route.netdev;
	int ret = 0;

	if (id->port && (!route.netdev || !cm_netdev_is_up(route.netdev)))
		return route.netdev ? -ENETUNREACH : -ENODEV;
	/* Only IPv4 has no route from an address that has gone. */
	if (id->port && id->source.family == AF_INET && !cm_netdev_with(id, &id->source))
		return -ENETUNREACH;
	if (!route.netdev) {
		fail_address(id, -ENODEV);
		return 0;
	}
	if (!route.is_local && !cm_address_is_multicast(&id->destination))
		neighbour = find_neighbour(route.netdev, &id->destination);
	if (!neighbour) {
		wait_in_vain(id, ID_ADDR_QUERY, timeout_ms);
		return 0;
	}
	if (!id->port)
		ret = attach_by_route(id, &route);
	if (!id->port)
		fail_address(id, ret);
	else if (cm_address_is_multicast(&id->destination))
		finish_address(id, NULL);
	else
		finish_address(id, cm_port_of_netdev(neighbour, &id->destination));
	return 0;
}

static int bind_for(struct cm_id *id, const union cm_address *source,
		    const union cm_address *destination)
{
	union cm_address any = { .ib.family = destination->family };

	if (source->family)
		return cm_bind(id, source);
	if (any.family == CM_AF_IB)
		any.ib.pkey = destination->ib.pkey;
	return cm_bind(id, &any);
}

int cm_resolve_address(struct cm_id *id, const union cm_address *source,
		       const union cm_address *destination, uint32_t timeout_ms)
{
	if (id->state != ID_ADDR_BOUND) {
		int ret = bind_for(id, source, destination);

		if (ret < 0)
			return ret;
	}
	if (id->source.family != destination->family)
		return -EINVAL;
	id->destination = *destination;
	if (cm_address_is_any(destination))
		return resolve_loopback(id);
	if (destination->family == CM_AF_IB)
		return resolve_gid(id);
	return resolve_ip(id, timeout_ms);
}

void cm_read_gids(const struct cm_id *id, union ibv_gid *source, union ibv_gid *destination)
{
	if (id->port && cm_is_roce(id->port)) {
		*source = cm_address_gid(&id->source);
		*destination = cm_address_gid(&id->destination);
	} else {
		*source = id->source_gid;
		*destination = id->destination_gid;
	}
}

uint64_t cm_service_of(const struct cm_id *id, const union cm_address *address)
{
	if (address->family == CM_AF_IB)
		return be64toh(address->ib.service);
	return (uint64_t)id->port_space << SERVICE_PORT_BITS | cm_address_port(address);
}

/* The members that every path has alike. */
static struct ib_user_path_rec start_path(const struct cm_id *id)
{
	struct ib_user_path_rec path = {
		.reversible = 1,
		.pkey = htons(id->pkey),
		.mtu_selector = SELECTOR_EXACTLY,
		.rate_selector = SELECTOR_EXACTLY,
		.packet_life_time_selector = SELECTOR_EXACTLY,
	};
	union ibv_gid source, destination;

	cm_read_gids(id, &source, &destination);
	memcpy(path.sgid, source.raw, sizeof(path.sgid));
	memcpy(path.dgid, destination.raw, sizeof(path.dgid));
	return path;
}

static void finish_route(struct cm_id *id, const struct ib_user_path_rec *path)
{
	if (path) {
		id->path = *path;
		id->has_path = true;
	}
	cm_set_state(id, ID_ROUTE_RESOLVED);
	cm_post(id, CM_ROUTE_RESOLVED, 0);
}

/* Returns an enum ibv_mtu, or 0 if even the smallest does not fit. */
static uint32_t roce_mtu(uint32_t netdev_mtu)
{
	uint32_t mtu = IBV_MTU_4096;

	while (mtu > 0 && (128U << mtu) + ROCE_HEADERS_SIZE > netdev_mtu)
		mtu--;
	return mtu;
}

static int resolve_roce_route(struct cm_id *id)
{
	const struct netdev *netdev = cm_netdev_of(id);
	struct ib_user_path_rec path = start_path(id);
	const uint32_t flow = cm_address_port(&id->source) * FLOW_LABEL_FACTOR +
		cm_address_port(&id->destination);

	if (!netdev)
		return -ENODEV;
	path.mtu = netdev->is_real ? verbs_active_mtu(id->port) : roce_mtu(netdev->config->mtu);
	if (!path.mtu)
		return -EINVAL;
	path.hop_limit = ROCE_HOP_LIMIT;
	path.traffic_class = id->tos;
	path.flow_label = htonl(flow & FLOW_LABEL_MASK);
	path.packet_life_time = id->ack_timeout ? id->ack_timeout - 1 : ROCE_PACKET_LIFE;
	finish_route(id, &path);
	return 0;
}

/* InfiniBand's code for the highest rate that both links can carry. */
static uint8_t common_rate(const struct rdmasim_port_attr *a, const struct rdmasim_port_attr *b)
{
	static const struct {
		uint32_t gbps;
		uint8_t code;
	} rates[] = {
		{ 1200, 24 }, { 800, 23 }, { 600, 22 }, { 400, 21 }, { 300, 18 }, { 200, 17 },
		{ 168, 14 },  { 120, 10 }, { 112, 13 }, { 100, 16 }, { 80, 9 },	  { 60, 8 },
		{ 56, 12 },   { 50, 20 },  { 40, 7 },	{ 30, 4 },   { 28, 19 },  { 25, 15 },
		{ 20, 6 },    { 14, 11 },  { 10, 3 },	{ 5, 5 },
	};
	const uint64_t bits = MIN(link_bits_per_second(a), link_bits_per_second(b));

	for (size_t i = 0; i < ARRAY_SIZE(rates); i++)
		if (bits >= rates[i].gbps * UINT64_C(1000) * BITS_PER_MEGABIT)
			return rates[i].code;
	return IBV_RATE_2_5_GBPS;
}

/* Does what the subnet administrator would. A port that is not active cannot ask it. */
static void resolve_infiniband_route(struct cm_id *id, uint32_t timeout_ms)
{
	struct rdmasim_port *peer = cm_port_at(id->cm, id->peer);
	struct ib_user_path_rec path = start_path(id);
	struct rdmasim_port_attr near, far;

	if (!cm_port_is_active(id->port)) {
		wait_in_vain(id, ID_ROUTE_QUERY, timeout_ms);
		return;
	}
	if (!cm_reaches(id->port, peer) || cm_find_pkey(id->port, id->pkey) < 0 ||
	    cm_find_pkey(peer, id->pkey) < 0) {
		fail_route(id, -EINVAL);
		return;
	}
	near = hw_port_link(id->port->hw);
	far = hw_port_link(peer->hw);
	path.slid = htons(near.lid);
	path.dlid = htons(far.lid);
	path.mtu = MIN(verbs_active_mtu(id->port), verbs_active_mtu(peer));
	path.rate = common_rate(&near, &far);
	path.packet_life_time = peer == id->port ? 0 : INFINIBAND_PACKET_LIFE;
	finish_route(id, &path);
}

int cm_resolve_route(struct cm_id *id, uint32_t timeout_ms)
{
	if (!timeout_ms || id->state != ID_ADDR_RESOLVED)
		return -EINVAL;
	if (cm_is_roce(id->port))
		return resolve_roce_route(id);
	if (cm_is_infiniband(id->port))
		resolve_infiniband_route(id, timeout_ms);
	else
		finish_route(id, NULL);
	return 0;
}

int cm_set_path(struct cm_id *id, const struct ib_user_path_rec *path)
{
	if (id->state != ID_ADDR_RESOLVED)
		return -EINVAL;
	if (cm_is_roce(id->port) && !cm_netdev_of(id))
		return -ENODEV;
	if (cm_is_infiniband(id->port))
		id->peer = cm_station_of(cm_port_with_lid(id->port, ntohs(path->dlid)));
	finish_route(id, path);
	return 0;
}
