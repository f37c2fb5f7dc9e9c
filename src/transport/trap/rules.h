/* Testing a system call against the services' rules, as the filter (filter.c) does. */
#ifndef TRANSPORT_TRAP_RULES_H
#define TRANSPORT_TRAP_RULES_H

#include "transport/trap/trap.h"

/*
 * The kernel ignores the upper half of a descriptor argument. With this value there,
 * TRAP_TEST_OWN_FILE holds whatever the number. The tracer marks calls in this way.
 */
#define RULES_MARK UINT32_C(0x72646d61)

/* Whether the conditions hold, if it is taken for granted that a reserved descriptor is ours. */
bool rules_all_hold(const struct trap_rule *rule, uint32_t parameter,
		    const struct trap_reserved *reserved, const uint64_t *args);

/* Returns a rule for which the filter traps the call, or NULL. */
const struct trap_rule *rules_find_trapping(const struct trap_options *options, int64_t nr,
					    const uint64_t *args);

/* Returns the rule's condition on a descriptor, or NULL if it has none. */
const struct trap_condition *rules_descriptor_condition(const struct trap_rule *rule);

#endif
