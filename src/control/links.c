/* The verbs about what is attached to the host: link, traffic, replay, unplug and plug. */
#include "base/names.h"
#include "base/suggest.h"
#include "control/action.h"
#include "hostfile/settings.h"
#include "model/link.h"
#include "model/traffic.h"

int verb_link(struct action *action)
{
	static const struct named states[] = {
		{ "up", RDMASIM_PORT_ACTIVE },
		{ "down", RDMASIM_PORT_DOWN },
		{ "init", RDMASIM_PORT_INIT },
		{ 0 },
	};
	static const char *const keys[] = { "width", "speed", "rate", NULL };
	struct rdmasim_port_attr attr = action->port->hardware.attr;
	struct option option;
	size_t at = 1;
	int ret;

	if (parse_named(action->args[0], states, &attr.state, action->err) < 0)
		return -EINVAL;
	attr.phys_state = link_usual_phys_state(action->port->fixed.protocol, attr.state);
	while ((ret = next_option(action, &at, &option)) > 0) {
		struct suggestion suggestion = { .typed = option.key };

		if (!is_listed(keys, option.key)) {
			suggestion_offer_all(&suggestion, keys);
			return suggestion_error(&suggestion, "option", action->err);
		}
		if (setting_parse_link(&attr, option.key, option.value, action->err) < 0)
			return error_prefix(action->err, -EINVAL, "%s", option.key);
	}
	if (ret == 0 && action->commit)
		port_set_attr(action->port, &attr);
	return ret;
}

int verb_traffic(struct action *action)
{
	struct traffic traffic = TRAFFIC_NONE;
	size_t at = action->count == 1 && same_word(action->args[0], "off");
	struct option option;
	int ret;

	if (!at && !strchr(action->args[0], '='))
		return error_set(action->err, -EINVAL,
				 "'%.60s' needs a key, as in tx=100Gb/s or rx=50%%",
				 action->args[0]);
	while ((ret = next_option(action, &at, &option)) > 0)
		if (setting_parse_traffic(&traffic, option.key, option.value, action->err) < 0)
			return -EINVAL;
	ret = ret ?: traffic_check(&traffic, &action->port->hardware.attr, action->err);
	if (ret == 0 && action->commit)
		port_set_traffic(action->port, &traffic);
	return ret;
}

int verb_replay(struct action *action)
{
	const struct packet_summary *summary = action->order->summary;
	enum direction direction;
	const char *path;

	if (!action_is_replay(action->order, &direction, &path))
		return error_set(action->err, -EINVAL, "'%.60s' is neither rx nor tx",
				 action->args[0]);
	if (!summary)
		return error_set(action->err, -EINVAL, "the packets did not come with the request");
	if (!link_is_active(&action->port->hardware.attr))
		return error_set(action->err, -ENETDOWN,
				 "the link is not up, so no packet can pass");
	if (action->commit)
		port_pass_tally(action->port, direction, summary);
	else if (!action->out->len &&
		 text_printf(action->out, "%" PRIu64 " RoCE packets, %" PRIu64 " passed over\n",
			     summary->roce, summary->passed_over) < 0)
		return error_no_memory(action->err);
	return 0;
}

int verb_unplug(struct action *action)
{
	if (!action->commit)
		return 0;
	/* What was made over netlink is no hardware that could be plugged again. */
	if (action->target.adapter->temporary)
		adapter_destroy(action->target.adapter);
	else if (action->dev)
		device_unplug(action->dev);
	return 0;
}

/* A registration cannot be parked half way, so it does all its waiting first. */
static int wait_for_driver(struct adapter *adapter)
{
	for (uint32_t port = 0; port <= adapter->config->port_count; port++) {
		for (enum operation op = 0; op < OPERATION_COUNT; op++) {
			bool needed = port ? op != OP_ALLOC_DEVICE_STATS :
					     op == OP_ALLOC_DEVICE_STATS;

			if (needed && op != OP_MODIFY_HW_STAT && fault_wait(adapter, port, op) < 0)
				return -EWAIT;
		}
	}
	return 0;
}

int verb_plug(struct action *action)
{
	if (!action->commit)
		return wait_for_driver(action->target.adapter);
	return device_plug(action->target.adapter, (struct place){ 0 }, action->err);
}

void undo_plug(struct action *action)
{
	if (action->dev)
		device_unplug(action->dev);
}
