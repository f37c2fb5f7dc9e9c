/* Classifying captured frames as an adapter would: which are RoCE, and what each counts as. */
#ifndef MODEL_PACKETS_H
#define MODEL_PACKETS_H

#include "model/events.h"

enum framing { FRAMING_ETHERNET, FRAMING_COOKED, FRAMING_COOKED_V2, FRAMING_IP };

#define FLOW_SETS 16384
#define FLOW_WAYS 4

/* Where one queue pair's requests have got to. */
struct sequence {
	uint64_t key; /* 0: unused */
	uint32_t expected; /* the first PSN that is still missing */
	uint32_t next; /* the PSN after the highest seen */
	uint32_t read_length; /* of the latest request if it was a READ, else 0 */
};

/* It starts zeroed but for the first three members, and never grows. */
struct classifier {
	enum framing framing;
	enum direction direction;
	struct packet_summary *summary;
	struct sequence flows[FLOW_SETS][FLOW_WAYS];
};

/* @captured bytes are at hand, of a frame that had @length. */
void classify_frame(struct classifier *classifier, const uint8_t *frame, size_t captured,
		    size_t length);

#endif
