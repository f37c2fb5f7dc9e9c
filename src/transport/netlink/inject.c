/*
 * Putting a descriptor into a client. The kernel would silently replace one that is in use, so a
 * free number is looked for each time. They are handed out from the top of each range down.
 */
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#include "transport/netlink/trap.h"

struct search {
	struct trap *trap;
	pid_t tid;
	uint32_t least;
	int error;
};

static uint32_t size_of(const struct reserved *reserved, int range)
{
	return reserved->ranges[range].end - reserved->ranges[range].first;
}

static int number_at(const struct reserved *reserved, uint32_t rank)
{
	uint32_t first = size_of(reserved, 0);

	return (int)(rank < first ? reserved->ranges[0].end - 1 - rank :
				    reserved->ranges[1].end - 1 - (rank - first));
}

static bool is_free(struct search *search, uint32_t rank)
{
	int number = number_at(&search->trap->options.reserved, rank), ret;
	uint64_t unused;

	if ((uint32_t)number < search->least || search->error)
		return false;
	ret = descriptors_identify(&search->trap->descriptors, search->tid, number, &unused);
	if (ret < 0 && ret != -EBADF)
		search->error = ret;
	return ret == -EBADF;
}

/* A client that leaves its sockets open fills the ranks in order, so halving finds the edge. */
static int find_free(struct search *search)
{
	const struct reserved *reserved = &search->trap->options.reserved;
	uint32_t count = size_of(reserved, 0) + size_of(reserved, 1), used = 0, rank = 0;

	while (rank < count && !is_free(search, rank)) {
		used = rank + 1;
		rank = rank * 2 + 1;
	}
	if (rank >= count) {
		for (rank = count; rank-- && !is_free(search, rank);)
			;
		if (rank >= count)
			return search->error ?: -EMFILE;
	}
	while (used < rank) {
		uint32_t middle = (used + rank) / 2;

		if (is_free(search, middle))
			rank = middle;
		else
			used = middle + 1;
	}
	return search->error ?: number_at(reserved, rank);
}

/* The number is above the client's soft limit, which is lifted for just that moment. */
static int64_t add_above_limit(struct trap *trap, pid_t tid, struct seccomp_notif_addfd *add)
{
	struct rlimit limit, lifted;
	int64_t result;

	if (prlimit(tid, RLIMIT_NOFILE, NULL, &limit) < 0)
		return -EMFILE;
	lifted = (struct rlimit){ limit.rlim_max, limit.rlim_max };
	if (prlimit(tid, RLIMIT_NOFILE, &lifted, NULL) < 0)
		return -EMFILE;
	add->flags &= ~SECCOMP_ADDFD_FLAG_SEND;
	result = ioctl(trap->listener.fd, SECCOMP_IOCTL_NOTIF_ADDFD, add);
	prlimit(tid, RLIMIT_NOFILE, &limit, NULL);
	return result < 0 ? -EMFILE : result;
}

int64_t inject(struct trap *trap, const struct seccomp_notif *call, int fd, bool close_on_exec,
	       uint64_t least)
{
	struct search search = { trap, (pid_t)call->pid, MIN(least, UINT32_MAX), 0 };
	int number = find_free(&search);
	struct seccomp_notif_addfd add = {
		.id = call->id,
		.flags = SECCOMP_ADDFD_FLAG_SETFD | SECCOMP_ADDFD_FLAG_SEND,
		.srcfd = fd,
		.newfd = number,
		.newfd_flags = close_on_exec ? O_CLOEXEC : 0,
	};

	if (number < 0)
		return number;
	if (ioctl(trap->listener.fd, SECCOMP_IOCTL_NOTIF_ADDFD, &add) >= 0)
		return ANSWERED_ELSEWHERE;
	return errno == EBADF ? add_above_limit(trap, search.tid, &add) : last_error();
}
