/*
 * Serving a netlink family to unmodified programs. A seccomp filter traps socket() for that
 * protocol, which is answered with a real NETLINK_USERSOCK socket at a reserved descriptor number.
 * The filter traps calls on those numbers alone, so other descriptors cost next to nothing.
 */
#ifndef TRANSPORT_NETLINK_NETLINK_H
#define TRANSPORT_NETLINK_NETLINK_H

#include "base/error.h"
#include "base/loop.h"
#include "iface/family.h"

/* Descriptors from @first up to @end. The first range stays below what select() can take. */
struct reserved {
	struct {
		uint32_t first, end;
	} ranges[2];
};

/* In the client, before its exec. Returns the listener, or an errno. */
int filter_install(int protocol, struct reserved *reserved, struct rdmasim_error *err);

struct trap;

struct trap_options {
	struct netlink_family *family;
	struct reserved reserved;
	/* A send that changes this is not answered until trap_release(). */
	const uint64_t *changes;
	struct caller who;
};

/* Takes @listener, whatever the result. */
int trap_serve(struct loop *loop, int listener, const struct trap_options *options,
	       struct trap **trap, struct rdmasim_error *err);
void trap_free(struct trap *trap);

/* Whether the last process under the filter has gone. */
bool trap_ended(const struct trap *trap);

/* Retries what is parked: all of it if the host has @changed. Returns when to be called again. */
uint64_t trap_tick(struct trap *trap, bool changed);
void trap_release(struct trap *trap);

#endif
