/* A lone mount is a FUSE mount that belongs to no command, and is served until it is unmounted. */
#ifndef SESSION_LONE_MOUNT_H
#define SESSION_LONE_MOUNT_H

#include "session/server.h"

/* The blob of a REQUEST_MOUNT. */
struct mount_request {
	uint32_t admin, compat; /* as in struct caller */
	uint32_t is_devices; /* the mount shows DEVICES_DIR, and not /sys */
	uint32_t netns; /* the inode number of the network namespace that /sys shows, or 0 */
};

/* The positions of the request's descriptors. */
enum {
	MOUNT_FUSE, /* a /dev/fuse that root has mounted */
	MOUNT_NETDEVS, /* optional: the real /sys/class/net of that namespace */
};

/* Serves the mount, and takes its descriptors from @request. */
int lone_mount_add(struct server *server, struct message *request, struct rdmasim_error *err);

#endif
