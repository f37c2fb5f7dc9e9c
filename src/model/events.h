/* Events: what happens on a port, for counters to count. */
#ifndef MODEL_EVENTS_H
#define MODEL_EVENTS_H

#include "base/names.h"
#include "model/config.h"

/* Each of these is a pair: add the direction. */
/* clang-format off */
#define PACKET_EVENTS(X) \
	X(BYTES, bytes) \
	X(PACKETS, packets) \
	X(WORDS, words) \
	X(FLITS, flits) \
	X(UNICAST, unicast) \
	X(MULTICAST, multicast) \
	X(CE, ce) \
	X(CNP, cnp) \
	X(SEND, send) \
	X(WRITE, write) \
	X(READ, read) \
	X(ATOMIC, atomic) \
	X(READ_RESPONSE, read_response) \
	X(SEQUENCE_NAK, sequence_nak) \
	X(RNR_NAK, rnr_nak) \
	X(IP4_BYTES, ip4_bytes) \
	X(IP4_PACKETS, ip4_packets) \
	X(IP6_BYTES, ip6_bytes) \
	X(IP6_PACKETS, ip6_packets)
/* clang-format on */

#define EVENT_PAIR(upper, lower) EVENT_##upper, EVENT_RX_##upper,
enum event {
	PACKET_EVENTS(EVENT_PAIR) /* */
	EVENT_LOSS,
	EVENT_DUPLICATE,
	EVENT_LINK_DOWN,
	EVENT_LINK_UP,
	EVENT_COUNT
};
#undef EVENT_PAIR

extern const struct named event_names[];

/* Everything that a file of packets does to a port. It holds no pointers, so it can be sent. */
struct packet_summary {
	uint64_t roce, passed_over;
	uint64_t events[EVENT_COUNT];
	struct {
		uint64_t count, bytes;
	} classes[3][2][256]; /* by IP version (none, 4, 6), CE mark and opcode */
};

#endif
