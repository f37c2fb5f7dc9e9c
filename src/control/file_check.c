/*
 * Warnings about the file rules that came before their device did: those of the host file, and
 * those given to an unplugged adapter. Such a rule is kept, even if it cannot fire.
 */
#include "control/action.h"
#include "control/file_match.h"

#define WARNINGS_MAX 20

/* A failing file that has a mode was added on purpose. */
static bool is_doubtful(const struct file_rule *rule, const struct file_match *match)
{
	if (match->verdict == FILE_IS_ADDED)
		return rule->effect == FILE_ERROR && !rule->mode;
	return match->verdict != FILE_REACHED || match->looks_empty;
}

/* Returns whether it has written a @warning. */
static bool check_rule(const struct control *control, const struct held_rule *held, size_t *visited,
		       struct rdmasim_error *warning)
{
	struct file_match match;

	if (*visited > FILE_ENTRIES_SEARCHED_MAX && strchr(held->rule.pattern, '*'))
		return false;
	file_match(control, held->adapter, &held->rule, true, &match);
	*visited += match.visited;
	if (!is_doubtful(&held->rule, &match))
		return false;
	file_match_explain(control, held->adapter, &held->rule, &match, NULL, warning);
	return true;
}

void control_check_host_file(const struct control *control)
{
	struct world *world = &control->host->world;
	const struct file_rule *checked_files = NULL;
	unsigned int warnings = 0;
	size_t visited = 0;

	vec_each(each, &world->adapters) {
		const struct adapter *adapter = *each;

		/* The devices of an entry with a `count` share its rules. */
		if (!world->warn || !adapter->dev ||
		    (adapter->config->files == checked_files && !adapter->parent))
			continue;
		checked_files = adapter->config->files;
		each_file_rule(held, adapter) {
			struct rdmasim_error warning;

			if (!held->rule.place.file ||
			    !check_rule(control, held, &visited, &warning))
				continue;
			error_prepend(&warning, "%s", adapter->name);
			error_prepend_place(&warning, held->rule.place);
			world_warn(world, "%s", warning.message);
			if (++warnings == WARNINGS_MAX) {
				world_warn(world, "no more warnings about file rules are given");
				return;
			}
		}
	}
}

void action_check_waiting_rules(const struct action *action, struct adapter *adapter)
{
	size_t visited = 0;

	each_file_rule(held, adapter) {
		struct rdmasim_error warning;

		if (held->unchecked && action_may_warn(action) &&
		    check_rule(action->control, held, &visited, &warning))
			action_warn(action, "%s", warning.message);
		held->unchecked = false;
	}
}
