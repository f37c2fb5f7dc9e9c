/* The keys of a device's PCI function. */
#include "hostfile/keys/rows.h"

/* The value of a speed is its PCIe generation. Kernels spell each speed in several ways. */
/* clang-format off */
#define SPEED(rate, generation) \
	{ rate " GT/s", generation }, { rate " GT/s PCIe", generation }, { rate, generation }
const struct named key_pci_speeds[] = {
	SPEED("2.5", 1), SPEED("5.0", 2), SPEED("8.0", 3),
	SPEED("16.0", 4), SPEED("32.0", 5), SPEED("64.0", 6),
	SPEED("5", 2), SPEED("8", 3), SPEED("16", 4), SPEED("32", 5), SPEED("64", 6),
	{ "Unknown", 0 },
	{ 0 },
};
/* clang-format on */

#define INFINIBAND_CLASS TEXT_OF(KEY_DEFAULT_CLASS_INFINIBAND)
#define ETHERNET_CLASS TEXT_OF(KEY_DEFAULT_CLASS_ETHERNET)
#define TOTAL_VFS TEXT_OF(KEY_DEFAULT_TOTAL_VFS)

const struct key keys_of_pci[] = {
	{
		.name = "address",
		.type = KEY_PCI_ADDRESS,
		.read = loader_read_pci_address,
		.derived_default = "derived from the device's position",
		.help = "The address of the function, such as 0000:81:00.0. Leave it out if the "
			"device has a `count` above 1.",
	},
	{
		.name = "vendor",
		.type = KEY_NUMBER,
		.max = UINT16_MAX,
		FIELD(struct pci_config, vendor),
		.help = "The vendor id.",
	},
	{
		.name = "device",
		.type = KEY_NUMBER,
		.max = UINT16_MAX,
		FIELD(struct pci_config, device),
		.derived_default = "the device's `device_id`",
		.help = "The device id.",
	},
	{
		.name = "subsystem_vendor",
		.type = KEY_NUMBER,
		.max = UINT16_MAX,
		FIELD(struct pci_config, subsystem_vendor),
		.help = "The subsystem vendor id.",
	},
	{
		.name = "subsystem_device",
		.type = KEY_NUMBER,
		.max = UINT16_MAX,
		FIELD(struct pci_config, subsystem_device),
		.help = "The subsystem device id.",
	},
	{
		.name = "class",
		.type = KEY_NUMBER,
		.max = 0xffffff,
		FIELD(struct pci_config, class_code),
		.derived_default = INFINIBAND_CLASS " if the first port is InfiniBand, and "
						    "otherwise " ETHERNET_CLASS,
		.help = "The class code, which says whether this is an InfiniBand or an Ethernet "
			"controller. It has six hexadecimal digits, of which `lspci -n` prints the "
			"first four. A shorter one gets a warning.",
	},
	{
		.name = "revision",
		.type = KEY_NUMBER,
		.max = UINT8_MAX,
		FIELD(struct pci_config, revision),
		.help = "The revision id.",
	},
	{
		.name = "numa_node",
		.type = KEY_NUMBER,
		.min = -1,
		.max = 1023,
		DEFAULT(-1),
		FIELD(struct pci_config, numa_node),
		.help = "The NUMA node, or -1 for none. A node beyond `numa_nodes` gets a warning.",
	},
	{
		.name = "current_link_speed",
		.type = KEY_CHOICE,
		.names = key_pci_speeds,
		FIELD(struct pci_config, link_speed),
		.derived_default = "the lower of `max_link_speed` and `root_port_max_link_speed`",
		.help = "The speed at which the PCIe link runs. The unit may be left out.",
	},
	{
		.name = "max_link_speed",
		.type = KEY_CHOICE,
		.names = key_pci_speeds,
		FIELD(struct pci_config, max_link_speed),
		.help = "The highest speed of the PCIe link. The unit may be left out.",
	},
	{
		.name = "current_link_width",
		.type = KEY_NUMBER,
		.max = PCI_LANES_MAX,
		FIELD(struct pci_config, link_width),
		.derived_default = "the lower of `max_link_width` and `root_port_max_link_width`",
		.help = "The number of lanes that the PCIe link uses.",
	},
	{
		.name = "max_link_width",
		.type = KEY_NUMBER,
		.max = PCI_LANES_MAX,
		FIELD(struct pci_config, max_link_width),
		.help = "The number of lanes that the PCIe link has.",
	},
	{
		.name = "root_port_max_link_speed",
		.type = KEY_CHOICE,
		.names = key_pci_speeds,
		FIELD(struct pci_config, root_port_max_link_speed),
		.derived_default = "that of the switch's port, or else the same as "
				   "`current_link_speed`",
		.help = "The highest speed of the root port, or of the switch's port, above the "
			"function.",
	},
	{
		.name = "root_port_max_link_width",
		.type = KEY_NUMBER,
		.max = PCI_LANES_MAX,
		FIELD(struct pci_config, root_port_max_link_width),
		.derived_default = "that of the switch's port, or else the same as "
				   "`max_link_width`",
		.help = "The number of lanes of that port.",
	},
	{
		.name = "sriov_totalvfs",
		.type = KEY_NUMBER,
		.max = UINT16_MAX,
		FIELD(struct pci_config, total_vfs),
		.derived_default = TOTAL_VFS " if the function has a virtual function, and "
					     "otherwise 0",
		.help = "How many virtual functions there can be.",
	},
	{
		.name = "sriov_numvfs",
		.type = KEY_NUMBER,
		.max = PCI_DEVFN_MAX,
		FIELD(struct pci_config, num_vfs),
		.help = "How many virtual functions there are at the start. Each takes after this "
			"device, and has one port. Those that name it as their `physfn` count too.",
	},
	{
		.name = "sriov_offset",
		.type = KEY_NUMBER,
		.min = 1,
		.max = UINT16_MAX,
		FIELD(struct pci_config, vf_offset),
		.derived_default = "such that they follow the physical functions of the bus",
		.help = "How far the first virtual function is from this function.",
	},
	{
		.name = "sriov_stride",
		.type = KEY_NUMBER,
		.min = 1,
		.max = UINT16_MAX,
		FIELD(struct pci_config, vf_stride),
		.derived_default = "1, or the distance between those that the file lists",
		.help = "How far each virtual function is from the one before.",
	},
	{
		.name = "sriov_vf_device",
		.type = KEY_NUMBER,
		.max = UINT16_MAX,
		FIELD(struct pci_config, vf_device),
		.derived_default = "that of the first that the file lists, or else the same as "
				   "`device`",
		.help = "The device id of the virtual functions that `sriov_numvfs` makes.",
	},
	{
		.name = "switch",
		.type = KEY_TEXT,
		.max = DEVICE_NAME_SIZE - 1,
		.help = "Puts the function behind a downstream port of its own, on the switch of "
			"that name in `pci_switches`. It gets its address from there, and its NUMA "
			"node unless it gives one.",
	},
	{
		.name = "bound",
		.type = KEY_BOOL,
		DEFAULT(true),
		FIELD(struct pci_config, bound),
		.help = "Whether the driver is bound to the function at the start. If not, the "
			"function is on the bus, but has no RDMA device and no netdev, as after a "
			"probe that has failed.",
	},
	{
		.name = "driver",
		.type = KEY_FILE_NAME,
		.max = 63,
		.noun = "a PCI driver's name",
		FIELD(struct pci_config, driver),
		.help = "The name of the PCI driver, such as mlx5_core.",
	},
	{
		.name = "physfn",
		.type = KEY_TEXT,
		.max = DEVICE_NAME_SIZE - 1,
		.help = "Makes this a virtual function. Give the device name or the address of its "
			"physical function.",
	},
	{
		.name = "vf_settings",
		.type = KEY_MAPPING,
		.section = KEYS_VF_SETTINGS,
		.read = key_read_vf_settings,
		.help = "For a function with `physfn`, what its physical function has set for it.",
	},
	{ 0 },
};
