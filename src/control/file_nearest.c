/* Finding the real path that a mistyped pattern was meant to match, and saying so. */
#include <limits.h>

#include "base/glob.h"
#include "base/path.h"
#include "base/suggest.h"
#include "control/file_match.h"

/* A port's rule has two more steps than the limit, for ports/N. */
#define STEPS_MAX (PATH_DEPTH_MAX + 2)

/* The right name in another directory is nearer than a wrong name in this one. */
#define LETTER_COST 2

struct nearest {
	struct tree_visitor visitor;
	struct tree *tree;
	const char *pattern;
	const char *steps[STEPS_MAX]; /* of the pattern */
	size_t step_count;
	struct text path; /* of the entry that is being looked at */
	/*
	 * costs[n] is the distance from the first n steps of the pattern to that entry's directory.
	 */
	size_t costs[STEPS_MAX];
	struct text best;
	size_t best_cost;
};

static void search_directory(struct nearest *nearest, uint64_t dir);

static bool is_number(const char *name)
{
	return strspn(name, "0123456789") == strlen(name);
}

static size_t step_cost(const char *step, const char *name)
{
	return glob_matches(step, name) ? 0 : LETTER_COST * suggestion_distance(step, name);
}

/* The steps ports/N may have come from the target, and not have been typed. */
static size_t cost_of_dropping(const char *step)
{
	return same(step, "ports") || is_number(step) ? 1 : LETTER_COST * strlen(step);
}

/* This is the edit distance over whole steps. A step that was left out costs 1. */
static void advance_costs(struct nearest *nearest, const char *name)
{
	size_t *costs = nearest->costs;
	size_t diagonal = costs[0]++;

	for (size_t i = 1; i < nearest->step_count; i++) {
		size_t replaced = diagonal + step_cost(nearest->steps[i - 1], name);
		size_t dropped = costs[i - 1] + cost_of_dropping(nearest->steps[i - 1]);

		diagonal = costs[i];
		costs[i] = MIN(MIN(replaced, dropped), costs[i] + 1);
	}
}

static void search_below(struct nearest *nearest, const char *name, uint64_t dir)
{
	size_t costs_above[STEPS_MAX];

	memcpy(costs_above, nearest->costs, sizeof(costs_above));
	advance_costs(nearest, name);
	text_put(&nearest->path, "/");
	search_directory(nearest, dir);
	memcpy(nearest->costs, costs_above, sizeof(costs_above));
}

static void consider(struct nearest *nearest, const char *name, struct tree_node node)
{
	size_t last = nearest->step_count - 1;
	size_t cost = nearest->costs[last] + step_cost(nearest->steps[last], name);
	size_t directory_len = nearest->path.len;
	const char *path;
	bool is_own_addition;

	text_put(&nearest->path, name);
	path = text_string(&nearest->path);
	is_own_addition = node.added && after_prefix(nearest->pattern, path);
	if (cost < nearest->best_cost && !is_own_addition) {
		nearest->best_cost = cost;
		text_truncate(&nearest->best, 0);
		text_put(&nearest->best, path);
	}
	if (S_ISLNK(node.mode) && same(path, "device"))
		file_follow_link(nearest->tree, &node);
	if (S_ISDIR(node.mode) && !same(path, "device/infiniband"))
		search_below(nearest, name, node.id);
	text_truncate(&nearest->path, directory_len);
}

/* A table may have thousands of numbered entries, and they are all alike. */
static int visit(struct tree_visitor *visitor, const char *name, const struct tree_node *node)
{
	consider(container_of(visitor, struct nearest, visitor), name, *node);
	return is_number(name);
}

static void search_directory(struct nearest *nearest, uint64_t dir)
{
	struct call *call = OWN_CALL(CALL_INSPECT);
	struct tree *tree = nearest->tree;

	if (tree->ops->list(tree, call, dir, &nearest->visitor) != 1)
		return;
	/* Of the other numbered entries, only those that the pattern names can be nearer. */
	for (size_t i = 0; i < nearest->step_count; i++) {
		const char *step = nearest->steps[i];
		struct tree_node node;

		if (is_number(step) && tree->ops->lookup(tree, call, dir, step, &node) == 0 &&
		    !node.added)
			consider(nearest, step, node);
	}
}

static void put_nearest(const struct control *control, const struct adapter *adapter,
			const char *pattern, struct text *out)
{
	struct nearest nearest = {
		.visitor.visit = visit,
		.tree = control->files,
		.pattern = pattern,
		.best_cost = SIZE_MAX,
	};
	char copy[PATH_MAX];
	char *rest = copy;

	copy_string(copy, sizeof(copy), pattern);
	while (rest && nearest.step_count < STEPS_MAX)
		nearest.steps[nearest.step_count++] = strsep(&rest, "/");
	for (size_t i = 1; i < nearest.step_count; i++)
		nearest.costs[i] = nearest.costs[i - 1] + cost_of_dropping(nearest.steps[i - 1]);
	search_directory(&nearest, control->device_directory(adapter->dev));
	text_put(out, text_string(&nearest.best));
	text_free(&nearest.best);
	text_free(&nearest.path);
}

void file_match_explain(const struct control *control, const struct adapter *adapter,
			const struct file_rule *rule, const struct file_match *match,
			const char *change, struct rdmasim_error *message)
{
	AUTO(text_free) struct text nearest = { 0 };
	AUTO(text_free) struct text advice = { 0 };

	if (match->verdict > FILE_IS_ADDED) {
		error_write(message, "%s", match->reason.message);
		return;
	}
	put_nearest(control, adapter, rule->pattern, &nearest);
	text_printf(&advice, "the nearest real path is %s/%.200s", adapter->name,
		    text_string(&nearest));
	if (change)
		text_printf(&advice, "; for that, use `file %s %.200s %s`", adapter->name,
			    text_string(&nearest), change);
	if (match->verdict == FILE_MATCHES_NOTHING)
		error_write(message, "no file matches '%.200s'; %s", rule->pattern,
			    text_string(&advice));
	else
		error_write(message, "there is no file '%.200s', so the rule adds one%s; %s",
			    rule->pattern, rule->effect == FILE_ERROR ? " that fails" : "",
			    text_string(&advice));
}
