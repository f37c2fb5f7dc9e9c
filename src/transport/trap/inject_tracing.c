/* Making the client itself copy a descriptor to a reserved number. The server waits meanwhile. */
#include <fcntl.h>
#include <signal.h>
#include <sys/syscall.h>

#include "transport/thread.h"
#include "transport/trap/placement.h"
#include "transport/trap/tracee.h"

struct tracing {
	struct placement placement;
	struct tracee tracee;
	int source; /* the client's descriptor that is copied */
	int result;
};

static int copy_in_tracee(const struct tracing *tracing, uint32_t least)
{
	const int command = tracing->placement.injection->close_on_exec ? F_DUPFD_CLOEXEC : F_DUPFD;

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

/* Our file first gets the client's lowest free number, from which it is copied. */
static void *trace_and_copy(void *data)
{
	struct tracing *tracing = data;
	const struct injection *injection = tracing->placement.injection;
	struct trapped_call *trapped = injection->trapped;
	const bool is_new = injection->client_fd < 0;

	if (tracee_seize(&tracing->tracee, placement_client(injection)) < 0)
		return NULL;
	tracing->result = -ESRCH;
	if (!trap_caller_waits(trapped))
		return NULL;
	tracing->source = injection->client_fd;
	if (is_new)
		tracing->source =
			placement_add(trapped, injection->our_fd, LOWEST_FREE_NUMBER, true, false);

	tracee_interrupt(&tracing->tracee);
	trap_answer_now(trapped, tracing->source);
	if (tracee_take_over(&tracing->tracee) < 0)
		return NULL;
	tracing->result = tracing->source;
	if (tracing->source >= 0) {
		tracing->result = placement_try_ranges(&tracing->placement);
		if (is_new)
			close_in_tracee(tracing, tracing->source);
	}
	tracee_release(&tracing->tracee, tracing->result);
	return NULL;
}

/*
 * Each stop of the tracee sends this process a SIGCHLD. A handler of a program that embeds the host
 * must not collect the stop, so the signal waits until the tracee has been released.
 */
int inject_by_tracing(const struct injection *injection)
{
	struct tracing tracing = {
		.placement = { .injection = injection, .try_range = try_copy },
		.result = -EOPNOTSUPP,
	};
	sigset_t child_signal, old_mask;
	pthread_t tracer;

	sigemptyset(&child_signal);
	sigaddset(&child_signal, SIGCHLD);
	pthread_sigmask(SIG_BLOCK, &child_signal, &old_mask);
	if (thread_start(&tracer, trace_and_copy, &tracing) == 0)
		pthread_join(tracer, NULL);
	pthread_sigmask(SIG_SETMASK, &old_mask, NULL);
	return tracing.result;
}
