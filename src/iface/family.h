/* A netlink family, as a view offers it and a transport serves it: datagrams in, datagrams out. */
#ifndef IFACE_FAMILY_H
#define IFACE_FAMILY_H

#include "iface/call.h"

/* A client's socket. The transport owns it, and fills in every member except @dump. */
struct netlink_peer {
	uint32_t port_id;
	bool cap_ack, ext_ack; /* the socket options NETLINK_CAP_ACK and NETLINK_EXT_ACK */
	size_t longest_receive; /* the largest buffer that the client has offered so far */

	/* A full socket loses the datagram, as in the kernel, unless it is part of a dump. */
	void (*deliver)(struct netlink_peer *peer, const void *data, size_t len, bool of_dump);

	struct netlink_dump *dump; /* the family's record of an unfinished dump, or NULL */
};

struct netlink_family {
	int protocol;
	unsigned int groups; /* how many multicast groups it has */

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

	/* The transport sets these two, so that the family can send to a group. */
	void (*broadcast)(struct netlink_family *family, unsigned int group, const void *data,
			  size_t len);
	void *transport;
};

#endif
