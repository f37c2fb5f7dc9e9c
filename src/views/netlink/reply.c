/* Building a datagram. */
#include "views/netlink/reply.h"

static size_t message_room(const struct reply *reply)
{
	return reply->room - reply->used;
}

/* Returns whether @len more bytes fit, with their padding. */
static bool check_room(struct reply *reply, size_t len)
{
	size_t padded = NLMSG_ALIGN(len);

	if (!reply->message || reply->message->nlmsg_len + padded > message_room(reply))
		reply->full = true;
	return !reply->full;
}

void reply_begin(struct reply *reply, uint16_t type, uint16_t flags, uint32_t seq, uint32_t port_id)
{
	reply->full = message_room(reply) < NLMSG_HDRLEN;
	if (reply->full)
		return;
	reply->message = nlmsg_start(reply->buffer + reply->used);
	reply->message->nlmsg_type = type;
	reply->message->nlmsg_flags = flags;
	reply->message->nlmsg_seq = seq;
	reply->message->nlmsg_pid = port_id;
}

void reply_cancel(struct reply *reply)
{
	reply->message = NULL;
	reply->full = false;
}

int reply_end(struct reply *reply)
{
	int status = reply_status(reply);

	if (status == 0 && reply->message)
		reply->used += reply->message->nlmsg_len;
	reply_cancel(reply);
	return status;
}

void reply_payload(struct reply *reply, const void *data, size_t len)
{
	if (check_room(reply, len))
		nlmsg_append(reply->message, data, len);
}

void reply_bytes(struct reply *reply, uint16_t type, const void *data, size_t len)
{
	if (check_room(reply, NLA_HDRLEN + len))
		nlmsg_append_attr(reply->message, type, data, len);
}

void reply_u8(struct reply *reply, uint16_t type, uint8_t value)
{
	reply_bytes(reply, type, &value, sizeof(value));
}

void reply_u16(struct reply *reply, uint16_t type, uint16_t value)
{
	reply_bytes(reply, type, &value, sizeof(value));
}

void reply_u32(struct reply *reply, uint16_t type, uint32_t value)
{
	reply_bytes(reply, type, &value, sizeof(value));
}

void reply_u64(struct reply *reply, uint16_t type, uint64_t value)
{
	reply_bytes(reply, type, &value, sizeof(value));
}

void reply_string(struct reply *reply, uint16_t type, const char *text)
{
	reply_bytes(reply, type, text, strlen(text) + 1);
}

size_t reply_nest(struct reply *reply, uint16_t type)
{
	size_t nest = reply->message ? reply->message->nlmsg_len : 0;

	reply_bytes(reply, type, "", 0);
	return nest;
}

void reply_nest_end(struct reply *reply, size_t nest)
{
	struct nlattr *attr;

	if (reply->full)
		return;
	attr = (struct nlattr *)((char *)reply->message + nest);
	attr->nla_len = reply->message->nlmsg_len - nest;
}

void reply_nest_cancel(struct reply *reply, size_t nest)
{
	reply->message->nlmsg_len = nest;
	reply->full = false;
}
