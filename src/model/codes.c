/* The tables of codes. */
#include "model/codes.h"

#include <ctype.h>

const struct named node_type_names[] = {
	{ "CA", 1 },	{ "switch", 2 },    { "router", 3 },	  { "RNIC", 4 },
	{ "usNIC", 5 }, { "usNIC UDP", 6 }, { "unspecified", 7 }, { 0 },
};

const struct named state_names[] = {
	{ "NOP", 0 },	 { "DOWN", 1 },		{ "INIT", 2 },	       { "ARMED", 3 },
	{ "ACTIVE", 4 }, { "ACTIVE_DEFER", 5 }, { "Initializing", 2 }, { 0 },
};

const struct named phys_state_names[] = {
	{ "Sleep", 1 },	   { "Polling", 2 },
	{ "Disabled", 3 }, { "PortConfigurationTraining", 4 },
	{ "LinkUp", 5 },   { "LinkErrorRecovery", 6 },
	{ "Phy Test", 7 }, { 0 },
};

const struct named protocol_names[] = {
	{ "ib", RDMASIM_PROTOCOL_IB },
	{ "opa", RDMASIM_PROTOCOL_OPA },
	{ "roce", RDMASIM_PROTOCOL_ROCE },
	{ "roce-v2", RDMASIM_PROTOCOL_ROCE_V2 },
	{ "iwarp", RDMASIM_PROTOCOL_IWARP },
	{ "raw-ethernet", RDMASIM_PROTOCOL_RAW_ETHERNET },
	{ "unknown", RDMASIM_PROTOCOL_UNKNOWN },
	{ "InfiniBand", RDMASIM_PROTOCOL_IB },
	{ "Ethernet", RDMASIM_PROTOCOL_ROCE },
	{ "iw", RDMASIM_PROTOCOL_IWARP },
	{ 0 },
};

const struct named pma_kind_names[] = {
	{ "none", RDMASIM_PMA_NONE },	    { "basic", RDMASIM_PMA_BASIC },
	{ "no-ietf", RDMASIM_PMA_NO_IETF }, { "extended", RDMASIM_PMA_EXTENDED },
	{ "opa", RDMASIM_PMA_OPA },	    { 0 },
};

const struct named feature_names[] = {
	{ "uverbs", RDMASIM_FEATURE_UVERBS },
	{ "modify_device", RDMASIM_FEATURE_MODIFY_DEVICE },
	{ "modify_hw_stat", RDMASIM_FEATURE_MODIFY_HW_STAT },
	{ "qp_counters", RDMASIM_FEATURE_QP_COUNTERS },
	{ "netns", RDMASIM_FEATURE_NETNS },
	{ "dim", RDMASIM_FEATURE_DIM },
	{ "mac_guid", RDMASIM_FEATURE_MAC_GUID },
	{ "parent_file", RDMASIM_FEATURE_PARENT_FILE },
	{ "round_cq", RDMASIM_FEATURE_ROUND_CQ },
	{ "odp", RDMASIM_FEATURE_ODP },
	{ "driver_qps", RDMASIM_FEATURE_DRIVER_QPS },
	{ "prefix_gids", RDMASIM_FEATURE_PREFIX_GIDS },
	{ "shared_guid", RDMASIM_FEATURE_SHARED_GUID },
	{ "disassociate_ucontext", RDMASIM_FEATURE_NETNS },
	{ 0 },
};

const struct named module_names[] = {
	{ "ib_umad", MODULE_UMAD },
	{ "ib_uverbs", MODULE_UVERBS },
	{ "ib_cm", MODULE_CM },
	{ "rdma_cm", MODULE_RDMA_CM },
	{ "rdma_ucm", MODULE_RDMA_CM },
	{ "ib_core", 0 },
	{ 0 },
};

const struct named gid_type_names[] = {
	{ "IB/RoCE v1", GID_TYPE_V1 },
	{ "RoCE v2", GID_TYPE_V2 },
	{ "IB", GID_TYPE_V1 },
	{ "RoCE v1", GID_TYPE_V1 },
	{ "v1", GID_TYPE_V1 },
	{ "v2", GID_TYPE_V2 },
	{ 0 },
};

const char *gid_type_name(const struct rdmasim_gid *gid)
{
	return name_of(gid_type_names, gid->roce_v2 ? GID_TYPE_V2 : GID_TYPE_V1, "");
}

int code_parse(const char *text, const struct named *table, uint32_t *code,
	       struct rdmasim_error *err)
{
	const char *colon = strchr(text, ':');
	const char *expected_name;
	char digits[24];
	uint64_t number;

	if (!isdigit((unsigned char)*text))
		return parse_named(text, table, code, err);
	copy_string(digits, MIN(sizeof(digits), strcspn(text, ":") + 1), text);
	if (parse_number(digits, UINT8_MAX, &number, err) < 0)
		return -EINVAL;

	/* Sysfs prints "unknown" after a number that has no name, so any text may follow one. */
	expected_name = name_of(table, number, NULL);
	if (colon && expected_name) {
		uint32_t named;

		if (parse_named(colon + 1, table, &named, err) < 0)
			return -EINVAL;
		if (named != number)
			return error_set(err, -EINVAL, "'%.60s' contradicts itself: %s is %s", text,
					 digits, expected_name);
	}
	*code = number;
	return 0;
}
