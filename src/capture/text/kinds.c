/* The kinds of fact: their keys in a host file, their files in sysfs, their limits and spelling. */
#include "capture/mapping.h"
#include "capture/text/facts.h"
#include "capture/valid.h"
#include "model/address.h"
#include "model/codes.h"

#define RATE_LENGTH_MAX 63
#define ADDRESS_LENGTH_MAX (3 * IPOIB_ADDRESS_SIZE)

static const struct named link_layer_names[] = {
	{ "InfiniBand", LINK_LAYER_INFINIBAND },
	{ "Ethernet", LINK_LAYER_ETHERNET },
	{ "Unknown", LINK_LAYER_UNKNOWN },
	{ 0 },
};

/* A fact that has a key, and a fact that a file of the same name shows too. */
#define KEY(where, name) .noun = (name), .section = (where), .key = (name)
#define FILE_AND_KEY(where, name) KEY(where, name), .file = (name)

/* clang-format off */
const struct fact_kind fact_kinds[FACT_COUNT] = {
	[FACT_NODE_TYPE] = { KEY(KEYS_DEVICE, "node_type"), .form = FORM_NAME,
			     .names = node_type_names, .max = UINT8_MAX },
	[FACT_NODE_GUID] = { FILE_AND_KEY(KEYS_DEVICE, "node_guid"), .form = FORM_GUID,
			     .max = UINT64_MAX, .identifies = true },
	[FACT_SYS_IMAGE_GUID] = { FILE_AND_KEY(KEYS_DEVICE, "sys_image_guid"), .form = FORM_GUID,
				  .max = UINT64_MAX },
	[FACT_FW_VER] = { FILE_AND_KEY(KEYS_DEVICE, "fw_ver") },
	[FACT_HCA_TYPE] = { FILE_AND_KEY(KEYS_DEVICE, "hca_type") },
	[FACT_HW_REV] = { FILE_AND_KEY(KEYS_DEVICE, "hw_rev") },
	[FACT_BOARD_ID] = { FILE_AND_KEY(KEYS_DEVICE, "board_id") },
	[FACT_VENDOR_ID] = { KEY(KEYS_DEVICE, "vendor_id"), .form = FORM_HEX, .digits = 6 },
	[FACT_CAP_FLAGS] = { KEY(KEYS_DEVICE, "device_cap_flags"), .form = FORM_HEX,
			     .max = UINT64_MAX },
	[FACT_PART] = { "part number", .form = FORM_DECIMAL, .max = UINT16_MAX,
			.identifies = true },
	[FACT_PORT_COUNT] = { "number of ports", .form = FORM_DECIMAL, .max = UINT32_MAX },
	[FACT_INDEX] = { "index", .form = FORM_DECIMAL, .max = UINT32_MAX },
	[FACT_VERBS_FW_VER] = { "fw_ver", .max = DEVICE_NAME_SIZE - 1 },
	[FACT_VERBS_HW_VER] = { "hw_ver", .form = FORM_HEX, .max = UINT32_MAX },
	[FACT_VERBS_CAP_FLAGS] = { "device_cap_flags", .form = FORM_HEX, .max = UINT32_MAX },

	[FACT_STATE] = { FILE_AND_KEY(KEYS_PORT, "state"), .form = FORM_CODE, .names = state_names,
			 .max = UINT8_MAX },
	[FACT_PHYS_STATE] = { FILE_AND_KEY(KEYS_PORT, "phys_state"), .form = FORM_CODE,
			      .names = phys_state_names, .max = UINT8_MAX },
	[FACT_LID] = { FILE_AND_KEY(KEYS_PORT, "lid"), .form = FORM_HEX },
	[FACT_LMC] = { FILE_AND_KEY(KEYS_PORT, "lid_mask_count"), .form = FORM_DECIMAL },
	[FACT_SM_LID] = { FILE_AND_KEY(KEYS_PORT, "sm_lid"), .form = FORM_HEX },
	[FACT_SM_SL] = { FILE_AND_KEY(KEYS_PORT, "sm_sl"), .form = FORM_DECIMAL },
	[FACT_CAP_MASK] = { FILE_AND_KEY(KEYS_PORT, "cap_mask"), .form = FORM_HEX, .digits = 8 },
	[FACT_CAP_MASK2] = { KEY(KEYS_PORT, "cap_mask2"), .form = FORM_HEX, .digits = 4 },
	[FACT_SUBNET_PREFIX] = { KEY(KEYS_PORT, "subnet_prefix"), .form = FORM_GUID,
				 .max = UINT64_MAX },
	[FACT_GID_TABLE_SIZE] = { KEY(KEYS_PORT, "gid_table_size"), .form = FORM_DECIMAL },
	[FACT_PKEY_TABLE_SIZE] = { KEY(KEYS_PORT, "pkey_table_size"), .form = FORM_DECIMAL },
	[FACT_LINK_LAYER] = { "link layer", .file = "link_layer", .form = FORM_NAME,
			      .names = link_layer_names, .max = LINK_LAYER_UNKNOWN },
	[FACT_RATE] = { "rate", .file = "rate", .max = RATE_LENGTH_MAX },
	[FACT_GBPS] = { "rate", .form = FORM_DECIMAL, .max = UINT16_MAX },
	[FACT_WIDTH] = { "width", .form = FORM_DECIMAL, .max = UINT8_MAX },
	[FACT_SPEED] = { "speed", .form = FORM_DECIMAL, .max = UINT16_MAX },
	[FACT_PORT_GUID] = { "port GUID", .form = FORM_GUID, .max = UINT64_MAX,
			     .identifies = true },
	[FACT_VERBS_CAP_MASK] = { "cap_mask", .form = FORM_HEX, .max = UINT32_MAX },
	[FACT_NETDEV] = { "netdev", .max = NETDEV_NAME_SIZE - 1 },
	[FACT_NETDEV_ADDRESS] = { KEY(KEYS_NETDEV, "address"), .max = ADDRESS_LENGTH_MAX },
	[FACT_NETDEV_MTU] = { KEY(KEYS_NETDEV, "mtu"), .form = FORM_DECIMAL },

	[FACT_PCI_DRIVER] = { KEY(KEYS_PCI, "driver") },
	[FACT_PCI_VENDOR] = { KEY(KEYS_PCI, "vendor"), .form = FORM_HEX, .digits = 4 },
	[FACT_PCI_DEVICE] = { KEY(KEYS_PCI, "device"), .form = FORM_HEX, .digits = 4 },
	[FACT_PCI_SUBSYSTEM_VENDOR] = { KEY(KEYS_PCI, "subsystem_vendor"), .form = FORM_HEX,
					.digits = 4 },
	[FACT_PCI_SUBSYSTEM_DEVICE] = { KEY(KEYS_PCI, "subsystem_device"), .form = FORM_HEX,
					.digits = 4 },
	[FACT_PCI_CLASS] = { KEY(KEYS_PCI, "class"), .form = FORM_HEX, .digits = 6 },
	[FACT_PCI_REVISION] = { KEY(KEYS_PCI, "revision"), .form = FORM_HEX, .digits = 2 },
	[FACT_PCI_NUMA_NODE] = { KEY(KEYS_PCI, "numa_node"), .form = FORM_DECIMAL },
	[FACT_PCI_TOTAL_VFS] = { KEY(KEYS_PCI, "sriov_totalvfs"), .form = FORM_DECIMAL },
	[FACT_PCI_MAX_SPEED] = { KEY(KEYS_PCI, "max_link_speed"), .max = RATE_LENGTH_MAX },
	[FACT_PCI_MAX_WIDTH] = { KEY(KEYS_PCI, "max_link_width"), .form = FORM_DECIMAL },
	[FACT_PCI_SPEED] = { KEY(KEYS_PCI, "current_link_speed"), .max = RATE_LENGTH_MAX },
	[FACT_PCI_WIDTH] = { KEY(KEYS_PCI, "current_link_width"), .form = FORM_DECIMAL },
	[FACT_PCI_MAX_PAYLOAD] = { KEY(KEYS_PCI, "max_payload"), .form = FORM_DECIMAL,
				   .max = UINT16_MAX },
	[FACT_PCI_MAX_READ_REQUEST] = { KEY(KEYS_PCI, "max_read_request"), .form = FORM_DECIMAL,
					.max = UINT16_MAX },
};
/* clang-format on */

bool facts_fits(enum fact_id id, const struct fact *value)
{
	const struct fact_kind *kind = &fact_kinds[id];
	uint64_t max = kind->max ?: mapping_key(kind->section, kind->key)->max;

	if (kind->form != FORM_TEXT)
		return value->number <= max;
	return strlen(value->text) <= max && valid_text(value->text, strlen(value->text));
}

/* In a host file, a name with '%' is a pattern. The other characters are those of prose. */
bool facts_is_name(enum key_section_id section, const char *name)
{
	return strlen(name) <= mapping_key(section, "name")->max && valid_file_name(name) &&
		!strpbrk(name, "%@$ ,\"<>{}") && !strchr(".;)", name[strlen(name) - 1]);
}

void fact_put(struct text *out, enum fact_id id, const struct fact *value)
{
	const struct fact_kind *kind = &fact_kinds[id];

	switch (kind->form) {
	case FORM_TEXT:
		text_put(out, value->text);
		break;
	case FORM_DECIMAL:
		text_printf(out, "%" PRIu64, value->number);
		break;
	case FORM_HEX:
		text_printf(out, "0x%0*" PRIx64, kind->digits, value->number);
		break;
	case FORM_GUID:
		guid_put(out, value->number);
		break;
	case FORM_CODE:
		text_printf(out, "%" PRIu64 ": %s", value->number,
			    name_of(kind->names, value->number, "<unknown>"));
		break;
	case FORM_NAME:
		text_put(out, name_of(kind->names, value->number, ""));
		break;
	}
}
