/*
 * A tree's nodes are divided into regions, so that a change of layout need not concern them all. A
 * change in one region can remove or alter only the nodes of that region, and those of REGION_ANY.
 *
 * A change may also name a spot: the few nodes of its region that it concerns. Only the tree can
 * tell which these are. To treat the change as one of the whole region is always right.
 */
#ifndef IFACE_REGIONS_H
#define IFACE_REGIONS_H

#include "base/base.h"

/* As the region of a node: every change concerns it. Of a change: it concerns every node. */
#define REGION_ANY 0

#define REGION_LOG_SIZE 256

struct spot; /* it is one block from malloc() */

/* The regions of the latest changes of layout. It starts as { 0 }. */
struct region_log {
	uint64_t count; /* of all the changes so far */
	uint32_t latest[REGION_LOG_SIZE];
	struct spot *spots[REGION_LOG_SIZE]; /* NULL for a change of the whole region */
};

/* Takes @spot, which may be NULL. */
static inline void region_log_add_spot(struct region_log *log, uint32_t region, struct spot *spot)
{
	size_t place = log->count++ % REGION_LOG_SIZE;

	free(log->spots[place]);
	log->latest[place] = region;
	log->spots[place] = spot;
}

static inline void region_log_add(struct region_log *log, uint32_t region)
{
	region_log_add_spot(log, region, NULL);
}

static inline void region_log_release(struct region_log *log)
{
	for (size_t place = 0; place < REGION_LOG_SIZE; place++)
		free(TAKE(log->spots[place]));
}

/* The region of change number @number, which has happened. A forgotten one gives REGION_ANY. */
static inline uint32_t region_log_get(const struct region_log *log, uint64_t number)
{
	if (log->count - number > REGION_LOG_SIZE)
		return REGION_ANY;
	return log->latest[number % REGION_LOG_SIZE];
}

/* The spot of that change, or NULL. */
static inline const struct spot *region_log_get_spot(const struct region_log *log, uint64_t number)
{
	if (log->count - number > REGION_LOG_SIZE)
		return NULL;
	return log->spots[number % REGION_LOG_SIZE];
}

#endif
