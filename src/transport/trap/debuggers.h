/*
 * A thread can have only one tracer. This service makes ours (trap/tracer.h) let go of a thread
 * just before gdb, strace or a sanitizer attaches to it.
 */
#ifndef TRANSPORT_TRAP_DEBUGGERS_H
#define TRANSPORT_TRAP_DEBUGGERS_H

#include "transport/trap/trap.h"

extern const struct trap_rule debuggers_rules[];

int debuggers_start(const struct trap_options *options, struct trap_service **service,
		    struct rdmasim_error *err);

#endif
