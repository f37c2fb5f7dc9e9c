/*
 * Tracing a client for a moment, so that it copies a descriptor to a reserved number. A thread does
 * the tracing, since the end of its tracer is the one sure way to let go of a tracee that has been
 * killed. The server waits for that thread. If the client does not run, as in a paused container,
 * the server goes on after a while, and leaves the thread to finish alone.
 */
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <time.h>

#include "base/process.h"
#include "transport/thread.h"
#include "transport/trap/copying.h"

#define PATIENCE_SECONDS 1
#define PAUSE_LEAST_NS (5 * NS_PER_US)
#define PAUSE_MOST_NS NS_PER_MS

struct tracing {
	atomic_int users; /* the server and the thread; the last one frees this */
	atomic_bool seized; /* the thread will answer the call */
	struct injection injection; /* with descriptors of its own */
	struct tracee tracee;
	int result;
};

static void tracing_release(struct tracing *tracing)
{
	if (--tracing->users > 0)
		return;
	close_auto(&tracing->injection.listener);
	close_auto(&tracing->injection.our_fd);
	free(tracing);
}
DEFINE_AUTO(tracing_release, struct tracing)

/*
 * Stops are found by polling, and never by wait(). The tracee may be a child of this process, whose
 * status belongs to whoever started it. A request fails in the same way for a thread that runs as
 * for one that has been killed.
 */
static int poll_for_stop(struct tracee *tracee)
{
	uint64_t pause = PAUSE_LEAST_NS;
	siginfo_t stop = { 0 };

	while (registers_request(tracee->tid, PTRACE_GETSIGINFO, 0, (uintptr_t)&stop) < 0) {
		if (pause == PAUSE_MOST_NS && !process_is_our_tracee(tracee->tid))
			return -ESRCH;
		nanosleep(&(struct timespec){ .tv_nsec = (long)pause }, NULL);
		pause = MIN(2 * pause, PAUSE_MOST_NS);
	}
	if (stop.si_code == STOP_AT_SYSTEM_CALL || STOP_EVENT(stop.si_code) == PTRACE_EVENT_STOP)
		return stop.si_code;
	return stop.si_signo;
}

static int answer_in_tracee(struct tracing *tracing)
{
	struct injection *injection = &tracing->injection;
	struct tracee *tracee = &tracing->tracee;
	int number;

	if (!trap_id_is_waiting(injection->listener, injection->id))
		return -ESRCH;
	number = copying_prepare(injection);
	tracee_interrupt(tracee->tid);
	trap_send_answer(injection->listener, injection->id, number);
	if (poll_for_stop(tracee) < 0 || tracee_hold(tracee) < 0)
		return -ESRCH;
	number = copying_finish(injection, tracee, number);
	tracee->registers.result = number;
	tracee_release(tracee);
	registers_request(tracee->tid, PTRACE_DETACH, 0, 0);
	return number;
}

static void *trace(void *data)
{
	AUTO(tracing_release) struct tracing *tracing = data;

	/* By default the kernel would lengthen each pause by 50 microseconds. */
	prctl(PR_SET_TIMERSLACK, 1);
	if (tracee_seize(&tracing->tracee) == 0) {
		tracing->seized = true;
		tracing->result = answer_in_tracee(tracing);
	}
	return NULL;
}

static int await_result(struct tracing *tracing, pthread_t tracer)
{
	struct timespec deadline;

	do {
		clock_gettime(CLOCK_REALTIME, &deadline);
		deadline.tv_sec += PATIENCE_SECONDS;
		if (pthread_timedjoin_np(tracer, NULL, &deadline) == 0)
			return tracing->result;
	} while (!tracing->seized);
	pthread_detach(tracer);
	return -EINPROGRESS;
}

/*
 * Each stop of the tracee sends this process a SIGCHLD. It is blocked meanwhile, so that in a
 * program with no other threads a handler never sees a stop.
 */
static int run_tracer(struct tracing *tracing)
{
	sigset_t child_signal, old_mask;
	pthread_t tracer;
	int result = -EOPNOTSUPP;

	sigemptyset(&child_signal);
	sigaddset(&child_signal, SIGCHLD);
	pthread_sigmask(SIG_BLOCK, &child_signal, &old_mask);
	tracing->users++;
	if (thread_start(&tracer, trace, tracing) == 0)
		result = await_result(tracing, tracer);
	else
		tracing->users--;
	pthread_sigmask(SIG_SETMASK, &old_mask, NULL);
	return result;
}

int inject_by_tracing(struct injection *injection)
{
	AUTO(tracing_release) struct tracing *tracing = malloc(sizeof(*tracing));
	int result;

	if (!tracing)
		return -ENOMEM;
	*tracing = (struct tracing){
		.users = 1,
		.injection = *injection,
		.tracee = { .tid = injection->tid,
			    .options = PTRACE_O_TRACESYSGOOD,
			    .await_stop = poll_for_stop },
		.result = -EOPNOTSUPP,
	};
	tracing->injection.listener = fcntl(injection->listener, F_DUPFD_CLOEXEC, 0);
	tracing->injection.our_fd = fcntl(injection->our_fd, F_DUPFD_CLOEXEC, 0);
	if (tracing->injection.listener < 0 ||
	    (injection->our_fd >= 0 && tracing->injection.our_fd < 0))
		return -ENFILE;

	result = run_tracer(tracing);
	injection->answered = tracing->seized;
	return result;
}
