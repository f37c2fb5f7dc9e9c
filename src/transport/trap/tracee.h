/*
 * Making a client's thread run system calls of our choice, in place of the trapped one. The client
 * is traced for some microseconds. Use this on a thread that ends soon afterwards, since the end of
 * its tracer is the one sure way to let go of a tracee that has been killed.
 */
#ifndef TRANSPORT_TRAP_TRACEE_H
#define TRANSPORT_TRAP_TRACEE_H

#include <sys/user.h>

#include "base/base.h"

struct tracee {
	pid_t tid;
	uint64_t signal_mask; /* as it was when the thread stopped */
#ifdef __x86_64__
	struct user_regs_struct registers; /* as they were when the thread stopped */
#endif
};

/*
 * Starts to trace a thread that waits in a trapped call. Returns 0, or a negative errno if it
 * cannot be traced: under a debugger, for one, or on a machine other than x86-64.
 */
int tracee_seize(struct tracee *tracee, pid_t tid);

/* Asks the thread to stop as soon as its trapped call has been answered. */
void tracee_interrupt(const struct tracee *tracee);

/* Waits for that stop. This and the functions below give -ESRCH if the thread has been killed. */
int tracee_take_over(struct tracee *tracee);

/* Returns the result of the system call, which must not block. No rule traps it. */
int64_t tracee_call(const struct tracee *tracee, int nr, uint64_t first, uint64_t second,
		    uint64_t third);

/* Lets the thread go on as if its trapped call had returned @result. */
void tracee_release(const struct tracee *tracee, int64_t result);

#endif
