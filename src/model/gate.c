/*
 * The gate. A call that has waited is attempted again from its start, so it passes the same gates
 * once more. The call remembers how far it got, in its struct call_attempts, so that each gate is
 * recorded once and each delay is waited for once.
 */
#include "model/gate.h"

#include "model/adapter.h"

static void count_uses(struct fault_point point, uint64_t uses)
{
	struct access used = {
		.name = point.name, .count = uses, .kind = point.kind, .port = point.port
	};

	if (point.kind == ACCESS_OPERATION)
		used.name = operation_table[point.operation].name;
	if (point.adapter)
		accesses_add(point.adapter->world, &point.adapter->accesses, used);
	else
		accesses_add(point.world, &point.world->accesses, used);
}

static void record(struct call *call, struct fault_point point)
{
	struct call_attempts *attempts = &call->attempts;

	attempts->gates++;
	if (attempts->first_wait && attempts->gates <= attempts->gates_recorded)
		return;
	attempts->gates_recorded = attempts->gates;
	count_uses(point, 1);
}

/* The delays that an attempt meets add up, and are counted from when the call first had to wait. */
static int wait_for_delay(struct call *call, struct fault_point point)
{
	struct call_attempts *attempts = &call->attempts;
	uint64_t delay, now;

	if (call->mode != CALL_MAY_WAIT || point.kind != ACCESS_OPERATION)
		return 0;
	delay = faults_get(point.adapter, point.port, point.operation).delay;
	if (!delay)
		return 0;
	now = real_time();
	if (!attempts->first_wait)
		attempts->first_wait = now;
	attempts->delays = add_saturating(attempts->delays, delay);
	call->retry_at = add_saturating(attempts->first_wait, attempts->delays);
	return now < call->retry_at ? -EWAIT : 0;
}

int gate_wait(struct call *call, struct fault_point point)
{
	if (wait_for_delay(call, point) == 0)
		return 0;
	/* The record shows what the call is waiting for. The use is counted when it happens. */
	count_uses(point, 0);
	return -EWAIT;
}

static int file_fault(struct fault_point point)
{
	const struct file_rule *rule = point.rule;

	if (rule && rule->effect == FILE_ERROR)
		return rule->error;
	return 0;
}

int gate(struct call *call, struct fault_point point)
{
	if (call->mode == CALL_INSPECT)
		return 0;
	if (call_is_recorded(call))
		record(call, point);
	if (wait_for_delay(call, point) < 0)
		return -EWAIT;

	switch (point.kind) {
	case ACCESS_OPERATION:
		return faults_get(point.adapter, point.port, point.operation).error;
	case ACCESS_READ:
	case ACCESS_LIST:
		return file_fault(point);
	default:
		return 0;
	}
}
