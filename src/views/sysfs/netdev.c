/* The files of a netdev in /sys/class/net. */
#include <net/if.h>

#include "views/sysfs/node.h"

static int put_address(struct text *out, const uint8_t *bytes, size_t len)
{
	for (size_t i = 0; i < len; i++) {
		if (i > 0)
			text_put(out, ":");
		text_printf(out, "%02x", bytes[i]);
	}
	return text_status(out);
}

static int show_address(const struct netdev *netdev, struct text *out)
{
	return put_address(out, netdev->config->address, netdev->config->address_len);
}

static int show_broadcast(const struct netdev *netdev, struct text *out)
{
	uint8_t all_ones[sizeof(netdev->config->address)];

	memset(all_ones, 0xff, sizeof(all_ones));
	return put_address(out, all_ones, netdev->config->address_len);
}

static int show_speed(const struct netdev *netdev, struct text *out)
{
	uint64_t mbps = netdev_mbps(netdev);

	if (!mbps)
		return text_put(out, "-1");
	return text_printf(out, "%" PRIu64, mbps);
}

/* Defines show_NAME(), which prints one value. */
#define SHOW(name, format, value)                                             \
	static int show_##name(const struct netdev *netdev, struct text *out) \
	{                                                                     \
		return text_printf(out, format, value);                       \
	}
SHOW(operstate, "%s", netdev_has_carrier(netdev) ? "up" : "down")
SHOW(duplex, "%s", netdev_has_carrier(netdev) ? "full" : "unknown")
SHOW(carrier, "%s", netdev_has_carrier(netdev) ? "1" : "0")
SHOW(carrier_changes, "%u", netdev->carrier_ups + netdev->carrier_downs)
SHOW(carrier_up_count, "%u", netdev->carrier_ups)
SHOW(carrier_down_count, "%u", netdev->carrier_downs)
SHOW(flags, "0x%x", IFF_UP | IFF_BROADCAST | IFF_MULTICAST)
SHOW(addr_len, "%u", netdev->config->address_len)
SHOW(dev_id, "0x%x", 0)
SHOW(dev_port, "%td", netdev->owner - netdev->owner->adapter->ports)
SHOW(index, "%u", netdev->config->index)
SHOW(mtu, "%u", netdev->config->mtu)
SHOW(type, "%u", netdev_type(netdev))
SHOW(zero, "%d", 0)

static const struct {
	const char *name;
	int (*show)(const struct netdev *netdev, struct text *out);
} attrs[] = {
	{ "address", show_address },
	{ "broadcast", show_broadcast },
	{ "operstate", show_operstate },
	{ "duplex", show_duplex },
	{ "dev_id", show_dev_id },
	{ "flags", show_flags },
	{ "addr_len", show_addr_len },
	{ "addr_assign_type", show_zero },
	{ "carrier", show_carrier },
	{ "carrier_changes", show_carrier_changes },
	{ "carrier_up_count", show_carrier_up_count },
	{ "carrier_down_count", show_carrier_down_count },
	{ "dev_port", show_dev_port },
	{ "dormant", show_zero },
	{ "ifindex", show_index },
	{ "iflink", show_index },
	{ "mtu", show_mtu },
	{ "speed", show_speed },
	{ "type", show_type },
};

static bool is_netdev(const struct node *node)
{
	return node->group == CLASS_DEVICE_NETDEV;
}

static uint32_t attr_count(const struct node *dir)
{
	return is_netdev(dir) ? ARRAY_SIZE(attrs) : 0;
}

static const char *attr_name(const struct node *node, char *buffer)
{
	return attrs[node->item].name;
}

static int show_attr(const struct node *node, struct text *out)
{
	return value_end_line(out, attrs[node->item].show(node->port->hw->netdev, out));
}

static const char *const statistics[] = {
	"collisions", "multicast", "rx_bytes",	 "rx_dropped", "rx_errors",
	"rx_packets", "tx_bytes",  "tx_dropped", "tx_errors",  "tx_packets",
};

static uint32_t statistic_count(const struct node *dir)
{
	return ARRAY_SIZE(statistics);
}

static const char *statistic_name(const struct node *node, char *buffer)
{
	return statistics[node->item];
}

/* RDMA traffic bypasses the netdev, on real adapters too. */
static int show_statistic(const struct node *node, struct text *out)
{
	return text_put(out, "0\n");
}

const struct node_type sysfs_netdev_types[] = {
	[N_NET_ATTR] = { .mode = FILE_RO,
			 .parent = N_CLASS_DEVICE,
			 .name_of = attr_name,
			 .count = attr_count,
			 .show = show_attr },
	[N_NET_STATS] = { .mode = DIRECTORY,
			  .parent = N_CLASS_DEVICE,
			  .name = "statistics",
			  .present = is_netdev },
	[N_NET_STAT] = { .mode = FILE_RO,
			 .parent = N_NET_STATS,
			 .name_of = statistic_name,
			 .count = statistic_count,
			 .show = show_statistic },
};
