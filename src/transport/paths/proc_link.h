/* The links in /proc that lead to a process's root, working directory and descriptors. */
#ifndef TRANSPORT_PATHS_PROC_LINK_H
#define TRANSPORT_PATHS_PROC_LINK_H

#include <limits.h>

#include "base/base.h"

#define PROC_LINK_NAME_SIZE 24

struct proc_link {
	pid_t tid;
	char name[PROC_LINK_NAME_SIZE]; /* below /proc/TID */
};

/* The link of the thread's @fd, or with AT_FDCWD that of its working directory. */
struct proc_link proc_link_of(pid_t tid, int fd);

/* Whether the absolute @path, as the thread @reader means it, is such a link that it may read. */
bool proc_link_parse(const char *path, pid_t reader, struct proc_link *link);

/*
 * The server reads a link's target as a path from its own root. Returns the part that the thread
 * @reader would see, which is empty for its root; or NULL if the target lies outside that root.
 */
const char *proc_link_below_root(const char *target, pid_t reader);

/*
 * Whether @path below @root is the very directory to which the link leads. A link's text alone
 * cannot tell: that of a detached mount, or of another namespace's root, reads "/" too.
 */
bool proc_link_leads_to(const struct proc_link *link, int root, const char *path);

#endif
