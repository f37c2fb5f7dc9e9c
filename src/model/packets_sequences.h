/* Following the packet sequence numbers (PSNs) of each QP's requests in a capture. */
#ifndef MODEL_PACKETS_SEQUENCES_H
#define MODEL_PACKETS_SEQUENCES_H

#include "model/packets_headers.h"

/*
 * Counts a request as a loss or a duplicate, unless it is in order. @read_length is the bytes that
 * it asks for if it is a READ, and otherwise 0.
 */
void sequences_follow(struct classifier *classifier, const struct packet *packet,
		      uint32_t read_length);

/* If the datagram makes or ends a connection, the sequence of the QP that it names starts anew. */
void sequences_read_datagram(struct classifier *classifier, const struct packet *packet);

/* The next request for @qp at @address will be in order, whatever its PSN. */
void sequences_forget(struct classifier *classifier, uint64_t address, uint32_t qp);

#endif
