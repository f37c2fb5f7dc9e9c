/* What the files of the tracer's process share. Nothing here runs in the server. */
#ifndef TRANSPORT_TRAP_TRACING_H
#define TRANSPORT_TRAP_TRACING_H

#include <sys/ptrace.h>

#include "base/map.h"
#include "base/vec.h"
#include "transport/trap/descriptors.h"
#include "transport/trap/errand.h"
#include "transport/trap/tracee.h"

#define TRACING_OPTIONS                                                                        \
	(PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC | \
	 PTRACE_O_TRACESYSGOOD)

/* A system call that runs with other arguments than the program gave. */
struct alteration {
	bool is_active;
	bool can_sleep; /* a signal may interrupt it, as it may the open of a FIFO */
	struct registers original; /* its number and arguments are put back when the call ends */
	int64_t done; /* the bytes that the original call wrote, if this one writes the rest */
	enum { MASK_UNTOUCHED, MASK_HELD_UNTIL_ENTRY, MASK_HELD_UNTIL_EXIT } mask_state;
	uint64_t signal_mask; /* the program's, while signals are held back */
};

/* A call with a time limit, which is being made again after a signal that it should not notice. */
struct timed_call {
	uint64_t deadline; /* a real time, or 0 if there is no such call */
	int64_t nr;
	uint64_t stack;
};

/* A traced thread. Most never need one, and it is dropped at an exec. */
struct traced {
	pid_t tid;
	bool is_watched; /* it may have one of our files at an unreserved number */
	bool is_copying; /* it makes such a copy before its next stop */
	struct alteration alteration;
	bool was_woken; /* a signal has ended an altered call that could sleep */
	struct timed_call timed;
	uint64_t scratch; /* the address of memory for paths that we have mapped there, or 0 */
	pid_t process; /* its id is known once there is such memory */
	VEC(uint64_t) spare_scratch; /* in a process's first thread: that of ended threads */
	pid_t declared_server; /* the process that it has named to Yama, or 0 */

	bool is_leaving; /* at its next stop it is let go */
	uint64_t debuggers_call; /* the id of the ptrace() that waits for that */
};

struct tracing {
	const struct trap_options *options;
	struct tracer_board *board;
	int listener, socket;
	struct map threads; /* by id */
	struct descriptors descriptors;
	bool has_watched; /* any thread, at any time */
};

/* tracer_loop.c */

/* Makes the thread's record if there is none. Returns NULL if memory has run out. */
struct traced *tracing_get_thread(struct tracing *tracing, pid_t tid);

/* Frees the record of a thread that has ended, has executed a program, or is not traced. */
void tracing_forget(struct tracing *tracing, pid_t tid);

/* Serves all other threads until @tid stops. Returns the stop, or -ESRCH. */
int tracing_await_stop(struct tracing *tracing, pid_t tid);

/* Lets a stopped thread go on, and gives it the signal, unless that is 0. */
void tracing_resume(struct tracing *tracing, pid_t tid, int signal_number);

/* tracer_errands.c */

/* Takes one errand from the socket. Returns whether the server is still there. */
bool tracing_run_errand(struct tracing *tracing);
void tracing_reply(const struct tracing *tracing, uint64_t id, int result);

/* tracer_alter.c */

/* Changes the call that the thread is entering. */
void tracing_alter_call(struct traced *thread, const struct registers *original,
			const struct registers *altered);

/* Makes a thread that is leaving the call @original make @nr in its place, with signals held. */
void tracing_replace_call(struct traced *thread, const struct registers *original, int64_t nr,
			  const uint64_t *args);

/* For the stops at which a thread enters and leaves a system call. */
void tracing_begin_altered_call(struct traced *thread);
void tracing_end_altered_call(struct traced *thread);

/* Copy whole words from and to the memory of a stopped thread. They return 0 or an errno. */
int tracing_peek(pid_t tid, uint64_t address, void *data, size_t len);
int tracing_poke(pid_t tid, uint64_t address, const void *data, size_t len);

/* tracer_signals.c */

/* For a stop on the way to a signal, which may be 0. Returns the signal that is to be passed on. */
int tracing_undo_interruption(struct tracing *tracing, pid_t tid, int signal_number);

/* Whether the call opens a FIFO, and would wait for its other end. */
bool tracing_waits_for_fifo(struct tracing *tracing, pid_t tid, int64_t nr, const uint64_t *args);

/* For a thread that enters a system call, and has a timed call. */
void tracing_keep_deadline(struct traced *thread, const struct registers *registers);

/* tracer_watch.c */

/* Whether the thread's descriptor is one of the files that the server has given out. */
bool tracing_is_our_file(struct tracing *tracing, pid_t tid, int fd);

/* Watches every thread of the process. */
void tracing_watch_process(struct tracing *tracing, pid_t tid);

/* Watches a stopped thread, if it has a file that needs that. */
void tracing_watch_if_needed(struct tracing *tracing, pid_t tid);

/* For a watched thread that enters, and that leaves, a system call. */
void tracing_mark_call(struct tracing *tracing, struct traced *thread,
		       const struct registers *registers);
void tracing_review_watch(struct tracing *tracing, struct traced *thread, int64_t nr);

#endif
