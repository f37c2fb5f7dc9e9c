/*
 * What a port's link layer counts in one direction: packets by their kind, size and priority, and
 * the pause frames of Ethernet. The counters of ethtool are made from these counts.
 */
#ifndef MODEL_FRAMES_H
#define MODEL_FRAMES_H

#include "base/base.h"

#define PRIORITIES 8
/* A frame of priority flow control (PFC) pauses priorities. A plain one pauses the whole link. */
#define WHOLE_LINK PRIORITIES
#define PAUSE_CLASSES (PRIORITIES + 1)

#define FRAME_CHECKSUM_SIZE 4
#define PAUSE_FRAME_SIZE 64 /* with its checksum */
#define FRAME_SIZE_CLASSES 10

/* The bytes of a packet are without the frame's checksum. */
enum frame_count {
	FRAMES_UNICAST,
	FRAMES_UNICAST_BYTES,
	FRAMES_MULTICAST,
	FRAMES_MULTICAST_BYTES,
	FRAMES_OF_SIZE, /* one for each size class */
	FRAMES_OF_PRIORITY = FRAMES_OF_SIZE + FRAME_SIZE_CLASSES,
	FRAMES_BYTES_OF_PRIORITY = FRAMES_OF_PRIORITY + PRIORITIES,
	FRAME_COUNTS = FRAMES_BYTES_OF_PRIORITY + PRIORITIES
};

struct pause_counts {
	uint64_t pfc_frames; /* one frame may name several priorities */
	struct pause_class {
		uint64_t xoff, xon; /* the frames that pause the class, and that let it go on */
		uint64_t resumes; /* how often an XON has ended a pause */
		uint64_t nanoseconds;
	} of[PAUSE_CLASSES];
};

/* Packets of one kind, size and priority. @bytes need not be a multiple of @size. */
struct frame_run {
	uint64_t count, bytes;
	size_t size;
	unsigned int priority;
	bool multicast;
};

void frames_count_run(uint64_t counts[FRAME_COUNTS], const struct frame_run *run);
void frames_add_pauses(struct pause_counts *sum, const struct pause_counts *more);

#endif
