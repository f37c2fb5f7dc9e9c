/* What the files of the paths service share. */
#ifndef TRANSPORT_PATHS_SERVICE_H
#define TRANSPORT_PATHS_SERVICE_H

#include "base/map.h"
#include "transport/paths/machine.h"
#include "transport/paths/paths.h"
#include "transport/trap/files.h"
#include "transport/trap/obstacles.h"

#define UNRELATED_PATHS 512

/* A path that was found to have nothing to do with the tree. */
struct unrelated_path {
	uint64_t hash;
	uint64_t found_at; /* a real time */
};

struct paths {
	struct trap_service service;
	const struct trap_options *trap;
	const struct paths_options *options;
	struct tree *tree;
	uid_t uid;
	gid_t gid;
	time_t started; /* the time of every file */
	uint64_t token; /* tells our working directories from all others */

	struct machine machine;
	struct unrelated_path unrelated[UNRELATED_PATHS];
	uint64_t links_change_until; /* what was found before this real time does not count */

	struct map open_nodes; /* by the inode that the client holds */
	size_t collect_at; /* with this many open nodes, the closed ones are looked for */
};

static inline struct paths *paths_of(struct trap_service *service)
{
	return container_of(service, struct paths, service);
}

/* For what the kernel does without the program's asking, and so never waits or counts. */
static inline struct call paths_peek(const struct call *call)
{
	return (struct call){ .who = call->who, .mode = CALL_PEEK };
}

#define PATHS_HANDLER(name) \
	int64_t name(struct trap_service *service, struct call *call, const uint64_t *args)

/* open.c */
PATHS_HANDLER(paths_on_open);
PATHS_HANDLER(paths_on_creat);
PATHS_HANDLER(paths_on_openat2);

/* look.c */
PATHS_HANDLER(paths_on_stat);
PATHS_HANDLER(paths_on_statx);
PATHS_HANDLER(paths_on_fstat);
PATHS_HANDLER(paths_on_statfs);
PATHS_HANDLER(paths_on_fstatfs);
PATHS_HANDLER(paths_on_access);
PATHS_HANDLER(paths_on_readlink);
PATHS_HANDLER(paths_on_getxattr);
PATHS_HANDLER(paths_on_listxattr);

/* change.c */
PATHS_HANDLER(paths_on_mkdir);
PATHS_HANDLER(paths_on_mknod);
PATHS_HANDLER(paths_on_symlink);
PATHS_HANDLER(paths_on_link);
PATHS_HANDLER(paths_on_rename);
PATHS_HANDLER(paths_on_unlink);
PATHS_HANDLER(paths_on_rmdir);
PATHS_HANDLER(paths_on_unlinkat);
PATHS_HANDLER(paths_on_chmod);
PATHS_HANDLER(paths_on_fchmod);
PATHS_HANDLER(paths_on_chown);
PATHS_HANDLER(paths_on_fchown);
PATHS_HANDLER(paths_on_utimes);
PATHS_HANDLER(paths_on_truncate);
PATHS_HANDLER(paths_on_ftruncate);
PATHS_HANDLER(paths_on_setxattr);

/* cwd.c */
PATHS_HANDLER(paths_on_chdir);
PATHS_HANDLER(paths_on_fchdir);
PATHS_HANDLER(paths_on_getcwd);

/* Whether a link in /proc names one of our working directories. If so, sets the node's *@id. */
bool paths_is_our_directory(const struct paths *paths, const char *target, uint64_t *id);

/* transfer.c */
PATHS_HANDLER(paths_on_transfer);

/* control.c */
PATHS_HANDLER(paths_on_lseek);
PATHS_HANDLER(paths_on_ioctl);
PATHS_HANDLER(paths_on_get_flags);
PATHS_HANDLER(paths_on_fsync);
PATHS_HANDLER(paths_on_flistxattr);
PATHS_HANDLER(paths_on_splice);

/* listing.c */
PATHS_HANDLER(paths_on_getdents);

#endif
