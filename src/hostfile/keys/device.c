/* The keys of a device. */
#include "hostfile/keys/rows.h"
#include "model/codes.h"

const struct named key_link_types[] = {
	{ .name = "rxe", .value = 0 },
	{ .name = "siw", .value = 1 },
	{ 0 },
};

const struct key key_of_counter_value = {
	.name = "a counter's value",
	.type = KEY_NUMBER,
	.max = UINT64_MAX,
};

static const struct key port_entry = {
	.name = "a port",
	.type = KEY_MAPPING,
	.section = KEYS_PORT,
};

const struct key keys_of_device[] = {
	{
		.name = "node_type",
		.type = KEY_CODE,
		.names = node_type_names,
		FIELD(struct device_config, attr.node_type),
		.derived_default = "CA, or RNIC if the first port is iWARP",
		.help = "The kind of node. A switch has only port 0.",
	},
	{
		.name = "node_guid",
		.type = KEY_GUID,
		FIELD(struct device_config, attr.node_guid),
		.derived_default = "derived from the device's position",
		.help = "The GUID of the node.",
	},
	{
		.name = "sys_image_guid",
		.type = KEY_GUID,
		FIELD(struct device_config, attr.sys_image_guid),
		.derived_default = "the same as `node_guid`",
		.help = "The GUID of the system image.",
	},
	{
		.name = "node_desc",
		.type = KEY_TEXT,
		.max = RDMASIM_NODE_DESC_SIZE,
		.read = loader_read_node_desc,
		.help = "The text of the file node_desc, which describes the node.",
	},
	{
		.name = "fw_ver",
		.type = KEY_TEXT,
		.max = RDMASIM_FW_VER_SIZE - 1,
		FIELD(struct device_config, attr.fw_ver),
		.help = "The text of the file fw_ver, which is the firmware's version.",
	},
	{
		.name = "hca_type",
		.type = KEY_TEXT,
		.max = LABEL_LENGTH_MAX,
		FIELD(struct device_config, attr.hca_type),
		.help = "The text of the file hca_type.",
	},
	{
		.name = "hw_rev",
		.type = KEY_TEXT,
		.max = LABEL_LENGTH_MAX,
		FIELD(struct device_config, attr.hw_rev),
		.help = "The text of the file hw_rev.",
	},
	{
		.name = "board_id",
		.type = KEY_TEXT,
		.max = LABEL_LENGTH_MAX,
		FIELD(struct device_config, attr.board_id),
		.help = "The text of the file board_id.",
	},
	{
		.name = "vendor_id",
		.type = KEY_NUMBER,
		.max = 0xffffff,
		FIELD(struct device_config, attr.vendor_id),
		.help = "The vendor's IEEE OUI.",
	},
	{
		.name = "device_id",
		.type = KEY_NUMBER,
		.max = UINT16_MAX,
		FIELD(struct device_config, attr.device_id),
		.derived_default = "the PCI device id",
		.help = "The part number.",
	},
	{
		.name = "device_cap_flags",
		.type = KEY_NUMBER,
		.max = UINT64_MAX,
		FIELD(struct device_config, attr.cap_flags),
		.help = "The capability flags that `rdma dev` shows.",
	},
	{
		.name = "ethernet_cap_flags",
		.type = KEY_NUMBER,
		.max = UINT64_MAX,
		.derived_default = "the same as `device_cap_flags`",
		.help = "Replaces `device_cap_flags` if every port is Ethernet. Models use this. "
			"A model's value gives way to the host file's `device_cap_flags`.",
	},
	{
		.name = "iwarp_cap_flags",
		.type = KEY_NUMBER,
		.max = UINT64_MAX,
		.derived_default = "the same as `ethernet_cap_flags`",
		.help = "The same, if the first port is iWARP.",
	},
	{
		.name = "driver_id",
		.type = KEY_NUMBER,
		.max = UINT32_MAX,
		FIELD(struct device_config, attr.driver_id),
		.help = "The kernel's number for the driver. It selects a libibverbs provider.",
	},
	{
		.name = "uverbs_abi",
		.type = KEY_NUMBER,
		.max = UINT32_MAX,
		DEFAULT(1),
		FIELD(struct device_config, attr.uverbs_abi),
		.help = "The ABI version of the uverbs device.",
	},
	{
		.name = "pma",
		.type = KEY_CHOICE,
		.names = pma_kind_names,
		FIELD(struct device_config, attr.pma),
		.derived_default = "extended if a port has the key `counters`, or `moves` names a "
				   "counter under counters/, and otherwise none",
		.help = "Which performance counters the ports have under counters/:\n"
			"- none: no counters.\n"
			"- basic: counters of 32 bits at most.\n"
			"- no-ietf: data and packets are counted in 64 bits.\n"
			"- extended: unicast and multicast packets are counted too.\n"
			"- opa: data is counted in flits of 8 bytes.",
	},
	{
		.name = "features",
		.type = KEY_CHOICES,
		.names = feature_names,
		FIELD(struct device_config, attr.features),
		.help = "What the device can do:\n"
			"- uverbs: it has a uverbs device.\n"
			"- modify_device: node_desc can be written.\n"
			"- modify_hw_stat: optional counters can be switched on and off.\n"
			"- qp_counters: queue pairs can be bound to counters.\n"
			"- netns: it can move to another network namespace.\n"
			"- dim: adaptive moderation is on at the start.\n"
			"- mac_guid: the node GUID follows from the MAC address.\n"
			"- parent_file: the file parent names the netdev.\n"
			"- round_cq: the size of a CQ is a power of two, less one.\n"
			"- odp: it has on-demand paging.\n"
			"- driver_qps: it has driver-private queue pairs.\n"
			"- prefix_gids: on InfiniBand, an unused GID slot holds the subnet "
			"prefix.\n"
			"- shared_guid: the first port's GUID is the node GUID.",
	},
	{
		.name = "link_type",
		.type = KEY_CHOICE,
		.names = key_link_types,
		.read = loader_read_link_type,
		.help = "Makes this a software device, which `rdma link delete` can remove.",
	},
	{
		.name = "files",
		.type = KEY_FILES,
		.item = &key_of_file_content,
		.max = FILE_RULES_MAX,
		.unit = "paths",
		.read = loader_read_files,
		.help = "Adds, replaces or removes files, by their path below the device. A path "
			"may hold *.",
	},
	{
		.name = "model",
		.type = KEY_MODEL,
		.help = "Starts from a real adapter: a driver, and values for the other keys. "
			"`rdmasim models` lists the models and prints them.",
	},
	{
		.name = "driver",
		.type = KEY_DRIVER,
		.help = "The simulated driver. mlx5 and mlx4 bring their own counters and "
			"features. The generic driver has only the counters and features that the "
			"file lists.",
	},
	{
		.name = "name",
		.type = KEY_FILE_NAME,
		.max = DEVICE_NAME_SIZE - 1,
		.noun = "a device's name",
		.derived_default = "the driver's pattern, such as mlx5_%d",
		.help = "The name of the device. %d in it becomes the lowest free number. With a "
			"`count` above 1, the name needs a %d.",
	},
	{
		.name = "count",
		.type = KEY_NUMBER,
		.max = DEVICES_MAX,
		DEFAULT(1),
		.help = "How many such devices there are.",
	},
	{
		.name = "firmware",
		.type = KEY_MAPPING,
		.section = KEYS_FIRMWARE,
		.help = "Switches capabilities of the driver's firmware on and off.",
	},
	{
		.name = "verbs",
		.type = KEY_MAPPING,
		.section = KEYS_VERBS,
		.read = key_read_verbs,
		.help = "How many objects of verbs the device holds, and how large they can be.",
	},
	{
		.name = "smi_device",
		.type = KEY_FILE_NAME,
		.max = DEVICE_NAME_SIZE - 1,
		.noun = "a device's name",
		.section = KEYS_SMI_DEVICE,
		.help = "Adds an SMI sub-device, as `rdma dev add NAME type SMI` does. Give its "
			"name, such as smi%d, or a mapping. The device needs `multiplane` in its "
			"`firmware`, which connectx-8 has. The sub-device has a port for each "
			"plane, and takes subnet management packets in place of the device.",
	},
	{
		.name = "pci",
		.type = KEY_MAPPING,
		.section = KEYS_PCI,
		.help = "The PCI function that the device sits on. A device without it is virtual.",
	},
	{
		.name = "bond",
		.type = KEY_MAPPING,
		.section = KEYS_BOND,
		.help = "Makes this the RDMA device of a bond, such as mlx5_bond_0. Its card gets "
			"a "
			"PCI function and a netdev for each leg, and its port's netdev is the "
			"bond.",
	},
	{
		.name = "mac_from_guid",
		.type = KEY_BOOL,
		FIELD(struct device_config, mac_from_guid),
		.derived_default = "true for a bond, and otherwise false",
		.help = "Whether a MAC address that the file leaves out is made from the first "
			"three and the last three bytes of the node GUID, as on real cards.",
	},
	{
		.name = "rdma",
		.type = KEY_BOOL,
		DEFAULT(true),
		.help = "Whether the adapter has an RDMA device. If not, it has only its PCI "
			"function and its netdevs, and actions know it as nic%d or by its `name`.",
	},
	{
		.name = "ports",
		.type = KEY_LIST,
		.item = &port_entry,
		.min = 1,
		.max = PORTS_MAX,
		.unit = "ports",
		.derived_default = "the model's ports, or else one port",
		.help = "The ports of the device. Each entry merges over the model's port.",
	},
	COUNTER_SET_KEYS,
	{ 0 },
};
