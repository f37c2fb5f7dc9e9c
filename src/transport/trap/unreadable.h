/*
 * Telling the user of a client whose paths cannot be read, and which therefore sees the machine
 * alone. That is so of every process between a change of its user and its next exec, as under su.
 * Such a process misses nothing, so the warning waits a moment, and an exec cancels it.
 */
#ifndef TRANSPORT_TRAP_UNREADABLE_H
#define TRANSPORT_TRAP_UNREADABLE_H

#include "transport/trap/listener.h"

void unreadable_note(struct trap *trap, pid_t tid);

/* Gives a warning that is still waiting. */
void unreadable_conclude(struct trap *trap);

#endif
