/* The actions `fail` and `delay`. A fault belongs to the adapter, and so outlasts an unplug. */
#include "model/faults.h"
#include "base/names.h"
#include "control/unseen.h"
#include "core/operations.h"

#define NAMES_PER_LINE 3

/* The half of a fault that an action sets. */
enum fault_part { PART_ERROR, PART_DELAY };

void control_list_operations(struct text *out)
{
	for (enum operation operation = 0; operation < FAULTY_OPERATIONS; operation++) {
		bool starts_line = operation % NAMES_PER_LINE == 0;

		text_put(out, starts_line ? "\n  " : " ");
		text_put(out, operation_table[operation].name);
	}
	text_put(out, "\n");
}

static int parse_operation(struct action *action, enum operation *operation)
{
	struct named names[FAULTY_OPERATIONS + 1] = { 0 };
	uint32_t value;

	for (uint32_t i = 0; i < FAULTY_OPERATIONS; i++)
		names[i] = (struct named){ .name = operation_table[i].name, .value = i };
	for (uint32_t i = FAULTY_OPERATIONS; i < OPERATIONS; i++)
		if (same_word(action->args[0], operation_table[i].name))
			return error_set(action->err, -EINVAL,
					 "%s takes no fault; to make a file fail, use the action "
					 "'file'",
					 operation_table[i].name);
	if (strchr(action->args[0], '/'))
		return error_set(action->err, -EINVAL,
				 "'%.80s' is not an operation of a driver; to make a file fail, "
				 "write: file TARGET PATH error ERRNO",
				 action->args[0]);
	if (parse_named(action->args[0], names, &value, action->err) < 0)
		return -EINVAL;
	vec_each(target, &action->targets)
		if (operation_table[value].of_device && target->port)
			return error_set(action->err, -EINVAL, "%s is the device's; name no port",
					 action->args[0]);
	*operation = value;
	return 0;
}

static void set_part(struct adapter *adapter, uint32_t port, enum operation operation,
		     enum fault_part part, struct fault wanted)
{
	struct fault fault = faults_get(adapter, port, operation);

	if (part == PART_ERROR)
		fault.error = wanted.error;
	else
		fault.delay = wanted.delay;
	faults_set(adapter, port, operation, fault);
}

static bool is_callable(const struct target *target, enum operation operation)
{
	const struct adapter *adapter = target->adapter;

	if (adapter->dev && target->port)
		return driver_callable(adapter->dev, target_core_port(target)) & BIT(operation);
	return adapter->callable & BIT(operation);
}

/* A fault that is given with a pattern for its targets need not fire on each of them. */
static void warn_if_never_called(struct action *action, enum operation operation)
{
	if (action->has_wildcard)
		each_target(target, action)
			if (is_callable(target, operation))
				return;
	each_target(target, action)
		if (!is_callable(target, operation))
			action_warn(action,
				    "this fault cannot fire: its driver has no %s, or is never "
				    "asked for it here",
				    operation_table[operation].name);
}

/* A fault on a device covers the device itself and all its ports. */
static int set_on_targets(struct action *action, enum operation operation, enum fault_part part,
			  struct fault wanted)
{
	each_target(target, action)
		if (faults_reserve(target->adapter) < 0)
			return error_no_memory(action->err);
	each_target(target, action) {
		set_part(target->adapter, target_port_number(target), operation, part, wanted);
		if (target->port)
			continue;
		each_port(port, target->adapter)
			set_part(target->adapter, port->number, operation, part, wanted);
	}
	if (!wanted.error && !wanted.delay)
		return 0;
	warn_if_never_called(action, operation);
	action->blamed = NULL;
	if (operation == OP_GET_HW_STATS)
		unseen_warn_of_cache(action);
	return 0;
}

int action_fail(struct action *action)
{
	const char *text = action->args[1];
	struct fault fault = { 0 };
	enum operation operation;

	if (parse_operation(action, &operation) < 0)
		return -EINVAL;
	if (same_word(text, "short")) {
		if (operation != OP_GET_HW_STATS)
			return error_set(action->err, -EINVAL, "only get_hw_stats can be short");
		fault.error = FAULT_SHORT;
	} else if (!same_word(text, "off") && parse_errno(text, &fault.error, action->err) < 0) {
		return -EINVAL;
	}
	if (fault.error < 0 && operation_table[operation].behind_files &&
	    action_check_static(action, "fail") < 0)
		return -EOPNOTSUPP;
	return set_on_targets(action, operation, PART_ERROR, fault);
}

int action_delay(struct action *action)
{
	const char *text = action->rest;
	struct fault fault = { 0 };
	enum operation operation;

	if (parse_operation(action, &operation) < 0)
		return -EINVAL;
	if (same_word(text, "forever"))
		fault.delay = NEVER;
	else if (!same_word(text, "off") && parse_duration(text, &fault.delay, action->err) < 0)
		return -EINVAL;
	if (fault.delay && operation_table[operation].behind_files &&
	    action_check_static(action, "wait") < 0)
		return -EOPNOTSUPP;
	return set_on_targets(action, operation, PART_DELAY, fault);
}
