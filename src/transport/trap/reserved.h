/* The reserved descriptor numbers: which they are, and which of them to use next. */
#ifndef TRANSPORT_TRAP_RESERVED_H
#define TRANSPORT_TRAP_RESERVED_H

#include "transport/trap/descriptors.h"
#include "transport/trap/trap.h"

/* Chooses the ranges for this process, below its hard limit on descriptors. */
struct trap_reserved reserved_choose(void);

bool reserved_contains(const struct trap_reserved *reserved, uint32_t fd);

/* Returns a reserved number, no less than @least, that the thread is not using, or an errno. */
int reserved_find_free(const struct trap_reserved *reserved, struct descriptors *descriptors,
		       pid_t tid, uint64_t least);

#endif
