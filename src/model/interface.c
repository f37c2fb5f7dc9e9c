/* Looking up a network interface. */
#include "model/interface.h"

#include <ifaddrs.h>
#include <net/if.h>
#include <net/if_arp.h>
#include <netinet/in.h>
#include <netpacket/packet.h>
#include <stdio.h>

#include "base/textfile.h"
#include "model/adapter.h"
#include "model/address.h"
#include "model/link.h"
#include "model/netns.h"

/* Linux counts its indexes up, and a busy host of containers gets to the usual ones in time. */
#define TOO_NEAR_INDEX 5000
#define FAR_FIRST_INDEX 1000000001

/* @len is 16, or 4 for an IPv4 address, which is mapped into IPv6. */
static void add_address(struct interface *interface, const void *address, size_t len)
{
	uint8_t gid[16] = { [10] = 0xff, [11] = 0xff };

	memcpy(gid + sizeof(gid) - len, address, len);
	for (uint32_t i = 0; i < interface->address_count; i++)
		if (memcmp(interface->addresses[i], gid, sizeof(gid)) == 0)
			return;
	if (interface->address_count < INTERFACE_ADDRESSES_MAX)
		memcpy(interface->addresses[interface->address_count++], gid, sizeof(gid));
}

static void describe_simulated(const struct netdev *netdev, struct interface *interface)
{
	const struct hw_port *port = netdev->owner;

	interface->netdev = *netdev->config;
	interface->type = netdev_type(netdev);
	interface->running = netdev_has_carrier(netdev);
	interface->enabled = netdev->config->up;
	/* The speed that the link has when it is up, as a port's attributes hold it. */
	interface->mbps = link_bits_per_second(&port->attr) / BITS_PER_MEGABIT;

	/* A RoCE port's GIDs are its netdev's addresses, unless they name another netdev. */
	if (!protocol_is_roce(port->fixed.protocol))
		return;
	vec_each(slot, &port->gids)
		if (!gid_is_empty(&slot->gid) && !slot->gid.netdev[0])
			add_address(interface, slot->gid.raw, sizeof(slot->gid.raw));
}

/* Gives an empty string if the file cannot be read. */
static const char *read_attribute(const char *name, const char *attribute, struct text *text)
{
	char path[80];

	snprintf(path, sizeof(path), "/sys/class/net/%s/%s", name, attribute);
	text_truncate(text, 0);
	textfile_read(path, text, NULL);
	return text_string(text);
}

static void take_entry(const struct ifaddrs *entry, struct interface *interface)
{
	const void *address = entry->ifa_addr;
	const struct sockaddr_in *ipv4 = address;
	const struct sockaddr_in6 *ipv6 = address;
	const struct sockaddr_ll *link = address;

	interface->enabled = entry->ifa_flags & IFF_UP;
	interface->running = entry->ifa_flags & IFF_RUNNING;
	if (!address)
		return;
	switch (entry->ifa_addr->sa_family) {
	case AF_INET:
		add_address(interface, &ipv4->sin_addr, sizeof(ipv4->sin_addr));
		break;
	case AF_INET6:
		add_address(interface, &ipv6->sin6_addr, sizeof(ipv6->sin6_addr));
		break;
	case AF_PACKET:
		interface->type = link->sll_hatype;
		memcpy(interface->netdev.address, link->sll_addr, MIN(link->sll_halen, MAC_SIZE));
		break;
	default:
		break;
	}
}

static bool find_real(const char *name, struct interface *interface)
{
	AUTO(text_free) struct text text = { 0 };
	struct ifaddrs *list;
	long speed;

	interface->netdev.index = if_nametoindex(name);
	if (!interface->netdev.index || getifaddrs(&list) < 0)
		return false;
	copy_string(interface->netdev.name, sizeof(interface->netdev.name), name);
	interface->netdev.address_len = MAC_SIZE;
	interface->type = ARPHRD_NONE;
	for (const struct ifaddrs *entry = list; entry; entry = entry->ifa_next)
		if (same(entry->ifa_name, name))
			take_entry(entry, interface);
	freeifaddrs(list);

	interface->vlan = strstr(read_attribute(name, "uevent", &text), "DEVTYPE=vlan\n") != NULL;
	speed = strtol(read_attribute(name, "speed", &text), NULL, 10);
	interface->mbps = MAX(speed, 0);
	return true;
}

bool interface_find(const struct world *world, const char *name, struct interface *interface)
{
	const struct netdev *netdev = netdev_find_in(world, NETNS_HOST, name);

	if (!netdev)
		return find_real(name, interface);
	describe_simulated(netdev, interface);
	return true;
}

DEFINE_AUTO(if_freenameindex, struct if_nameindex)

uint32_t interface_first_simulated_index(void)
{
	AUTO(if_freenameindex) struct if_nameindex *list = if_nameindex();

	for (const struct if_nameindex *real = list; real && real->if_index; real++)
		if (real->if_index > TOO_NEAR_INDEX)
			return FAR_FIRST_INDEX;
	return USUAL_FIRST_IFINDEX;
}

bool interface_is_real(const struct world *world, uint64_t netns, const char *name)
{
	if (netns == NETNS_HOST)
		return if_nametoindex(name) != 0;
	return world->namespace_has && world->namespace_has(world->namespaces, netns, name);
}

void interface_warn_of_hidden(struct world *world)
{
	AUTO(if_freenameindex) struct if_nameindex *list = NULL;

	if (world->netdevs.by_index.len > 0)
		list = if_nameindex();
	for (const struct if_nameindex *real = list; real && real->if_index; real++)
		if (netdev_find_in(world, NETNS_HOST, real->if_name))
			world_warn(world,
				   "the netdev %s hides this machine's interface of that name. To "
				   "reach both, give the netdev another name in the host file",
				   real->if_name);
}

void interface_put_real_bonds(struct text *out)
{
	AUTO(text_free) struct text text = { 0 };

	if (textfile_read("/sys/class/net/bonding_masters", &text, NULL) == 0)
		text_append(out, text_string(&text), strcspn(text_string(&text), "\n"));
}
