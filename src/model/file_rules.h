/*
 * File rules: text, an error or absence in place of what a device's file would show. A rule without
 * '*' also adds its file, and the directories on the way, where the device has none.
 *
 * A path below `device/` belongs to the PCI function, so the rules of all the function's plugged
 * adapters apply to it. Of the rules that match a path, the one that was set last decides.
 *
 * The rules of actions are a layer above those of the description. They come first, and never
 * replace one of the description's, so its file is back when they are dropped. Delays are a third
 * layer, which decides only how long a reader waits. A rule with `after=` or `times=` is passed
 * over while it is not due, and so it replaces only another such rule.
 */
#ifndef MODEL_FILE_RULES_H
#define MODEL_FILE_RULES_H

#include "base/glob_set.h"
#include "base/list.h"
#include "base/text_index.h"
#include "base/vec.h"
#include "model/hits.h"

/* The files and directories that rules add to one device at a time. */
#define ADDED_PATHS_MAX 65535
#define ADDED_NUMBER_BITS 26

struct adapter;

/* A rule as an adapter holds it. */
struct held_rule {
	struct file_rule rule;
	struct adapter *adapter;
	struct trigger *trigger; /* an action sets this once the rule is prepared; otherwise NULL */
	uint64_t serial; /* a later rule has a higher one; 0 while it is only prepared */
	bool shadowed; /* an action's rule has the same pattern */
	bool unchecked; /* an action gave it while there was no device to check it against */
	struct glob_entry entry;
	LIST_LINKS(struct held_rule) in_order;
	struct held_rule *next_selected; /* while an `off` is at work */
	char strings[]; /* the pattern, and then the data */
};

LIST(added_list, struct added_path);

/* A path that rules add, unless the device has it. It goes with the last rule that needs it. */
struct added_path {
	struct adapter *adapter;
	uint32_t number; /* no other path of the adapter has had it lately */
	uint32_t file_users, directory_users; /* how many rules need it as each */
	struct added_path *parent; /* NULL if it is directly in the device's directory */
	struct added_list children;
	LIST_LINKS(struct added_path) siblings;
	struct glob_entry entry;
	char path[];
};

struct file_rules {
	LIST(, struct held_rule) all; /* oldest first, without those that are only prepared */
	struct glob_set by_pattern;
	VEC(struct held_rule *) sorted; /* by their patterns, with those that are only prepared */
	struct text_index by_parts; /* those in force, once an `off` has had to search many */
	uint32_t absent_count; /* how many of those make something absent */
	uint32_t delay_count; /* and how many make something slow */
	uint64_t last_serial; /* an adapter on a PCI function uses the function's instead */

	struct added_list top; /* the added paths that have no parent */
	struct glob_set added_by_path;
	struct map added_by_number;
	struct text_index added_by_parts; /* once a pattern has had to search many */
	uint32_t last_number;
};

/* Declares @held as each rule in force, oldest first, but for those that are shadowed. */
#define each_file_rule(held, adapter)                                                           \
	for (struct held_rule *held = file_rule_skip_shadowed((adapter)->file_rules.all.first); \
	     held; held = file_rule_skip_shadowed(held->in_order.next))

static inline struct held_rule *file_rule_skip_shadowed(struct held_rule *held)
{
	while (held && held->shadowed)
		held = held->in_order.next;
	return held;
}

/* Gives a new adapter the rules of its description. */
int file_rules_load(struct adapter *adapter, struct rdmasim_error *err);
void file_rules_free(struct file_rules *rules);

static inline bool file_rule_adds(const struct file_rule *rule)
{
	bool has_content = rule->effect == FILE_TEXT || rule->effect == FILE_ERROR ||
		rule->effect == FILE_DIRECTORY;

	return has_content && !rule->is_limited && !strchr(rule->pattern, '*');
}

/*
 * Copies @rule and makes room for it, so that file_rules_set() cannot fail. The copy must go to
 * file_rules_set() or to file_rule_free() before the host serves another request.
 */
int file_rules_prepare(struct adapter *adapter, const struct file_rule *rule,
		       struct held_rule **prepared, struct rdmasim_error *err);
void file_rule_free(struct held_rule *held);

/* Puts a prepared rule into force. It replaces the rule with the same pattern in its layer. */
void file_rules_set(struct held_rule *prepared);

/*
 * @pattern selects a rule if it matches the rule's pattern. If it ends in '*', it also does if it
 * matches a directory on the way there. The description's rules are dropped only if no action's
 * rule is selected, and a permanent rule is never selected.
 */
bool file_rules_any_selected(struct adapter *adapter, const char *pattern);
void file_rules_drop_selected(struct adapter *adapter, const char *pattern);

/* Drops only the delays that @pattern selects. */
void file_rules_drop_delays(struct adapter *adapter, const char *pattern);

/* Whether @rule, which an adapter holds, gives the content of a file that its model has. */
bool file_rule_is_permanent(const struct file_rule *rule);

/* Whether any rule could apply to a file of @adapter, or of its PCI function. */
bool file_rules_exist(const struct adapter *adapter);

/* The rule that decides about exactly this path, or NULL. */
const struct file_rule *file_rules_find(const struct adapter *adapter, const char *path);

/* The highest rule that matches this path, be it a delay or not yet due; or NULL. */
const struct file_rule *file_rules_find_any(const struct adapter *adapter, const char *path);

/* A program's request for a path. */
struct rule_use {
	struct call *call;
	uint64_t walk; /* as in trigger_use_in_walk(), for a pass over a directory; otherwise 0 */
	/* Whether @rule would change the answer. */
	bool (*concerns)(const struct rule_use *use, const struct file_rule *rule);
};

/* As file_rules_find(), and counts the use for each rule that it concerns, down to the result. */
const struct file_rule *file_rules_use(const struct adapter *adapter, const char *path,
				       const struct rule_use *use);

/* Counts a read or a listing for the delays of @path. Returns how long it must wait, or 0. */
uint64_t file_rules_use_delay(const struct adapter *adapter, const char *path, struct call *call);

/* Counts a use of a @rule that a function here has found. Returns whether it is a hit. */
bool file_rule_use(const struct file_rule *rule, const struct rule_use *use);

/*
 * Counts a read of an open file for the `absent` rules of @path that are still letting uses pass,
 * but for those with one of the first @triggers_met triggers. Returns whether @path has now gone.
 */
bool file_rules_use_coming_absence(const struct adapter *adapter, const char *path,
				   struct call *call, uint64_t triggers_met);

/* Whether a rule that holds only at times could decide about a lookup of @path. */
bool file_rules_count_lookups(const struct adapter *adapter, const char *path);

/* The description's rule that would decide about this path if there were no actions, or NULL. */
const struct file_rule *file_rules_find_described(const struct adapter *adapter, const char *path);

/* Whether @adapter still holds its description's rule with exactly this pattern. */
bool file_rules_hold_described(const struct adapter *adapter, const char *pattern);

/* The word by which `status` shows @effect. */
const char *file_effect_name(enum file_effect effect);

/* Whether any rule could make a file of @adapter, or of its PCI function, absent. */
bool file_rules_may_hide(const struct adapter *adapter);

/* Where several adapters add @path, this gives the oldest adapter's. NULL if none adds it. */
const struct added_path *file_rules_added(const struct adapter *adapter, const char *path);

/* S_IFREG if rules add @path as a file, S_IFDIR if as a directory, and otherwise 0. */
mode_t file_rules_added_type(const struct adapter *adapter, const char *path);

/* The first path that @adapter's own rules add in @directory, which is "" for the device's. */
const struct added_path *file_rules_first_added_in(const struct adapter *adapter,
						   const char *directory);

/*
 * Searches the directory whose first added path is @first for names that match @pattern. The result
 * is as from text_index_search(), and may have paths of other directories too.
 */
const struct id_table *file_rules_search_added(const struct added_path *first, const char *pattern);

/*
 * Declares @holder as each adapter whose rules apply to @path, which is below @adapter. The path
 * "device" counts as the PCI function's directory here.
 */
#define each_rule_holder(holder, adapter_, path)                                                  \
	for (const struct adapter *holder = file_rules_next_holder(adapter_, path, NULL); holder; \
	     holder = file_rules_next_holder(adapter_, path, holder))

const struct adapter *file_rules_next_holder(const struct adapter *adapter, const char *path,
					     const struct adapter *previous);

#endif
