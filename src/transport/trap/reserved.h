/*
 * The reserved descriptor numbers. They are not kept from a client: it may have files of its own
 * there, whose calls are trapped and let through.
 *
 * The two main ranges lie high, where few programs have files. A client that lowers its hard limit
 * cannot reach them, so there are also small spare ranges below each usual limit. Many programs
 * have files there, so rules trap on spare numbers only the calls that cannot work untrapped.
 */
#ifndef TRANSPORT_TRAP_RESERVED_H
#define TRANSPORT_TRAP_RESERVED_H

#include "transport/trap/trap.h"

#define RESERVED_MAIN_RANGES 2
#define RESERVED_RANGES 7

/* Chooses the main ranges for this process, below its hard limit on descriptors. */
struct trap_reserved reserved_choose(void);

/* The ranges in the order in which they are used: the main ones, and then the spare ones. */
struct trap_range reserved_range(const struct trap_reserved *reserved, size_t index);

/* Whether @fd is reserved, in one of the first @range_count ranges. */
bool reserved_contains(const struct trap_reserved *reserved, size_t range_count, uint32_t fd);

/* How many ranges a test of a descriptor covers. */
static inline size_t reserved_ranges_tested(enum trap_test test)
{
	return test == TRAP_TEST_OWN_FD ? RESERVED_RANGES : RESERVED_MAIN_RANGES;
}

#endif
