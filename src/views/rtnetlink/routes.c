/*
 * Dumps of routes. A netdev has only the connected routes of the main table. They are derived from
 * its addresses for each dump, and are not stored.
 * Observable behaviour follows Linux 6.12, net/ipv4/fib_frontend.c and net/ipv6/route.c.
 */
#include <limits.h>

#include <linux/icmpv6.h>

#include "model/netdev_addresses.h"
#include "views/rtnetlink/request.h"

#define IPV6_METRIC 256
#define FAMILY_MCTP 45 /* older headers lack AF_MCTP */
#define NETDEV_ROUTES_MAX (2 * NETDEV_IP_ADDRESSES_MAX) /* an IPv6 peer has a route of its own */

/* A dump's positions: the family, the lowest index, and the routes already listed there. */
enum { AT_FAMILY, AT_INDEX, AT_ROUTE };

struct route {
	const struct ip_address *source; /* the address that makes the route */
	uint8_t prefix[IP_ADDRESS_SIZE];
	uint8_t prefix_len;
};

struct routes {
	struct route items[NETDEV_ROUTES_MAX];
	size_t count;
};

static const uint8_t families[] = { AF_INET, AF_INET6 };

/* The byte at @position of the mask of a prefix. */
static uint8_t mask_byte(unsigned int prefix_len, size_t position)
{
	const size_t before = position * CHAR_BIT;

	if (prefix_len <= before)
		return 0;
	return (uint8_t)(UINT8_MAX << (CHAR_BIT - MIN(prefix_len - before, (size_t)CHAR_BIT)));
}

static struct route route_to(const struct ip_address *source, const uint8_t *destination,
			     uint8_t prefix_len)
{
	struct route route = { .source = source, .prefix_len = prefix_len };

	for (size_t i = 0; i < ip_address_size(source); i++)
		route.prefix[i] = destination[i] & mask_byte(prefix_len, i);
	return route;
}

static void derive_ipv4(const struct ip_address *address, struct routes *routes)
{
	static const uint8_t zeros[IPV4_SIZE];
	const struct route route = route_to(address, rtnl_peer_of(address), address->prefix_len);
	const bool is_to_itself = route.prefix_len == IPV4_SIZE * CHAR_BIT &&
		memcmp(route.prefix, address->local, IPV4_SIZE) == 0;

	if (address->flags & (IFA_F_SECONDARY | IFA_F_NOPREFIXROUTE))
		return;
	if (!is_to_itself && memcmp(route.prefix, zeros, IPV4_SIZE) != 0)
		routes->items[routes->count++] = route;
}

static void derive_ipv6(const struct ip_address *address, struct routes *routes)
{
	const uint8_t *peer = rtnl_peer_of(address);

	if (!(address->flags & IFA_F_NOPREFIXROUTE))
		routes->items[routes->count++] =
			route_to(address, address->local, address->prefix_len);
	if (peer != address->local)
		routes->items[routes->count++] =
			route_to(address, peer, IP_ADDRESS_SIZE * CHAR_BIT);
}

/* IPv4 lists a route by the first address that it covers, and IPv6 by the last. */
static uint8_t key_byte(const struct route *route, size_t position)
{
	if (route->source->family == AF_INET)
		return route->prefix[position];
	return route->prefix[position] | (uint8_t)~mask_byte(route->prefix_len, position);
}

/* Of two routes with one key, the narrower comes first. */
static int compare_destinations(const struct route *a, const struct route *b)
{
	for (size_t i = 0; i < IP_ADDRESS_SIZE; i++)
		if (key_byte(a, i) != key_byte(b, i))
			return key_byte(a, i) - key_byte(b, i);
	return b->prefix_len - a->prefix_len;
}

static int compare_routes(const void *one, const void *other)
{
	const struct route *a = one, *b = other;
	const int by_destination = compare_destinations(a, b);

	if (by_destination != 0)
		return by_destination;
	return a->source < b->source ? -1 : a->source > b->source;
}

/* The IPv6 addresses of one subnet share a route, which names no source. */
static void drop_repeats(struct routes *routes)
{
	size_t kept = 0;

	for (size_t i = 0; i < routes->count; i++)
		if (kept == 0 || compare_destinations(&routes->items[kept - 1], &routes->items[i]))
			routes->items[kept++] = routes->items[i];
	routes->count = kept;
}

static void derive_routes(const struct netdev *netdev, uint8_t family, struct routes *routes)
{
	routes->count = 0;
	if (!netdev->config->up)
		return;
	vec_each(address, &netdev->ip_addresses) {
		if (address->family != family)
			continue;
		if (family == AF_INET)
			derive_ipv4(address, routes);
		else
			derive_ipv6(address, routes);
	}
	qsort(routes->items, routes->count, sizeof(struct route), compare_routes);
	if (family == AF_INET6)
		drop_repeats(routes);
}

static void put_route(struct reply *reply, const struct netdev *netdev, const struct route *route)
{
	static const struct rta_cacheinfo never_used;
	const struct ip_address *source = route->source;
	const struct rtmsg header = {
		.rtm_family = source->family,
		.rtm_dst_len = route->prefix_len,
		.rtm_table = RT_TABLE_MAIN,
		.rtm_protocol = RTPROT_KERNEL,
		.rtm_scope = source->family == AF_INET ? RT_SCOPE_LINK : RT_SCOPE_UNIVERSE,
		.rtm_type = RTN_UNICAST,
		.rtm_flags = netdev_has_carrier(netdev) ? 0 : RTNH_F_LINKDOWN,
	};

	reply_payload(reply, &header, sizeof(header));
	reply_u32(reply, RTA_TABLE, RT_TABLE_MAIN);
	if (route->prefix_len > 0)
		reply_bytes(reply, RTA_DST, route->prefix, ip_address_size(source));
	if (source->family == AF_INET) {
		reply_bytes(reply, RTA_PREFSRC, source->local, IPV4_SIZE);
		reply_u32(reply, RTA_OIF, netdev->config->index);
		return;
	}
	reply_u32(reply, RTA_PRIORITY, IPV6_METRIC);
	reply_u32(reply, RTA_OIF, netdev->config->index);
	reply_bytes(reply, RTA_CACHEINFO, &never_used, sizeof(never_used));
	reply_u8(reply, RTA_PREF, ICMPV6_ROUTER_PREF_MEDIUM);
}

static const struct rtmsg *header_of(const struct rtnl_request *request)
{
	return rtnl_header(request, sizeof(struct rtmsg));
}

struct netdev *rtnl_find_route_owner(const struct rtnl_request *request)
{
	return rtnl_netdev_in_attr(request, sizeof(struct rtmsg), RTA_OIF);
}

/* The kernel lists all families for one that has no routes of its own, such as AF_PACKET. */
static bool asks_for(const struct rtnl_request *request, uint8_t family)
{
	static const uint8_t with_routes[] = {
		AF_INET,     AF_INET6,	       AF_MPLS,		  AF_PHONET,
		FAMILY_MCTP, RTNL_FAMILY_IPMR, RTNL_FAMILY_IP6MR,
	};
	const uint8_t asked = rtnl_family(request);

	return asked == family || !memchr(with_routes, asked, sizeof(with_routes));
}

/* Fills request->attrs. Returns whether the kernel takes the request from a strict socket. */
static bool parse_strictly(struct rtnl_request *request)
{
	static const struct policy_row policy[RTA_TABLE + 1] = {
		[RTA_OIF] = { POLICY_U32 },
		[RTA_TABLE] = { POLICY_U32 },
	};
	const struct rtmsg *header = header_of(request);

	if (rtnl_parse(request, sizeof(*header), policy, ARRAY_SIZE(policy)) < 0 ||
	    rtnl_check_strictly(request, sizeof(*header), ARRAY_SIZE(policy)) < 0)
		return false;
	for (size_t type = 0; type < ARRAY_SIZE(policy); type++)
		if (request->attrs[type] && type != RTA_OIF && type != RTA_TABLE)
			return false;
	return !header->rtm_dst_len && !header->rtm_src_len && !header->rtm_tos &&
		!header->rtm_scope && !(header->rtm_flags & ~(RTM_F_CLONED | RTM_F_PREFIX));
}

/* Whether connected routes pass the filters. Only RTM_F_PREFIX counts on every socket. */
static bool passes_filters(const struct rtnl_request *request)
{
	const struct rtmsg *header = header_of(request);
	uint32_t table;

	if (header && (header->rtm_flags & RTM_F_PREFIX))
		return false;
	if (!header || !request->frame->peer->strict)
		return true;
	table = request->attrs[RTA_TABLE] ? rtnl_u32(request, RTA_TABLE) : header->rtm_table;
	return !(header->rtm_flags & RTM_F_CLONED) && (!table || table == RT_TABLE_MAIN) &&
		(!header->rtm_protocol || header->rtm_protocol == RTPROT_KERNEL) &&
		(!header->rtm_type || header->rtm_type == RTN_UNICAST);
}

/* The kernel refuses a wrong request, and would refuse to list the routes of a netdev. */
enum netlink_claim rtnl_claim_routes(struct rtnl_request *request)
{
	if (request->frame->peer->strict) {
		if (!parse_strictly(request))
			return CLAIM_KERNEL;
		if (request->attrs[RTA_OIF]) {
			request->netdev = rtnl_find_route_owner(request);
			return request->netdev ? CLAIM_OURS : CLAIM_KERNEL;
		}
	}
	if (!asks_for(request, AF_INET) && !asks_for(request, AF_INET6))
		return CLAIM_KERNEL;
	return passes_filters(request) ? CLAIM_MERGED : CLAIM_KERNEL;
}

/* Returns whether all of the netdev's routes of @family have now been listed. */
static bool dump_netdev(struct rtnl_request *request, const struct netdev *netdev, uint8_t family,
			struct routes *routes, struct reply *reply)
{
	uint32_t *done = &request->frame->position[AT_ROUTE];

	derive_routes(netdev, family, routes);
	for (; *done < routes->count; ++*done) {
		netlink_begin_answer(request->frame, RTM_NEWROUTE, reply);
		/* A strict dump always counts as filtered, since it leaves out cached routes. */
		if (reply->message && request->frame->peer->strict)
			reply->message->nlmsg_flags |= NLM_F_DUMP_FILTERED;
		put_route(reply, netdev, &routes->items[*done]);
		if (reply_end(reply) < 0)
			return false;
	}
	*done = 0;
	return true;
}

int rtnl_dump_routes(struct rtnl_request *request, struct reply *reply)
{
	AUTO(free) struct routes *routes = malloc(sizeof(*routes));
	uint32_t *at = request->frame->position;

	if (!routes)
		return -ENOMEM;
	if (request->netdev)
		request->frame->end_flags = NLM_F_DUMP_FILTERED;
	if (!passes_filters(request))
		return 0;
	for (; at[AT_FAMILY] < ARRAY_SIZE(families); at[AT_FAMILY]++, at[AT_INDEX] = 0) {
		const uint8_t family = families[at[AT_FAMILY]];
		const struct netdev *netdev;

		if (!asks_for(request, family))
			continue;
		for (; (netdev = rtnl_next_to_dump(request, at[AT_INDEX]));
		     at[AT_INDEX] = netdev->config->index + 1)
			if (!dump_netdev(request, netdev, family, routes, reply))
				return rtnl_datagram_is_full(reply);
	}
	return 0;
}
