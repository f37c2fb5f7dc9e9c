/* Which frames are RoCE, and what each counts as. */
#include "model/packets.h"

#include "support.h"

#define MACS "020000000001 020000000002 "
#define IP4(tos, fragment, protocol) \
	"45" tos "003c 0000" fragment "40" protocol "0000 c0000201 c0000202 "
#define ADDRESSES "fe800000000000000000000000000001 fe800000000000000000000000000002 "
#define UDP "c000 12b7 0028 0000 "
#define V2 MACS "0800" IP4("00", "4000", "11") UDP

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

/* The frame gets a block of exactly its size, so that a sanitizer sees any read past it. */
static void feed(const char *hex, size_t snap)
{
	AUTO(free) uint8_t *frame = NULL;
	uint8_t bytes[256];
	size_t len = 0;

	for (hex += strspn(hex, " "); *hex && len < snap; hex += 2 + strspn(hex + 2, " "))
		bytes[len++] = strtoul((char[]){ hex[0], hex[1], 0 }, NULL, 16);
	frame = malloc(MAX(len, 1));
	assert_non_null(frame);
	classify_frame(&classifier, memcpy(frame, bytes, len), len, 1500);
}

static void send_request(unsigned int opcode, unsigned int qp, unsigned int psn, const char *rest)
{
	feed(format(V2 "%02x00ffff 00%06x 00%06x %s", opcode, qp, psn, rest), SIZE_MAX);
}

static const struct {
	const char *headers;
	enum framing framing;
	unsigned int bytes; /* 0: not RoCE */
	bool ce, multicast;
} frames[] = {
	{ V2, FRAMING_ETHERNET, 74 },
	{ MACS "0800" IP4("c3", "0000", "11") UDP, FRAMING_ETHERNET, 74, true },
	{ MACS "0800" IP4("c2", "0000", "11") UDP, FRAMING_ETHERNET, 74 },
	{ MACS "88a8 0001 8100 6002 0800" IP4("00", "0000", "11") UDP, FRAMING_ETHERNET, 82 },
	{ MACS "0800 46000040 00000000 40110000 c0000201 c0000202 01010101" UDP, FRAMING_ETHERNET,
	  78 },
	{ MACS "86dd 60300000 0028 1140" ADDRESSES UDP, FRAMING_ETHERNET, 94, true },
	{ MACS "86dd 63000000 0028 1140" ADDRESSES UDP, FRAMING_ETHERNET, 94 },
	{ MACS "8915 60300000 0020 1b40" ADDRESSES, FRAMING_ETHERNET, 86 },
	{ "01005e000001 020000000002 0800" IP4("00", "0000", "11") UDP, FRAMING_ETHERNET, 74, false,
	  true },
	{ "0002 0001 0006 0200000000020000 0800" IP4("03", "0000", "11") UDP, FRAMING_COOKED, 74,
	  true, true },
	{ "0800 0000 00000002 0001 0006 0200000000020000" IP4("00", "0000", "11") UDP,
	  FRAMING_COOKED_V2, 74 },
	{ "60000000 0028 1140" ADDRESSES UDP, FRAMING_IP, 94 },
	{ MACS "0800" IP4("03", "2000", "11") UDP, FRAMING_ETHERNET },
	{ MACS "0800" IP4("03", "0001", "11") UDP, FRAMING_ETHERNET },
	{ MACS "0800" IP4("03", "0000", "06") UDP, FRAMING_ETHERNET },
	{ MACS "0800" IP4("03", "0000", "11") "12b7 c000 0028 0000", FRAMING_ETHERNET },
	{ MACS "0806" IP4("03", "0000", "11") UDP, FRAMING_ETHERNET },
};

static void the_headers_decide_what_is_roce_and_how_long_it_is(void **state)
{
	each_row(row, frames) {
		start(row->framing, RX);
		feed(format("%s 8100ffff 40000118 00000000", row->headers), SIZE_MAX);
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
		const char *frame = format("%s 0c00ffff 00000001 00000000 %032x", row->headers, 9);

		start(row->framing, RX);
		for (size_t snap = 0; snap < 100; snap++)
			feed(frame, snap);
		assert_int_equal(summary.roce + summary.passed_over, 100);
		assert_int_equal(summary.events[EVENT_RX_BYTES], summary.roce * row->bytes);
	}
}

static void a_request_counts_once_on_its_first_or_only_packet(void **state)
{
	start(FRAMING_ETHERNET, TX);
	for (unsigned int opcode = 0; opcode < 0x20; opcode++)
		send_request(opcode, 1, 0, "");
	send_request(0x8a, 1, 0, ""); /* not a WRITE: this transport is for congestion */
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
		send_request(0x11, 1, 0, *syndrome);
	assert_int_equal(summary.events[EVENT_RX_RNR_NAK], 2);
	assert_int_equal(summary.events[EVENT_RX_SEQUENCE_NAK], 1);
}

static void sequence_numbers_show_gaps_and_duplicates(void **state)
{
	static const struct {
		unsigned int count, psns[7], gaps, duplicates;
	} cases[] = {
		{ 4, { 0xfffffe, 0xffffff, 0, 1 }, 0, 0 },
		{ 4, { 1, 3, 4, 5 }, 1, 0 },
		{ 7, { 1, 3, 4, 2, 3, 4, 5 }, 1, 0 },
		{ 4, { 1, 3, 5, 6 }, 2, 0 },
		{ 5, { 1, 2, 1, 2, 3 }, 0, 2 },
		{ 2, { 0x7fffff, 0 }, 0, 1 },
		{ 2, { 0x800000, 0 }, 1, 0 },
	};

	each_row(row, cases) {
		start(FRAMING_ETHERNET, RX);
		for (unsigned int i = 0; i < row->count; i++) {
			send_request(0x0a, 1, row->psns[i], "");
			send_request(0x0a, 2, 500 + i, ""); /* another QP, in order */
			send_request(0x64, 1, 9, ""); /* datagrams have no order */
		}
		assert_int_equal(summary.events[EVENT_LOSS], row->gaps);
		assert_int_equal(summary.events[EVENT_DUPLICATE], row->duplicates);
	}
}

static void a_read_uses_a_number_for_each_response(void **state)
{
	for (unsigned int next = 14; next <= 15; next++) {
		start(FRAMING_ETHERNET, RX);
		send_request(0x0c, 1, 10, format("%032x", 4096));
		send_request(0x0a, 1, next, "");
		assert_int_equal(summary.events[EVENT_LOSS], next == 15);
	}
}

/* clang-format off */
SUITE("packets",
	TEST(the_headers_decide_what_is_roce_and_how_long_it_is),
	TEST(a_frame_cut_anywhere_counts_whole_or_not_at_all),
	TEST(a_request_counts_once_on_its_first_or_only_packet),
	TEST(the_syndrome_tells_the_kind_of_nak),
	TEST(sequence_numbers_show_gaps_and_duplicates),
	TEST(a_read_uses_a_number_for_each_response))
