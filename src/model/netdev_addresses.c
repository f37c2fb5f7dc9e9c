/* A netdev's IP addresses follow Linux 6.12, net/ipv4/devinet.c and net/ipv6/addrconf.c. */
#include "model/netdev_addresses.h"

#include <arpa/inet.h>
#include <linux/rtnetlink.h>

#include "base/bits.h"
#include "model/adapter.h"
#include "model/address.h"

#define LOOPBACK_NET 127

size_t ip_address_size(const struct ip_address *address)
{
	return address->family == AF_INET ? IPV4_SIZE : IP_ADDRESS_SIZE;
}

static uint8_t usual_scope(const struct ip_address *address)
{
	struct in6_addr ipv6;

	if (address->family == AF_INET)
		return address->local[0] == LOOPBACK_NET ? RT_SCOPE_HOST : RT_SCOPE_UNIVERSE;
	memcpy(&ipv6, address->local, sizeof(ipv6));
	if (IN6_IS_ADDR_LINKLOCAL(&ipv6))
		return RT_SCOPE_LINK;
	return IN6_IS_ADDR_SITELOCAL(&ipv6) ? RT_SCOPE_SITE : RT_SCOPE_UNIVERSE;
}

int ip_address_parse(const char *text, struct ip_address *address, struct rdmasim_error *err)
{
	size_t len = strcspn(text, "/");
	const char *prefix = text[len] ? text + len + 1 : NULL;
	char bare[INET6_ADDRSTRLEN] = "";
	unsigned long bits;

	*address = (struct ip_address){
		.family = memchr(text, ':', len) ? AF_INET6 : AF_INET,
		.flags = IFA_F_PERMANENT,
	};
	if (len < sizeof(bare))
		memcpy(bare, text, len);
	if (inet_pton(address->family, bare, address->local) != 1)
		return error_set(err, -EINVAL,
				 "'%.60s' is not an address such as 192.0.2.1/24 or 2001:db8::1/64",
				 text);
	bits = ip_address_size(address) * CHAR_BIT;
	if (prefix &&
	    (!prefix[0] || prefix[strspn(prefix, "0123456789")] ||
	     strtoul(prefix, NULL, 10) > bits))
		return error_set(err, -EINVAL, "the prefix length of '%.60s' must be from 0 to %lu",
				 text, bits);
	address->prefix_len = prefix ? strtoul(prefix, NULL, 10) : bits;
	address->scope = usual_scope(address);
	return 0;
}

void ip_address_to_gid(const struct ip_address *address, uint8_t gid[IP_ADDRESS_SIZE])
{
	static const uint8_t mapped[IP_ADDRESS_SIZE] = { [10] = 0xff, [11] = 0xff };
	size_t size = ip_address_size(address);

	memcpy(gid, mapped, sizeof(mapped));
	memcpy(gid + IP_ADDRESS_SIZE - size, address->local, size);
}

bool ip_address_shares_subnet(const struct ip_address *a, const struct ip_address *b)
{
	size_t whole = a->prefix_len / CHAR_BIT;
	unsigned int rest = a->prefix_len % CHAR_BIT;

	if (a->family != b->family || a->prefix_len != b->prefix_len ||
	    memcmp(a->local, b->local, whole) != 0)
		return false;
	return !rest || bits_get(a->local + whole, 0, rest) == bits_get(b->local + whole, 0, rest);
}

static bool have_same_bytes(const struct ip_address *a, const struct ip_address *b)
{
	return a->family == b->family && memcmp(a->local, b->local, ip_address_size(a)) == 0;
}

/* IPv4 allows one address twice, with prefixes of different lengths. */
bool ip_address_clashes(const struct ip_address *a, const struct ip_address *b)
{
	return have_same_bytes(a, b) && (a->family == AF_INET6 || a->prefix_len == b->prefix_len);
}

struct ip_address *netdev_find_ip(const struct netdev *netdev, const struct ip_address *wanted)
{
	vec_each(address, &netdev->ip_addresses)
		if (ip_address_clashes(address, wanted))
			return address;
	return NULL;
}

static bool has_roce_gids(const struct hw_port *port)
{
	return port->has_driver && protocol_is_roce(port->fixed.protocol);
}

/* Calls @visit for each RoCE port that has the netdev. */
static void each_roce_port(const struct netdev *netdev, const void *data,
			   void (*visit)(struct hw_port *port, const void *data))
{
	vec_each(port, &netdev->possible_owners)
		if (has_roce_gids(*port) && (*port == netdev->owner || !netdev->is_virtual))
			visit(*port, data);
	vec_each(port, &netdev->software_ports)
		if (has_roce_gids(*port))
			visit(*port, data);
}

static bool is_of_own_netdev(const struct hw_port *port, const struct rdmasim_gid *gid)
{
	return !gid->netdev[0] || same(gid->netdev, port->netdev->config->name);
}

static bool holds(const struct hw_port *port, const struct rdmasim_gid *gid, const uint8_t *raw)
{
	return memcmp(gid->raw, raw, sizeof(gid->raw)) == 0 && is_of_own_netdev(port, gid);
}

/* A full table takes no more, and the address is added all the same. */
static void add_gid(struct hw_port *port, const struct rdmasim_gid *gid)
{
	uint32_t free_index = 0;

	vec_each(slot, &port->gids) {
		if (holds(port, &slot->gid, gid->raw) && slot->gid.roce_v2 == gid->roce_v2)
			return;
		if (slot->index == free_index && !gid_is_empty(&slot->gid))
			free_index++;
	}
	if (free_index < port->fixed.gid_table_size && hw_port_reserve_gid(port) == 0)
		hw_port_set_gid(port, free_index, gid);
}

static void add_gids(struct hw_port *port, const void *address)
{
	struct rdmasim_gid gid = { 0 };

	ip_address_to_gid(address, gid.raw);
	if (port->fixed.protocol == RDMASIM_PROTOCOL_ROCE)
		add_gid(port, &gid);
	gid.roce_v2 = true;
	add_gid(port, &gid);
}

static void make_default_gid(const uint8_t *mac, uint8_t raw[IP_ADDRESS_SIZE])
{
	bits_put(raw, 0, 64, GID_LINK_LOCAL);
	bits_put(raw, 64, 64, guid_from_mac(mac));
}

/* The default GIDs stay when the link-local address that equals them goes. */
static void remove_gids(struct hw_port *port, const void *address)
{
	uint8_t raw[IP_ADDRESS_SIZE], default_gid[IP_ADDRESS_SIZE];

	ip_address_to_gid(address, raw);
	make_default_gid(port->netdev->config->address, default_gid);
	if (memcmp(raw, default_gid, sizeof(raw)) == 0)
		return;
	vec_each(slot, &port->gids)
		if (holds(port, &slot->gid, raw))
			hw_port_set_gid(port, slot->index, &(struct rdmasim_gid){ 0 });
}

void netdev_give_gids(const struct netdev *netdev, struct hw_port *port)
{
	if (!has_roce_gids(port))
		return;
	vec_each(address, &netdev->ip_addresses)
		add_gids(port, address);
}

static void renew_default_gids(struct hw_port *port, const void *old_mac)
{
	uint8_t old[IP_ADDRESS_SIZE];

	make_default_gid(old_mac, old);
	vec_each(slot, &port->gids) {
		struct rdmasim_gid gid = slot->gid;

		if (!holds(port, &gid, old))
			continue;
		make_default_gid(port->netdev->config->address, gid.raw);
		hw_port_set_gid(port, slot->index, &gid);
	}
}

void netdev_renew_default_gids(const struct netdev *netdev, const uint8_t *old)
{
	each_roce_port(netdev, old, renew_default_gids);
}

/* A GID without a name of its own shows the name of the port's netdev. */
static void forget_name(struct hw_port *port, const void *old_name)
{
	vec_each(slot, &port->gids)
		if (same(slot->gid.netdev, old_name))
			slot->gid.netdev[0] = '\0';
}

void netdev_rename_in_gids(const struct netdev *netdev, const char *old)
{
	each_roce_port(netdev, old, forget_name);
}

int netdev_add_ip(struct netdev *netdev, const struct ip_address *address)
{
	struct ip_address added = *address;

	if (netdev_find_ip(netdev, address))
		return -EEXIST;
	if (netdev->ip_addresses.len >= NETDEV_IP_ADDRESSES_MAX)
		return -ENOBUFS;
	if (added.family == AF_INET6) {
		added.scope = usual_scope(&added);
	} else {
		added.flags &= ~IFA_F_SECONDARY;
		vec_each(other, &netdev->ip_addresses)
			if (ip_address_shares_subnet(other, &added))
				added.flags |= IFA_F_SECONDARY;
	}
	if (vec_push(&netdev->ip_addresses, added) < 0)
		return -ENOMEM;
	each_roce_port(netdev, &added, add_gids);
	netdev_emit((struct netdev_event){ NETDEV_ADDRESS_ADDED, netdev, .address = &added },
		    false);
	return 0;
}

static void remove_at(struct netdev *netdev, size_t position)
{
	const struct ip_address removed = netdev->ip_addresses.items[position];
	bool is_still_used = false;

	vec_remove(&netdev->ip_addresses, position);
	vec_each(other, &netdev->ip_addresses)
		is_still_used |= have_same_bytes(other, &removed);
	if (!is_still_used)
		each_roce_port(netdev, &removed, remove_gids);
	netdev_emit((struct netdev_event){ NETDEV_ADDRESS_REMOVED, netdev, .address = &removed },
		    false);
}

/* A secondary address is always newer than its primary one. */
void netdev_remove_ip(struct netdev *netdev, const struct ip_address *address)
{
	size_t position = address - netdev->ip_addresses.items;
	bool is_primary = address->family == AF_INET && !(address->flags & IFA_F_SECONDARY);

	for (size_t i = position + 1; is_primary && i < netdev->ip_addresses.len;) {
		if (ip_address_shares_subnet(&netdev->ip_addresses.items[i], address))
			remove_at(netdev, i);
		else
			i++;
	}
	remove_at(netdev, position);
}

void netdev_remove_ips(struct netdev *netdev, int family)
{
	for (size_t i = netdev->ip_addresses.len; i > 0; i--)
		if (family == AF_UNSPEC || netdev->ip_addresses.items[i - 1].family == family)
			remove_at(netdev, i - 1);
}
