/* Reading the headers of a captured frame, up to its base transport header (BTH). */
#ifndef MODEL_PACKETS_HEADERS_H
#define MODEL_PACKETS_HEADERS_H

#include <limits.h>

#include "model/packets.h"

#define BTH_SIZE 12
#define BTH_QP_OFFSET 5
#define BTH_PSN_OFFSET 9

/* A frame that is being read, and what its headers have said so far. */
struct packet {
	const uint8_t *at; /* the next header */
	const uint8_t *end; /* the end of the captured bytes */
	size_t link_bytes; /* the Ethernet header and the VLAN tags, as they were on the wire */
	size_t network_bytes; /* the IP or route header and everything after it, through the ICRC */
	enum network_header network;
	enum congestion_mark mark;
	bool native; /* it is InfiniBand, and not RoCE */
	bool multicast;
	bool is_mac_control; /* a frame for the link itself, such as a pause */
	unsigned int priority; /* from its VLAN tag, or else its DSCP; on InfiniBand, its SL */
	uint64_t source,
		destination; /* a LID, an IPv4 address, or a hash of an IPv6 one or a GID */
};

/* Moves to the BTH. Returns false if the frame is no RDMA packet, or is cut too short to tell. */
bool packet_read_headers(struct packet *packet, enum framing framing);

static inline uint32_t read_be16(const uint8_t *bytes)
{
	return (bytes[0] << CHAR_BIT) | bytes[1];
}

static inline uint32_t read_be24(const uint8_t *bytes)
{
	return (read_be16(bytes) << CHAR_BIT) | bytes[2];
}

static inline uint32_t read_be32(const uint8_t *bytes)
{
	return (read_be24(bytes) << CHAR_BIT) | bytes[3];
}

static inline size_t bytes_left(const struct packet *packet)
{
	return packet->end - packet->at;
}

/* The QP that the packet is for. The whole BTH must have been captured. */
static inline uint32_t packet_qp(const struct packet *packet)
{
	return read_be24(packet->at + BTH_QP_OFFSET);
}

#endif
