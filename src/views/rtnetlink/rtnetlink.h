/*
 * The view that `ip`, libc and netlink libraries have of a host's netdevs: NETLINK_ROUTE, which it
 * shares with the real kernel, and the older ioctls for the same purposes.
 */
#ifndef VIEWS_RTNETLINK_RTNETLINK_H
#define VIEWS_RTNETLINK_RTNETLINK_H

#include "iface/family.h"
#include "iface/ifreq.h"
#include "model/world.h"

struct rtnetlink {
	struct netlink_family family;
	struct ifreq_handler ioctls;
	struct world *world;
	struct observer observer;
	uint64_t event_netns; /* where the event that is being broadcast has happened */
	const struct netlink_request *cause; /* the request that is being carried out, or NULL */
};

/* From here until rtnetlink_release(), events go to family.broadcast if that is set. */
int rtnetlink_init(struct rtnetlink *view, struct world *world);

/* This is safe on a view that is all zeros. */
void rtnetlink_release(struct rtnetlink *view);

#endif
