/* Starting a thread with every signal blocked. */
#include "transport/thread.h"

#include <signal.h>

int thread_start(pthread_t *thread, void *(*run)(void *data), void *data)
{
	sigset_t all_signals, old_mask;
	int error;

	/* The thread inherits the mask. */
	sigfillset(&all_signals);
	pthread_sigmask(SIG_SETMASK, &all_signals, &old_mask);
	error = pthread_create(thread, NULL, run, data);
	pthread_sigmask(SIG_SETMASK, &old_mask, NULL);
	return -error;
}
