/* Real time, as opposed to the simulated time of a host. */
#ifndef BASE_TIME_H
#define BASE_TIME_H

#include <time.h>

#include "base/base.h"

/* Returns the time of the monotonic clock, in nanoseconds. */
static inline uint64_t real_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

#endif
