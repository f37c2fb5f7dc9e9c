/*
 * The requests about IP addresses. An address never expires, whatever lifetime it is given.
 * Observable behaviour follows Linux 6.12, net/ipv4/devinet.c and net/ipv6/addrconf.c.
 */
#include <limits.h>
#include <netinet/in.h>

#include "model/netdev_addresses.h"
#include "views/rtnetlink/request.h"

#define FOR_EVER UINT32_MAX
#define ADDRESS_ATTRIBUTES (IFA_TARGET_NETNSID + 1)

/* The flags that a program may choose. */
#define IPV4_FLAGS (IFA_F_NOPREFIXROUTE | IFA_F_MCAUTOJOIN)
#define IPV6_FLAGS (IPV4_FLAGS | IFA_F_NODAD | IFA_F_HOMEADDRESS | IFA_F_MANAGETEMPADDR)

/* A dump's positions: the family, the lowest index, and the addresses already listed there. */
enum { AT_FAMILY, AT_INDEX, AT_ADDRESS };

/* The kernel's words for each refusal. */
struct family {
	uint8_t number;
	struct policy_row policy[ADDRESS_ATTRIBUTES];
	const char *long_prefix, *no_address, *bad_lifetime, *exists, *missing;
};

static const struct family families[] = {
	{
		.number = AF_INET,
		.policy = { [IFA_LOCAL] = { POLICY_U32 },
			    [IFA_ADDRESS] = { POLICY_U32 },
			    [IFA_BROADCAST] = { POLICY_U32 },
			    [IFA_LABEL] = { POLICY_TEXT, NETDEV_NAME_SIZE - 1 },
			    [IFA_CACHEINFO] = { POLICY_UNSPEC, sizeof(struct ifa_cacheinfo) },
			    [IFA_FLAGS] = { POLICY_U32 } },
		.long_prefix = "ipv4: Invalid prefix length",
		.no_address = "ipv4: Local address is not supplied",
		.bad_lifetime = "ipv4: address lifetime invalid",
		.exists = "ipv4: Address already assigned",
		.missing = "ipv4: Address not found",
	},
	{
		.number = AF_INET6,
		.policy = { [IFA_LOCAL] = { POLICY_UNSPEC, IP_ADDRESS_SIZE },
			    [IFA_ADDRESS] = { POLICY_UNSPEC, IP_ADDRESS_SIZE },
			    [IFA_CACHEINFO] = { POLICY_UNSPEC, sizeof(struct ifa_cacheinfo) },
			    [IFA_FLAGS] = { POLICY_U32 } },
		.long_prefix = "ipv6: Invalid prefix length",
		.bad_lifetime = "ipv6: address lifetime invalid",
		.exists = "ipv6: address already assigned",
		.missing = "ipv6: address not found",
	},
};

static const struct family *family_of(const struct rtnl_request *request)
{
	for (size_t i = 0; i < ARRAY_SIZE(families); i++)
		if (families[i].number == rtnl_family(request))
			return &families[i];
	return NULL;
}

static const struct ifaddrmsg *header_of(const struct rtnl_request *request)
{
	return rtnl_header(request, sizeof(struct ifaddrmsg));
}

static bool is_zero(const uint8_t *bytes, size_t len)
{
	static const uint8_t zeros[IP_ADDRESS_SIZE];

	return memcmp(bytes, zeros, len) == 0;
}

const char *rtnl_label_of(const struct netdev *netdev, const struct ip_address *address)
{
	return address->label[0] ? address->label : netdev->config->name;
}

const uint8_t *rtnl_peer_of(const struct ip_address *address)
{
	return is_zero(address->peer, sizeof(address->peer)) ? address->local : address->peer;
}

void rtnl_put_address(struct reply *reply, const struct netdev *netdev,
		      const struct ip_address *address)
{
	const struct ifa_cacheinfo lifetimes = { .ifa_prefered = FOR_EVER, .ifa_valid = FOR_EVER };
	const uint8_t *peer = rtnl_peer_of(address);
	const struct ifaddrmsg header = {
		.ifa_family = address->family,
		.ifa_prefixlen = address->prefix_len,
		.ifa_flags = (uint8_t)address->flags,
		.ifa_scope = address->scope,
		.ifa_index = netdev->config->index,
	};

	reply_payload(reply, &header, sizeof(header));
	if (address->family == AF_INET6) {
		if (peer != address->local)
			reply_bytes(reply, IFA_LOCAL, address->local, IP_ADDRESS_SIZE);
		reply_bytes(reply, IFA_ADDRESS, peer, IP_ADDRESS_SIZE);
		reply_bytes(reply, IFA_CACHEINFO, &lifetimes, sizeof(lifetimes));
		reply_u32(reply, IFA_FLAGS, address->flags);
		return;
	}
	reply_bytes(reply, IFA_ADDRESS, peer, IPV4_SIZE);
	reply_bytes(reply, IFA_LOCAL, address->local, IPV4_SIZE);
	if (!is_zero(address->broadcast, IPV4_SIZE))
		reply_bytes(reply, IFA_BROADCAST, address->broadcast, IPV4_SIZE);
	reply_string(reply, IFA_LABEL, rtnl_label_of(netdev, address));
	reply_u32(reply, IFA_FLAGS, address->flags);
	reply_bytes(reply, IFA_CACHEINFO, &lifetimes, sizeof(lifetimes));
}

struct netdev *rtnl_find_address_owner(const struct rtnl_request *request)
{
	const struct ifaddrmsg *header = header_of(request);

	if (!header || rtnl_find_attr(request, sizeof(*header), IFA_TARGET_NETNSID))
		return NULL;
	return netdev_by_index(request->world, request->who, header->ifa_index);
}

/* Only on a strict socket does the index in a dump's request count. */
enum netlink_claim rtnl_claim_addresses(struct rtnl_request *request)
{
	const struct ifaddrmsg *header = header_of(request);

	if (!request->frame->peer->strict || !header)
		return CLAIM_MERGED;
	if (rtnl_find_attr(request, sizeof(*header), IFA_TARGET_NETNSID))
		return CLAIM_KERNEL;
	/* The kernel refuses a wrong header before it looks for the interface. */
	if (header->ifa_prefixlen || header->ifa_flags || header->ifa_scope)
		return CLAIM_KERNEL;
	if (header->ifa_index == 0)
		return CLAIM_MERGED;
	request->netdev = rtnl_find_address_owner(request);
	return request->netdev ? CLAIM_OURS : CLAIM_KERNEL;
}

/*
 * IPv4 lists the narrowest scope first, the oldest first, and secondary addresses last. IPv6 lists
 * the widest scope first, and the newest first.
 */
static int compare_addresses(const void *one, const void *other)
{
	const struct ip_address *a = *(const struct ip_address *const *)one;
	const struct ip_address *b = *(const struct ip_address *const *)other;
	const int by_age = a < b ? -1 : a > b;

	if (a->family == AF_INET6)
		return a->scope != b->scope ? a->scope - b->scope : -by_age;
	if ((a->flags ^ b->flags) & IFA_F_SECONDARY)
		return a->flags & IFA_F_SECONDARY ? 1 : -1;
	if (a->scope != b->scope && !(a->flags & IFA_F_SECONDARY))
		return b->scope - a->scope;
	return by_age;
}

/* Returns whether all of the netdev's addresses of @family have now been listed. */
static bool dump_netdev(struct rtnl_request *request, const struct netdev *netdev, uint8_t family,
			struct reply *reply)
{
	const struct ip_address *sorted[NETDEV_IP_ADDRESSES_MAX];
	uint32_t *done = &request->frame->position[AT_ADDRESS];
	size_t count = 0;

	vec_each(address, &netdev->ip_addresses)
		if (address->family == family)
			sorted[count++] = address;
	qsort(sorted, count, sizeof(const struct ip_address *), compare_addresses);
	for (; *done < count; ++*done) {
		netlink_begin_answer(request->frame, RTM_NEWADDR, reply);
		if (reply->message && request->netdev)
			reply->message->nlmsg_flags |= NLM_F_DUMP_FILTERED;
		rtnl_put_address(reply, netdev, sorted[*done]);
		if (reply_end(reply) < 0)
			return false;
	}
	*done = 0;
	return true;
}

/* The kernel lists all families for one that has no addresses of its own, such as AF_PACKET. */
int rtnl_dump_addresses(struct rtnl_request *request, struct reply *reply)
{
	const struct family *wanted = family_of(request);
	uint32_t *at = request->frame->position;

	if (request->netdev)
		request->frame->end_flags = NLM_F_DUMP_FILTERED;
	for (; at[AT_FAMILY] < ARRAY_SIZE(families); at[AT_FAMILY]++, at[AT_INDEX] = 0) {
		const struct family *family = &families[at[AT_FAMILY]];
		const struct netdev *netdev;

		if (wanted && wanted != family)
			continue;
		for (; (netdev = rtnl_next_to_dump(request, at[AT_INDEX]));
		     at[AT_INDEX] = netdev->config->index + 1)
			if (!dump_netdev(request, netdev, family->number, reply))
				return rtnl_datagram_is_full(reply);
	}
	return 0;
}

static void copy_bytes(uint8_t *to, const struct nlattr *attr, size_t size)
{
	if (attr)
		memcpy(to, nlattr_payload(attr), size);
}

/* Parses the request, and fills @address with what it has. */
static int read_address(struct rtnl_request *request, struct ip_address *address)
{
	const struct family *family = family_of(request);
	const struct ifaddrmsg *header = header_of(request);
	const struct nlattr *const *attrs = request->attrs;
	size_t size;
	int ret;

	*address = (struct ip_address){
		.family = header->ifa_family,
		.prefix_len = header->ifa_prefixlen,
		.scope = header->ifa_scope,
	};
	if (!family)
		return -EOPNOTSUPP;
	ret = rtnl_parse(request, sizeof(*header), family->policy, ADDRESS_ATTRIBUTES);
	if (ret < 0)
		return ret;
	size = ip_address_size(address);
	address->flags = attrs[IFA_FLAGS] ? rtnl_u32(request, IFA_FLAGS) : header->ifa_flags;
	address->flags &= address->family == AF_INET ? IPV4_FLAGS : IPV6_FLAGS;
	address->flags |= IFA_F_PERMANENT;
	copy_bytes(address->local, attrs[IFA_LOCAL] ? attrs[IFA_LOCAL] : attrs[IFA_ADDRESS], size);
	if (attrs[IFA_ADDRESS] &&
	    memcmp(nlattr_payload(attrs[IFA_ADDRESS]), address->local, size) != 0)
		copy_bytes(address->peer, attrs[IFA_ADDRESS], size);
	if (address->family == AF_INET6)
		return attrs[IFA_LOCAL] || attrs[IFA_ADDRESS] ? 0 : -EINVAL;
	copy_bytes(address->broadcast, attrs[IFA_BROADCAST], IPV4_SIZE);
	rtnl_copy_text(attrs[IFA_LABEL], address->label, sizeof(address->label));
	return 0;
}

static bool has_long_prefix(const struct ip_address *address)
{
	return address->prefix_len > ip_address_size(address) * CHAR_BIT;
}

/* Only IPv6 answers a request for one address. */
int rtnl_get_address(struct rtnl_request *request, struct reply *reply)
{
	const struct ip_address *found;
	struct ip_address wanted;
	int ret = rtnl_family(request) == AF_INET6 ? read_address(request, &wanted) : -EOPNOTSUPP;

	if (ret < 0)
		return ret;
	found = netdev_find_ip(request->netdev, &wanted);
	if (!found)
		return -EADDRNOTAVAIL;
	netlink_begin_answer(request->frame, RTM_NEWADDR, reply);
	rtnl_put_address(reply, request->netdev, found);
	return 0;
}

static int check_ipv6(struct rtnl_request *request, const struct ip_address *address)
{
	struct in6_addr local;

	if (request->netdev->config->mtu < IPV6_LEAST_MTU)
		return -EINVAL;
	memcpy(&local, address->local, sizeof(local));
	if (IN6_IS_ADDR_UNSPECIFIED(&local))
		return rtnl_refuse(request, -EADDRNOTAVAIL, "ipv6: Invalid address");
	if (IN6_IS_ADDR_MULTICAST(&local) && !(address->flags & IFA_F_MCAUTOJOIN))
		return rtnl_refuse(request, -EADDRNOTAVAIL,
				   "ipv6: Cannot assign multicast address without "
				   "\"IFA_F_MCAUTOJOIN\" flag");
	if (IN6_IS_ADDR_LOOPBACK(&local))
		return rtnl_refuse(request, -EADDRNOTAVAIL,
				   "ipv6: Cannot assign loopback address on this device");
	return 0;
}

/* The addresses of one subnet must have one scope. */
static int check_ipv4(struct rtnl_request *request, const struct ip_address *address)
{
	vec_each(other, &request->netdev->ip_addresses)
		if (ip_address_shares_subnet(other, address) && other->scope != address->scope)
			return rtnl_refuse(request, -EINVAL, "ipv4: Invalid scope value");
	return 0;
}

static int check_request(struct rtnl_request *request, const struct ip_address *address)
{
	const struct family *family = family_of(request);
	const struct nlattr *attr = request->attrs[IFA_CACHEINFO];
	const struct ifa_cacheinfo *lifetimes = attr ? nlattr_payload(attr) : NULL;

	if (has_long_prefix(address))
		return rtnl_refuse(request, -EINVAL, family->long_prefix);
	if (address->family == AF_INET && !request->attrs[IFA_LOCAL])
		return rtnl_refuse(request, -EINVAL, family->no_address);
	if (lifetimes && (!lifetimes->ifa_valid || lifetimes->ifa_prefered > lifetimes->ifa_valid))
		return rtnl_refuse(request, -EINVAL, family->bad_lifetime);
	return 0;
}

int rtnl_new_address(struct rtnl_request *request, struct reply *reply)
{
	const uint16_t flags = request->frame->header->nlmsg_flags;
	struct ip_address address;
	int ret = read_address(request, &address);

	if (ret == 0)
		ret = check_request(request, &address);
	if (ret < 0)
		return ret;
	if (netdev_find_ip(request->netdev, &address)) {
		if ((flags & NLM_F_EXCL) || !(flags & NLM_F_REPLACE))
			return rtnl_refuse(request, -EEXIST, family_of(request)->exists);
		return 0;
	}
	/* The kernel takes 0.0.0.0, and adds nothing. */
	if (address.family == AF_INET && is_zero(address.local, IPV4_SIZE))
		return 0;
	ret = address.family == AF_INET ? check_ipv4(request, &address) :
					  check_ipv6(request, &address);
	if (ret < 0)
		return ret;
	if (same(address.label, request->netdev->config->name))
		address.label[0] = '\0';
	return netdev_add_ip(request->netdev, &address);
}

/* For IPv4, only what the request has must match. */
static bool is_meant(const struct rtnl_request *request, const struct ip_address *wanted,
		     const struct ip_address *address)
{
	const struct nlattr *const *attrs = request->attrs;
	const bool has_local = memcmp(wanted->local, address->local, ip_address_size(wanted)) == 0;
	struct ip_address wanted_subnet = *wanted, subnet = *address;

	if (address->family != wanted->family)
		return false;
	if (wanted->family == AF_INET6)
		return has_local && wanted->prefix_len == address->prefix_len;
	if (attrs[IFA_LOCAL] && !has_local)
		return false;
	if (attrs[IFA_LABEL] && !same(wanted->label, rtnl_label_of(request->netdev, address)))
		return false;
	memcpy(wanted_subnet.local, rtnl_peer_of(wanted), IPV4_SIZE);
	memcpy(subnet.local, rtnl_peer_of(address), IPV4_SIZE);
	return !attrs[IFA_ADDRESS] || ip_address_shares_subnet(&subnet, &wanted_subnet);
}

int rtnl_delete_address(struct rtnl_request *request, struct reply *reply)
{
	struct ip_address wanted;
	int ret = read_address(request, &wanted);

	if (ret < 0)
		return ret;
	if (wanted.family == AF_INET6 && has_long_prefix(&wanted))
		return rtnl_refuse(request, -EINVAL, family_of(request)->long_prefix);
	vec_each(address, &request->netdev->ip_addresses) {
		if (is_meant(request, &wanted, address)) {
			netdev_remove_ip(request->netdev, address);
			return 0;
		}
	}
	return rtnl_refuse(request, -EADDRNOTAVAIL, family_of(request)->missing);
}
