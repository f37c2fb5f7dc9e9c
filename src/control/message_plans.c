/* The option after_messages=, by which `link`, `qp error` and `unplug` wait for messages. */
#include <strings.h>

#include "control/faults.h"
#include "core/verbs/devices.h"

#define KEY "after_messages="

bool action_waits_for_messages(const struct action *action)
{
	for (size_t i = 0; i < action->arg_count; i++)
		if (strncasecmp(action->args[i], KEY, strlen(KEY)) == 0)
			return true;
	return false;
}

void action_warn_without_verbs(struct action *action)
{
	action->blamed = NULL;
	if (action->control->without_verbs)
		action_warn(action,
			    "this fault cannot fire: no device opens with --no-verbs or --plain");
}

static int reserve(struct action *action, size_t count)
{
	each_target(target, action) {
		int ret = message_plans_reserve(target->adapter,
						target->port ? count * target->adapter->port_count :
							       count);

		if (ret == -E2BIG)
			return error_set(action->err, ret,
					 "it has the limit of %d plans that wait for messages",
					 MESSAGE_PLANS_MAX);
		if (ret < 0)
			return error_no_memory(action->err);
	}
	return 0;
}

/* Returns NULL if the target can have messages. */
static const char *why_no_messages(const struct target *target)
{
	const struct adapter *adapter = target->adapter;

	if (!(adapter->callable & BIT(OP_OPEN_DEVICE)))
		return "no program can open it";
	if (adapter->dev && !verbs_moves_data(adapter->dev))
		return "only mlx5 and rxe carry messages";
	return NULL;
}

static void warn_if_never_due(struct action *action)
{
	action_warn_without_verbs(action);
	if (action->has_wildcard)
		vec_each(target, &action->targets)
			if (!why_no_messages(target))
				return;
	each_target(target, action)
		if (why_no_messages(target))
			action_warn(action, "this fault cannot fire: %s", why_no_messages(target));
}

int action_plan_for_messages(struct action *action, size_t position, struct message_plan plan)
{
	AUTO(triggers_free) struct triggers triggers = { 0 };
	struct use_window window = { .times = 1 };
	const char *value;
	bool is_off;
	int ret;

	if (action->arg_count != position + 1 ||
	    strncasecmp(action->args[position], KEY, strlen(KEY)) != 0)
		return error_set(action->err, -EINVAL,
				 KEY "N comes last, and takes no other option with it");
	value = action->args[position] + strlen(KEY);
	is_off = same_word(value, "off");
	if (!is_off && parse_number(value, USES_MAX, &window.after, action->err) < 0)
		return error_prefix(action->err, -EINVAL, "after_messages");
	ret = reserve(action, is_off ? 0 : 1);
	if (ret == 0 && !is_off)
		ret = triggers_make(action, window, action->targets.len, &triggers);
	if (ret < 0)
		return ret;

	for (size_t i = 0; i < action->targets.len; i++) {
		const struct target *target = &action->targets.items[i];

		plan.port = target_port_number(target);
		if (triggers.list.len) {
			plan.trigger = triggers.list.items[i];
			plan.trigger->record->was_set = true;
		}
		message_plans_set(target->adapter, &plan);
	}
	if (!is_off)
		warn_if_never_due(action);
	return 0;
}
