/* Turning SIG_IGN and SA_NOCLDWAIT off for SIGCHLD while commands run, and on again afterwards. */
#include "session/sigchld.h"

#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>

/* A signal's disposition belongs to the whole process, so all hosts and threads share this. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned int holds;
static bool suspended;
static struct sigaction original; /* valid while suspended */

static bool discards_status(const struct sigaction *action)
{
	return action->sa_handler == SIG_IGN || (action->sa_flags & SA_NOCLDWAIT);
}

static struct sigaction keeping_status(struct sigaction action)
{
	if (action.sa_handler == SIG_IGN)
		action.sa_handler = SIG_DFL;
	action.sa_flags &= ~SA_NOCLDWAIT;
	return action;
}

bool sigchld_hold(void)
{
	struct sigaction current;
	bool ignored;

	pthread_mutex_lock(&lock);
	holds++;
	if (sigaction(SIGCHLD, NULL, &current) == 0 && discards_status(&current)) {
		struct sigaction replacement = keeping_status(current);

		sigaction(SIGCHLD, &replacement, NULL);
		original = current;
		suspended = true;
	}
	ignored = suspended && original.sa_handler == SIG_IGN;
	pthread_mutex_unlock(&lock);
	return ignored;
}

static void restore(void)
{
	struct sigaction current;

	/* If the program has installed another handler since, that handler stays. */
	sigaction(SIGCHLD, NULL, &current);
	if (current.sa_handler != keeping_status(original).sa_handler)
		return;
	sigaction(SIGCHLD, &original, NULL);
	/* The program counts on the kernel to reap its other children, and some may have ended. */
	while (waitpid(-1, NULL, WNOHANG) > 0)
		continue;
}

void sigchld_release(void)
{
	pthread_mutex_lock(&lock);
	holds--;
	if (holds == 0 && suspended) {
		restore();
		suspended = false;
	}
	pthread_mutex_unlock(&lock);
}
