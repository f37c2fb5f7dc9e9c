/* Requests and replies, as the handlers see them. */
#ifndef VIEWS_NLDEV_MESSAGE_H
#define VIEWS_NLDEV_MESSAGE_H

#include <libmnl/libmnl.h>

#include "core/device.h"
#include "views/nldev/nldev.h"
#include "views/nldev/protocol.h"

#define REPLY_ROOM 3776 /* what is left of one page on x86-64 */
#define DUMP_ROOM_MAX 32448

/* What an extended acknowledgement says. It is passed on from message to message of a datagram. */
struct complaint {
	const char *text;
	const struct nlattr *attribute;
	bool with_policy;
};

struct request {
	struct nldev *view;
	struct netlink_peer *peer;
	const struct nlmsghdr *header;
	const struct command *command;
	const struct nlattr *attrs[A_COUNT];
	struct rdmasim_device *dev; /* as far as the command's row asks for them */
	struct rdmasim_port *port;
	struct complaint complaint;
	uint32_t *position; /* in a dump: where it goes on */
	bool may_grow; /* the reader has yet to show how much room it has for a datagram */
};

/* A datagram being built. A full buffer is remembered, and reported once by reply_status(). */
struct reply {
	char *buffer;
	size_t room, used; /* @used counts finished messages */
	struct nlmsghdr *message; /* the unfinished one, or NULL */
	bool full;
};

enum target { TARGET_NONE, TARGET_DEVICE, TARGET_PORT };

struct command {
	const char *name;
	enum target target, dump_target;
	/* A handler that begins no message sends none. A dump ends when it adds nothing. */
	int (*answer)(struct request *request, struct reply *reply);
	int (*dump)(struct request *request, struct reply *reply);
	enum rdmasim_resource_kind kind; /* for the resource commands */
	bool raw;
	bool privileged;
	bool changes; /* it is no query, so it is parsed strictly */
	bool dump_ignores_attributes;
};

/* attributes.c */
int attributes_parse(struct request *request, bool strict); /* -EINVAL or -ERANGE */
void reply_policy(struct reply *reply, const struct nlattr *attribute);
uint32_t attr_u32(const struct request *request, enum nldev_attribute type); /* 0 if absent */
uint8_t attr_u8(const struct request *request, enum nldev_attribute type);
void attr_string(const struct request *request, enum nldev_attribute type, char *text, size_t size);

/* Sets request->dev, and request->port if asked for or if merely given. */
int request_find(struct request *request, enum target target);
int request_find_optional_port(struct request *request);
void request_note_access(const struct request *request, struct rdmasim_device *dev);

/* reply.c */
void reply_begin(struct reply *reply, uint16_t type, uint16_t flags, uint32_t seq,
		 uint32_t port_id);
void reply_answer(struct reply *reply, const struct request *request, enum nldev_command as);
int reply_end(struct reply *reply); /* 0, or -EMSGSIZE with the message taken back */
void reply_cancel(struct reply *reply);
void reply_payload(struct reply *reply, const void *data, size_t len);
void reply_bytes(struct reply *reply, uint16_t type, const void *data, size_t len);
void reply_u8(struct reply *reply, uint16_t type, uint8_t value);
void reply_u32(struct reply *reply, uint16_t type, uint32_t value);
void reply_u64(struct reply *reply, uint16_t type, uint64_t value);
void reply_string(struct reply *reply, uint16_t type, const char *text);
void reply_handle(struct reply *reply, const struct rdmasim_device *dev);
void reply_port_handle(struct reply *reply, const struct rdmasim_port *port);

/* A nest is known by its offset. Add NLA_F_NESTED to @type where the kernel does. */
size_t reply_nest(struct reply *reply, uint16_t type);
void reply_nest_end(struct reply *reply, size_t nest);
void reply_nest_cancel(struct reply *reply, size_t nest); /* also forgets that it was full */

static inline int reply_status(const struct reply *reply)
{
	return reply->full ? -EMSGSIZE : 0;
}

#endif
