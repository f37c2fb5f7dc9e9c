/*
 * The tracer is a process that traces every thread under a trap, and stops them only at signals,
 * forks and execs. It does what a seccomp listener cannot:
 *
 * - It undoes the EINTR with which a signal can fail a trapped call (tracer_signals.c).
 * - It makes a client run system calls, such as the fchdir() into a tree (tracer_errands.c).
 * - It gets calls trapped on a file that was moved to any number (tracer_watch.c).
 *
 * It is a process of its own, and not a thread of the server. So its tracees' stops never reach
 * the wait() of a program that uses the library, and it goes on when the server stops or is
 * replaced by a fork. This header is the server's side.
 */
#ifndef TRANSPORT_TRAP_TRACER_H
#define TRANSPORT_TRAP_TRACER_H

#include "transport/trap/errand.h"
#include "transport/trap/inject.h"

struct tracer {
	pid_t pid;
	struct trap *trap;
	int socket;
	struct watch hang_up; /* of the socket */
	struct tracer_board *board;
};

/*
 * Starts to trace @first_client, which must be the only process under the filter. Returns 0, or a
 * negative errno if it cannot be traced.
 */
int tracer_start(struct trap *trap, pid_t first_client);

/* Lets all tracees go, and their later calls through. It does nothing if there is no tracer. */
void tracer_stop(struct trap *trap);

/*
 * Has the tracer carry the errand out for the caller, and answer its call. @fd goes with the
 * errand, unless it is -1. Returns the errand's result, or -EINPROGRESS if the caller does not run
 * just now. With -EOPNOTSUPP the caller is not traced, and the call has not been answered.
 */
int tracer_ask(struct trapped_call *trapped, struct errand *errand, int fd);

/* Notes that the server has taken a call, which would be stranded if the server went now. */
void tracer_note_call(const struct trap *trap, uint64_t id);

/* One of the methods of trap/inject.h. It is as inject_by_tracing(). */
int tracer_inject(struct trapped_call *trapped, const struct injection *injection);

/*
 * A fact about a thread holds until any thread under the trap is made, ends or executes a program.
 * None holds if some thread is not traced.
 */
struct thread_fact tracer_new_fact(const struct trap *trap, pid_t tid);
bool tracer_fact_holds(const struct trap *trap, const struct thread_fact *fact, pid_t tid);

/* Returns whether the caller has been sent to ask Yama for our access, and will call again. */
bool tracer_gain_access(struct trapped_call *trapped);

#endif
