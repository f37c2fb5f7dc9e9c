/*
 * Pause frames (IEEE 802.3x) and PFC frames (IEEE 802.1Qbb). Each asks for a pause of a number of
 * quanta, and replaces what the previous frame asked for. A quantum is the time of 512 bits, and a
 * capture is read before its port is known. So the paused time is summed for each of Ethernet's
 * rates.
 */
#include "model/packets_pause.h"

#include "model/link.h"

#define OPCODE_PAUSE 0x0001
#define OPCODE_PFC 0x0101
#define FIELD_SIZE 2 /* of the opcode, of PFC's set of priorities, and of a number of quanta */
#define BITS_PER_QUANTUM 512

static const uint32_t megabit_rates[PAUSE_RATES] = {
	1000, 2500, 5000, 10000, 20000, 25000, 40000, 50000, 56000, 100000, 200000, 400000, 800000,
};

static uint64_t nanoseconds_of(uint32_t quanta, int rate)
{
	return (uint64_t)quanta * BITS_PER_QUANTUM * NS_PER_US / megabit_rates[rate];
}

static void count_request(struct classifier *classifier, int pause_class, uint32_t quanta)
{
	struct packet_summary *summary = classifier->summary;
	struct pause_class *counts = &summary->pause_counts.of[pause_class];
	struct pause_request *previous = &classifier->pauses[pause_class];
	uint64_t since = classifier->now > previous->time ? classifier->now - previous->time : 0;

	if (quanta)
		counts->xoff++;
	else
		counts->xon++;
	if (!quanta && previous->quanta)
		counts->resumes++;

	/* The previous pause was counted in full. What is left of it is taken back. */
	for (int rate = 0; rate < PAUSE_RATES; rate++) {
		uint64_t counted = nanoseconds_of(previous->quanta, rate);

		summary->paused_nanoseconds[rate][pause_class] -= counted - MIN(since, counted);
		summary->paused_nanoseconds[rate][pause_class] += nanoseconds_of(quanta, rate);
	}
	*previous = (struct pause_request){ .time = classifier->now, .quanta = quanta };
}

static bool count_pfc_frame(struct classifier *classifier, const struct packet *packet)
{
	const uint8_t *priorities = packet->at + FIELD_SIZE;

	if (bytes_left(packet) < (size_t)(2 + PRIORITIES) * FIELD_SIZE)
		return false;
	classifier->summary->pause_counts.pfc_frames++;
	for (int priority = 0; priority < PRIORITIES; priority++) {
		const uint8_t *quanta = priorities + (size_t)(1 + priority) * FIELD_SIZE;

		if (read_be16(priorities) & BIT(priority))
			count_request(classifier, priority, read_be16(quanta));
	}
	return true;
}

bool pause_count_frame(struct classifier *classifier, const struct packet *packet)
{
	if (bytes_left(packet) < (size_t)2 * FIELD_SIZE)
		return false;
	if (read_be16(packet->at) == OPCODE_PFC)
		return count_pfc_frame(classifier, packet);
	if (read_be16(packet->at) != OPCODE_PAUSE)
		return false;
	count_request(classifier, WHOLE_LINK, read_be16(packet->at + FIELD_SIZE));
	return true;
}

struct pause_counts pause_counts_at_rate(const struct packet_summary *summary,
					 uint64_t bits_per_second)
{
	struct pause_counts counts = summary->pause_counts;
	int rate = 0;

	while (rate < PAUSE_RATES - 1 && megabit_rates[rate] < bits_per_second / BITS_PER_MEGABIT)
		rate++;
	for (int i = 0; i < PAUSE_CLASSES; i++)
		counts.of[i].nanoseconds = summary->paused_nanoseconds[rate][i];
	return counts;
}
