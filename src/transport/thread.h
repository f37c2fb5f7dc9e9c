/* Threads that help the event loop. They touch nothing of a host, so nothing locks. */
#ifndef TRANSPORT_THREAD_H
#define TRANSPORT_THREAD_H

#include <pthread.h>

/* Starts a thread that takes none of the process's signals. Returns 0 or a negative errno. */
int thread_start(pthread_t *thread, void *(*run)(void *data), void *data);

#endif
