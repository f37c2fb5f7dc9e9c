/* Observable behaviour follows Linux 6.12: net/core/dev.c, and the IPoIB and bonding drivers. */
#include "model/netdev_settings.h"

#include <net/if.h>

#include "model/adapter.h"
#include "model/address.h"
#include "model/netdev_addresses.h"
#include "model/netdev_link.h"
#include "model/netns.h"

#define USUAL_FLAGS (IFF_BROADCAST | IFF_MULTICAST)
#define SWITCHABLE_FLAGS                                                                      \
	(IFF_DEBUG | IFF_NOTRAILERS | IFF_NOARP | IFF_DYNAMIC | IFF_MULTICAST | IFF_PORTSEL | \
	 IFF_AUTOMEDIA | IFF_PROMISC | IFF_ALLMULTI)
#define IPOIB_DATAGRAM_MIN_MTU 72
#define GROUP_BIT 0x01 /* in the first byte of a MAC address */

static void announce(const struct netdev *netdev)
{
	netdev_emit((struct netdev_event){ NETDEV_CHANGED, netdev }, false);
}

void netdev_set_flags(struct netdev *netdev, unsigned int flags)
{
	unsigned int options = (flags ^ USUAL_FLAGS) & SWITCHABLE_FLAGS;
	unsigned int changed = options ^ netdev->options;
	bool up = flags & IFF_UP;

	if (up != netdev->config->up)
		changed |= IFF_UP;
	if (!changed)
		return;
	netdev->options = options;
	netdev_store_up(netdev, up);
	netdev_emit((struct netdev_event){ NETDEV_CHANGED, netdev, changed }, false);
	if ((changed & IFF_UP) && !up)
		netdev_remove_ips(netdev, AF_INET6);
}

bool netdev_takes_mtu(const struct netdev *netdev, uint32_t mtu)
{
	if (mtu == netdev->config->mtu)
		return true;
	if (mtu < netdev_min_mtu(netdev) || mtu > netdev_max_mtu(netdev))
		return false;
	if (netdev_is_ipoib(netdev) && !netdev_is_connected(netdev))
		return mtu >= IPOIB_DATAGRAM_MIN_MTU && mtu <= IPOIB_DATAGRAM_MAX_MTU;
	vec_each(leg, &netdev->legs)
		if ((*leg)->is_present && !netdev_takes_mtu(*leg, mtu))
			return false;
	return true;
}

int netdev_set_mtu(struct netdev *netdev, uint32_t mtu)
{
	if (mtu == netdev->config->mtu)
		return 0;
	if (!netdev_takes_mtu(netdev, mtu))
		return -EINVAL;
	vec_each(leg, &netdev->legs)
		if ((*leg)->is_present)
			netdev_set_mtu(*leg, mtu);
	netdev->settings.mtu = mtu;
	announce(netdev);
	if (mtu < IPV6_LEAST_MTU)
		netdev_remove_ips(netdev, AF_INET6);
	return 0;
}

void netdev_set_tx_queue_len(struct netdev *netdev, uint32_t len)
{
	if (len == netdev_tx_queue_len(netdev))
		return;
	netdev->settings.tx_queue_len = len;
	netdev->queue_len_is_set = true;
	announce(netdev);
}

static int store_name(struct netdev *netdev, const char *name)
{
	const struct netdev_config old = *netdev->config;

	if (netdev_store_name(netdev, name) < 0)
		return -ENOMEM;
	netdev_rename_in_gids(netdev, old.name);
	return 0;
}

int netdev_set_name(struct netdev *netdev, const char *name)
{
	char chosen[NETDEV_NAME_SIZE];
	int ret;

	if (same(name, netdev->config->name))
		return 0;
	ret = netdev_choose_name(netdev, netdev->netns, name, chosen);
	if (ret == 0)
		ret = store_name(netdev, chosen);
	if (ret == 0)
		netdev_emit((struct netdev_event){ NETDEV_CHANGED, netdev }, true);
	return ret;
}

static bool is_all_zeros(const uint8_t *bytes, size_t len)
{
	static const uint8_t zeros[NETDEV_ADDRESS_SIZE];

	return memcmp(bytes, zeros, len) == 0;
}

/* IPoIB lets a program change only the GUID, and only while the netdev is down. */
static int check_address(const struct netdev *netdev, const uint8_t *address)
{
	if (!netdev_is_ipoib(netdev)) {
		bool is_unicast = !(address[0] & GROUP_BIT) && !is_all_zeros(address, MAC_SIZE);

		return is_unicast ? 0 : -EADDRNOTAVAIL;
	}
	if (netdev->config->up)
		return -EBUSY;
	if (memcmp(address, netdev->config->address, IPOIB_GUID_OFFSET) != 0 ||
	    is_all_zeros(address + IPOIB_GUID_OFFSET, NETDEV_ADDRESS_SIZE - IPOIB_GUID_OFFSET))
		return -EINVAL;
	return 0;
}

int netdev_set_address(struct netdev *netdev, const uint8_t *address)
{
	const struct netdev_config old = *netdev->config;
	int ret = check_address(netdev, address);

	if (ret < 0)
		return ret;
	vec_each(leg, &netdev->legs)
		if ((*leg)->is_present)
			netdev_set_address(*leg, address);
	memcpy(netdev->settings.address, address, old.address_len);
	netdev->address_is_set = true;
	netdev_renew_default_gids(netdev, old.address);
	announce(netdev);
	return 0;
}

int netdev_set_alias(struct netdev *netdev, const char *alias, size_t len)
{
	char *copy = NULL;

	if (len >= NETDEV_ALIAS_SIZE)
		return -EINVAL;
	if (len > 0) {
		copy = strndup(alias, len);
		if (!copy)
			return -ENOMEM;
	}
	free(netdev->alias);
	netdev->alias = copy;
	if (netdev->config->up)
		announce(netdev);
	else
		netdev_emit_values(netdev);
	return 0;
}

void netdev_set_user_multicast(struct netdev *netdev, bool on)
{
	netdev->takes_user_multicast = on;
	netdev_emit_values(netdev);
}

void netdev_set_statistic(struct netdev *netdev, unsigned int which, uint64_t value)
{
	netdev->statistics[which] += value - netdev_statistic(netdev, which);
	netdev_emit_values(netdev);
}

/* Finds the name that @netdev would have in @netns. */
static int name_for_move(const struct netdev *netdev, uint64_t netns, const char *spare_name,
			 char name[NETDEV_NAME_SIZE])
{
	const int ret = netdev_choose_name(netdev, netns, netdev->config->name, name);

	return ret == -EEXIST && spare_name ? netdev_choose_name(netdev, netns, spare_name, name) :
					      ret;
}

int netdev_move(struct netdev *netdev, uint64_t netns, const char *spare_name)
{
	char name[NETDEV_NAME_SIZE];
	int ret;

	if (netdev->config->is_bond || netdev_master(netdev))
		return -EINVAL;
	if (netns == netdev->netns)
		return 0;
	ret = name_for_move(netdev, netns, spare_name, name);
	if (ret == 0)
		ret = netns_make_separate(netdev->world, netns);
	if (ret < 0)
		return ret;

	netdev_set_flags(netdev, netdev_flags(netdev) & ~IFF_UP);
	netdev_remove_ips(netdev, AF_UNSPEC);
	netdev_emit((struct netdev_event){ NETDEV_VANISHED, netdev }, true);
	ret = store_name(netdev, name);
	if (ret == 0)
		netdev->netns = netns;
	netdev_emit((struct netdev_event){ NETDEV_APPEARED, netdev }, true);
	return ret;
}
