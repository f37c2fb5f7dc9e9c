/* The action `file`. A file rule belongs to the adapter, and so outlasts an unplug. */
#include <ctype.h>

#include "base/names.h"
#include "base/path.h"
#include "control/faults.h"
#include "control/file_match.h"

#define QUOTED_VALUE_MAX 64 /* in a message */
#define QUOTED_WORDS_MAX 5

enum file_form { FORM_TEXT, FORM_RAW, FORM_ERROR, FORM_ABSENT, FORM_DELAY, FORM_OFF };

/* The action's words, and what has been prepared for its targets. */
struct file_change {
	enum file_form form;
	size_t form_at; /* the position of its word among the args */
	struct use_window window;
	struct file_rule rule; /* its pattern depends on the target */
	struct text content;
	struct text pattern; /* for the target at hand */
	VEC(struct held_rule *) prepared; /* one for each target */
};

static void file_change_free_auto(struct file_change *change)
{
	vec_each(held, &change->prepared)
		file_rule_free(*held);
	text_free(&change->pattern);
	vec_free(&change->prepared);
	text_free(&change->content);
}

static bool is_option_with_number(const char *word)
{
	const char *value = window_is_option(word) ? strchr(word, '=') + 1 : "";

	return *value && strspn(value, "0123456789") == strlen(value);
}

/*
 * Where the content ends and the options begin. The first word is always content, and so is every
 * word if options came before `text` or `raw`.
 */
static size_t end_of_content(const struct action *action, const struct file_change *change)
{
	size_t end = action->arg_count;

	if (change->form_at > 1)
		return end;
	while (end > change->form_at + 2 && is_option_with_number(action->args[end - 1]))
		end--;
	return end;
}

static int parse_content(struct action *action, struct file_change *change)
{
	size_t end = end_of_content(action, change);

	if (window_parse(action, end, action->arg_count, &change->window) < 0)
		return -EINVAL;
	for (size_t i = change->form_at + 1; i < end; i++) {
		if (i > change->form_at + 1)
			text_put(&change->content, " ");
		text_put(&change->content, action->args[i]);
	}
	if (change->form == FORM_TEXT)
		text_put(&change->content, "\n");
	if (change->content.failed)
		return error_no_memory(action->err);
	if (change->content.len > FILE_SIZE_MAX)
		return error_set(action->err, -EINVAL,
				 "a file is larger than the limit of %d bytes", FILE_SIZE_MAX);
	change->rule.effect = FILE_TEXT;
	change->rule.data = text_string(&change->content);
	change->rule.len = change->content.len;
	return 0;
}

/* The values of the other forms are the args from @first up to @end. */
static int parse_values(struct action *action, struct file_change *change, size_t first, size_t end)
{
	const char *form = action->args[change->form_at];

	if (change->form == FORM_ERROR) {
		if (end != first + 1)
			return error_set(action->err, -EINVAL, "'%s' takes one errno, such as EIO",
					 form);
		if (action_check_static(action, "fail") < 0)
			return -EOPNOTSUPP;
		change->rule.effect = FILE_ERROR;
		return parse_errno(action->args[first], &change->rule.error, action->err);
	}
	if (change->form == FORM_DELAY) {
		int ret = action_parse_delay(action, first, end, &change->rule.delay);

		change->rule.effect = FILE_DELAY;
		if (ret == 0 && change->rule.delay)
			ret = action_check_static(action, "wait");
		return ret;
	}
	if (end != first)
		return error_set(action->err, -EINVAL, "'%s' takes nothing after it", form);
	change->rule.effect = FILE_ABSENT;
	return 0;
}

static bool is_off(const struct file_change *change)
{
	return change->form == FORM_OFF || (change->form == FORM_DELAY && !change->rule.delay);
}

static int parse_form(struct action *action, struct file_change *change)
{
	static const struct named forms[] = {
		{ "text", FORM_TEXT },
		{ "raw", FORM_RAW },
		{ "error", FORM_ERROR },
		{ "absent", FORM_ABSENT },
		{ "delay", FORM_DELAY },
		{ "off", FORM_OFF },
		{ 0 },
	};
	size_t first_option;
	uint32_t form;
	int ret;

	if (parse_named(action->args[change->form_at], forms, &form, action->err) < 0)
		return -EINVAL;
	change->form = form;
	if (form == FORM_TEXT || form == FORM_RAW)
		return parse_content(action, change);
	first_option = window_position(action, change->form_at + 1);
	ret = parse_values(action, change, change->form_at + 1, first_option);
	if (ret < 0)
		return ret;
	if (is_off(change) && (change->form_at > 1 || first_option < action->arg_count))
		return error_set(action->err, -EINVAL,
				 "'off' takes nothing after it, and no option");
	return window_parse(action, first_option, action->arg_count, &change->window);
}

static int parse_change(struct action *action, struct file_change *change)
{
	int ret;

	if (path_check_relative(action->args[0], action->err) < 0)
		return -EINVAL;
	change->form_at = 1;
	while (change->form_at < action->arg_count &&
	       window_is_option(action->args[change->form_at]))
		change->form_at++;
	if (change->form_at == action->arg_count)
		return action_usage_error(action);
	ret = window_parse(action, 1, change->form_at, &change->window);
	if (ret == 0)
		ret = parse_form(action, change);
	if (ret < 0)
		return ret;
	change->rule.is_limited = window_is_limited(change->window);
	change->rule.starts_later = change->window.after > 0;
	return change->rule.is_limited ? action_check_static(action, "count its reads") : 0;
}

/* Gives change->rule the pattern for @target. After the longest pattern, this cannot fail. */
static int aim(struct action *action, struct file_change *change, const struct target *target)
{
	text_truncate(&change->pattern, 0);
	if (target->port)
		text_printf(&change->pattern, "ports/%u/", target->port->number);
	if (text_put(&change->pattern, action->args[0]) < 0)
		return error_no_memory(action->err);
	change->rule.pattern = change->pattern.data;
	return 0;
}

/* Whether @word is short, and means the same to a shell and in a scenario without quotes. */
static bool is_plain_word(const char *word)
{
	size_t len = strlen(word);

	for (size_t i = 0; i < len; i++)
		if (!isalnum((unsigned char)word[i]) && !strchr("+,-./:=_", word[i]))
			return false;
	return len > 0 && len <= QUOTED_VALUE_MAX;
}

/* An action with a pattern gets no corrected action, since that would name only one file. */
static void explain(const struct action *action, const struct target *target,
		    const struct file_rule *rule, const struct file_match *match,
		    struct rdmasim_error *message)
{
	AUTO(text_free) struct text change = { 0 };
	bool has_pattern = action->has_wildcard || strchr(rule->pattern, '*');

	text_put(&change, action->args[1]);
	for (size_t i = 2; i < action->arg_count; i++) {
		if (i > QUOTED_WORDS_MAX || !is_plain_word(action->args[i])) {
			text_put(&change, " ...");
			break;
		}
		text_printf(&change, " %s", action->args[i]);
	}
	file_match_explain(action->control, target->adapter, rule, match,
			   has_pattern ? NULL : text_string(&change), message);
}

static int refuse(struct action *action, const struct target *target, const struct file_rule *rule,
		  const struct file_match *match)
{
	explain(action, target, rule, match, action->err);
	return match->verdict == FILE_OUT_OF_REACH ? -EISDIR : -ENOENT;
}

static void warn(struct action *action, const struct target *target, const struct file_rule *rule,
		 const struct file_match *match)
{
	struct rdmasim_error warning;

	if (!action_may_warn(action))
		return;
	explain(action, target, rule, match, &warning);
	action_warn(action, "%s", warning.message);
}

/* The rule fires on no target, and @target is the one that comes closest. */
static int report_miss(struct action *action, struct file_change *change,
		       const struct target *target)
{
	struct file_match match;

	action->blamed = target;
	aim(action, change, target);
	file_match(action->control, target->adapter, &change->rule, false, &match);
	if (!action->has_wildcard && !strchr(change->rule.pattern, '*'))
		return refuse(action, target, &change->rule, &match);
	warn(action, target, &change->rule, &match);
	return 0;
}

static bool is_worth_checking(const struct action *action)
{
	return !action->line->scheduled || !strchr(action->args[0], '*') ||
		action->control->searched_by_steps <= FILE_ENTRIES_SEARCHED_MAX;
}

/* A rule that is given with a pattern for its targets need not fire on each of them. */
static int check_rule(struct action *action, struct file_change *change)
{
	const struct target *missed = NULL;
	bool may_fire = false;

	each_target(target, action) {
		struct file_match match;

		if (!target->adapter->dev || !is_worth_checking(action)) {
			may_fire = true;
			continue;
		}
		if (aim(action, change, target) < 0)
			return -ENOMEM;
		file_match(action->control, target->adapter, &change->rule, false, &match);
		if (action->line->scheduled)
			action->control->searched_by_steps += match.visited;
		switch (match.verdict) {
		case FILE_OUT_OF_REACH:
			return refuse(action, target, &change->rule, &match);
		case FILE_OVERRULED:
			warn(action, target, &change->rule, &match);
			may_fire = true; /* once the other rule is dropped */
			break;
		case FILE_MATCHES_NOTHING:
			if (!action->has_wildcard)
				warn(action, target, &change->rule, &match);
			missed = missed ?: target;
			break;
		case FILE_IS_ADDED:
			if (change->rule.effect == FILE_ERROR || match.near_miss)
				warn(action, target, &change->rule, &match);
			may_fire = true;
			break;
		case FILE_REACHED:
			if (match.looks_empty)
				warn(action, target, &change->rule, &match);
			may_fire = true;
			break;
		}
	}
	if (may_fire || !missed)
		return 0;
	return report_miss(action, change, missed);
}

static int set_rule(struct action *action, struct file_change *change)
{
	AUTO(triggers_free) struct triggers triggers = { 0 };
	int ret = check_rule(action, change);

	if (ret == 0)
		ret = triggers_make(action, change->window, action->targets.len, &triggers);
	if (ret < 0)
		return ret;
	each_target(target, action) {
		struct held_rule *held = NULL;

		ret = aim(action, change, target);
		if (ret == 0)
			ret = file_rules_prepare(target->adapter, &change->rule, &held,
						 action->err);
		if (!held)
			return ret;
		held->trigger = trigger_hold(triggers.list.items[change->prepared.len]);
		held->unchecked = !target->adapter->dev;
		if (vec_push(&change->prepared, held) < 0) {
			file_rule_free(held);
			return error_no_memory(action->err);
		}
	}
	vec_each(held, &change->prepared) {
		(*held)->trigger->record->was_set = true;
		file_rules_set(*held);
	}
	vec_free(&change->prepared);
	return 0;
}

/* An `off` that drops nothing is harmless only if the files exist and no rule covers them. */
static int check_off(struct action *action, struct adapter *adapter, const struct file_rule *rule)
{
	bool only_delays = rule->effect == FILE_DELAY;
	const struct file_rule *wider = file_rules_find_any(adapter, rule->pattern);
	struct file_match match;

	if (action->has_wildcard || file_rules_any_selected(adapter, rule->pattern))
		return 0;
	if (wider && only_delays && wider->effect != FILE_DELAY)
		return 0;
	if (wider && !file_rule_is_permanent(wider))
		return error_set(action->err, -ENOENT,
				 "'%.100s' has no rule of its own; the rule of %s for '%.100s' "
				 "covers it",
				 action->args[0],
				 container_of(wider, struct held_rule, rule)->adapter->name,
				 wider->pattern);
	if (wider || !adapter->dev)
		return 0;
	file_match(action->control, adapter, rule, false, &match);
	if (match.verdict == FILE_MATCHES_NOTHING)
		return error_set(action->err, -ENOENT,
				 "no rule and no file matches '%.200s'; `status` lists the rules",
				 action->args[0]);
	if (match.verdict == FILE_OVERRULED)
		action_warn(action, "%s", match.reason.message);
	return 0;
}

static int drop_rules(struct action *action, struct file_change *change)
{
	each_target(target, action) {
		int ret = aim(action, change, target);

		if (ret == 0)
			ret = check_off(action, target->adapter, &change->rule);
		if (ret < 0)
			return ret;
	}
	each_target(target, action) {
		aim(action, change, target);
		if (change->form == FORM_DELAY)
			file_rules_drop_delays(target->adapter, change->rule.pattern);
		else
			file_rules_drop_selected(target->adapter, change->rule.pattern);
	}
	return 0;
}

int action_file(struct action *action)
{
	AUTO(file_change_free) struct file_change change = { 0 };
	int ret = parse_change(action, &change);

	if (ret < 0)
		return ret;
	if (is_off(&change))
		return drop_rules(action, &change);
	return set_rule(action, &change);
}
