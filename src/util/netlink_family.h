/* A netlink family, as a view offers it and a transport serves it: datagrams in, datagrams out. */
#ifndef UTIL_NETLINK_FAMILY_H
#define UTIL_NETLINK_FAMILY_H

#include "util/call.h"

/* One socket. The transport keeps it, and fills in all but @dump. */
struct netlink_peer {
	uint32_t port_id;
	bool cap_ack, ext_ack;
	size_t longest_receive;

	/* A full socket loses a datagram, as in the kernel, unless it is part of a dump. */
	void (*deliver)(struct netlink_peer *peer, const void *data, size_t len, bool of_dump);
	/* Whether the sender's @fd is its own network namespace: 1, 0 or an errno. */
	int (*own_namespace)(struct netlink_peer *peer, int fd);

	struct netlink_dump *dump; /* the family's; not NULL while a dump is unfinished */
};

struct netlink_family {
	int protocol;
	unsigned int groups;

	/*
	 * Handles the messages of a datagram from *@offset on, which it advances. Returns 0 or
	 * -EWAIT. @data is aligned for a header.
	 */
	int (*request)(struct netlink_family *family, struct netlink_peer *peer, struct call *call,
		       const void *data, size_t len, size_t *offset);
	/* Delivers the next datagram of the peer's dump. Returns 0 or -EWAIT. */
	int (*continue_dump)(struct netlink_family *family, struct netlink_peer *peer,
			     struct call *call);
	void (*forget)(struct netlink_peer *peer);

	/* The transport's, for the family to call. */
	void (*broadcast)(struct netlink_family *family, unsigned int group, const void *data,
			  size_t len);
	void *transport;
};

#endif
