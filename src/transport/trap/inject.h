/*
 * Putting a descriptor into a client, at a reserved number, without ever replacing another one.
 *
 * The kernel offers a listener two things: the client's lowest free number, or a chosen number
 * whatever is there. A choice is safe only if nothing else can open a file meanwhile. Hence there
 * are three methods. Each returns the number or a negative errno, and may have answered the call.
 */
#ifndef TRANSPORT_TRAP_INJECT_H
#define TRANSPORT_TRAP_INJECT_H

#include "transport/trap/listener.h"

struct injection {
	struct trapped_call *trapped;
	int our_fd; /* the file, or -1 if only the client has it */
	int client_fd; /* the file's number in the client, or -1 if only we have it */
	bool close_on_exec;
	uint32_t least; /* the lowest number that may be used */
};

/* For a client that shares its descriptors with nobody: chooses a free number. Needs @our_fd. */
int inject_directly(const struct injection *injection);

/* Makes the client copy the file with F_DUPFD. -EOPNOTSUPP, and no answer, if it is untraceable. */
int inject_by_tracing(const struct injection *injection);

/*
 * Fills the client's free numbers until the lowest one is reserved. Nothing can close the fillers,
 * so this is the last resort. Needs @our_fd.
 */
int inject_behind_fillers(const struct injection *injection);

#endif
