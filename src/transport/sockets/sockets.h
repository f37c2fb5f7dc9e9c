/*
 * A service of the trap that serves one netlink family. A trapped socket() for the family's
 * protocol is answered with a real NETLINK_USERSOCK socket at a reserved descriptor number.
 */
#ifndef TRANSPORT_SOCKETS_SOCKETS_H
#define TRANSPORT_SOCKETS_SOCKETS_H

#include "iface/family.h"
#include "transport/trap/trap.h"

/* In the list of services, the parameter of these rules is the family's protocol. */
extern const struct trap_rule sockets_rules[];

/* @family must outlive the service. */
int sockets_start(const struct trap_options *options, struct netlink_family *family,
		  struct trap_service **service, struct rdmasim_error *err);

#endif
