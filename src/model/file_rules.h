/*
 * File rules: text, an error or absence in place of what a device's file would show. A rule without
 * '*' also adds its file, and the directories on the way, where the device has none.
 */
#ifndef MODEL_FILE_RULES_H
#define MODEL_FILE_RULES_H

#include "base/map.h"
#include "base/vec.h"
#include "model/config.h"

#define ADDED_PATHS_MAX 65535 /* the files and directories that rules have added to one device */

struct adapter;

struct file_rules {
	VEC(struct file_rule) all; /* a later rule wins; each owns its strings */
	/* This list only grows, so a position in it always stands for the same file. */
	VEC(char *) added_paths;
	struct map added_by_hash; /* the same strings */
};

/* Gives a new adapter the rules of its description. */
int file_rules_load(struct adapter *adapter, struct rdmasim_error *err);
void file_rules_free(struct file_rules *rules);

/*
 * Makes room for @rule, so that file_rules_set() cannot fail, and copies it with its strings. The
 * copy is for file_rules_set() or for file_rule_free().
 */
int file_rules_prepare(struct adapter *adapter, const struct file_rule *rule,
		       struct file_rule *copy, struct rdmasim_error *err);
void file_rule_free(struct file_rule *rule);

/* Moves a prepared rule into the adapter. It replaces any rule with the same pattern. */
void file_rules_set(struct adapter *adapter, struct file_rule *prepared);

/*
 * Whether @pattern selects @rule for dropping. It does if it matches the rule's pattern. If it ends
 * in '*', it also does if it matches a directory on the way there.
 */
bool file_rule_is_selected(const struct file_rule *rule, const char *pattern);

/* Drops the rules that @pattern selects. */
void file_rules_drop(struct adapter *adapter, const char *pattern);

/* The rule that decides about exactly this path, or NULL. */
const struct file_rule *file_rules_find(const struct file_rules *rules, const char *path);

/* S_IFREG if a rule adds @path as a file, S_IFDIR if as a directory, and otherwise 0. */
mode_t file_rules_added_type(const struct file_rules *rules, const char *path);

#endif
