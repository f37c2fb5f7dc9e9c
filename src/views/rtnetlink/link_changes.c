/*
 * The requests that change a link. As in the kernel, the changes of one request are made in a fixed
 * order, and a refusal leaves the earlier ones in place.
 * Observable behaviour follows Linux 6.12, net/core/rtnetlink.c and net/core/dev.c.
 */
#include "model/netdev_settings.h"
#include "views/rtnetlink/request.h"

#define NOT_SIMULATED "A simulated netdev does not have this setting"

/* What the kernel can change, and the model cannot. */
static const uint16_t unsupported[] = {
	IFLA_MAP,	  IFLA_BROADCAST,	  IFLA_CARRIER,		  IFLA_OPERSTATE,
	IFLA_LINKMODE,	  IFLA_GSO_MAX_SIZE,	  IFLA_GSO_MAX_SEGS,	  LINK_GRO_MAX_SIZE,
	IFLA_VF_PORTS,	  LINK_GSO_IPV4_MAX_SIZE, LINK_GRO_IPV4_MAX_SIZE, IFLA_PORT_SELF,
	IFLA_AF_SPEC,	  IFLA_PROTO_DOWN,	  IFLA_PROTO_DOWN_REASON, IFLA_XDP,
	IFLA_NEW_IFINDEX,
};

static const struct ifinfomsg *header_of(const struct rtnl_request *request)
{
	return rtnl_header(request, sizeof(struct ifinfomsg));
}

/* A new link on top of a simulated netdev is the view's to refuse. */
struct netdev *rtnl_find_link_or_parent(const struct rtnl_request *request)
{
	struct netdev *netdev = rtnl_find_link(request);

	if (netdev || !(request->frame->header->nlmsg_flags & NLM_F_CREATE) ||
	    rtnl_find_attr(request, sizeof(struct ifinfomsg), IFLA_LINK_NETNSID))
		return netdev;
	return rtnl_netdev_in_attr(request, sizeof(struct ifinfomsg), IFLA_LINK);
}

static bool changes_kind(const struct nlattr *info)
{
	if (info)
		nlattr_each_nested(attr, info)
			if (nlattr_type(attr) == IFLA_INFO_DATA ||
			    nlattr_type(attr) == IFLA_INFO_SLAVE_DATA)
				return true;
	return false;
}

static int check_changes(struct rtnl_request *request)
{
	const struct nlattr *const *attrs = request->attrs;
	const struct netdev *master = netdev_master(request->netdev);
	const uint32_t master_index = master ? master->config->index : 0;

	if (attrs[IFLA_ADDRESS] &&
	    nlattr_payload_len(attrs[IFLA_ADDRESS]) < request->netdev->config->address_len)
		return -EINVAL;
	for (size_t i = 0; i < ARRAY_SIZE(unsupported); i++)
		if (attrs[unsupported[i]])
			return rtnl_refuse(request, -EOPNOTSUPP, NOT_SIMULATED);
	if (rtnl_u32(request, IFLA_GROUP) != 0 || changes_kind(attrs[IFLA_LINKINFO]))
		return rtnl_refuse(request, -EOPNOTSUPP, NOT_SIMULATED);
	if (attrs[IFLA_MASTER] && rtnl_u32(request, IFLA_MASTER) != master_index)
		return rtnl_refuse(request, -EOPNOTSUPP,
				   "A simulated netdev keeps the master that its host file gives "
				   "it");
	return 0;
}

static bool moves(const struct rtnl_request *request)
{
	return request->attrs[IFLA_NET_NS_PID] || request->attrs[IFLA_NET_NS_FD];
}

static int set_namespace(struct rtnl_request *request)
{
	struct call *call = request->frame->call;
	const bool by_process = request->attrs[IFLA_NET_NS_PID] != NULL;
	const int number = (int)rtnl_u32(request, by_process ? IFLA_NET_NS_PID : IFLA_NET_NS_FD);
	char name[NETDEV_NAME_SIZE];
	uint64_t netns = NETNS_HOST;
	int ret;

	if (!moves(request))
		return 0;
	if (!call->client)
		return -EBADF;
	ret = call->client->find_namespace(
		call, by_process ? NAMESPACE_BY_PROCESS : NAMESPACE_BY_DESCRIPTOR, number, &netns);
	if (ret < 0)
		return ret;
	rtnl_copy_text(request->attrs[IFLA_IFNAME], name, sizeof(name));
	return netdev_move(request->netdev, netns, name[0] ? name : NULL);
}

static int set_address(struct rtnl_request *request)
{
	const struct nlattr *address = request->attrs[IFLA_ADDRESS];

	return address ? netdev_set_address(request->netdev, nlattr_payload(address)) : 0;
}

static int set_mtu(struct rtnl_request *request)
{
	const uint32_t mtu = rtnl_u32(request, IFLA_MTU);
	int ret = request->attrs[IFLA_MTU] ? netdev_set_mtu(request->netdev, mtu) : 0;

	if (ret < 0 && (mtu > INT32_MAX || mtu < netdev_min_mtu(request->netdev)))
		return rtnl_refuse(request, ret, "mtu less than device minimum");
	if (ret < 0 && mtu > netdev_max_mtu(request->netdev))
		return rtnl_refuse(request, ret, "mtu greater than device maximum");
	return ret;
}

int rtnl_rename(struct call *call, struct netdev *netdev, const char *name)
{
	if (!same(name, netdev->config->name) && netdev_name_is_valid(name) && call->client &&
	    call->client->has_interface && call->client->has_interface(call, name))
		return -EEXIST;
	return netdev_set_name(netdev, name);
}

/* Without an index, the name has said which link is meant. */
static int set_name(struct rtnl_request *request)
{
	char name[NETDEV_NAME_SIZE];

	rtnl_copy_text(request->attrs[IFLA_IFNAME], name, sizeof(name));
	if (header_of(request)->ifi_index == 0 || !name[0])
		return 0;
	if (moves(request))
		return netdev_set_name(request->netdev, name);
	return rtnl_rename(request->frame->call, request->netdev, name);
}

static int set_alias(struct rtnl_request *request)
{
	const struct nlattr *alias = request->attrs[IFLA_IFALIAS];

	if (!alias)
		return 0;
	return netdev_set_alias(request->netdev, nlattr_payload(alias), nlattr_payload_len(alias));
}

/* A mask of 0 stands for all the flags, unless there are no flags either. */
static int set_flags(struct rtnl_request *request)
{
	const struct ifinfomsg *header = header_of(request);
	const unsigned int mask = header->ifi_change ? header->ifi_change : UINT32_MAX;

	if (header->ifi_flags || header->ifi_change)
		netdev_set_flags(request->netdev,
				 (header->ifi_flags & mask) |
					 (netdev_flags(request->netdev) & ~mask));
	return 0;
}

static int set_queue_len(struct rtnl_request *request)
{
	if (request->attrs[IFLA_TXQLEN])
		netdev_set_tx_queue_len(request->netdev, rtnl_u32(request, IFLA_TXQLEN));
	return 0;
}

static int set_virtual_functions(struct rtnl_request *request)
{
	const struct nlattr *list = request->attrs[IFLA_VFINFO_LIST];

	return list ? rtnl_set_virtual_functions(request->netdev, list) : 0;
}

static int parse_changes(struct rtnl_request *request)
{
	int ret = rtnl_parse_link(request, sizeof(struct ifinfomsg));

	if (ret == 0 && request->attrs[IFLA_NET_NS_PID] && request->attrs[IFLA_NET_NS_FD])
		return rtnl_refuse(request, -EINVAL,
				   "multiple netns identifying attributes specified");
	return ret;
}

static int make_changes(struct rtnl_request *request)
{
	static int (*const steps[])(struct rtnl_request * request) = {
		check_changes, set_namespace, set_address,	     set_mtu, set_name, set_alias,
		set_flags,     set_queue_len, set_virtual_functions,
	};
	int ret = 0;

	for (size_t i = 0; i < ARRAY_SIZE(steps) && ret == 0; i++)
		ret = steps[i](request);
	return ret;
}

int rtnl_set_link(struct rtnl_request *request, struct reply *reply)
{
	int ret = parse_changes(request);

	return ret < 0 ? ret : make_changes(request);
}

int rtnl_new_link(struct rtnl_request *request, struct reply *reply)
{
	const uint16_t flags = request->frame->header->nlmsg_flags;
	int ret = parse_changes(request);

	if (ret < 0)
		return ret;
	if (!rtnl_find_link(request))
		return rtnl_refuse(request, -EOPNOTSUPP,
				   "No link can be made on top of a simulated netdev");
	if (flags & NLM_F_EXCL)
		return -EEXIST;
	if (flags & NLM_F_REPLACE)
		return -EOPNOTSUPP;
	return make_changes(request);
}
