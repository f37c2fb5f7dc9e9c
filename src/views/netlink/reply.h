/*
 * Building a netlink datagram, message by message. If something does not fit, the reply remembers
 * that it is full and ignores the rest, so a run of calls needs only one check, at reply_end().
 */
#ifndef VIEWS_NETLINK_REPLY_H
#define VIEWS_NETLINK_REPLY_H

#include "base/nlmsg.h"

/* Set @buffer, which must be aligned for a message header, and @room. The rest starts as zeros. */
struct reply {
	char *buffer;
	size_t room;
	size_t used; /* the bytes of the finished messages */
	struct nlmsghdr *message; /* the unfinished message, or NULL */
	bool full;
};

void reply_begin(struct reply *reply, uint16_t type, uint16_t flags, uint32_t seq,
		 uint32_t port_id);

/* Finishes the message, if one was begun. If it did not fit, drops it and returns -EMSGSIZE. */
int reply_end(struct reply *reply);

/* Drops the unfinished message. */
void reply_cancel(struct reply *reply);

/* Appends bytes that are not an attribute. */
void reply_payload(struct reply *reply, const void *data, size_t len);

/* Each appends an attribute. */
void reply_bytes(struct reply *reply, uint16_t type, const void *data, size_t len);
void reply_u8(struct reply *reply, uint16_t type, uint8_t value);
void reply_u16(struct reply *reply, uint16_t type, uint16_t value);
void reply_u32(struct reply *reply, uint16_t type, uint32_t value);
void reply_u64(struct reply *reply, uint16_t type, uint64_t value);
void reply_string(struct reply *reply, uint16_t type, const char *text);

/* Starts a nested attribute and returns its offset. @type has NLA_F_NESTED if it is wanted. */
size_t reply_nest(struct reply *reply, uint16_t type);
void reply_nest_end(struct reply *reply, size_t nest);

/* Drops the nested attribute, after which the reply is no longer full. */
void reply_nest_cancel(struct reply *reply, size_t nest);

static inline int reply_status(const struct reply *reply)
{
	return reply->full ? -EMSGSIZE : 0;
}

#endif
