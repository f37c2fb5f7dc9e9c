/* The description of the traffic that is offered to a port. */
#ifndef MODEL_TRAFFIC_CONFIG_H
#define MODEL_TRAFFIC_CONFIG_H

#include "base/parse.h"

enum direction { TX, RX };
#define DIRECTIONS 2

struct traffic {
	struct rate rate[DIRECTIONS];
	uint32_t size; /* bytes in a packet */
	uint64_t ce, cnp, loss; /* shares of received packets */
	uint32_t priority;
	uint64_t pause[DIRECTIONS]; /* the shares of time that sent and received pause frames ask
				       for */
};

#endif
