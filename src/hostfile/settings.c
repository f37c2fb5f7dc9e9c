/* The keys that actions can set. */
#include "hostfile/settings.h"

#include "base/bits.h"
#include "base/names.h"
#include "model/codes.h"
#include "model/link.h"

#define PACKET_SIZE_MAX (1 << 30)

static int parse_prefix(const char *text, uint64_t *prefix, struct rdmasim_error *err)
{
	uint8_t gid[16];

	if (!strstr(text, "::"))
		return parse_guid(text, prefix, err);
	if (parse_gid(text, gid, err) < 0)
		return -EINVAL;
	*prefix = bits_get(gid, 0, 64);
	return 0;
}

const char *const setting_link_keys[] = {
	"state",  "phys_state", "width",    "speed",	 "rate",	  "lid", "lid_mask_count",
	"sm_lid", "sm_sl",	"cap_mask", "cap_mask2", "subnet_prefix", NULL,
};

int setting_parse_link(struct rdmasim_port_attr *attr, const char *key, const char *text,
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
		return code_parse(text, state_names, &attr->state, err);
	if (same(key, "phys_state"))
		return code_parse(text, phys_state_names, &attr->phys_state, err);
	if (same(key, "width"))
		return parse_named(text, link_width_names, &attr->width, err);
	if (same(key, "speed"))
		return parse_named(text, link_speed_names, &attr->speed, err);
	if (same(key, "rate"))
		return link_parse_rate(attr, text, err);
	if (same(key, "subnet_prefix"))
		return parse_prefix(text, &attr->subnet_prefix, err);
	return -ENOENT;
}

void setting_offer_link_keys(struct suggestion *suggestion)
{
	suggestion_offer_all(suggestion, setting_link_keys);
}

const char *const setting_traffic_keys[] = { "tx", "rx", "size", "ce", "cnp", "loss", NULL };

int setting_parse_traffic(struct traffic *traffic, const char *key, const char *text,
			  struct rdmasim_error *err)
{
	struct suggestion suggestion = { .typed = key };
	uint64_t size;

	if (same(key, "tx") || same(key, "rx"))
		return parse_rate(text, &traffic->rate[same(key, "tx") ? TX : RX], err);
	if (same(key, "ce"))
		return parse_share(text, &traffic->ce, err);
	if (same(key, "cnp"))
		return parse_share(text, &traffic->cnp, err);
	if (same(key, "loss"))
		return parse_share(text, &traffic->loss, err);
	if (same(key, "size")) {
		if (parse_number(text, PACKET_SIZE_MAX, &size, err) < 0)
			return -EINVAL;
		traffic->size = size;
		return size ? 0 : error_set(err, -EINVAL, "a packet has at least 1 byte");
	}
	suggestion_offer_all(&suggestion, setting_traffic_keys);
	return suggestion_error(&suggestion, "key", err);
}
