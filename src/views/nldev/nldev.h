/* The NETLINK_RDMA view of a host. It speaks nldev, the protocol of the `rdma` tool. */
#ifndef VIEWS_NLDEV_NLDEV_H
#define VIEWS_NLDEV_NLDEV_H

#include "core/host.h"
#include "iface/family.h"

struct nldev {
	struct netlink_family family;
	struct rdmasim_host *host;
	struct observer observer;
	uint64_t event_netns; /* of the notification that is being broadcast */
};

/* From here until nldev_release(), notifications go to family.broadcast if that is set. */
int nldev_init(struct nldev *view, struct rdmasim_host *host);

/* This is safe on a view that is all zeros. */
void nldev_release(struct nldev *view);

#endif
