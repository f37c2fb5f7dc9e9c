/* NUMA nodes. */
#ifndef MODEL_NUMA_H
#define MODEL_NUMA_H

#include "base/base.h"

#define NUMA_NODES_MAX 64

struct numa_config {
	uint32_t node_count; /* 0 leaves the machine's own nodes in place */
};

#endif
