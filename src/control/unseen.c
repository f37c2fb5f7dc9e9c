/* Finding the caches and the file rules that keep an action from showing in files. */
#include "control/unseen.h"

#include <limits.h>
#include <stdio.h>

#include "control/faults.h"
#include "core/stats.h"

/* What the caches that an action's targets have are like. */
struct caches {
	uint64_t hash;
	uint64_t longest; /* for how long the last of them is still used, in nanoseconds */
};

static void add_cache(struct caches *caches, struct adapter *adapter, uint32_t port,
		      const struct rdmasim_stats *stats)
{
	uint64_t left = stats ? stats_cached_for(adapter->dev->host, stats) : 0;

	if (!left)
		return;
	caches->longest = MAX(caches->longest, left);
	caches->hash = caches->hash * HASH_FNV_PRIME +
		hash_bytes(hw_counters_now(adapter, port), stats->ordinary * sizeof(uint64_t));
}

/* What happens to a port may move a counter of its device, so that counts too. */
static struct caches caches_of_targets(const struct action *action)
{
	struct caches caches = { 0 };

	if (!action->control->host->world.clock.manual || !action_may_warn(action))
		return caches;
	vec_each(target, &action->targets) {
		struct rdmasim_device *dev = target->adapter->dev;

		if (!dev)
			continue;
		add_cache(&caches, target->adapter, 0, dev->stats);
		if (target->port) {
			add_cache(&caches, target->adapter, target->port->number,
				  target_core_port(target)->stats);
			continue;
		}
		each_port(port, dev)
			add_cache(&caches, target->adapter, port->number, port->stats);
	}
	return caches;
}

uint64_t unseen_cached_counters(const struct action *action)
{
	return caches_of_targets(action).hash;
}

void unseen_warn_of_cache(const struct action *action)
{
	uint64_t left = caches_of_targets(action).longest;

	if (left)
		action_warn(action,
			    "hw_counters/ is cached since its last read, and shows this only after "
			    "`advance %" PRIu64 "ms`; a lifespan of 0 caches nothing",
			    howmany(left, NS_PER_MS));
}

/* The rule that keeps a reader from the real content of the file at @path, which is cut up. */
static const struct file_rule *covering_rule(const struct adapter *adapter, char *path)
{
	const struct file_rule *rule = file_rules_find(adapter, path);
	char *slash;

	if (rule && rule->effect != FILE_NO_NEWLINE && rule->effect != FILE_DIRECTORY)
		return rule;
	while ((slash = strrchr(path, '/'))) {
		*slash = '\0';
		rule = file_rules_find(adapter, path);
		if (rule && rule->effect == FILE_ABSENT)
			return rule;
	}
	return NULL;
}

/* The file is @directory and @name below the target. */
static void warn_of_file(const struct action *action, const struct target *target,
			 const char *directory, const char *name)
{
	const struct file_rule *rule;
	char path[PATH_MAX];
	int len = 0;

	if (target->port)
		len = snprintf(path, sizeof(path), "ports/%u/", target->port->number);
	snprintf(path + len, sizeof(path) - len, "%s%s", directory, name);
	rule = covering_rule(target->adapter, path);
	if (rule)
		action_warn(action,
			    "sysfs does not show this while there is a file rule for '%.200s'; "
			    "`file %s '%.200s' off` drops it",
			    rule->pattern,
			    container_of(rule, struct held_rule, rule)->adapter->name,
			    rule->pattern);
}

static void warn_of_carrier(const struct action *action, const struct target *target)
{
	const struct target device = { .adapter = target->adapter };
	char directory[PATH_MAX];

	if (!hw_port_owns_netdev(target->port))
		return;
	snprintf(directory, sizeof(directory), "device/net/%s/",
		 target->port->netdev->config->name);
	warn_of_file(action, &device, directory, "operstate");
	warn_of_file(action, &device, directory, "carrier");
}

void unseen_warn_of_rule(const struct action *action, const struct target *target, const char *key)
{
	const char *pci_key = after_prefix(key, "pci/");

	if (!action_may_warn(action) || !file_rules_exist(target->adapter))
		return;
	if (pci_key)
		warn_of_file(action, target, "device/", pci_key);
	else if (same(key, "lifespan"))
		warn_of_file(action, target, "hw_counters/", key);
	else if (same(key, "width") || same(key, "speed"))
		warn_of_file(action, target, "", "rate");
	else
		warn_of_file(action, target, "", key);
	if (same(key, "state"))
		warn_of_carrier(action, target);
}

/* @trigger may be NULL. */
static bool needs_reads(const struct trigger *trigger, bool is_delay)
{
	if (!trigger || trigger_is_spent(trigger))
		return false;
	return is_delay || window_is_limited(trigger->record->window);
}

static const struct trigger *operation_that_needs_reads(const struct faults *faults, uint32_t port)
{
	for (enum operation operation = 0; operation < FAULTY_OPERATIONS; operation++) {
		const struct fault *fault = faults_find(faults, port, operation);

		if (!fault || !operation_table[operation].behind_files)
			continue;
		if (needs_reads(fault->delay_trigger, true))
			return fault->delay_trigger;
		if (needs_reads(fault->error_trigger, false))
			return fault->error_trigger;
	}
	return NULL;
}

static const struct trigger *fault_that_needs_reads(const struct adapter *adapter)
{
	const struct trigger *found = operation_that_needs_reads(adapter->faults, 0);

	each_port(port, adapter)
		found = found ?: operation_that_needs_reads(adapter->faults, port->number);
	if (found)
		return found;
	each_file_rule(held, adapter)
		if (needs_reads(held->trigger, held->rule.effect == FILE_DELAY))
			return held->trigger;
	if (adapter->faults && needs_reads(adapter->faults->unplug_trigger, false))
		return adapter->faults->unplug_trigger;
	return NULL;
}

const char *unseen_in_plain_files(const struct world *world)
{
	vec_each(adapter, &world->adapters) {
		const struct trigger *trigger = fault_that_needs_reads(*adapter);

		if (trigger)
			return trigger->record->action;
	}
	return NULL;
}
