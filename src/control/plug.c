/* The actions `unplug` and `plug`. */
#include "control/action.h"
#include "core/register.h"

/*
 * An unplug takes along the devices that depend on it, and frees the temporary ones. Those are
 * always newer, so the newest target goes first.
 */
int action_unplug(struct action *action)
{
	for (size_t i = action->targets.len; i > 0; i--) {
		struct rdmasim_device *dev = action->targets.items[i - 1].adapter->dev;

		if (dev)
			device_unplug(dev);
	}
	return 0;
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
