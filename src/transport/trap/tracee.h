/*
 * Making a client's thread run system calls of our choice, in place of the trapped one. The tracer
 * (trap/tracer.h) does this where there is one. Otherwise a thread of the server traces the client
 * for some microseconds (inject_tracing.c).
 */
#ifndef TRANSPORT_TRAP_TRACEE_H
#define TRANSPORT_TRAP_TRACEE_H

#include <signal.h>
#include <sys/ptrace.h>

#include "transport/trap/registers.h"

/* How a stop is described: as in the si_code of its siginfo_t, or in waitpid()'s status >> 8. */
#define STOP_AT_SYSTEM_CALL (SIGTRAP | 0x80)
#define STOP_EVENT_SHIFT 8
#define STOP_EVENT(stop) ((stop) >> STOP_EVENT_SHIFT)
#define STOP_SIGNAL(stop) ((stop)&0xff)

/* Whether the thread has stopped because a signal has stopped its whole process. */
static inline bool tracee_is_group_stop(int stop)
{
	return STOP_EVENT(stop) == PTRACE_EVENT_STOP && STOP_SIGNAL(stop) != SIGTRAP;
}

struct tracee {
	pid_t tid;
	uintptr_t options; /* the PTRACE_O_* with which it is traced */
	/* Waits until the thread stops. Returns the stop, or -ESRCH if it has been killed. */
	int (*await_stop)(struct tracee *tracee);

	/* As they were when the thread was held. */
	uint64_t signal_mask;
	struct registers registers;
};

/*
 * Starts to trace the thread. Returns 0, or a negative errno if it cannot be traced: under a
 * debugger, for one, or on a machine other than x86-64. It may change the calling thread's user.
 */
int tracee_seize(const struct tracee *tracee);

/* Asks the thread to stop as soon as it can, which is when its trapped call has been answered. */
int tracee_interrupt(pid_t tid);

/* Keeps the thread's signals from it. Returns 0 or -ESRCH, and sets *@old_mask. */
int tracee_block_signals(pid_t tid, uint64_t *old_mask);
void tracee_set_signal_mask(pid_t tid, uint64_t mask);

/* Prepares a stopped thread for tracee_call(). Both give -ESRCH if the thread has been killed. */
int tracee_hold(struct tracee *tracee);

/* Returns the result of the system call, which must not block. No rule traps it. */
int64_t tracee_call(struct tracee *tracee, int nr, uint64_t first, uint64_t second, uint64_t third);

/* The same, for a call with more arguments. No rule may name it. */
int64_t tracee_call_with(struct tracee *tracee, int nr, const uint64_t args[TRAP_ARG_COUNT]);

/* Gives the thread tracee->registers and tracee->signal_mask. It stays stopped. */
void tracee_release(const struct tracee *tracee);

#endif
