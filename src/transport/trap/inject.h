/*
 * Putting a descriptor into a client, at a reserved number, without ever replacing another one.
 *
 * The kernel offers a listener two things: the client's lowest free number, or a chosen number
 * whatever is there. A choice is safe only if nothing else can open a file meanwhile. Hence there
 * are several methods. Each returns the number or a negative errno, and may have answered the call.
 */
#ifndef TRANSPORT_TRAP_INJECT_H
#define TRANSPORT_TRAP_INJECT_H

#include "transport/trap/listener.h"

/* It has no pointer to the call, since tracing can outlast that. */
struct injection {
	int listener;
	uint64_t id; /* of the notification */
	pid_t tid;
	struct trap_reserved reserved;
	struct descriptors *descriptors; /* the trap's; tracing does not use them */
	bool answered;

	int our_fd; /* the file, or -1 if only the client has it */
	int client_fd; /* the file's number in the client, or -1 if only we have it */
	bool close_on_exec;
	bool is_file; /* as in trap/files.h: a spare number is of no use, and any number will do */
	uint32_t least; /* the lowest number that may be used */
};

/* For a client that has its table to itself (sharing.h): chooses a free number. Needs @our_fd. */
int inject_directly(struct injection *injection);

/*
 * Makes the client copy the file with F_DUPFD. A copy of the client's own descriptor gets any
 * number if no reserved one is free. Returns -EOPNOTSUPP, with no answer given, if the client
 * cannot be traced; and -EINPROGRESS if it does not run, and will get its answer when it does.
 */
int inject_by_tracing(struct injection *injection);

/*
 * Chooses a free number as inject_directly() does, but only if it lies so far above the client's
 * others that the kernel cannot choose it meanwhile. A dup2() to that very number could still
 * collide, so this is the last resort for files. They are too many for fillers.
 */
int inject_far_above(struct injection *injection);

/*
 * Fills the client's free numbers until the lowest one is reserved. Nothing can close the fillers,
 * so this is the last resort. Needs @our_fd.
 */
int inject_behind_fillers(struct injection *injection);

#endif
