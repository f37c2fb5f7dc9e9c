/*
 * What every netlink family has in common: splitting a datagram into requests, acknowledging them,
 * and sending a dump one datagram at a time. A family supplies only the meaning of its messages.
 */
#ifndef VIEWS_NETLINK_FRAMING_H
#define VIEWS_NETLINK_FRAMING_H

#include "iface/family.h"
#include "views/netlink/policy.h"

#define NETLINK_POSITIONS 3

/* One message from a client. */
struct netlink_request {
	struct netlink_family *family;
	struct netlink_peer *peer;
	struct call *call;
	const struct nlmsghdr *header;
	struct complaint complaint;

	/* For a dump, NETLINK_POSITIONS numbers that tell the family how far it has got; or NULL.
	 */
	uint32_t *position;
	bool is_first_datagram; /* of a dump; the reader may offer more room for the next one */
	uint16_t end_flags; /* a dump's handler may set more flags for its NLMSG_DONE */
};

struct netlink_handlers {
	/* Only a shared family has this. It changes nothing, and must be quick. */
	enum netlink_claim (*claim)(struct netlink_request *request, bool is_dump);
	/*
	 * If this is set, an answer or a dump's datagram that gives -EMSGSIZE is tried again with
	 * this much room.
	 */
	size_t large_room;

	/* Returns 0 if the family takes this request from this caller, and otherwise an errno. */
	int (*admit)(struct netlink_request *request, bool is_dump);
	/* Answers with at most one message, which it need not finish. May give -EWAIT. */
	int (*answer)(struct netlink_request *request, struct reply *reply);
	/* Fills the next datagram of a dump, which ends when this adds nothing. May give -EWAIT. */
	int (*dump)(struct netlink_request *request, struct reply *reply);
};

/* Fills in @family, for a transport to serve. */
void netlink_family_init(struct netlink_family *family, int protocol, unsigned int groups,
			 const struct netlink_handlers *handlers);

/* Begins a message of @type that answers @request. */
void netlink_begin_answer(const struct netlink_request *request, uint16_t type,
			  struct reply *reply);

#endif
