/* Ending all that this process, a subreaper, has started or adopted. */
#ifndef SWEEP_DESCENDANTS_H
#define SWEEP_DESCENDANTS_H

#include "base/vec.h"

/* It starts as { 0 }. */
struct pids {
	VEC(pid_t) list;
};

static inline void pids_free_auto(struct pids *pids)
{
	vec_free(&pids->list);
}

/*
 * Sends SIGTERM to the process group of each child, unless it is among @asked, and adds it there.
 * Some daemons take a second SIGTERM for an order to die at once.
 */
void descendants_ask_to_end(struct pids *asked);

/* Kills and reaps them all. */
void descendants_kill(void);

#endif
