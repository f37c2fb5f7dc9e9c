/*
 * How a netdev and the links around it follow each other. A netdev has carrier while it is up and
 * its owner's link is active. An Ethernet netdev that is down holds that link down. A bond's port
 * is active while a leg has carrier. The software ports on a netdev follow its carrier and its
 * speed.
 */
#ifndef MODEL_NETDEV_LINK_H
#define MODEL_NETDEV_LINK_H

#include "model/config.h"

struct hw_port;
struct netdev;

/* These are for model/port.c. */

/* The port has been reset. A software port takes the state and the rate of its netdev. */
void netdev_start_port(struct hw_port *port);
void netdev_port_bound(struct hw_port *port);

/* Makes @wanted a state that the port's netdev lets it have. */
void netdev_limit_link(const struct hw_port *port, struct rdmasim_port_attr *wanted);

/* The owner's attributes have changed from @given_before. */
void netdev_follow_link(struct netdev *netdev, bool was_active,
			const struct rdmasim_port_attr *given_before);

/* These are for the netdev's own files. */

void netdev_start_link(struct netdev *netdev);
void netdev_end_link(struct netdev *netdev);

/* Stores whether the netdev is up, and lets the links follow. */
void netdev_store_up(struct netdev *netdev, bool up);

/*
 * As hw_port_set_attr(), for a change that comes from the cable. A bond's port passes its state on
 * to all the legs. A port that its netdev holds down takes the state once the netdev is up.
 */
void netdev_change_cable(struct hw_port *port, const struct rdmasim_port_attr *attr);

#endif
