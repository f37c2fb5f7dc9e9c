/*
 * Attribute policies. The errnos and the complaints are the kernel's.
 * Observable behaviour follows Linux 6.12, lib/nlattr.c and net/netlink/policy.c.
 */
#include "views/netlink/policy.h"

static const struct {
	uint8_t size; /* of an integer; otherwise 0 */
	enum netlink_attribute_type code;
} types[] = {
	[POLICY_U8] = { 1, NL_ATTR_TYPE_U8 },
	[POLICY_U16] = { 2, NL_ATTR_TYPE_U16 },
	[POLICY_U32] = { 4, NL_ATTR_TYPE_U32 },
	[POLICY_U64] = { 8, NL_ATTR_TYPE_U64 },
	[POLICY_S32] = { 4, NL_ATTR_TYPE_S32 },
	[POLICY_S64] = { 8, NL_ATTR_TYPE_S64 },
	[POLICY_STRING] = { 0, NL_ATTR_TYPE_NUL_STRING },
	[POLICY_TEXT] = { 0, NL_ATTR_TYPE_STRING },
	[POLICY_BINARY] = { 0, NL_ATTR_TYPE_BINARY },
	[POLICY_NEST] = { 0, NL_ATTR_TYPE_NESTED },
};

static int check_string(const struct policy_row *row, const char *data, size_t len)
{
	size_t searched = row->len ? MIN(len, row->len + 1U) : len;

	if (!memchr(data, '\0', searched))
		return -EINVAL;
	if (data[len - 1] == '\0')
		len--;
	return row->len && len > row->len ? -ERANGE : 0;
}

static int check_text(const struct policy_row *row, const char *data, size_t len)
{
	if (len == 0)
		return -ERANGE;
	if (data[len - 1] == '\0')
		len--;
	return row->len && len > row->len ? -ERANGE : 0;
}

static int check_length(const struct policy_row *row, const struct nlattr *attr)
{
	size_t len = nlattr_payload_len(attr);
	size_t least = types[row->type].size;

	if (row->type == POLICY_STRING)
		return check_string(row, nlattr_payload(attr), len);
	if (row->type == POLICY_TEXT)
		return check_text(row, nlattr_payload(attr), len);
	if (row->type == POLICY_BINARY && row->len && len > row->len)
		return -ERANGE;
	if (row->type == POLICY_UNSPEC)
		least = row->len;
	if (row->type == POLICY_NEST && len > 0)
		least = NLA_HDRLEN;
	return len < least ? -ERANGE : 0;
}

/* What only a strict parse objects to, or NULL. */
static const char *strict_objection(const struct policy_row *row, const struct nlattr *attr)
{
	bool nested = attr->nla_type & NLA_F_NESTED;

	if (types[row->type].size && nlattr_payload_len(attr) != types[row->type].size)
		return "invalid attribute length";
	if (row->type == POLICY_UNSPEC)
		return "Unsupported attribute";
	if (row->type == POLICY_NEST && !nested)
		return "NLA_F_NESTED is missing";
	if (row->type != POLICY_NEST && nested)
		return "NLA_F_NESTED not expected";
	return NULL;
}

static int check_attribute(const struct policy_row *row, const struct nlattr *attr, bool strict,
			   struct complaint *complaint)
{
	const char *objection = strict ? strict_objection(row, attr) : NULL;
	int ret = -EINVAL;

	if (!objection) {
		ret = check_length(row, attr);
		if (ret == 0)
			return 0;
		objection = "Attribute failed policy validation";
	}
	*complaint = (struct complaint){ .text = objection, .attribute = attr };
	if (row->type != POLICY_UNSPEC)
		complaint->row = row;
	return ret;
}

int policy_parse(const struct policy_row *policy, size_t count, bool strict,
		 const struct nlmsghdr *message, const struct nlattr **attrs,
		 struct complaint *complaint)
{
	return policy_parse_at(policy, count, strict, nlmsg_payload(message),
			       nlmsg_payload_len(message), attrs, complaint);
}

int policy_parse_at(const struct policy_row *policy, size_t count, bool strict, const void *start,
		    size_t len, const struct nlattr **attrs, struct complaint *complaint)
{
	const struct nlattr *attr = start;
	int left = (int)len;

	while (nlattr_ok(attr, left)) {
		uint16_t number = nlattr_type(attr);

		if (number > 0 && number < count) {
			int ret = check_attribute(&policy[number], attr, strict, complaint);

			if (ret < 0)
				return ret;
			attrs[number] = attr;
		} else if (strict) {
			*complaint = (struct complaint){ .text = "Unknown attribute type",
							 .attribute = attr };
			return -EINVAL;
		}
		left -= NLA_ALIGN(attr->nla_len);
		attr = nlattr_next(attr);
	}
	if (left <= 0)
		return 0;
	complaint->text = "bytes leftover after parsing attributes";
	return strict ? -EINVAL : 0;
}

void policy_describe(const struct policy_row *row, struct reply *reply)
{
	unsigned int bits = 8 * types[row->type].size;
	uint64_t largest = bits ? UINT64_MAX >> (64 - bits) : 0;
	size_t nest = reply_nest(reply, NLMSGERR_ATTR_POLICY | NLA_F_NESTED);

	if (row->type == POLICY_S32 || row->type == POLICY_S64) {
		reply_u64(reply, NL_POLICY_TYPE_ATTR_MIN_VALUE_S, ~(largest >> 1));
		reply_u64(reply, NL_POLICY_TYPE_ATTR_MAX_VALUE_S, largest >> 1);
	} else if (bits) {
		reply_u64(reply, NL_POLICY_TYPE_ATTR_MIN_VALUE_U, 0);
		reply_u64(reply, NL_POLICY_TYPE_ATTR_MAX_VALUE_U, largest);
	} else if (row->len) {
		reply_u32(reply, NL_POLICY_TYPE_ATTR_MAX_LENGTH, row->len);
	}
	reply_u32(reply, NL_POLICY_TYPE_ATTR_TYPE, types[row->type].code);
	reply_nest_end(reply, nest);
}
