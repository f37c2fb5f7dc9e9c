/* Adding to the counts of a port's link layer. */
#include "model/frames.h"

/* The longest frame of each size class, with its checksum. A longer frame is in no class. */
static const uint16_t size_limits[FRAME_SIZE_CLASSES] = {
	64, 127, 255, 511, 1023, 1518, 2047, 4095, 8191, 10239,
};

void frames_count_run(uint64_t counts[FRAME_COUNTS], const struct frame_run *run)
{
	counts[run->multicast ? FRAMES_MULTICAST : FRAMES_UNICAST] += run->count;
	counts[run->multicast ? FRAMES_MULTICAST_BYTES : FRAMES_UNICAST_BYTES] += run->bytes;
	counts[FRAMES_OF_PRIORITY + run->priority] += run->count;
	counts[FRAMES_BYTES_OF_PRIORITY + run->priority] += run->bytes;
	for (int i = 0; i < FRAME_SIZE_CLASSES; i++) {
		if (run->size + FRAME_CHECKSUM_SIZE <= size_limits[i]) {
			counts[FRAMES_OF_SIZE + i] += run->count;
			break;
		}
	}
}

void frames_add_pauses(struct pause_counts *sum, const struct pause_counts *more)
{
	sum->pfc_frames += more->pfc_frames;
	for (int i = 0; i < PAUSE_CLASSES; i++) {
		sum->of[i].xoff += more->of[i].xoff;
		sum->of[i].xon += more->of[i].xon;
		sum->of[i].resumes += more->of[i].resumes;
		sum->of[i].nanoseconds += more->of[i].nanoseconds;
	}
}
