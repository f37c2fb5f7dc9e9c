/* Simulated time, in nanoseconds from the host's start. */
#ifndef MODEL_CLOCK_H
#define MODEL_CLOCK_H

#include "base/time.h"

struct clock {
	bool manual;
	uint64_t origin; /* for a real clock: the real time at simulated time 0 */
	uint64_t manual_now; /* for a manual clock: the time */
	uint64_t limit; /* time stands still here, as it does until a scenario's step is taken */
};

static inline uint64_t clock_now(const struct clock *clock)
{
	uint64_t now = clock->manual ? clock->manual_now : real_time() - clock->origin;

	return MIN(now, clock->limit);
}

#endif
