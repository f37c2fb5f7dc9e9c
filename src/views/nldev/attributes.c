/*
 * A request's attributes: checked as the kernel's policy checks them, with its complaints, and
 * turned into a device and a port. Nested contents are not looked at.
 * Observable behaviour follows Linux 6.12, lib/nlattr.c and net/netlink/policy.c.
 */
#include "hardware/adapter.h"
#include "views/nldev/message.h"

enum type { UNSPEC, U8, U32, U64, S32, S64, STRING, BINARY, NEST };

#define POLICY_ROW(name, type, len) [A_##name] = { type, len },
static const struct {
	enum type type;
	uint16_t len;
} policy[A_COUNT] = { NLDEV_ATTRIBUTES(POLICY_ROW) };

static const struct {
	uint8_t size; /* of an integer */
	enum netlink_attribute_type code;
} types[] = {
	[U8] = { 1, NL_ATTR_TYPE_U8 },	       [U32] = { 4, NL_ATTR_TYPE_U32 },
	[U64] = { 8, NL_ATTR_TYPE_U64 },       [S32] = { 4, NL_ATTR_TYPE_S32 },
	[S64] = { 8, NL_ATTR_TYPE_S64 },       [STRING] = { 0, NL_ATTR_TYPE_NUL_STRING },
	[BINARY] = { 0, NL_ATTR_TYPE_BINARY }, [NEST] = { 0, NL_ATTR_TYPE_NESTED },
};

static int check_length(const struct nlattr *attr)
{
	size_t len = mnl_attr_get_payload_len(attr), limit = policy[mnl_attr_get_type(attr)].len;
	enum type type = policy[mnl_attr_get_type(attr)].type;
	const char *data = mnl_attr_get_payload(attr);

	switch (type) {
	case STRING:
		if (!memchr(data, 0, limit ? MIN(len, limit + 1) : len))
			return -EINVAL;
		return limit && len - !data[len - 1] > limit ? -ERANGE : 0;
	case NEST:
		return len && len < MNL_ATTR_HDRLEN ? -ERANGE : 0;
	default:
		return len < (type == UNSPEC ? limit : types[type].size) ? -ERANGE : 0;
	}
}

static const char *strict_objection(const struct nlattr *attr)
{
	enum type type = policy[mnl_attr_get_type(attr)].type;
	bool nested = attr->nla_type & NLA_F_NESTED;

	if (types[type].size && mnl_attr_get_payload_len(attr) != types[type].size)
		return "invalid attribute length";
	if (type == NEST && !nested)
		return "NLA_F_NESTED is missing";
	if (type != NEST && type != UNSPEC && nested)
		return "NLA_F_NESTED not expected";
	return type == UNSPEC ? "Unsupported attribute" : NULL;
}

static int take_attribute(struct request *request, const struct nlattr *attr, bool strict)
{
	uint16_t number = mnl_attr_get_type(attr);
	const char *objection;
	int ret;

	if (!number || number >= A_COUNT) {
		if (strict)
			request->complaint =
				(struct complaint){ "Unknown attribute type", attr, false };
		return strict ? -EINVAL : 0;
	}
	objection = strict ? strict_objection(attr) : NULL;
	ret = objection ? -EINVAL : check_length(attr);
	if (ret < 0)
		request->complaint =
			(struct complaint){ objection ?: "Attribute failed policy validation", attr,
					    policy[number].type != UNSPEC };
	request->attrs[number] = attr;
	return ret;
}

int attributes_parse(struct request *request, bool strict)
{
	const char *at = mnl_nlmsg_get_payload(request->header);
	int left = (int)mnl_nlmsg_get_payload_len(request->header);

	while (mnl_attr_ok((const struct nlattr *)at, left)) {
		const struct nlattr *attr = (const struct nlattr *)at;
		int ret = take_attribute(request, attr, strict);

		if (ret < 0)
			return ret;
		at += MNL_ALIGN(attr->nla_len);
		left -= MNL_ALIGN(attr->nla_len);
	}
	if (left > 0)
		request->complaint.text = "bytes leftover after parsing attributes";
	return left > 0 && strict ? -EINVAL : 0;
}

void reply_policy(struct reply *reply, const struct nlattr *attribute)
{
	uint16_t number = mnl_attr_get_type(attribute);
	enum type type = policy[number].type;
	uint64_t largest = types[type].size ? UINT64_MAX >> (64 - 8 * types[type].size) : 0;
	size_t nest = reply_nest(reply, NLMSGERR_ATTR_POLICY | NLA_F_NESTED);

	if (type == S32 || type == S64) {
		reply_u64(reply, NL_POLICY_TYPE_ATTR_MIN_VALUE_S, ~(largest >> 1));
		reply_u64(reply, NL_POLICY_TYPE_ATTR_MAX_VALUE_S, largest >> 1);
	} else if (largest) {
		reply_u64(reply, NL_POLICY_TYPE_ATTR_MIN_VALUE_U, 0);
		reply_u64(reply, NL_POLICY_TYPE_ATTR_MAX_VALUE_U, largest);
	} else if (policy[number].len) {
		reply_u32(reply, NL_POLICY_TYPE_ATTR_MAX_LENGTH, policy[number].len);
	}
	reply_u32(reply, NL_POLICY_TYPE_ATTR_TYPE, types[type].code);
	reply_nest_end(reply, nest);
}

uint32_t attr_u32(const struct request *request, enum nldev_attribute type)
{
	return request->attrs[type] ? mnl_attr_get_u32(request->attrs[type]) : 0;
}

uint8_t attr_u8(const struct request *request, enum nldev_attribute type)
{
	return request->attrs[type] ? mnl_attr_get_u8(request->attrs[type]) : 0;
}

void attr_string(const struct request *request, enum nldev_attribute type, char *text, size_t size)
{
	copy_string(text, size, request->attrs[type] ? mnl_attr_get_str(request->attrs[type]) : "");
}

void request_note_access(const struct request *request, struct rdmasim_device *dev)
{
	const struct call *call = dev->host->call;

	if (!request->command->changes && !(call && call->attempts.first_wait))
		adapter_note_access(dev->adapter, request->command->name);
}

int request_find_optional_port(struct request *request)
{
	if (!request->attrs[A_PORT_INDEX])
		return 0;
	request->port = device_port(request->dev, attr_u32(request, A_PORT_INDEX));
	return request->port ? 0 : -EINVAL;
}

int request_find(struct request *request, enum target target)
{
	struct rdmasim_device *dev;

	if (target == TARGET_NONE)
		return 0;
	dev = host_device_by_index(request->view->host, attr_u32(request, A_DEV_INDEX));
	if (!request->attrs[A_DEV_INDEX] || !dev || !device_visible(dev, request->view->caller))
		return -EINVAL;
	request->dev = dev;
	if (!request->position || !*request->position)
		request_note_access(request, dev);
	if (target == TARGET_DEVICE)
		return 0;
	return request->attrs[A_PORT_INDEX] ? request_find_optional_port(request) : -EINVAL;
}
