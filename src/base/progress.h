/* How a long job tells its caller how far it has got. */
#ifndef BASE_PROGRESS_H
#define BASE_PROGRESS_H

#include "base/base.h"

struct progress {
	/* The job has finished @done of @total units. @total is 0 if it is not known. */
	void (*report)(struct progress *progress, uint64_t done, uint64_t total);
};

#endif
