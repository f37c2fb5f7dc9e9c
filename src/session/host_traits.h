/* What a command must know of its host before it installs its filter, which can never change. */
#ifndef SESSION_HOST_TRAITS_H
#define SESSION_HOST_TRAITS_H

#include "core/host.h"

/* The calls that concern a trait are trapped only for a host that has it. */
enum host_trait {
	TRAIT_NETDEVS = BIT(0), /* present or not */
	TRAIT_NUMA_NODES = BIT(1),
	TRAIT_VERBS = BIT(2), /* every host has it, since `rdma link add` can make a device */
};

static inline uint32_t host_traits(const struct rdmasim_host *host)
{
	uint32_t traits = TRAIT_VERBS;

	if (host->world.netdevs.by_index.len > 0)
		traits |= TRAIT_NETDEVS;
	if (host->world.config->numa.node_count > 0)
		traits |= TRAIT_NUMA_NODES;
	return traits;
}

#endif
