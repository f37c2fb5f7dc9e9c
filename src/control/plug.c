/* The actions `unplug`, `plug`, `unbind` and `bind`. */
#include "base/names.h"
#include "control/faults.h"
#include "core/lifecycle.h"
#include "model/pci.h"

static void unplug_adapter(struct adapter *adapter)
{
	adapter->unplugged_by_name = true;
	lifecycle_unplug(adapter);
}

static void unplug_in_flight(struct adapter *adapter, const struct message_plan *plan, uint32_t qpn)
{
	unplug_adapter(adapter);
}

static const struct message_plan in_flight = { .strike = unplug_in_flight };

static int plan_unplug(struct action *action)
{
	AUTO(triggers_free) struct triggers triggers = { 0 };
	struct use_window window = { 0 };

	if (!strchr(action->args[0], '='))
		return action_usage_error(action);
	if (window_parse(action, 0, 1, &window) < 0)
		return -EINVAL;
	if (window.times)
		return error_set(action->err, -EINVAL, "unplug takes only after=N");
	if (action_check_static(action, "count its reads") < 0)
		return -EOPNOTSUPP;
	window.times = 1;
	each_target(target, action)
		if (faults_make(&target->adapter->faults) < 0)
			return error_no_memory(action->err);
	if (triggers_make(action, window, action->targets.len, &triggers) < 0)
		return -ENOMEM;
	for (size_t i = 0; i < action->targets.len; i++) {
		struct trigger *trigger = triggers.list.items[i];

		faults_set_unplug(action->targets.items[i].adapter->faults, trigger,
				  unplug_adapter);
		trigger->record->was_set = true;
	}
	return 0;
}

static int call_unplug_off(struct action *action)
{
	each_target(target, action) {
		if (!target->adapter->faults)
			continue;
		faults_set_unplug(target->adapter->faults, NULL, NULL);
		message_plans_set(target->adapter, &in_flight);
	}
	return 0;
}

/*
 * An unplug takes along the devices that depend on it, and frees the temporary ones. Those are
 * always newer, so the newest target goes first.
 */
static int unplug_now(struct action *action)
{
	for (size_t i = action->targets.len; i > 0; i--)
		unplug_adapter(action->targets.items[i - 1].adapter);
	return 0;
}

int action_unplug(struct action *action)
{
	if (!action->arg_count)
		return unplug_now(action);
	if (same_word(action->args[0], "off"))
		return call_unplug_off(action);
	if (action_waits_for_messages(action))
		return action_plan_for_messages(action, 0, in_flight);
	return plan_unplug(action);
}

/* No target is blamed for a failure, because its message names the device itself. */
static int finish_arrival(struct action *action, int status)
{
	/* A fault may give any errno, also the one that stands for a malformed action. */
	if (status == -EUSAGE)
		return -EIO;
	if (status < 0)
		return status;
	each_target(target, action)
		if (target->adapter->dev)
			action_check_waiting_rules(action, target->adapter);
	return 0;
}

int action_plug(struct action *action)
{
	AUTO(free)
	struct adapter **adapters = calloc(action->targets.len, sizeof(struct adapter *));
	size_t count = 0;

	if (!adapters)
		return error_no_memory(action->err);
	each_target(target, action)
		adapters[count++] = target->adapter;
	return finish_arrival(action,
			      lifecycle_plug(action->control->host, action->call, adapters, count,
					     action->err));
}

/* PCI functions, each once, in the order of the targets. */
struct functions {
	VEC(struct pci_function *) list;
	struct map seen;
};

static void functions_free_auto(struct functions *functions)
{
	vec_free(&functions->list);
	map_free(&functions->seen);
}

static int add_function(struct functions *functions, struct pci_function *function, bool bound)
{
	if (function->bound != bound || map_get(&functions->seen, function->number))
		return 0;
	if (map_put(&functions->seen, function->number, function) < 0)
		return -ENOMEM;
	return vec_push(&functions->list, function);
}

/* A bond's name stands for all its functions, and an address for that function alone. */
static int add_functions_of(struct functions *functions, const struct target *target, bool bound)
{
	if (!target->by_address)
		each_leg(leg, target->adapter) if (add_function(functions, leg->function, bound) <
						   0) return -ENOMEM;
	return add_function(functions, target->adapter->function, bound);
}

/* Finds the functions of the targets that are @bound, or that are not. There must be one. */
static int find_functions(struct action *action, bool bound, struct functions *functions)
{
	each_target(target, action) {
		if (!target->adapter->function && action->has_wildcard)
			continue;
		if (!target->adapter->function)
			return error_set(action->err, -ENODEV, "it is on no PCI function");
		if (add_functions_of(functions, target, bound) < 0)
			return error_no_memory(action->err);
	}
	if (functions->list.len)
		return 0;
	if (bound)
		return error_set(action->err, -ENODEV, "%.64s is not bound to a driver",
				 action->target_text);
	return error_set(action->err, -EBUSY, "%.64s is already bound", action->target_text);
}

int action_unbind(struct action *action)
{
	AUTO(functions_free) struct functions functions = { 0 };
	int ret = find_functions(action, true, &functions);

	if (ret < 0)
		return ret;
	for (size_t i = functions.list.len; i > 0; i--)
		lifecycle_unbind(&action->control->host->world, functions.list.items[i - 1]);
	return 0;
}

int action_bind(struct action *action)
{
	AUTO(functions_free) struct functions functions = { 0 };
	int ret = find_functions(action, false, &functions);

	if (ret < 0)
		return ret;
	return finish_arrival(action,
			      lifecycle_bind(action->control->host, action->call,
					     functions.list.items, functions.list.len,
					     action->err));
}
