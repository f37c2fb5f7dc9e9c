/* The pause frames of a capture, and for how long they stop a link. */
#ifndef MODEL_PACKETS_PAUSE_H
#define MODEL_PACKETS_PAUSE_H

#include "model/packets_headers.h"

/* Counts a MAC control frame, whose opcode is at packet->at. Returns whether it was a pause. */
bool pause_count_frame(struct classifier *classifier, const struct packet *packet);

/* The pauses of a capture, as a link of @bits_per_second has them. */
struct pause_counts pause_counts_at_rate(const struct packet_summary *summary,
					 uint64_t bits_per_second);

#endif
