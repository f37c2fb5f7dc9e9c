/*
 * The message that describes a link. Its attributes come in the kernel's order.
 * Observable behaviour follows Linux 6.12: net/core/rtnetlink.c, and the IPoIB and bonding drivers.
 */
#include "model/pci.h"
#include "views/rtnetlink/request.h"

/* A struct rtnl_link_stats64 has one more member than sysfs has files, and the older struct none.
 */
#define STATISTICS_ON_THE_WIRE (NETDEV_STATISTICS + 1)

/* The kernel's defaults for offloading. */
#define SEGMENTS_MAX 65535
#define OFFLOAD_SIZE_MAX 65536

/* These are from linux/if_bonding.h, which cannot be included beside net/if.h. */
#define BOND_MODE_802_3AD 4
#define BOND_HASH_LAYERS_3_AND_4 1
#define BOND_LACP_SLOW 0
#define BOND_AGGREGATOR 1
#define BOND_MONITOR_MS 100
enum { LEG_ACTIVE, LEG_BACKUP };
enum { LEG_LINK_UP = 0, LEG_LINK_DOWN = 2 };

static void put_header(struct reply *reply, const struct netdev *netdev, uint8_t family,
		       uint32_t changed_flags)
{
	const struct ifinfomsg header = {
		.ifi_family = family,
		.ifi_type = netdev_type(netdev),
		.ifi_index = (int)netdev->config->index,
		.ifi_flags = netdev_flags(netdev),
		.ifi_change = changed_flags,
	};

	reply_payload(reply, &header, sizeof(header));
	reply_string(reply, IFLA_IFNAME, netdev->config->name);
}

static void put_settings(struct reply *reply, const struct netdev *netdev)
{
	const unsigned int flags = netdev_flags(netdev);

	reply_u32(reply, IFLA_TXQLEN, netdev_tx_queue_len(netdev));
	reply_u8(reply, IFLA_OPERSTATE, netdev_operstate(netdev));
	reply_u8(reply, IFLA_LINKMODE, 0);
	reply_u32(reply, IFLA_MTU, netdev->config->mtu);
	reply_u32(reply, IFLA_MIN_MTU, netdev_min_mtu(netdev));
	reply_u32(reply, IFLA_MAX_MTU, netdev_max_mtu(netdev));
	reply_u32(reply, IFLA_GROUP, 0);
	reply_u32(reply, IFLA_PROMISCUITY, (flags & IFF_PROMISC) != 0);
	reply_u32(reply, LINK_ALLMULTI, (flags & IFF_ALLMULTI) != 0);
	reply_u32(reply, IFLA_NUM_TX_QUEUES, 1);
	reply_u32(reply, IFLA_GSO_MAX_SEGS, SEGMENTS_MAX);
	reply_u32(reply, IFLA_GSO_MAX_SIZE, OFFLOAD_SIZE_MAX);
	reply_u32(reply, LINK_GRO_MAX_SIZE, OFFLOAD_SIZE_MAX);
	reply_u32(reply, LINK_GSO_IPV4_MAX_SIZE, OFFLOAD_SIZE_MAX);
	reply_u32(reply, LINK_GRO_IPV4_MAX_SIZE, OFFLOAD_SIZE_MAX);
	reply_u32(reply, LINK_TSO_MAX_SIZE, OFFLOAD_SIZE_MAX);
	reply_u32(reply, LINK_TSO_MAX_SEGS, SEGMENTS_MAX);
	reply_u32(reply, IFLA_NUM_RX_QUEUES, 1);
}

static void put_state(struct reply *reply, const struct netdev *netdev)
{
	const struct netdev *master = netdev_master(netdev);

	if (master)
		reply_u32(reply, IFLA_MASTER, master->config->index);
	reply_u8(reply, IFLA_CARRIER, netdev_has_carrier(netdev));
	if (netdev->alias)
		reply_string(reply, IFLA_IFALIAS, netdev->alias);
	reply_u32(reply, IFLA_CARRIER_CHANGES, netdev->carrier_ups + netdev->carrier_downs);
	reply_u32(reply, IFLA_CARRIER_UP_COUNT, netdev->carrier_ups);
	reply_u32(reply, IFLA_CARRIER_DOWN_COUNT, netdev->carrier_downs);
	reply_u8(reply, IFLA_PROTO_DOWN, 0);
}

static void put_hardware(struct reply *reply, const struct netdev *netdev)
{
	AUTO(text_free) struct text port_name = { 0 };
	uint8_t broadcast[NETDEV_ADDRESS_SIZE], switch_id[NETDEV_SWITCH_ID_SIZE];

	netdev_broadcast(netdev, broadcast);
	reply_bytes(reply, IFLA_ADDRESS, netdev->config->address, netdev->config->address_len);
	reply_bytes(reply, IFLA_BROADCAST, broadcast, netdev->config->address_len);
	if (netdev_put_port_name(netdev, &port_name) == 0)
		reply_string(reply, IFLA_PHYS_PORT_NAME, text_string(&port_name));
	if (netdev_switch_id(netdev, switch_id))
		reply_bytes(reply, IFLA_PHYS_SWITCH_ID, switch_id, sizeof(switch_id));
}

struct statistics {
	uint64_t values[STATISTICS_ON_THE_WIRE];
};

static struct statistics statistics_of(const struct netdev *netdev)
{
	struct statistics statistics = { 0 };

	for (unsigned int i = 0; i < NETDEV_STATISTICS; i++)
		statistics.values[i] = netdev_statistic(netdev, i);
	return statistics;
}

void rtnl_put_statistics(struct reply *reply, uint16_t type, const struct netdev *netdev)
{
	const struct statistics statistics = statistics_of(netdev);

	reply_bytes(reply, type, &statistics, sizeof(statistics));
}

static void put_wide_and_narrow_statistics(struct reply *reply, const struct netdev *netdev)
{
	const struct statistics wide = statistics_of(netdev);
	uint32_t narrow[NETDEV_STATISTICS];

	for (unsigned int i = 0; i < NETDEV_STATISTICS; i++)
		narrow[i] = (uint32_t)wide.values[i];
	reply_bytes(reply, IFLA_STATS64, &wide, sizeof(wide));
	reply_bytes(reply, IFLA_STATS, narrow, sizeof(narrow));
}

static void put_ipoib(struct reply *reply, const struct netdev *netdev)
{
	reply_u16(reply, IFLA_IPOIB_PKEY, netdev_pkey(netdev));
	reply_u16(reply, IFLA_IPOIB_MODE,
		  netdev_is_connected(netdev) ? IPOIB_MODE_CONNECTED : IPOIB_MODE_DATAGRAM);
	reply_u16(reply, IFLA_IPOIB_UMCAST, netdev->takes_user_multicast);
}

static void put_bond(struct reply *reply)
{
	reply_u8(reply, IFLA_BOND_MODE, BOND_MODE_802_3AD);
	reply_u32(reply, IFLA_BOND_MIIMON, BOND_MONITOR_MS);
	reply_u32(reply, IFLA_BOND_UPDELAY, 0);
	reply_u32(reply, IFLA_BOND_DOWNDELAY, 0);
	reply_u8(reply, IFLA_BOND_XMIT_HASH_POLICY, BOND_HASH_LAYERS_3_AND_4);
	reply_u32(reply, IFLA_BOND_MIN_LINKS, 0);
	reply_u8(reply, IFLA_BOND_AD_LACP_RATE, BOND_LACP_SLOW);
}

static void put_leg(struct reply *reply, const struct netdev *netdev)
{
	const bool has_carrier = netdev_has_carrier(netdev);
	uint8_t permanent[NETDEV_ADDRESS_SIZE];
	size_t data;

	netdev_permanent_address(netdev, permanent);
	reply_string(reply, IFLA_INFO_SLAVE_KIND, "bond");
	data = reply_nest(reply, IFLA_INFO_SLAVE_DATA);
	reply_u8(reply, IFLA_BOND_SLAVE_STATE, has_carrier ? LEG_ACTIVE : LEG_BACKUP);
	reply_u8(reply, IFLA_BOND_SLAVE_MII_STATUS, has_carrier ? LEG_LINK_UP : LEG_LINK_DOWN);
	reply_u32(reply, IFLA_BOND_SLAVE_LINK_FAILURE_COUNT, netdev->carrier_downs);
	reply_bytes(reply, IFLA_BOND_SLAVE_PERM_HWADDR, permanent, netdev->config->address_len);
	reply_u16(reply, IFLA_BOND_SLAVE_QUEUE_ID, 0);
	reply_u16(reply, IFLA_BOND_SLAVE_AD_AGGREGATOR_ID, BOND_AGGREGATOR);
	reply_nest_end(reply, data);
}

static void put_kind(struct reply *reply, const struct netdev *netdev)
{
	const char *kind = netdev_kind(netdev);
	size_t info;

	if (!kind && !netdev_master(netdev))
		return;
	info = reply_nest(reply, IFLA_LINKINFO);
	if (kind) {
		size_t data;

		reply_string(reply, IFLA_INFO_KIND, kind);
		data = reply_nest(reply, IFLA_INFO_DATA);
		if (netdev->config->is_bond)
			put_bond(reply);
		else
			put_ipoib(reply, netdev);
		reply_nest_end(reply, data);
	}
	if (netdev_master(netdev))
		put_leg(reply, netdev);
	reply_nest_end(reply, info);
}

/* A netdev keeps the queues that it got when it first came up. */
static const char *qdisc_of(const struct netdev *netdev)
{
	if (netdev->config->is_bond || netdev->is_virtual)
		return "noqueue";
	return netdev->config->up || netdev->carrier_ups > 0 ? "mq" : "noop";
}

void rtnl_put_link(struct reply *reply, const struct netdev *netdev, uint32_t changed_flags,
		   uint32_t mask)
{
	const struct pci_function *function = netdev_function(netdev);
	uint8_t permanent[NETDEV_ADDRESS_SIZE];
	size_t xdp;

	put_header(reply, netdev, AF_UNSPEC, changed_flags);
	put_settings(reply, netdev);
	put_state(reply, netdev);
	put_hardware(reply, netdev);
	put_wide_and_narrow_statistics(reply, netdev);
	if (function && (mask & RTEXT_FILTER_VF))
		rtnl_put_virtual_functions(reply, netdev);
	xdp = reply_nest(reply, IFLA_XDP);
	reply_u8(reply, IFLA_XDP_ATTACHED, XDP_ATTACHED_NONE);
	reply_nest_end(reply, xdp);
	put_kind(reply, netdev);
	if (netdev_permanent_address(netdev, permanent))
		reply_bytes(reply, IFLA_PERM_ADDRESS, permanent, netdev->config->address_len);
	reply_string(reply, IFLA_QDISC, qdisc_of(netdev));
	reply_bytes(reply, IFLA_MAP, &(struct rtnl_link_ifmap){ 0 },
		    sizeof(struct rtnl_link_ifmap));
	if (function) {
		reply_string(reply, IFLA_PARENT_DEV_NAME, function->config->address);
		reply_string(reply, IFLA_PARENT_DEV_BUS_NAME, "pci");
	}
}

void rtnl_put_ipv6_link(struct reply *reply, const struct netdev *netdev)
{
	put_header(reply, netdev, AF_INET6, 0);
	reply_bytes(reply, IFLA_ADDRESS, netdev->config->address, netdev->config->address_len);
	reply_u32(reply, IFLA_MTU, netdev->config->mtu);
	reply_u8(reply, IFLA_OPERSTATE, netdev_operstate(netdev));
}
