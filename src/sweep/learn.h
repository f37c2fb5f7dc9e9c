/* Learning from the healthy host what a tool touches, what it prints, and how it can be run. */
#ifndef SWEEP_LEARN_H
#define SWEEP_LEARN_H

#include "sweep/sweep.h"

/* Runs the tool once. Afterwards its pace and its touches are known. */
int learn_touches(struct sweep *sweep, struct rdmasim_error *err);

/* Runs the tool a few more times, and fills in the rest of sweep->known. */
int learn_output(struct sweep *sweep, struct rdmasim_error *err);

/* Returns the error for a tool that touches nothing. */
int learn_refuse_unused(struct rdmasim_error *err);

#endif
