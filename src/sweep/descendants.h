/* Ending all that this process, a subreaper, has started or adopted. */
#ifndef SWEEP_DESCENDANTS_H
#define SWEEP_DESCENDANTS_H

/* Sends SIGTERM to the process group of each child. */
void descendants_ask_to_end(void);

/* Kills and reaps them all. */
void descendants_kill(void);

#endif
