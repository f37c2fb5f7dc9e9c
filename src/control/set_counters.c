/* The action `add`, and the part of `set` for counters and their lifespans. */
#include "control/netdev_counters.h"
#include "control/unseen.h"
#include "core/operations.h"
#include "core/pma.h"
#include "core/stats.h"
#include "model/pma.h"

static struct rdmasim_stats *stats_of(const struct target *target)
{
	return target->port ? target_core_port(target)->stats : target->adapter->dev->stats;
}

/* What the counter's file shows, apart from faults and file rules; 0 if nobody will be told. */
static uint64_t shown_pma(const struct action *action, struct rdmasim_port *port, int which)
{
	uint64_t value = 0;

	if (action_may_warn(action))
		pma_read(OWN_CALL(CALL_INSPECT), port, which, &value);
	return value;
}

static void add_to_pma(struct action *action, const struct target *target, int which,
		       uint64_t delta)
{
	struct rdmasim_port *port = target_core_port(target);
	uint64_t before = shown_pma(action, port, which);

	hw_counters_add_pma(target->port, which, delta);
	driver_pma_changed(port, which, delta);

	unseen_warn_of_rule(action, target, action->args[0]);
	if ((size_t)which >= pma_file_count(port))
		action_warn(action, "its PMA is too old for %s, so no file shows this",
			    action->args[0]);
	else if (delta && shown_pma(action, port, which) == before)
		action_warn(action,
			    "%s still reads %" PRIu64 ": it has stopped at its maximum, or the "
			    "driver takes it from elsewhere",
			    action->args[0], before);
}

static bool has_pma(const struct target *target)
{
	return target->adapter->dev->ops.process_mad != NULL;
}

/* Whether the target's device or its port has this counter; for a device, its first port. */
static bool has_hw_counter(const struct target *target, const char *name)
{
	const struct hw_port *port = target->port ?: &target->adapter->ports[0];

	return hw_counters_find(&port->counters, name, NULL) >= 0 ||
		hw_counters_find(&target->adapter->counters, name, NULL) >= 0;
}

static int change_pma(struct action *action, const char *name, enum counter_change change,
		      uint64_t number)
{
	int which = pma_find(name, action->err);

	each_target(target, action) {
		if ((which < 0 || !has_pma(target)) && has_hw_counter(target, name))
			return error_set(action->err, -ENOENT,
					 "%.100s is not in counters/; write hw_counters/%.100s",
					 name, name);
		if (which < 0)
			return which;
		if (!has_pma(target))
			return error_set(action->err, -ENOENT,
					 "it has no PMA, and so no counters/");
		if (!target->port)
			return error_set(action->err, -EINVAL,
					 "counters/ belongs to a port; write %s/%u",
					 target->adapter->name, target->adapter->ports[0].number);
	}
	each_target(target, action) {
		uint64_t delta =
			counter_delta(change, number, hw_counters_pma(target->port)[which]);

		add_to_pma(action, target, which, delta);
	}
	return 0;
}

static int find_hw_counter(const struct target *target, const char *name, struct rdmasim_error *err)
{
	const struct adapter *adapter = target->adapter;
	const struct hw_port *first = &adapter->ports[0];
	const struct hw_counters *counters = target->port ? &target->port->counters :
							    &adapter->counters;
	int index = hw_counters_find(counters, name, NULL);

	if (index >= 0)
		return index;
	if (!target->port && hw_counters_find(&first->counters, name, NULL) >= 0)
		return error_set(err, -ENOENT, "%.100s is a port's counter; write %s/%u", name,
				 adapter->name, first->number);
	if (target->port && hw_counters_find(&adapter->counters, name, NULL) >= 0)
		return error_set(err, -ENOENT, "%.100s is the device's counter; write %s", name,
				 adapter->name);
	if (has_pma(target) && pma_find(name, NULL) >= 0)
		return error_set(err, -ENOENT, "%s is not in hw_counters/; write counters/%s", name,
				 name);
	if (!counters->count)
		return error_set(err, -ENOENT, "it has no hw_counters/ of its own");
	return hw_counters_find(counters, name, err);
}

static void warn_if_not_shown(struct action *action, const struct target *target, uint32_t index)
{
	const struct rdmasim_stats *stats = stats_of(target);

	unseen_warn_of_rule(action, target, action->args[0]);
	if (!stats || index >= stats->count)
		action_warn(action, "its driver does not report %.100s, so nothing shows this",
			    action->args[0]);
	else if (!rdmasim_stats_enabled(stats, index))
		action_warn(action,
			    "%.100s is an optional counter that is off, so nothing shows this; "
			    "`rdma statistic set` switches it on",
			    stats->descs[index].name);
}

static int change_hw_counter(struct action *action, const char *name, enum counter_change change,
			     uint64_t number)
{
	each_target(target, action) {
		int index = find_hw_counter(target, name, action->err);

		if (index < 0)
			return index;
	}
	each_target(target, action) {
		uint32_t port = target_port_number(target);
		int index = find_hw_counter(target, name, NULL);
		uint64_t value = hw_counters_now(target->adapter, port)[index];

		hw_counters_add(target->adapter, port, index, counter_delta(change, number, value));
		warn_if_not_shown(action, target, index);
	}
	return 0;
}

static bool is_counter_path(const char *path)
{
	return after_prefix(path, "hw_counters/") || after_prefix(path, "counters/");
}

static int change_counter(struct action *action, enum counter_change change)
{
	const char *pma_name = after_prefix(action->args[0], "counters/");
	uint64_t number;

	if (parse_number(action->rest, UINT64_MAX, &number, action->err) < 0)
		return -EINVAL;
	if (pma_name)
		return change_pma(action, pma_name, change, number);
	return change_hw_counter(action, after_prefix(action->args[0], "hw_counters/"), change,
				 number);
}

int action_add(struct action *action)
{
	if (action_names_netdev_counter(action))
		return action_change_netdev_counter(action, COUNTER_ADD);
	if (!is_counter_path(action->args[0]))
		return error_set(action->err, -EINVAL,
				 "'%.80s' must be hw_counters/NAME or counters/NAME, or for a "
				 "netdev ethtool/NAME or statistics/NAME",
				 action->args[0]);
	return change_counter(action, COUNTER_ADD);
}

static int set_lifespan(struct action *action)
{
	uint64_t ms;

	if (parse_number(action->rest, LIFESPAN_MAX_MS, &ms, action->err) < 0)
		return -EINVAL;
	each_target(target, action)
		if (!stats_of(target))
			return error_set(action->err, -ENOENT, "it has no hw_counters/ of its own");
	each_target(target, action) {
		stats_set_lifespan(action->control->host, stats_of(target), ms);
		unseen_warn_of_rule(action, target, action->args[0]);
	}
	return 0;
}

static bool is_lifespan_path(const char *path)
{
	return same(path, "lifespan") || same(path, "hw_counters/lifespan");
}

bool action_names_counter(const struct action *action)
{
	return is_lifespan_path(action->args[0]) || is_counter_path(action->args[0]) ||
		action_names_netdev_counter(action);
}

int action_set_counter(struct action *action)
{
	if (action_names_netdev_counter(action))
		return action_change_netdev_counter(action, COUNTER_SET);
	if (is_lifespan_path(action->args[0]))
		return set_lifespan(action);
	return change_counter(action, COUNTER_SET);
}
