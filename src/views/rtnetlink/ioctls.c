/*
 * The ioctls that name an interface. A name such as ib0:1 stands for the IPv4 address of that
 * label. Observable behaviour follows Linux 6.12, net/core/dev_ioctl.c and net/ipv4/devinet.c.
 */
#include <linux/sockios.h>
#include <netinet/in.h>

#include "model/netdev_addresses.h"
#include "model/netdev_settings.h"
#include "views/rtnetlink/request.h"

#define IPV4_BITS 32
#define BROADCAST_PREFIX_MAX 30 /* a smaller subnet has no broadcast address */
#define SHORT_FLAGS 0xffff /* those that a struct ifreq has room for */

static struct world *world_of(struct ifreq_handler *handler)
{
	return container_of(handler, struct rtnetlink, ioctls)->world;
}

static in_addr_t mask_of(unsigned int prefix_len)
{
	return prefix_len == 0 ? 0 : htonl(UINT32_MAX << (IPV4_BITS - prefix_len));
}

static void put_ipv4(struct ifreq *request, const void *bytes)
{
	struct sockaddr_in address = { .sin_family = AF_INET };

	memcpy(&address.sin_addr, bytes, IPV4_SIZE);
	memcpy(&request->ifr_addr, &address, sizeof(address));
}

static struct sockaddr_in ipv4_of(const struct ifreq *request)
{
	struct sockaddr_in address;

	memcpy(&address, &request->ifr_addr, sizeof(address));
	return address;
}

/* Of the addresses with the request's label, the one in the request is preferred to the first. */
static const struct ip_address *find_labelled(const struct netdev *netdev,
					      const struct ifreq *request, bool prefers_given)
{
	const struct sockaddr_in given = ipv4_of(request);
	const struct ip_address *first = NULL;

	vec_each(address, &netdev->ip_addresses) {
		if (address->family != AF_INET ||
		    !same(rtnl_label_of(netdev, address), request->ifr_name))
			continue;
		if (prefers_given && given.sin_family == AF_INET &&
		    memcmp(&given.sin_addr, address->local, IPV4_SIZE) == 0)
			return address;
		if (!first)
			first = address;
	}
	return first;
}

static int get_ipv4(const struct netdev *netdev, unsigned int command, struct ifreq *request)
{
	const struct ip_address *address = find_labelled(netdev, request, true);

	if (!address)
		return -EADDRNOTAVAIL;
	if (command == SIOCGIFADDR)
		put_ipv4(request, address->local);
	else if (command == SIOCGIFBRDADDR)
		put_ipv4(request, address->broadcast);
	else if (command == SIOCGIFDSTADDR)
		put_ipv4(request, rtnl_peer_of(address));
	else
		put_ipv4(request, &(in_addr_t){ mask_of(address->prefix_len) });
	return 0;
}

static void derive_broadcast(struct ip_address *address)
{
	in_addr_t broadcast = 0;

	if (address->prefix_len <= BROADCAST_PREFIX_MAX) {
		memcpy(&broadcast, address->local, IPV4_SIZE);
		broadcast |= ~mask_of(address->prefix_len);
	}
	memcpy(address->broadcast, &broadcast, IPV4_SIZE);
}

/* Puts @fresh in the place of @old, which may be NULL. */
static int replace_ipv4(struct netdev *netdev, const struct ip_address *old,
			const struct ip_address *fresh)
{
	if (old && ip_address_clashes(old, fresh))
		return 0;
	if (netdev_find_ip(netdev, fresh))
		return -EEXIST;
	if (old)
		netdev_remove_ip(netdev, old);
	return netdev_add_ip(netdev, fresh);
}

/* The prefix is that of the address's class. Returns its length, or -EINVAL. */
static int classful_prefix(uint32_t address)
{
	if (IN_CLASSA(address))
		return IPV4_BITS - IN_CLASSA_NSHIFT;
	if (IN_CLASSB(address))
		return IPV4_BITS - IN_CLASSB_NSHIFT;
	if (IN_CLASSC(address))
		return IPV4_BITS - IN_CLASSC_NSHIFT;
	return IN_MULTICAST(address) ? -EINVAL : IPV4_BITS;
}

static int set_ipv4_address(struct netdev *netdev, const struct ifreq *request)
{
	const struct ip_address *old = find_labelled(netdev, request, false);
	const struct sockaddr_in given = ipv4_of(request);
	const int prefix_len = classful_prefix(ntohl(given.sin_addr.s_addr));
	struct ip_address fresh = { .family = AF_INET, .flags = IFA_F_PERMANENT };

	if (given.sin_family != AF_INET || prefix_len < 0)
		return -EINVAL;
	if (given.sin_addr.s_addr == INADDR_ANY) {
		if (old)
			netdev_remove_ip(netdev, old);
		return 0;
	}
	memcpy(fresh.local, &given.sin_addr, IPV4_SIZE);
	if (old && memcmp(old->local, fresh.local, IPV4_SIZE) == 0)
		return 0;
	fresh.prefix_len = prefix_len;
	derive_broadcast(&fresh);
	if (!same(request->ifr_name, netdev->config->name))
		copy_string(fresh.label, sizeof(fresh.label), request->ifr_name);
	return replace_ipv4(netdev, old, &fresh);
}

/* A broadcast address that followed from the old mask follows the new one. */
static int set_ipv4_mask(struct netdev *netdev, const struct ifreq *request)
{
	const struct ip_address *old = find_labelled(netdev, request, false);
	const struct sockaddr_in given = ipv4_of(request);
	const int prefix_len = __builtin_popcount(given.sin_addr.s_addr);
	struct ip_address fresh;
	bool was_derived;

	if (given.sin_family != AF_INET)
		return -EINVAL;
	if (!old)
		return -EADDRNOTAVAIL;
	if (given.sin_addr.s_addr != mask_of(prefix_len))
		return -EINVAL;
	fresh = *old;
	fresh.flags &= ~IFA_F_SECONDARY;
	derive_broadcast(&fresh);
	was_derived = memcmp(fresh.broadcast, old->broadcast, IPV4_SIZE) == 0;
	fresh.prefix_len = prefix_len;
	derive_broadcast(&fresh);
	if (!was_derived)
		memcpy(fresh.broadcast, old->broadcast, IPV4_SIZE);
	return replace_ipv4(netdev, old, &fresh);
}

/* For the broadcast address, and for the address of the peer. */
static int set_other_ipv4(struct netdev *netdev, unsigned int command, const struct ifreq *request)
{
	const struct ip_address *old = find_labelled(netdev, request, false);
	const struct sockaddr_in given = ipv4_of(request);
	const bool is_peer = command == SIOCSIFDSTADDR;
	struct ip_address fresh;

	if (given.sin_family != AF_INET)
		return -EINVAL;
	if (!old)
		return -EADDRNOTAVAIL;
	if (memcmp(is_peer ? rtnl_peer_of(old) : old->broadcast, &given.sin_addr, IPV4_SIZE) == 0)
		return 0;
	if (is_peer && classful_prefix(ntohl(given.sin_addr.s_addr)) < 0)
		return -EINVAL;
	fresh = *old;
	fresh.flags &= ~IFA_F_SECONDARY;
	memcpy(is_peer ? fresh.peer : fresh.broadcast, &given.sin_addr, IPV4_SIZE);
	netdev_remove_ip(netdev, old);
	return netdev_add_ip(netdev, &fresh);
}

/* An address that is longer than the field is cut, as IPoIB's is, and cannot be set. */
static void get_hardware_address(const struct netdev *netdev, struct sockaddr *address)
{
	address->sa_family = netdev_type(netdev);
	memcpy(address->sa_data, netdev->config->address,
	       MIN(netdev->config->address_len, sizeof(address->sa_data)));
}

static int set_hardware_address(struct netdev *netdev, const struct sockaddr *address)
{
	if (netdev->config->address_len > sizeof(address->sa_data) ||
	    address->sa_family != netdev_type(netdev))
		return -EINVAL;
	return netdev_set_address(netdev, (const uint8_t *)address->sa_data);
}

/* Returns IFREQ_NOT_OURS if @command is not one that reads. */
static int get(const struct netdev *netdev, unsigned int command, struct ifreq *request)
{
	switch (command) {
	case SIOCGIFINDEX:
		request->ifr_ifindex = (int)netdev->config->index;
		return 0;
	case SIOCGIFFLAGS:
		request->ifr_flags = (short)(netdev_flags(netdev) & SHORT_FLAGS);
		return 0;
	case SIOCGIFMTU:
		request->ifr_mtu = (int)netdev->config->mtu;
		return 0;
	case SIOCGIFTXQLEN:
		request->ifr_qlen = (int)netdev_tx_queue_len(netdev);
		return 0;
	case SIOCGIFMETRIC:
		request->ifr_metric = 0;
		return 0;
	case SIOCGIFMAP:
		memset(&request->ifr_map, 0, sizeof(request->ifr_map));
		return 0;
	case SIOCGIFHWADDR:
		get_hardware_address(netdev, &request->ifr_hwaddr);
		return 0;
	case SIOCGIFADDR:
	case SIOCGIFBRDADDR:
	case SIOCGIFDSTADDR:
	case SIOCGIFNETMASK:
		return get_ipv4(netdev, command, request);
	default:
		return IFREQ_NOT_OURS;
	}
}

/* Taking a label down removes its address, and leaves the netdev alone. */
static int set_flags(struct netdev *netdev, const struct ifreq *request)
{
	const struct ip_address *labelled = find_labelled(netdev, request, false);

	if (same(request->ifr_name, netdev->config->name))
		netdev_set_flags(netdev, (unsigned short)request->ifr_flags);
	else if (!labelled)
		return -EADDRNOTAVAIL;
	else if (!(request->ifr_flags & IFF_UP))
		netdev_remove_ip(netdev, labelled);
	return 0;
}

static int set(struct call *call, struct netdev *netdev, unsigned int command,
	       const struct ifreq *request)
{
	char name[NETDEV_NAME_SIZE];

	switch (command) {
	case SIOCSIFFLAGS:
		return set_flags(netdev, request);
	case SIOCSIFMTU:
		return netdev_set_mtu(netdev, request->ifr_mtu);
	case SIOCSIFTXQLEN:
		if (request->ifr_qlen < 0)
			return -EINVAL;
		netdev_set_tx_queue_len(netdev, request->ifr_qlen);
		return 0;
	case SIOCSIFHWADDR:
		return set_hardware_address(netdev, &request->ifr_hwaddr);
	case SIOCSIFNAME:
		copy_string(name, sizeof(name), request->ifr_newname);
		return rtnl_rename(call, netdev, name);
	case SIOCSIFADDR:
		return set_ipv4_address(netdev, request);
	case SIOCSIFNETMASK:
		return set_ipv4_mask(netdev, request);
	case SIOCSIFBRDADDR:
	case SIOCSIFDSTADDR:
		return set_other_ipv4(netdev, command, request);
	default:
		return -EOPNOTSUPP;
	}
}

static int get_name(const struct world *world, const struct call *call, struct ifreq *request)
{
	const struct netdev *netdev = netdev_by_index(world, &call->who, request->ifr_ifindex);

	if (!netdev)
		return IFREQ_NOT_OURS;
	copy_string(request->ifr_name, sizeof(request->ifr_name), netdev->config->name);
	return 0;
}

int rtnl_handle_ioctl(struct ifreq_handler *handler, struct call *call, unsigned int command,
		      struct ifreq *request)
{
	char name[NETDEV_NAME_SIZE];
	struct netdev *netdev;
	int ret;

	if (command == SIOCGIFNAME)
		return get_name(world_of(handler), call, request);
	copy_string(name, sizeof(name), request->ifr_name);
	*strchrnul(name, ':') = '\0';
	netdev = netdev_by_name(world_of(handler), &call->who, name);
	if (!netdev)
		return IFREQ_NOT_OURS;
	ret = get(netdev, command, request);
	if (ret != IFREQ_NOT_OURS)
		return rtnl_pass_gate(call, netdev, "ioctl:SIOCGIF", false) < 0 ? -ENODEV : ret;
	if (!call->who.admin)
		return -EPERM;
	ret = rtnl_pass_gate(call, netdev, "ioctl:SIOCSIF", true);
	return ret < 0 ? ret : set(call, netdev, command, request);
}

void rtnl_list_for_ioctl(struct ifreq_handler *handler, struct call *call, struct text *entries)
{
	const struct world *world = world_of(handler);

	for (const struct netdev *netdev = netdev_next(world, &call->who, 0); netdev;
	     netdev = netdev_next(world, &call->who, netdev->config->index + 1)) {
		vec_each(address, &netdev->ip_addresses) {
			struct ifreq entry;

			if (address->family != AF_INET)
				continue;
			memset(&entry, 0, sizeof(entry));
			copy_string(entry.ifr_name, sizeof(entry.ifr_name),
				    rtnl_label_of(netdev, address));
			put_ipv4(&entry, address->local);
			text_append(entries, &entry, sizeof(entry));
		}
	}
}
