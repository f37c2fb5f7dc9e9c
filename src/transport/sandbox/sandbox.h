/*
 * A private mount namespace in which two FUSE mounts show up under /sys and /dev. These run in
 * the client, before its exec, in this order. The mounts must be served from the second step on.
 */
#ifndef TRANSPORT_SANDBOX_SANDBOX_H
#define TRANSPORT_SANDBOX_SANDBOX_H

#include "base/error.h"

struct sandbox {
	/* Given. */
	const char *devices; /* the directory to add to /dev, such as "/dev/infiniband" */
	const char *old_dev_name; /* an unlisted stand-in in it, where the old /dev can be kept */
	const char *const *covers; /* the directories of /sys that may gain entries, up to NULL */

	int sys_fuse, dev_fuse; /* mounted, for the server */
	int twin, old_dev, cwd; /* these close at the exec */
};

/* Enters the namespaces and mounts both FUSE descriptors. */
int sandbox_enter(struct sandbox *sandbox, struct rdmasim_error *err);

/* Puts the mounts in place, with the machine's own entries bound back beside them. */
int sandbox_furnish(struct sandbox *sandbox, struct rdmasim_error *err);

/* covers.c: covers those of @covers that this host needs. */
int sandbox_cover(const struct sandbox *sandbox, struct rdmasim_error *err);

/* devices.c: fills the new, empty /dev with what the old one holds. */
int sandbox_copy_devices(struct sandbox *sandbox, struct rdmasim_error *err);

/* Binds @name, in the directory @from, on @to, with whatever is mounted below it. */
int sandbox_bind(int from, const char *name, const char *to);

#endif
