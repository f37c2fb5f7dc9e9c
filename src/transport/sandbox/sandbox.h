/*
 * The sandbox is a private mount namespace in which two FUSE mounts show up under /sys and /dev.
 * The process that will become the command sets it up before its exec, in two steps: first
 * sandbox_enter(), and then sandbox_populate(). The second step needs both mounts to be served.
 *
 * To "cover" a directory is to mount another directory over it. A "stand-in" is an empty entry of
 * a FUSE mount, on which a real entry of the machine is then mounted.
 */
#ifndef TRANSPORT_SANDBOX_SANDBOX_H
#define TRANSPORT_SANDBOX_SANDBOX_H

#include "base/error.h"

struct sandbox {
	/* The caller sets these members. */
	const char *devices; /* the directory to add to /dev, such as "/dev/infiniband" */
	const char *old_dev_name; /* an unlisted stand-in in @devices, to hold the old /dev */
	bool has_netdevs; /* the host has a /proc/net */

	/* sandbox_enter() opens and mounts these. The caller passes them on to the server. */
	int sys_fuse;
	int dev_fuse;

	/* sandbox_enter() opens these directories for the second step. They close at the exec. */
	int simulated_sys; /* the root of the @sys_fuse mount */
	int old_dev; /* the machine's /dev */
};

/* Enters the namespaces, covers /dev with an empty tmpfs, and mounts both FUSE descriptors. */
int sandbox_enter(struct sandbox *sandbox, struct rdmasim_error *err);

/* Whether the errno @code tells of a shortage, and not of something that the machine refuses. */
bool sandbox_is_shortage(int code);

/* Fills /sys and /dev, so that they show the simulated entries beside the machine's entries. */
int sandbox_populate(struct sandbox *sandbox, struct rdmasim_error *err);

/* Apart from those steps: moves this process to a new network, which has only the loopback. */
int sandbox_enter_network(struct rdmasim_error *err);

#endif
