/*
 * The gate's part for the messages of verbs. It records them, and carries out the plans that wait
 * for a number of them: a link that drops, a QP that fails, an adapter that goes.
 */
#ifndef MODEL_MESSAGE_PLANS_H
#define MODEL_MESSAGE_PLANS_H

#include "model/hits.h"

#define MESSAGE_PLANS_MAX 1024 /* of one adapter */

struct adapter;
struct hw_port;

/* An adapter has at most one plan with the same first three members. */
struct message_plan {
	/* It runs from the wait queue. @qpn is that of the QP whose message has made it due. */
	void (*strike)(struct adapter *adapter, const struct message_plan *plan, uint32_t qpn);
	uint32_t port, qpn; /* whose messages count; 0 for all of the adapter's */
	uint32_t argument; /* only strike() reads it */
	struct trigger *trigger; /* it has one hit; NULL to call the plan off */
	uint32_t due_for; /* the @qpn for strike(), or 0 while the plan is not due */
};

/* A QP that sends or receives a message. */
struct message_end {
	struct hw_port *port; /* NULL if the message has no such end */
	uint32_t qpn;
};

/* Makes room for @count more plans. Returns 0, -ENOMEM, or -E2BIG beyond the limit. */
int message_plans_reserve(struct adapter *adapter, size_t count);

/* Copies @plan, and holds its trigger. */
void message_plans_set(struct adapter *adapter, const struct message_plan *plan);

/*
 * Counts a message that is about to begin. If a plan is due, this counts nothing and returns false.
 * The plan then strikes in the wait queue's next run, and the message must be offered again.
 */
bool message_plans_admit(struct message_end from, struct message_end to);

#endif
