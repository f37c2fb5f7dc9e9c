/*
 * How the kernel numbers threads. Processes and threads draw their ids from one series, which
 * counts upwards and starts again at a limit. So the threads that were made since some moment are
 * found by counting from the id that was the latest then, unless the series has gone full circle.
 */
#ifndef TRANSPORT_TRAP_THREAD_IDS_H
#define TRANSPORT_TRAP_THREAD_IDS_H

#include "base/base.h"

/* Each of these returns -1 if /proc does not say. */

/* The id that was last given out in our pid namespace. */
int64_t thread_ids_latest(void);

/* The id at which the series starts again. */
int64_t thread_ids_limit(void);

/* How many threads the machine has made since it started. On a large machine this is slow. */
int64_t thread_ids_made(void);

/* Whether a thread has the id. This also finds threads that /proc hides from us. */
bool thread_ids_in_use(pid_t id);

#endif
