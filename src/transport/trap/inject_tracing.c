/*
 * Making the client itself copy a descriptor to a reserved number. A thread does the tracing, and
 * the server waits for it. If the client does not run, as in a paused container, the server goes on
 * after a while, and leaves the thread to finish alone.
 */
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <time.h>

#include "transport/thread.h"
#include "transport/trap/placement.h"
#include "transport/trap/tracee.h"

#define PATIENCE_SECONDS 1

struct tracing {
	atomic_int users; /* the server and the thread; the last one frees this */
	atomic_bool seized; /* the thread will answer the call */
	struct injection injection; /* with descriptors of its own */
	struct placement placement;
	struct tracee tracee;
	int source; /* the client's descriptor that is copied */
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

static int copy_in_tracee(const struct tracing *tracing, uint32_t least)
{
	const int command = tracing->injection.close_on_exec ? F_DUPFD_CLOEXEC : F_DUPFD;

	return (int)tracee_call(&tracing->tracee, SYS_fcntl, tracing->source, command, least);
}

static void close_in_tracee(const struct tracing *tracing, int number)
{
	tracee_call(&tracing->tracee, SYS_close, number, 0, 0);
}

static int try_copy(struct placement *placement, struct trap_range range)
{
	const struct tracing *tracing = container_of(placement, struct tracing, placement);
	int number = copy_in_tracee(tracing, range.first);

	while (number >= 0 && !placement_is_usable(placement->injection, number)) {
		close_in_tracee(tracing, number);
		if ((uint32_t)number + 1 >= range.end)
			return -EMFILE;
		number = copy_in_tracee(tracing, number + 1);
	}
	return number == -EINVAL ? -EBADF : number;
}

/* Other threads can see a lifted limit, so lifting comes last. */
static int copy_to_reserved_number(struct tracing *tracing)
{
	int number = placement_try_ranges(&tracing->placement, false);

	if (number == -EMFILE)
		number = placement_try_ranges(&tracing->placement, true);
	if (tracing->injection.client_fd < 0)
		close_in_tracee(tracing, tracing->source);
	else if (number == -EMFILE)
		number = copy_in_tracee(tracing, tracing->injection.least);
	return number;
}

/* Our file first gets the client's lowest free number, from which it is copied. */
static int answer_in_tracee(struct tracing *tracing)
{
	struct injection *injection = &tracing->injection;
	int result;

	if (!trap_id_is_waiting(injection->listener, injection->id))
		return -ESRCH;
	tracing->source = injection->client_fd;
	if (tracing->source < 0)
		tracing->source = placement_add(injection, injection->our_fd, LOWEST_FREE_NUMBER,
						true, false);

	tracee_interrupt(&tracing->tracee);
	trap_send_answer(injection->listener, injection->id, tracing->source);
	if (tracee_take_over(&tracing->tracee) < 0)
		return -ESRCH;
	result = tracing->source;
	if (tracing->source >= 0)
		result = copy_to_reserved_number(tracing);
	tracee_release(&tracing->tracee, result);
	return result;
}

static void *trace(void *data)
{
	AUTO(tracing_release) struct tracing *tracing = data;

	if (tracee_seize(&tracing->tracee, tracing->injection.tid) == 0) {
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
		.placement = { .injection = &tracing->injection, .try_range = try_copy },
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
