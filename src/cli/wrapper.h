/* This process as a transparent wrapper around a command. */
#ifndef CLI_WRAPPER_H
#define CLI_WRAPPER_H

#include "cli/strict.h"
#include "session/run.h"

/*
 * Runs a command to its end, and takes @host, which is NULL if the host is served elsewhere.
 * Returns 0 with a @status as from waitpid(), or the code of @failure. A process can do this only
 * once. If there is a @strict and the command succeeds, strict_check() is called as it ends.
 */
int wrapper_run(struct rdmasim_host *host, struct run_request *request, struct strict *strict,
		int *status, struct launch_failure *failure);

/* If a signal killed the command, this process dies of it too. Otherwise returns an exit status. */
int wrapper_end_as_command_did(int status);

#endif
