/*
 * Network namespaces, which are known by their inode numbers. A namespace that a device or a netdev
 * has been moved into is *separate* until it ends: it sees what it holds, and nothing else. Every
 * other namespace counts as the host's, NETNS_HOST.
 */
#ifndef MODEL_NETNS_H
#define MODEL_NETNS_H

#include "model/world.h"

#define NAMESPACES_MAX 4096 /* separate ones, at one time */

/* Whether a transport must find out a caller's namespace. */
static inline bool netns_any_is_separate(const struct world *world)
{
	return world->netdevs.namespaces.len > 0;
}

/* The caller's namespace if that is separate, and otherwise NETNS_HOST. */
uint64_t netns_of_caller(const struct world *world, const struct caller *who);

/* Whether the caller is in @netns. A container is never in the host's. */
bool netns_has_caller(const struct world *world, uint64_t netns, const struct caller *who);

/* Returns 0, -ENOMEM, or -ENOSPC at the limit. */
int netns_make_separate(struct world *world, uint64_t netns);

/* The namespace has ended, and its netdevs go back to the host's. It need not be separate. */
void netns_end(struct world *world, uint64_t netns);

#endif
