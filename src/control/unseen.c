/* Finding the caches and the file rules that keep an action from showing in files. */
#include "control/unseen.h"

#include <limits.h>
#include <stdio.h>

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

void unseen_warn_of_rule(const struct action *action, const struct target *target,
			 const char *format, ...)
{
	const struct file_rule *rule;
	char path[PATH_MAX];
	va_list args;
	int len = 0;

	if (!action_may_warn(action) || !file_rules_exist(target->adapter))
		return;
	if (target->port)
		len = snprintf(path, sizeof(path), "ports/%u/", target->port->number);
	va_start(args, format);
	vsnprintf(path + len, sizeof(path) - len, format, args);
	va_end(args);
	rule = covering_rule(target->adapter, path);
	if (rule)
		action_warn(action,
			    "sysfs does not show this while there is a file rule for '%.200s'; "
			    "`file "
			    "%s '%.200s' off` drops it",
			    rule->pattern,
			    container_of(rule, struct held_rule, rule)->adapter->name,
			    rule->pattern);
}

void unseen_warn_of_link_rules(const struct action *action, const struct target *target)
{
	const struct target device = { .adapter = target->adapter };
	const char *netdev;

	unseen_warn_of_rule(action, target, "state");
	unseen_warn_of_rule(action, target, "phys_state");
	if (!hw_port_owns_netdev(target->port))
		return;
	netdev = target->port->netdev->config->name;
	unseen_warn_of_rule(action, &device, "device/net/%s/operstate", netdev);
	unseen_warn_of_rule(action, &device, "device/net/%s/carrier", netdev);
}
