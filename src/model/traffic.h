/*
 * Traffic that is offered to a port. Nothing runs while it flows: counters are brought up to the
 * present when somebody reads them.
 */
#ifndef MODEL_TRAFFIC_H
#define MODEL_TRAFFIC_H

#include "base/error.h"
#include "model/events.h"

struct hw_port;

#define TRAFFIC_DEFAULT_PACKET_SIZE 4096
#define TRAFFIC_DEFAULT_PRIORITY 3
#define TRAFFIC_NONE                                            \
	((struct traffic){ .size = TRAFFIC_DEFAULT_PACKET_SIZE, \
			   .priority = TRAFFIC_DEFAULT_PRIORITY })

/* Returns 0 if @link can carry @traffic and its shares fit together, or else -EINVAL. */
int traffic_check(const struct traffic *traffic, const struct rdmasim_port_attr *link,
		  struct rdmasim_error *err);

/* -EINVAL if @traffic pauses a @port that cannot be paused, or does more than pause a leg. */
int traffic_check_port(const struct traffic *traffic, const struct port_config *port,
		       struct rdmasim_error *err);

/* Replaces the port's traffic from now on. It passes through no QP. */
void traffic_set(struct hw_port *port, const struct traffic *traffic);

/* What flows now: nothing unless the link is active, and no more than it carries between pauses. */
uint64_t traffic_bits_per_second(struct hw_port *port, enum direction direction);

/* Counts the traffic that has flowed since the last call. */
void traffic_catch_up(struct hw_port *port);

/* Makes the packets of a capture pass the port, all at once. */
void traffic_replay(struct hw_port *port, enum direction direction,
		    const struct packet_summary *summary);

#endif
