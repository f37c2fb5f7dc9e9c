/*
 * The action `get`. Files are read with a call that only inspects, which no cache, fault or rule
 * meets. The text that the description gives a file is then put in the place of the driver's.
 */
#include <limits.h>
#include <stdio.h>

#include "base/glob.h"
#include "base/path.h"
#include "control/action.h"
#include "control/counter_values.h"
#include "control/file_match.h"
#include "control/netdev_counters.h"
#include "core/operations.h"
#include "hostfile/settings.h"
#include "model/pci.h"

#define NEAR_KEY_EDITS 2
#define ANY_READER (S_IRUSR | S_IRGRP | S_IROTH)

/* The reading of one target. */
struct reading {
	struct action *action;
	const struct target *target;
	struct tree *tree;
	bool names_target, names_path; /* at the start of each line */
	char path[PATH_MAX]; /* of the entry at hand, below the device's directory */
	size_t port_steps_len; /* how much of @path the target's port accounts for */
	size_t found; /* how many values were printed */
	bool explained; /* action->err says why a path that exists has no value */
};

/* One step of the path, in one directory. */
struct step {
	struct tree_visitor visitor;
	struct reading *reading;
	size_t directory_len; /* the part of reading->path that comes before the entry's name */
	char pattern[NAME_MAX + 1];
	const char *rest; /* the steps after this one, or NULL */
};

static void read_below(struct reading *reading, uint64_t dir, const char *pattern);

static void put_label(const struct reading *reading)
{
	const struct target *target = reading->target;
	struct text *out = reading->action->out;

	if (reading->names_target) {
		text_put_visible(out, target->adapter->name);
		if (target->port)
			text_printf(out, "/%u", target->port->number);
		text_put(out, " ");
	}
	if (reading->names_path) {
		text_put_visible(out, reading->path + reading->port_steps_len);
		text_put(out, " ");
	}
}

/* Each line of the value gets the label, and so does an empty value. @value is cut up. */
static void put_labelled_lines(const struct reading *reading, struct text *value)
{
	struct text *out = reading->action->out;
	char *at = value->data, *end = value->data + value->len;

	do {
		char *line_end = memchr(at, '\n', end - at) ?: end;

		*line_end = '\0';
		put_label(reading);
		for (; at <= line_end; at += strlen(at) + 1) {
			text_put_visible(out, at);
			text_put(out, at + strlen(at) < line_end ? "\\x00" : "\n");
		}
	} while (at < end);
}

/* Text always ends its line, so that a program which waits for the line gets it. */
static void put_value(struct reading *reading, struct text *value)
{
	struct text *out = reading->action->out;

	reading->found++;
	if (text_put(value, "") < 0) {
		out->failed = true;
	} else if (reading->names_target || reading->names_path) {
		put_labelled_lines(reading, value);
	} else {
		bool is_binary = strlen(value->data) < value->len;

		text_append(out, value->data, value->len);
		if (!is_binary && (!value->len || value->data[value->len - 1] != '\n'))
			text_put(out, "\n");
	}
}

/* A pattern passes over the entries that have no value. */
static void explain_entry(struct reading *reading, const char *why, const char *detail)
{
	if (reading->names_path)
		return;
	error_write(reading->action->err, "'%.200s' %s%s", reading->path + reading->port_steps_len,
		    why, detail);
	reading->explained = true;
}

static void read_entry(struct reading *reading, const struct tree_node *node)
{
	const struct file_rule *rule =
		file_rules_find_described(reading->target->adapter, reading->path);
	bool is_described_file = rule && node->added && file_rule_adds(rule) &&
		rule->effect != FILE_DIRECTORY;
	AUTO(text_free) struct text value = { 0 };
	struct call *call = OWN_CALL(CALL_INSPECT);
	struct tree *tree = reading->tree;
	int ret;

	if (rule && rule->mode && !(rule->mode & ANY_READER) && S_ISREG(node->mode)) {
		ret = -EACCES;
	} else if (rule && rule->effect == FILE_TEXT &&
		   (S_ISREG(node->mode) || is_described_file)) {
		ret = text_append(&value, rule->data, rule->len);
	} else if (is_described_file) {
		ret = rule->error;
	} else if (S_ISDIR(node->mode)) {
		explain_entry(reading, "is a directory; for the files in it, add ", "/*");
		return;
	} else if (node->added) {
		return; /* only an action's rule has made it */
	} else if (S_ISLNK(node->mode)) {
		ret = tree->ops->readlink(tree, call, node->id, &value);
	} else {
		ret = tree->ops->content(tree, call, node->id, &value);
	}
	if (ret < 0)
		explain_entry(reading, "has no value; a read gives ", errno_name(ret));
	else
		put_value(reading, &value);
}

/* As for file rules, a path follows the link `device` and no other. */
static void go_through(const struct step *step, struct tree_node node)
{
	struct reading *reading = step->reading;

	if (S_ISLNK(node.mode) && same(reading->path, "device"))
		file_follow_link(reading->tree, &node);
	if (S_ISLNK(node.mode) || same(reading->path, "device/infiniband"))
		explain_entry(reading, "leads out of the device's own files", "");
	else if (S_ISDIR(node.mode))
		read_below(reading, node.id, step->rest);
}

static int visit(struct tree_visitor *visitor, const char *name, const struct tree_node *node)
{
	const struct step *step = container_of(visitor, struct step, visitor);
	struct reading *reading = step->reading;

	if (!glob_matches(step->pattern, name))
		return 0;
	snprintf(reading->path + step->directory_len, sizeof(reading->path) - step->directory_len,
		 "%s%s", step->directory_len ? "/" : "", name);
	if (step->rest)
		go_through(step, *node);
	else
		read_entry(reading, node);
	return 0;
}

/* reading->path is that of @dir. */
static void read_below(struct reading *reading, uint64_t dir, const char *pattern)
{
	struct step step = {
		.visitor.visit = visit,
		.reading = reading,
		.directory_len = strlen(reading->path),
	};
	struct call *call = OWN_CALL(CALL_INSPECT);
	struct tree *tree = reading->tree;
	size_t len = strcspn(pattern, "/");
	struct tree_node node;

	copy_string(step.pattern, MIN(len + 1, sizeof(step.pattern)), pattern);
	if (pattern[len] == '/')
		step.rest = pattern + len + 1;
	if (strchr(step.pattern, '*'))
		tree->ops->list(tree, call, dir, &step.visitor);
	else if (tree->ops->lookup(tree, call, dir, step.pattern, &node) == 0)
		visit(&step.visitor, step.pattern, &node);
}

/* The path below the device's directory. Returns the length of the port's part of it. */
static size_t file_path_of(const struct target *target, const char *typed, char path[PATH_MAX])
{
	const char *pci_key = after_prefix(typed, "pci/");
	int len = 0;

	if (target->port)
		len = snprintf(path, PATH_MAX, "ports/%u/", target->port->number);
	if (pci_key)
		snprintf(path + len, PATH_MAX - len, "device/%s", pci_key);
	else if (same(typed, "lifespan"))
		snprintf(path + len, PATH_MAX - len, "hw_counters/lifespan");
	else
		snprintf(path + len, PATH_MAX - len, "%s", typed);
	return len;
}

/* What `set` takes, but no file shows. Returns 0, -ENOENT or the driver's errno. */
static int show_without_file(const struct target *target, const char *key, struct text *value)
{
	struct rdmasim_port *port = target_core_port(target);
	const struct adapter *adapter = target->adapter;
	struct rdmasim_port_attr attr;
	uint64_t number;
	int ret = counter_true_value(adapter->dev, port, key, &number);

	if (ret == 0)
		return text_printf(value, "%" PRIu64, number);
	if (!port && same(key, "name"))
		return text_put(value, adapter->name);
	if (!port && after_prefix(key, "verbs/"))
		return setting_show_limit(&adapter->verbs.limits, key, value);
	if (!port && adapter->function) {
		const struct pci_config now =
			pci_space_current_config(adapter->world, adapter->function);

		return setting_show_device(&adapter->dev->attr, &now, key, value);
	}
	if (!port)
		return setting_show_device(&adapter->dev->attr, NULL, key, value);
	if (!setting_is_link_key(key))
		return ret;
	ret = driver_query_port(OWN_CALL(CALL_INSPECT), port, &attr);
	return ret < 0 ? ret : setting_show_link(&attr, key, value);
}

static void read_target(struct reading *reading)
{
	const char *typed = reading->action->args[0];
	const struct control *control = reading->action->control;
	AUTO(text_free) struct text value = { 0 };
	char pattern[PATH_MAX];
	int ret;

	reading->port_steps_len = file_path_of(reading->target, typed, pattern);
	read_below(reading, control->device_directory(reading->target->adapter->dev), pattern);
	if (reading->found || reading->explained || reading->names_path)
		return;
	copy_string(reading->path, sizeof(reading->path), pattern);
	ret = show_without_file(reading->target, typed, &value);
	if (ret == 0)
		put_value(reading, &value);
	else if (ret != -ENOENT)
		explain_entry(reading, "has no value; the driver gives ", errno_name(ret));
}

static int explain_missing(struct action *action, const struct target *target)
{
	const char *typed = action->args[0];
	struct suggestion key = { .typed = typed };
	struct file_match match = { .verdict = FILE_MATCHES_NOTHING };
	char path[PATH_MAX];

	if (!target->port && setting_is_link_key(typed))
		return error_set(action->err, -ENOENT, "%.40s belongs to a port; write %s/%u",
				 typed, target->adapter->name, target->adapter->ports[0].number);
	if (target->port && setting_is_device_key(typed))
		return error_set(action->err, -ENOENT, "%.40s belongs to the device; write %s",
				 typed, target->adapter->name);
	if (target->port)
		setting_offer_link_keys(&key);
	else
		setting_offer_device_keys(&key);
	if (key.distance > 0 && key.distance <= NEAR_KEY_EDITS) {
		suggestion_error(&key, "path", action->err);
		return -ENOENT;
	}
	file_path_of(target, typed, path);
	file_match_explain(action->control, target->adapter, &(struct file_rule){ .pattern = path },
			   &match, NULL, action->err);
	return -ENOENT;
}

/* A name may itself hold a comma. */
static bool names_several(const struct action *action)
{
	if (action->has_wildcard || action->targets.len > 1)
		return true;
	return strchr(action->target_text, ',') &&
		!strchr(action->targets.items->adapter->name, ',');
}

/* A pattern passes over the targets that lack the path, unless all do. */
int action_get(struct action *action)
{
	const struct target *explained = NULL;
	size_t found = 0;

	if (path_check_relative(action->args[0], action->err) < 0)
		return -EINVAL;
	if (action_names_netdev_counter(action))
		return action_get_netdev_counters(action);
	if (action_names_netdev_key(action))
		return action_get_netdev_key(action);
	each_target(target, action) {
		struct reading reading = {
			.action = action,
			.target = target,
			.tree = action->control->files,
			.names_target = names_several(action),
			.names_path = strchr(action->args[0], '*') != NULL,
		};

		read_target(&reading);
		found += reading.found;
		if (reading.explained)
			explained = target;
		if (!reading.found && !action->has_wildcard)
			return reading.explained ? -ENODATA : explain_missing(action, target);
	}
	if (found)
		return 0;
	action->blamed = explained;
	return explained ? -ENODATA : explain_missing(action, action_blame(action, 0));
}
