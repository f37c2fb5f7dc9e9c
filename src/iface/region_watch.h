/*
 * A watch collects the regions (see regions.h) in which anything has changed, values as well as
 * layout. Unlike the log of regions it forgets nothing, and so it costs memory only while it
 * exists.
 */
#ifndef IFACE_REGION_WATCH_H
#define IFACE_REGION_WATCH_H

#include <sys/queue.h>

#include "base/map.h"
#include "iface/regions.h"

/* It starts as { 0 }, and is empty. */
struct region_set {
	bool all; /* every region is in the set, whatever @regions holds */
	struct map regions; /* only the keys matter; REGION_ANY is never among them */
};

struct region_watch {
	struct region_set changed; /* whoever owns the watch empties this */
	LIST_ENTRY(region_watch) link;
};

LIST_HEAD(region_watches, region_watch);

/* If memory is short, the set holds all regions from then on. */
static inline void region_set_add(struct region_set *set, uint32_t region)
{
	if (!set->all && (region == REGION_ANY || map_put(&set->regions, region, set) < 0))
		set->all = true;
}

static inline bool region_set_has(const struct region_set *set, uint32_t region)
{
	return set->all || map_get(&set->regions, region);
}

static inline void region_set_clear(struct region_set *set)
{
	map_free(&set->regions);
	set->all = false;
}

#endif
