/*
 * A service of the trap for the netlink families that are shared with the real kernel. The client
 * gets a real socket of its own network namespace, at a reserved descriptor number. What is not
 * about a simulated netdev is let through, so the kernel itself checks the client's rights.
 */
#ifndef TRANSPORT_SOCKETS_SHARED_H
#define TRANSPORT_SOCKETS_SHARED_H

#include "iface/family.h"
#include "transport/trap/trap.h"

extern const struct trap_rule shared_rules[];

/* Both must outlive the service. */
struct shared_families {
	struct netlink_family *route, *generic;
};

int shared_start(const struct trap_options *options, struct shared_families families,
		 struct trap_service **service, struct rdmasim_error *err);

#endif
