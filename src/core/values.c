/* Codes and names. In each table the first name of a code is the one that is printed. */
#include "core/values.h"

#include <ctype.h>
#include <stdio.h>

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
	{ "IB/RoCE v1", 0 }, { "RoCE v2", 1 }, { "IB", 0 }, { "RoCE v1", 0 },
	{ "v1", 0 },	     { "v2", 1 },      { 0 },
};

enum { X1 = 1, X4 = 2, X8 = 4, X12 = 8, X2 = 16 };
enum { SDR = 1, DDR = 2, QDR = 4, FDR10 = 8, FDR = 16, EDR = 32, HDR = 64, NDR = 128, XDR = 256 };

static const struct named width_names[] = {
	{ "1X", X1 }, { "2X", X2 }, { "4X", X4 }, { "8X", X8 }, { "12X", X12 }, { "invalid", 0 },
	{ "1", X1 },  { "2", X2 },  { "4", X4 },  { "8", X8 },	{ "12", X12 },	{ "0", 0 },
	{ "x1", X1 }, { "x2", X2 }, { "x4", X4 }, { "x8", X8 }, { "x12", X12 }, { 0 },
};

static const struct named speed_names[] = {
	{ "SDR", SDR }, { "DDR", DDR },	  { "QDR", QDR }, { "FDR10", FDR10 },
	{ "FDR", FDR }, { "EDR", EDR },	  { "HDR", HDR }, { "NDR", NDR },
	{ "XDR", XDR }, { "invalid", 0 }, { "0", 0 },	  { 0 },
};

struct link_mode {
	uint32_t gbps, width, speed;
};

unsigned int width_lanes(uint32_t width)
{
	return strtoul(name_of(width_names, width, "0"), NULL, 10);
}

const char *speed_name(uint32_t speed)
{
	return speed ? name_of(speed_names, speed, "SDR") : "SDR";
}

/* In units of 100 Mb/s. */
static unsigned int lane_rate(uint32_t speed)
{
	static const unsigned int rates[] = { 25, 50, 100, 100, 140, 250, 500, 1000, 2000 };

	for (size_t i = 0; i < ARRAY_SIZE(rates); i++)
		if (speed == BIT(i))
			return rates[i];
	return rates[0];
}

uint64_t link_bits_per_second(const struct rdmasim_port_attr *attr)
{
	return UINT64_C(100000000) * width_lanes(attr->width) * lane_rate(attr->speed);
}

int put_link_rate(struct text *out, const struct rdmasim_port_attr *attr)
{
	unsigned int lanes = width_lanes(attr->width), rate = lanes * lane_rate(attr->speed);

	if (!lanes)
		return -EINVAL;
	return text_printf(out, "%u%s Gb/sec (%uX %s)", rate / 10, rate % 10 ? ".5" : "", lanes,
			   speed_name(attr->speed));
}

void ethernet_link(uint64_t mbps, struct rdmasim_port_attr *attr)
{
	static const struct link_mode up_to[] = {
		{ 1, X1, SDR },	  { 10, X1, FDR10 }, { 20, X4, DDR },
		{ 25, X1, EDR },  { 40, X4, FDR10 }, { 50, X2, EDR },
		{ 100, X4, EDR }, { 200, X4, HDR },  { 0, X4, NDR },
	};
	const struct link_mode *mode = up_to;

	while (mode->gbps && mbps > mode->gbps * UINT64_C(1000))
		mode++;
	attr->width = mode->width;
	attr->speed = mode->speed;
}

/* "200 Gb/sec (4X HDR)" as sysfs prints it, or a bare rate for its commonest lanes. */
static int parse_link_rate(struct rdmasim_port_attr *attr, const char *text,
			   struct rdmasim_error *err)
{
	static const struct link_mode usual[] = {
		{ 1, X1, SDR },	  { 5, X1, DDR },   { 10, X1, QDR },  { 20, X4, DDR },
		{ 25, X1, EDR },  { 40, X4, QDR },  { 50, X2, EDR },  { 56, X4, FDR },
		{ 100, X4, EDR }, { 200, X4, HDR }, { 400, X4, NDR }, { 800, X4, XDR },
	};
	struct rdmasim_port_attr parsed = *attr;
	char total[40], width[8], speed[8];
	bool lanes = sscanf(text, "%39[^(](%7[^ )] %7[^)])", total, width, speed) == 3;
	struct rate rate;

	for (size_t len = lanes ? strlen(total) : 0; len && total[len - 1] == ' ';)
		total[--len] = '\0';
	if (parse_rate(lanes ? total : text, &rate, err) < 0)
		return -EINVAL;
	if (lanes) {
		if (parse_named(width, width_names, &parsed.width, err) < 0 ||
		    parse_named(speed, speed_names, &parsed.speed, err) < 0)
			return -EINVAL;
		if (link_bits_per_second(&parsed) != rate.amount)
			return error_set(err, -EINVAL, "%s %s does not make %s", width, speed,
					 total);
		*attr = parsed;
		return 0;
	}
	for (size_t i = 0; i < ARRAY_SIZE(usual) && !rate.of_link; i++) {
		if (rate.amount == usual[i].gbps * UINT64_C(1000000000)) {
			attr->width = usual[i].width;
			attr->speed = usual[i].speed;
			return 0;
		}
	}
	return error_set(err, -EINVAL, "no usual link runs at %.60s; give width and speed", text);
}

int parse_code(const char *text, const struct named *table, uint32_t *code,
	       struct rdmasim_error *err)
{
	const char *colon = strchr(text, ':');
	char digits[24];
	uint64_t number;
	uint32_t named;

	if (!isdigit((unsigned char)*text))
		return parse_named(text, table, code, err);
	copy_string(digits, MIN(sizeof(digits), strcspn(text, ":") + 1), text);
	if (parse_number(digits, UINT8_MAX, &number, err) < 0)
		return -EINVAL;
	/* A code that has no name prints as unknown, which is no contradiction. */
	if (colon && name_of(table, number, NULL)) {
		if (parse_named(colon + 1, table, &named, err) < 0)
			return -EINVAL;
		if (named != number)
			return error_set(err, -EINVAL, "'%.60s' contradicts itself: %s is %s", text,
					 digits, name_of(table, number, ""));
	}
	*code = number;
	return 0;
}

static int parse_prefix(const char *text, uint64_t *prefix, struct rdmasim_error *err)
{
	uint8_t gid[16];

	if (!strstr(text, "::"))
		return parse_guid(text, prefix, err);
	if (parse_gid(text, gid, err) < 0)
		return -EINVAL;
	*prefix = field_get(gid, 0, 64);
	return 0;
}

const char *const port_attr_keys[] = {
	"state",  "phys_state", "width",    "speed",	 "rate",	  "lid", "lid_mask_count",
	"sm_lid", "sm_sl",	"cap_mask", "cap_mask2", "subnet_prefix", NULL,
};

int port_attr_parse(struct rdmasim_port_attr *attr, const char *key, const char *text,
		    struct rdmasim_error *err)
{
	const struct {
		const char *key;
		uint32_t *value, max;
	} numbers[] = {
		{ "lid", &attr->lid, UINT32_MAX },
		{ "lid_mask_count", &attr->lmc, 7 },
		{ "sm_lid", &attr->sm_lid, UINT32_MAX },
		{ "sm_sl", &attr->sm_sl, 31 },
		{ "cap_mask", &attr->cap_mask, UINT32_MAX },
		{ "cap_mask2", &attr->cap_mask2, UINT16_MAX },
	};

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		uint64_t value;

		if (!same(key, numbers[i].key))
			continue;
		if (parse_number(text, numbers[i].max, &value, err) < 0)
			return -EINVAL;
		*numbers[i].value = value;
		return 0;
	}
	if (same(key, "state"))
		return parse_code(text, state_names, &attr->state, err);
	if (same(key, "phys_state"))
		return parse_code(text, phys_state_names, &attr->phys_state, err);
	if (same(key, "width"))
		return parse_named(text, width_names, &attr->width, err);
	if (same(key, "speed"))
		return parse_named(text, speed_names, &attr->speed, err);
	if (same(key, "rate"))
		return parse_link_rate(attr, text, err);
	if (same(key, "subnet_prefix"))
		return parse_prefix(text, &attr->subnet_prefix, err);
	return -ENOENT;
}

int put_guid(struct text *out, uint64_t guid)
{
	return text_printf(out, "%04x:%04x:%04x:%04x", (uint16_t)(guid >> 48),
			   (uint16_t)(guid >> 32), (uint16_t)(guid >> 16), (uint16_t)guid);
}

int put_gid(struct text *out, const uint8_t gid[16])
{
	put_guid(out, field_get(gid, 0, 64));
	text_put(out, ":");
	return put_guid(out, field_get(gid, 64, 64));
}

uint64_t field_get(const uint8_t *data, unsigned int bit, unsigned int width)
{
	unsigned int end = bit + width;
	unsigned __int128 value = 0;

	for (unsigned int i = bit / 8; i < howmany(end, 8); i++)
		value = value << 8 | data[i];
	return (value >> (-end % 8)) & (UINT64_MAX >> (64 - width));
}

void field_put(uint8_t *data, unsigned int bit, unsigned int width, uint64_t value)
{
	unsigned int end = bit + width;
	uint64_t largest = UINT64_MAX >> (64 - width);
	unsigned __int128 bits = (unsigned __int128)MIN(value, largest) << (-end % 8);
	unsigned __int128 mask = (unsigned __int128)largest << (-end % 8);

	for (unsigned int i = howmany(end, 8); i-- > bit / 8; bits >>= 8, mask >>= 8)
		data[i] = (data[i] & ~mask) | bits;
}
