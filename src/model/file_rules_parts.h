/* What the files that implement model/file_rules.h share. */
#ifndef MODEL_FILE_RULES_PARTS_H
#define MODEL_FILE_RULES_PARTS_H

#include "model/file_rules.h"

static inline bool is_of_action(const struct held_rule *held)
{
	return held->trigger != NULL;
}

static inline bool is_delay(const struct held_rule *held)
{
	return held->rule.effect == FILE_DELAY;
}

/* Tells the views that @held has begun or ceased to decide. */
void file_rule_announce(const struct held_rule *held);

/* These give one more user to the rule's path and to each directory on the way, or take one. */
int added_paths_use(struct adapter *adapter, const struct file_rule *rule);
void added_paths_release(struct adapter *adapter, const struct file_rule *rule);

#endif
