/*
 * Matching a pattern against the tree, one step of the path at a time. The tree is inspected as if
 * no rule hid anything. Rules follow the link `device`, and no other.
 */
#include "control/file_match.h"

#include <limits.h>
#include <stdio.h>

#include "base/glob.h"
#include "base/suggest.h"

#define ANY_READER (S_IRUSR | S_IRGRP | S_IROTH)
#define NO_READER "has no read permission, so no reader would meet the rule"
#define NEAR_MISS_EDITS 2
#define NEAR_MISS_LENGTH_LEAST 4

struct search {
	struct tree *tree;
	const struct adapter *adapter;
	const struct file_rule *rule;
	bool in_force;
	char path[PATH_MAX]; /* of the entry that is being looked at */
	struct file_match *match;
};

/* One step of the pattern, in one directory. */
struct step {
	struct tree_visitor visitor;
	struct search *search;
	size_t directory_len; /* the part of search->path that comes before the entry's name */
	char pattern[NAME_MAX + 1];
	const char *rest; /* the steps after this one, or NULL */
};

static void match_in(struct search *search, uint64_t dir, size_t directory_len,
		     const char *pattern);

int file_follow_link(struct tree *tree, struct tree_node *node)
{
	AUTO(text_free) struct text path = { 0 };
	struct call *call = OWN_CALL(CALL_INSPECT);
	int ret = tree->ops->path(tree, call, node->id, &path);

	if (ret < 0)
		return ret;
	return tree_resolve(tree, call, text_string(&path), node);
}

/* @why follows the path of the entry in the message. */
static void note(struct search *search, enum file_verdict verdict, const char *why)
{
	if (verdict <= search->match->verdict)
		return;
	search->match->verdict = verdict;
	error_write(&search->match->reason, "'%.200s' %s", search->path, why);
}

static void note_other_rule(struct search *search, const struct file_rule *other, const char *how)
{
	struct rdmasim_error why;

	error_write(&why, "%s by the rule for '%.200s'", how, other->pattern);
	note(search, FILE_OVERRULED, why.message);
}

static bool holds_rdma_devices(const struct search *search)
{
	return search->adapter->function && same(search->path, "device/infiniband");
}

/* Returns NULL if the rule can act on @node. */
static const char *why_unsuitable(const struct search *search, const struct tree_node *node)
{
	const struct file_rule *rule = search->rule;

	if (rule->effect == FILE_ABSENT)
		return holds_rdma_devices(search) ? "holds the device itself; use unplug" : NULL;
	if (rule->effect == FILE_DIRECTORY)
		return S_ISDIR(node->mode) ? NULL : "exists, and is no directory";
	if (rule->effect == FILE_ERROR && S_ISLNK(node->mode))
		return "is a link, which cannot fail; it can only be absent";
	if (rule->effect == FILE_DELAY && S_ISLNK(node->mode))
		return "is a link, which cannot be slow; it can only be absent";
	if ((rule->effect == FILE_ERROR || rule->effect == FILE_DELAY) && S_ISDIR(node->mode))
		return NULL;
	if (!S_ISREG(node->mode))
		return "is no regular file, so it holds no text";
	if (!rule->mode && !(node->mode & ANY_READER))
		return NO_READER;
	return NULL;
}

/* Whether another rule takes the read permission away. Inspecting the tree does not show that. */
static bool is_described_as_unreadable(const struct search *search)
{
	const struct file_rule *described =
		file_rules_find_described(search->adapter, search->path);

	if (!described || described == search->rule || search->rule->effect == FILE_ABSENT)
		return false;
	return described->mode && !(described->mode & ANY_READER);
}

static void note_reached(struct search *search, const struct tree_node *node)
{
	const struct file_rule *rule = search->rule;

	search->match->verdict = FILE_REACHED;
	if (S_ISDIR(node->mode) && rule->effect == FILE_ERROR && rule->error == -ENOENT) {
		search->match->looks_empty = true;
		error_write(&search->match->reason,
			    "'%.200s' will only look empty, since readdir(3) takes ENOENT for the "
			    "end of a directory; `absent` removes it",
			    search->path);
	}
}

/* A rule that does not bring the file back at once gets no reader while the file is absent. */
static const struct file_rule *lasting_absence(const struct search *search)
{
	const struct file_rule *rule = search->rule, *other;

	if (rule->effect == FILE_ABSENT || (rule->effect != FILE_DELAY && !rule->starts_later))
		return NULL;
	other = file_rules_find(search->adapter, search->path);
	return other && other->effect == FILE_ABSENT && !other->is_limited ? other : NULL;
}

static void judge_last(struct search *search, const struct tree_node *node)
{
	const char *unsuitable = why_unsuitable(search, node);
	const struct file_rule *absence = lasting_absence(search);
	const struct file_rule *winner = search->rule;

	if (search->in_force && winner->effect != FILE_DELAY && !winner->is_limited)
		winner = file_rules_find(search->adapter, search->path);
	if (unsuitable)
		note(search, FILE_OUT_OF_REACH, unsuitable);
	else if (absence)
		note_other_rule(search, absence, "is hidden");
	else if (winner != search->rule)
		note_other_rule(search, winner, "is overridden");
	else if (S_ISREG(node->mode) && is_described_as_unreadable(search))
		note(search, FILE_OUT_OF_REACH, NO_READER);
	else if (search->in_force && node->added && S_ISREG(node->mode) && file_rule_adds(winner))
		search->match->verdict = FILE_IS_ADDED;
	else
		note_reached(search, node);
}

/* Notes it, if a rule hides the directory at search->path. */
static bool is_hidden(struct search *search)
{
	const struct file_rule *rule = file_rules_find(search->adapter, search->path);

	if (!rule || rule->effect != FILE_ABSENT)
		return false;
	note_other_rule(search, rule, "and all in it are hidden");
	return true;
}

/* The rule will make the entry at search->path, and the directories of @rest. */
static void judge_addition(struct search *search, const char *rest)
{
	search->match->verdict = FILE_IS_ADDED;
	while (rest && !is_hidden(search)) {
		const char *end = strchr(rest, '/');

		if (!end)
			return;
		copy_string(search->path, end - search->rule->pattern + 1, search->rule->pattern);
		rest = end + 1;
	}
}

static void go_through(const struct step *step, struct tree_node node)
{
	struct search *search = step->search;
	size_t len = strlen(search->path);
	const char *obstacle = NULL;

	if (holds_rdma_devices(search)) {
		obstacle = "leads to the directories of RDMA devices; give such a device as the "
			   "target, and the path below it";
	} else if (S_ISDIR(node.mode)) {
		if (!is_hidden(search))
			match_in(search, node.id, len, step->rest);
	} else if (S_ISLNK(node.mode) && same(search->path, "device")) {
		if (file_follow_link(search->tree, &node) == 0)
			match_in(search, node.id, len, step->rest);
	} else if (S_ISLNK(node.mode)) {
		obstacle = "is a link, and rules follow no link but the device's own 'device'";
	} else if (node.added && file_rule_adds(search->rule)) {
		/* An added file becomes a directory when a rule adds a path below it. */
		judge_addition(search, step->rest);
	} else {
		obstacle = "is a file, so no path leads through it";
	}
	if (obstacle && !strchr(step->pattern, '*'))
		note(search, FILE_OUT_OF_REACH, obstacle);
}

static void set_path(const struct step *step, const char *name)
{
	char *end = step->search->path + step->directory_len;

	snprintf(end, sizeof(step->search->path) - step->directory_len, "%s%s",
		 step->directory_len ? "/" : "", name);
}

static int visit(struct tree_visitor *visitor, const char *name, const struct tree_node *node)
{
	const struct step *step = container_of(visitor, struct step, visitor);
	struct search *search = step->search;

	search->match->visited++;
	if (!glob_matches(step->pattern, name))
		return 0;
	set_path(step, name);
	if (step->rest)
		go_through(step, *node);
	else
		judge_last(search, node);
	return search->match->verdict == FILE_REACHED;
}

/* Added entries are not compared, nor the numbered slots of a table. */
static int visit_sibling(struct tree_visitor *visitor, const char *name,
			 const struct tree_node *node)
{
	const struct step *step = container_of(visitor, struct step, visitor);

	if (node->added || strspn(name, "0123456789") == strlen(name))
		return 1;
	if (suggestion_distance(step->pattern, name) <= NEAR_MISS_EDITS)
		step->search->match->near_miss = true;
	return 0;
}

static void match_in(struct search *search, uint64_t dir, size_t directory_len, const char *pattern)
{
	struct step step = { .visitor.visit = visit,
			     .search = search,
			     .directory_len = directory_len };
	struct call *call = OWN_CALL(CALL_INSPECT);
	struct tree *tree = search->tree;
	size_t len = strcspn(pattern, "/");
	struct tree_node node;

	copy_string(step.pattern, MIN(len + 1, sizeof(step.pattern)), pattern);
	if (pattern[len] == '/')
		step.rest = pattern + len + 1;
	if (strchr(step.pattern, '*')) {
		step.visitor.pattern = step.pattern;
		tree->ops->list(tree, call, dir, &step.visitor);
	} else if (tree->ops->lookup(tree, call, dir, step.pattern, &node) == 0) {
		visit(&step.visitor, step.pattern, &node);
	} else if (file_rule_adds(search->rule)) {
		set_path(&step, step.pattern);
		judge_addition(search, step.rest);
		step.visitor.visit = visit_sibling;
		if (len >= NEAR_MISS_LENGTH_LEAST)
			tree->ops->list(tree, call, dir, &step.visitor);
	}
}

/* Whether the tree has a real entry at the path that @format gives below @directory. */
PRINTF(3, 4)
static bool has_real(struct tree *tree, uint64_t directory, const char *format, ...)
{
	AUTO(text_free) struct text path = { 0 };
	struct call *call = OWN_CALL(CALL_INSPECT);
	char below[PATH_MAX];
	struct tree_node node;
	va_list args;

	va_start(args, format);
	vsnprintf(below, sizeof(below), format, args);
	va_end(args);
	tree->ops->path(tree, call, directory, &path);
	text_printf(&path, "/%s", below);
	return tree_resolve(tree, call, text_string(&path), &node) == 0 && !node.added;
}

/* Whether the rule names a real file, but from the wrong one of the usual directories. */
static bool is_real_elsewhere(const struct search *search, uint64_t top)
{
	static const char *const of_port[] = { ".", "counters", "hw_counters" };
	const struct hw_port *port = &search->adapter->ports[0];
	const char *path = search->rule->pattern;
	const char *port_step = after_prefix(path, "ports/");
	struct tree *tree = search->tree;

	if (port_step && strchr(port_step, '/'))
		path = strchr(port_step, '/') + 1;
	for (size_t i = 0; i < ARRAY_SIZE(of_port); i++)
		if (has_real(tree, top, "ports/%u/%s/%s", port->number, of_port[i], path))
			return true;
	if (port->netdev &&
	    has_real(tree, top, "device/net/%s/%s", port->netdev->config->name, path))
		return true;
	return has_real(tree, top, "%s", path) || has_real(tree, top, "device/%s", path);
}

void file_match(const struct control *control, const struct adapter *adapter,
		const struct file_rule *rule, bool in_force, struct file_match *match)
{
	uint64_t directory = control->device_directory(adapter->dev);
	struct search search = {
		.tree = control->files,
		.adapter = adapter,
		.rule = rule,
		.in_force = in_force,
		.match = match,
	};

	*match = (struct file_match){ .verdict = FILE_MATCHES_NOTHING };
	match_in(&search, directory, 0, rule->pattern);
	if (match->verdict == FILE_IS_ADDED && !in_force && !match->near_miss)
		match->near_miss = is_real_elsewhere(&search, directory);
}
