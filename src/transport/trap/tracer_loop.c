/*
 * The tracer's process: its loop, and what it does at each kind of stop. It ends when the server
 * closes the socket, or dies. The kernel then lets any remaining tracee go on untraced.
 */
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "base/close.h"
#include "transport/trap/listener.h"
#include "transport/trap/tracing.h"

#define SYSTEM_CALL_ENTRY 1 /* the kernel's PTRACE_EVENTMSG_SYSCALL_ENTRY */

/* So that a storm of signals cannot keep an errand waiting. */
#define STOPS_IN_A_ROW_MAX 64

/* The server may have died as it took a call, and calls that were interrupted use up ids too. */
#define UNNOTED_CALLS_MAX 1024

struct traced *tracing_get_thread(struct tracing *tracing, pid_t tid)
{
	struct traced *thread = map_get(&tracing->threads, tid);

	if (thread)
		return thread;
	thread = calloc(1, sizeof(*thread));
	if (!thread || map_put(&tracing->threads, tid, thread) < 0) {
		free(thread);
		return NULL;
	}
	thread->tid = tid;
	return thread;
}

/* A debugger that waits for the thread may now try to attach. */
void tracing_forget(struct tracing *tracing, pid_t tid)
{
	struct traced *thread = map_get(&tracing->threads, tid);

	tracing->board->generation++;
	if (!thread)
		return;
	if (thread->is_leaving)
		trap_send_answer(tracing->listener, thread->debuggers_call, TRAP_LET_THROUGH);
	if (thread->scratch != 0 && thread->process != tid) {
		struct traced *first = map_get(&tracing->threads, thread->process);

		if (first)
			vec_push(&first->spare_scratch, thread->scratch);
	}
	map_remove(&tracing->threads, tid);
	vec_free(&thread->spare_scratch);
	free(thread);
}

/* Returns whether the stopped thread was due to be let go. */
static bool let_go_if_due(struct tracing *tracing, pid_t tid, int signal_number)
{
	const struct traced *thread = map_get(&tracing->threads, tid);

	if (!thread || !thread->is_leaving || thread->alteration.is_active)
		return false;
	registers_request(tid, PTRACE_DETACH, 0, signal_number);
	tracing_forget(tracing, tid);
	return true;
}

void tracing_resume(struct tracing *tracing, pid_t tid, int signal_number)
{
	const struct traced *thread;
	int request = PTRACE_CONT;

	if (let_go_if_due(tracing, tid, signal_number))
		return;
	thread = map_get(&tracing->threads, tid);
	if (thread &&
	    (thread->is_watched || thread->alteration.is_active || thread->timed.deadline))
		request = PTRACE_SYSCALL;
	registers_request(tid, request, 0, signal_number);
}

static unsigned long event_message(pid_t tid)
{
	unsigned long message = 0;

	registers_request(tid, PTRACE_GETEVENTMSG, 0, (uintptr_t)&message);
	return message;
}

static void enter_call(struct tracing *tracing, struct traced *thread,
		       const struct registers *registers)
{
	if (thread->timed.deadline)
		tracing_keep_deadline(thread, registers);
	tracing_begin_altered_call(thread);
	if (thread->is_watched)
		tracing_mark_call(tracing, thread, registers);
}

static void leave_call(struct tracing *tracing, struct traced *thread,
		       const struct registers *registers)
{
	tracing_end_altered_call(thread);
	if (registers->result != -EINTR)
		thread->timed.deadline = 0;
	if (thread->is_watched)
		tracing_review_watch(tracing, thread, registers->nr);
}

static void take_system_call(struct tracing *tracing, pid_t tid)
{
	struct traced *thread = map_get(&tracing->threads, tid);
	struct registers registers;

	if (!thread || registers_get(tid, &registers) < 0)
		return;
	if (event_message(tid) == SYSTEM_CALL_ENTRY)
		enter_call(tracing, thread, &registers);
	else
		leave_call(tracing, thread, &registers);
}

/* The thread that executes a program takes over the id of its process. */
static void take_exec(struct tracing *tracing, pid_t tid)
{
	const struct traced *thread = map_get(&tracing->threads, tid);
	const pid_t former_id = (pid_t)event_message(tid);

	if (thread && thread->is_leaving)
		registers_request(tid, PTRACE_DETACH, 0, 0);
	atomic_compare_exchange_strong(&tracing->board->unreadable, &(pid_t){ former_id }, 0);
	tracing_forget(tracing, former_id);
	tracing_forget(tracing, tid);
	tracing_watch_if_needed(tracing, tid);
}

/* A new thread stops like this too, and so does one that is interrupted or sent SIGCONT. */
static void take_plain_stop(struct tracing *tracing, pid_t tid)
{
	tracing_undo_interruption(tracing, tid, 0);
	tracing_watch_if_needed(tracing, tid);
}

static void take_status(struct tracing *tracing, pid_t tid, int status)
{
	struct traced *thread = map_get(&tracing->threads, tid);
	const int stop = status >> 8;
	int passed_signal = 0;

	if (thread)
		thread->is_copying = false;
	if (!WIFSTOPPED(status)) {
		tracing_forget(tracing, tid);
		return;
	}
	if (tracee_is_group_stop(stop)) {
		/* Its process has been stopped, and it stays so until a SIGCONT. */
		if (!let_go_if_due(tracing, tid, 0))
			registers_request(tid, PTRACE_LISTEN, 0, 0);
		return;
	}
	if (stop == STOP_AT_SYSTEM_CALL)
		take_system_call(tracing, tid);
	else if (STOP_EVENT(stop) == 0)
		passed_signal = tracing_undo_interruption(tracing, tid, stop);
	else if (STOP_EVENT(stop) == PTRACE_EVENT_STOP)
		take_plain_stop(tracing, tid);
	else if (STOP_EVENT(stop) == PTRACE_EVENT_EXEC)
		take_exec(tracing, tid);
	else
		tracing->board->generation++; /* it has made a thread or a process */
	tracing_resume(tracing, tid, passed_signal);
}

/*
 * The others must be served meanwhile. If the thread is killed, its end may be reported only after
 * that of the other threads in its process.
 */
int tracing_await_stop(struct tracing *tracing, pid_t tid)
{
	for (;;) {
		int status;
		const pid_t stopped = waitpid(-1, &status, __WALL);

		if (stopped < 0)
			return -ESRCH;
		if (stopped == tid && WIFSTOPPED(status) &&
		    STOP_EVENT(status >> 8) != PTRACE_EVENT_EXEC)
			return status >> 8;
		take_status(tracing, stopped, status);
		if (stopped == tid)
			return -ESRCH;
	}
}

/* Returns whether there may be more. */
static bool take_stops(struct tracing *tracing)
{
	for (int count = 0; count < STOPS_IN_A_ROW_MAX; count++) {
		int status;
		const pid_t stopped = waitpid(-1, &status, __WALL | WNOHANG);

		if (stopped <= 0)
			return false;
		take_status(tracing, stopped, status);
	}
	return true;
}

static void serve(struct tracing *tracing, int child_signals)
{
	struct pollfd sources[] = {
		{ .fd = tracing->socket, .events = POLLIN },
		{ .fd = child_signals, .events = POLLIN },
	};
	bool has_more = false;

	for (;;) {
		struct signalfd_siginfo taken;

		poll(sources, ARRAY_SIZE(sources), has_more ? 0 : -1);
		if (sources[0].revents && !tracing_run_errand(tracing))
			return;
		if (sources[1].revents && read(child_signals, &taken, sizeof(taken)) < 0)
			continue;
		has_more = take_stops(tracing);
	}
}

/* Nobody may wait for a pipe, a terminal or a directory because the tracer holds it. */
static void leave_the_server(const struct tracing *tracing)
{
	close_all_but(tracing->listener, tracing->socket);
	setsid();
	prctl(PR_SET_NAME, "rdmasim-tracer");
	if (chdir("/") < 0)
		return; /* the server's directory then stays busy, which does no other harm */
}

/* Returns a descriptor that tells of the tracees' stops, or a negative errno. */
static int watch_child_signals(void)
{
	sigset_t child_signal;
	int fd;

	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&child_signal);
	sigaddset(&child_signal, SIGCHLD);
	fd = signalfd(-1, &child_signal, SFD_NONBLOCK);
	return fd < 0 ? last_error() : fd;
}

/*
 * A filter cannot be removed, and with no listener no program could even start. So if the server
 * has gone before its clients, a fork of this process lets all their calls through. The kernel
 * numbers calls in order, which is how those that the server had taken are found.
 */
static void leave_stand_by(const struct tracing *tracing)
{
	const uint64_t end = tracing->board->latest_call + UNNOTED_CALLS_MAX;
	struct pollfd hang_up = { .fd = tracing->listener };

	if (poll(&hang_up, 1, 0) == 1 || fork() != 0)
		return;
	for (uint64_t id = tracing->board->oldest_call; id != end; id++)
		trap_send_answer(tracing->listener, id, TRAP_LET_THROUGH);
	trap_let_all_through(tracing->listener);
}

void tracer_main(const struct trap_options *options, struct tracer_board *board, int listener,
		 int socket, pid_t first_client)
{
	struct tracing tracing = {
		.options = options,
		.board = board,
		.listener = listener,
		.socket = socket,
	};
	const struct tracee first = { .tid = first_client, .options = TRACING_OPTIONS };
	int child_signals, ret;

	leave_the_server(&tracing);
	child_signals = watch_child_signals();
	ret = child_signals < 0 ? child_signals : tracee_seize(&first);
	tracing_reply(&tracing, 0, ret);
	if (ret == 0) {
		serve(&tracing, child_signals);
		leave_stand_by(&tracing);
	}
	_exit(0);
}
