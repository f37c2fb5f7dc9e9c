/*
 * The mounts of a container, made by root before an OCI runtime starts it. They are made in a
 * mount namespace of this process's own, from which the runtime copies the container's. The node's
 * mounts stay shared with that namespace, but for the three that gain a mount: /sys, /dev and the
 * container's root. So a volume that passes its mounts back to the node still does.
 */
#ifndef TRANSPORT_SANDBOX_CONTAINER_H
#define TRANSPORT_SANDBOX_CONTAINER_H

#include "base/error.h"

enum sys_access { SYS_UNUSED, SYS_READ_ONLY, SYS_WRITABLE };

enum container_view {
	VIEW_OWN_SYS, /* the container's own sysfs */
	VIEW_NODE_SYS, /* the node's sysfs, which volumes show */
	VIEW_DEVICES,
};

struct container_mounts {
	const char *devices; /* the directory to add to the node's /dev */
	const char *rootfs;
	int network; /* the container's network namespace, or -1 if that is the node's */
	enum sys_access own_sys; /* the sysfs at @rootfs/sys, which the runtime must not mount */
	enum sys_access node_sys;

	/*
	 * Takes @fuse, a /dev/fuse that is mounted, and has it served. @netdevs is -1, or else the
	 * container's real /sys/class/net, which the view shows in place of the node's.
	 */
	int (*serve)(const struct container_mounts *mounts, enum container_view view, int fuse,
		     int netdevs, struct rdmasim_error *err);
};

/* Whether a volume of the node's @path shows some directory that the simulated host adds to. */
bool sandbox_changes_path(const char *path);

/* Makes the empty directory @devices on the node, unless it is there. */
int sandbox_make_devices_dir(const char *devices, struct rdmasim_error *err);

/* Enters the new namespace, and stays there even after a failure. */
int sandbox_mount_container(const struct container_mounts *mounts, struct rdmasim_error *err);

#endif
