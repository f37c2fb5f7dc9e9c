/* Which transports a run may use. The choice is a set of RDMASIM_RUN_FUSE and RDMASIM_RUN_TRAP. */
#ifndef SESSION_CHOICE_H
#define SESSION_CHOICE_H

#include "base/error.h"

#define CHOICE_VARIABLE "RDMASIM_TRANSPORT"
#define CHOICE_AUTO (RDMASIM_RUN_FUSE | RDMASIM_RUN_TRAP)

/* Replaces the choice in *@flags by the one that has this @name. */
int choice_parse(const char *name, unsigned int *flags, struct rdmasim_error *err);

/* If *@flags makes no choice, adds that of the environment, or else CHOICE_AUTO. */
int choice_complete(unsigned int *flags, struct rdmasim_error *err);

#endif
