/* Serving a tree through FUSE. The server never touches its own mount. */
#ifndef TRANSPORT_FUSE_FUSE_H
#define TRANSPORT_FUSE_FUSE_H

#include "base/error.h"
#include "base/loop.h"
#include "iface/tree.h"

/* Set in the inode number of an entry that stands in for one of the machine's. */
#define STAND_IN_BIT (UINT64_C(1) << 63)

struct mount;

struct mount_options {
	struct tree *tree;
	struct caller who; /* who every user of the mount counts as */
	const char *root; /* the path in the tree that the mount shows */
	uid_t uid; /* the owner of every file, as the mount's user namespace sees it */
	gid_t gid;
	/*
	 * Shared directories also list the machine's entries: links as they are, anything else as
	 * an empty stand-in for the real thing to be mounted on.
	 */
	bool with_machine;
	const char *unlisted_dir,
		*unlisted_file; /* optional: stand-ins in the root that no listing shows */
	bool polled; /* whether any file can be not ready; if none, the kernel stops asking */
};

/* Takes @fd, a /dev/fuse that is already mounted, whatever the result. */
int mount_serve(struct loop *loop, int fd, const struct mount_options *options,
		struct mount **mount, struct rdmasim_error *err);

/* Mounts on @dir in this process's own namespace, until mount_free() or this process's death. */
int mount_at(struct loop *loop, const char *dir, const struct mount_options *options,
	     struct mount **mount, struct rdmasim_error *err);

void mount_free(struct mount *mount);

/* After the tree's layout has changed: makes the kernel forget what is no longer so. */
void mount_revalidate(struct mount *mount);

/* Whether the kernel has been told all of that. It may have to be served meanwhile. */
bool mount_settled(const struct mount *mount);

/* Retries what is parked: all of it if the tree has @changed. Returns when to be called again. */
uint64_t mount_tick(struct mount *mount, bool changed);

#endif
