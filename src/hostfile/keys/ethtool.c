/* The keys of a port's `ethtool`. */
#include "hostfile/keys/rows.h"

#define TEXT_MAX (ETHTOOL_TEXT_SIZE - 1)

static const struct named priority_names[] = {
	{ "0", BIT(0) }, { "1", BIT(1) }, { "2", BIT(2) }, { "3", BIT(3) }, { "4", BIT(4) },
	{ "5", BIT(5) }, { "6", BIT(6) }, { "7", BIT(7) }, { 0 },
};

static const struct key counter_name = {
	.name = "a counter to move",
	.type = KEY_TEXT,
	.max = TEXT_MAX,
};

static const struct key counter_names = {
	.name = "the counters to move",
	.type = KEY_LIST,
	.item = &counter_name,
	.max = ETHTOOL_COUNTERS_MAX,
};

const struct key keys_of_ethtool[] = {
	{
		.name = "driver",
		.type = KEY_TEXT,
		.max = TEXT_MAX,
		FIELD(struct ethtool_config, driver),
		.derived_default = "the driver of the PCI function, or IPoIB's",
		.help = "The driver that `ethtool -i` names.",
	},
	{
		.name = "version",
		.type = KEY_TEXT,
		.max = TEXT_MAX,
		FIELD(struct ethtool_config, version),
		.derived_default = "the release of the machine's kernel",
		.help = "The driver's version.",
	},
	{
		.name = "firmware",
		.type = KEY_TEXT,
		.max = TEXT_MAX,
		FIELD(struct ethtool_config, firmware),
		.derived_default = "the device's `fw_ver`, and on mlx5 its `board_id` after that",
		.help = "The firmware's version.",
	},
	{
		.name = "pfc",
		.type = KEY_CHOICES,
		.names = priority_names,
		FIELD(struct ethtool_config, pfc),
		.derived_default = "all, or none if `global_pause` is true",
		.help = "The priorities that have priority flow control (PFC). mlx5 has pause "
			"counters only for these.",
	},
	{
		.name = "global_pause",
		.type = KEY_BOOL,
		DEFAULT(false),
		FIELD(struct ethtool_config, global_pause),
		.help = "Whether the port sends and obeys frames that pause the whole link, as "
			"`ethtool -a` shows.",
	},
	{
		.name = "channels",
		.type = KEY_NUMBER,
		.max = ETHTOOL_CHANNELS_MAX,
		DEFAULT(1),
		FIELD(struct ethtool_config, channels),
		.help = "For how many channels mlx5 lists counters, such as rx0_packets.",
	},
	{
		.name = "counters",
		.type = KEY_COUNTER_SET,
		.item = &key_of_counter_value,
		.max = ETHTOOL_COUNTERS_MAX,
		.name_max = TEXT_MAX,
		.unit = "counters",
		.help = "The counters of `ethtool -S`, in order. Give a mapping from names to "
			"starting values, or a list of names that start at 0. With mlx5 and on "
			"InfiniBand, this gives values to the driver's counters. A counter that "
			"has the name of a file in the netdev's statistics/ shows that file, "
			"unless something moves it.",
	},
	{
		.name = "only_listed",
		.type = KEY_BOOL,
		DEFAULT(false),
		FIELD(struct ethtool_config, only_listed),
		.help = "Write true if `counters` is the whole list, as for another version of "
			"mlx5. The counters that the built-in driver knows still follow traffic.",
	},
	{
		.name = "moves",
		.type = KEY_MOVES,
		.names = ethtool_measure_names,
		.item = &counter_names,
		.max = ETHTOOL_COUNTERS_MAX,
		.unit = "counters in all",
		.help = "Makes counters count what passes the port, as in {rx_frames: [rx_total, "
			"rx_prio%d_frames]}. A counter counts one event. Packets are RDMA's. "
			"Frames "
			"include pause frames, and their bytes include the checksum. Pauses are "
			"XOFF "
			"and XON frames, and their time is in microseconds. For frames, their "
			"bytes "
			"and the events of pauses, a name with %d stands for a counter of each "
			"priority, and any other name is about the whole link.",
	},
	{ 0 },
};
