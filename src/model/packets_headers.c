/*
 * A frame's headers are read from the outside in. A packet's bytes are those from the destination
 * MAC address, or on InfiniBand from the local route header, through the ICRC. Their number comes
 * from the headers, since a capture may be cut short or may include the link's own checksum.
 */
#include "model/packets_headers.h"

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
#define VLAN_PRIORITY_SHIFT 5 /* in the tag's first byte */
#define DSCP_PRIORITY_SHIFT 5 /* in the traffic class: eight DSCP values share a priority */
#define ROCE_V2_UDP_PORT 4791

/* A record of Endace's extensible record format (ERF). Extensions may follow its header. */
#define ERF_HEADER_SIZE 16
#define ERF_TYPE_OFFSET 8
#define ERF_EXTENSION_SIZE 8
#define ERF_EXTENSION_FOLLOWS 0x80 /* in the type, and in the first byte of each extension */
#define ERF_TYPE_ETHERNET 2
#define ERF_TYPE_INFINIBAND 21
#define ERF_ETHERNET_PADDING 2

/* InfiniBand's local route header (LRH). */
#define LRH_SIZE 8
#define LRH_NEXT_OFFSET 1
#define LRH_SERVICE_LEVEL_SHIFT 4 /* in the same byte */
#define LRH_NEXT_MASK 0x03
#define LRH_NEXT_BTH 2
#define LRH_NEXT_GLOBAL_ROUTE 3
#define LRH_DESTINATION_OFFSET 2
#define LRH_WORDS_OFFSET 4
#define LRH_WORDS_MASK 0x07ff
#define LRH_SOURCE_OFFSET 6
#define LID_FIRST_MULTICAST 0xc000
#define LID_PERMISSIVE 0xffff

/* The version is the high half of the first byte, in both IPv4 and IPv6. */
static unsigned int ip_version(const uint8_t *ip)
{
	return ip[0] >> 4;
}

static bool has_vlan_tag(const struct packet *packet)
{
	return packet->link_bytes > ETH_HLEN;
}

static void read_traffic_class(struct packet *packet, uint8_t traffic_class)
{
	packet->mark = IPTOS_ECN(traffic_class) == IPTOS_ECN_CE ? MARK_CE : MARK_NONE;
	if (!has_vlan_tag(packet))
		packet->priority = traffic_class >> DSCP_PRIORITY_SHIFT;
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
		if (!has_vlan_tag(packet))
			packet->priority = packet->at[0] >> VLAN_PRIORITY_SHIFT;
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
	read_traffic_class(packet, ip[offsetof(struct iphdr, tos)]);
	packet->network_bytes = read_be16(ip + offsetof(struct iphdr, tot_len));
	packet->source = read_be32(ip + offsetof(struct iphdr, saddr));
	packet->destination = read_be32(ip + offsetof(struct iphdr, daddr));
	packet->at += header_size;
	return true;
}

static uint64_t hash_address(const uint8_t *address)
{
	uint64_t hash = 0;

	for (size_t i = 0; i < sizeof(struct in6_addr); i += sizeof(uint32_t))
		hash = hash * HASH_FNV_PRIME + read_be32(address + i);
	return hash;
}

/* Moves past a global route header, which has the layout of IPv6's header but no ECN. */
static bool read_route_header(struct packet *packet)
{
	const uint8_t *header = packet->at;
	const size_t size = sizeof(struct ip6_hdr);

	if (bytes_left(packet) < size)
		return false;
	packet->network_bytes = size + read_be16(header + offsetof(struct ip6_hdr, ip6_plen));
	packet->source = hash_address(header + offsetof(struct ip6_hdr, ip6_src));
	packet->destination = hash_address(header + offsetof(struct ip6_hdr, ip6_dst));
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
	read_traffic_class(packet, read_be16(ip) >> 4);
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

static bool read_roce_headers(struct packet *packet, enum framing framing)
{
	uint32_t ethertype;

	packet->link_bytes = ETH_HLEN;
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
	case ETH_P_PAUSE:
		packet->is_mac_control = true;
		return false;
	default:
		return false;
	}
}

static bool skip(struct packet *packet, size_t bytes)
{
	if (bytes_left(packet) < bytes)
		return false;
	packet->at += bytes;
	return true;
}

/* Ports are told apart by their LIDs, because only some packets have a global route header. */
static bool read_infiniband_headers(struct packet *packet)
{
	const uint8_t *lrh = packet->at;
	unsigned int next;

	if (!skip(packet, LRH_SIZE))
		return false;
	next = lrh[LRH_NEXT_OFFSET] & LRH_NEXT_MASK;
	packet->native = true;
	packet->priority = (lrh[LRH_NEXT_OFFSET] >> LRH_SERVICE_LEVEL_SHIFT) % PRIORITIES;
	packet->network = NETWORK_ROCE_V1;
	packet->source = read_be16(lrh + LRH_SOURCE_OFFSET);
	packet->destination = read_be16(lrh + LRH_DESTINATION_OFFSET);
	packet->multicast = packet->destination >= LID_FIRST_MULTICAST &&
		packet->destination != LID_PERMISSIVE;
	packet->network_bytes =
		(size_t)(read_be16(lrh + LRH_WORDS_OFFSET) & LRH_WORDS_MASK) * BYTES_PER_WORD;
	if (!packet->network_bytes)
		return false;
	if (next == LRH_NEXT_GLOBAL_ROUTE)
		return skip(packet, sizeof(struct ip6_hdr));
	return next == LRH_NEXT_BTH;
}

static bool read_erf_record(struct packet *packet)
{
	const uint8_t *header = packet->at;
	bool extension_follows;

	if (!skip(packet, ERF_HEADER_SIZE))
		return false;
	extension_follows = header[ERF_TYPE_OFFSET] & ERF_EXTENSION_FOLLOWS;
	while (extension_follows) {
		const uint8_t *extension = packet->at;

		if (!skip(packet, ERF_EXTENSION_SIZE))
			return false;
		extension_follows = extension[0] & ERF_EXTENSION_FOLLOWS;
	}
	switch (header[ERF_TYPE_OFFSET] & ~ERF_EXTENSION_FOLLOWS) {
	case ERF_TYPE_INFINIBAND:
		return read_infiniband_headers(packet);
	case ERF_TYPE_ETHERNET:
		return skip(packet, ERF_ETHERNET_PADDING) &&
			read_roce_headers(packet, FRAMING_ETHERNET);
	default:
		return false;
	}
}

bool packet_read_headers(struct packet *packet, enum framing framing)
{
	if (framing == FRAMING_ERF)
		return read_erf_record(packet);
	if (framing == FRAMING_INFINIBAND)
		return read_infiniband_headers(packet);
	return read_roce_headers(packet, framing);
}
