/*
 * Looking at the machine's own files on a client's behalf. The server's one thread does this, so
 * nothing here may wait for a file system that can hang, or that a client serves. Outside /sys and
 * the names directly in /dev, it therefore uses only the root file system and what the kernel has
 * cached.
 *
 * All paths are absolute. Except in machine_open(), no link comes before a path's last name.
 */
#ifndef TRANSPORT_PATHS_MACHINE_H
#define TRANSPORT_PATHS_MACHINE_H

#include <limits.h>
#include <sys/stat.h>

#include "base/base.h"

struct machine {
	struct stat root; /* the server's root directory */
	bool has_sysfs; /* on that directory's /sys */
	dev_t tmp_device, shm_device, sys_device, dev_device, proc_device;
};

void machine_init(struct machine *machine);

/*
 * Returns the client's root directory, if the tree is to be seen there, or else a negative errno.
 * It is seen where /sys is sysfs, and in the server's own root on a machine that has none.
 */
int machine_open_root(const struct machine *machine, pid_t tid);

/* Each opens @path with O_PATH, as if @root were the root, and returns it or a negative errno. */
int machine_open(int root, const char *path, int flags);
int machine_open_directory(int root, const char *path);

/* The same, but it gives up rather than wait for a file system. @path may be empty. */
int machine_open_cached(int root, const char *path);

/* Whether the kernel would follow a symbolic link on the way along @path, which may have any. */
bool machine_meets_link(const char *path, bool keeps_last);

bool machine_is_in_sys_or_dev(const char *path);

struct machine_file {
	mode_t type; /* S_IF* */
	bool is_mount_point;
	char target[PATH_MAX]; /* of a link */
};

/* Looks at @path below @root. Returns 0 or a negative errno. */
int machine_look(const struct machine *machine, int root, const char *path,
		 struct machine_file *file);

/* For a link that is known not to hang. Returns 0 or a negative errno. */
int machine_read_link_at(int dir, const char *path, char target[PATH_MAX]);

#endif
