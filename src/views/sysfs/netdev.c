/*
 * The files of a netdev in /sys/class/net. Observable behaviour follows Linux 6.12,
 * net/core/net-sysfs.c and drivers/infiniband/ulp/ipoib/ipoib_main.c.
 */
#include <net/if.h>

#include "base/bits.h"
#include "model/address.h"
#include "model/netdev_settings.h"
#include "views/sysfs/node.h"

#define IFF_ONLY_IN_NETLINK (IFF_RUNNING | BIT(16)) /* the second is IFF_LOWER_UP */

/* The kernel's codes for where an address or a name came from. */
enum { ADDRESS_PERMANENT = 0, ADDRESS_STOLEN = 2, ADDRESS_SET = 3 };
enum { NAME_USER = 3, NAME_RENAMED = 4 };

static int show_address(const struct netdev *netdev, struct text *out)
{
	return hardware_address_put(out, netdev->config->address, netdev->config->address_len);
}

static int show_broadcast(const struct netdev *netdev, struct text *out)
{
	uint8_t address[NETDEV_ADDRESS_SIZE];

	netdev_broadcast(netdev, address);
	return hardware_address_put(out, address, netdev->config->address_len);
}

static int show_speed(const struct netdev *netdev, struct text *out)
{
	uint64_t mbps = netdev_mbps(netdev);

	if (!mbps)
		return text_put(out, "-1");
	return text_printf(out, "%" PRIu64, mbps);
}

static int show_switch_id(const struct netdev *netdev, struct text *out)
{
	uint8_t id[NETDEV_SWITCH_ID_SIZE];

	if (!netdev_switch_id(netdev, id))
		return -EOPNOTSUPP;
	for (size_t i = 0; i < sizeof(id); i++)
		text_printf(out, "%02x", id[i]);
	return text_status(out);
}

static int show_unsupported(const struct netdev *netdev, struct text *out)
{
	return -EOPNOTSUPP;
}

static unsigned int address_origin(const struct netdev *netdev)
{
	if (netdev->address_is_set || netdev_master(netdev))
		return ADDRESS_SET;
	return netdev->config->is_bond ? ADDRESS_STOLEN : ADDRESS_PERMANENT;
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
SHOW(flags, "0x%x", (unsigned int)(netdev_flags(netdev) & ~IFF_ONLY_IN_NETLINK))
SHOW(addr_len, "%u", netdev->config->address_len)
SHOW(addr_assign_type, "%u", address_origin(netdev))
SHOW(name_assign_type, "%u", netdev->config->is_bond ? NAME_USER : NAME_RENAMED)
SHOW(dev_id, "0x%x", 0)
SHOW(dev_port, "%u", netdev_dev_port(netdev))
SHOW(index, "%u", netdev->config->index)
SHOW(alias, "%s", netdev->alias ?: "")
SHOW(mtu, "%u", netdev->config->mtu)
SHOW(tx_queue_len, "%u", netdev_tx_queue_len(netdev))
SHOW(type, "%u", netdev_type(netdev))
SHOW(zero, "%d", 0)
SHOW(mode, "%s", netdev_is_connected(netdev) ? "connected" : "datagram")
SHOW(pkey, "0x%04x", netdev_pkey(netdev))
SHOW(umcast, "%d", netdev->takes_user_multicast)

/* Reads a written number as the kernel's kstrtoul() does with base 0. */
static int parse_written(const char *value, uint64_t *number)
{
	const char *digits = after_prefix(value, "+") ?: value;
	char *end;

	if (digits[0] < '0' || digits[0] > '9')
		return -EINVAL;
	errno = 0;
	*number = strtoull(digits, &end, 0);
	if (errno)
		return -ERANGE;
	return !*end || same(end, "\n") ? 0 : -EINVAL;
}

static int store_mtu(struct netdev *netdev, uint64_t number)
{
	return netdev_set_mtu(netdev, (uint32_t)number);
}

static int store_flags(struct netdev *netdev, uint64_t number)
{
	netdev_set_flags(netdev, (unsigned int)number);
	return 0;
}

static int store_tx_queue_len(struct netdev *netdev, uint64_t number)
{
	if (number > UINT32_MAX)
		return -ERANGE;
	netdev_set_tx_queue_len(netdev, number);
	return 0;
}

static int store_alias(struct netdev *netdev, const char *value, size_t len)
{
	return netdev_set_alias(netdev, value, len && value[len - 1] == '\n' ? len - 1 : len);
}

/* No adapter's driver lets a program set the carrier. */
static int store_carrier(struct netdev *netdev, const char *value, size_t len)
{
	return -EOPNOTSUPP;
}

/* A netdev keeps its mode, as one of mlx5 does. */
static int store_mode(struct netdev *netdev, const char *value, size_t len)
{
	const char *mode = netdev_is_connected(netdev) ? "connected\n" : "datagram\n";

	return same(value, mode) ? 0 : -EINVAL;
}

static int store_umcast(struct netdev *netdev, const char *value, size_t len)
{
	netdev_set_user_multicast(netdev, strtoul(value, NULL, 0) != 0);
	return 0;
}

enum { WHILE_UP = BIT(0), ON_IPOIB = BIT(1), MAY_BE_EMPTY = BIT(2) };

static const struct netdev_attr {
	const char *name;
	int (*show)(const struct netdev *netdev, struct text *out);
	unsigned int flags;
	int (*store_number)(struct netdev *netdev, uint64_t number);
	int (*store_text)(struct netdev *netdev, const char *value, size_t len);
} attrs[] = {
	{ .name = "address", .show = show_address },
	{ .name = "broadcast", .show = show_broadcast },
	{ .name = "operstate", .show = show_operstate },
	{ .name = "duplex", .show = show_duplex, .flags = WHILE_UP },
	{ .name = "dev_id", .show = show_dev_id },
	{ .name = "flags", .show = show_flags, .store_number = store_flags },
	{ .name = "addr_len", .show = show_addr_len },
	{ .name = "addr_assign_type", .show = show_addr_assign_type },
	{ .name = "carrier", .show = show_carrier, .flags = WHILE_UP, .store_text = store_carrier },
	{ .name = "carrier_changes", .show = show_carrier_changes },
	{ .name = "carrier_up_count", .show = show_carrier_up_count },
	{ .name = "carrier_down_count", .show = show_carrier_down_count },
	{ .name = "dev_port", .show = show_dev_port },
	{ .name = "dormant", .show = show_zero, .flags = WHILE_UP },
	{ .name = "ifindex", .show = show_index },
	{ .name = "iflink", .show = show_index },
	{ .name = "mtu", .show = show_mtu, .store_number = store_mtu },
	{ .name = "speed", .show = show_speed, .flags = WHILE_UP },
	{ .name = "type", .show = show_type },
	{ .name = "ifalias", .show = show_alias, .flags = MAY_BE_EMPTY, .store_text = store_alias },
	{ .name = "link_mode", .show = show_zero },
	{ .name = "name_assign_type", .show = show_name_assign_type },
	{ .name = "phys_port_id", .show = show_unsupported },
	{ .name = "phys_port_name", .show = netdev_put_port_name },
	{ .name = "phys_switch_id", .show = show_switch_id },
	{ .name = "tx_queue_len", .show = show_tx_queue_len, .store_number = store_tx_queue_len },
	{ .name = "mode", .show = show_mode, .flags = ON_IPOIB, .store_text = store_mode },
	{ .name = "pkey", .show = show_pkey, .flags = ON_IPOIB },
	{ .name = "umcast", .show = show_umcast, .flags = ON_IPOIB, .store_text = store_umcast },
};

static bool is_netdev(const struct node *node)
{
	return node->netdev != NULL;
}

static uint32_t attr_count(const struct node *dir)
{
	return is_netdev(dir) ? ARRAY_SIZE(attrs) : 0;
}

static const char *attr_name(const struct node *node, char *buffer)
{
	return attrs[node->item].name;
}

static bool attr_present(const struct node *node)
{
	return !(attrs[node->item].flags & ON_IPOIB) || netdev_is_ipoib(node->netdev);
}

static mode_t attr_mode(const struct node *node)
{
	return attrs[node->item].store_number || attrs[node->item].store_text ? FILE_RW : FILE_RO;
}

static int show_attr(const struct node *node, struct text *out)
{
	const struct netdev_attr *attr = &attrs[node->item];
	size_t len_before = out->len;
	int ret;

	if ((attr->flags & WHILE_UP) && !node->netdev->config->up)
		return -EINVAL;
	ret = attr->show(node->netdev, out);
	if ((attr->flags & MAY_BE_EMPTY) && out->len == len_before)
		return ret;
	return value_end_line(out, ret);
}

static int store_attr(const struct node *node, const char *value, size_t len)
{
	const struct netdev_attr *attr = &attrs[node->item];
	uint64_t number;
	int ret;

	if (!attr->store_number && !attr->store_text)
		return -EIO;
	if (!node->call->who.admin)
		return -EPERM;
	if (attr->store_text)
		return attr->store_text(node->netdev, value, len);
	ret = parse_written(value, &number);
	return ret < 0 ? ret : attr->store_number(node->netdev, number);
}

static uint32_t statistic_count(const struct node *dir)
{
	return NETDEV_STATISTICS;
}

static const char *statistic_name(const struct node *node, char *buffer)
{
	return netdev_statistic_names[node->item].name;
}

/* RDMA traffic bypasses the netdev, on real adapters too. */
static int show_statistic(const struct node *node, struct text *out)
{
	return text_printf(out, "%" PRIu64 "\n", netdev_statistic(node->netdev, node->item));
}

const struct node_type sysfs_netdev_types[] = {
	{ .kind = N_NET_ATTR,
	  .mode = FILE_RO,
	  .parent = N_CLASS_DEVICE,
	  .name_of = attr_name,
	  .count = attr_count,
	  .present = attr_present,
	  .mode_of = attr_mode,
	  .show = show_attr,
	  .store = store_attr },
	{ .kind = N_NET_STATS,
	  .mode = DIRECTORY,
	  .parent = N_CLASS_DEVICE,
	  .name = "statistics",
	  .present = is_netdev },
	{ .kind = N_NET_STAT,
	  .mode = FILE_RO,
	  .parent = N_NET_STATS,
	  .name_of = statistic_name,
	  .count = statistic_count,
	  .show = show_statistic },
	{ 0 },
};
