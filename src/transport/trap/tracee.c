/* Holding a traced thread, and running system calls in it. */
#include "transport/trap/tracee.h"

#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "base/process.h"
#include "transport/trap/filter.h"

/*
 * Without CAP_SYS_PTRACE, even root may trace only threads of its real user. The raw system calls
 * change that user for the calling thread alone.
 */
static bool take_real_user_of(pid_t tid)
{
	uid_t uid;
	gid_t gid;

	return process_get_user(tid, &uid, &gid) == 0 && uid != getuid() &&
		syscall(SYS_setresgid, gid, -1, -1) == 0 &&
		syscall(SYS_setresuid, uid, -1, -1) == 0;
}

int tracee_seize(const struct tracee *tracee)
{
	int ret;

	if (!REGISTERS_ARE_KNOWN)
		return -EOPNOTSUPP;
	ret = registers_request(tracee->tid, PTRACE_SEIZE, 0, tracee->options);
	if (ret == -EPERM && take_real_user_of(tracee->tid))
		ret = registers_request(tracee->tid, PTRACE_SEIZE, 0, tracee->options);
	return ret;
}

int tracee_interrupt(pid_t tid)
{
	return registers_request(tid, PTRACE_INTERRUPT, 0, 0);
}

void tracee_set_signal_mask(pid_t tid, uint64_t mask)
{
	registers_request(tid, PTRACE_SETSIGMASK, sizeof(mask), (uintptr_t)&mask);
}

int tracee_block_signals(pid_t tid, uint64_t *old_mask)
{
	if (registers_request(tid, PTRACE_GETSIGMASK, sizeof(*old_mask), (uintptr_t)old_mask) < 0)
		return -ESRCH;
	tracee_set_signal_mask(tid, UINT64_MAX);
	return 0;
}

/*
 * No signal handler may run on our registers. For the same reason, a tracer that is killed now
 * takes the client with it.
 */
int tracee_hold(struct tracee *tracee)
{
	const uintptr_t options = tracee->options | PTRACE_O_EXITKILL;

	if (registers_get(tracee->tid, &tracee->registers) < 0 ||
	    registers_request(tracee->tid, PTRACE_SETOPTIONS, 0, options) < 0)
		return -ESRCH;
	return tracee_block_signals(tracee->tid, &tracee->signal_mask);
}

/* SIGSTOP cannot be blocked. It is passed on, and stops this thread once it has been released. */
static int run_to_system_call_stop(struct tracee *tracee)
{
	int passed_signal = 0;

	for (;;) {
		int stop = -ESRCH;

		if (registers_request(tracee->tid, PTRACE_SYSCALL, 0, passed_signal) == 0)
			stop = tracee->await_stop(tracee);
		if (stop < 0)
			return -ESRCH;
		if (stop == STOP_AT_SYSTEM_CALL)
			return 0;
		passed_signal = STOP_EVENT(stop) != 0 ? 0 : stop;
	}
}

int64_t tracee_call_with(struct tracee *tracee, int nr, const uint64_t args[TRAP_ARG_COUNT])
{
	struct registers registers = tracee->registers;
	int ret;

	registers_plan_call(&registers, nr);
	memcpy(registers.args, args, sizeof(registers.args));
	ret = registers_set(tracee->tid, &registers);
	/* The thread stops once as it enters the call, and once as it leaves it. */
	if (ret == 0)
		ret = run_to_system_call_stop(tracee);
	if (ret == 0)
		ret = run_to_system_call_stop(tracee);
	if (ret == 0)
		ret = registers_get(tracee->tid, &registers);
	return ret < 0 ? ret : registers.result;
}

int64_t tracee_call(struct tracee *tracee, int nr, uint64_t first, uint64_t second, uint64_t third)
{
	const uint64_t args[TRAP_ARG_COUNT] = { first, second, third, FILTER_PASSWORD };

	return tracee_call_with(tracee, nr, args);
}

void tracee_release(const struct tracee *tracee)
{
	registers_set(tracee->tid, &tracee->registers);
	tracee_set_signal_mask(tracee->tid, tracee->signal_mask);
	registers_request(tracee->tid, PTRACE_SETOPTIONS, 0, tracee->options);
}
