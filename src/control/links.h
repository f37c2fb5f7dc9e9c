/* What the action `link` shares with `set`. */
#ifndef CONTROL_LINKS_H
#define CONTROL_LINKS_H

#include "control/action.h"

/* Lets a pattern pass over the ports that cannot have @state, if it matches one that can. */
void action_narrow_to_state(struct action *action, uint32_t state);

/*
 * Checks @attr as the next attributes of the target's port. A state that no such port can have is
 * refused with -EINVAL, and a rate that the port does not support gets a warning.
 */
int action_check_link(const struct action *action, const struct target *target,
		      const struct rdmasim_port_attr *attr);

/* Warns if the target's port, which has just been given @state, reports another. */
void action_warn_of_held_state(const struct action *action, const struct target *target,
			       uint32_t state);

#endif
