/*
 * Planes. The ports of a sub-device are the planes of its parent's first port, which is called the
 * whole port here. A plane has the whole port's link state, LIDs, tables and error counters, and
 * its own share of the traffic. An action on a plane changes that plane alone, but for the tables.
 */
#ifndef MODEL_PLANES_H
#define MODEL_PLANES_H

#include "model/port.h"

/* Each does nothing unless @port belongs to a sub-device. */
void planes_join(struct hw_port *port);
void planes_leave(struct hw_port *port);
/* Keeps @attr, which @port is about to get, from a higher state than its whole port has. */
void planes_limit_state(const struct hw_port *port, struct rdmasim_port_attr *attr);

/* Each does nothing unless @whole has planes. @before is what its attributes were. */
void planes_follow_link(struct hw_port *whole, const struct rdmasim_port_attr *before);
void planes_follow_pma(struct hw_port *whole, enum rdmasim_pma_counter which);
void planes_count_events(struct hw_port *whole, const uint64_t events[EVENT_COUNT]);

#endif
