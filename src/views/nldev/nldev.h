/* The NETLINK_RDMA view of a host. */
#ifndef VIEWS_NLDEV_NLDEV_H
#define VIEWS_NLDEV_NLDEV_H

#include "core/host.h"
#include "iface/family.h"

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
