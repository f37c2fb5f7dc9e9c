/* A port's netdev in /sys/class/net. Its link is the port's; it carries no traffic of its own. */
#include <net/if.h>
#include <net/if_arp.h>

#include "model/link.h"
#include "views/sysfs/node.h"

enum net_attr { ADDRESS, BROADCAST, OPERSTATE, DUPLEX, DEV_ID, FLAGS, FIRST_NUMBER };

struct net_value {
	const char *name;
	int64_t number;
};

#define NET_ATTR_COUNT 19

static struct net_value net_value(const struct rdmasim_port *port, uint32_t item)
{
	const struct port_hardware *hardware = &port->hardware;
	const struct netdev_config *netdev = port_netdev(port);
	bool up = link_is_active(&hardware->attr);
	uint64_t mbps = link_bits_per_second(&hardware->attr) / 1000000;
	const struct net_value values[NET_ATTR_COUNT] = {
		[ADDRESS] = { "address", 0 },
		[BROADCAST] = { "broadcast", 0 },
		[OPERSTATE] = { "operstate", up },
		[DUPLEX] = { "duplex", up },
		[DEV_ID] = { "dev_id", 0 },
		[FLAGS] = { "flags", IFF_UP | IFF_BROADCAST | IFF_MULTICAST },
		{ "addr_len", netdev->address_len },
		{ "addr_assign_type", 0 },
		{ "carrier", up },
		{ "carrier_changes", hardware->link_ups + hardware->link_downs },
		{ "carrier_up_count", hardware->link_ups },
		{ "carrier_down_count", hardware->link_downs },
		{ "dev_port", port - port->dev->ports },
		{ "dormant", 0 },
		{ "ifindex", netdev->index },
		{ "iflink", netdev->index },
		{ "mtu", netdev->mtu },
		{ "speed", up && mbps ? (int64_t)mbps : -1 },
		{ "type", netdev->address_len == 6 ? ARPHRD_ETHER : ARPHRD_INFINIBAND },
	};

	return values[item];
}

static bool is_netdev(const struct node *node)
{
	return node->group == MEMBER_NETDEV;
}

static uint32_t attr_count(const struct node *dir)
{
	return is_netdev(dir) ? NET_ATTR_COUNT : 0;
}

static const char *attr_name(const struct node *node, char *buffer)
{
	return net_value(node->port, node->item).name;
}

static int show_attr(const struct node *node, bool peek, struct text *out)
{
	const struct netdev_config *netdev = port_netdev(node->port);
	int64_t number = net_value(node->port, node->item).number;

	switch (node->item) {
	case ADDRESS:
	case BROADCAST:
		for (unsigned int i = 0; i < netdev->address_len; i++)
			text_printf(out, "%s%02x", i ? ":" : "",
				    node->item == ADDRESS ? netdev->address[i] : 0xff);
		return text_put(out, "\n");
	case OPERSTATE:
		return text_put(out, number ? "up\n" : "down\n");
	case DUPLEX:
		return text_put(out, number ? "full\n" : "unknown\n");
	default:
		return text_printf(out,
				   node->item < FIRST_NUMBER ? "0x%" PRIx64 "\n" : "%" PRId64 "\n",
				   number);
	}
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
static int show_statistic(const struct node *node, bool peek, struct text *out)
{
	return text_put(out, "0\n");
}

const struct node_type netdev_types[N_KINDS] = {
	[N_NET_ATTR] = { FILE_RO, N_MEMBER, .name_of = attr_name, .count = attr_count,
			 .show = show_attr },
	[N_NET_STATS] = { DIRECTORY, N_MEMBER, .name = "statistics", .present = is_netdev },
	[N_NET_STAT] = { FILE_RO, N_NET_STATS, .name_of = statistic_name, .count = statistic_count,
			 .show = show_statistic },
};
