/* Reading a request to rtnetlink. */
#include "views/rtnetlink/request.h"

#include "model/adapter.h"
#include "model/gate.h"

const void *rtnl_header(const struct rtnl_request *request, size_t size)
{
	const struct nlmsghdr *message = request->frame->header;

	return nlmsg_payload_len(message) < size ? NULL : nlmsg_payload(message);
}

uint8_t rtnl_family(const struct rtnl_request *request)
{
	const struct rtgenmsg *header = rtnl_header(request, sizeof(*header));

	return header ? header->rtgen_family : AF_UNSPEC;
}

/* Returns where the attributes start, and sets *@len to how many bytes they have. */
static const void *attributes_of(const struct rtnl_request *request, size_t header_size,
				 size_t *len)
{
	const struct nlmsghdr *message = request->frame->header;
	const size_t skipped = MIN(NLMSG_ALIGN(header_size), nlmsg_payload_len(message));

	*len = nlmsg_payload_len(message) - skipped;
	return (const char *)nlmsg_payload(message) + skipped;
}

const struct nlattr *rtnl_find_attr(const struct rtnl_request *request, size_t header_size,
				    uint16_t type)
{
	const struct nlattr *found = NULL;
	size_t len;
	const void *start = attributes_of(request, header_size, &len);

	nlattr_each(attr, start, len)
		if (nlattr_type(attr) == type)
			found = attr;
	return found;
}

struct netdev *rtnl_netdev_in_attr(const struct rtnl_request *request, size_t header_size,
				   uint16_t type)
{
	const struct nlattr *attr = rtnl_find_attr(request, header_size, type);

	if (!attr || nlattr_payload_len(attr) < sizeof(uint32_t))
		return NULL;
	return netdev_by_index(request->world, request->who, nlattr_u32(attr));
}

int rtnl_parse(struct rtnl_request *request, size_t header_size, const struct policy_row *policy,
	       size_t count)
{
	size_t len;
	const void *start = attributes_of(request, header_size, &len);

	if (!rtnl_header(request, header_size))
		return rtnl_refuse(request, -EINVAL, "Invalid header length");
	return policy_parse_at(policy, count, false, start, len, request->attrs,
			       &request->frame->complaint);
}

int rtnl_check_strictly(struct rtnl_request *request, size_t header_size, size_t count)
{
	size_t len, used = 0;
	const void *start = attributes_of(request, header_size, &len);

	nlattr_each(attr, start, len) {
		if (nlattr_type(attr) == 0 || nlattr_type(attr) >= count) {
			request->frame->complaint =
				(struct complaint){ "Unknown attribute type", attr };
			return -EINVAL;
		}
		used += NLA_ALIGN(attr->nla_len);
	}
	if (used < len)
		return rtnl_refuse(request, -EINVAL, "bytes leftover after parsing attributes");
	return 0;
}

uint32_t rtnl_u32(const struct rtnl_request *request, uint16_t type)
{
	return request->attrs[type] ? nlattr_u32(request->attrs[type]) : 0;
}

void rtnl_copy_text(const struct nlattr *attr, char *text, size_t size)
{
	size_t len = 0;

	if (attr) {
		len = strnlen(nlattr_payload(attr), MIN(nlattr_payload_len(attr), size - 1));
		memcpy(text, nlattr_payload(attr), len);
	}
	text[len] = '\0';
}

int rtnl_refuse(struct rtnl_request *request, int error, const char *text)
{
	request->frame->complaint = (struct complaint){ .text = text };
	return error;
}

int rtnl_pass_gate(struct call *call, const struct netdev *netdev, const char *name, bool changes)
{
	const struct fault_point point = {
		.adapter = netdev->owner->adapter,
		.kind = changes ? ACCESS_COMMAND : ACCESS_QUERY,
		.name = name,
	};

	return gate(call, point) < 0 ? -ENODEV : 0;
}

const struct netdev *rtnl_next_to_dump(const struct rtnl_request *request, uint32_t index)
{
	if (!request->netdev)
		return netdev_next(request->world, request->who, index);
	return index <= request->netdev->config->index ? request->netdev : NULL;
}

int rtnl_datagram_is_full(const struct reply *reply)
{
	return reply->used > 0 ? 0 : -EMSGSIZE;
}
