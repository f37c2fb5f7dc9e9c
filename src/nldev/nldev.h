/* The NETLINK_RDMA view of a host. */
#ifndef NLDEV_NLDEV_H
#define NLDEV_NLDEV_H

#include "core/host.h"
#include "util/netlink_family.h"

struct nldev {
	struct netlink_family family;
	struct observer observer;
	struct rdmasim_host *host;
	struct caller caller;
};

/* From here until nldev_release(), events go to family.broadcast if that is set. */
int nldev_init(struct nldev *view, struct rdmasim_host *host, struct caller caller);
void nldev_release(struct nldev *view);

#endif
