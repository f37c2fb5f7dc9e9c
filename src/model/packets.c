/*
 * What each RDMA packet of a capture counts as. That depends on InfiniBand's base transport header
 * (BTH), which has the opcode, the queue pair (QP) and the packet sequence number (PSN).
 */
#include "model/packets.h"

#include "model/packets_headers.h"
#include "model/packets_pause.h"
#include "model/packets_sequences.h"

/* On an XRC transport, this extended header comes directly after the BTH. */
#define XRCETH_SIZE 4

/* The RDMA extended transport header, in which a READ request says how many bytes it wants. */
#define RETH_SIZE 16
#define RETH_LENGTH_OFFSET 12

/* An acknowledgement has a one-byte syndrome after the BTH. Its top three bits are its kind. */
#define SYNDROME_KIND_MASK 0xe0
#define SYNDROME_KIND_RNR_NAK 0x20
#define SYNDROME_SEQUENCE_NAK 0x60

/* An opcode has the transport in its top three bits, and the operation in its low five bits. */
#define OPERATION_BITS 5
#define OPERATION_COUNT (1 << OPERATION_BITS)
#define OPCODE_NOT_CAPTURED 0xff

enum bth_transport {
	TRANSPORT_RC,
	TRANSPORT_UC,
	TRANSPORT_RD,
	TRANSPORT_UD,
	TRANSPORT_CNP,
	TRANSPORT_XRC,
};

enum bth_operation {
	BTH_SEND_FIRST = 0x00,
	BTH_SEND_MIDDLE = 0x01,
	BTH_SEND_LAST = 0x02,
	BTH_SEND_LAST_IMMEDIATE = 0x03,
	BTH_SEND_ONLY = 0x04,
	BTH_SEND_ONLY_IMMEDIATE = 0x05,
	BTH_WRITE_FIRST = 0x06,
	BTH_WRITE_MIDDLE = 0x07,
	BTH_WRITE_LAST = 0x08,
	BTH_WRITE_LAST_IMMEDIATE = 0x09,
	BTH_WRITE_ONLY = 0x0a,
	BTH_WRITE_ONLY_IMMEDIATE = 0x0b,
	BTH_READ_REQUEST = 0x0c,
	BTH_READ_RESPONSE_FIRST = 0x0d,
	BTH_READ_RESPONSE_ONLY = 0x10,
	BTH_ACKNOWLEDGE = 0x11,
	BTH_COMPARE_SWAP = 0x13,
	BTH_FETCH_ADD = 0x14,
	BTH_SEND_LAST_INVALIDATE = 0x16,
	BTH_SEND_ONLY_INVALIDATE = 0x17,
	BTH_FLUSH = 0x1c,
	BTH_ATOMIC_WRITE = 0x1d,
};

/* A message of several packets counts once, on its First packet. */
static const struct operation_rule {
	bool request; /* the packet takes a PSN in the sequence of its QP's requests */
	bool counts; /* the packet starts a message, which counts as @event */
	enum event event;
} operation_rules[OPERATION_COUNT] = {
	[BTH_SEND_FIRST] = { .request = true, .counts = true, .event = EVENT_SEND },
	[BTH_SEND_MIDDLE] = { .request = true },
	[BTH_SEND_LAST] = { .request = true },
	[BTH_SEND_LAST_IMMEDIATE] = { .request = true },
	[BTH_SEND_ONLY] = { .request = true, .counts = true, .event = EVENT_SEND },
	[BTH_SEND_ONLY_IMMEDIATE] = { .request = true, .counts = true, .event = EVENT_SEND },
	[BTH_WRITE_FIRST] = { .request = true, .counts = true, .event = EVENT_WRITE },
	[BTH_WRITE_MIDDLE] = { .request = true },
	[BTH_WRITE_LAST] = { .request = true },
	[BTH_WRITE_LAST_IMMEDIATE] = { .request = true },
	[BTH_WRITE_ONLY] = { .request = true, .counts = true, .event = EVENT_WRITE },
	[BTH_WRITE_ONLY_IMMEDIATE] = { .request = true, .counts = true, .event = EVENT_WRITE },
	[BTH_READ_REQUEST] = { .request = true, .counts = true, .event = EVENT_READ },
	[BTH_READ_RESPONSE_FIRST] = { .counts = true, .event = EVENT_READ_RESPONSE },
	[BTH_READ_RESPONSE_ONLY] = { .counts = true, .event = EVENT_READ_RESPONSE },
	[BTH_COMPARE_SWAP] = { .request = true, .counts = true, .event = EVENT_ATOMIC },
	[BTH_FETCH_ADD] = { .request = true, .counts = true, .event = EVENT_ATOMIC },
	[BTH_SEND_LAST_INVALIDATE] = { .request = true },
	[BTH_SEND_ONLY_INVALIDATE] = { .request = true, .counts = true, .event = EVENT_SEND },
	[BTH_FLUSH] = { .request = true },
	[BTH_ATOMIC_WRITE] = { .request = true },
};

/* Checks the PSN of a request that the port has received. */
static void follow_request(struct classifier *classifier, const struct packet *packet,
			   enum bth_transport transport, enum bth_operation operation)
{
	size_t reth_offset = BTH_SIZE;
	uint32_t read_length = 0;

	if (bytes_left(packet) < BTH_SIZE)
		return;
	/* Datagrams have no order, but some of them make and end connections. */
	if (transport == TRANSPORT_UD) {
		if (operation == BTH_SEND_ONLY)
			sequences_read_datagram(classifier, packet);
		return;
	}
	if (operation == BTH_READ_REQUEST) {
		if (transport == TRANSPORT_XRC)
			reth_offset += XRCETH_SIZE;
		if (bytes_left(packet) < reth_offset + RETH_SIZE) {
			/* Without the READ's length the next PSN is unknown. */
			sequences_forget(classifier, packet->destination, packet_qp(packet));
			return;
		}
		read_length = read_be32(packet->at + reth_offset + RETH_LENGTH_OFFSET);
	}
	sequences_follow(classifier, packet, read_length);
}

/* Adds to an event that has two directions. @event is the first of its pair in enum event. */
static void count_event(struct classifier *classifier, enum event event, uint64_t amount)
{
	classifier->summary->events[event + classifier->direction] += amount;
}

static void count_acknowledgement(struct classifier *classifier, const struct packet *packet)
{
	uint8_t syndrome;

	if (bytes_left(packet) <= BTH_SIZE)
		return;
	syndrome = packet->at[BTH_SIZE];
	if ((syndrome & SYNDROME_KIND_MASK) == SYNDROME_KIND_RNR_NAK)
		count_event(classifier, EVENT_RNR_NAK, 1);
	else if (syndrome == SYNDROME_SEQUENCE_NAK)
		count_event(classifier, EVENT_SEQUENCE_NAK, 1);
}

/* Counts the events that depend on the opcode. */
static void count_operation(struct classifier *classifier, const struct packet *packet,
			    uint8_t opcode)
{
	enum bth_transport transport = opcode >> OPERATION_BITS;
	enum bth_operation operation = opcode % OPERATION_COUNT;
	const struct operation_rule *rule = &operation_rules[operation];

	if (opcode == RDMASIM_OPCODE_CNP && !packet->native)
		count_event(classifier, EVENT_CNP, 1);
	if (transport == TRANSPORT_CNP || transport > TRANSPORT_XRC)
		return;

	if (rule->counts)
		count_event(classifier, rule->event, 1);
	if (operation == BTH_ACKNOWLEDGE)
		count_acknowledgement(classifier, packet);
	if (rule->request && classifier->direction == RX)
		follow_request(classifier, packet, transport, operation);
}

/* Counts the events that every packet causes, whatever its opcode. */
static void count_packet(struct classifier *classifier, const struct packet *packet, size_t bytes)
{
	const struct frame_run run = {
		.count = 1,
		.bytes = bytes,
		.size = bytes,
		.priority = packet->priority,
		.multicast = packet->multicast,
	};

	frames_count_run(classifier->summary->frames, &run);
	count_event(classifier, EVENT_PACKETS, 1);
	count_event(classifier, EVENT_BYTES, bytes);
	if (packet->multicast)
		count_event(classifier, EVENT_MULTICAST, 1);
	else
		count_event(classifier, EVENT_UNICAST, 1);
	if (packet->mark == MARK_CE)
		count_event(classifier, EVENT_CE, 1);

	if (packet->network == NETWORK_IP4) {
		count_event(classifier, EVENT_IP4_PACKETS, 1);
		count_event(classifier, EVENT_IP4_BYTES, packet->network_bytes);
	} else if (packet->network == NETWORK_IP6) {
		count_event(classifier, EVENT_IP6_PACKETS, 1);
		count_event(classifier, EVENT_IP6_BYTES, packet->network_bytes);
	}
}

void classify_frame(struct classifier *classifier, const uint8_t *frame, size_t captured,
		    size_t length)
{
	struct packet packet = { .at = frame, .end = frame + captured };
	struct packet_summary *summary = classifier->summary;
	uint8_t opcode = OPCODE_NOT_CAPTURED;
	size_t bytes = length;

	if (!packet_read_headers(&packet, classifier->framing)) {
		if (packet.is_mac_control && pause_count_frame(classifier, &packet))
			summary->pauses++;
		else
			summary->passed_over++;
		return;
	}
	if (bytes_left(&packet) > 0)
		opcode = packet.at[0];
	/* The frame's length is used only if its headers give none. */
	if (packet.network_bytes > 0)
		bytes = packet.link_bytes + packet.network_bytes;

	if (packet.native)
		summary->infiniband++;
	else
		summary->roce++;
	summary->classes[packet.network][packet.mark][opcode].count++;
	summary->classes[packet.network][packet.mark][opcode].bytes += bytes;
	count_packet(classifier, &packet, bytes);
	count_operation(classifier, &packet, opcode);
}
