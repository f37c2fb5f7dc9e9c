/*
 * A netlink family, as a view offers it and a transport serves it: datagrams in, datagrams out.
 *
 * A family may be shared with the real kernel, as NETLINK_ROUTE is. The view then says of each
 * request who answers it. A call to a shared family never waits.
 */
#ifndef IFACE_FAMILY_H
#define IFACE_FAMILY_H

#include <linux/netlink.h>

#include "iface/call.h"

/* Who answers a request to a shared family. */
enum netlink_claim {
	CLAIM_KERNEL,
	CLAIM_OURS,
	CLAIM_MERGED, /* a dump: the kernel's messages come first, and then the view's */
};

/* A client's socket. The transport owns it, and fills in every member except @dump. */
struct netlink_peer {
	uint32_t port_id;
	bool cap_ack, ext_ack; /* the socket options NETLINK_CAP_ACK and NETLINK_EXT_ACK */
	bool strict; /* the option NETLINK_GET_STRICT_CHK; only a shared family is told */
	bool merges; /* the dump is the view's part of a merged one, so it has no NLMSG_DONE */
	size_t longest_receive; /* the largest buffer that the client has offered so far */

	/* A full socket loses the datagram, as in the kernel, unless it is part of a dump. */
	void (*deliver)(struct netlink_peer *peer, const void *data, size_t len, bool of_dump);

	struct netlink_dump *dump; /* the family's record of an unfinished dump, or NULL */
};

struct netlink_family {
	int protocol;
	unsigned int groups; /* how many multicast groups it has */

	/* Only a shared family is asked this. The members of @peer are set only for a dump. */
	enum netlink_claim (*claim)(struct netlink_family *family, struct netlink_peer *peer,
				    struct call *call, const struct nlmsghdr *message);

	/*
	 * Handles the messages of a datagram, from *@offset on, and moves *@offset past each one
	 * that is done. Returns 0 or -EWAIT. @data must be aligned for a message header.
	 */
	int (*request)(struct netlink_family *family, struct netlink_peer *peer, struct call *call,
		       const void *data, size_t len, size_t *offset);
	/* Delivers the next datagram of the peer's dump. Returns 0 or -EWAIT. */
	int (*continue_dump)(struct netlink_family *family, struct netlink_peer *peer,
			     struct call *call);
	/* Frees what the family keeps for a socket that has closed. */
	void (*forget)(struct netlink_peer *peer);
	const struct netlink_handlers *handlers; /* the view's own */

	/* Whether the event that is being broadcast reaches a socket of @who. NULL means yes. */
	bool (*reaches)(struct netlink_family *family, const struct caller *who);

	/* The transport sets the rest. This sends a datagram to a group. */
	void (*broadcast)(struct netlink_family *family, unsigned int group, const void *data,
			  size_t len);
	/* For NETLINK_GENERIC: the real kernel's id for the family @name, or 0. It asks each time.
	 */
	uint16_t (*find_generic_id)(const char *name);
	void *transport;
};

#endif
