/*
 * sysfs's rules on who may do what to a tree's nodes, for any transport that serves a tree. They
 * are checked here and not by the kernel, because being the host's administrator has nothing to do
 * with the caller's uid. The tree itself checks an open. Results are 0 or a negative errno.
 */
#ifndef TRANSPORT_PERMISSIONS_H
#define TRANSPORT_PERMISSIONS_H

#include "iface/tree.h"

/* As access(2): @wanted is made of R_OK, W_OK and X_OK. */
int permissions_check_access(struct tree *tree, struct call *call, uint64_t id, int wanted);

/* A request such as chmod(2), chown(2), truncate(2) or utimes(2). */
struct attribute_change {
	bool on_open_file; /* it comes with a file that is open, so it has been checked before */
	bool needs_write_access; /* it sets the size, or sets the times to the present */
	bool sets_mode;
	mode_t mode;
};

/* An administrator may change a mode. Sizes, owners and times are accepted and stay as they are. */
int permissions_change_attributes(struct tree *tree, struct call *call, uint64_t id,
				  const struct attribute_change *change);

enum entry_change {
	ENTRY_CREATE_FILE, /* a regular file */
	ENTRY_CREATE_OTHER, /* a directory, a symbolic link, a device, a FIFO or a socket */
	ENTRY_HARD_LINK,
	ENTRY_REMOVE,
	ENTRY_RENAME,
};

/* Programs cannot change a directory's entries. Returns the errno with which sysfs refuses. */
int permissions_refuse_entry_change(const struct call *call, enum entry_change change);

#endif
