/*
 * A netdev's counters in actions. The target is the netdev, or the port or the one-port device that
 * has it. A pattern passes over the targets that have no such counter, unless all do.
 */
#include "control/netdev_counters.h"

#include "base/glob.h"
#include "base/suggest.h"
#include "model/netdev_settings.h"

#define ETHTOOL_PREFIX "ethtool/"
#define STATISTICS_PREFIX "statistics/"

/* One counter of a netdev. */
struct netdev_counter {
	struct netdev *netdev;
	struct ethtool_counter *of_ethtool; /* or NULL for a statistic */
	unsigned int statistic;
};

bool action_names_netdev_counter(const struct action *action)
{
	return after_prefix(action->args[0], ETHTOOL_PREFIX) ||
		after_prefix(action->args[0], STATISTICS_PREFIX);
}

static int find_netdev(const struct target *target, struct netdev **netdev,
		       struct rdmasim_error *err)
{
	const struct adapter *adapter = target->adapter;
	const struct hw_port *port = target->port ?: &adapter->ports[0];

	if (!target->port && adapter->port_count > 1)
		return error_set(err, -EINVAL, "a netdev belongs to a port; write %s/%u",
				 adapter->name, port->number);
	*netdev = port->netdev;
	if (!*netdev || !(*netdev)->is_present || (*netdev)->is_real)
		return error_set(err, -ENOENT, "it has no simulated netdev");
	return 0;
}

static int find_list(struct netdev *netdev, struct ethtool_list **list, struct rdmasim_error *err)
{
	*list = ethtool_counters(netdev);
	if (!*list)
		return error_no_memory(err);
	if (netdev->legs.len)
		return error_set(err, -ENOENT,
				 "a bond has no counters for ethtool; name a leg, such as %s",
				 netdev->legs.items[0]->config->name);
	if (!(*list)->counters.len)
		return error_set(err, -ENOENT,
				 "its netdev has no counters for ethtool; the host file can list "
				 "some under the port's key 'ethtool'");
	return 0;
}

static int find_statistic(const char *name, unsigned int *which, struct rdmasim_error *err)
{
	struct ethtool_source source = ethtool_statistic_source(name);
	struct suggestion suggestion = { .typed = name };

	*which = source.slot;
	if (source.measure == MEASURE_STATISTIC)
		return 0;
	for (const struct named *row = netdev_statistic_names; row->name; row++)
		suggestion_offer(&suggestion, row->name);
	return suggestion_error(&suggestion, "statistic", err);
}

static int find_counter(const struct action *action, const struct target *target,
			struct netdev_counter *counter)
{
	const char *path = action->args[0];
	const char *name = after_prefix(path, ETHTOOL_PREFIX);
	struct ethtool_list *list;
	int ret;

	*counter = (struct netdev_counter){ 0 };
	ret = find_netdev(target, &counter->netdev, action->err);
	if (ret < 0)
		return ret;
	if (!name)
		return find_statistic(path + strlen(STATISTICS_PREFIX), &counter->statistic,
				      action->err);
	ret = find_list(counter->netdev, &list, action->err);
	if (ret < 0)
		return ret;
	counter->of_ethtool = ethtool_find(list, name, action->err);
	return counter->of_ethtool ? 0 : -EINVAL;
}

static uint64_t value_of(const struct netdev_counter *counter)
{
	ethtool_catch_up(counter->netdev);
	if (counter->of_ethtool)
		return ethtool_value(counter->netdev, counter->of_ethtool);
	return netdev_statistic(counter->netdev, counter->statistic);
}

static void change_counter(const struct netdev_counter *counter, enum counter_change change,
			   uint64_t number)
{
	uint64_t value = value_of(counter);
	uint64_t delta = counter_delta(change, number, value);

	if (counter->of_ethtool)
		ethtool_add(counter->netdev, counter->of_ethtool, delta);
	else
		netdev_set_statistic(counter->netdev, counter->statistic, value + delta);
}

/* Several targets may have one netdev, which must be counted once. */
struct found_counters {
	VEC(struct netdev_counter) list;
	struct map netdevs; /* by their indexes */
};

static void found_counters_free_auto(struct found_counters *found)
{
	vec_free(&found->list);
	map_free(&found->netdevs);
}

static int add_found(struct found_counters *found, const struct netdev_counter *counter)
{
	uint64_t key = counter->netdev->config->index;

	if (map_get(&found->netdevs, key))
		return 0;
	if (map_put(&found->netdevs, key, counter->netdev) < 0)
		return -ENOMEM;
	return vec_push(&found->list, *counter);
}

int action_change_netdev_counter(struct action *action, enum counter_change change)
{
	AUTO(found_counters_free) struct found_counters found = { 0 };
	struct netdev_counter counter;
	uint64_t number;

	if (parse_number(action->rest, UINT64_MAX, &number, action->err) < 0)
		return -EINVAL;
	each_target(target, action) {
		int ret = find_counter(action, target, &counter);

		if (ret < 0 && (!action->has_wildcard || ret == -ENOMEM))
			return ret;
		if (ret == 0 && add_found(&found, &counter) < 0)
			return error_no_memory(action->err);
	}
	if (!found.list.len)
		return find_counter(action, action_blame(action, 0), &counter);
	vec_each(each, &found.list)
		change_counter(each, change, number);
	return 0;
}

/* A line starts with the netdev if there may be several, and with the path if that is a pattern. */
static void put_value(const struct action *action, const struct netdev_counter *counter,
		      const char *prefix, const char *name)
{
	if (action->has_wildcard || action->targets.len > 1) {
		text_put_visible(action->out, counter->netdev->config->name);
		text_put(action->out, " ");
	}
	if (name) {
		text_put(action->out, prefix);
		text_put_visible(action->out, name);
		text_put(action->out, " ");
	}
	text_printf(action->out, "%" PRIu64 "\n", value_of(counter));
}

static int put_matching(const struct action *action, const struct target *target)
{
	const char *of_ethtool = after_prefix(action->args[0], ETHTOOL_PREFIX);
	const char *pattern = of_ethtool ?: action->args[0] + strlen(STATISTICS_PREFIX);
	struct netdev_counter counter = { 0 };
	size_t len_before = action->out->len;
	struct ethtool_list *list = NULL;
	int ret = find_netdev(target, &counter.netdev, action->err);

	if (ret == 0 && of_ethtool)
		ret = find_list(counter.netdev, &list, action->err);
	if (ret < 0)
		return ret;
	if (list) {
		vec_each(each, &list->counters) {
			counter.of_ethtool = each;
			if (glob_matches(pattern, each->name))
				put_value(action, &counter, ETHTOOL_PREFIX, each->name);
		}
	} else {
		for (const struct named *row = netdev_statistic_names; row->name; row++) {
			counter.statistic = row->value;
			if (glob_matches(pattern, row->name))
				put_value(action, &counter, STATISTICS_PREFIX, row->name);
		}
	}
	if (action->out->len == len_before && !action->out->failed)
		return error_set(action->err, -ENOENT, "no counter matches '%.80s'", pattern);
	return 0;
}

static int put_values(const struct action *action, const struct target *target)
{
	struct netdev_counter counter;
	int ret;

	if (strchr(action->args[0], '*'))
		return put_matching(action, target);
	ret = find_counter(action, target, &counter);
	if (ret == 0)
		put_value(action, &counter, NULL, NULL);
	return ret;
}

int action_get_netdev_counters(struct action *action)
{
	bool found = false;

	each_target(target, action) {
		int ret = put_values(action, target);

		if (ret < 0 && (!action->has_wildcard || ret == -ENOMEM))
			return ret;
		found = found || ret == 0;
	}
	return found ? 0 : put_values(action, action_blame(action, 0));
}
