/* The keys of a port, apart from the attributes of its link. */
#include "hostfile/keys/rows.h"
#include "model/codes.h"
#include "model/events.h"
#include "model/link.h"
#include "model/netdev.h"

#define ETHERNET_MTU TEXT_OF(KEY_DEFAULT_MTU_ETHERNET)
#define INFINIBAND_MTU TEXT_OF(KEY_DEFAULT_MTU_INFINIBAND)

static const struct key gid_entry = {
	.name = "a GID",
	.type = KEY_GID,
	.section = KEYS_GID,
};

static const struct key pkey_entry = {
	.name = "a P_Key",
	.type = KEY_NUMBER,
	.max = UINT16_MAX,
};

const struct key keys_of_port[] = {
	{
		.name = "protocol",
		.type = KEY_CHOICE,
		.names = protocol_names,
		DEFAULT(RDMASIM_PROTOCOL_IB),
		FIELD(struct port_config, fixed.protocol),
		.help = "What the port speaks. A roce port does both RoCE v1 and RoCE v2.",
	},
	{
		.name = "smi",
		.type = KEY_BOOL,
		DEFAULT(true),
		.read = loader_read_smi,
		.help = "Write false for an InfiniBand port that takes no subnet management "
			"packets.",
	},
	{
		.name = "supported_widths",
		.type = KEY_CHOICES,
		.names = link_width_names,
		FIELD(struct port_config, supported.width),
		.derived_default = "the port's `width`, and no other gets a warning",
		.help = "The widths that the port supports and has enabled. They stay when the "
			"link comes up narrower. Any other width gets a warning.",
	},
	{
		.name = "supported_speeds",
		.type = KEY_CHOICES,
		.names = link_speed_names,
		FIELD(struct port_config, supported.speed),
		.derived_default = "the port's `speed`, and no other gets a warning",
		.help = "The speeds that the port supports and has enabled. They stay when the "
			"link comes up slower. Any other speed gets a warning.",
	},
	{
		.name = "down_rate",
		.type = KEY_LINK_RATE,
		.read = loader_read_down_rate,
		.derived_default = "on mlx5 and mlx4, what the real driver shows, and otherwise "
				   "the rate stays",
		.help = "The rate that the port shows while its link is down. Write it like "
			"`rate`.",
	},
	{
		.name = "down_phys_state",
		.type = KEY_CODE,
		.names = phys_state_names,
		FIELD(struct port_config, down_phys_state),
		.derived_default = "Polling on InfiniBand, and otherwise Disabled",
		.help = "The physical state that the port takes when it has no link.",
	},
	{
		.name = "gid_table_size",
		.type = KEY_NUMBER,
		.max = TABLE_SIZE_MAX,
		FIELD(struct port_config, fixed.gid_table_size),
		.derived_default = "just enough for the port's GIDs",
		.help = "The number of slots in the GID table.",
	},
	{
		.name = "pkey_table_size",
		.type = KEY_NUMBER,
		.max = TABLE_SIZE_MAX,
		FIELD(struct port_config, fixed.pkey_table_size),
		.derived_default = "just enough for `pkeys`",
		.help = "The number of slots in the P_Key table.",
	},
	{
		.name = "netdev",
		.type = KEY_NETDEV_NAME,
		.max = NETDEV_NAME_SIZE - 1,
		.section = KEYS_NETDEV,
		.read = loader_read_netdev,
		.derived_default = "an Ethernet port has a netdev with a derived name, and any "
				   "other port has none",
		.help = "The port's network interface. Give its name, which may hold %d, or a "
			"mapping. For a port without one, write null. Tools see the netdev "
			"beside the machine's interfaces, but no packet passes it. "
			"Ports that give the same name share one netdev. A card gets a warning if "
			"that comes from a `count`, or if the name is lo.",
	},
	{
		.name = "ethtool",
		.type = KEY_MAPPING,
		.section = KEYS_ETHTOOL,
		.help = "What `ethtool` shows about the port's netdev. Without a netdev, this "
			"gets a warning.",
	},
	{
		.name = "counters",
		.type = KEY_PMA_COUNTERS,
		.item = &key_of_counter_value,
		.read = loader_read_pma_counters,
		.help = "Starting values for the files under counters/, such as {symbol_error: 3}.",
	},
	{
		.name = "counters_ext",
		.type = KEY_BOOL,
		DEFAULT(false),
		.read = loader_read_counters_ext,
		.help = "Adds counters_ext/, where vendors' kernels repeat the data and packet "
			"counters. A number that the device's `files` gives to one of these files "
			"adds that file too, and is the value from which it counts on.",
	},
	{
		.name = "moves",
		.type = KEY_MOVES,
		.names = event_names,
		.max = 1024,
		.unit = "counters in all",
		.read = loader_read_moves,
		.help = "Makes counters count events, as in {tx_bytes: [hw_counters/bytes_out]}. "
			"Write each counter as hw_counters/NAME or counters/NAME. The data and "
			"packet counters under counters/ follow traffic without this key. A word "
			"is 4 bytes, and a flit is 8.",
	},
	{
		.name = "gids",
		.type = KEY_TABLE,
		.item = &gid_entry,
		.max = TABLE_SIZE_MAX,
		.unit = "slots",
		.derived_default = "if the file gives no slot 0, that slot gets a GID made from "
				   "the "
				   "port's GUID or MAC address. A roce port then gets the same GID "
				   "in slot 1, as RoCE v2",
		.help = "The GID table. Give a list that starts at slot 0, or a mapping from "
			"slots. Each entry is a GID or a mapping. To start with an empty table, "
			"write `gids: null`.",
	},
	{
		.name = "pkeys",
		.type = KEY_TABLE,
		.item = &pkey_entry,
		.max = TABLE_SIZE_MAX,
		.unit = "slots",
		.derived_default = "empty, but an mlx5 or mlx4 port with neither this key nor "
				   "`pkey_table_size` has the one P_Key 0xffff",
		.help = "The P_Key table. Give a list of numbers that starts at slot 0, or a "
			"mapping from slots to numbers.",
	},
	{
		.name = "traffic",
		.type = KEY_OFF,
		.section = KEYS_TRAFFIC,
		.help = "The traffic that flows from the start, such as {tx: 100Gb/s, rx: 50%}.",
	},
	COUNTER_SET_KEYS,
	{
		.name = "count",
		.type = KEY_NUMBER,
		.max = PORTS_MAX,
		DEFAULT(1),
		.help = "How many such ports there are.",
	},
	{
		.name = "on_infiniband",
		.type = KEY_MAPPING,
		.section = KEYS_PORT,
		.help = "Defaults for the port's other keys, which apply if its protocol is ib or "
			"opa. Models use this for adapters that can be InfiniBand or Ethernet.",
	},
	{
		.name = "on_ethernet",
		.type = KEY_MAPPING,
		.section = KEYS_PORT,
		.help = "Defaults for the port's other keys, which apply if its protocol is "
			"neither ib nor opa.",
	},
	{
		.name = "on_iwarp",
		.type = KEY_MAPPING,
		.section = KEYS_PORT,
		.help = "Takes the place of `on_ethernet` if the port's protocol is iwarp.",
	},
	{ 0 },
};

static const struct key ip_address_entry = {
	.name = "an IP address",
	.type = KEY_TEXT,
	.max = 64,
	.required = true,
};

const struct key keys_of_netdev[] = {
	{
		.name = "name",
		.type = KEY_NETDEV_NAME,
		.max = NETDEV_NAME_SIZE - 1,
		FIELD(struct netdev_config, name),
		.derived_default = "derived from the port's position",
		.help = "The name of the netdev. %d in it becomes the lowest free number.",
	},
	{
		.name = "address",
		.type = KEY_HARDWARE_ADDRESS,
		.read = loader_read_netdev_address,
		.hint = "this is the hardware address; IP addresses go in 'addresses'",
		.derived_default = "derived from the port's position",
		.help = "The hardware address: 6 bytes, or 20 on InfiniBand, with colons between "
			"them.",
	},
	{
		.name = "mtu",
		.type = KEY_NUMBER,
		.max = 65536,
		FIELD(struct netdev_config, mtu),
		.derived_default = ETHERNET_MTU ", or " INFINIBAND_MTU " on InfiniBand",
		.help = "The MTU, in bytes. One above what a card's driver takes gets a warning.",
	},
	{
		.name = "up",
		.type = KEY_BOOL,
		DEFAULT(true),
		FIELD(struct netdev_config, up),
		.help = "Whether the netdev has been set up. An Ethernet netdev that is down holds "
			"its port's link down. An InfiniBand port stays ACTIVE.",
	},
	{
		.name = "tx_queue_len",
		.type = KEY_NUMBER,
		.max = UINT32_MAX,
		FIELD(struct netdev_config, tx_queue_len),
		.derived_default = "1000, or 256 on InfiniBand",
		.help = "The length of the transmit queue, in packets.",
	},
	{
		.name = "addresses",
		.type = KEY_LIST,
		.item = &ip_address_entry,
		.max = NETDEV_IP_ADDRESSES_MAX,
		.unit = "addresses",
		.read = loader_read_ip_addresses,
		.help = "The IP addresses, such as 192.0.2.10/24 or 2001:db8::1/64. With a `count` "
			"of devices or ports, they count up. A RoCE port gets GIDs for each.",
	},
	{
		.name = "alias",
		.type = KEY_TEXT,
		.max = NETDEV_ALIAS_SIZE - 1,
		FIELD(struct netdev_config, alias),
		.help = "The text that `ip link` shows as the alias, and sysfs as ifalias.",
	},
	{
		.name = "statistics",
		.type = KEY_COUNTER_SET,
		.item = &key_of_counter_value,
		.max = NETDEV_STATISTICS,
		.names = netdev_statistic_names,
		.read = loader_read_statistics,
		.help = "Starting values for the files under statistics/, such as {rx_dropped: 3}.",
	},
	{ 0 },
};

const struct key keys_of_gid[] = {
	{
		.name = "gid",
		.type = KEY_GID,
		FIELD(struct rdmasim_gid, raw),
		.help = "The GID, as an IPv6 or IPv4 address.",
	},
	{
		.name = "type",
		.type = KEY_CHOICE,
		.names = gid_type_names,
		FIELD(struct rdmasim_gid, roce_v2),
		.derived_default = "RoCE v2 on a roce-v2 port, and otherwise IB/RoCE v1",
		.help = "The type of the GID. An IPv4 address is not RoCE v2 by itself: write "
			"{gid: 192.0.2.1, type: RoCE v2}.",
	},
	{
		.name = "netdev",
		.type = KEY_NETDEV_NAME,
		.max = NETDEV_NAME_SIZE - 1,
		FIELD(struct rdmasim_gid, netdev),
		.derived_default = "the port's netdev",
		.help = "The name of the netdev that the GID belongs to.",
	},
	{ 0 },
};
