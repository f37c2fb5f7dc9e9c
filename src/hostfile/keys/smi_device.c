/* The keys of an SMI sub-device and of its ports. All else it takes from its parent. */
#include "hostfile/keys/rows.h"

static const struct key plane_entry = {
	.name = "a plane",
	.type = KEY_MAPPING,
	.section = KEYS_PLANE,
};

const struct key keys_of_smi_device[] = {
	{
		.name = "name",
		.type = KEY_FILE_NAME,
		.max = DEVICE_NAME_SIZE - 1,
		.noun = "a device's name",
		.derived_default = KEY_DEFAULT_SMI_NAME,
		.help = "The name of the sub-device. %d in it becomes the lowest free number.",
	},
	{
		.name = "node_desc",
		.type = KEY_TEXT,
		.max = RDMASIM_NODE_DESC_SIZE,
		.read = loader_read_node_desc,
		.derived_default = "the device's",
		.help = "The text of the sub-device's file node_desc.",
	},
	{
		.name = "files",
		.type = KEY_FILES,
		.item = &key_of_file_content,
		.max = FILE_RULES_MAX,
		.unit = "paths",
		.read = loader_read_files,
		.help = "Adds, replaces or removes files, by their path below the sub-device.",
	},
	{
		.name = "planes",
		.type = KEY_LIST,
		.item = &plane_entry,
		.max = PORTS_MAX,
		.unit = "planes",
		.read = loader_read_planes,
		.help = "More about the first ports of the sub-device. mlx5 makes four ports, "
			"however many are listed.",
	},
	{ 0 },
};

const struct key keys_of_plane[] = {
	{
		.name = "counters",
		.type = KEY_PMA_COUNTERS,
		.item = &key_of_counter_value,
		.read = loader_read_pma_counters,
		.help = "Starting values for the files under counters/. Each plane then counts its "
			"share of the traffic on the device's port. An error counter that is left "
			"at 0 shows that port's errors.",
	},
	{ 0 },
};
