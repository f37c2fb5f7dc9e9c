/* The keys at the top level of a host file, and the keys of `kernel`. */
#include "hostfile/hostfile.h"
#include "hostfile/keys/rows.h"
#include "model/codes.h"

static const struct key device_entry = {
	.name = "a device",
	.type = KEY_MAPPING,
	.section = KEYS_DEVICE,
	.required = true,
};

const struct key keys_of_host[] = {
	{
		.name = "version",
		.type = KEY_VERSION,
		.max = UINT32_MAX,
		DEFAULT(HOSTFILE_VERSION),
		.help = "The version of the file's format.",
	},
	{
		.name = "node",
		.type = KEY_TEXT,
		.max = NODE_NAME_MAX,
		FIELD(struct host_config, node),
		.help = "The name of this node in a cluster. The GUIDs, LIDs and MAC addresses "
			"that are derived then differ from node to node. The option --node "
			"replaces it.",
	},
	{
		.name = "numa_nodes",
		.type = KEY_NUMBER,
		.min = 1,
		.max = NUMA_NODES_MAX,
		.derived_default = "the machine's own nodes stay in place",
		FIELD(struct host_config, numa.node_count),
		.help = "How many NUMA nodes /sys/devices/system/node shows. The machine's CPUs "
			"are "
			"dealt among them.",
	},
	{
		.name = "kernel",
		.type = KEY_MAPPING,
		.section = KEYS_KERNEL,
		.read = loader_read_kernel,
		.help = "The settings of the simulated kernel.",
	},
	{
		.name = "devices",
		.type = KEY_LIST,
		.item = &device_entry,
		.max = DEVICES_MAX,
		.unit = "devices",
		.required = true,
		.help = "The RDMA devices, in order of index.",
	},
	{
		.name = "pci_switches",
		.type = KEY_LIST,
		.item = &key_of_pci_switch,
		.max = PCI_SWITCHES_MAX,
		.unit = "switches",
		.help = "PCIe switches. A function's key `switch` puts it behind one.",
	},
	{
		.name = "pci_functions",
		.type = KEY_LIST,
		.item = &key_of_pci_function,
		.max = DEVICES_MAX,
		.unit = "functions",
		.help = "PCI functions that are no adapters, such as GPUs, and bridges.",
	},
	{
		.name = "$schema",
		.type = KEY_IGNORED,
		.help = "Tells an editor where the JSON Schema is. rdmasim ignores it.",
	},
	{ 0 },
};

static const struct named netns_modes[] = {
	{ .name = "shared", .value = false },
	{ .name = "exclusive", .value = true },
	{ 0 },
};

static const struct key extra_module = {
	.name = "a module's name",
	.type = KEY_FILE_NAME,
	.max = MODULE_NAME_MAX,
	.required = true,
};

const struct key keys_of_kernel[] = {
	{
		.name = "hz",
		.type = KEY_NUMBER,
		.min = 1,
		.max = 10000,
		DEFAULT(1000),
		FIELD(struct host_config, hz),
		.help = "The frequency of the kernel's timer. Each `lifespan` is rounded to its "
			"ticks.",
	},
	{
		.name = "netns",
		.type = KEY_CHOICE,
		.names = netns_modes,
		DEFAULT(false),
		FIELD(struct host_config, exclusive),
		.help = "Whether RDMA devices are shared among network namespaces.",
	},
	{
		.name = "modules",
		.type = KEY_CHOICES,
		.names = module_names,
		.hint = "a driver's modules follow from the devices, and any other module goes in "
			"'extra_modules'",
		DEFAULT(ALL_MODULES),
		FIELD(struct host_config, modules),
		.help = "The modules of the RDMA core that are loaded. The modules of the drivers "
			"follow from the devices.",
	},
	{
		.name = "extra_modules",
		.type = KEY_LIST,
		.item = &extra_module,
		.max = EXTRA_MODULES_MAX,
		.unit = "modules",
		.read = loader_read_extra_modules,
		.help = "Further modules that are loaded, such as nvidia_peermem. A name is made "
			"of "
			"letters, digits, dashes and underscores.",
	},
	{
		.name = "mlx5_version",
		.type = KEY_TEXT,
		.max = MODULE_VERSION_MAX,
		.derived_default = MLX5_DEFAULT_VERSION,
		FIELD(struct host_config, kernel.mlx5_version),
		.help = "What /sys/module/mlx5_core/version says. If it is empty there is no such "
			"file, as with the driver that comes with Linux.",
	},
	{ 0 },
};
