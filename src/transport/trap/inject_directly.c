/* Choosing a number for a client that cannot open a file meanwhile. */
#include "transport/trap/placement.h"

/* How far below the reserved numbers the client's own must end, for inject_far_above(). */
#define GAP_LEAST 128

static int is_free_and_usable(const struct injection *injection, uint32_t number)
{
	if (!placement_is_usable(injection, (int)number))
		return 0;
	return placement_is_free(injection, (int)number);
}

/* A client that leaves its sockets open fills a range in order, so halving finds its end. */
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
	struct injection *injection = placement->injection;
	int number = find_free_number(injection, range);

	if (number < 0)
		return number;
	return placement_add(injection, injection->our_fd, number, injection->close_on_exec,
			     !placement->limit_is_lifted);
}

int inject_far_above(struct injection *injection)
{
	const uint32_t first = injection->reserved.low.first;

	for (uint32_t below = 1; below <= MIN(GAP_LEAST, first); below *= 2)
		if (placement_is_free(injection, (int)(first - below)) <= 0)
			return -EMFILE;
	return inject_directly(injection);
}

int inject_directly(struct injection *injection)
{
	struct placement placement = { .injection = injection, .try_range = try_chosen_number };

	return placement_try_ranges(&placement, true);
}
