/*
 * The trap's service for the system calls that reach the kernel's log and its modules, which are
 * syslog(2) and delete_module(2).
 */
#ifndef SESSION_KERNEL_CALLS_H
#define SESSION_KERNEL_CALLS_H

#include "base/error.h"
#include "transport/trap/service.h"

extern const struct trap_rule kernel_calls_rules[];

int kernel_calls_start(struct rdmasim_host *host, struct trap_service **service,
		       struct rdmasim_error *err);

#endif
