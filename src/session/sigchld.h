/*
 * Keeping a command's exit status. The kernel discards the status of every child of a process that
 * ignores SIGCHLD or has set SA_NOCLDWAIT, so that setting is suspended while a command runs.
 */
#ifndef SESSION_SIGCHLD_H
#define SESSION_SIGCHLD_H

#include <stdbool.h>

/*
 * Makes the kernel keep the status of children, until the matching sigchld_release(). Holds may
 * overlap, and may come from any thread. Returns whether the program had SIGCHLD ignored, in which
 * case its command must inherit that.
 */
bool sigchld_hold(void);
void sigchld_release(void);

#endif
