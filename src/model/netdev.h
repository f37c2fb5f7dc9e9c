/*
 * Netdevs: the network interfaces of ports. Several ports may name the same netdev. It belongs to
 * the first of them that is plugged, and has that port's link. A software device such as rxe only
 * runs on a netdev, and cannot own it, unless the first port to name it was a software device's.
 */
#ifndef MODEL_NETDEV_H
#define MODEL_NETDEV_H

#include "base/vec.h"
#include "model/config.h"

struct adapter;
struct hw_port;
struct world;

struct netdev {
	const struct netdev_config *config;
	bool is_virtual; /* no hardware is beneath it: a software device named it first */
	bool is_real; /* it describes an interface of the machine, and only one port uses it */
	struct hw_port *owner; /* NULL if it is real, or if its adapter has been removed */
	VEC(struct hw_port *) possible_owners; /* oldest first */
	VEC(struct hw_port *) software_ports; /* these follow its link */
	uint32_t carrier_ups, carrier_downs; /* since its owner was plugged */
};

/* Gives @port the netdev that its description names, if any. Returns 0 or -ENOMEM. */
int netdev_attach(struct hw_port *port);
void netdev_detach(struct hw_port *port);

/* Call this when a port that has @netdev has been plugged or unplugged. @netdev may be NULL. */
void netdev_choose_owner(struct netdev *netdev);

/* Whether a plugged port of another adapter would keep the netdev if @adapter were unplugged. */
bool netdev_outlasts(const struct netdev *netdev, const struct adapter *adapter);

/* Frees the simulated netdevs, once every port has been detached. */
void netdevs_free(struct world *world);

/* The simulated netdev called @name, or NULL. The world keeps each as long as it keeps hardware. */
struct netdev *netdev_find(const struct world *world, const char *name);

/* Those that a pattern of fnmatch(3) may match, as from text_index_search(). NULL stands for all.
 */
const struct id_table *netdevs_called_like(struct world *world, const char *pattern);

/* These two are only for a netdev that has an owner. A netdev without carrier has speed 0. */
bool netdev_has_carrier(const struct netdev *netdev);
uint64_t netdev_mbps(const struct netdev *netdev);

/* The kind of hardware address that it has: ARPHRD_ETHER or ARPHRD_INFINIBAND. */
unsigned int netdev_type(const struct netdev *netdev);

#endif
