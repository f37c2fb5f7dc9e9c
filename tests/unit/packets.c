/* Which frames carry RDMA, and what each counts as. */
#include "model/packets.h"

#include "support.h"

/* Frames are written in hexadecimal, and spaces between the bytes are ignored. */
#define MACS "020000000001 020000000002 "
#define IP4(tos, fragment, protocol) \
	"45" tos "003c 0000" fragment "40" protocol "0000 c0000201 c0000202 "
#define ADDRESSES "fe800000000000000000000000000001 fe800000000000000000000000000002 "
#define UDP "c000 12b7 0028 0000 "
#define ROCE_V2_HEADERS MACS "0800" IP4("00", "4000", "11") UDP

#define FRAME_LENGTH 1500
#define WHOLE_FRAME SIZE_MAX

enum {
	RC_WRITE_ONLY = 0x0a,
	RC_READ_REQUEST = 0x0c,
	RC_ACKNOWLEDGE = 0x11,
	RC_OPCODES_END = 0x20,
	UD_SEND_ONLY = 0x64,
	CONGESTION_TRANSPORT = 0x80,
};

static struct classifier classifier;
static struct packet_summary summary;

static void start(enum framing framing, enum direction direction)
{
	memset(&classifier, 0, sizeof(classifier));
	memset(&summary, 0, sizeof(summary));
	classifier.framing = framing;
	classifier.direction = direction;
	classifier.summary = &summary;
}

/* Classifies a frame of which at most @captured_max bytes were captured. */
static void feed(const char *hex, size_t captured_max)
{
	AUTO(free) uint8_t *frame = NULL;
	const char *at = hex + strspn(hex, " ");
	uint8_t bytes[256];
	size_t len = 0;

	while (*at && len < captured_max) {
		const char digits[] = { at[0], at[1], '\0' };

		bytes[len++] = strtoul(digits, NULL, 16);
		at += strlen(digits);
		at += strspn(at, " ");
	}

	/* The frame gets a block of exactly its size, so that a sanitizer sees any read past it. */
	frame = malloc(MAX(len, 1));
	assert_non_null(frame);
	memcpy(frame, bytes, len);
	classify_frame(&classifier, frame, len, FRAME_LENGTH);
}

/* Classifies a RoCE v2 packet. @rest is what follows its base transport header. */
static void send_request(unsigned int opcode, unsigned int qp, unsigned int psn, const char *rest)
{
	feed(format(ROCE_V2_HEADERS "%02x00ffff 00%06x 00%06x %s", opcode, qp, psn, rest),
	     WHOLE_FRAME);
}

static const struct {
	const char *headers; /* everything before the base transport header */
	enum framing framing;
	unsigned int bytes; /* the packet's length, or 0 if it is not RoCE */
	bool ce;
	bool multicast;
} frames[] = {
	/* IPv4: plain, with the mark for congestion, and only capable of that mark. */
	{ .headers = ROCE_V2_HEADERS, .framing = FRAMING_ETHERNET, .bytes = 74 },
	{ .headers = MACS "0800" IP4("c3", "0000", "11") UDP,
	  .framing = FRAMING_ETHERNET,
	  .bytes = 74,
	  .ce = true },
	{ .headers = MACS "0800" IP4("c2", "0000", "11") UDP,
	  .framing = FRAMING_ETHERNET,
	  .bytes = 74 },
	/* Two VLAN tags, and an IPv4 option. */
	{ .headers = MACS "88a8 0001 8100 6002 0800" IP4("00", "0000", "11") UDP,
	  .framing = FRAMING_ETHERNET,
	  .bytes = 82 },
	{ .headers = MACS "0800 46000040 00000000 40110000 c0000201 c0000202 01010101" UDP,
	  .framing = FRAMING_ETHERNET,
	  .bytes = 78 },
	/* IPv6 with and without the mark, and RoCE v1, in which the same bits are no mark. */
	{ .headers = MACS "86dd 60300000 0028 1140" ADDRESSES UDP,
	  .framing = FRAMING_ETHERNET,
	  .bytes = 94,
	  .ce = true },
	{ .headers = MACS "86dd 63000000 0028 1140" ADDRESSES UDP,
	  .framing = FRAMING_ETHERNET,
	  .bytes = 94 },
	{ .headers = MACS "8915 60300000 0020 1b40" ADDRESSES,
	  .framing = FRAMING_ETHERNET,
	  .bytes = 86 },
	/* A multicast address. */
	{ .headers = "01005e000001 020000000002 0800" IP4("00", "0000", "11") UDP,
	  .framing = FRAMING_ETHERNET,
	  .bytes = 74,
	  .multicast = true },
	/* The other framings. */
	{ .headers = "0002 0001 0006 0200000000020000 0800" IP4("03", "0000", "11") UDP,
	  .framing = FRAMING_COOKED,
	  .bytes = 74,
	  .ce = true,
	  .multicast = true },
	{ .headers = "0800 0000 00000002 0001 0006 0200000000020000" IP4("00", "0000", "11") UDP,
	  .framing = FRAMING_COOKED_V2,
	  .bytes = 74 },
	{ .headers = "60000000 0028 1140" ADDRESSES UDP, .framing = FRAMING_IP, .bytes = 94 },
	{ .headers = "0000000000000000 0204 0000 0000 0000 0000" ROCE_V2_HEADERS,
	  .framing = FRAMING_ERF,
	  .bytes = 74 },
	/* These are not RoCE: two fragments, TCP, RoCE's port as the source, and ARP. */
	{ .headers = MACS "0800" IP4("03", "2000", "11") UDP, .framing = FRAMING_ETHERNET },
	{ .headers = MACS "0800" IP4("03", "0001", "11") UDP, .framing = FRAMING_ETHERNET },
	{ .headers = MACS "0800" IP4("03", "0000", "06") UDP, .framing = FRAMING_ETHERNET },
	{ .headers = MACS "0800" IP4("03", "0000", "11") "12b7 c000 0028 0000",
	  .framing = FRAMING_ETHERNET },
	{ .headers = MACS "0806" IP4("03", "0000", "11") UDP, .framing = FRAMING_ETHERNET },
};

static void the_headers_decide_what_is_roce_and_how_long_it_is(void **state)
{
	each_row(row, frames) {
		start(row->framing, RX);
		/* The packet is a congestion notification. */
		feed(format("%s 8100ffff 40000118 00000000", row->headers), WHOLE_FRAME);
		assert_int_equal(summary.events[EVENT_RX_BYTES], row->bytes);
		assert_int_equal(summary.roce, row->bytes != 0);
		assert_int_equal(summary.passed_over, row->bytes == 0);
		assert_int_equal(summary.events[EVENT_RX_CNP], summary.roce);
		assert_int_equal(summary.events[EVENT_RX_CE], row->ce);
		assert_int_equal(summary.events[EVENT_RX_MULTICAST], row->multicast);
	}
}

static void a_frame_cut_anywhere_counts_whole_or_not_at_all(void **state)
{
	each_row(row, frames) {
		/* The packet is a READ request, whose headers are read the furthest. */
		const char *frame = format("%s 0c00ffff 00000001 00000000 %032x", row->headers, 9);

		start(row->framing, RX);
		for (size_t captured = 0; captured < 100; captured++)
			feed(frame, captured);
		assert_int_equal(summary.roce + summary.passed_over, 100);
		assert_int_equal(summary.events[EVENT_RX_BYTES], summary.roce * row->bytes);
	}
}

static void a_request_counts_once_on_its_first_or_only_packet(void **state)
{
	start(FRAMING_ETHERNET, TX);
	for (unsigned int opcode = 0; opcode < RC_OPCODES_END; opcode++)
		send_request(opcode, 1, 0, "");
	/* On the transport for congestion notifications, the same low bits are not a WRITE. */
	send_request(CONGESTION_TRANSPORT | RC_WRITE_ONLY, 1, 0, "");
	assert_int_equal(summary.events[EVENT_SEND], 4);
	assert_int_equal(summary.events[EVENT_WRITE], 3);
	assert_int_equal(summary.events[EVENT_READ], 1);
	assert_int_equal(summary.events[EVENT_ATOMIC], 2);
	assert_int_equal(summary.events[EVENT_READ_RESPONSE], 2);
	assert_int_equal(summary.events[EVENT_PACKETS], 33);
	assert_int_equal(summary.events[EVENT_CNP] + summary.events[EVENT_RX_PACKETS], 0);
}

static void the_syndrome_tells_the_kind_of_nak(void **state)
{
	static const char *const syndromes[] = { "00", "1f", "20", "3f", "60", "61" };

	start(FRAMING_ETHERNET, RX);
	each_row(syndrome, syndromes)
		send_request(RC_ACKNOWLEDGE, 1, 0, *syndrome);
	assert_int_equal(summary.events[EVENT_RX_RNR_NAK], 2);
	assert_int_equal(summary.events[EVENT_RX_SEQUENCE_NAK], 1);
}

static void sequence_numbers_show_gaps_and_duplicates(void **state)
{
	static const struct {
		unsigned int count;
		unsigned int psns[7];
		unsigned int gaps;
		unsigned int duplicates;
	} cases[] = {
		{ .count = 4, .psns = { 0xfffffe, 0xffffff, 0, 1 }, .gaps = 0, .duplicates = 0 },
		{ .count = 4, .psns = { 1, 3, 4, 5 }, .gaps = 1, .duplicates = 0 },
		{ .count = 7, .psns = { 1, 3, 4, 2, 3, 4, 5 }, .gaps = 1, .duplicates = 0 },
		{ .count = 4, .psns = { 1, 3, 5, 6 }, .gaps = 2, .duplicates = 0 },
		{ .count = 5, .psns = { 1, 2, 1, 2, 3 }, .gaps = 0, .duplicates = 2 },
		{ .count = 2, .psns = { 0x7fffff, 0 }, .gaps = 0, .duplicates = 1 },
		{ .count = 2, .psns = { 0x800000, 0 }, .gaps = 1, .duplicates = 0 },
	};

	each_row(row, cases) {
		start(FRAMING_ETHERNET, RX);
		for (unsigned int i = 0; i < row->count; i++) {
			send_request(RC_WRITE_ONLY, 1, row->psns[i], "");
			/* These add nothing: another QP is in order, and datagrams have none. */
			send_request(RC_WRITE_ONLY, 2, 500 + i, "");
			send_request(UD_SEND_ONLY, 1, 9, "");
		}
		assert_int_equal(summary.events[EVENT_LOSS], row->gaps);
		assert_int_equal(summary.events[EVENT_DUPLICATE], row->duplicates);
	}
}

static void a_read_uses_a_number_for_each_response(void **state)
{
	/* A response of 4096 bytes takes 4 packets at an MTU of 1024, and 5 packets at no MTU. */
	static const struct {
		unsigned int next_psn;
		unsigned int gaps;
	} cases[] = {
		{ .next_psn = 14, .gaps = 0 },
		{ .next_psn = 15, .gaps = 1 },
	};

	each_row(row, cases) {
		start(FRAMING_ETHERNET, RX);
		send_request(RC_READ_REQUEST, 1, 10, format("%032x", 4096));
		send_request(RC_WRITE_ONLY, 1, row->next_psn, "");
		assert_int_equal(summary.events[EVENT_LOSS], row->gaps);
	}
}

/* A RoCE v2 packet between two hosts, which are known by the last byte of their addresses. */
static const char *between(unsigned int from, unsigned int to, unsigned int opcode, unsigned int qp,
			   unsigned int psn)
{
	return format("%s 0800 4500003c 00004000 40110000 c00002%02x c00002%02x "
		      "%s %02x00ffff 00%06x 00%06x",
		      MACS, from, to, UDP, opcode, qp, psn);
}

static const char *cm_message(unsigned int from, unsigned int to, unsigned int attribute,
			      const char *fields)
{
	return format("%s 80010000 00000001 01070203 %024x %04x0000 00000000 %s",
		      between(from, to, UD_SEND_ONLY, 1, 0), 0, attribute, fields);
}

/* What a step of the next test sends. Each is about QP 0x20 at host 1 or 2. */
enum message { END, DATA, REQUEST, REPLY, XRC_REPLY, CUT_REPLY, DISCONNECT };
struct step {
	enum message message;
	unsigned int host, psn, id;
};

static const char *frame_of(const struct step *step)
{
	unsigned int host = step->host, peer = 3 - host;

	switch (step->message) {
	case REQUEST:
		return cm_message(host, peer, 0x10,
				  format("%08x %056x 00002000 %016x %06x00", step->id, 0, 0,
					 step->psn));
	case REPLY:
		return cm_message(host, peer, 0x13,
				  format("%08x %016x 00002000 00000000 %06x00", step->id, 0,
					 step->psn));
	case XRC_REPLY:
		return cm_message(host, peer, 0x13,
				  format("%08x %016x 00000000 00002000 %06x00", step->id, 0,
					 step->psn));
	case CUT_REPLY:
		return cm_message(host, peer, 0x13, format("%08x %016x 00002000", step->id, 0));
	case DISCONNECT:
		return cm_message(peer, host, 0x15, format("00000099 %08x 00002000", step->id));
	default:
		return between(peer, host, RC_WRITE_ONLY, 0x20, step->psn);
	}
}

static void a_new_connection_starts_a_new_sequence(void **state)
{
	static const struct {
		struct step steps[6];
		unsigned int gaps, duplicates;
	} cases[] = {
		/* Each message that names the QP lets its numbers start again. */
		{ .steps = { { DATA, 1, 500 }, { REQUEST, 1, 100, 7 }, { DATA, 1, 100 } } },
		{ .steps = { { DATA, 1, 500 }, { REPLY, 1, 900, 7 }, { DATA, 1, 900 } } },
		{ .steps = { { DATA, 1, 500 }, { XRC_REPLY, 1, 100, 7 }, { DATA, 1, 100 } } },
		{ .steps = { { DATA, 1, 500 }, { CUT_REPLY, 1, 0, 7 }, { DATA, 1, 100 } } },
		{ .steps = { { DATA, 1, 500 }, { DISCONNECT, 1, 0, 7 }, { DATA, 1, 100 } } },
		{ .steps = { { REPLY, 1, 5, 7 },
			     { DATA, 1, 5 },
			     { DISCONNECT, 1, 0, 7 },
			     { DATA, 1, 0 } } },
		{ .steps = { { REPLY, 1, 0, 7 },
			     { DATA, 1, 0 },
			     { REPLY, 1, 0, 8 },
			     { DATA, 1, 0 } } },
		/* Both ends use the same QP number. */
		{ .steps = { { REQUEST, 1, 10, 7 },
			     { REPLY, 2, 90, 8 },
			     { DATA, 2, 90 },
			     { DATA, 1, 10 } } },
		{ .steps = { { DATA, 1, 500 }, { REPLY, 2, 100, 7 }, { DATA, 1, 100 } },
		  .duplicates = 1 },
		{ .steps = { { DATA, 1, 500 }, { DISCONNECT, 2, 0, 7 }, { DATA, 1, 100 } },
		  .duplicates = 1 },
		/* The first packet of a connection is lost. */
		{ .steps = { { REPLY, 1, 100, 7 }, { DATA, 1, 101 } }, .gaps = 1 },
		/* A message is repeated, or belongs to an earlier connection. */
		{ .steps = { { REPLY, 1, 5, 7 },
			     { DATA, 1, 5 },
			     { REPLY, 1, 5, 7 },
			     { DATA, 1, 6 } } },
		{ .steps = { { REPLY, 1, 5, 8 },
			     { DATA, 1, 5 },
			     { DISCONNECT, 1, 0, 7 },
			     { DATA, 1, 5 } },
		  .duplicates = 1 },
	};

	each_row(row, cases) {
		start(FRAMING_ETHERNET, RX);
		for (const struct step *step = row->steps; step->message != END; step++)
			feed(frame_of(step), WHOLE_FRAME);
		assert_int_equal(summary.events[EVENT_LOSS], row->gaps);
		assert_int_equal(summary.events[EVENT_DUPLICATE], row->duplicates);
	}
}

#define ERF(type) "0000000000000000" type "04 0000 0000 0000 "
#define LRH(next, destination) "000" next destination "0019 0004 " /* of 25 words */

static void native_infiniband_counts_from_its_local_route_header(void **state)
{
	static const struct {
		const char *headers;
		enum framing framing;
		bool counts, multicast;
	} cases[] = {
		{ LRH("2", "0001"), FRAMING_INFINIBAND, .counts = true },
		{ ERF("15") LRH("2", "ffff"), FRAMING_ERF, .counts = true },
		{ ERF("15") LRH("3", "c000") "60300000 0020 1b40" ADDRESSES, FRAMING_ERF,
		  .counts = true, .multicast = true },
		/* Two extensions follow the record's header. */
		{ ERF("95") "9000000000000000 1100000000000000" LRH("2", "0001"), FRAMING_ERF,
		  .counts = true },
		/* A raw packet has no transport header, nor has one of the link's flow control. */
		{ ERF("15") LRH("0", "0001"), FRAMING_ERF, .counts = false },
		{ ERF("19") LRH("2", "0001"), FRAMING_ERF, .counts = false },
	};

	each_row(row, cases) {
		const char *frame = format("%s 0a00ffff 00000118 00000000", row->headers);

		start(row->framing, RX);
		feed(frame, WHOLE_FRAME);
		assert_int_equal(summary.infiniband, row->counts);
		assert_int_equal(summary.events[EVENT_RX_WRITE], row->counts);
		assert_int_equal(summary.events[EVENT_RX_MULTICAST], row->multicast);
		for (size_t captured = 0; captured < 99; captured++)
			feed(frame, captured);
		assert_int_equal(summary.infiniband + summary.passed_over, 100);
		assert_int_equal(summary.events[EVENT_RX_BYTES], summary.infiniband * 100);
		assert_int_equal(summary.events[EVENT_RX_CE], 0);
	}
}

/* clang-format off */
SUITE("packets",
	TEST(the_headers_decide_what_is_roce_and_how_long_it_is),
	TEST(a_frame_cut_anywhere_counts_whole_or_not_at_all),
	TEST(a_request_counts_once_on_its_first_or_only_packet),
	TEST(the_syndrome_tells_the_kind_of_nak),
	TEST(sequence_numbers_show_gaps_and_duplicates),
	TEST(a_read_uses_a_number_for_each_response),
	TEST(a_new_connection_starts_a_new_sequence),
	TEST(native_infiniband_counts_from_its_local_route_header))
