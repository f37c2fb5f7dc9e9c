/* Which descriptor numbers are reserved. */
#include "transport/trap/reserved.h"

#include <sys/resource.h>

#define SELECT_LIMIT 1024 /* select() takes only the numbers below this */
#define HIGHEST_LIMIT 65536
#define LOW_RANGE_SIZE 32

/* The last eighth below each power of two. */
static const struct trap_range spare_ranges[RESERVED_RANGES - RESERVED_MAIN_RANGES] = {
	{ 448, 512 }, { 224, 256 }, { 112, 128 }, { 56, 64 }, { 28, 32 },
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

struct trap_range reserved_range(const struct trap_reserved *reserved, size_t index)
{
	if (index == 0)
		return reserved->low;
	if (index == 1)
		return reserved->high;
	return spare_ranges[index - RESERVED_MAIN_RANGES];
}

bool reserved_contains(const struct trap_reserved *reserved, size_t range_count, uint32_t fd)
{
	if (fd == reserved->excepted)
		return false;
	for (size_t i = 0; i < range_count; i++) {
		struct trap_range range = reserved_range(reserved, i);

		if (fd >= range.first && fd < range.end)
			return true;
	}
	return false;
}
