/*
 * Grafts are nodes of the tree that stand in directories which are wholly the machine's, such as
 * /proc. Those directories do not list them.
 */
#ifndef TRANSPORT_PATHS_GRAFT_H
#define TRANSPORT_PATHS_GRAFT_H

#include "transport/paths/walk.h"

/* Whether a node stands at place->path, which is the machine's and has no "." or "..". */
bool graft_find(struct paths *paths, struct call *call, struct location *place,
		struct tree_node *node);

#endif
