/* The parts of the sandbox's second step, which fills /sys and /dev. */
#ifndef TRANSPORT_SANDBOX_POPULATE_H
#define TRANSPORT_SANDBOX_POPULATE_H

#include "transport/sandbox/sandbox.h"

/* The directories of /sys that may gain entries, apart from /sys/module; up to NULL. */
extern const char *const sandbox_covers[];

/*
 * Covers each of those directories to which the simulated host adds entries, in the sysfs at
 * @root/sys. @simulated_sys is the root of the FUSE mount. @root is absolute, or empty for this
 * process's /sys. The working directory changes meanwhile.
 */
int sandbox_cover_sys(int simulated_sys, const char *root, struct rdmasim_error *err);

/* The same for /sys/module. */
int sandbox_cover_modules(int simulated_sys, const char *root, struct rdmasim_error *err);

/* Whether the simulated host has this path, and not only the machine. */
bool sandbox_is_simulated(int simulated_sys, const char *below_sys);

/* Mounts @fd, an open /dev/fuse, on @dir. Returns 0, or -1 with errno set. */
int sandbox_mount_fuse(int fd, const char *dir, unsigned long more_flags);

/* Fills the new, empty /dev with what the machine's /dev holds. */
int sandbox_copy_devices(const struct sandbox *sandbox, struct rdmasim_error *err);

/* Puts the tree's files on those of /proc. /dev must be the new one. */
int sandbox_graft_proc(const struct sandbox *sandbox, struct rdmasim_error *err);

/* The same for the few files in /sys whose directories are not covered. */
int sandbox_graft_sys(int simulated_sys, struct rdmasim_error *err);

/*
 * Bind-mounts the entry @name of the directory @from on the path @to, with whatever is mounted
 * below the entry. Returns 0 or a negative errno.
 */
int sandbox_bind(int from, const char *name, const char *to);

#endif
