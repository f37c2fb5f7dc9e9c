/* Numbers in a client's table of descriptors, and the limit on them. */
#include "transport/trap/placement.h"

#include <fcntl.h>
#include <linux/seccomp.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#include "transport/trap/reserved.h"

static size_t count_ranges(const struct injection *injection)
{
	return injection->is_file ? RESERVED_MAIN_RANGES : RESERVED_RANGES;
}

bool placement_is_usable(const struct injection *injection, int number)
{
	return (uint32_t)number >= injection->least &&
		reserved_contains(&injection->reserved, count_ranges(injection), number);
}

int placement_is_free(const struct injection *injection, int number)
{
	uint64_t inode;
	int ret = descriptors_identify(injection->descriptors, injection->tid, number, &inode);

	return ret == -EBADF ? 1 : ret;
}

int placement_add(struct injection *injection, int fd, int number, bool close_on_exec, bool answer)
{
	struct seccomp_notif_addfd request = { .id = injection->id, .srcfd = fd };

	if (number != LOWEST_FREE_NUMBER) {
		request.flags |= SECCOMP_ADDFD_FLAG_SETFD;
		request.newfd = number;
	}
	if (close_on_exec)
		request.newfd_flags = O_CLOEXEC;
	if (answer)
		request.flags |= SECCOMP_ADDFD_FLAG_SEND;
	number = ioctl(injection->listener, SECCOMP_IOCTL_NOTIF_ADDFD, &request);
	if (number < 0)
		return last_error();
	injection->answered |= answer;
	return number;
}

/*
 * The caller does not go on meanwhile, but its other threads do. The limit is lifted to an unusual
 * value, so that one which they set meanwhile can be told from it, and kept.
 */
static int try_above_soft_limit(struct placement *placement, struct trap_range range)
{
	const pid_t tid = placement->injection->tid;
	struct rlimit limit, lifted, latest;
	int number;

	if (prlimit(tid, RLIMIT_NOFILE, NULL, &limit) < 0)
		return -EMFILE;
	lifted.rlim_cur = MIN(limit.rlim_max, range.end) - 1;
	lifted.rlim_max = limit.rlim_max;
	if (lifted.rlim_cur <= range.first || prlimit(tid, RLIMIT_NOFILE, &lifted, &limit) < 0)
		return -EMFILE;

	placement->limit_is_lifted = true;
	number = placement->try_range(placement, range);
	placement->limit_is_lifted = false;

	if (prlimit(tid, RLIMIT_NOFILE, &limit, &latest) == 0 && latest.rlim_cur != lifted.rlim_cur)
		prlimit(tid, RLIMIT_NOFILE, &latest, NULL);
	return number;
}

int placement_try_ranges(struct placement *placement, bool may_lift)
{
	const struct injection *injection = placement->injection;

	for (size_t i = 0; i < count_ranges(injection); i++) {
		struct trap_range range = reserved_range(&injection->reserved, i);
		int number;

		range.first = MAX(range.first, injection->least);
		if (range.first >= range.end)
			continue;
		number = placement->try_range(placement, range);
		if (number == -EBADF && may_lift)
			number = try_above_soft_limit(placement, range);
		if (number != -EMFILE && number != -EBADF)
			return number;
	}
	return -EMFILE;
}
