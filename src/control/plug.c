/* The actions `unplug` and `plug`. */
#include "base/names.h"
#include "control/faults.h"
#include "core/register.h"

static void unplug_adapter(struct adapter *adapter)
{
	device_unplug(adapter->dev);
}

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
	each_target(target, action)
		if (target->adapter->faults)
			faults_set_unplug(target->adapter->faults, NULL, NULL);
	return 0;
}

/*
 * An unplug takes along the devices that depend on it, and frees the temporary ones. Those are
 * always newer, so the newest target goes first.
 */
static int unplug_now(struct action *action)
{
	for (size_t i = action->targets.len; i > 0; i--) {
		struct rdmasim_device *dev = action->targets.items[i - 1].adapter->dev;

		if (dev)
			device_unplug(dev);
	}
	return 0;
}

int action_unplug(struct action *action)
{
	if (!action->arg_count)
		return unplug_now(action);
	if (same_word(action->args[0], "off"))
		return call_unplug_off(action);
	return plan_unplug(action);
}

int action_plug(struct action *action)
{
	AUTO(free)
	struct adapter **adapters = calloc(action->targets.len, sizeof(struct adapter *));
	size_t count = 0;
	int ret;

	if (!adapters)
		return error_no_memory(action->err);
	/* A registration cannot stop half way, so all the waiting comes first. */
	each_target(target, action) {
		if (device_wait_to_plug(action->call, target->adapter) < 0)
			return -EWAIT;
		adapters[count++] = target->adapter;
	}

	/* No target is blamed, because a failed registration names the device itself. */
	ret = device_plug_all(action->control->host, action->call, adapters, count, action->err);
	/* A fault may give any errno, also the one that stands for a malformed action. */
	if (ret == -EUSAGE)
		return -EIO;
	if (ret < 0)
		return ret;
	each_target(target, action)
		action_check_waiting_rules(action, target->adapter);
	return 0;
}
