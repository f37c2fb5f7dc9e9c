/*
 * What a netdev's driver answers, whichever interface asks. Each function that takes a call passes
 * the gate, and returns 0, -EOPNOTSUPP if the driver has no such operation, or another errno.
 */
#ifndef VIEWS_ETHTOOL_DRIVER_H
#define VIEWS_ETHTOOL_DRIVER_H

#include <linux/ethtool.h>

#include "iface/call.h"
#include "model/ethtool.h"
#include "model/link_modes.h"

struct link_settings {
	uint32_t speed; /* in Mb/s, or SPEED_UNKNOWN */
	uint8_t duplex, port, autoneg;
	uint32_t supported[LINK_MODE_WORDS], advertised[LINK_MODE_WORDS];
};

int ethtool_get_driver_info(struct call *call, struct netdev *netdev, struct ethtool_drvinfo *info);
int ethtool_get_link_settings(struct call *call, const struct netdev *netdev,
			      struct link_settings *settings);
int ethtool_get_link(struct call *call, const struct netdev *netdev, bool *has_link);
int ethtool_get_pause(struct call *call, const struct netdev *netdev, bool *is_on);

/* Gives the counters, brought up to the present. */
int ethtool_get_counters(struct call *call, struct netdev *netdev,
			 const struct ethtool_list **list);

#endif
