/* Classifying captured frames as an adapter would: which carry RDMA, and what each counts as. */
#ifndef MODEL_PACKETS_H
#define MODEL_PACKETS_H

#include "model/events.h"

/* The header with which each frame of a capture starts. */
enum framing {
	FRAMING_ETHERNET,
	FRAMING_COOKED, /* Linux's "cooked" header, as `tcpdump -i any` writes it */
	FRAMING_COOKED_V2, /* the second version of that header */
	FRAMING_IP, /* an IP header, with no link-layer header before it */
	FRAMING_ERF, /* a record of the extensible record format, as ibdump writes it */
	FRAMING_INFINIBAND, /* InfiniBand's local route header */
	FRAMINGS
};

/* Queue pairs are remembered in a cache of FLOW_SETS sets, each of which holds FLOW_WAYS. */
#define FLOW_SETS 16384
#define FLOW_WAYS 4

/* How far the packet sequence numbers (PSNs) of one queue pair's requests have got. */
struct sequence {
	uint64_t key; /* identifies the queue pair, or is 0 if this entry is unused */
	uint32_t expected; /* the first PSN that is still missing */
	uint32_t next; /* the PSN after the highest that was seen */
	uint32_t read_length; /* the bytes that the latest request asked for if a READ, or else 0 */

	/* If its connection was announced: the id that the QP's end gave it, and its first PSN. */
	bool announced;
	uint32_t connection, first;
};

/* The latest pause frame for a priority, or for the whole link. */
struct pause_request {
	uint64_t time;
	uint32_t quanta;
};

/* Zero a classifier, and then set its first three members. It never grows. */
struct classifier {
	enum framing framing;
	enum direction direction;
	struct packet_summary *summary;
	uint64_t now; /* when the frame at hand was captured, in nanoseconds */
	struct pause_request pauses[PAUSE_CLASSES];
	struct sequence flows[FLOW_SETS][FLOW_WAYS];
};

/* Adds a frame of @length bytes to the summary. @frame holds only its first @captured bytes. */
void classify_frame(struct classifier *classifier, const uint8_t *frame, size_t captured,
		    size_t length);

#endif
