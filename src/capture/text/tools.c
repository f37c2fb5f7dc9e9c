/* The tables of labels. */
#include "capture/text/tools.h"

#define DEVICE(type) .role = LABEL_DEVICE, .node_type = (type)
#define PORT .of_port = true

static const struct label ibstat_labels[] = {
	{ "CA '", DEVICE(RDMASIM_NODE_CA) },
	{ "CA: '", DEVICE(RDMASIM_NODE_CA) },
	{ "Switch '", DEVICE(RDMASIM_NODE_SWITCH) },
	{ "Router '", DEVICE(RDMASIM_NODE_ROUTER) },
	{ "iWARP RNIC '", DEVICE(RDMASIM_NODE_RNIC) },
	{ "iWARP RNIC: '", DEVICE(RDMASIM_NODE_RNIC) },
	{ "CA type:", FACT_HCA_TYPE, values_ca_type },
	{ "Switch type:", FACT_HCA_TYPE, values_ca_type },
	{ "Router type:", FACT_HCA_TYPE, values_ca_type },
	{ "iWARP RNIC type:", FACT_HCA_TYPE, values_ca_type },
	{ "Number of ports:", FACT_PORT_COUNT, values_number },
	{ "Firmware version:", FACT_FW_VER, values_text },
	{ "Hardware version:", FACT_HW_REV, values_text },
	{ "Node GUID:", FACT_NODE_GUID, values_guid },
	{ "System image GUID:", FACT_SYS_IMAGE_GUID, values_guid },
	{ "Port #:", .role = LABEL_PORT, PORT },
	{ "State:", FACT_STATE, values_state_name, PORT },
	{ "Physical state:", FACT_PHYS_STATE, values_state_name, PORT },
	{ "Rate:", FACT_GBPS, values_gbps, PORT },
	{ "Effective speed:", .role = LABEL_NOT_KEPT, PORT },
	{ "Base lid:", FACT_LID, values_number, PORT },
	{ "LMC:", FACT_LMC, values_number, PORT },
	{ "SM lid:", FACT_SM_LID, values_number, PORT },
	{ "Capability mask:", FACT_CAP_MASK, values_hex8, PORT },
	{ "Port GUID:", FACT_PORT_GUID, values_guid, PORT, .ends_block = true },
	{ "Link layer:", FACT_LINK_LAYER, values_link_layer, PORT, .ends_block = true },
	{ 0 },
};

static const struct label ibstatus_labels[] = {
	{ "Infiniband device '", DEVICE(0) },
	{ "default gid:", FACT_NONE, values_gid, PORT },
	{ "base lid:", FACT_LID, values_number, PORT },
	{ "sm lid:", FACT_SM_LID, values_number, PORT },
	{ "state:", FACT_STATE, values_sysfs_code, PORT },
	{ "phys state:", FACT_PHYS_STATE, values_sysfs_code, PORT },
	{ "rate:", FACT_RATE, values_sysfs_rate, PORT, .ends_block = true },
	{ "link_layer:", FACT_LINK_LAYER, values_link_layer, PORT, .ends_block = true },
	{ 0 },
};

static const struct label ibv_devinfo_labels[] = {
	{ "hca_id:", DEVICE(0) },
	{ "transport:", FACT_NODE_TYPE, values_transport },
	{ "fw_ver:", FACT_VERBS_FW_VER, values_text },
	{ "node_guid:", FACT_NODE_GUID, values_guid },
	{ "sys_image_guid:", FACT_SYS_IMAGE_GUID, values_guid },
	{ "vendor_id:", FACT_VENDOR_ID, values_number },
	{ "vendor_part_id:", FACT_PART, values_number },
	{ "hw_ver:", FACT_VERBS_HW_VER, values_number },
	{ "board_id:", FACT_BOARD_ID, values_text },
	{ "phys_port_cnt:", FACT_PORT_COUNT, values_number },
	{ "device_cap_flags:", FACT_VERBS_CAP_FLAGS, values_hex8 },
	{ "device_cap_flags_ex:", FACT_CAP_FLAGS, values_number },
	{ "port:", .role = LABEL_PORT, PORT },
	{ "state:", FACT_STATE, values_verbs_code, PORT },
	{ "max_mtu:", .role = LABEL_NOT_KEPT, PORT },
	{ "active_mtu:", .role = LABEL_NOT_KEPT, PORT },
	{ "sm_lid:", FACT_SM_LID, values_number, PORT },
	{ "port_lid:", FACT_LID, values_number, PORT },
	{ "port_lmc:", FACT_LMC, values_number, PORT, .ends_block = true },
	{ "link_layer:", FACT_LINK_LAYER, values_link_layer, PORT, .ends_block = true },
	{ "port_cap_flags:", FACT_VERBS_CAP_MASK, values_hex8, PORT },
	{ "port_cap_flags2:", FACT_CAP_MASK2, values_number, PORT },
	{ "sm_sl:", FACT_SM_SL, values_number, PORT },
	{ "pkey_tbl_len:", FACT_PKEY_TABLE_SIZE, values_number, PORT },
	{ "gid_tbl_len:", FACT_GID_TABLE_SIZE, values_number, PORT },
	{ "active_width:", FACT_WIDTH, values_verbs_code, PORT },
	{ "active_speed:", FACT_SPEED, values_verbs_code, PORT, .ends_block = true },
	{ "phys_state:", FACT_PHYS_STATE, values_verbs_code, PORT, .ends_block = true },
	{ "GID[#]:", FACT_NONE, values_gid, PORT, .ends_block = true },
	{ 0 },
};

const struct tool tools_with_labels[] = {
	{ "ibstat", ibstat_labels, .quotes_name = true },
	{ "ibstatus", ibstatus_labels, .quotes_name = true, .names_port = true },
	{ "ibv_devinfo", ibv_devinfo_labels, .has_other_labels = true },
	{ 0 },
};
