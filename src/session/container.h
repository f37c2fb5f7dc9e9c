/*
 * Joining a container to a host that `serve` keeps. The calling process is root's, on the node, and
 * is about to become the OCI runtime. The container inherits the mounts and the filter from it.
 */
#ifndef SESSION_CONTAINER_H
#define SESSION_CONTAINER_H

#include "iface/call.h"
#include "transport/sandbox/container.h"

#define CONTAINER_PATIENCE_S 5

struct container {
	const char *address; /* of the host, as an absolute path */
	bool is_root; /* it may write the host's files, and open umad */
	bool is_net_admin; /* it may change the host over netlink */
	struct container_mounts mounts; /* the caller sets all but @devices and @serve */
};

/* The container's processes, as netlink is to see them. */
static inline struct caller container_caller(const struct container *container)
{
	return (struct caller){ .admin = container->is_net_admin,
				.compat = container->mounts.network >= 0 };
}

/* Succeeds if the host at @address answers within CONTAINER_PATIENCE_S seconds. */
int container_greet_host(const char *address, struct rdmasim_error *err);

/* Makes the mounts and installs the filter. After a failure the process has the node's mounts. */
int container_join(struct container *container, struct rdmasim_error *err);

/* Installs only the filter, for a process that is added to a container which has joined. */
int container_join_process(const char *address, struct caller who, struct rdmasim_error *err);

#endif
