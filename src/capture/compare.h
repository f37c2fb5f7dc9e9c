/* Comparing the files of a device in the source with the files of its simulation, path by path. */
#ifndef CAPTURE_COMPARE_H
#define CAPTURE_COMPARE_H

#include "capture/inventory.h"

struct compared_path {
	const char *path; /* below the device */
	struct wanted_file wanted;
	bool simulated; /* the simulation has this path */
	bool differs; /* the simulation does not give what is wanted */
};

/* It starts as { 0 }. */
struct comparison {
	VEC(struct compared_path) paths; /* every path that either side has */
	struct arena strings;
};

/* @host must hold the device's simulation. A failure is remembered in @snapshot. */
void compare_device(struct snapshot *snapshot, const struct found_device *device,
		    struct rdmasim_host *host, struct comparison *result);

static inline void comparison_free_auto(struct comparison *comparison)
{
	vec_free(&comparison->paths);
	arena_free(&comparison->strings);
}

#endif
