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
	{ "CA type:", values_ca_type, FACT_HCA_TYPE },
	{ "Switch type:", values_ca_type, FACT_HCA_TYPE },
	{ "Router type:", values_ca_type, FACT_HCA_TYPE },
	{ "iWARP RNIC type:", values_ca_type, FACT_HCA_TYPE },
	{ "Number of ports:", values_number, FACT_PORT_COUNT },
	{ "Firmware version:", values_text, FACT_FW_VER },
	{ "Hardware version:", values_text, FACT_HW_REV },
	{ "Node GUID:", values_guid, FACT_NODE_GUID },
	{ "System image GUID:", values_guid, FACT_SYS_IMAGE_GUID },
	{ "Port #:", .role = LABEL_PORT, PORT },
	{ "State:", values_state_name, FACT_STATE, PORT },
	{ "Physical state:", values_state_name, FACT_PHYS_STATE, PORT },
	{ "Rate:", values_gbps, FACT_GBPS, PORT },
	{ "Effective speed:", .role = LABEL_NOT_KEPT, PORT },
	{ "Base lid:", values_number, FACT_LID, PORT },
	{ "LMC:", values_number, FACT_LMC, PORT },
	{ "SM lid:", values_number, FACT_SM_LID, PORT },
	{ "Capability mask:", values_hex8, FACT_CAP_MASK, PORT },
	{ "Port GUID:", values_guid, FACT_PORT_GUID, PORT, .ends_block = true },
	{ "Link layer:", values_link_layer, FACT_LINK_LAYER, PORT, .ends_block = true },
	{ 0 },
};

static const struct label ibstatus_labels[] = {
	{ "Infiniband device '", DEVICE(0) },
	{ "default gid:", values_gid, FACT_NONE, PORT },
	{ "base lid:", values_number, FACT_LID, PORT },
	{ "sm lid:", values_number, FACT_SM_LID, PORT },
	{ "state:", values_sysfs_code, FACT_STATE, PORT },
	{ "phys state:", values_sysfs_code, FACT_PHYS_STATE, PORT },
	{ "rate:", values_sysfs_rate, FACT_RATE, PORT, .ends_block = true },
	{ "link_layer:", values_link_layer, FACT_LINK_LAYER, PORT, .ends_block = true },
	{ 0 },
};

static const struct label ibv_devinfo_labels[] = {
	{ "hca_id:", DEVICE(0) },
	{ "transport:", values_transport, FACT_NODE_TYPE },
	{ "fw_ver:", values_text, FACT_VERBS_FW_VER },
	{ "node_guid:", values_guid, FACT_NODE_GUID },
	{ "sys_image_guid:", values_guid, FACT_SYS_IMAGE_GUID },
	{ "vendor_id:", values_number, FACT_VENDOR_ID },
	{ "vendor_part_id:", values_number, FACT_PART },
	{ "hw_ver:", values_number, FACT_VERBS_HW_VER },
	{ "board_id:", values_text, FACT_BOARD_ID },
	{ "phys_port_cnt:", values_number, FACT_PORT_COUNT },
	{ "device_cap_flags:", values_hex8, FACT_VERBS_CAP_FLAGS },
	{ "device_cap_flags_ex:", values_number, FACT_CAP_FLAGS },
	{ "port:", .role = LABEL_PORT, PORT },
	{ "state:", values_verbs_code, FACT_STATE, PORT },
	{ "max_mtu:", .role = LABEL_NOT_KEPT, PORT },
	{ "active_mtu:", .role = LABEL_NOT_KEPT, PORT },
	{ "sm_lid:", values_number, FACT_SM_LID, PORT },
	{ "port_lid:", values_number, FACT_LID, PORT },
	{ "port_lmc:", values_number, FACT_LMC, PORT, .ends_block = true },
	{ "link_layer:", values_link_layer, FACT_LINK_LAYER, PORT, .ends_block = true },
	{ "port_cap_flags:", values_hex8, FACT_VERBS_CAP_MASK, PORT },
	{ "port_cap_flags2:", values_number, FACT_CAP_MASK2, PORT },
	{ "sm_sl:", values_number, FACT_SM_SL, PORT },
	{ "pkey_tbl_len:", values_number, FACT_PKEY_TABLE_SIZE, PORT },
	{ "gid_tbl_len:", values_number, FACT_GID_TABLE_SIZE, PORT },
	{ "active_width:", values_verbs_code, FACT_WIDTH, PORT },
	{ "active_speed:", values_verbs_code, FACT_SPEED, PORT, .ends_block = true },
	{ "phys_state:", values_verbs_code, FACT_PHYS_STATE, PORT, .ends_block = true },
	{ "GID[#]:", values_gid, FACT_NONE, PORT, .ends_block = true },
	{ 0 },
};

const struct tool tools_with_labels[] = {
	{ "ibstat", ibstat_labels, .quotes_name = true },
	{ "ibstatus", ibstatus_labels, .quotes_name = true, .names_port = true },
	{ "ibv_devinfo", ibv_devinfo_labels, .has_other_labels = true },
	{ 0 },
};
