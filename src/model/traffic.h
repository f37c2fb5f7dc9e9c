/* Traffic that is offered to a port. */
#ifndef MODEL_TRAFFIC_H
#define MODEL_TRAFFIC_H

#include "base/error.h"
#include "model/config.h"

#define TRAFFIC_DEFAULT_PACKET_SIZE 4096
#define TRAFFIC_NONE ((struct traffic){ .size = TRAFFIC_DEFAULT_PACKET_SIZE })

/* Returns 0 if @link can carry @traffic and its shares fit together, or else -EINVAL. */
int traffic_check(const struct traffic *traffic, const struct rdmasim_port_attr *link,
		  struct rdmasim_error *err);

#endif
