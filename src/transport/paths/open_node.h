/*
 * A file or directory of the tree that a client has open. The client holds one end of a socket
 * pair or a pipe, and the server the other, which hangs up at the client's last close().
 */
#ifndef TRANSPORT_PATHS_OPEN_NODE_H
#define TRANSPORT_PATHS_OPEN_NODE_H

#include "base/arena.h"
#include "transport/paths/service.h"

struct listed_entry {
	const char *name;
	uint64_t inode;
	unsigned char type; /* DT_* */
};

struct open_node {
	struct paths *paths;
	unsigned int users; /* the client, and each of its calls that waits */
	uint64_t inode; /* of the client's end */
	struct trap_file known_to_tracer;
	struct watch end; /* ours; only one that has a handler is in the loop */

	struct tree_node node; /* as it was when it was opened */
	int flags; /* those of the open() */
	pid_t subject; /* as in struct location */
	uint64_t offset; /* in a directory, it counts entries */
	struct tree_file *file; /* NULL for a directory, and with O_PATH */

	/* A directory holds the entries that it had when it was last read from the start. */
	struct arena names;
	VEC(struct listed_entry) entries;

	/* For a file that can be polled. */
	struct call poll_call;
	bool shows_readable;
};

/*
 * Opens the node, and gives the client a descriptor. Returns its number or a negative errno.
 * @subject is as in struct location.
 */
int open_node_give(struct paths *paths, struct call *call, const struct tree_node *node, int flags,
		   pid_t subject);

/* The node for which TRAP_TEST_OWN_FILE held. */
static inline struct open_node *open_node_of(struct trap_service *service, const struct call *call)
{
	return map_get(&paths_of(service)->open_nodes, trap_socket_inode(call));
}

static inline bool open_node_may(const struct open_node *open, int access)
{
	const int mode = open->flags & O_ACCMODE;

	return !(open->flags & O_PATH) && (mode == access || mode == O_RDWR);
}

static inline bool open_node_is_stream(const struct open_node *open)
{
	return open->file && open->file->ops->stream;
}

void open_node_release(struct open_node *open);

/* Makes the client's end readable if the file is, and otherwise not. */
void open_node_show_events(struct open_node *open);

void open_nodes_free(struct paths *paths);

/* The inode number that programs see. None of the machine's files is likely to have it. */
static inline uint64_t paths_inode_of(const struct tree_node *node)
{
	return node->id | UINT64_C(1) << 62;
}

#endif
