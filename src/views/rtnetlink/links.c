/*
 * The requests that read links and their statistics.
 * Observable behaviour follows Linux 6.12, net/core/rtnetlink.c.
 */
#include "views/rtnetlink/request.h"

#define ALTERNATIVE_NAME_SIZE 128
#define HARDWARE_ADDRESS_MAX 32
#define NO_MASTER UINT32_MAX /* as a dump's filter */

/* An attribute without a row is never read, so any length will do. */
static const struct policy_row policy[LINK_ATTRIBUTES] = {
	[IFLA_IFNAME] = { POLICY_TEXT, NETDEV_NAME_SIZE - 1 },
	[IFLA_ALT_IFNAME] = { POLICY_TEXT, ALTERNATIVE_NAME_SIZE - 1 },
	[IFLA_ADDRESS] = { POLICY_BINARY, HARDWARE_ADDRESS_MAX },
	[IFLA_IFALIAS] = { POLICY_BINARY, NETDEV_ALIAS_SIZE - 1 },
	[IFLA_MTU] = { POLICY_U32 },
	[IFLA_LINK] = { POLICY_U32 },
	[IFLA_MASTER] = { POLICY_U32 },
	[IFLA_TXQLEN] = { POLICY_U32 },
	[IFLA_GROUP] = { POLICY_U32 },
	[IFLA_NET_NS_PID] = { POLICY_U32 },
	[IFLA_NET_NS_FD] = { POLICY_U32 },
	[IFLA_EXT_MASK] = { POLICY_U32 },
	[IFLA_LINKINFO] = { POLICY_NEST },
	[IFLA_VFINFO_LIST] = { POLICY_NEST },
};

int rtnl_parse_link(struct rtnl_request *request, size_t header_size)
{
	return rtnl_parse(request, header_size, policy, ARRAY_SIZE(policy));
}

/* A request with IFLA_TARGET_NETNSID is about a namespace that only the kernel can find. */
struct netdev *rtnl_find_link(const struct rtnl_request *request)
{
	const struct ifinfomsg *header = rtnl_header(request, sizeof(*header));
	const struct nlattr *attr;
	char name[ALTERNATIVE_NAME_SIZE];

	if (!header || header->ifi_index < 0 ||
	    rtnl_find_attr(request, sizeof(*header), IFLA_TARGET_NETNSID))
		return NULL;
	if (header->ifi_index > 0)
		return netdev_by_index(request->world, request->who, header->ifi_index);
	attr = rtnl_find_attr(request, sizeof(*header), IFLA_IFNAME);
	if (!attr)
		attr = rtnl_find_attr(request, sizeof(*header), IFLA_ALT_IFNAME);
	rtnl_copy_text(attr, name, sizeof(name));
	return netdev_by_name(request->world, request->who, name);
}

static int check_strictly(struct rtnl_request *request)
{
	int ret = rtnl_check_strictly(request, sizeof(struct ifinfomsg), LINK_ATTRIBUTES);

	if (ret < 0)
		return ret;
	for (size_t type = 0; type < LINK_ATTRIBUTES; type++)
		if (request->attrs[type] && type != IFLA_IFNAME && type != IFLA_ALT_IFNAME &&
		    type != IFLA_EXT_MASK)
			return rtnl_refuse(request, -EINVAL,
					   "Unsupported attribute in get link request");
	return 0;
}

int rtnl_get_link(struct rtnl_request *request, struct reply *reply)
{
	const struct ifinfomsg *header = rtnl_header(request, sizeof(*header));
	const bool strict = request->frame->peer->strict;
	int ret;

	if (strict &&
	    (header->__ifi_pad || header->ifi_type || header->ifi_flags || header->ifi_change))
		return rtnl_refuse(request, -EINVAL,
				   "Invalid values in header for get link request");
	ret = rtnl_parse_link(request, sizeof(*header));
	if (ret == 0 && strict)
		ret = check_strictly(request);
	if (ret < 0)
		return ret;
	netlink_begin_answer(request->frame, RTM_NEWLINK, reply);
	rtnl_put_link(reply, request->netdev, 0, rtnl_u32(request, IFLA_EXT_MASK));
	return 0;
}

/* Old programs begin a dump's request with the address family alone. */
static size_t size_of_dump_header(const struct rtnl_request *request)
{
	if (rtnl_header(request, sizeof(struct ifinfomsg)))
		return sizeof(struct ifinfomsg);
	return sizeof(struct rtgenmsg);
}

enum netlink_claim rtnl_claim_links(struct rtnl_request *request)
{
	if (rtnl_family(request) == AF_BRIDGE ||
	    rtnl_find_attr(request, size_of_dump_header(request), IFLA_TARGET_NETNSID))
		return CLAIM_KERNEL;
	return CLAIM_MERGED;
}

struct link_filter {
	uint32_t master; /* an index, NO_MASTER, or 0 */
	char kind[NETDEV_NAME_SIZE]; /* or empty */
	uint32_t mask;
};

/* The kernel ignores a kind that it does not know, such as the bond_slave that `ip` may send. */
static bool is_known_kind(const char *kind)
{
	static const char *const kinds[] = {
		"amt",	  "bareudp",	 "batadv",    "bond",	   "bridge",  "can",	   "dsa",
		"dummy",  "erspan",	 "geneve",    "gre",	   "gretap",  "gtp",	   "hsr",
		"ifb",	  "ip6erspan",	 "ip6gre",    "ip6gretap", "ip6tnl",  "ipip",	   "ipoib",
		"ipvlan", "ipvtap",	 "macsec",    "macvlan",   "macvtap", "netdevsim", "netkit",
		"nlmon",  "openvswitch", "ppp",	      "rmnet",	   "sit",     "team",	   "tun",
		"vcan",	  "veth",	 "virt_wifi", "vlan",	   "vrf",     "vti",	   "vti6",
		"vxcan",  "vxlan",	 "wireguard", "wwan",	   "xfrm",
	};

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (same(kind, kinds[i]))
			return true;
	return false;
}

/* As in the kernel, a dump that is not strict ignores all its attributes if one is wrong. */
static struct link_filter read_filter(struct rtnl_request *request)
{
	struct link_filter filter = { 0 };

	if (rtnl_parse_link(request, size_of_dump_header(request)) < 0)
		return filter;
	filter.master = rtnl_u32(request, IFLA_MASTER);
	filter.mask = rtnl_u32(request, IFLA_EXT_MASK);
	if (request->attrs[IFLA_LINKINFO])
		nlattr_each_nested(attr, request->attrs[IFLA_LINKINFO])
			if (nlattr_type(attr) == IFLA_INFO_KIND)
				rtnl_copy_text(attr, filter.kind, sizeof(filter.kind));
	if (!is_known_kind(filter.kind))
		filter.kind[0] = '\0';
	return filter;
}

static bool passes(const struct link_filter *filter, const struct netdev *netdev)
{
	const struct netdev *master = netdev_master(netdev);
	const char *kind = netdev_kind(netdev);

	if (filter->master != 0 && filter->master != (master ? master->config->index : NO_MASTER))
		return false;
	return !filter->kind[0] || (kind && same(kind, filter->kind));
}

/* The position is the lowest index that has yet to be listed. */
int rtnl_dump_links(struct rtnl_request *request, struct reply *reply)
{
	const struct link_filter filter = read_filter(request);
	uint32_t *index = request->frame->position;
	const struct netdev *netdev;

	for (; (netdev = netdev_next(request->world, request->who, *index));
	     *index = netdev->config->index + 1) {
		if (!passes(&filter, netdev))
			continue;
		netlink_begin_answer(request->frame, RTM_NEWLINK, reply);
		if (reply->message && (filter.master || filter.kind[0]))
			reply->message->nlmsg_flags |= NLM_F_DUMP_FILTERED;
		if (rtnl_family(request) == AF_INET6)
			rtnl_put_ipv6_link(reply, netdev);
		else
			rtnl_put_link(reply, netdev, 0, filter.mask);
		if (reply_end(reply) < 0)
			return rtnl_datagram_is_full(reply);
	}
	return 0;
}

struct netdev *rtnl_find_statistics(const struct rtnl_request *request)
{
	const struct if_stats_msg *header = rtnl_header(request, sizeof(*header));

	return header ? netdev_by_index(request->world, request->who, header->ifindex) : NULL;
}

enum netlink_claim rtnl_claim_statistics(struct rtnl_request *request)
{
	return rtnl_header(request, sizeof(struct if_stats_msg)) ? CLAIM_MERGED : CLAIM_KERNEL;
}

static void put_statistics(const struct rtnl_request *request, const struct netdev *netdev,
			   struct reply *reply)
{
	const struct if_stats_msg *asked = rtnl_header(request, sizeof(*asked));
	const struct if_stats_msg header = {
		.ifindex = netdev->config->index,
		.filter_mask = asked->filter_mask,
	};

	netlink_begin_answer(request->frame, RTM_NEWSTATS, reply);
	reply_payload(reply, &header, sizeof(header));
	if (asked->filter_mask & IFLA_STATS_FILTER_BIT(IFLA_STATS_LINK_64))
		rtnl_put_statistics(reply, IFLA_STATS_LINK_64, netdev);
}

int rtnl_get_statistics(struct rtnl_request *request, struct reply *reply)
{
	const struct if_stats_msg *header = rtnl_header(request, sizeof(*header));

	if (header->filter_mask == 0)
		return rtnl_refuse(request, -EINVAL, "Filter mask must be set for stats get");
	put_statistics(request, request->netdev, reply);
	return 0;
}

int rtnl_dump_statistics(struct rtnl_request *request, struct reply *reply)
{
	uint32_t *index = request->frame->position;
	const struct netdev *netdev;

	for (; (netdev = netdev_next(request->world, request->who, *index));
	     *index = netdev->config->index + 1) {
		put_statistics(request, netdev, reply);
		if (reply_end(reply) < 0)
			return rtnl_datagram_is_full(reply);
	}
	return 0;
}
