/* All that tracing needs to know of the processor. */
#include "transport/trap/registers.h"

#include <sys/ptrace.h>
#include <sys/syscall.h>

int registers_request(pid_t tid, int request, uintptr_t address, uintptr_t data)
{
	if (syscall(SYS_ptrace, request, tid, address, data) < 0)
		return last_error();
	return 0;
}

#ifdef __x86_64__

#define SYSCALL_INSTRUCTION_SIZE 2
#define CODE_SEGMENT_64_BITS 0x33
#define RED_ZONE_SIZE 128

int registers_get(pid_t tid, struct registers *registers)
{
	struct user_regs_struct all = { 0 };
	int ret = registers_request(tid, PTRACE_GETREGS, 0, (uintptr_t)&all);

	*registers = (struct registers){
		.nr = all.cs == CODE_SEGMENT_64_BITS ? (int64_t)all.orig_rax : -1,
		.args = { all.rdi, all.rsi, all.rdx, all.r10, all.r8, all.r9 },
		.result = (int64_t)all.rax,
		.stack = all.rsp - RED_ZONE_SIZE,
		.all = all,
	};
	return ret;
}

int registers_set(pid_t tid, const struct registers *registers)
{
	struct user_regs_struct all = registers->all;

	all.orig_rax = registers->nr;
	all.rax = registers->result;
	all.rdi = registers->args[0];
	all.rsi = registers->args[1];
	all.rdx = registers->args[2];
	all.r10 = registers->args[3];
	all.r8 = registers->args[4];
	all.r9 = registers->args[5];
	return registers_request(tid, PTRACE_SETREGS, 0, (uintptr_t)&all);
}

/* The thread stands just behind the instruction that made its call, which is run again. */
void registers_plan_call(struct registers *registers, int64_t nr)
{
	registers->all.rip -= SYSCALL_INSTRUCTION_SIZE;
	registers->result = nr;
	registers->nr = -1;
}

#else

int registers_get(pid_t tid, struct registers *registers)
{
	*registers = (struct registers){ .nr = -1 };
	return -EOPNOTSUPP;
}

int registers_set(pid_t tid, const struct registers *registers)
{
	return -EOPNOTSUPP;
}

void registers_plan_call(struct registers *registers, int64_t nr)
{
	registers->nr = nr;
}

#endif
