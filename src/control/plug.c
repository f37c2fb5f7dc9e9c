/* The actions `unplug` and `plug`. */
#include "control/action.h"
#include "core/register.h"

/*
 * Unplugs the first @count targets. An unplug takes along the devices that depend on it, and frees
 * the temporary ones. Those are always newer, so the newest target goes first.
 */
static void unplug_targets(const struct action *action, size_t count)
{
	for (size_t i = count; i > 0; i--) {
		struct rdmasim_device *dev = action->targets.items[i - 1].adapter->dev;

		if (dev)
			device_unplug(dev);
	}
}

int action_unplug(struct action *action)
{
	unplug_targets(action, action->targets.len);
	return 0;
}

int action_plug(struct action *action)
{
	/* A registration cannot stop half way, so all the waiting comes first. */
	each_target(target, action)
		if (device_wait_to_plug(action->call, target->adapter) < 0)
			return -EWAIT;

	/* No target is blamed, because a failed registration names the device itself. */
	for (size_t i = 0; i < action->targets.len; i++) {
		int ret = device_plug(action->control->host, action->call,
				      action->targets.items[i].adapter, (struct place){ 0 },
				      action->err);

		if (ret < 0) {
			unplug_targets(action, i);
			return ret;
		}
	}
	each_target(target, action)
		action_check_waiting_rules(action, target->adapter);
	return 0;
}
