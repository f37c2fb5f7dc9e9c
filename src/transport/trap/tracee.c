/*
 * A tracee's stops are found by polling, and never by wait(). The tracee may be a child of this
 * process, whose status belongs to whoever started it.
 */
#include "transport/trap/tracee.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "base/process.h"
#include "base/time.h"
#include "transport/trap/filter.h"

#define PAUSE_LEAST_NS (5 * NS_PER_US)
#define PAUSE_MOST_NS NS_PER_MS

/* What si_code holds at each kind of stop, given PTRACE_O_TRACESYSGOOD. */
#define STOP_AT_SYSTEM_CALL (SIGTRAP | 0x80)
#define STOP_EVENT_SHIFT 8

static int request(const struct tracee *tracee, int what, uintptr_t address, uintptr_t data)
{
	if (syscall(SYS_ptrace, what, tracee->tid, address, data) < 0)
		return last_error();
	return 0;
}

#ifdef __x86_64__

#define CAN_TRACE true
#define SYSCALL_INSTRUCTION_SIZE 2

static int save_registers(struct tracee *tracee)
{
	return request(tracee, PTRACE_GETREGS, 0, (uintptr_t)&tracee->registers);
}

/* The thread stands just behind the instruction that made the trapped call, which is run again. */
static int prepare_call(const struct tracee *tracee, int nr, const uint64_t *args)
{
	struct user_regs_struct registers = tracee->registers;

	registers.rip -= SYSCALL_INSTRUCTION_SIZE;
	registers.rax = nr;
	registers.rdi = args[0];
	registers.rsi = args[1];
	registers.rdx = args[2];
	registers.r10 = args[3];
	return request(tracee, PTRACE_SETREGS, 0, (uintptr_t)&registers);
}

static int64_t get_result(const struct tracee *tracee)
{
	struct user_regs_struct registers = { 0 };
	int ret = request(tracee, PTRACE_GETREGS, 0, (uintptr_t)&registers);

	if (ret < 0)
		return ret;
	return (int64_t)registers.rax;
}

static void restore_registers(const struct tracee *tracee, int64_t result)
{
	struct user_regs_struct registers = tracee->registers;

	registers.rax = result;
	request(tracee, PTRACE_SETREGS, 0, (uintptr_t)&registers);
}

#else

#define CAN_TRACE false
#define save_registers(tracee) (-EOPNOTSUPP)
#define prepare_call(tracee, nr, args) ((void)(args), -EOPNOTSUPP)
#define get_result(tracee) (-EOPNOTSUPP)
#define restore_registers(tracee, result)

#endif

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

int tracee_seize(struct tracee *tracee, pid_t tid)
{
	int ret;

	if (!CAN_TRACE)
		return -EOPNOTSUPP;
	tracee->tid = tid;
	/* By default the kernel would lengthen each pause by 50 microseconds. */
	prctl(PR_SET_TIMERSLACK, 1);
	ret = request(tracee, PTRACE_SEIZE, 0, 0);
	if (ret == -EPERM && take_real_user_of(tid))
		ret = request(tracee, PTRACE_SEIZE, 0, 0);
	return ret;
}

void tracee_interrupt(const struct tracee *tracee)
{
	request(tracee, PTRACE_INTERRUPT, 0, 0);
}

/* A request fails in the same way for a thread that runs as for one that has been killed. */
static int await_stop(const struct tracee *tracee, siginfo_t *stop)
{
	uint64_t pause = PAUSE_LEAST_NS;

	while (request(tracee, PTRACE_GETSIGINFO, 0, (uintptr_t)stop) < 0) {
		if (pause == PAUSE_MOST_NS && !process_is_our_tracee(tracee->tid))
			return -ESRCH;
		nanosleep(&(struct timespec){ .tv_nsec = (long)pause }, NULL);
		pause = MIN(2 * pause, PAUSE_MOST_NS);
	}
	return 0;
}

static int set_signal_mask(const struct tracee *tracee, uint64_t mask)
{
	return request(tracee, PTRACE_SETSIGMASK, sizeof(mask), (uintptr_t)&mask);
}

/*
 * No signal handler may run on our registers. For the same reason, a server that is killed now
 * takes the client with it.
 */
int tracee_take_over(struct tracee *tracee)
{
	const uintptr_t options = PTRACE_O_TRACESYSGOOD | PTRACE_O_EXITKILL;
	const size_t mask_size = sizeof(tracee->signal_mask);
	siginfo_t stop;

	if (await_stop(tracee, &stop) < 0 || save_registers(tracee) < 0 ||
	    request(tracee, PTRACE_GETSIGMASK, mask_size, (uintptr_t)&tracee->signal_mask) < 0 ||
	    request(tracee, PTRACE_SETOPTIONS, 0, options) < 0 ||
	    set_signal_mask(tracee, UINT64_MAX) < 0)
		return -ESRCH;
	return 0;
}

/* SIGSTOP cannot be blocked. It is passed on, and stops this thread once it has been released. */
static int run_to_system_call_stop(const struct tracee *tracee)
{
	siginfo_t stop = { 0 };
	int passed_signal = 0;

	do {
		if (request(tracee, PTRACE_SYSCALL, 0, passed_signal) < 0 ||
		    await_stop(tracee, &stop) < 0)
			return -ESRCH;
		if (stop.si_code >> STOP_EVENT_SHIFT == PTRACE_EVENT_STOP)
			passed_signal = 0;
		else
			passed_signal = stop.si_signo;
	} while (stop.si_code != STOP_AT_SYSTEM_CALL);
	return 0;
}

int64_t tracee_call(const struct tracee *tracee, int nr, uint64_t first, uint64_t second,
		    uint64_t third)
{
	const uint64_t args[] = { first, second, third, FILTER_PASSWORD };
	int ret = prepare_call(tracee, nr, args);

	/* The thread stops once as it enters the call, and once as it leaves it. */
	if (ret == 0)
		ret = run_to_system_call_stop(tracee);
	if (ret == 0)
		ret = run_to_system_call_stop(tracee);
	if (ret < 0)
		return ret;
	return get_result(tracee);
}

void tracee_release(const struct tracee *tracee, int64_t result)
{
	restore_registers(tracee, result);
	set_signal_mask(tracee, tracee->signal_mask);
	request(tracee, PTRACE_DETACH, 0, 0);
}
