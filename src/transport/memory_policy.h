/*
 * The kernel refuses to bind memory to a NUMA node that only the simulated host has. This service
 * lets such a call succeed, and leaves the memory where the kernel puts it.
 */
#ifndef TRANSPORT_MEMORY_POLICY_H
#define TRANSPORT_MEMORY_POLICY_H

#include "base/error.h"
#include "transport/trap/service.h"

extern const struct trap_rule memory_policy_rules[];

/* The host has @node_count nodes, which is at most 64. */
int memory_policy_start(uint32_t node_count, struct trap_service **service,
			struct rdmasim_error *err);

#endif
