/*
 * The paths service shows a tree at its real paths, with no mount. It traps every system call that
 * takes a path, follows the path, and lets the call through unless the tree has a part in it.
 *
 * An open file or directory of the tree is a socket or a pipe, on which the calls are trapped too.
 * Observable behaviour follows Linux 6.12, fs/namei.c, fs/read_write.c and fs/kernfs/.
 */
#ifndef TRANSPORT_PATHS_PATHS_H
#define TRANSPORT_PATHS_PATHS_H

#include "iface/tree.h"
#include "transport/trap/trap.h"

struct paths_options {
	struct tree *tree; /* its root stands for the machine's */
	uid_t uid; /* the owner of the tree's files */
	gid_t gid;

	/* Opens a character device for reading and writing, and gives the result. May be NULL. */
	int64_t (*open_device)(const struct paths_options *options, struct call *call,
			       const struct tree_node *node, int flags);
};

extern const struct trap_rule paths_rules[];

/* @options must outlive the service. */
int paths_start(const struct trap_options *trap_options, const struct paths_options *options,
		struct trap_service **service, struct rdmasim_error *err);

#endif
