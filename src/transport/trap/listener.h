/* A listener and its calls, as the files of the trap share them. Services do not include this. */
#ifndef TRANSPORT_TRAP_LISTENER_H
#define TRANSPORT_TRAP_LISTENER_H

#include "transport/timer.h"
#include "transport/trap/descriptors.h"
#include "transport/trap/trap.h"

struct trap {
	struct transport transport;
	struct trap_options options;
	struct watch listener;
	bool ended;

	VEC(struct trap_service *) services; /* in the order of options.services */
	struct descriptors descriptors; /* those of the latest caller */
	VEC(struct trapped_call *) parked;
	struct trapped_call *spare; /* for the next call, so that most calls allocate nothing */
};

struct trapped_call {
	struct call call;
	/* call.client points here, so that a copy of the call still leads to this struct. */
	struct client_ops client;
	struct trap *trap;

	uint64_t id; /* the kernel's id of the notification */
	int nr;
	uint64_t args[TRAP_ARG_COUNT];

	int identified_fd; /* the descriptor that @socket_inode is about, or -1 */
	uint64_t socket_inode; /* 0 if the descriptor is not a socket */

	struct trap_progress *progress; /* or NULL */
	struct timer signal_check;
	int64_t result; /* while the answer waits for a change to settle */
	bool answered; /* giving the client a descriptor has answered the call already */
};

static inline struct trapped_call *trap_call_of(const struct call *call)
{
	return container_of(call->client, struct trapped_call, client);
}

/* client.c */
extern const struct client_ops trap_client_ops;

/* dispatch.c: runs the handler of the first rule that matches, and returns its result. */
int64_t trap_dispatch(struct trapped_call *trapped);

/* inject.c: this is client_ops.give_descriptor(). */
int trap_inject(struct call *call, int fd, bool close_on_exec, uint64_t least);

#endif
