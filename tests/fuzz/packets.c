/*
 * Captured frames. The first byte chooses the framing and the direction. Each frame then has a byte
 * for its captured length, and one for how much longer (or, in a damaged file, shorter) it was.
 */
#include "model/packets.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct classifier classifier;
	static struct packet_summary summary;
	struct input input = { data, size };
	uint8_t choice = take_byte(&input);
	uint64_t frames = 0;

	memset(&classifier, 0, sizeof(classifier));
	memset(&summary, 0, sizeof(summary));
	classifier.framing = choice % 8 % FRAMINGS;
	classifier.direction = choice & 8 ? TX : RX;
	classifier.summary = &summary;
	for (; input.left; frames++) {
		size_t captured = take_byte(&input);
		int length = (int)captured + (int8_t)take_byte(&input) * 16;
		AUTO(free) uint8_t *frame = malloc(captured + !captured);

		take_bytes(&input, frame, captured);
		classifier.now += (uint64_t)length * NS_PER_US;
		classify_frame(&classifier, frame, captured, MAX(length, 0));
	}
	REQUIRE(summary.roce + summary.infiniband + summary.pauses + summary.passed_over == frames);
	return 0;
}
