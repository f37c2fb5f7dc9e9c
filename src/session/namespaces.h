/*
 * The network namespaces that something has been moved into, or out of the host's from. The server
 * watches each without keeping it alive, and tells the host when it has ended.
 */
#ifndef SESSION_NAMESPACES_H
#define SESSION_NAMESPACES_H

#include "base/vec.h"
#include "transport/timer.h"

struct rdmasim_host;

struct watched_namespace {
	uint64_t inode;
	int witness; /* see transport/trap/network.h */
	bool is_home; /* it stays the host's, so that what has left it can come back */
};

/* It starts as zeros, but for @host. */
struct namespaces {
	struct rdmasim_host *host;
	VEC(struct watched_namespace) watched; /* sorted by inode */
	struct timer timer; /* runs while any is watched */
};

/* The thread's namespace, for struct caller. This costs nothing while no namespace is separate. */
uint64_t namespaces_of_thread(struct namespaces *namespaces, pid_t tid);

/* As client_ops.find_namespace(), for the namespace that our descriptor @target stands for. */
int namespaces_admit(struct namespaces *namespaces, const struct caller *who, int target,
		     uint64_t *netns);

/* What is in other namespaces goes back to the host's, since nothing would notice their end. */
void namespaces_release(struct namespaces *namespaces);

#endif
