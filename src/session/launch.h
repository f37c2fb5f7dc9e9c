/* Starting a command under a host. */
#ifndef SESSION_LAUNCH_H
#define SESSION_LAUNCH_H

#include <signal.h>

#include "session/server.h"

struct launch {
	char *const *argv;
	unsigned int flags; /* RDMASIM_RUN_* */
	const char *plain_dir; /* where to keep plain files, or NULL */
	const char *address; /* of a host that is served elsewhere, or NULL */
	int joiner_socket,
		warning_pipe; /* for ATTACH_JOINER and ATTACH_WARNING_PIPE, with @address */
	const sigset_t *signal_mask; /* NULL: the command inherits the calling thread's mask */
	void (*before_exec)(const struct launch *launch); /* optional; runs in the new process */

	/* launch_start() sets these. */
	pid_t pid;
	int exec_pipe; /* hangs up when the new process executes the command, or ends */
	struct launch_failure *report; /* memory that is shared with the new process */
};

/* Why the command never ran. */
struct launch_failure {
	int code;
	bool lacks_fuse; /* the machine refuses what FUSE needs */
	bool at_exec; /* everything was ready, but the command could not be executed */
	struct rdmasim_error err;
};

/*
 * With a @server, the command gets that server's host, and the server must be stepped from now on.
 * With NULL, the command gets the host at launch->address.
 */
int launch_start(struct launch *launch, struct server *server, struct rdmasim_error *err);

/* Whether the new process has executed the command, or has been killed before it could. */
bool launch_has_begun(const struct launch *launch);

/* Returns whether the process, which must have been reaped, failed before the command began. */
bool launch_failed(struct launch *launch, struct launch_failure *failure);

#endif
