/*
 * The PSNs of each QP's requests show which packets were lost or repeated. A QP is known by its
 * number and its port's address. Its sequence starts where the connection manager (CM) announces,
 * and without an announcement at its first request.
 */
#include "model/packets_sequences.h"

#include "base/hash.h"

#define QP_BITS 24
#define PSN_MASK 0xffffff
#define PSN_HALF_RANGE 0x800000
#define PATH_MTU_MIN 256
#define PATH_MTU_MAX 4096
#define SEQUENCE_KEY_IN_USE (UINT64_C(1) << 63)

/* A CM message is a management datagram for QP 1. Offsets are from the BTH. */
#define GENERAL_SERVICES_QP 1
#define MAD_OFFSET (BTH_SIZE + 8) /* past the datagram's extended transport header */
#define MAD_CLASS_OFFSET (MAD_OFFSET + 1)
#define MAD_ATTRIBUTE_OFFSET (MAD_OFFSET + 16)
#define CM_OFFSET (MAD_OFFSET + 24)
#define CLASS_CM 0x07

enum { CM_CONNECT_REQUEST = 0x10, CM_CONNECT_REPLY = 0x13, CM_DISCONNECT_REQUEST = 0x15 };

/* Offsets of fields. Each end of a connection has an id for it, and a message starts with them. */
enum {
	CM_SENDER_ID = CM_OFFSET,
	CM_RECEIVER_ID = CM_OFFSET + 4,
	REQUEST_QP = CM_OFFSET + 32,
	REQUEST_PSN = CM_OFFSET + 44,
	REPLY_QP = CM_OFFSET + 12,
	REPLY_XRC_QP = CM_OFFSET + 16,
	REPLY_PSN = CM_OFFSET + 20,
	DISCONNECT_QP = CM_OFFSET + 8,
};

/* The key is never 0. */
static uint64_t sequence_key(uint64_t address, uint32_t qp)
{
	uint64_t rotated = (address << QP_BITS) | (address >> (UINT64_WIDTH - QP_BITS));

	return (rotated ^ qp) | SEQUENCE_KEY_IN_USE;
}

static struct sequence *set_of(struct classifier *classifier, uint64_t key)
{
	uint64_t hash = (key * HASH_GOLDEN_RATIO) >> 40; /* The high bits are the best mixed. */

	return classifier->flows[hash % FLOW_SETS];
}

static struct sequence *find_sequence(struct classifier *classifier, uint64_t key)
{
	struct sequence *set = set_of(classifier, key);

	for (int way = 0; way < FLOW_WAYS; way++)
		if (set[way].key == key)
			return &set[way];
	return NULL;
}

/*
 * A QP that is not known yet starts at @psn, and if its set is full, it pushes out the QP that
 * entered the set earliest.
 */
static struct sequence *sequence_of(struct classifier *classifier, uint64_t key, uint32_t psn)
{
	struct sequence *known = find_sequence(classifier, key);
	struct sequence *set = set_of(classifier, key);
	int way = 0;

	if (known)
		return known;
	while (way < FLOW_WAYS - 1 && set[way].key)
		way++;
	memmove(&set[1], &set[0], way * sizeof(*set));
	set[0] = (struct sequence){ .key = key, .expected = psn, .next = psn };
	return &set[0];
}

void sequences_forget(struct classifier *classifier, uint64_t address, uint32_t qp)
{
	struct sequence *sequence = find_sequence(classifier, sequence_key(address, qp));

	if (sequence)
		sequence->key = 0;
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
void sequences_follow(struct classifier *classifier, const struct packet *packet,
		      uint32_t read_length)
{
	uint32_t psn = read_be24(packet->at + BTH_PSN_OFFSET);
	uint32_t following_psn = (psn + 1) & PSN_MASK;
	struct sequence *sequence =
		sequence_of(classifier, sequence_key(packet->destination, packet_qp(packet)), psn);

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

/* Whether the 24-bit field at @offset was captured. */
static bool has_field(const struct packet *packet, size_t offset)
{
	return bytes_left(packet) >= offset + QP_BITS / CHAR_BIT;
}

/* The sender names its own QP, and the PSN that this QP expects first. */
static void start_connection(struct classifier *classifier, const struct packet *packet,
			     size_t qp_offset, size_t psn_offset)
{
	struct sequence *sequence;
	uint32_t qp, psn, id;

	if (!has_field(packet, qp_offset))
		return;
	qp = read_be24(packet->at + qp_offset);
	if (!has_field(packet, psn_offset)) {
		sequences_forget(classifier, packet->source, qp);
		return;
	}
	psn = read_be24(packet->at + psn_offset);
	id = read_be32(packet->at + CM_SENDER_ID);
	sequence = sequence_of(classifier, sequence_key(packet->source, qp), psn);
	/* A message that is sent again, for want of an answer, starts nothing. */
	if (sequence->announced && sequence->connection == id && sequence->first == psn)
		return;
	*sequence = (struct sequence){
		.key = sequence->key,
		.expected = psn,
		.next = psn,
		.announced = true,
		.connection = id,
		.first = psn,
	};
}

/* The sender names the receiver's QP. That QP may have gone on to another connection already. */
static void end_connection(struct classifier *classifier, const struct packet *packet)
{
	struct sequence *sequence;

	if (!has_field(packet, DISCONNECT_QP))
		return;
	sequence = find_sequence(classifier,
				 sequence_key(packet->destination,
					      read_be24(packet->at + DISCONNECT_QP)));
	if (!sequence)
		return;
	if (!sequence->announced || sequence->connection == read_be32(packet->at + CM_RECEIVER_ID))
		sequence->key = 0;
}

void sequences_read_datagram(struct classifier *classifier, const struct packet *packet)
{
	if (packet_qp(packet) != GENERAL_SERVICES_QP || bytes_left(packet) < CM_OFFSET ||
	    packet->at[MAD_CLASS_OFFSET] != CLASS_CM)
		return;
	switch (read_be16(packet->at + MAD_ATTRIBUTE_OFFSET)) {
	case CM_CONNECT_REQUEST:
		start_connection(classifier, packet, REQUEST_QP, REQUEST_PSN);
		break;
	case CM_CONNECT_REPLY:
		/* The target of an XRC connection leaves the usual field 0. */
		if (has_field(packet, REPLY_QP) && read_be24(packet->at + REPLY_QP) == 0)
			start_connection(classifier, packet, REPLY_XRC_QP, REPLY_PSN);
		else
			start_connection(classifier, packet, REPLY_QP, REPLY_PSN);
		break;
	case CM_DISCONNECT_REQUEST:
		end_connection(classifier, packet);
		break;
	default:
		break;
	}
}
