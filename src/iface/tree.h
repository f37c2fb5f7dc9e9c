/*
 * A file tree, as views offer it and transports serve it. One tree serves every caller, and each
 * operation's call says who is asking. A node is a 63-bit id that stays valid without being held,
 * and is not reused once its node is gone. Results are 0, a count or a negative errno.
 */
#ifndef IFACE_TREE_H
#define IFACE_TREE_H

#include <sys/stat.h>

#include "base/text.h"
#include "base/vec.h"
#include "iface/call.h"
#include "iface/regions.h"

#define TREE_BLOCK_BYTES 4096

struct tree;

struct tree_node {
	uint64_t id;
	mode_t mode;
	uint32_t size;
	uint32_t region; /* it stays the same as long as the node lives */
	dev_t device; /* the number of a character device */
	bool shared; /* a directory that the machine may have too, with other entries */
	bool added; /* it exists only because the user asked for it; such entries are listed last */
	bool seeks_records; /* once open, it has a seek() */
	bool in_proc; /* if it is a file, its size is 0 whatever it holds */
	bool uncached; /* each lookup of its name counts, so none may be answered from a cache */
};

struct tree_visitor {
	/*
	 * A result other than 0 ends the listing, and becomes the listing's result. From in here
	 * the tree may be used only by calls that are not recorded, since others can unplug a
	 * device.
	 */
	int (*visit)(struct tree_visitor *visitor, const char *name, const struct tree_node *node);
	/* NULL, or as in base/glob.h. The listing may then leave out names that do not match. */
	const char *pattern;
};

/* The nodes that a change may have made, altered or removed. Not all of them exist. */
struct spot_nodes {
	VEC(uint64_t) ids;
	struct text paths; /* from the root; each starts with '/' and ends in a NUL */
};

static inline void spot_nodes_free_auto(struct spot_nodes *nodes)
{
	vec_free(&nodes->ids);
	text_free(&nodes->paths);
}

/* An open file. */
struct tree_file {
	const struct tree_file_ops *ops;
};

struct tree_file_ops {
	bool stream; /* a device: it has no offsets, and a write need not wait for a blocked read */

	/* Both may give -EWAIT. What read() leaves in @data is valid until the next operation. */
	ssize_t (*read)(struct tree_file *file, struct call *call, uint64_t offset, size_t size,
			bool nonblocking, const void **data);
	ssize_t (*write)(struct tree_file *file, struct call *call, uint64_t offset,
			 const void *data, size_t size);
	void (*close)(struct tree_file *file);

	/* Optional. @data has the size that the command encodes, and is changed in place. */
	int (*ioctl)(struct tree_file *file, struct call *call, unsigned int command, void *data);
	/* Optional. Returns POLL* bits. The host's wait queue is woken whenever they change. */
	unsigned int (*poll)(struct tree_file *file);
	/* Optional, for a stream. Goes to SEEK_SET, SEEK_DATA or SEEK_END, or gives -EINVAL. */
	int (*seek)(struct tree_file *file, int whence);
};

/* Only open_directory() waits. */
struct tree_ops {
	int (*stat)(struct tree *tree, struct call *call, uint64_t id, struct tree_node *node);
	/* If the name has been hidden, a failure leaves the id that it had in @node. */
	int (*lookup)(struct tree *tree, struct call *call, uint64_t dir, const char *name,
		      struct tree_node *node);
	/* Comes before a program's list(), and waits in its place. May give -EWAIT. */
	int (*open_directory)(struct tree *tree, struct call *call, uint64_t dir);
	int (*list)(struct tree *tree, struct call *call, uint64_t dir,
		    struct tree_visitor *visitor);
	/* Appends the node's path from the root, starting with '/'. */
	int (*path)(struct tree *tree, struct call *call, uint64_t id, struct text *out);
	int (*readlink)(struct tree *tree, struct call *call, uint64_t id, struct text *out);
	int (*open)(struct tree *tree, struct call *call, uint64_t id, int flags,
		    struct tree_file **file);
	int (*chmod)(struct tree *tree, struct call *call, uint64_t id, mode_t mode);
	/* Appends a regular file's whole content, without opening it. */
	int (*content)(struct tree *tree, struct call *call, uint64_t id, struct text *out);
	/* Appends the nodes of @spot. After a failure, the change concerns its whole region. */
	int (*list_spot)(struct tree *tree, struct call *call, const struct spot *spot,
			 struct spot_nodes *out);
	/* Optional. Whether the machine's entry @name must not show in the shared @dir. */
	bool (*hides)(struct tree *tree, uint64_t dir, const char *name);
	/* Optional. Whether what a caller sees now depends on its who.netns. */
	bool (*tells_networks_apart)(struct tree *tree);
};

struct tree {
	const struct tree_ops *ops;
	uint64_t root;
	uint64_t proc; /* the files for /proc, or 0. The root lacks it; tree_resolve() finds it. */
	const struct region_log *reshapes; /* NULL if every change may concern every node */
	const char *reserved; /* the machine's entries are hidden if their names start with this */
};

/* What stat() says of a node that has this owner, and @time as all its times. st_dev is left 0. */
struct stat tree_node_status(const struct tree_node *node, uid_t uid, gid_t gid, time_t time);

/* Sets who->netns from who->pid, but only if the tree needs it, since that takes a system call. */
void tree_find_network(struct tree *tree, struct caller *who);

/* Whether the machine's entry @name is hidden in @dir, even if the tree has no such entry. */
bool tree_hides(struct tree *tree, uint64_t dir, const char *name);

/* Follows @path from the root, and any symbolic links on the way and at its end. */
int tree_resolve(struct tree *tree, struct call *call, const char *path, struct tree_node *node);

#endif
