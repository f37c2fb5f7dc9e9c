/* The parts of `set`, `add` and `get` for a netdev's counters: ethtool/NAME and statistics/NAME. */
#ifndef CONTROL_NETDEV_COUNTERS_H
#define CONTROL_NETDEV_COUNTERS_H

#include "control/action.h"

enum counter_change { COUNTER_SET, COUNTER_ADD };

/* What must be added to a counter that is at @present_value. */
static inline uint64_t counter_delta(enum counter_change change, uint64_t number,
				     uint64_t present_value)
{
	return change == COUNTER_ADD ? number : number - present_value;
}

/* Whether args[0] is such a counter. */
bool action_names_netdev_counter(const struct action *action);

int action_change_netdev_counter(struct action *action, enum counter_change change);
int action_get_netdev_counters(struct action *action);

#endif
