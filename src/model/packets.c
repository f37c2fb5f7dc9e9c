/*
 * RoCE packets. Lengths come from the IP header, since a capture may be cut short or include the
 * frame check sequence. A packet's bytes are those from the destination MAC through the ICRC.
 */
#include "model/packets.h"

#define ETHERNET_HEADER 14
#define ROCE_PORT 4791
#define BTH_SIZE 12
#define PSN_MASK 0xffffff
#define PSN_HALF 0x800000
#define OPCODE_UNSEEN 0xff

enum {
	TYPE_IP4 = 0x0800,
	TYPE_IP6 = 0x86dd,
	TYPE_ROCE_V1 = 0x8915,
	TYPE_VLAN = 0x8100,
	TYPE_QINQ = 0x88a8
};
enum { TRANSPORT_RC, TRANSPORT_UC, TRANSPORT_RD, TRANSPORT_UD, TRANSPORT_CNP, TRANSPORT_XRC };

struct packet {
	const uint8_t *at, *end; /* what is left of the captured bytes */
	size_t link_bytes, ip_bytes;
	unsigned int version; /* 0, 1 or 2, for none, IPv4 and IPv6 */
	bool ce, multicast;
	uint64_t destination;
};

static uint32_t be(const uint8_t *bytes, int count)
{
	uint32_t value = 0;

	for (int i = 0; i < count; i++)
		value = value << 8 | bytes[i];
	return value;
}

static bool has(const struct packet *packet, size_t bytes)
{
	return (size_t)(packet->end - packet->at) >= bytes;
}

/* Returns the EtherType, or 0. */
static uint32_t pass_link(struct packet *packet, enum framing framing)
{
	static const struct {
		uint8_t size, type, kind; /* the header's size, and two offsets in it */
	} headers[] = {
		[FRAMING_ETHERNET] = { 14, 12, 0 },
		[FRAMING_COOKED] = { 16, 14, 1 },
		[FRAMING_COOKED_V2] = { 20, 0, 10 },
	};
	uint32_t type, kind;

	packet->link_bytes = ETHERNET_HEADER;
	if (framing == FRAMING_IP)
		return !has(packet, 1) ? 0 : packet->at[0] >> 4 == 6 ? TYPE_IP6 : TYPE_IP4;
	if (!has(packet, headers[framing].size))
		return 0;
	type = be(packet->at + headers[framing].type, 2);
	kind = packet->at[headers[framing].kind];
	packet->multicast = framing == FRAMING_ETHERNET ? kind & 1 : kind == 1 || kind == 2;
	packet->at += headers[framing].size;
	for (; (type == TYPE_VLAN || type == TYPE_QINQ) && has(packet, 4); packet->at += 4) {
		type = be(packet->at + 2, 2);
		packet->link_bytes += 4;
	}
	return type;
}

static bool pass_ip4(struct packet *packet)
{
	const uint8_t *ip = packet->at;
	size_t header = has(packet, 20) ? (ip[0] & 0xfU) * 4 : 0;

	/* A fragment is not RoCE. */
	if (header < 20 || !has(packet, header) || ip[0] >> 4 != 4 || ip[9] != 17 ||
	    (be(ip + 6, 2) & 0x3fff))
		return false;
	packet->version = 1;
	packet->ce = (ip[1] & 3) == 3;
	packet->ip_bytes = be(ip + 2, 2);
	packet->destination = be(ip + 16, 4);
	packet->at += header;
	return true;
}

/* RoCE v1's global route header has the layout of IPv6's, but no ECN. */
static bool pass_ip6(struct packet *packet, bool roce_v1)
{
	const uint8_t *ip = packet->at;

	if (!has(packet, 40) || (!roce_v1 && (ip[0] >> 4 != 6 || ip[6] != 17)))
		return false;
	packet->version = roce_v1 ? 0 : 2;
	packet->ce = !roce_v1 && (ip[1] >> 4 & 3) == 3;
	packet->ip_bytes = 40 + be(ip + 4, 2);
	for (int i = 24; i < 40; i += 4)
		packet->destination = packet->destination * 0x100000001b3 + be(ip + i, 4);
	packet->at += 40;
	return true;
}

/* Moves to the base transport header. False if this is not RoCE, or is cut too short to tell. */
static bool reach_transport(struct packet *packet, enum framing framing)
{
	uint32_t type = pass_link(packet, framing);

	if (type == TYPE_ROCE_V1)
		return pass_ip6(packet, true);
	if (!(type == TYPE_IP4 ? pass_ip4(packet) : type == TYPE_IP6 && pass_ip6(packet, false)) ||
	    !has(packet, 4) || be(packet->at + 2, 2) != ROCE_PORT)
		return false;
	packet->at += has(packet, 8) ? 8 : packet->end - packet->at;
	return true;
}

/* When more queue pairs fall in a set than it has ways, the one that was new longest ago goes. */
static struct sequence *sequence_of(struct classifier *classifier, const struct packet *packet,
				    uint32_t psn)
{
	uint64_t key =
		(packet->destination << 24 ^ packet->destination >> 40 ^ be(packet->at + 5, 3)) |
		UINT64_C(1) << 63;
	struct sequence *set = classifier->flows[(key * 0x9e3779b97f4a7c15 >> 40) % FLOW_SETS];

	for (int way = 0; way < FLOW_WAYS; way++)
		if (set[way].key == key)
			return &set[way];
	memmove(set + 1, set, (FLOW_WAYS - 1) * sizeof(*set));
	set[0] = (struct sequence){ key, psn, psn, 0 };
	return &set[0];
}

/* A READ uses a PSN for each response packet, and a capture does not tell the path's MTU. */
static void skip_read_responses(struct sequence *sequence, uint32_t psn)
{
	for (uint32_t mtu = 256; mtu <= 4096; mtu *= 2) {
		uint32_t after = (sequence->next + (sequence->read_length - 1) / mtu) & PSN_MASK;

		if (after != psn)
			continue;
		if (sequence->expected == sequence->next)
			sequence->expected = psn;
		sequence->next = psn;
		return;
	}
}

/* A gap counts once, however many packets follow it, and their retransmission is no duplicate. */
static void follow_sequence(struct classifier *classifier, const struct packet *packet,
			    uint32_t read_length)
{
	uint32_t psn = be(packet->at + 9, 3), after = (psn + 1) & PSN_MASK;
	struct sequence *sequence = sequence_of(classifier, packet, psn);

	if (sequence->read_length)
		skip_read_responses(sequence, psn);
	if (psn == sequence->expected) {
		sequence->expected = after;
	} else if (((psn - sequence->next) & PSN_MASK) >= PSN_HALF) {
		classifier->summary->events[EVENT_DUPLICATE]++;
		return;
	} else if (psn != sequence->next) {
		classifier->summary->events[EVENT_LOSS]++;
	}
	sequence->next = after;
	sequence->read_length = read_length;
}

enum { STARTS = 0x40, REQUEST = 0x80, AETH = 0x100, EVENT_BITS = 0x3f };

/* By the low five bits of an opcode. A request counts once, on its First or Only packet. */
static const uint16_t operations[32] = {
	[0x00] = REQUEST | STARTS | EVENT_SEND,
	[0x01] = REQUEST,
	[0x02] = REQUEST,
	[0x03] = REQUEST,
	[0x04] = REQUEST | STARTS | EVENT_SEND,
	[0x05] = REQUEST | STARTS | EVENT_SEND,
	[0x06] = REQUEST | STARTS | EVENT_WRITE,
	[0x07] = REQUEST,
	[0x08] = REQUEST,
	[0x09] = REQUEST,
	[0x0a] = REQUEST | STARTS | EVENT_WRITE,
	[0x0b] = REQUEST | STARTS | EVENT_WRITE,
	[0x0c] = REQUEST | STARTS | EVENT_READ,
	[0x0d] = STARTS | EVENT_READ_RESPONSE,
	[0x10] = STARTS | EVENT_READ_RESPONSE,
	[0x11] = AETH,
	[0x13] = REQUEST | STARTS | EVENT_ATOMIC,
	[0x14] = REQUEST | STARTS | EVENT_ATOMIC,
	[0x16] = REQUEST,
	[0x17] = REQUEST | STARTS | EVENT_SEND,
	[0x1c] = REQUEST,
	[0x1d] = REQUEST,
};

static void count_operation(struct classifier *classifier, const struct packet *packet,
			    uint8_t opcode)
{
	uint64_t *events = classifier->summary->events + classifier->direction;
	unsigned int transport = opcode >> 5, operation = operations[opcode & 0x1f];
	size_t reth = BTH_SIZE + (transport == TRANSPORT_XRC ? 4 : 0);
	bool read = operation == (REQUEST | STARTS | EVENT_READ);

	events[EVENT_CNP] += opcode == RDMASIM_OPCODE_CNP;
	if (transport == TRANSPORT_CNP || transport > TRANSPORT_XRC)
		return;
	if (operation & STARTS)
		events[operation & EVENT_BITS]++;
	if ((operation & AETH) && has(packet, BTH_SIZE + 1)) {
		events[EVENT_RNR_NAK] += packet->at[BTH_SIZE] >> 5 == 1;
		events[EVENT_SEQUENCE_NAK] += packet->at[BTH_SIZE] == 0x60;
	}
	if (!(operation & REQUEST) || classifier->direction != RX || transport == TRANSPORT_UD ||
	    !has(packet, BTH_SIZE))
		return;
	if (read && !has(packet, reth + 16))
		sequence_of(classifier, packet, 0)->key = 0; /* what comes next cannot be known */
	else
		follow_sequence(classifier, packet, read ? be(packet->at + reth + 12, 4) : 0);
}

void classify_frame(struct classifier *classifier, const uint8_t *frame, size_t captured,
		    size_t length)
{
	struct packet packet = { .at = frame, .end = frame + captured };
	struct packet_summary *summary = classifier->summary;
	uint64_t *events = summary->events + classifier->direction;
	uint8_t opcode;
	size_t bytes;

	if (!reach_transport(&packet, classifier->framing)) {
		summary->passed_over++;
		return;
	}
	opcode = has(&packet, 1) ? packet.at[0] : OPCODE_UNSEEN;
	bytes = packet.ip_bytes ? packet.link_bytes + packet.ip_bytes : length;
	summary->roce++;
	summary->classes[packet.version][packet.ce][opcode].count++;
	summary->classes[packet.version][packet.ce][opcode].bytes += bytes;
	events[EVENT_PACKETS]++;
	events[EVENT_BYTES] += bytes;
	events[packet.multicast ? EVENT_MULTICAST : EVENT_UNICAST]++;
	events[EVENT_CE] += packet.ce;
	if (packet.version) {
		events[packet.version == 1 ? EVENT_IP4_PACKETS : EVENT_IP6_PACKETS]++;
		events[packet.version == 1 ? EVENT_IP4_BYTES : EVENT_IP6_BYTES] += packet.ip_bytes;
	}
	count_operation(classifier, &packet, opcode);
}
