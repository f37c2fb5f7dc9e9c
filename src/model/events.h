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

/* These happen only to the queue pairs of programs. A flush is an error too. */
#define QP_EVENTS(X) \
	X(RX_WRITE_IMMEDIATE, rx_write_immediate) \
	X(NO_BUFFER, no_buffer) \
	X(ACK_TIMEOUT, ack_timeout) \
	X(RETRIES_EXCEEDED, retries_exceeded) \
	X(RNR_RETRIES_EXCEEDED, rnr_retries_exceeded) \
	X(SEND_ERROR, send_error) \
	X(SEND_FLUSH, send_flush) \
	X(RECEIVE_ERROR, receive_error) \
	X(RECEIVE_FLUSH, receive_flush) \
	X(RECEIVE_TOO_LONG, receive_too_long) \
	X(TX_ACCESS_NAK, tx_access_nak) \
	X(RX_ACCESS_NAK, rx_access_nak) \
	X(RX_INVALID_NAK, rx_invalid_nak)
/* clang-format on */

#define EVENT_PAIR(upper, lower) EVENT_##upper, EVENT_RX_##upper,
#define EVENT_ALONE(upper, lower) EVENT_##upper,
enum event {
	PACKET_EVENTS(EVENT_PAIR) /* */
	EVENT_LOSS,
	EVENT_DUPLICATE,
	EVENT_LINK_DOWN,
	EVENT_LINK_UP,
	QP_EVENTS(EVENT_ALONE) /* */
	EVENT_COUNT
};
#undef EVENT_ALONE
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
