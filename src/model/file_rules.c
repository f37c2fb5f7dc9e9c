/* An adapter's file rules: holding them in their layers, setting and dropping them. */
#include "model/file_rules.h"

#include <limits.h>

#include "base/glob.h"
#include "model/adapter.h"
#include "model/file_rules_parts.h"
#include "model/pci.h"
#include "model/spot.h"

#define SCANNED_RULES_MAX 64 /* an `off` that would have to try more rules uses an index */
#define ANNOUNCED_RULES_MAX 64 /* an `off` that drops more is a change of the whole adapter */

/* A pattern has at most one rule in each layer. */
enum layer {
	LAYER_DESCRIBED,
	LAYER_ACTIONS,
	LAYER_LIMITED_ACTIONS,
	LAYER_DELAYS,
	LAYER_LIMITED_DELAYS,
};

static enum layer layer_for_action(const struct file_rule *rule, bool is_limited)
{
	if (rule->effect == FILE_DELAY)
		return is_limited ? LAYER_LIMITED_DELAYS : LAYER_DELAYS;
	return is_limited ? LAYER_LIMITED_ACTIONS : LAYER_ACTIONS;
}

static enum layer layer_of(const struct held_rule *held)
{
	if (!is_of_action(held))
		return LAYER_DESCRIBED;
	return layer_for_action(&held->rule, held->rule.is_limited);
}

/* The position in rules->sorted of the first pattern that is not before @len bytes of @text. */
static size_t first_from(const struct file_rules *rules, const char *text, size_t len)
{
	return vec_lower_bound(&rules->sorted, strncmp((*it)->rule.pattern, text, len), 0);
}

/* The position after the last pattern that starts with @len bytes of @text. */
static size_t first_after(const struct file_rules *rules, const char *text, size_t len)
{
	return vec_lower_bound(&rules->sorted, strncmp((*it)->rule.pattern, text, len) > 0, true);
}

/* The rule in force with exactly this pattern in one layer, or NULL. */
static struct held_rule *rule_with_pattern(const struct file_rules *rules, const char *pattern,
					   enum layer layer)
{
	size_t size = strlen(pattern) + 1;
	size_t end = first_after(rules, pattern, size);

	for (size_t i = first_from(rules, pattern, size); i < end; i++) {
		struct held_rule *held = rules->sorted.items[i];

		if (held->serial && layer_of(held) == layer)
			return held;
	}
	return NULL;
}

static void update_shadow(const struct file_rules *rules, const char *pattern)
{
	struct held_rule *described = rule_with_pattern(rules, pattern, LAYER_DESCRIBED);

	if (described)
		described->shadowed = rule_with_pattern(rules, pattern, LAYER_ACTIONS) != NULL;
}

/* At the limit, a rule may still replace or cover one with the same pattern. */
static bool has_room_for(const struct file_rules *rules, const struct file_rule *rule)
{
	if (rules->sorted.len < FILE_RULES_MAX)
		return true;
	if (rule_with_pattern(rules, rule->pattern, layer_for_action(rule, false)) ||
	    rule_with_pattern(rules, rule->pattern, layer_for_action(rule, true)))
		return true;
	return rule->effect != FILE_DELAY &&
		rule_with_pattern(rules, rule->pattern, LAYER_DESCRIBED);
}

static int hold(struct held_rule *held)
{
	struct file_rules *rules = &held->adapter->file_rules;
	const char *pattern = held->rule.pattern;
	int ret = 0;

	if (!has_room_for(rules, &held->rule))
		return -ENOSPC;
	if (vec_reserve(&rules->sorted, 1) < 0 ||
	    glob_set_add(&rules->by_pattern, &held->entry) < 0)
		return -ENOMEM;
	if (file_rule_adds(&held->rule))
		ret = added_paths_use(held->adapter, &held->rule);
	if (ret < 0) {
		glob_set_remove(&rules->by_pattern, &held->entry);
		return ret;
	}
	if (held->rule.effect == FILE_ABSENT)
		rules->absent_count++;
	if (held->rule.effect == FILE_DELAY)
		rules->delay_count++;
	return vec_insert(&rules->sorted, first_after(rules, pattern, strlen(pattern) + 1), held);
}

int file_rules_prepare(struct adapter *adapter, const struct file_rule *rule,
		       struct held_rule **prepared, struct rdmasim_error *err)
{
	size_t pattern_size = strlen(rule->pattern) + 1;
	AUTO(free) struct held_rule *held = malloc(sizeof(*held) + pattern_size + rule->len);
	int ret;

	if (!held)
		return error_no_memory(err);
	*held = (struct held_rule){ .rule = *rule, .adapter = adapter };
	held->rule.pattern = memcpy(held->strings, rule->pattern, pattern_size);
	held->rule.data = held->strings + pattern_size;
	held->entry.pattern = held->rule.pattern;
	if (rule->len)
		memcpy(held->strings + pattern_size, rule->data, rule->len);

	ret = hold(held);
	if (ret == -ENOSPC)
		return error_set(err, ret,
				 "a device is limited to %d file rules, and to %d added files and "
				 "directories",
				 FILE_RULES_MAX, ADDED_PATHS_MAX);
	if (ret < 0)
		return error_no_memory(err);
	*prepared = TAKE(held);
	return 0;
}

void file_rule_free(struct held_rule *held)
{
	struct file_rules *rules = &held->adapter->file_rules;
	size_t position = first_from(rules, held->rule.pattern, strlen(held->rule.pattern) + 1);

	while (rules->sorted.items[position] != held)
		position++;
	vec_remove(&rules->sorted, position);
	if (held->rule.effect == FILE_ABSENT)
		rules->absent_count--;
	if (held->rule.effect == FILE_DELAY)
		rules->delay_count--;
	update_shadow(rules, held->rule.pattern);
	if (held->serial) {
		list_remove(&rules->all, held, in_order);
		text_index_remove(&rules->by_parts, held->rule.pattern, held->serial, held);
	}
	if (file_rule_adds(&held->rule))
		added_paths_release(held->adapter, &held->rule);
	glob_set_remove(&rules->by_pattern, &held->entry);
	trigger_drop(held->trigger);
	free(held);
}

static void replace_in_layer(const struct held_rule *held, enum layer layer)
{
	struct held_rule *replaced =
		rule_with_pattern(&held->adapter->file_rules, held->rule.pattern, layer);

	if (replaced)
		file_rule_free(replaced);
}

static void put_into_force(struct held_rule *held)
{
	struct adapter *adapter = held->adapter;

	replace_in_layer(held, layer_of(held));
	if (is_of_action(held))
		replace_in_layer(held, layer_for_action(&held->rule, true));
	if (adapter->function)
		held->serial = ++adapter->function->last_rule_serial;
	else
		held->serial = ++adapter->file_rules.last_serial;
	list_append(&adapter->file_rules.all, held, in_order);
	text_index_add(&adapter->file_rules.by_parts, held->rule.pattern, held->serial, held);
	update_shadow(&adapter->file_rules, held->rule.pattern);
}

/* Whether the rule may meet the rules of other adapters, or the links to virtual functions. */
static bool may_reach_others(const struct held_rule *held)
{
	const struct adapter *adapter = held->adapter;
	const struct pci_function *function = adapter->function;
	const char *pattern = held->rule.pattern;
	const char *rest = strchr(pattern, '/');
	char first_step[NAME_MAX + 1];

	if (!function || !rest)
		return false;
	copy_string(first_step, MIN((size_t)(rest - pattern) + 1, sizeof(first_step)), pattern);
	if (!glob_matches(first_step, "device"))
		return false;
	if (!adapter->dev || function->adapters != adapter || adapter->next_on_function)
		return true;
	return function->virtfn_count && !strchr(rest + 1, '/');
}

/* Where it shows that @held comes, goes, or stops deciding. NULL stands for the whole adapter. */
static struct spot *spot_of(const struct held_rule *held)
{
	if (may_reach_others(held))
		return NULL;
	return spot_new(held->adapter, held->rule.pattern);
}

/* Takes @spot. */
static void announce(const struct adapter *adapter, struct spot *spot)
{
	world_emit(adapter->world,
		   &(struct change){ .kind = CHANGE_LAYOUT, .adapter = adapter, .spot = spot });
	free(spot);
}

void file_rule_announce(const struct held_rule *held)
{
	announce(held->adapter, spot_of(held));
}

void file_rules_set(struct held_rule *prepared)
{
	/* The spot must know the paths that the replaced rule has added, which may now go. */
	struct spot *spot = spot_of(prepared);

	put_into_force(prepared);
	announce(prepared->adapter, spot);
}

static void drop_and_announce(struct held_rule *held)
{
	const struct adapter *adapter = held->adapter;
	struct spot *spot = spot_of(held);

	file_rule_free(held);
	announce(adapter, spot);
}

int file_rules_load(struct adapter *adapter, struct rdmasim_error *err)
{
	for (uint32_t i = 0; i < adapter->config->file_count; i++) {
		struct held_rule *held;
		int ret = file_rules_prepare(adapter, &adapter->config->files[i], &held, err);

		if (ret < 0)
			return ret;
		put_into_force(held);
	}
	return 0;
}

void file_rules_free(struct file_rules *rules)
{
	struct held_rule *next;

	text_index_free(&rules->by_parts);
	text_index_free(&rules->added_by_parts);
	for (struct held_rule *held = rules->all.first; held; held = next) {
		next = held->in_order.next;
		file_rule_free(held);
	}
	vec_free(&rules->sorted);
	glob_set_free(&rules->by_pattern);
	glob_set_free(&rules->added_by_path);
	map_free(&rules->added_by_number);
}

/* Of the description's rules, only those for a path that the model has lack a place. */
bool file_rule_is_permanent(const struct file_rule *rule)
{
	return !is_of_action(container_of(rule, struct held_rule, rule)) && !rule->place.file &&
		rule->effect == FILE_TEXT;
}

static bool is_selected(const struct held_rule *held, const char *pattern)
{
	char directory[PATH_MAX];
	char *slash;

	if (file_rule_is_permanent(&held->rule))
		return false;
	if (glob_matches(pattern, held->rule.pattern))
		return true;
	if (pattern[strlen(pattern) - 1] != '*')
		return false;
	copy_string(directory, sizeof(directory), held->rule.pattern);
	while ((slash = strrchr(directory, '/'))) {
		*slash = '\0';
		if (glob_matches(pattern, directory))
			return true;
	}
	return false;
}

/* How many bytes a selected rule's pattern shares with @pattern. Without '*', the NUL counts. */
static size_t literal_length(const char *pattern)
{
	size_t len = strcspn(pattern, "*");

	return pattern[len] ? len : len + 1;
}

/* The rules that may have all the literal parts of @pattern, or NULL if that is not known. */
static const struct id_table *rules_with_parts(struct file_rules *rules, const char *pattern)
{
	if (!rules->by_parts.is_kept && text_index_helps(pattern, PATTERN_GLOB)) {
		rules->by_parts.is_kept = true;
		list_each(held, &rules->all, in_order)
			text_index_add(&rules->by_parts, held->rule.pattern, held->serial, held);
	}
	return text_index_search(&rules->by_parts, pattern, PATTERN_GLOB);
}

static void list_if_selected(struct held_rule **list, struct held_rule *held, const char *pattern)
{
	if (held == *list || !is_selected(held, pattern))
		return;
	held->next_selected = *list;
	*list = held;
}

/* Returns the first of the rules that @pattern selects, in any layer; or NULL. */
static struct held_rule *list_selected(struct file_rules *rules, const char *pattern)
{
	size_t len = literal_length(pattern);
	size_t first = first_from(rules, pattern, len), end = first_after(rules, pattern, len);
	const struct id_table *candidates = NULL;
	struct held_rule *list = NULL;

	if (end - first > SCANNED_RULES_MAX)
		candidates = rules_with_parts(rules, pattern);
	if (candidates && candidates->len < end - first) {
		id_table_each(struct held_rule, held, candidates)
			list_if_selected(&list, held, pattern);
	} else {
		for (size_t i = first; i < end; i++)
			list_if_selected(&list, rules->sorted.items[i], pattern);
	}
	return list;
}

bool file_rules_any_selected(struct adapter *adapter, const char *pattern)
{
	return list_selected(&adapter->file_rules, pattern) != NULL;
}

void file_rules_drop_selected(struct adapter *adapter, const char *pattern)
{
	struct held_rule *list = list_selected(&adapter->file_rules, pattern);
	bool of_action = false;
	size_t count = 0;

	for (const struct held_rule *held = list; held; held = held->next_selected) {
		of_action = of_action || is_of_action(held);
		count++;
	}
	for (struct held_rule *held = list, *next; held; held = next) {
		next = held->next_selected;
		if (is_of_action(held) != of_action)
			continue;
		hits_lift_described(&adapter->world->hits, &held->rule);
		if (count <= ANNOUNCED_RULES_MAX)
			drop_and_announce(held);
		else
			file_rule_free(held);
	}
	if (count > ANNOUNCED_RULES_MAX)
		world_emit(adapter->world, LAYOUT_CHANGED_OF(adapter));
}

void file_rules_drop_delays(struct adapter *adapter, const char *pattern)
{
	struct file_rules *rules = &adapter->file_rules;
	struct held_rule *list = rules->delay_count ? list_selected(rules, pattern) : NULL;

	for (struct held_rule *held = list, *next; held; held = next) {
		next = held->next_selected;
		if (is_delay(held))
			file_rule_free(held);
	}
	world_emit(adapter->world, VALUES_CHANGED_OF(adapter));
}

bool file_rules_hold_described(const struct adapter *adapter, const char *pattern)
{
	return rule_with_pattern(&adapter->file_rules, pattern, LAYER_DESCRIBED) != NULL;
}

const char *file_effect_name(enum file_effect effect)
{
	static const char *const names[] = {
		[FILE_TEXT] = "text",
		[FILE_ERROR] = "error",
		[FILE_ABSENT] = "absent",
		[FILE_DIRECTORY] = "directory",
		[FILE_NO_NEWLINE] = "no-newline",
		[FILE_DELAY] = "delay",
	};

	return names[effect];
}
