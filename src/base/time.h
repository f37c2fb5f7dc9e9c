/* Real time, as opposed to the simulated time of a host. */
#ifndef BASE_TIME_H
#define BASE_TIME_H

#include <time.h>

#include "base/base.h"

static inline uint64_t timespec_to_ns(struct timespec time)
{
	return time.tv_sec * NS_PER_S + time.tv_nsec;
}

static inline struct timespec timespec_from_ns(uint64_t ns)
{
	return (struct timespec){ .tv_sec = (time_t)(ns / NS_PER_S),
				  .tv_nsec = (long)(ns % NS_PER_S) };
}

/* Returns the time of the monotonic clock, in nanoseconds. */
static inline uint64_t real_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return timespec_to_ns(now);
}

#endif
