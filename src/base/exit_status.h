/* The exit status that a shell reports for a process. */
#ifndef BASE_EXIT_STATUS_H
#define BASE_EXIT_STATUS_H

#include <sys/wait.h>

#define EXIT_SIGNAL_BASE 128 /* death by signal N is reported as this plus N */

/* @status is as from waitpid(). */
static inline int shell_exit_status(int status)
{
	return WIFSIGNALED(status) ? EXIT_SIGNAL_BASE + WTERMSIG(status) : WEXITSTATUS(status);
}

#endif
