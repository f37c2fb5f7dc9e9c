/*
 * Keeping signals from changing a call in ways that they would not without the trap. There are two.
 *
 * Until the server has taken a trapped call, any signal ends its wait, and a handler without
 * SA_RESTART then makes it fail with EINTR. Programs take that for "no such file". Such a call is
 * made again, unless it is one that a signal can really interrupt.
 *
 * A traced thread also wakes for signals that it ignores. The kernel restarts most calls after
 * that, but some fail with EINTR, and a write ends early. Those go on from where they were.
 */
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/process.h"
#include "base/time.h"
#include "transport/trap/client_user.h"
#include "transport/trap/rules.h"
#include "transport/trap/tracing.h"

#define NAME_SIZE 32

struct sleeping_call {
	int nr;
	enum { NO_LIMIT, LIMIT_IN_MS, LIMIT_IN_TIMESPEC } limit;
	unsigned int limit_arg;
};

/*
 * The calls that can sleep until a signal, and that may be made again after an EINTR. Those on
 * sockets give one if the socket has a time limit.
 */
static const struct sleeping_call sleeping_calls[] = {
#ifdef SYS_epoll_wait
	{ SYS_epoll_wait, LIMIT_IN_MS, 3 },
#endif
	{ SYS_epoll_pwait, LIMIT_IN_MS, 3 },
	{ SYS_epoll_pwait2, LIMIT_IN_TIMESPEC, 3 },
	{ SYS_rt_sigtimedwait, LIMIT_IN_TIMESPEC, 2 },
	{ SYS_semtimedop, LIMIT_IN_TIMESPEC, 3 },
	{ SYS_io_getevents, LIMIT_IN_TIMESPEC, 4 },
	{ .nr = SYS_semop },
	{ .nr = SYS_io_uring_enter },
	{ .nr = SYS_accept },
	{ .nr = SYS_accept4 },
	{ .nr = SYS_connect },
	{ .nr = SYS_read },
	{ .nr = SYS_readv },
	{ .nr = SYS_preadv2 },
	{ .nr = SYS_recvfrom },
	{ .nr = SYS_recvmsg },
	{ .nr = SYS_recvmmsg },
	{ .nr = SYS_write },
	{ .nr = SYS_writev },
	{ .nr = SYS_pwritev2 },
	{ .nr = SYS_sendto },
	{ .nr = SYS_sendmsg },
	{ .nr = SYS_sendmmsg },
	{ .nr = SYS_sendfile },
	{ .nr = SYS_splice },
};

static const struct sleeping_call *find_sleeping_call(int64_t nr)
{
	for (size_t i = 0; i < ARRAY_SIZE(sleeping_calls); i++)
		if (sleeping_calls[i].nr == nr)
			return &sleeping_calls[i];
	return NULL;
}

/* Returns the type of the file at @path below /proc/TID/@start, or 0. */
static mode_t type_of(pid_t tid, const char *start, const char *path)
{
	AUTO(close) int dir = client_user_open(tid, start, O_PATH);
	struct statx status;

	if (statx(dir, path, AT_STATX_DONT_SYNC | AT_EMPTY_PATH, STATX_TYPE, &status) < 0)
		return 0;
	return status.stx_mode & S_IFMT;
}

static bool peek_path(pid_t tid, uint64_t address, char *path)
{
	const size_t before = address % sizeof(uint64_t);
	char words[PATH_MAX + sizeof(uint64_t)];

	for (size_t len = 0; len < PATH_MAX; len += sizeof(uint64_t)) {
		if (tracing_peek(tid, address - before + len, words + len, sizeof(uint64_t)) < 0)
			return false;
		if (memchr(words + before, '\0', len + sizeof(uint64_t) - before)) {
			copy_string(path, PATH_MAX, words + before);
			return true;
		}
	}
	return false;
}

/* Finds the start below /proc/TID for @path, and returns the rest. /proc/self would be ours. */
static const char *split_path(const char *path, int dir, char start[NAME_SIZE])
{
	static const struct {
		const char *prefix, *start;
	} starts[] = { { "/dev/fd/", "fd" }, { "/proc/self/", "." }, { "/", "root" } };

	for (size_t i = 0; i < ARRAY_SIZE(starts); i++) {
		const char *rest = after_prefix(path, starts[i].prefix);

		if (rest) {
			copy_string(start, NAME_SIZE, starts[i].start);
			return rest + strspn(rest, "/");
		}
	}
	if (dir == AT_FDCWD)
		copy_string(start, NAME_SIZE, "cwd");
	else
		snprintf(start, NAME_SIZE, "fd/%d", dir);
	return path;
}

/* A pipe has no name, and opening it again never waits. */
static bool is_link_to_pipe(pid_t tid, const char *start, const char *path)
{
	AUTO(close) int dir = client_user_open(tid, start, O_PATH);
	char target[NAME_SIZE] = { 0 };

	return readlinkat(dir, path, target, sizeof(target) - 1) > 0 &&
		after_prefix(target, "pipe:");
}

static uint64_t open_flags_of(pid_t tid, const struct trap_rule *rule, const uint64_t *args)
{
	uint64_t flags = args[rule->layout.path + 1];

#ifdef SYS_creat
	if (rule->nr == SYS_creat)
		return O_WRONLY;
#endif
	if (rule->nr == SYS_openat2 && tracing_peek(tid, flags, &flags, sizeof(flags)) < 0)
		return 0;
	return flags;
}

bool tracing_waits_for_fifo(struct tracing *tracing, pid_t tid, int64_t nr, const uint64_t *args)
{
	const struct trap_rule *rule = rules_find_trapping(tracing->options, nr, args);
	char path[PATH_MAX], start[NAME_SIZE];
	const char *rest;

	if (!rule || !rule->layout.opens ||
	    (open_flags_of(tid, rule, args) & (O_NONBLOCK | O_RDWR | O_PATH)) ||
	    !peek_path(tid, args[rule->layout.path], path))
		return false;
	rest = split_path(path, trap_path_directory(&rule->layout, args), start);
	return S_ISFIFO(type_of(tid, start, rest)) && !is_link_to_pipe(tid, start, rest);
}

static bool descriptor_can_sleep(struct tracing *tracing, pid_t tid, int fd)
{
	char name[NAME_SIZE];

	if (tracing_is_our_file(tracing, tid, fd) || descriptors_is_nonblocking(tid, fd))
		return false;
	snprintf(name, sizeof(name), "fd/%d", fd);
	return !S_ISREG(type_of(tid, name, ""));
}

static bool waited_only_for_server(struct tracing *tracing, pid_t tid,
				   const struct registers *registers)
{
	const struct trap_rule *rule =
		rules_find_trapping(tracing->options, registers->nr, registers->args);
	const struct trap_condition *descriptor;

	if (!rule)
		return false;
	descriptor = rules_descriptor_condition(rule);
	if (!descriptor)
		return !tracing_waits_for_fifo(tracing, tid, registers->nr, registers->args);
	if (!find_sleeping_call(registers->nr))
		return true;
	return !descriptor_can_sleep(tracing, tid, (int)registers->args[descriptor->arg]);
}

/* The server answers so when a signal ends the wait of a write to a device. */
static bool was_interrupted_by_server(struct tracing *tracing, pid_t tid,
				      const struct registers *registers)
{
	return registers->result == RESTART_IF_NO_HANDLER && registers->nr == SYS_write &&
		tracing_is_our_file(tracing, tid, (int)registers->args[0]);
}

/* Returns the call's time limit in nanoseconds, or NEVER. */
static uint64_t time_limit_of(pid_t tid, const struct sleeping_call *call, const uint64_t *args)
{
	const uint64_t arg = args[call->limit_arg];
	struct timespec limit;

	if (call->limit == LIMIT_IN_MS && (int)arg >= 0)
		return (int)arg * NS_PER_MS;
	if (call->limit != LIMIT_IN_TIMESPEC || arg == 0 ||
	    tracing_peek(tid, arg, &limit, sizeof(limit)) < 0 || limit.tv_sec > INT_MAX)
		return NEVER;
	return timespec_to_ns(limit);
}

/* Nobody saw the call begin, so its time is counted from its first interruption. */
static void start_deadline(struct tracing *tracing, pid_t tid, const struct sleeping_call *call,
			   const struct registers *registers)
{
	const uint64_t limit = time_limit_of(tid, call, registers->args);
	struct traced *thread;

	if (limit == NEVER)
		return;
	thread = tracing_get_thread(tracing, tid);
	if (thread && thread->timed.deadline == 0)
		thread->timed = (struct timed_call){ .deadline = real_time() + limit,
						     .nr = registers->nr,
						     .stack = registers->stack };
}

void tracing_keep_deadline(struct traced *thread, const struct registers *registers)
{
	const struct sleeping_call *call = find_sleeping_call(registers->nr);
	const uint64_t now = real_time();
	const uint64_t left = MAX(thread->timed.deadline, now) - now;
	const struct timespec limit = timespec_from_ns(left);
	struct registers altered = *registers;

	/* If this is another call, a handler has run, and the timed call has given EINTR. */
	if (!call || registers->nr != thread->timed.nr || registers->stack != thread->timed.stack) {
		thread->timed.deadline = 0;
		return;
	}
	if (call->limit == LIMIT_IN_MS) {
		altered.args[call->limit_arg] = (left + NS_PER_MS - 1) / NS_PER_MS;
	} else {
		altered.args[call->limit_arg] = registers->stack - sizeof(limit);
		if (tracing_poke(thread->tid, altered.args[call->limit_arg], &limit,
				 sizeof(limit)) < 0)
			return;
	}
	tracing_alter_call(thread, registers, &altered);
}

static bool is_short_write(const struct registers *registers)
{
	return (registers->nr == SYS_write || registers->nr == SYS_sendto) &&
		registers->result > 0 && (uint64_t)registers->result < registers->args[2];
}

/* The write itself raises two signals, when it cannot go on. */
static bool should_not_have_woken(pid_t tid, int signal_number)
{
	if (signal_number == SIGPIPE || signal_number == SIGXFSZ)
		return false;
	return signal_number == 0 || process_ignores_signal(tid, signal_number);
}

static void write_the_rest(struct tracing *tracing, pid_t tid, const struct registers *registers)
{
	struct traced *thread = tracing_get_thread(tracing, tid);
	uint64_t args[TRAP_ARG_COUNT];

	if (!thread || tracing_is_our_file(tracing, tid, (int)registers->args[0]))
		return;
	memcpy(args, registers->args, sizeof(args));
	args[1] += registers->result;
	args[2] -= registers->result;
	tracing_replace_call(thread, registers, registers->nr, args);
	thread->alteration.done = registers->result;
	thread->alteration.mask_state = MASK_HELD_UNTIL_ENTRY;
}

int tracing_undo_interruption(struct tracing *tracing, pid_t tid, int signal_number)
{
	struct traced *thread = map_get(&tracing->threads, tid);
	const struct sleeping_call *sleeping;
	struct registers registers;

	if (thread && thread->alteration.is_active)
		return signal_number;
	if (thread && thread->was_woken) {
		thread->was_woken = false;
		return signal_number;
	}
	if (registers_get(tid, &registers) < 0 || registers.nr < 0)
		return signal_number;
	sleeping = find_sleeping_call(registers.nr);

	if (registers.result == RESTART_IF_SA_RESTART &&
	    waited_only_for_server(tracing, tid, &registers)) {
		registers.result = RESTART_ALWAYS;
		registers_set(tid, &registers);
	} else if (was_interrupted_by_server(tracing, tid, &registers)) {
		registers.result = RESTART_IF_SA_RESTART;
		registers_set(tid, &registers);
	} else if (registers.result == -EINTR && sleeping) {
		registers.result = RESTART_IF_NO_HANDLER;
		registers_set(tid, &registers);
		start_deadline(tracing, tid, sleeping, &registers);
	} else if (is_short_write(&registers) && should_not_have_woken(tid, signal_number)) {
		write_the_rest(tracing, tid, &registers);
		return 0;
	}
	return signal_number;
}
