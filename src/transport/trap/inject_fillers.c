/* Reaching a reserved number by taking the client's lowest free number again and again. */
#include <sys/eventfd.h>
#include <sys/resource.h>

#include "transport/trap/placement.h"

/* One call leaves at most this many fillers, and at most this share of the client's limit. */
#define FILLERS_MAX 512
#define FILLERS_SHARE 8

/* Returns how many fillers may be used, or -EMFILE if that many would not reach a usable number. */
static int count_allowed_fillers(const struct injection *injection)
{
	struct rlimit limit = { .rlim_cur = injection->reserved.low.end };
	int allowed, needed = 0;

	prlimit(injection->tid, RLIMIT_NOFILE, NULL, &limit);
	allowed = (int)MIN(limit.rlim_cur / FILLERS_SHARE, FILLERS_MAX);
	for (int number = 0; (rlim_t)number < limit.rlim_cur && needed <= allowed; number++) {
		int ret = placement_is_free(injection, number);

		if (ret < 0)
			return ret;
		if (ret > 0 && placement_is_usable(injection, number))
			return allowed;
		if (ret > 0)
			needed++;
	}
	return -EMFILE;
}

/* Returns the lowest free number that is at least @number, or a negative errno. */
static int find_free_number(const struct injection *injection, int number)
{
	int ret;

	while ((ret = placement_is_free(injection, number)) == 0)
		number++;
	return ret < 0 ? ret : number;
}

/*
 * Every number is the kernel's choice, so nothing is replaced, not even a filler: the client may
 * have put a file in its place. If the client opens or closes a file just as our file is added,
 * that copy can miss the reserved number. It then stays as one more filler.
 */
int inject_behind_fillers(struct injection *injection)
{
	AUTO(close) int filler = eventfd(0, EFD_CLOEXEC);
	int allowed, number = -1;

	if (filler < 0)
		return -ENFILE;
	allowed = count_allowed_fillers(injection);
	if (allowed < 0)
		return allowed;
	for (int used = 0; used <= allowed; used++) {
		const int expected = find_free_number(injection, number + 1);
		const bool is_due = placement_is_usable(injection, expected);

		if (expected < 0)
			return expected;
		if (is_due)
			number = placement_add(injection, injection->our_fd, LOWEST_FREE_NUMBER,
					       injection->close_on_exec, false);
		else
			number = placement_add(injection, filler, LOWEST_FREE_NUMBER, true, false);
		if (number < 0 || (is_due && placement_is_usable(injection, number)))
			return number;
	}
	return -EMFILE;
}
