/*
 * A driver may hold a pointer to its port's attributes, and write through it at any time. Such a
 * write is noticed later, and then has the effects that hw_port_set_attr() would have had.
 */
#ifndef MODEL_PORT_POINTER_H
#define MODEL_PORT_POINTER_H

#include "model/port.h"

/* Hands the pointer out, and watches the attributes from now on. */
struct rdmasim_port_attr *port_pointer_take(struct hw_port *port);
void port_pointer_forget(struct hw_port *port);

/* If there was a write, gives it its effects, as of the time up to which traffic is counted. */
void port_pointer_notice(struct hw_port *port);

#endif
