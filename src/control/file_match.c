/* Matching a pattern against the tree, one step of the path at a time. */
#include "control/file_match.h"

#include <limits.h>

#include "base/glob.h"

/* One step of the pattern, in one directory. */
struct step {
	struct tree_visitor visitor;
	struct tree *tree;
	char pattern[NAME_MAX + 1];
	const char *rest; /* the steps after this one, or NULL */
	struct file_matches *matches;
};

static void match_in(struct tree *tree, uint64_t dir, const char *pattern,
		     struct file_matches *matches);

static void match_through_link(const struct step *step, uint64_t link)
{
	AUTO(text_free) struct text path = { 0 };
	struct call *call = OWN_CALL(CALL_INSPECT);
	struct tree *tree = step->tree;
	struct tree_node target;

	if (tree->ops->path(tree, call, link, &path) == 0 &&
	    tree_resolve(tree, call, text_string(&path), &target) == 0)
		match_in(tree, target.id, step->rest, step->matches);
}

static int visit(struct tree_visitor *visitor, const char *name, const struct tree_node *node)
{
	const struct step *step = container_of(visitor, struct step, visitor);

	if (!glob_matches(step->pattern, name))
		return 0;
	if (!step->rest) {
		if (S_ISREG(node->mode))
			step->matches->regular_file = true;
		else
			step->matches->other = true;
	} else if (S_ISDIR(node->mode)) {
		match_in(step->tree, node->id, step->rest, step->matches);
	} else if (S_ISLNK(node->mode) && same(name, "device")) {
		/* Rules reach the PCI function's files through this link, and follow no other. */
		match_through_link(step, node->id);
	}
	return 0;
}

static void match_in(struct tree *tree, uint64_t dir, const char *pattern,
		     struct file_matches *matches)
{
	struct step step = { .visitor.visit = visit, .tree = tree, .matches = matches };
	struct call *call = OWN_CALL(CALL_INSPECT);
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

struct file_matches file_match(const struct control *control, struct rdmasim_device *dev,
			       const char *pattern)
{
	struct file_matches matches = { 0 };

	match_in(control->files, control->device_directory(dev), pattern, &matches);
	return matches;
}
