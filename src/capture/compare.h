/*
 * Comparing the source with the replay. Everything that belongs to the adapters is in some place,
 * which is one directory with all that is below it. A failure is remembered in the snapshot.
 */
#ifndef CAPTURE_COMPARE_H
#define CAPTURE_COMPARE_H

#include "capture/inventory.h"
#include "capture/replay.h"

enum place_kind {
	PLACE_DEVICE,
	PLACE_FUNCTION,
	PLACE_BRIDGE,
	PLACE_NETDEV,
	PLACE_CHARDEV,
	PLACE_CLASS,
	PLACE_KINDS
};

struct compared_place {
	enum place_kind kind;
	const char *name; /* the public name */
	struct item *dir; /* NULL if the source lacks the place */
	const struct tree_node *node; /* NULL if the replay lacks the place */
	struct found_device *device; /* whose `files` reach the place, or NULL */
};

struct place_visitor {
	void (*visit)(struct place_visitor *visitor, const struct compared_place *place);
};

/* compare_places.c: visits each place that the source or the replay has, once. */
void compare_each_place(struct inventory *inventory, struct replay *replay,
			struct place_visitor *visitor);

enum difference {
	NO_DIFFERENCE,
	ONLY_IN_SOURCE,
	ONLY_IN_REPLAY,
	OTHER_CONTENT,
	OTHER_MODE,
	DIFFERENCES
};

struct compared_path {
	const char *path; /* below the place, with public names */
	bool is_directory;
	enum difference difference;
	bool needs_rule; /* there is a difference, and `files` should put it right */
	struct wanted_file wanted;
};

/* It starts as { 0 }. */
struct comparison {
	VEC(struct compared_path) paths; /* every path that either side has */
	struct arena strings;
};

/* Both sides must have the place. */
void compare_place(struct replay *replay, const struct compared_place *place,
		   struct comparison *result);

static inline void comparison_free_auto(struct comparison *comparison)
{
	vec_free(&comparison->paths);
	arena_free(&comparison->strings);
}

#endif
