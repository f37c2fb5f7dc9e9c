/*
 * A plan may free the QP whose message has made it due. So the message is only held back here, and
 * the plan strikes later, when no caller has a pointer to anything.
 */
#include "model/message_plans.h"

#include "model/adapter.h"
#include "model/faults.h"

#define ACCESS_NAME "message"

int message_plans_reserve(struct adapter *adapter, size_t count)
{
	if (faults_make(&adapter->faults) < 0)
		return -ENOMEM;
	if (count && adapter->faults->message_plans.len >= MESSAGE_PLANS_MAX)
		return -E2BIG;
	return vec_reserve(&adapter->faults->message_plans, count);
}

void message_plans_set(struct adapter *adapter, const struct message_plan *plan)
{
	__auto_type plans = &adapter->faults->message_plans;

	vec_each(old, plans) {
		if (old->strike != plan->strike || old->port != plan->port || old->qpn != plan->qpn)
			continue;
		trigger_drop(old->trigger);
		*old = plans->items[--plans->len];
		break;
	}
	if (!plan->trigger)
		return;
	trigger_hold(plan->trigger);
	plans->items[plans->len++] = *plan;
}

/* Returns whether a plan has struck. The world may then have other adapters. */
static bool strike_one(struct world *world)
{
	vec_each(adapter, &world->adapters) {
		if (!(*adapter)->faults)
			continue;
		vec_each(plan, &(*adapter)->faults->message_plans) {
			const struct message_plan due = *plan;

			plan->due_for = 0;
			if (!due.due_for || !(*adapter)->dev)
				continue;
			trigger_use(due.trigger, OWN_CALL(CALL_NO_WAIT));
			due.strike(*adapter, &due, due.due_for);
			return true;
		}
	}
	return false;
}

static void strike_all(struct call *timer)
{
	while (strike_one(container_of(timer, struct world, plans_timer)))
		continue;
}

static bool concerns(const struct message_plan *plan, const struct adapter *owner,
		     struct message_end end)
{
	if (!end.port || end.port->adapter != owner)
		return false;
	return (!plan->port || plan->port == end.port->number) &&
		(!plan->qpn || plan->qpn == end.qpn);
}

/* Marks the adapter's plans that the message makes due. Returns whether there are any. */
static bool mark_due(struct adapter *adapter, struct message_end from, struct message_end to)
{
	bool is_any_due = false;

	if (!adapter || !adapter->faults)
		return false;
	vec_each(plan, &adapter->faults->message_plans) {
		const struct message_end end = concerns(plan, adapter, from) ? from : to;

		if (!concerns(plan, adapter, end) || !trigger_is_due(plan->trigger))
			continue;
		plan->due_for = plan->due_for ?: end.qpn;
		is_any_due = true;
	}
	return is_any_due;
}

static void count_use(struct adapter *adapter, struct message_end from, struct message_end to)
{
	if (!adapter || !adapter->faults)
		return;
	vec_each(plan, &adapter->faults->message_plans)
		if (concerns(plan, adapter, from) || concerns(plan, adapter, to))
			trigger_use(plan->trigger, OWN_CALL(CALL_NO_WAIT));
}

static void record(struct hw_port *port)
{
	const struct access used = {
		.name = ACCESS_NAME,
		.count = 1,
		.kind = ACCESS_OPERATION,
		.port = port->number,
	};

	accesses_add(port->adapter->world, &port->adapter->accesses, used);
}

bool message_plans_admit(struct message_end from, struct message_end to)
{
	struct adapter *sender = from.port->adapter;
	struct adapter *other = to.port && to.port->adapter != sender ? to.port->adapter : NULL;
	struct world *world = sender->world;
	bool is_due_at_sender = mark_due(sender, from, to);
	bool is_due_at_other = mark_due(other, from, to);

	if (is_due_at_sender || is_due_at_other) {
		if (!wait_is_parked(&world->plans_timer))
			wait_park(&world->waiting, &world->plans_timer, strike_all);
		return false;
	}
	count_use(sender, from, to);
	count_use(other, from, to);
	record(from.port);
	if (to.port && to.port != from.port)
		record(to.port);
	return true;
}
