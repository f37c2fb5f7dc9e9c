/* The three methods, and the walk through the reserved ranges that the first two share. */
#include "transport/trap/inject.h"

#include <fcntl.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "transport/thread.h"
#include "transport/trap/reserved.h"
#include "transport/trap/tracee.h"

/* One call leaves at most this many fillers, and at most this share of the client's limit. */
#define FILLERS_MAX 512
#define FILLERS_SHARE 8

#define LOWEST_FREE_NUMBER (-1)

struct placement {
	const struct injection *injection;
	/* Returns a number, -EMFILE if the range is full, or -EBADF if it is above the soft limit.
	 */
	int (*try_range)(struct placement *placement, struct trap_range range);
	bool limit_is_lifted;

	/* These are for tracing. */
	struct tracee tracee;
	int source; /* the client's descriptor that is copied */
	int result;
};

static pid_t client_of(const struct injection *injection)
{
	return injection->trapped->call.who.pid;
}

static bool is_usable(const struct injection *injection, int number)
{
	const struct trap_reserved *reserved = &injection->trapped->trap->options->reserved;

	return (uint32_t)number >= injection->least &&
		reserved_contains(reserved, RESERVED_RANGES, number);
}

/* Returns 1 if the client has no descriptor with that number, 0 if it has, or a negative errno. */
static int is_free(const struct injection *injection, int number)
{
	uint64_t inode;
	int ret = descriptors_identify(&injection->trapped->trap->descriptors, client_of(injection),
				       number, &inode);

	return ret == -EBADF ? 1 : ret;
}

/* Gives the client a copy of our @fd. With @answer, its number is the call's result. */
static int add_descriptor(struct trapped_call *trapped, int fd, int number, bool close_on_exec,
			  bool answer)
{
	struct seccomp_notif_addfd request = { .id = trapped->id, .srcfd = fd };

	if (number != LOWEST_FREE_NUMBER) {
		request.flags |= SECCOMP_ADDFD_FLAG_SETFD;
		request.newfd = number;
	}
	if (close_on_exec)
		request.newfd_flags = O_CLOEXEC;
	if (answer)
		request.flags |= SECCOMP_ADDFD_FLAG_SEND;
	number = ioctl(trapped->trap->listener.fd, SECCOMP_IOCTL_NOTIF_ADDFD, &request);
	if (number < 0)
		return last_error();
	trapped->answered |= answer;
	return number;
}

/* The caller does not go on meanwhile. A limit that another thread has set meanwhile stays. */
static int try_above_soft_limit(struct placement *placement, struct trap_range range)
{
	const pid_t tid = client_of(placement->injection);
	struct rlimit limit, lifted, latest;
	int number;

	if (prlimit(tid, RLIMIT_NOFILE, NULL, &limit) < 0 || limit.rlim_max <= range.first)
		return -EMFILE;
	lifted = (struct rlimit){ .rlim_cur = limit.rlim_max, .rlim_max = limit.rlim_max };
	if (prlimit(tid, RLIMIT_NOFILE, &lifted, &limit) < 0)
		return -EMFILE;

	placement->limit_is_lifted = true;
	number = placement->try_range(placement, range);
	placement->limit_is_lifted = false;

	if (prlimit(tid, RLIMIT_NOFILE, &limit, &latest) == 0 && latest.rlim_cur != lifted.rlim_cur)
		prlimit(tid, RLIMIT_NOFILE, &latest, NULL);
	return number;
}

static int try_each_range(struct placement *placement)
{
	const struct injection *injection = placement->injection;

	for (size_t i = 0; i < RESERVED_RANGES; i++) {
		struct trap_range range =
			reserved_range(&injection->trapped->trap->options->reserved, i);
		int number;

		range.first = MAX(range.first, injection->least);
		if (range.first >= range.end)
			continue;
		number = placement->try_range(placement, range);
		if (number == -EBADF)
			number = try_above_soft_limit(placement, range);
		if (number != -EMFILE && number != -EBADF)
			return number;
	}
	return -EMFILE;
}

static int is_free_and_usable(const struct injection *injection, uint32_t number)
{
	if (!is_usable(injection, (int)number))
		return 0;
	return is_free(injection, (int)number);
}

/* A client that leaves its sockets open fills a range in order, so halving finds the next number.
 */
static int find_free_number(const struct injection *injection, struct trap_range range)
{
	uint32_t used_below = range.first, free_from = range.end;
	int ret = is_free_and_usable(injection, range.first);

	if (ret != 0)
		return ret < 0 ? ret : (int)range.first;
	while (used_below < free_from) {
		uint32_t middle = (used_below + free_from) / 2;

		if (is_free_and_usable(injection, middle) > 0)
			free_from = middle;
		else
			used_below = middle + 1;
	}
	if (free_from < range.end)
		return (int)free_from;
	for (uint32_t number = range.first; number < range.end; number++)
		if (is_free_and_usable(injection, number) > 0)
			return (int)number;
	return -EMFILE;
}

static int try_chosen_number(struct placement *placement, struct trap_range range)
{
	const struct injection *injection = placement->injection;
	int number = find_free_number(injection, range);

	if (number < 0)
		return number;
	return add_descriptor(injection->trapped, injection->our_fd, number,
			      injection->close_on_exec, !placement->limit_is_lifted);
}

int inject_directly(const struct injection *injection)
{
	struct placement placement = { .injection = injection, .try_range = try_chosen_number };

	return try_each_range(&placement);
}

static int copy_in_tracee(const struct placement *placement, uint32_t least)
{
	const int command = placement->injection->close_on_exec ? F_DUPFD_CLOEXEC : F_DUPFD;

	return (int)tracee_call(&placement->tracee, SYS_fcntl, placement->source, command, least);
}

static void close_in_tracee(const struct placement *placement, int number)
{
	tracee_call(&placement->tracee, SYS_close, number, 0, 0);
}

static int try_copy(struct placement *placement, struct trap_range range)
{
	int number = copy_in_tracee(placement, range.first);

	while (number >= 0 && !is_usable(placement->injection, number)) {
		close_in_tracee(placement, number);
		if ((uint32_t)number + 1 >= range.end)
			return -EMFILE;
		number = copy_in_tracee(placement, number + 1);
	}
	return number == -EINVAL ? -EBADF : number;
}

/* Our file first gets the client's lowest free number, from which it is copied. */
static void *trace_and_copy(void *data)
{
	struct placement *placement = data;
	const struct injection *injection = placement->injection;
	struct trapped_call *trapped = injection->trapped;
	const bool is_new = injection->client_fd < 0;

	if (tracee_seize(&placement->tracee, client_of(injection)) < 0)
		return NULL;
	placement->result = -ESRCH;
	if (!trap_caller_waits(trapped))
		return NULL;
	placement->source = injection->client_fd;
	if (is_new)
		placement->source =
			add_descriptor(trapped, injection->our_fd, LOWEST_FREE_NUMBER, true, false);

	tracee_interrupt(&placement->tracee);
	trap_answer_now(trapped, placement->source);
	if (tracee_take_over(&placement->tracee) < 0)
		return NULL;
	placement->result = placement->source;
	if (placement->source >= 0)
		placement->result = try_each_range(placement);
	if (placement->source >= 0 && is_new)
		close_in_tracee(placement, placement->source);
	tracee_release(&placement->tracee, placement->result);
	return NULL;
}

/*
 * Each stop of the tracee sends this process a SIGCHLD. A handler of a program that embeds the host
 * must not collect the stop, so the signal waits until the tracee has been released.
 */
int inject_by_tracing(const struct injection *injection)
{
	struct placement placement = {
		.injection = injection,
		.try_range = try_copy,
		.result = -EOPNOTSUPP,
	};
	sigset_t child_signal, old_mask;
	pthread_t tracer;

	sigemptyset(&child_signal);
	sigaddset(&child_signal, SIGCHLD);
	pthread_sigmask(SIG_BLOCK, &child_signal, &old_mask);
	if (thread_start(&tracer, trace_and_copy, &placement) == 0)
		pthread_join(tracer, NULL);
	pthread_sigmask(SIG_SETMASK, &old_mask, NULL);
	return placement.result;
}

/* Returns how many fillers may be used, or -EMFILE if that many would not reach a usable number. */
static int count_allowed_fillers(const struct injection *injection)
{
	const struct trap_reserved *reserved = &injection->trapped->trap->options->reserved;
	struct rlimit limit = { .rlim_cur = reserved->low.end };
	int allowed, needed = 0;

	prlimit(client_of(injection), RLIMIT_NOFILE, NULL, &limit);
	allowed = (int)MIN(limit.rlim_cur / FILLERS_SHARE, FILLERS_MAX);
	for (int number = 0; (rlim_t)number < limit.rlim_cur && needed <= allowed; number++) {
		int ret = is_free(injection, number);

		if (ret < 0)
			return ret;
		if (ret > 0 && is_usable(injection, number))
			return allowed;
		if (ret > 0)
			needed++;
	}
	return -EMFILE;
}

/* The last filler holds the reserved number, so it is our own descriptor that is replaced. */
int inject_behind_fillers(const struct injection *injection)
{
	struct trapped_call *trapped = injection->trapped;
	AUTO(close) int filler = eventfd(0, EFD_CLOEXEC);
	int allowed;

	if (filler < 0)
		return -ENFILE;
	allowed = count_allowed_fillers(injection);
	if (allowed < 0)
		return allowed;
	for (int used = 0; used <= allowed; used++) {
		int number = add_descriptor(trapped, filler, LOWEST_FREE_NUMBER, true, false);

		if (number < 0)
			return number;
		if (is_usable(injection, number))
			return add_descriptor(trapped, injection->our_fd, number,
					      injection->close_on_exec, true);
	}
	return -EMFILE;
}
