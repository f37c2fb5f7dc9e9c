/* Events: the things that happen on a port and that counters count, such as a received byte. */
#ifndef MODEL_EVENTS_H
#define MODEL_EVENTS_H

#include "base/names.h"
#include "model/config.h"
#include "model/frames.h"

/*
 * Each of these is two events in a row, first the sent and then the received. So the event for a
 * direction is EVENT_BYTES + direction. WORDS counts bytes in fours, and FLITS in eights.
 */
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

#define BYTES_PER_WORD 4
#define BYTES_PER_FLIT 8

/*
 * What steering rules can tell packets apart by, beside their opcodes. Native InfiniBand has no IP
 * header, and so is like RoCE v1.
 */
enum network_header { NETWORK_ROCE_V1, NETWORK_IP4, NETWORK_IP6, NETWORK_HEADERS };
enum congestion_mark { MARK_NONE, MARK_CE, CONGESTION_MARKS };
#define OPCODES 256
#define PAUSE_RATES 13 /* see model/packets_pause.c */

/* All that a file of packets does to a port. It holds no pointers, so it can go over a socket. */
struct packet_summary {
	uint64_t roce, infiniband, pauses, passed_over; /* how many frames were each, or none */
	uint64_t events[EVENT_COUNT];
	struct packet_class {
		uint64_t count, bytes;
	} classes[NETWORK_HEADERS][CONGESTION_MARKS][OPCODES];
	uint64_t frames[FRAME_COUNTS];
	struct pause_counts pause_counts; /* without their time, which depends on the link's rate */
	uint64_t paused_nanoseconds[PAUSE_RATES][PAUSE_CLASSES];
};

#endif
