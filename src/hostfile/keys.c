/* The sections of a host file, and finding keys in them. */
#include "hostfile/keys.h"

#include "hostfile/keys/rows.h"

const struct key_section key_sections[KEYS_END] = {
	[KEYS_HOST] = {
		.name = "host",
		.summary = "the top level of the file",
		.help = "Keys that start with `x-` are ignored. They are a place to keep YAML "
			"anchors.",
		.keys = keys_of_host,
		.ignored_prefix = "x-",
	},
	[KEYS_KERNEL] = {
		.name = "kernel",
		.summary = "the simulated kernel",
		.keys = keys_of_kernel,
	},
	[KEYS_DEVICE] = {
		.name = "device",
		.summary = "an entry of devices",
		.help = "A device needs a `model` or a `driver`. Start from a model, and give "
			"only the keys that should differ from it.",
		.keys = keys_of_device,
	},
	[KEYS_FIRMWARE] = {
		.name = "firmware",
		.summary = "the capabilities of a device's firmware",
		.help = "Each capability is true, false or ethernet. Write ethernet for a "
			"capability that is true only if the first port is Ethernet. A model may "
			"change the defaults.",
		.keys = keys_of_firmware,
	},
	[KEYS_PCI] = {
		.name = "pci",
		.summary = "the PCI function of a device",
		.keys = keys_of_pci,
		.includes = KEYS_PCI_SPACE,
	},
	[KEYS_PCI_SPACE] = {
		.name = "pci_space",
		.summary = "more keys of a PCI function, which its configuration space shows",
		.help = "Write these directly in the mapping `pci`, beside its other keys.",
		.keys = keys_of_pci_space,
	},
	[KEYS_FILE] = {
		.name = "file",
		.summary = "an entry of a device's files",
		.help = "To remove a file, give null. To set its text, give the text. For "
			"anything else, give a mapping. It may have a `mode`, and must have "
			"exactly one of the other keys below.\n"
			"A path with * changes the files that it matches. Any other path also "
			"adds its file, and the directories on the way to it. No step of a path "
			"may be empty, . or .., so a path cannot leave the device.\n"
			"Rules reach all that is below device/, as the action `file` does. A rule that cannot fire, or that adds a failing file, gives a warning when the host file is loaded. To add a failing file on purpose, give it a `mode`.",
		.keys = keys_of_file,
	},
	[KEYS_PORT] = {
		.name = "port",
		.summary = "an entry of a device's ports",
		.help = "The state, the rate and the LIDs of a port are listed under link.",
		.keys = keys_of_port,
		.includes = KEYS_LINK,
	},
	[KEYS_LINK] = {
		.name = "link",
		.summary = "more keys of a port, which the action set can change",
		.help = "Write these directly in the port's mapping, beside its other keys.",
		.keys = keys_of_link,
	},
	[KEYS_NETDEV] = {
		.name = "netdev",
		.summary = "the netdev of a port",
		.keys = keys_of_netdev,
	},
	[KEYS_GID] = {
		.name = "gid",
		.summary = "an entry of a port's gids",
		.keys = keys_of_gid,
	},
	[KEYS_TRAFFIC] = {
		.name = "traffic",
		.summary = "the traffic on a port, which the action traffic can change",
		.help = "See also `rdmasim-actions`(7).",
		.keys = keys_of_traffic,
	},
	[KEYS_SMI_DEVICE] = {
		.name = "smi_device",
		.summary = "the SMI sub-device of a device",
		.help = "It is registered after all devices, and again whenever its device is "
			"plugged. It has that device's identity, PCI function, LID, tables and "
			"link state.",
		.keys = keys_of_smi_device,
	},
	[KEYS_PLANE] = {
		.name = "plane",
		.summary = "an entry of an SMI sub-device's planes",
		.keys = keys_of_plane,
	},
	[KEYS_BOND] = {
		.name = "bond",
		.summary = "the bond of a device",
		.keys = keys_of_bond,
	},
	[KEYS_LEG] = {
		.name = "leg",
		.summary = "an entry of a bond's netdevs",
		.keys = keys_of_leg,
	},
	[KEYS_PCI_SWITCH] = {
		.name = "pci_switch",
		.summary = "an entry of pci_switches",
		.help = "The keys of `pci` describe the switch's upstream port, but for those of "
			"addresses, drivers and SR-IOV. By default the switch has 16 lanes at "
			"32 GT/s, and the ids of a Broadcom PEX890xx.",
		.keys = keys_of_pci_switch,
		.includes = KEYS_PCI,
	},
	[KEYS_PCI_FUNCTION] = {
		.name = "pci_function",
		.summary = "an entry of pci_functions",
		.help = "The keys of `pci` describe the function, but for `physfn` and "
			"`sriov_numvfs`.",
		.keys = keys_of_pci_function,
		.includes = KEYS_PCI,
	},
	[KEYS_VPD] = {
		.name = "vpd",
		.summary = "the vital product data of a card",
		.help = "Cards pad some of these texts with blanks. Put a text in quotes to "
			"keep them.",
		.keys = keys_of_vpd,
	},
	[KEYS_ETHTOOL] = {
		.name = "ethtool",
		.summary = "the driver and the counters of a port's netdev",
		.keys = keys_of_ethtool,
	},
	[KEYS_VF_SETTINGS] = {
		.name = "vf_settings",
		.summary = "what a physical function has set for a virtual one",
		.help = "These act as if `ip link set NETDEV vf N` had set them just after the "
			"host started. They end when the virtual function leaves the bus.",
		.keys = keys_of_vf_settings,
	},
	[KEYS_VERBS] = {
		.name = "verbs",
		.summary = "the limits of a device, for programs that use verbs",
		.help = "To test a program that runs out of QPs, write `verbs: {max_qp: 8}`. One object too "
"many gives ENOMEM, but a count of 0 means that the device has no such object, and gives EOPNOTSUPP. Each "
			"count is for all of the device's programs together. A limit that "
			"neither the host file nor the model gives follows from `driver_id`, and "
			"is that of mlx5 for a driver that has no model.",
		.keys = keys_of_verbs,
	},
};

/* Comparing the first letters saves most calls of strcmp(), which shortens every start. */
const struct key *key_find(enum key_section_id section, const char *name)
{
	for (; section != KEYS_NONE; section = key_sections[section].includes)
		for (const struct key *key = key_sections[section].keys; key->name; key++)
			if (key->name[0] == name[0] && same(key->name, name))
				return key;
	return NULL;
}

void key_offer_all(enum key_section_id section, struct suggestion *suggestion)
{
	for (; section != KEYS_NONE; section = key_sections[section].includes)
		for (const struct key *key = key_sections[section].keys; key->name; key++)
			suggestion_offer(suggestion, key->name);
}

bool key_is_default(const struct key *key, int64_t value)
{
	return !key->derived_default && value == key->default_value;
}

uint32_t key_default_mtu(uint32_t protocol)
{
	if (protocol_is_infiniband(protocol))
		return KEY_DEFAULT_MTU_INFINIBAND;
	return KEY_DEFAULT_MTU_ETHERNET;
}

uint32_t key_default_node_type(uint32_t protocol)
{
	if (protocol == RDMASIM_PROTOCOL_IWARP)
		return RDMASIM_NODE_RNIC;
	return RDMASIM_NODE_CA;
}
