/* Numbers that keep one process's names and ids apart from another's. They are no secrets. */
#ifndef BASE_RANDOM_H
#define BASE_RANDOM_H

#include <sys/random.h>

#include "base/time.h"

/* Never waits or fails. Where the kernel refuses, the time and process id stand in. */
static inline uint64_t random_number(void)
{
	uint64_t number;

	if (getrandom(&number, sizeof(number), GRND_NONBLOCK) < 0)
		return real_time() + getpid();
	return number;
}

#endif
