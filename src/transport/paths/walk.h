/* Following a path, name by name, through the tree and through the machine's own directories. */
#ifndef TRANSPORT_PATHS_WALK_H
#define TRANSPORT_PATHS_WALK_H

#include "transport/paths/service.h"

/* Where a path leads. */
struct location {
	enum {
		PLACE_NODE,
		PLACE_MISSING, /* the last name is missing in @node, which is a directory */
		PLACE_MACHINE, /* @path leads there without the tree, and may have links */
		PLACE_PROC_LINK, /* a link in /proc to @node, which was not to be followed */
	} kind;
	struct tree_node node;
	char path[PATH_MAX]; /* absolute, and empty for the root */

	bool concerns_tree; /* the answer could change if the tree did */
	bool came_from_elsewhere; /* by `..` or a link, from a directory that may be private */
	bool is_gone; /* @node was open or a working directory, and has no path any more */
	bool left_machine; /* the kernel could not have come the same way */
	pid_t subject; /* the thread whose directory in /proc has @node, or 0 for the caller */
	int root; /* the client's root directory once the walk has needed it, or else -1 */
	int machine_fd; /* the machine's file at this place, with O_PATH; or -1 */
};

static inline void location_init(struct location *place)
{
	place->kind = PLACE_MACHINE;
	place->path[0] = '\0';
	place->concerns_tree = false;
	place->came_from_elsewhere = false;
	place->is_gone = false;
	place->left_machine = false;
	place->subject = 0;
	place->root = -1;
	place->machine_fd = -1;
}

static inline void location_release_auto(struct location *place)
{
	close_auto(&place->root);
	close_auto(&place->machine_fd);
}

struct walk_request {
	/* For a relative path: its directory's path, or the link in /proc to a node. Else NULL. */
	const char *start;
	const char *path; /* if it is empty, the walk ends at @start */
	bool keeps_link; /* as in struct trap_path_layout */
	uint64_t resolve; /* openat2()'s RESOLVE_* */
};

/*
 * Fills @place, which location_init() has prepared. Returns 0, or the negative errno with which the
 * path fails. Unless place->left_machine is set, the kernel would find the same errno by itself.
 */
int walk_path(struct paths *paths, struct call *call, const struct walk_request *request,
	      struct location *place);

/* Whether a link in /proc leads to a node of the tree, as a file or as a working directory. */
bool walk_starts_in_tree(const struct paths *paths, const char *target);

/* Opens place->root, unless it is open. Returns whether the client sees the tree at all. */
bool walk_find_root(struct paths *paths, struct call *call, struct location *place);

/* Opens place->machine_fd, for a node that is a shared directory. Returns whether there is one. */
bool walk_find_machines_directory(struct paths *paths, struct call *call, struct location *place);

#endif
