/* The verbs `fail`, `delay` and `file`. They belong to the adapter, and so outlast an unplug. */
#include "base/names.h"
#include "base/path.h"
#include "control/action.h"
#include "views/sysfs/sysfs.h"

/* The operations that reading a file calls. */
#define BEHIND_FILES (BIT(OP_GET_HW_STATS) | BIT(OP_QUERY_PORT) | BIT(OP_PROCESS_MAD))

static int refuse_for_plain(struct action *action, const char *what)
{
	return error_set(action->err, -EOPNOTSUPP,
			 "the tree is kept as plain files (--plain), and a plain file cannot %s",
			 what);
}

/* The faults that the target covers: one port's, or the device's and all its ports'. */
static void faults_of(const struct target *target, struct faults **first, struct faults **end)
{
	struct adapter *adapter = target->adapter;

	*first = adapter->faults +
		(target->whole ? 0 : adapter_port_number(adapter, target->position));
	*end = *first + 1 + (target->whole ? adapter->config->port_count : 0);
}

static int parse_operation(struct action *action, uint32_t *op)
{
	if (parse_named(action->args[0], operation_names, op, action->err) < 0)
		return -EINVAL;
	if (*op == OP_ALLOC_DEVICE_STATS && !action->target.whole)
		return error_set(action->err, -EINVAL, "%s is the device's; name no port",
				 action->args[0]);
	return 0;
}

int verb_fail(struct action *action)
{
	const char *text = action->args[1];
	struct faults *faults, *end;
	int error = 0;
	uint32_t op;

	if (parse_operation(action, &op) < 0)
		return -EINVAL;
	if (same_word(text, "short") && op != OP_GET_HW_STATS)
		return error_set(action->err, -EINVAL, "only get_hw_stats can be short");
	if (same_word(text, "short"))
		error = FAULT_SHORT;
	else if (!same_word(text, "off") && parse_errno(text, &error, action->err) < 0)
		return -EINVAL;
	if (error < 0 && action->control->static_files && (BIT(op) & BEHIND_FILES))
		return refuse_for_plain(action, "fail");
	for (faults_of(&action->target, &faults, &end); action->commit && faults < end; faults++)
		faults->error[op] = error;
	return 0;
}

int verb_delay(struct action *action)
{
	struct faults *faults, *end;
	uint64_t delay = 0;
	uint32_t op;

	if (parse_operation(action, &op) < 0)
		return -EINVAL;
	if (same_word(action->rest, "forever"))
		delay = NEVER;
	else if (!same_word(action->rest, "off") &&
		 parse_duration(action->rest, &delay, action->err) < 0)
		return -EINVAL;
	if (delay && action->control->static_files && (BIT(op) & BEHIND_FILES))
		return refuse_for_plain(action, "wait");
	for (faults_of(&action->target, &faults, &end); action->commit && faults < end; faults++)
		faults->delay[op] = delay;
	return 0;
}

enum file_form { FORM_TEXT, FORM_RAW, FORM_ERROR, FORM_ABSENT, FORM_OFF };

static int parse_rule(struct action *action, enum file_form form, struct file_rule *rule,
		      struct text *content)
{
	if (action->count != (form == FORM_ERROR ? 3 : 2) && form > FORM_RAW)
		return error_set(action->err, -EINVAL,
				 form == FORM_ERROR ? "'%s' takes one errno, such as EIO" :
						      "'%s' takes nothing after it",
				 action->args[1]);
	if (form == FORM_ERROR) {
		rule->effect = FILE_ERROR;
		if (action->control->static_files)
			return refuse_for_plain(action, "fail");
		return parse_errno(action->args[2], &rule->error, action->err);
	}
	rule->effect = form > FORM_RAW ? FILE_ABSENT : FILE_TEXT;
	if (text_put(content, action->rest) < 0 ||
	    text_put(content, form == FORM_TEXT ? "\n" : "") < 0)
		return error_no_memory(action->err);
	if (content->len > FILE_SIZE_MAX)
		return error_set(action->err, -EINVAL,
				 "a file is larger than the limit of %d bytes", FILE_SIZE_MAX);
	rule->data = content->data;
	rule->len = content->len;
	return 0;
}

/* A rule that could never apply is a mistake. Among several devices it need not apply to each. */
static int check_rule(struct action *action, const struct file_rule *rule)
{
	bool pattern = strchr(rule->pattern, '*'), several = strchr(action->order->words[1], '*');
	unsigned int matches;

	if (!action->dev)
		return 0;
	matches = sysfs_matches(action->dev, rule->pattern);
	if (!matches && !several && (pattern || rule->effect == FILE_ABSENT))
		return error_set(action->err, -ENOENT, "no file matches '%.200s'", action->args[0]);
	if (matches == MATCHES_OTHER && rule->effect == FILE_TEXT)
		return error_set(action->err, -EISDIR,
				 "'%.200s' is no regular file, so it holds no text",
				 action->args[0]);
	return 0;
}

/* Dropping nothing is harmless only where the files exist and no rule decides about them. */
static int check_off(struct action *action, const char *pattern)
{
	const struct adapter *adapter = action->target.adapter;
	const struct file_rule *wider = adapter_file_rule(adapter, pattern);

	if (strchr(action->order->words[1], '*'))
		return 0;
	vec_each(rule, &adapter->files)
		if (file_rule_is_named(rule, pattern))
			return 0;
	if (wider)
		return error_set(action->err, -ENOENT,
				 "'%.100s' has no rule of its own; the device's rule for '%.100s' "
				 "covers it",
				 action->args[0], wider->pattern);
	if (action->dev && !sysfs_matches(action->dev, pattern))
		return error_set(action->err, -ENOENT,
				 "no rule and no file matches '%.200s'; `status` lists the rules",
				 action->args[0]);
	return 0;
}

static int prepare_rule(struct action *action, enum file_form form)
{
	struct adapter *adapter = action->target.adapter;
	AUTO(text_free) struct text pattern = { 0 };
	AUTO(text_free) struct text content = { 0 };
	struct file_rule rule = { 0 };
	int ret;

	if (!action->target.whole)
		text_printf(&pattern, "ports/%u/",
			    adapter_port_number(adapter, action->target.position));
	if (text_put(&pattern, action->args[0]) < 0)
		return error_no_memory(action->err);
	rule.pattern = pattern.data;
	ret = parse_rule(action, form, &rule, &content);
	if (ret == 0 && form == FORM_OFF) {
		ret = check_off(action, pattern.data);
		if (ret == 0)
			action->prepared->pattern = TAKE(pattern.data);
		return ret;
	}
	ret = ret ?: check_rule(action, &rule);
	if (ret < 0)
		return ret;
	ret = adapter_prepare_file(adapter, &rule, action->prepared);
	return ret < 0 ? adapter_file_error(ret, action->err) : 0;
}

int verb_file(struct action *action)
{
	static const struct named forms[] = {
		{ "text", FORM_TEXT },	   { "raw", FORM_RAW }, { "error", FORM_ERROR },
		{ "absent", FORM_ABSENT }, { "off", FORM_OFF }, { 0 },
	};
	uint32_t form;

	if (path_check_relative(action->args[0], action->err) < 0 ||
	    parse_named(action->args[1], forms, &form, action->err) < 0)
		return -EINVAL;
	if (!action->commit)
		return prepare_rule(action, form);
	if (form == FORM_OFF) {
		adapter_drop_files(action->target.adapter, action->prepared->pattern);
	} else {
		adapter_set_file(action->target.adapter, action->prepared);
		action->prepared->pattern = NULL;
	}
	return 0;
}
