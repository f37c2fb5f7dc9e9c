/* The keys of a port's link. The loader reads them in this order, so `rate` follows `speed`. */
#include "model/link.h"
#include "hostfile/keys/rows.h"
#include "model/codes.h"

const struct key keys_of_link[] = {
	{
		.name = "state",
		.type = KEY_CODE,
		.names = state_names,
		DEFAULT(RDMASIM_PORT_ACTIVE),
		FIELD(struct rdmasim_port_attr, state),
		.help = "The logical state of the port. A real Ethernet port is only DOWN or "
			"ACTIVE, so any other state gets a warning there, except on the generic "
			"driver without a model.",
	},
	{
		.name = "phys_state",
		.type = KEY_CODE,
		.names = phys_state_names,
		FIELD(struct rdmasim_port_attr, phys_state),
		.derived_default = "LinkUp, or `down_phys_state` for a port that is DOWN. An iWARP "
				   "port that is INIT is PortConfigurationTraining",
		.help = "The physical state of the port.",
	},
	{
		.name = "width",
		.type = KEY_CHOICE,
		.names = link_width_names,
		FIELD(struct rdmasim_port_attr, width),
		.derived_default = "without a model, 4X on mlx5 and mlx4, and otherwise invalid",
		.help = "The number of lanes. The X may be left out.",
	},
	{
		.name = "speed",
		.type = KEY_CHOICE,
		.names = link_speed_names,
		FIELD(struct rdmasim_port_attr, speed),
		.derived_default = "without a model, EDR on mlx5, QDR on mlx4, and otherwise "
				   "invalid",
		.help = "The speed of one lane.",
	},
	{
		.name = "rate",
		.type = KEY_LINK_RATE,
		.size = sizeof(struct rdmasim_port_attr),
		.help = "Sets `width` and `speed` at once. Write it as sysfs does, 100 Gb/sec (2X "
			"HDR), or write 100G to get the usual lanes for that rate.",
	},
	{
		.name = "lid",
		.type = KEY_NUMBER,
		.max = UINT32_MAX,
		FIELD(struct rdmasim_port_attr, lid),
		.derived_default =
			"on InfiniBand, the lowest free LID from " TEXT_OF(KEY_DEFAULT_FIRST_LID),
		.help = "The port's LID.",
	},
	{
		.name = "lid_mask_count",
		.type = KEY_NUMBER,
		.max = 7,
		FIELD(struct rdmasim_port_attr, lmc),
		.help = "The LID mask count (LMC).",
	},
	{
		.name = "sm_lid",
		.type = KEY_NUMBER,
		.max = UINT32_MAX,
		FIELD(struct rdmasim_port_attr, sm_lid),
		.help = "The LID of the subnet manager.",
	},
	{
		.name = "sm_sl",
		.type = KEY_NUMBER,
		.max = 31,
		FIELD(struct rdmasim_port_attr, sm_sl),
		.help = "The service level of the subnet manager.",
	},
	{
		.name = "cap_mask",
		.type = KEY_NUMBER,
		.max = UINT32_MAX,
		FIELD(struct rdmasim_port_attr, cap_mask),
		.help = "The port's capability mask.",
	},
	{
		.name = "cap_mask2",
		.type = KEY_NUMBER,
		.max = UINT16_MAX,
		FIELD(struct rdmasim_port_attr, cap_mask2),
		.help = "The port's second capability mask.",
	},
	{
		.name = "subnet_prefix",
		.type = KEY_SUBNET_PREFIX,
		FIELD(struct rdmasim_port_attr, subnet_prefix),
		.derived_default = "on InfiniBand, the prefix of GID 0",
		.help = "The subnet prefix, such as fe80:: or fe80:0000:0000:0000.",
	},
	{ 0 },
};
