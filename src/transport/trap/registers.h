/* The registers of a stopped, traced thread. Only x86-64 has them; elsewhere nothing is traced. */
#ifndef TRANSPORT_TRAP_REGISTERS_H
#define TRANSPORT_TRAP_REGISTERS_H

#include <sys/user.h>

#include "transport/trap/service.h"

#ifdef __x86_64__
#define REGISTERS_ARE_KNOWN true
#else
#define REGISTERS_ARE_KNOWN false
#endif

/* Results with which the kernel asks itself to make a call again. A program never sees them. */
#define RESTART_IF_SA_RESTART (-512) /* the kernel's ERESTARTSYS */
#define RESTART_ALWAYS (-513) /* ERESTARTNOINTR */
#define RESTART_IF_NO_HANDLER (-514) /* ERESTARTNOHAND */

struct registers {
	int64_t nr; /* of the system call that the thread is in; negative if in no 64-bit one */
	uint64_t args[TRAP_ARG_COUNT];
	int64_t result;
	uint64_t stack; /* below this address lies what the thread does not use; it cannot be set */
#ifdef __x86_64__
	struct user_regs_struct all;
#endif
};

/* Makes a request of ptrace(). This and the two functions below return 0 or a negative errno. */
int registers_request(pid_t tid, int request, uintptr_t address, uintptr_t data);
int registers_get(pid_t tid, struct registers *registers);
int registers_set(pid_t tid, const struct registers *registers);

/* Changes the @registers of a thread that is leaving a system call, so that it next makes @nr. */
void registers_plan_call(struct registers *registers, int64_t nr);

#endif
