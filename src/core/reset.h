/* Bringing a running host back to its description. */
#ifndef CORE_RESET_H
#define CORE_RESET_H

#include "core/host.h"

/*
 * Makes the host as it was when it was loaded, but for its clock. A device that has stayed plugged
 * is not seen to go, and its open files work on. After a failure the host is as it was.
 */
int host_reset(struct rdmasim_host *host, struct rdmasim_error *err);

#endif
