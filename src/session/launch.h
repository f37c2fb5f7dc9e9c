/* Starting a command under a host. */
#ifndef SESSION_LAUNCH_H
#define SESSION_LAUNCH_H

#include <signal.h>

#include "session/server.h"

struct launch {
	char *const *argv;
	unsigned int flags; /* RDMASIM_RUN_* */
	const char *plain_dir; /* or NULL */
	const char *address; /* of a host that is served elsewhere, or NULL */
	void (*before_exec)(const struct launch *launch); /* optional; in the new process */

	/* Set by launch_start(). */
	pid_t pid;
	int report;
};

/* Why the command never ran. */
struct launch_failure {
	int code;
	bool at_exec; /* all was ready, but the command could not be executed */
	struct rdmasim_error err;
};

/* With a @server, the command gets that one's host; it must be stepped from now on. */
int launch_start(struct launch *launch, struct server *server, struct rdmasim_error *err);

/* Once the process has been reaped: whether it failed before the command began, and why. */
bool launch_failed(struct launch *launch, struct launch_failure *failure);

#endif
