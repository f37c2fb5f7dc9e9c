/*
 * Reserved numbers are handed out from the top of the low range down, and then from the top of the
 * high range down. A number's place in that order is its rank.
 */
#include "transport/trap/reserved.h"

#include <sys/resource.h>

#define SELECT_LIMIT 1024 /* select() takes only the numbers below this */
#define HIGHEST_LIMIT 65536
#define LOW_RANGE_SIZE 32

struct search {
	const struct trap_reserved *reserved;
	struct descriptors *descriptors;
	pid_t tid;
	uint64_t least;
	int error; /* why the client's descriptors cannot be seen, or 0 */
};

/* Most programs need few sockets. `rdma` leaves one open for each port, hence the high range. */
struct trap_reserved reserved_choose(void)
{
	struct rlimit limit = { .rlim_max = SELECT_LIMIT };
	uint32_t high_end, low_end, low_size;

	getrlimit(RLIMIT_NOFILE, &limit);
	high_end = MIN(limit.rlim_max, HIGHEST_LIMIT);
	low_end = MIN(high_end, SELECT_LIMIT);

	/* Under a tight limit the high range is small or empty, so the low range must be larger. */
	if (high_end < 2 * SELECT_LIMIT)
		low_size = low_end / 2;
	else
		low_size = LOW_RANGE_SIZE;
	return (struct trap_reserved){
		.low = { .first = low_end - low_size, .end = low_end },
		.high = { .first = high_end - (high_end - low_end) / 2, .end = high_end },
	};
}

static bool range_contains(struct trap_range range, uint32_t fd)
{
	return fd >= range.first && fd < range.end;
}

bool reserved_contains(const struct trap_reserved *reserved, uint32_t fd)
{
	if (fd == reserved->excepted)
		return false;
	return range_contains(reserved->low, fd) || range_contains(reserved->high, fd);
}

static uint32_t range_size(struct trap_range range)
{
	return range.end - range.first;
}

static int number_at(const struct trap_reserved *reserved, uint32_t rank)
{
	uint32_t low_size = range_size(reserved->low);

	if (rank < low_size)
		return (int)(reserved->low.end - 1 - rank);
	return (int)(reserved->high.end - 1 - (rank - low_size));
}

static bool is_free(struct search *search, uint32_t rank)
{
	int number = number_at(search->reserved, rank);
	uint64_t inode;
	int ret;

	if ((uint64_t)number < search->least || !reserved_contains(search->reserved, number) ||
	    search->error)
		return false;
	ret = descriptors_identify(search->descriptors, search->tid, number, &inode);
	if (ret == -EBADF)
		return true;
	search->error = ret;
	return false;
}

/*
 * Finds any free rank, by steps that double and then, failing that, by trying every rank.
 * *@after_used becomes the rank after the last one that the doubling steps found in use.
 */
static bool find_any_free(struct search *search, uint32_t *after_used, uint32_t *free_rank)
{
	uint32_t count = range_size(search->reserved->low) + range_size(search->reserved->high);

	*after_used = 0;
	for (uint32_t rank = 0; rank < count; rank = rank * 2 + 1) {
		*free_rank = rank;
		if (is_free(search, rank))
			return true;
		*after_used = rank + 1;
	}
	for (uint32_t untried = count; untried > 0; untried--) {
		*free_rank = untried - 1;
		if (is_free(search, *free_rank))
			return true;
	}
	return false;
}

int reserved_find_free(const struct trap_reserved *reserved, struct descriptors *descriptors,
		       pid_t tid, uint64_t least)
{
	struct search search = {
		.reserved = reserved,
		.descriptors = descriptors,
		.tid = tid,
		.least = least,
	};
	uint32_t after_used, free_rank = 0;
	bool found = find_any_free(&search, &after_used, &free_rank);

	/* A client that leaves its sockets open fills the ranks in order, so halving works. */
	while (found && after_used < free_rank) {
		uint32_t middle = (after_used + free_rank) / 2;

		if (is_free(&search, middle))
			free_rank = middle;
		else
			after_used = middle + 1;
	}
	if (search.error)
		return search.error;
	if (!found)
		return -EMFILE;
	return number_at(reserved, free_rank);
}
