/* The action `file`. A file rule belongs to the adapter, and so outlasts an unplug. */
#include "base/names.h"
#include "base/path.h"
#include "control/action.h"
#include "control/file_match.h"

enum file_form { FORM_TEXT, FORM_RAW, FORM_ERROR, FORM_ABSENT, FORM_OFF };

/* The action's words, and what has been prepared for its targets. */
struct file_change {
	enum file_form form;
	struct file_rule rule; /* without its pattern, which depends on the target */
	struct text content;
	VEC(struct file_rule) prepared; /* one for each target; for `off` it has only a pattern */
};

static void file_change_free_auto(struct file_change *change)
{
	vec_each(rule, &change->prepared)
		file_rule_free(rule);
	vec_free(&change->prepared);
	text_free(&change->content);
}

static int parse_content(struct action *action, struct file_change *change)
{
	text_put(&change->content, action->rest);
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

static int parse_error(struct action *action, struct file_change *change)
{
	if (action->arg_count != 3)
		return error_set(action->err, -EINVAL, "'%s' takes one errno, such as EIO",
				 action->args[1]);
	if (action->control->static_files)
		return action_refuse_static(action, "fail");
	change->rule.effect = FILE_ERROR;
	return parse_errno(action->args[2], &change->rule.error, action->err);
}

static int parse_change(struct action *action, struct file_change *change)
{
	static const struct named forms[] = {
		{ "text", FORM_TEXT },	   { "raw", FORM_RAW }, { "error", FORM_ERROR },
		{ "absent", FORM_ABSENT }, { "off", FORM_OFF }, { 0 },
	};
	uint32_t form;

	if (path_check_relative(action->args[0], action->err) < 0 ||
	    parse_named(action->args[1], forms, &form, action->err) < 0)
		return -EINVAL;
	change->form = form;
	if (form == FORM_TEXT || form == FORM_RAW)
		return parse_content(action, change);
	if (form == FORM_ERROR)
		return parse_error(action, change);
	if (action->arg_count != 2)
		return error_set(action->err, -EINVAL, "'%s' takes nothing after it",
				 action->args[1]);
	change->rule.effect = FILE_ABSENT;
	return 0;
}

/*
 * A rule that could never apply is a mistake. A rule that is given for several devices need not
 * apply to each of them.
 */
static int check_rule(struct action *action, struct adapter *adapter, const struct file_rule *rule)
{
	bool adds_no_file = strchr(rule->pattern, '*') || rule->effect == FILE_ABSENT;
	bool must_match = adds_no_file && !action->has_wildcard;
	struct file_matches matches;

	if (!adapter->dev || (!must_match && rule->effect != FILE_TEXT))
		return 0;
	matches = file_match(action->control, adapter->dev, rule->pattern);
	if (must_match && !matches.regular_file && !matches.other)
		return error_set(action->err, -ENOENT, "no file matches '%.200s'", action->args[0]);
	if (rule->effect == FILE_TEXT && matches.other && !matches.regular_file)
		return error_set(action->err, -EISDIR,
				 "'%.200s' is no regular file, so it holds no text",
				 action->args[0]);
	return 0;
}

/* An `off` that drops nothing is harmless only if the files exist and no rule covers them. */
static int check_off(struct action *action, struct adapter *adapter, const char *pattern)
{
	const struct file_rule *wider = file_rules_find(&adapter->file_rules, pattern);
	struct file_matches matches;

	if (action->has_wildcard)
		return 0;
	vec_each(rule, &adapter->file_rules.all)
		if (file_rule_is_selected(rule, pattern))
			return 0;
	if (wider)
		return error_set(action->err, -ENOENT,
				 "'%.100s' has no rule of its own; the device's rule for '%.100s' "
				 "covers it",
				 action->args[0], wider->pattern);
	if (!adapter->dev)
		return 0;
	matches = file_match(action->control, adapter->dev, pattern);
	if (!matches.regular_file && !matches.other)
		return error_set(action->err, -ENOENT,
				 "no rule and no file matches '%.200s'; `status` lists the rules",
				 action->args[0]);
	return 0;
}

static int prepare(struct action *action, const struct target *target,
		   const struct file_change *change, struct file_rule *prepared)
{
	AUTO(text_free) struct text pattern = { 0 };
	struct file_rule rule = change->rule;
	int ret;

	if (target->port)
		text_printf(&pattern, "ports/%u/", target->port->number);
	if (text_put(&pattern, action->args[0]) < 0)
		return error_no_memory(action->err);
	if (change->form == FORM_OFF) {
		prepared->pattern = TAKE(pattern.data);
		return check_off(action, target->adapter, prepared->pattern);
	}
	rule.pattern = pattern.data;
	ret = check_rule(action, target->adapter, &rule);
	if (ret < 0)
		return ret;
	return file_rules_prepare(target->adapter, &rule, prepared, action->err);
}

int action_file(struct action *action)
{
	AUTO(file_change_free) struct file_change change = { 0 };
	int ret = parse_change(action, &change);

	if (ret < 0)
		return ret;
	each_target(target, action) {
		if (vec_push(&change.prepared, (struct file_rule){ 0 }) < 0)
			return error_no_memory(action->err);
		ret = prepare(action, target, &change,
			      &change.prepared.items[change.prepared.len - 1]);
		if (ret < 0)
			return ret;
	}
	for (size_t i = 0; i < change.prepared.len; i++) {
		struct adapter *adapter = action->targets.items[i].adapter;

		if (change.form == FORM_OFF)
			file_rules_drop(adapter, change.prepared.items[i].pattern);
		else
			file_rules_set(adapter, &change.prepared.items[i]);
	}
	return 0;
}
