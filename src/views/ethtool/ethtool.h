/* ethtool's two interfaces to simulated netdevs: SIOCETHTOOL, and a family of generic netlink. */
#ifndef VIEWS_ETHTOOL_ETHTOOL_H
#define VIEWS_ETHTOOL_ETHTOOL_H

#include "core/host.h"
#include "iface/family.h"
#include "iface/ifreq.h"

struct ethtool_view {
	struct netlink_family family;
	struct ifreq_handler ioctls;
	struct rdmasim_host *host;
	uint16_t generic_id; /* the real kernel's id for the family, or 0 if it has none */
	bool knows_generic_id;
};

/* The view holds nothing that needs to be released. */
void ethtool_view_init(struct ethtool_view *view, struct rdmasim_host *host);

/* ioctl.c: the view's handler of SIOCETHTOOL. */
int ethtool_handle_ioctl(struct ifreq_handler *handler, struct call *call, unsigned int command,
			 struct ifreq *request);

#endif
