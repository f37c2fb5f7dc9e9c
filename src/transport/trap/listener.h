/* A listener and its calls, as the files of the trap share them. Services do not include this. */
#ifndef TRANSPORT_TRAP_LISTENER_H
#define TRANSPORT_TRAP_LISTENER_H

#include "base/map.h"
#include "transport/timer.h"
#include "transport/trap/descriptors.h"
#include "transport/trap/obstacles.h"
#include "transport/trap/sharing.h"
#include "transport/trap/trap.h"

/* Says for which thread something has been found out, and when; see tracer_new_fact(). */
struct thread_fact {
	pid_t tid;
	uint64_t generation;
};

/* The /proc/TID/mem of a thread that makes many calls in a row, for reading its paths. */
struct kept_memory {
	struct thread_fact caller; /* of the latest call */
	unsigned int calls; /* how many it has made in a row, up to CALLS_BEFORE_KEEPING */
	int fd; /* or a negative errno */
};

struct trap {
	struct transport transport;
	const struct trap_options *options;
	struct watch listener;
	bool ended;
	uint64_t calls_let_through; /* counts those that have left the host as it was */
	enum { PROC_UNCHECKED, PROC_OURS, PROC_FOREIGN } proc; /* see process_ids_match_proc() */
	struct sharing sharing;
	size_t polled_files; /* see trap_expect_polling() */
	struct map given_numbers; /* the set of descriptor numbers that have been given out */
	uint32_t obstacles_told; /* a bit for each enum obstacle */

	struct tracer *tracer; /* or NULL */
	bool under_yama;
	struct timer unreadable_timer;
	struct thread_fact alone; /* no other thread uses its table of descriptors */
	struct kept_memory memory;
	struct thread_fact reachable; /* nothing more can be done to let us read its memory */

	VEC(struct trap_service *) services; /* in the order of options->services */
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
	bool is_i386;
	int nr;
	uint64_t args[TRAP_ARG_COUNT];
	const struct trap_rule *rule;

	int identified_fd; /* the descriptor that @socket_inode is about, or -1 */
	uint64_t socket_inode; /* 0 if the descriptor is not a socket */

	struct trap_progress *progress; /* or NULL */
	struct timer signal_check;
	bool kernel_can_wait; /* see trap_wait_for_kernel() */
	bool restarts; /* see trap_restart_after_signals() */
	unsigned int signal_sightings; /* how many checks in a row have found a signal */
	int64_t result; /* while the answer waits for a change to settle */
	bool answered; /* the tracer, or the giving of a descriptor, has answered the call */
};

static inline struct trapped_call *trap_call_of(const struct call *call)
{
	return container_of(call->client, struct trapped_call, client);
}

/* listener.c */

/* Whether the caller still waits. Only then is its thread id sure to be its own. */
bool trap_id_is_waiting(int listener, uint64_t id);

static inline bool trap_caller_waits(const struct trapped_call *trapped)
{
	return trap_id_is_waiting(trapped->trap->listener.fd, trapped->id);
}

void trap_send_answer(int listener, uint64_t id, int64_t result);

/* Since Linux 6.6, caller and server can hand one CPU back and forth, which is faster. */
void trap_wake_synchronously(const struct trap *trap, bool on);

/* let_through.c: leaves a process that answers as trap_options.left_to_kernel describes. */
void trap_leave_stand_by(int listener, const struct trap_rule *left_to_kernel);

/* memory.c: these are the client_ops of the same names. */
int trap_read_memory(struct call *call, const struct client_span *spans, size_t count);
int trap_write_memory(struct call *call, const struct client_span *spans, size_t count);

/* obstacles.c: tells the user of an obstacle and its cure, once. */
void trap_complain(struct trap *trap, enum obstacle obstacle);

/* obstacles.c: says the same in @err, and returns a negative errno. */
int trap_refuse(const struct trap *trap, enum obstacle obstacle, struct rdmasim_error *err);

/* dispatch.c: runs the handler of the first rule that matches, and returns its result. */
int64_t trap_dispatch(struct trapped_call *trapped);

/* give.c: this is client_ops.give_descriptor(). */
int trap_give_descriptor(struct call *call, int fd, bool close_on_exec);

#endif
