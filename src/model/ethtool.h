/* What ethtool tells about a port's netdev. */
#ifndef MODEL_ETHTOOL_H
#define MODEL_ETHTOOL_H

#include "base/base.h"

struct hw_port;

struct ethtool_config {
	bool unused;
};

struct ethtool_state {
	bool unused;
};

/* The port is plugged, and starts as it is described. Returns 0 or -ENOMEM. */
static inline int ethtool_reset(struct hw_port *port)
{
	return 0;
}

static inline void ethtool_release(struct hw_port *port)
{
}

#endif
