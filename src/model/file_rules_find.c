/* Which file rule decides about a path, and the counting of its uses. */
#include "model/adapter.h"
#include "model/file_rules_parts.h"
#include "model/pci.h"

/* A search for the highest of the rules that match a text. */
struct rule_search {
	struct glob_visitor visitor;
	bool (*admits)(const struct held_rule *held);
	const struct held_rule *ceiling; /* only lower rules are admitted; or NULL */
	struct held_rule *winner;
};

const struct adapter *file_rules_next_holder(const struct adapter *adapter, const char *path,
					     const struct adapter *previous)
{
	bool of_function = same(path, "device") || after_prefix(path, "device/");

	if (!of_function || !adapter->function || !adapter->plugged)
		return previous ? NULL : adapter;
	return previous ? previous->next_on_function : adapter->function->adapters;
}

bool file_rules_exist(const struct adapter *adapter)
{
	each_rule_holder(holder, adapter, "device")
		if (holder->file_rules.sorted.len)
			return true;
	return false;
}

bool file_rules_may_hide(const struct adapter *adapter)
{
	each_rule_holder(holder, adapter, "device")
		if (holder->file_rules.absent_count)
			return true;
	return false;
}

static bool outranks(const struct held_rule *held, const struct held_rule *other)
{
	if (is_of_action(held) != is_of_action(other))
		return is_of_action(held);
	return held->serial > other->serial;
}

static void keep_winner(struct glob_visitor *visitor, struct glob_entry *entry)
{
	struct rule_search *search = container_of(visitor, struct rule_search, visitor);
	struct held_rule *held = container_of(entry, struct held_rule, entry);

	if (!held->serial || !search->admits(held))
		return;
	if (search->ceiling && !outranks(search->ceiling, held))
		return;
	if (!search->winner || outranks(held, search->winner))
		search->winner = held;
}

/* The highest rule for @path that @admits takes, and that is below @ceiling if there is one. */
static struct held_rule *find_below(const struct adapter *adapter, const char *path,
				    bool (*admits)(const struct held_rule *held),
				    const struct held_rule *ceiling)
{
	struct rule_search search = { .visitor.visit = keep_winner,
				      .admits = admits,
				      .ceiling = ceiling };

	/* The link `device` is each adapter's own. */
	if (same(path, "device")) {
		glob_set_match(&adapter->file_rules.by_pattern, path, &search.visitor);
	} else {
		each_rule_holder(holder, adapter, path)
			glob_set_match(&holder->file_rules.by_pattern, path, &search.visitor);
	}
	return search.winner;
}

static bool is_described(const struct held_rule *held)
{
	return !is_of_action(held);
}

static bool is_no_delay(const struct held_rule *held)
{
	return !is_delay(held);
}

/* A file goes only at the first hit, so that the reader who last found it can still read it. */
static bool is_coming_absence(const struct held_rule *held)
{
	return held->rule.effect == FILE_ABSENT && held->rule.starts_later &&
		!trigger_has_fired(held->trigger);
}

static bool decides_now(const struct held_rule *held)
{
	if (is_delay(held) || is_coming_absence(held))
		return false;
	return !held->rule.is_limited || trigger_is_due(held->trigger);
}

const struct file_rule *file_rules_find(const struct adapter *adapter, const char *path)
{
	const struct held_rule *held = find_below(adapter, path, decides_now, NULL);

	return held ? &held->rule : NULL;
}

static bool is_unspent(const struct held_rule *held)
{
	return !held->trigger || !trigger_is_spent(held->trigger);
}

const struct file_rule *file_rules_find_any(const struct adapter *adapter, const char *path)
{
	const struct held_rule *held = find_below(adapter, path, is_unspent, NULL);

	return held ? &held->rule : NULL;
}

const struct file_rule *file_rules_find_described(const struct adapter *adapter, const char *path)
{
	const struct held_rule *held = find_below(adapter, path, is_described, NULL);

	return held ? &held->rule : NULL;
}

bool file_rule_use(const struct file_rule *rule, const struct rule_use *use)
{
	const struct held_rule *held = container_of(rule, struct held_rule, rule);
	struct world *world = held->adapter->world;
	bool decided = decides_now(held);
	bool is_hit;

	if (!call_is_recorded(use->call))
		return decided;
	if (!is_of_action(held)) {
		hits_add_described(&world->hits, rule);
		return true;
	}
	if (use->walk)
		is_hit = trigger_use_in_walk(held->trigger, use->walk);
	else
		is_hit = trigger_use(held->trigger, use->call);
	/* Any rule that stops deciding may uncover one that makes the file absent. */
	if (decides_now(held) != decided && file_rules_may_hide(held->adapter))
		file_rule_announce(held);
	return is_hit;
}

const struct file_rule *file_rules_use(const struct adapter *adapter, const char *path,
				       const struct rule_use *use)
{
	const struct held_rule *held = NULL;

	while ((held = find_below(adapter, path, is_no_delay, held))) {
		const struct file_rule *rule = &held->rule;

		if (use->concerns(use, rule) ? file_rule_use(rule, use) : decides_now(held))
			return rule;
	}
	return NULL;
}

bool file_rules_use_coming_absence(const struct adapter *adapter, const char *path,
				   struct call *call, uint64_t triggers_met)
{
	const struct held_rule *held = NULL;

	while ((held = find_below(adapter, path, is_coming_absence, held)))
		if (held->trigger->serial > triggers_met &&
		    file_rule_use(&held->rule, &(struct rule_use){ .call = call }))
			return true;
	return false;
}

static bool may_be_slow(const struct adapter *adapter, const char *path)
{
	each_rule_holder(holder, adapter, path)
		if (holder->file_rules.delay_count)
			return true;
	return false;
}

uint64_t file_rules_use_delay(const struct adapter *adapter, const char *path, struct call *call)
{
	const struct held_rule *held = NULL;

	if (!may_be_slow(adapter, path))
		return 0;
	while ((held = find_below(adapter, path, is_delay, held)))
		if (trigger_use(held->trigger, call))
			return held->rule.delay;
	return 0;
}

/* A text or an error may stand above an absence, so that the name goes with its last hit. */
static bool counts_lookups(const struct held_rule *held)
{
	return !is_delay(held) && held->rule.is_limited && is_unspent(held);
}

static bool is_absence(const struct held_rule *held)
{
	return held->rule.effect == FILE_ABSENT;
}

bool file_rules_count_lookups(const struct adapter *adapter, const char *path)
{
	return find_below(adapter, path, counts_lookups, NULL) &&
		find_below(adapter, path, is_absence, NULL);
}
