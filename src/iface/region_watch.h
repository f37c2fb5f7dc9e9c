/*
 * A watch collects the regions (see regions.h) in which anything has changed, values as well as
 * layout. Unlike the log of regions it forgets nothing, and so it costs memory only while it
 * exists.
 */
#ifndef IFACE_REGION_WATCH_H
#define IFACE_REGION_WATCH_H

#include "base/list.h"
#include "base/map.h"
#include "base/vec.h"
#include "iface/regions.h"

#define REGION_SET_SPOTS_MAX 4096

struct changed_spot {
	uint32_t region;
	struct spot *spot;
};

/* It starts as { 0 }, and is empty. */
struct region_set {
	bool all; /* every region is in the set, whatever @regions holds */
	struct map regions; /* only the keys matter; REGION_ANY is never among them */
	VEC(struct changed_spot) spots; /* what has changed besides those regions */
};

struct region_watch {
	struct region_set changed; /* whoever owns the watch empties this */
	LIST_LINKS(struct region_watch) link;
};

LIST(region_watches, struct region_watch);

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

/* Takes @spot. If that is NULL or there is no room for it, the whole region is added. */
static inline void region_set_add_spot(struct region_set *set, uint32_t region, struct spot *spot)
{
	if (spot && !region_set_has(set, region) && set->spots.len < REGION_SET_SPOTS_MAX &&
	    vec_push(&set->spots, (struct changed_spot){ region, spot }) == 0)
		return;
	free(spot);
	region_set_add(set, region);
}

static inline void region_set_clear(struct region_set *set)
{
	vec_each(changed, &set->spots)
		free(changed->spot);
	vec_free(&set->spots);
	map_free(&set->regions);
	set->all = false;
}

#endif
