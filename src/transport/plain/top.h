/*
 * The top directory of a mirror is DIR/sys. The process that names DIR opens and locks it, in its
 * own mount namespace, and may then hand the descriptor to a server. So a server never resolves a
 * user's path, which could lead through a mount that it serves.
 */
#ifndef TRANSPORT_PLAIN_TOP_H
#define TRANSPORT_PLAIN_TOP_H

#include "base/error.h"

#define TOP_NAME "sys"

struct top_dir {
	int fd; /* DIR/sys. The lock goes wherever the descriptor goes. */
	uint32_t made; /* how many directories were made, counted from DIR/sys upwards */
};

/*
 * Opens and locks @dir/sys, and makes the directories that are missing. @dir may be a link, but
 * "sys" may not. A mount of rdmasim's is refused. If this fails, it leaves nothing behind.
 */
int top_open(const char *dir, struct top_dir *top, struct rdmasim_error *err);

/* After a start that has failed: removes the @made directories, as far as they are empty. */
void top_unmake(const char *dir, uint32_t made);

#endif
