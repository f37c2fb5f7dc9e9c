/* The keys of what a physical function has set for a virtual one. */
#include <linux/if_link.h>

#include "hostfile/keys/rows.h"
#include "model/address.h"
#include "model/sriov.h"

static const struct named link_states[] = {
	{ "auto", IFLA_VF_LINK_STATE_AUTO },
	{ "enable", IFLA_VF_LINK_STATE_ENABLE },
	{ "disable", IFLA_VF_LINK_STATE_DISABLE },
	{ 0 },
};

static int read_mac(struct loader *loader, const struct key *key, const struct doc *value,
		    void *object)
{
	struct vf_settings *settings = object;

	if (loader_expect(loader, value, DOC_TEXT, key->name) < 0)
		return -EINVAL;
	if (parse_address(value->text, settings->mac, MAC_SIZE, NULL) == MAC_SIZE &&
	    !(settings->mac[0] & MAC_MULTICAST))
		return 0;
	error_write(loader->err, "it must be a unicast address of %d bytes", MAC_SIZE);
	return loader_bad_value(loader, value, key->name);
}

int key_read_vf_settings(struct loader *loader, const struct key *key, const struct doc *value,
			 void *object)
{
	struct pci_config *function = object;
	struct vf_settings *settings = arena_array(loader->keep, struct vf_settings, 1);
	int ret;

	if (!settings)
		return loader_no_memory(loader);
	function->vf_settings = settings;
	ret = loader_read_keys(loader, value, key->name, KEYS_VF_SETTINGS, settings);
	if (ret == 0 && settings->max_tx_rate && settings->max_tx_rate < settings->min_tx_rate)
		return loader_error(loader, value->place, "min_tx_rate is above max_tx_rate");
	return ret;
}

const struct key keys_of_vf_settings[] = {
	{
		.name = "mac",
		.type = KEY_HARDWARE_ADDRESS,
		.read = read_mac,
		.help = "The MAC address that the function gets when its driver next binds.",
	},
	{
		.name = "node_guid",
		.type = KEY_GUID,
		FIELD(struct vf_settings, node_guid),
		.help = "The node GUID that the function gets when its driver next binds.",
	},
	{
		.name = "port_guid",
		.type = KEY_GUID,
		FIELD(struct vf_settings, port_guid),
		.help = "The port GUID that the function gets when its driver next binds.",
	},
	{
		.name = "state",
		.type = KEY_CHOICE,
		.names = link_states,
		DEFAULT(IFLA_VF_LINK_STATE_AUTO),
		FIELD(struct vf_settings, link_state),
		.help = "Whether the link follows that of the physical function, or is held up or "
			"down.",
	},
	{
		.name = "vlan",
		.type = KEY_NUMBER,
		.max = VF_VLAN_MAX,
		FIELD(struct vf_settings, vlan),
		.help = "The VLAN, or 0 for none.",
	},
	{
		.name = "qos",
		.type = KEY_NUMBER,
		.max = VF_QOS_MAX,
		FIELD(struct vf_settings, qos),
		.help = "The priority in the VLAN's tag.",
	},
	{
		.name = "min_tx_rate",
		.type = KEY_NUMBER,
		.max = UINT32_MAX,
		FIELD(struct vf_settings, min_tx_rate),
		.help = "The guaranteed rate, in Mb/s.",
	},
	{
		.name = "max_tx_rate",
		.type = KEY_NUMBER,
		.max = UINT32_MAX,
		FIELD(struct vf_settings, max_tx_rate),
		.help = "The highest rate, in Mb/s, or 0 for no limit.",
	},
	{
		.name = "spoofchk",
		.type = KEY_BOOL,
		FIELD(struct vf_settings, spoofchk),
		.help = "Whether spoof checking is on.",
	},
	{
		.name = "trust",
		.type = KEY_BOOL,
		FIELD(struct vf_settings, trust),
		.help = "Whether the function is trusted.",
	},
	{ 0 },
};
