/*
 * The gate. A call that has waited is attempted again from its start, so it passes the same gates
 * once more. The call remembers how far it got, in its struct call_attempts, so that each gate is
 * recorded once and each delay is waited for once.
 */
#include "model/gate.h"

#include "model/adapter.h"
#include "model/kernel_log.h"

static void count_uses(struct fault_point point, uint64_t uses)
{
	struct access used = { .name = point.name, .count = uses, .kind = point.kind };

	if (point.kind == ACCESS_OPERATION) {
		used.name = operation_table[point.operation].name;
		used.port = point.port;
	}
	if (point.adapter)
		accesses_add(point.adapter->world, &point.adapter->accesses, used);
	else
		accesses_add(point.world, &point.world->accesses, used);
}

static void record(struct call *call, struct fault_point point, uint32_t uses)
{
	struct call_attempts *attempts = &call->attempts;

	attempts->gates += uses;
	if (attempts->first_wait) {
		if (attempts->gates <= attempts->gates_recorded)
			return;
		uses = MIN(uses, attempts->gates - attempts->gates_recorded);
	}
	attempts->gates_recorded = attempts->gates;
	count_uses(point, uses);
}

static const struct faults *faults_of(struct fault_point point)
{
	return point.adapter ? point.adapter->faults : point.world->faults;
}

static const struct fault *operation_fault(struct fault_point point)
{
	if (point.kind != ACCESS_OPERATION && !operation_is_netlink(point.operation))
		return NULL;
	return faults_find(faults_of(point), point.port, point.operation);
}

static bool shows_content(struct fault_point point)
{
	return point.kind == ACCESS_READ || point.kind == ACCESS_LIST;
}

static uint64_t use_delay(struct call *call, struct fault_point point)
{
	const struct fault *fault = operation_fault(point);

	if (fault && fault->delay && trigger_use(fault->delay_trigger, call))
		return fault->delay;
	if (point.rule && shows_content(point))
		return file_rules_use_delay(point.adapter, point.name, call);
	return 0;
}

/* The delays that an attempt meets add up, and are counted from when the call first had to wait. */
static int wait_for_delay(struct call *call, struct fault_point point)
{
	struct call_attempts *attempts = &call->attempts;
	uint64_t delay = call->mode == CALL_MAY_WAIT ? use_delay(call, point) : 0;
	uint64_t now;

	if (!delay)
		return 0;
	now = real_time();
	if (!attempts->first_wait)
		attempts->first_wait = now;
	attempts->delays = add_saturating(attempts->delays, delay);
	call->retry_at = add_saturating(attempts->first_wait, attempts->delays);
	return now < call->retry_at ? -EWAIT : 0;
}

/* The trigger of the planned unplug for which this use counts, or NULL. */
static struct trigger *unplug_trigger(const struct call *call, struct fault_point point)
{
	bool counts = shows_content(point) || point.kind == ACCESS_QUERY ||
		point.kind == ACCESS_COMMAND;

	if (!counts || !point.adapter || !point.adapter->faults || !call_is_recorded(call))
		return NULL;
	return point.adapter->faults->unplug_trigger;
}

/* The call is made again once the device is gone from every view, so no stale name follows it. */
static int unplug_if_due(struct call *call, struct fault_point point)
{
	struct trigger *trigger = unplug_trigger(call, point);

	if (!trigger || trigger_is_spent(trigger) || !trigger_use(trigger, call))
		return 0;
	point.adapter->faults->unplug(point.adapter);
	if (call->mode != CALL_MAY_WAIT)
		return -EUNPLUGGED;
	if (!call->attempts.first_wait)
		call->attempts.first_wait = real_time();
	call->retry_when_settled = true;
	return -EWAIT;
}

int gate_wait(struct call *call, struct fault_point point)
{
	const struct trigger *unplug = unplug_trigger(call, point);

	/* An attempt that follows a delay has been let through already. */
	if (unplug && trigger_is_due(unplug) && !call->attempts.first_wait)
		return unplug_if_due(call, point);
	if (wait_for_delay(call, point) == 0)
		return 0;
	/* The record shows what the call is waiting for. The use is counted when it happens. */
	count_uses(point, 0);
	return -EWAIT;
}

static bool concerns_read(const struct rule_use *use, const struct file_rule *rule)
{
	return rule->effect == FILE_TEXT || rule->effect == FILE_ERROR;
}

static bool concerns_listing(const struct rule_use *use, const struct file_rule *rule)
{
	return rule->effect == FILE_ERROR || rule->effect == FILE_DIRECTORY;
}

static int use_file_rule(struct call *call, struct fault_point point)
{
	const struct rule_use use = {
		.call = call,
		.concerns = point.kind == ACCESS_READ ? concerns_read : concerns_listing,
	};
	const struct file_rule *rule = file_rules_use(point.adapter, point.name, &use);

	*point.rule = rule;
	return rule && rule->effect == FILE_ERROR ? rule->error : 0;
}

int gate_part(struct call *call, struct fault_point point)
{
	const struct fault *fault;

	if (call->mode == CALL_INSPECT || (!point.rule && !faults_of(point)))
		return 0;
	if (wait_for_delay(call, point) < 0)
		return -EWAIT;
	if (point.rule && shows_content(point))
		return use_file_rule(call, point);
	fault = operation_fault(point);
	if (fault && fault->error && !point.cannot_fail && trigger_use(fault->error_trigger, call))
		return fault->error;
	return 0;
}

/* A failure before the gate at which an earlier attempt waited has been logged already. */
static void log_failures(const struct call *call, struct fault_point point, int error,
			 uint32_t uses)
{
	const struct call_attempts *attempts = &call->attempts;

	if (error >= 0 || error == -EWAIT || attempts->gates < attempts->gates_recorded)
		return;
	for (uint32_t i = 0; i < MIN(uses, LOG_RECORDS_MAX); i++)
		kernel_log_failure(call, point, error);
}

int gate(struct call *call, struct fault_point point)
{
	int ret;

	if (!call_is_recorded(call))
		return gate_part(call, point);
	ret = unplug_if_due(call, point);
	if (ret < 0)
		return ret;
	record(call, point, 1);
	ret = gate_part(call, point);
	log_failures(call, point, ret, 1);
	return ret;
}

/* How many more delays of this length the call has waited for already. */
static uint64_t delays_over(const struct call_attempts *attempts, uint64_t delay)
{
	uint64_t waited = attempts->first_wait ? real_time() - attempts->first_wait : 0;

	return waited > attempts->delays ? (waited - attempts->delays) / delay : 0;
}

/* The halves of the operation's fault that apply to the call. */
static struct fault fault_for(const struct call *call, struct fault_point point)
{
	const struct fault *found = call->mode == CALL_INSPECT ? NULL : operation_fault(point);
	struct fault fault = found ? *found : (struct fault){ 0 };

	if (call->mode != CALL_MAY_WAIT)
		fault.delay = 0;
	if (point.cannot_fail)
		fault.error = 0;
	return fault;
}

int gate_many(struct call *call, struct fault_point point, uint32_t *uses)
{
	struct fault fault = fault_for(call, point);

	if (fault.error)
		trigger_foresee(fault.error_trigger, call, uses);
	if (fault.delay && trigger_foresee(fault.delay_trigger, call, uses)) {
		uint64_t over = delays_over(&call->attempts, fault.delay);

		if (!over) {
			*uses = 1;
			return gate(call, point);
		}
		*uses = MIN(*uses, over);
	}

	if (call_is_recorded(call))
		record(call, point, *uses);
	if (fault.delay && trigger_use_many(fault.delay_trigger, call, *uses))
		call->attempts.delays += *uses * fault.delay;
	if (!fault.error || !trigger_use_many(fault.error_trigger, call, *uses))
		return 0;
	if (call_is_recorded(call))
		log_failures(call, point, fault.error, *uses);
	return fault.error;
}
