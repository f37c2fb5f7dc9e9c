/* The keys of bonds, of PCIe switches, and of PCI functions that are no adapters. */
#include "hostfile/keys/rows.h"
#include "model/netdev.h"

static const struct key leg_name = {
	.name = "a netdev's name",
	.type = KEY_NETDEV_NAME,
	.max = NETDEV_NAME_SIZE - 1,
	.section = KEYS_LEG,
};

const struct key keys_of_bond[] = {
	{
		.name = "name",
		.type = KEY_NETDEV_NAME,
		.max = NETDEV_NAME_SIZE - 1,
		.derived_default = "the name of the port's `netdev`, or else bond%d",
		.help = "The name of the bond's netdev. %d in it becomes the lowest free number. "
			"The port's `netdev` may not give another name.",
	},
	{
		.name = "legs",
		.type = KEY_NUMBER,
		.min = 2,
		.max = BOND_LEGS_MAX,
		.hint = "this is the number of legs; their names go in 'netdevs'",
		DEFAULT(2),
		.help = "How many PCI functions the card has. Each has one leg of the bond.",
	},
	{
		.name = "netdevs",
		.type = KEY_LIST,
		.item = &leg_name,
		.max = BOND_LEGS_MAX,
		.unit = "names",
		.derived_default = "such as ens9f0np0 and ens9f1np1",
		.help = "The legs' netdevs, one for each leg. Each is a name or a mapping.",
	},
	{ 0 },
};

const struct key keys_of_leg[] = {
	{
		.name = "name",
		.type = KEY_NETDEV_NAME,
		.max = NETDEV_NAME_SIZE - 1,
		.derived_default = "such as ens9f0np0",
		.help = "The name of the leg's netdev.",
	},
	{
		.name = "carrier",
		.type = KEY_BOOL,
		DEFAULT(true),
		.help = "Write false for a leg whose link is down at the start.",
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
		.help = "Starting values for the files under statistics/. The bond adds them to "
			"its own.",
	},
	{
		.name = "ethtool",
		.type = KEY_MAPPING,
		.section = KEYS_ETHTOOL,
		.help = "Takes the place of the port's `ethtool` for this leg.",
	},
	{ 0 },
};

const struct key key_of_pci_switch = {
	.name = "a switch",
	.type = KEY_MAPPING,
	.section = KEYS_PCI_SWITCH,
	.required = true,
};

const struct key keys_of_pci_switch[] = {
	{
		.name = "name",
		.type = KEY_TEXT,
		.max = DEVICE_NAME_SIZE - 1,
		.required = true,
		.help = "The name by which a function's key `switch` finds this entry.",
	},
	{
		.name = "count",
		.type = KEY_NUMBER,
		.min = 1,
		.max = PCI_SWITCHES_MAX,
		DEFAULT(1),
		.help = "How many such switches there are, each below a root port of its own. The "
			"functions of an entry with a `count` are dealt among them in turn.",
	},
	{
		.name = "downstream_max_link_speed",
		.type = KEY_CHOICE,
		.names = key_pci_speeds,
		.derived_default = "the same as `max_link_speed`",
		.help = "The highest speed of each downstream port.",
	},
	{
		.name = "downstream_max_link_width",
		.type = KEY_NUMBER,
		.max = PCI_LANES_MAX,
		.derived_default = "the same as `max_link_width`",
		.help = "The number of lanes of each downstream port.",
	},
	{ 0 },
};

const struct key key_of_pci_function = {
	.name = "a PCI function",
	.type = KEY_MAPPING,
	.section = KEYS_PCI_FUNCTION,
	.required = true,
};

const struct key keys_of_pci_function[] = {
	{
		.name = "count",
		.type = KEY_NUMBER,
		.max = DEVICES_MAX,
		DEFAULT(1),
		.help = "How many such functions there are.",
	},
	{
		.name = "secondary_bus",
		.type = KEY_NUMBER,
		.min = 1,
		.max = PCI_BUS_MAX,
		FIELD(struct pci_config, secondary_bus),
		.help = "Makes this a bridge, which needs an `address`. The functions whose "
			"addresses are on this bus are behind it. The highest bridge is a root "
			"port; "
			"upstream and downstream ports of switches follow in turn.",
	},
	{ 0 },
};
