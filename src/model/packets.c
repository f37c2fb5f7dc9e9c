/*
 * Classifying RoCE packets. A frame's headers are read from the outside in, up to InfiniBand's base
 * transport header (BTH), which has the opcode, the queue pair (QP) and the packet sequence number
 * (PSN). The PSNs of each QP's requests show which packets were lost or repeated.
 *
 * A packet's bytes are those from the destination MAC address through the ICRC. Their number comes
 * from the IP header, since a capture may be cut short or may include the frame check sequence.
 */
#include "model/packets.h"

#include <limits.h>
#include <net/ethernet.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <netinet/udp.h>
#include <netpacket/packet.h>

#include "base/hash.h"

#define ETHERTYPE_NONE 0
#define ETHERTYPE_ROCE_V1 0x8915
#define ETHERNET_GROUP_BIT 0x01 /* in the first byte of a multicast or broadcast address */
#define VLAN_TAG_SIZE 4
#define VLAN_TYPE_OFFSET 2
#define ROCE_V2_UDP_PORT 4791

#define BTH_SIZE 12
#define BTH_QP_OFFSET 5
#define BTH_PSN_OFFSET 9
#define QP_BITS 24
#define PSN_MASK 0xffffff
#define PSN_HALF_RANGE 0x800000

/* On an XRC transport, this extended header comes directly after the BTH. */
#define XRCETH_SIZE 4

/* The RDMA extended transport header, in which a READ request says how many bytes it wants. */
#define RETH_SIZE 16
#define RETH_LENGTH_OFFSET 12

/* An acknowledgement has a one-byte syndrome after the BTH. Its top three bits are its kind. */
#define SYNDROME_KIND_MASK 0xe0
#define SYNDROME_KIND_RNR_NAK 0x20
#define SYNDROME_SEQUENCE_NAK 0x60

#define PATH_MTU_MIN 256
#define PATH_MTU_MAX 4096

/* An opcode has the transport in its top three bits, and the operation in its low five bits. */
#define OPERATION_BITS 5
#define OPERATION_COUNT (1 << OPERATION_BITS)
#define OPCODE_NOT_CAPTURED 0xff

#define SEQUENCE_KEY_IN_USE (UINT64_C(1) << 63)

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

/* A frame that is being read, and what its headers have said so far. */
struct packet {
	const uint8_t *at; /* the next header */
	const uint8_t *end; /* the end of the captured bytes */
	size_t link_bytes; /* the Ethernet header and the VLAN tags, as they were on the wire */
	size_t ip_bytes; /* the IP header and everything after it */
	enum network_header network;
	enum congestion_mark mark;
	bool multicast;
	uint64_t destination; /* the IPv4 address, or a hash of the IPv6 address or GID */
};

static uint32_t read_be16(const uint8_t *bytes)
{
	return (bytes[0] << CHAR_BIT) | bytes[1];
}

static uint32_t read_be24(const uint8_t *bytes)
{
	return (read_be16(bytes) << CHAR_BIT) | bytes[2];
}

static uint32_t read_be32(const uint8_t *bytes)
{
	return (read_be24(bytes) << CHAR_BIT) | bytes[3];
}

static size_t bytes_left(const struct packet *packet)
{
	return packet->end - packet->at;
}

/* The version is the high half of the first byte, in both IPv4 and IPv6. */
static unsigned int ip_version(const uint8_t *ip)
{
	return ip[0] >> 4;
}

static enum congestion_mark mark_of(unsigned int traffic_class)
{
	return IPTOS_ECN(traffic_class) == IPTOS_ECN_CE ? MARK_CE : MARK_NONE;
}

/* Moves past the link-layer header and any VLAN tags. Returns the EtherType of what follows. */
static uint32_t read_link_header(struct packet *packet, enum framing framing)
{
	static const struct link_layout {
		uint8_t size;
		uint8_t ethertype_offset;
		/* This byte starts the destination address or, if cooked, is the packet type. */
		uint8_t recipient_offset;
	} layouts[] = {
		[FRAMING_ETHERNET] = { .size = 14, .ethertype_offset = 12, .recipient_offset = 0 },
		[FRAMING_COOKED] = { .size = 16, .ethertype_offset = 14, .recipient_offset = 1 },
		[FRAMING_COOKED_V2] = { .size = 20, .ethertype_offset = 0, .recipient_offset = 10 },
	};
	const struct link_layout *layout = &layouts[framing];
	uint32_t ethertype;
	uint8_t recipient;

	if (bytes_left(packet) < layout->size)
		return ETHERTYPE_NONE;
	ethertype = read_be16(packet->at + layout->ethertype_offset);
	recipient = packet->at[layout->recipient_offset];
	if (framing == FRAMING_ETHERNET)
		packet->multicast = (recipient & ETHERNET_GROUP_BIT) != 0;
	else
		packet->multicast = recipient == PACKET_BROADCAST || recipient == PACKET_MULTICAST;
	packet->at += layout->size;

	while (ethertype == ETH_P_8021Q || ethertype == ETH_P_8021AD) {
		if (bytes_left(packet) < VLAN_TAG_SIZE)
			return ETHERTYPE_NONE;
		ethertype = read_be16(packet->at + VLAN_TYPE_OFFSET);
		packet->at += VLAN_TAG_SIZE;
		packet->link_bytes += VLAN_TAG_SIZE;
	}
	return ethertype;
}

/* Returns the EtherType that a packet without a link-layer header would have had. */
static uint32_t ethertype_of_bare_ip(const struct packet *packet)
{
	if (bytes_left(packet) == 0)
		return ETHERTYPE_NONE;
	return ip_version(packet->at) == 6 ? ETH_P_IPV6 : ETH_P_IP;
}

/* Moves past an IPv4 header. Returns whether a UDP header follows. */
static bool read_ip4_header(struct packet *packet)
{
	const uint8_t *ip = packet->at;
	size_t header_size;

	if (bytes_left(packet) < sizeof(struct iphdr))
		return false;
	/* The low half of the first byte is the header's length, in 32-bit words. */
	header_size = (ip[0] & 0x0f) * sizeof(uint32_t);
	if (header_size < sizeof(struct iphdr) || header_size > bytes_left(packet))
		return false;
	if (ip_version(ip) != 4 || ip[offsetof(struct iphdr, protocol)] != IPPROTO_UDP)
		return false;
	/* A fragment is not RoCE. */
	if (read_be16(ip + offsetof(struct iphdr, frag_off)) & (IP_MF | IP_OFFMASK))
		return false;

	packet->network = NETWORK_IP4;
	packet->mark = mark_of(ip[offsetof(struct iphdr, tos)]);
	packet->ip_bytes = read_be16(ip + offsetof(struct iphdr, tot_len));
	packet->destination = read_be32(ip + offsetof(struct iphdr, daddr));
	packet->at += header_size;
	return true;
}

/* Moves past RoCE v1's global route header, which has the layout of IPv6's header but no ECN. */
static bool read_route_header(struct packet *packet)
{
	const uint8_t *header = packet->at;
	const size_t size = sizeof(struct ip6_hdr);

	if (bytes_left(packet) < size)
		return false;
	packet->ip_bytes = size + read_be16(header + offsetof(struct ip6_hdr, ip6_plen));
	for (size_t i = offsetof(struct ip6_hdr, ip6_dst); i < size; i += sizeof(uint32_t))
		packet->destination = packet->destination * HASH_FNV_PRIME + read_be32(header + i);
	packet->at += size;
	return true;
}

/* Moves past an IPv6 header. Returns whether a UDP header follows. */
static bool read_ip6_header(struct packet *packet)
{
	const uint8_t *ip = packet->at;

	if (!read_route_header(packet))
		return false;
	if (ip_version(ip) != 6 || ip[offsetof(struct ip6_hdr, ip6_nxt)] != IPPROTO_UDP)
		return false;
	packet->network = NETWORK_IP6;
	/* The traffic class ends in the high half of the second byte. */
	packet->mark = mark_of(ip[1] >> 4);
	return true;
}

/* Moves past a UDP header, of which only the ports need be captured. Returns whether it is RoCE. */
static bool read_udp_header(struct packet *packet)
{
	const size_t port_offset = offsetof(struct udphdr, dest);

	if (bytes_left(packet) < port_offset + sizeof(uint16_t))
		return false;
	if (read_be16(packet->at + port_offset) != ROCE_V2_UDP_PORT)
		return false;
	packet->at += MIN(sizeof(struct udphdr), bytes_left(packet));
	return true;
}

/* Moves to the BTH. Returns false if the frame is not RoCE, or is cut too short to tell. */
static bool read_up_to_bth(struct packet *packet, enum framing framing)
{
	uint32_t ethertype;

	if (framing == FRAMING_IP)
		ethertype = ethertype_of_bare_ip(packet);
	else
		ethertype = read_link_header(packet, framing);

	switch (ethertype) {
	case ETH_P_IP:
		return read_ip4_header(packet) && read_udp_header(packet);
	case ETH_P_IPV6:
		return read_ip6_header(packet) && read_udp_header(packet);
	case ETHERTYPE_ROCE_V1:
		packet->network = NETWORK_ROCE_V1;
		return read_route_header(packet);
	default:
		return false;
	}
}

/* Identifies the packet's QP, by its number and the destination address. The key is never 0. */
static uint64_t sequence_key(const struct packet *packet)
{
	uint64_t address = packet->destination;
	uint64_t rotated = (address << QP_BITS) | (address >> (UINT64_WIDTH - QP_BITS));

	return (rotated ^ read_be24(packet->at + BTH_QP_OFFSET)) | SEQUENCE_KEY_IN_USE;
}

/*
 * Returns the sequence of the packet's QP. A QP that is not known yet starts at @psn, and if its
 * set is full, it pushes out the QP that entered the set earliest.
 */
static struct sequence *sequence_of(struct classifier *classifier, const struct packet *packet,
				    uint32_t psn)
{
	uint64_t key = sequence_key(packet);
	uint64_t hash = (key * HASH_GOLDEN_RATIO) >> 40; /* The high bits are the best mixed. */
	struct sequence *set = classifier->flows[hash % FLOW_SETS];

	for (int way = 0; way < FLOW_WAYS; way++)
		if (set[way].key == key)
			return &set[way];
	memmove(&set[1], &set[0], (FLOW_WAYS - 1) * sizeof(*set));
	set[0] = (struct sequence){ .key = key, .expected = psn, .next = psn };
	return &set[0];
}

/*
 * A READ uses one PSN for each packet of its response, and a capture does not tell the path's MTU.
 * So the next request is in order if its @psn follows the response at any of the possible MTUs.
 */
static void skip_read_responses(struct sequence *sequence, uint32_t psn)
{
	for (uint32_t mtu = PATH_MTU_MIN; mtu <= PATH_MTU_MAX; mtu *= 2) {
		uint32_t further_packets = (sequence->read_length - 1) / mtu;

		if (((sequence->next + further_packets) & PSN_MASK) != psn)
			continue;
		if (sequence->expected == sequence->next)
			sequence->expected = psn;
		sequence->next = psn;
		return;
	}
}

/* PSNs wrap around, so half of their range counts as lying before @other. */
static bool psn_is_before(uint32_t psn, uint32_t other)
{
	return ((psn - other) & PSN_MASK) >= PSN_HALF_RANGE;
}

/*
 * A gap in the PSNs counts as one loss, however many packets follow it. When the sender goes back
 * and sends everything from the gap again, those packets do not count as duplicates.
 */
static void follow_sequence(struct classifier *classifier, const struct packet *packet,
			    uint32_t read_length)
{
	uint32_t psn = read_be24(packet->at + BTH_PSN_OFFSET);
	uint32_t following_psn = (psn + 1) & PSN_MASK;
	struct sequence *sequence = sequence_of(classifier, packet, psn);

	if (sequence->read_length > 0)
		skip_read_responses(sequence, psn);
	if (psn == sequence->expected) {
		sequence->expected = following_psn;
	} else if (psn_is_before(psn, sequence->next)) {
		classifier->summary->events[EVENT_DUPLICATE]++;
		return;
	} else if (psn != sequence->next) {
		classifier->summary->events[EVENT_LOSS]++;
	}
	sequence->next = following_psn;
	sequence->read_length = read_length;
}

/* Checks the PSN of a request that the port has received. */
static void follow_request(struct classifier *classifier, const struct packet *packet,
			   enum bth_transport transport, enum bth_operation operation)
{
	size_t reth_offset = BTH_SIZE;
	uint32_t read_length = 0;

	/* Datagrams have no order. */
	if (transport == TRANSPORT_UD || bytes_left(packet) < BTH_SIZE)
		return;
	if (operation == BTH_READ_REQUEST) {
		if (transport == TRANSPORT_XRC)
			reth_offset += XRCETH_SIZE;
		if (bytes_left(packet) < reth_offset + RETH_SIZE) {
			/* Without the READ's length the next PSN is unknown, so forget the QP. */
			sequence_of(classifier, packet, 0)->key = 0;
			return;
		}
		read_length = read_be32(packet->at + reth_offset + RETH_LENGTH_OFFSET);
	}
	follow_sequence(classifier, packet, read_length);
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

	if (opcode == RDMASIM_OPCODE_CNP)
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

/* Counts the events that every RoCE packet causes, whatever its opcode. */
static void count_packet(struct classifier *classifier, const struct packet *packet, size_t bytes)
{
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
		count_event(classifier, EVENT_IP4_BYTES, packet->ip_bytes);
	} else if (packet->network == NETWORK_IP6) {
		count_event(classifier, EVENT_IP6_PACKETS, 1);
		count_event(classifier, EVENT_IP6_BYTES, packet->ip_bytes);
	}
}

void classify_frame(struct classifier *classifier, const uint8_t *frame, size_t captured,
		    size_t length)
{
	struct packet packet = { .at = frame, .end = frame + captured, .link_bytes = ETH_HLEN };
	struct packet_summary *summary = classifier->summary;
	uint8_t opcode = OPCODE_NOT_CAPTURED;
	size_t bytes = length;

	if (!read_up_to_bth(&packet, classifier->framing)) {
		summary->passed_over++;
		return;
	}
	if (bytes_left(&packet) > 0)
		opcode = packet.at[0];
	/* The frame's length is used only if the IP header gives none. */
	if (packet.ip_bytes > 0)
		bytes = packet.link_bytes + packet.ip_bytes;

	summary->roce++;
	summary->classes[packet.network][packet.mark][opcode].count++;
	summary->classes[packet.network][packet.mark][opcode].bytes += bytes;
	count_packet(classifier, &packet, bytes);
	count_operation(classifier, &packet, opcode);
}
