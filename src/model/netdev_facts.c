/*
 * What follows from a netdev's state. Observable behaviour follows Linux 6.12: net/core/dev.c,
 * drivers/infiniband/ulp/ipoib/ipoib_main.c, and the mlx5 and bonding drivers.
 */
#include <sys/socket.h>

#include <linux/if.h>
#include <linux/if_arp.h>
#include <linux/pci.h>

#include "base/bits.h"
#include "model/adapter.h"
#include "model/address.h"
#include "model/link.h"
#include "model/pci.h"

#define ETHERNET_MIN_MTU 68
#define ADAPTER_MAX_MTU 9978 /* of mlx5, which stands for all adapters */
#define SOFTWARE_MAX_MTU 65535
#define IPOIB_MAX_MTU 65520 /* as it is announced; only connected mode reaches it */
#define ETHERNET_QUEUE_LEN 1000
#define IPOIB_QUEUE_LEN 256
#define FULL_MEMBER 0x8000 /* the bit of a P_Key */
#define BROADCAST_PKEY_OFFSET 8

/* clang-format off */
const struct named netdev_statistic_names[] = {
	{ "rx_packets", 0 }, { "tx_packets", 1 }, { "rx_bytes", 2 }, { "tx_bytes", 3 },
	{ "rx_errors", 4 }, { "tx_errors", 5 }, { "rx_dropped", 6 }, { "tx_dropped", 7 },
	{ "multicast", 8 }, { "collisions", 9 }, { "rx_length_errors", 10 },
	{ "rx_over_errors", 11 }, { "rx_crc_errors", 12 }, { "rx_frame_errors", 13 },
	{ "rx_fifo_errors", 14 }, { "rx_missed_errors", 15 }, { "tx_aborted_errors", 16 },
	{ "tx_carrier_errors", 17 }, { "tx_fifo_errors", 18 }, { "tx_heartbeat_errors", 19 },
	{ "tx_window_errors", 20 }, { "rx_compressed", 21 }, { "tx_compressed", 22 },
	{ "rx_nohandler", 23 },
	{ 0 },
};
/* clang-format on */

bool netdev_has_carrier(const struct netdev *netdev)
{
	struct rdmasim_port_attr link = hw_port_link(netdev->owner);

	return netdev->config->up && link_is_active(&link);
}

uint64_t netdev_mbps(const struct netdev *netdev)
{
	struct rdmasim_port_attr link = hw_port_link(netdev->owner);
	uint64_t sum = 0;

	if (!netdev_has_carrier(netdev))
		return 0;
	if (!netdev->legs.len)
		return link_bits_per_second(&link) / BITS_PER_MEGABIT;
	vec_each(leg, &netdev->legs)
		if ((*leg)->is_present)
			sum += netdev_mbps(*leg);
	return sum;
}

bool netdev_is_ipoib(const struct netdev *netdev)
{
	return netdev->config->address_len != MAC_SIZE;
}

unsigned int netdev_type(const struct netdev *netdev)
{
	return netdev_is_ipoib(netdev) ? ARPHRD_INFINIBAND : ARPHRD_ETHER;
}

unsigned int netdev_flags(const struct netdev *netdev)
{
	unsigned int flags = (IFF_BROADCAST | IFF_MULTICAST) ^ netdev->options;

	if (netdev->config->up)
		flags |= IFF_UP;
	if (netdev_has_carrier(netdev))
		flags |= IFF_RUNNING | IFF_LOWER_UP;
	if (netdev->config->is_bond)
		flags |= IFF_MASTER;
	if (netdev_master(netdev))
		flags |= IFF_SLAVE;
	return flags;
}

unsigned int netdev_operstate(const struct netdev *netdev)
{
	return netdev_has_carrier(netdev) ? IF_OPER_UP : IF_OPER_DOWN;
}

uint16_t netdev_pkey(const struct netdev *netdev)
{
	return hw_port_pkey(netdev->owner, 0) | FULL_MEMBER;
}

/* Only connected mode has an MTU above that of a datagram. */
bool netdev_is_connected(const struct netdev *netdev)
{
	return netdev_is_ipoib(netdev) && netdev->described->mtu > IPOIB_DATAGRAM_MAX_MTU;
}

/* On InfiniBand it is the multicast QP and the GID of the partition's IPv4 broadcast group. */
void netdev_broadcast(const struct netdev *netdev, uint8_t address[NETDEV_ADDRESS_SIZE])
{
	static const uint8_t group[NETDEV_ADDRESS_SIZE] = {
		0x00, 0xff, 0xff, 0xff, 0xff, 0x12, 0x40, 0x1b, [16] = 0xff, 0xff, 0xff, 0xff,
	};

	if (!netdev_is_ipoib(netdev)) {
		memset(address, 0xff, MAC_SIZE);
		return;
	}
	memcpy(address, group, sizeof(group));
	bits_put(address + BROADCAST_PKEY_OFFSET, 0, 16, netdev_pkey(netdev));
}

static bool is_software(const struct netdev *netdev)
{
	return netdev->is_virtual || netdev->config->is_bond;
}

bool netdev_permanent_address(const struct netdev *netdev, uint8_t address[NETDEV_ADDRESS_SIZE])
{
	memcpy(address, netdev->permanent_address, NETDEV_ADDRESS_SIZE);
	return !is_software(netdev);
}

uint32_t netdev_min_mtu(const struct netdev *netdev)
{
	return ETHERNET_MIN_MTU;
}

uint32_t netdev_max_mtu(const struct netdev *netdev)
{
	if (netdev_is_ipoib(netdev))
		return MAX(IPOIB_MAX_MTU, netdev->described->mtu);
	return MAX(is_software(netdev) ? SOFTWARE_MAX_MTU : ADAPTER_MAX_MTU,
		   netdev->described->mtu);
}

uint32_t netdev_tx_queue_len(const struct netdev *netdev)
{
	if (netdev->config->tx_queue_len || netdev->queue_len_is_set)
		return netdev->config->tx_queue_len;
	return netdev_is_ipoib(netdev) ? IPOIB_QUEUE_LEN : ETHERNET_QUEUE_LEN;
}

const char *netdev_kind(const struct netdev *netdev)
{
	if (netdev->config->is_bond)
		return "bond";
	return netdev_is_ipoib(netdev) ? "ipoib" : NULL;
}

struct pci_function *netdev_function(const struct netdev *netdev)
{
	return netdev->config->is_bond ? NULL : netdev->owner->adapter->function;
}

struct netdev *netdev_master(const struct netdev *netdev)
{
	if (!netdev->master || !netdev->master->is_present || !netdev->is_present)
		return NULL;
	return netdev->master;
}

static bool is_of_mlx5(const struct netdev *netdev)
{
	return same(netdev->owner->adapter->config->driver->name, "mlx5");
}

/* mlx5 has a switch behind the Ethernet ports of its physical functions. */
static bool is_switch_port(const struct netdev *netdev)
{
	const struct pci_function *function = netdev_function(netdev);

	return function && !function->physfn && !netdev_is_ipoib(netdev) && is_of_mlx5(netdev);
}

/* The last port is the uplink. Those before it are the representors of virtual functions. */
int netdev_put_port_name(const struct netdev *netdev, struct text *out)
{
	const struct adapter *adapter = netdev->owner->adapter;
	size_t position = netdev->owner - adapter->ports;
	unsigned int function;

	if (!is_switch_port(netdev))
		return -EOPNOTSUPP;
	function = PCI_FUNC(adapter->function->config->devfn);
	if (position + 1 < adapter->port_count)
		return text_printf(out, "pf%uvf%zu", function, position);
	return text_printf(out, "p%u", function);
}

/* It is the GUID of the system image, with its lowest byte first. */
bool netdev_switch_id(const struct netdev *netdev, uint8_t id[NETDEV_SWITCH_ID_SIZE])
{
	uint64_t guid = netdev->owner->adapter->attr.sys_image_guid;

	for (size_t i = 0; i < NETDEV_SWITCH_ID_SIZE; i++)
		id[i] = (uint8_t)(guid >> (i * CHAR_BIT));
	return is_switch_port(netdev);
}

unsigned int netdev_dev_port(const struct netdev *netdev)
{
	if (is_of_mlx5(netdev) && !netdev_is_ipoib(netdev))
		return 0;
	return netdev->owner - netdev->owner->adapter->ports;
}

unsigned int netdev_legs_with_carrier(const struct netdev *bond)
{
	unsigned int count = 0;

	vec_each(leg, &bond->legs)
		if ((*leg)->is_present && netdev_has_carrier(*leg))
			count++;
	return count;
}

bool netdev_is_known_to_core(const struct netdev *netdev)
{
	return !netdev->owner || !netdev_is_ipoib(netdev) || !is_of_mlx5(netdev);
}

uint64_t netdev_statistic(const struct netdev *netdev, unsigned int which)
{
	uint64_t sum = netdev->statistics[which] + ethtool_statistic_extra(netdev, which);

	vec_each(leg, &netdev->legs)
		if ((*leg)->is_present)
			sum += netdev_statistic(*leg, which);
	return sum;
}
