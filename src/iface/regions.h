/*
 * A tree's nodes are divided into regions, so that a change of layout need not concern them all. A
 * change in one region can remove or alter only the nodes of that region, and those of REGION_ANY.
 */
#ifndef IFACE_REGIONS_H
#define IFACE_REGIONS_H

#include "base/base.h"

/* As the region of a node: every change concerns it. Of a change: it concerns every node. */
#define REGION_ANY 0

#define REGION_LOG_SIZE 256

/* The regions of the latest changes of layout. It starts as { 0 }. */
struct region_log {
	uint64_t count; /* of all the changes so far */
	uint32_t latest[REGION_LOG_SIZE];
};

static inline void region_log_add(struct region_log *log, uint32_t region)
{
	log->latest[log->count++ % REGION_LOG_SIZE] = region;
}

/* The region of change number @number, which has happened. A forgotten one gives REGION_ANY. */
static inline uint32_t region_log_get(const struct region_log *log, uint64_t number)
{
	if (log->count - number > REGION_LOG_SIZE)
		return REGION_ANY;
	return log->latest[number % REGION_LOG_SIZE];
}

#endif
