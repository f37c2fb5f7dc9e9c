/* A datagram that a client sends, as it lies in the client's memory. */
#ifndef TRANSPORT_SOCKETS_OUTGOING_H
#define TRANSPORT_SOCKETS_OUTGOING_H

#include <linux/netlink.h>

#include "iface/call.h"

#define DATAGRAM_SIZE_MAX 212960 /* the kernel's default send buffer, less its overhead */

/* Where a datagram and its destination are in the sender's memory. */
struct outgoing {
	uint64_t destination; /* a struct sockaddr_nl, or 0 */
	size_t destination_len;
	uint64_t vector; /* an array of struct iovec, or 0 if the datagram is in @buffer */
	size_t vector_len;
	uint64_t buffer;
	size_t buffer_len;
	bool in_batch; /* it comes from sendmmsg(), whose result counts datagrams and not bytes */
};

/* Reads the datagram and its destination in one go. Returns its length, or a negative errno. */
int64_t outgoing_read(struct call *call, const struct outgoing *out, char *datagram,
		      struct sockaddr_nl *destination);

/* Reads the struct msghdr at @address. */
int outgoing_read_header(struct call *call, uint64_t address, struct outgoing *out);

#endif
