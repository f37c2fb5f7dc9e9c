/*
 * Serving a tree through FUSE. This transport only translates between the kernel's requests and the
 * tree's operations. The server never touches its own mount, since that would deadlock.
 */
#ifndef TRANSPORT_FUSE_FUSE_H
#define TRANSPORT_FUSE_FUSE_H

#include "base/error.h"
#include "base/loop.h"
#include "iface/transport.h"
#include "iface/tree.h"
#include "iface/wait.h"
#include "transport/stand_in.h"

struct mount_options {
	struct loop *loop;
	struct wait_queue *queue;
	struct tree *tree; /* it must outlive the mount */
	const char *root; /* the path in the tree that the mount shows */
	struct caller who; /* the rights of every user of the mount */
	uid_t uid; /* the owner of every file, as the mount's user namespace sees it */
	gid_t gid;
	bool has_fixed_network; /* it shows @who's network namespace, and not each caller's own */
	bool polled; /* poll() is answered; otherwise every file counts as always ready */
};

/* Takes @fd, a /dev/fuse that is already mounted, whatever the result. */
int mount_serve(int fd, const struct mount_options *options, struct transport **transport,
		struct rdmasim_error *err);

/* Mounts on @dir in this process's namespace, until the transport is freed or the process dies. */
int mount_at(const char *dir, const struct mount_options *options, struct transport **transport,
	     struct rdmasim_error *err);

#endif
