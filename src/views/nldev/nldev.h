/* The NETLINK_RDMA view of a host. It speaks nldev, the protocol of the `rdma` tool. */
#ifndef VIEWS_NLDEV_NLDEV_H
#define VIEWS_NLDEV_NLDEV_H

#include "core/host.h"
#include "iface/family.h"

struct nldev {
	struct netlink_family family;
	struct rdmasim_host *host;
	struct observer observer;
	struct caller audience; /* who listens to the family's notifications */
};

/* From here until nldev_release(), notifications go to family.broadcast if that is set. */
int nldev_init(struct nldev *view, struct rdmasim_host *host, struct caller audience);

/* This is safe on a view that is all zeros. */
void nldev_release(struct nldev *view);

#endif
