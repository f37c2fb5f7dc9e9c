/* What /proc tells about another process. Everywhere here, @tid is one of its threads. */
#ifndef BASE_PROCESS_H
#define BASE_PROCESS_H

#include <sys/types.h>

#include "base/base.h"

/* How often to call process_is_dying() for a thread that is kept waiting. */
#define PROCESS_SIGNAL_CHECK_NS (50 * NS_PER_MS)

/* The id of the thread's process in our pid namespace, or 0 if it cannot be found. */
pid_t process_id(pid_t tid);

/* The id that the process gets from getpid(), or 0 if it cannot be found. */
pid_t process_own_id(pid_t tid);

/* The CPU on which the thread last ran, or -1. */
int process_cpu(pid_t tid);

/* Whether a pending signal will end the process. It is also true if /proc does not say. */
bool process_is_dying(pid_t tid);

/*
 * Returns 1 if the process's descriptor @fd is the process's own network namespace, and 0 if it is
 * another one. Returns -EBADF if @fd is not open, and -EINVAL if it is not a namespace.
 */
int process_is_own_namespace(pid_t tid, int fd);

#endif
