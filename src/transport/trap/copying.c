/* The kernel chooses each number here, so no other thread's descriptor can be replaced. */
#include "transport/trap/copying.h"

#include <fcntl.h>
#include <sys/syscall.h>

#include "transport/trap/placement.h"

struct copying {
	struct placement placement;
	struct tracee *tracee;
	int source; /* the client's descriptor that is copied */
};

static int copy_in_tracee(const struct copying *copying, uint32_t least)
{
	const int command = copying->placement.injection->close_on_exec ? F_DUPFD_CLOEXEC : F_DUPFD;

	return (int)tracee_call(copying->tracee, SYS_fcntl, copying->source, command, least);
}

static int try_copy(struct placement *placement, struct trap_range range)
{
	const struct copying *copying = container_of(placement, struct copying, placement);
	int number = copy_in_tracee(copying, range.first);

	while (number >= 0 && !placement_is_usable(placement->injection, number)) {
		tracee_call(copying->tracee, SYS_close, number, 0, 0);
		if ((uint32_t)number + 1 >= range.end)
			return -EMFILE;
		number = copy_in_tracee(copying, number + 1);
	}
	return number == -EINVAL ? -EBADF : number;
}

int copying_prepare(struct injection *injection)
{
	if (injection->client_fd >= 0)
		return injection->client_fd;
	return placement_add(injection, injection->our_fd, LOWEST_FREE_NUMBER, true, false);
}

/* Other threads can see a lifted limit, so lifting comes last. */
int copying_finish(struct injection *injection, struct tracee *tracee, int source)
{
	struct copying copying = {
		.placement = { .injection = injection, .try_range = try_copy },
		.tracee = tracee,
		.source = source,
	};
	int number;

	if (source < 0)
		return source;
	number = placement_try_ranges(&copying.placement, false);
	if (number == -EMFILE)
		number = placement_try_ranges(&copying.placement, true);
	if (number == -EMFILE && (injection->client_fd >= 0 || injection->is_file))
		number = copy_in_tracee(&copying, injection->least);
	if (injection->client_fd < 0)
		tracee_call(tracee, SYS_close, source, 0, 0);
	return number;
}
