/*
 * A run is one command under one host. This is the only way to run a command: `rdmasim run` and
 * the library both call run_init(), run_start(), run_step() for as long as they like, and then
 * run_release(). A struct run must not move between the first of these calls and the last.
 */
#ifndef SESSION_RUN_H
#define SESSION_RUN_H

#include "session/joiner.h"
#include "session/launch.h"
#include "session/streams.h"

struct run_request {
	char *const *argv;
	struct rdmasim_run_options options;
	const char *address; /* where the host is served, if the run has no host of its own */
	struct warning_sink warnings; /* for that host's warnings about the command */
	const sigset_t *signal_mask; /* NULL: the command inherits the calling thread's mask */
	bool caller_reaps; /* the caller calls one of the two reaping functions at each SIGCHLD */
};

struct run {
	struct loop *loop; /* run_step() waits in this loop; a caller may add its own watches */
	uint64_t wake_at; /* a real time at which the caller wants run_step() to return, or NEVER */
	bool command_ended; /* the new process has been reaped */
	int status; /* as from waitpid(), once the command has ended */
	struct launch_failure failure; /* the first failure; its code is 0 if there was none */

	/* The other members belong to run.c. */
	struct server *server; /* NULL if the host is served elsewhere, and after run_release() */
	struct server own_server;
	struct loop own_loop; /* used where there is no server */
	struct launch launch;
	struct joined_host joined; /* used where there is no server */
	struct watch exec_watch, exit_watch;
	struct streams streams;
	bool command_began; /* run_until_exec() has seen the exec succeed */
	bool has_process, own_group, command_ignores_sigchld;
	unsigned int time_limit_ms;
	uint64_t stop_at; /* the real time at which the time limit passes, or NEVER */
};

/*
 * The six functions that follow return 0 or run->failure.code. After a failure, only
 * run_release() is left to do.
 */

/* Prepares to serve @host. With a NULL @host, the command joins a host that is served elsewhere. */
int run_init(struct run *run, struct rdmasim_host *host);

/* Starts the new process, which gets no further than its set-up until the run is stepped. */
int run_start(struct run *run, const struct run_request *request);

/* Waits for something to do, if @wait, and does it. */
int run_step(struct run *run, bool wait);

/* Serves the new process until it has executed the command, or has ended. */
int run_until_exec(struct run *run);

/* Does the work that is ready, and serves on until the transports show every change. */
int run_settle(struct run *run);

/*
 * For a caller that will not wait for the processes that an ended command has left. Afterwards
 * every warning about the command has been given, and its plain files are either gone or make way
 * for the next command that wants their directory.
 */
int run_conclude(struct run *run);

/* Whether the command has been executed, and has not been reaped. */
bool run_command_is_running(const struct run *run);

/* Whether the run has not failed, and the command or any other process still uses its host. */
bool run_is_active(const struct run *run);

/* The real time at which run_step() has work even if no descriptor is ready, or NEVER. */
uint64_t run_deadline(const struct run *run);

/* Signals the command, or its process group if it has its own. Returns 0 or a negative errno. */
int run_signal(struct run *run, int number);

pid_t run_pid(const struct run *run);

/* Reaps every child of this process that has ended. The command's status is kept. */
void run_reap_children(struct run *run);

/* Reaps the command if it has ended, and no other child. */
void run_reap_command(struct run *run);

/*
 * Stops serving. If the command is still there, it is killed and reaped. The host can be used
 * again, and the run's status and failure can still be read. A second call does nothing.
 */
void run_release(struct run *run);

/* run_handle.c: if the library has a run on @host, ends it with -ECANCELED. The handle remains. */
void run_cancel_on(struct rdmasim_host *host);

#endif
