/*
 * A file tree, as views offer it and transports serve it. A node is a 63-bit id that stays valid
 * without being held, and is not reused once its node is gone. Results are 0, a count or a
 * negative errno; reads may also give -EWAIT (util/call.h).
 */
#ifndef UTIL_TREE_H
#define UTIL_TREE_H

#include <sys/stat.h>

#include "util/call.h"
#include "util/text.h"

struct tree;

struct tree_node {
	uint64_t id;
	mode_t mode;
	uint32_t size;
	dev_t device; /* of a character node */
	bool shared; /* a directory that the machine may have too, with entries of its own */
};

struct tree_visitor {
	/* A result other than 0 ends the listing and is passed on. */
	int (*visit)(struct tree_visitor *visitor, const char *name, const struct tree_node *node);
};

struct tree_file {
	const struct tree_file_ops *ops;
};

struct tree_file_ops {
	bool stream; /* a device: no offsets, and reads and writes do not queue behind each other */

	/* @data stays valid until the next operation. */
	ssize_t (*read)(struct tree_file *file, struct call *call, uint64_t offset, size_t size,
			bool nonblocking, const void **data);
	ssize_t (*write)(struct tree_file *file, const void *data, size_t size);
	void (*close)(struct tree_file *file);

	/* Optional. @data has the size that the command encodes, and is changed in place. */
	int (*ioctl)(struct tree_file *file, unsigned int command, void *data);
	/* Optional. Returns POLL* bits, and when they may next change by themselves. */
	unsigned int (*poll)(struct tree_file *file, uint64_t *changes_at);
};

struct tree_ops {
	int (*stat)(struct tree *tree, uint64_t id, struct tree_node *node);
	int (*lookup)(struct tree *tree, uint64_t dir, const char *name, struct tree_node *node);
	int (*list)(struct tree *tree, uint64_t dir, struct tree_visitor *visitor);
	int (*path)(struct tree *tree, uint64_t id, struct text *out); /* from the root, with '/' */
	int (*readlink)(struct tree *tree, uint64_t id, struct text *out);
	int (*open)(struct tree *tree, uint64_t id, int flags, struct tree_file **file);
	int (*chmod)(struct tree *tree, uint64_t id, mode_t mode);

	/* A file's whole content now: no cache, no waiting, and no trace of the access. */
	int (*peek)(struct tree *tree, uint64_t id, struct text *out);
};

struct tree {
	const struct tree_ops *ops;
	uint64_t root;
	bool admin; /* whether the tree's users count as root */
	const char *reserved; /* the machine's own entries that start so are never shown */
};

/* Follows @path from the root, and symbolic links on the way and at its end. */
int tree_resolve(struct tree *tree, const char *path, struct tree_node *node);

#endif
