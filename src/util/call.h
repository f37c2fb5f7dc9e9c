/*
 * Waiting without sleeping. A request that must wait returns -EWAIT having changed nothing that a
 * second attempt would change again. Its transport parks it and tries it afresh, with the same
 * struct call, at @retry_at or whenever the host changes.
 */
#ifndef UTIL_CALL_H
#define UTIL_CALL_H

#include <time.h>

#include "util/base.h"

#define EWAIT 4000 /* no errno is this large */

struct call {
	uint64_t first_wait; /* real time at which the request first had to wait; 0 before */
	uint64_t owed; /* the delays that this attempt has met, added up */
	uint64_t retry_at; /* real time, or NEVER */
	bool interruptible; /* any signal ends the wait, not only a fatal one */
};

static inline uint64_t real_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

#endif
