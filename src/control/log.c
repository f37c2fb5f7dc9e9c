/* The action `log`, which takes a line of text, or a device and one of its driver's events. */
#include "control/action.h"
#include "model/kernel_log.h"

static int log_text(struct action *action)
{
	uint32_t priority = LEVEL_WARNING;
	const char *text = kernel_log_take_priority(action->rest, &priority);

	if (strlen(text) > LOG_TEXT_MAX)
		return error_set(action->err, -EINVAL,
				 "the text is longer than the limit of %d bytes", LOG_TEXT_MAX);
	if (kernel_log_add(&action->control->host->world, priority, NULL, text) < 0)
		return error_no_memory(action->err);
	return 0;
}

static int log_event(struct action *action, uint32_t event)
{
	vec_each(target, &action->targets)
		if (!kernel_log_knows_driver(target->adapter))
			return error_set(action->err, -EOPNOTSUPP,
					 "%s: only the events of mlx5_core are known; give the "
					 "line "
					 "itself, as in `log \"TEXT\"`",
					 target->adapter->name);
	vec_each(target, &action->targets)
		kernel_log_event(target->adapter, event);
	return 0;
}

/* Two words are no text if the first is a device or the second an event, so a typo is noticed. */
static int log_two_words(struct action *action)
{
	struct rdmasim_error unknown_event;
	uint32_t event;
	const bool is_event =
		parse_named(action->args[1], kernel_log_events, &event, &unknown_event) == 0;
	const int found = targets_find(action, action->args[0]);

	if (found == 0 && !is_event)
		return error_set(action->err, -EINVAL, "%s", unknown_event.message);
	if (!is_event && found != -ENOMEM)
		return log_text(action);
	return found < 0 ? found : log_event(action, event);
}

int action_log(struct action *action)
{
	static const struct action_type with_target = {
		.name = "log",
		.usage = "DEV EVENT",
		.flags = ON_DEVICE | WHEN_PLUGGED,
	};
	struct action targeted = *action;
	int ret;

	if (action->arg_count != 2)
		return log_text(action);
	targeted.type = &with_target;
	targeted.target_text = action->args[0];
	ret = log_two_words(&targeted);
	vec_free(&targeted.targets);
	return ret;
}
