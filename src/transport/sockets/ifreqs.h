/*
 * A service of the trap for the ioctls that carry a struct ifreq. The filter knows them by their
 * numbers, on any descriptor. Those that name no simulated netdev are let through.
 */
#ifndef TRANSPORT_SOCKETS_IFREQS_H
#define TRANSPORT_SOCKETS_IFREQS_H

#include "iface/ifreq.h"
#include "transport/trap/trap.h"

extern const struct trap_rule ifreqs_rules[];

/* Both must outlive the service. */
struct ifreq_handlers {
	struct ifreq_handler *links;
	struct ifreq_handler *ethtool; /* gets SIOCETHTOOL alone */
};

int ifreqs_start(struct ifreq_handlers handlers, struct trap_service **service,
		 struct rdmasim_error *err);

#endif
