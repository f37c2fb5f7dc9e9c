/*
 * A service of the trap that gives new terminals their usual names. In an ordinary user's sandbox,
 * /dev/ptmx is a link into a hidden copy of the machine's /dev. The kernel would open the
 * terminal's other end in that copy too, and ttyname() would tell its hidden path.
 */
#ifndef TRANSPORT_TERMINALS_H
#define TRANSPORT_TERMINALS_H

#include "transport/trap/trap.h"

extern const struct trap_rule terminals_rules[];

/* @hidden_ptmx is the link's target, and must outlive the service. */
int terminals_start(const char *hidden_ptmx, struct trap_service **service,
		    struct rdmasim_error *err);

#endif
