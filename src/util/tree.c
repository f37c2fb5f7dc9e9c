/* Path resolution in a tree, for callers that have no kernel to do it. */
#include "util/tree.h"

#include <limits.h>

#define DEPTH_MAX 64
#define LINKS_MAX 8

struct descent {
	struct tree *tree;
	struct tree_node nodes[DEPTH_MAX];
	size_t depth, links;
};

static int descend(struct descent *at, const char *path);

static int step(struct descent *at, const char *name)
{
	AUTO(text_free) struct text target = { 0 };
	struct tree_node *dir = &at->nodes[at->depth], node;
	int ret;

	if (!S_ISDIR(dir->mode))
		return -ENOTDIR;
	if (same(name, ".") || same(name, "..")) {
		at->depth -= same(name, "..") && at->depth;
		return 0;
	}
	ret = at->tree->ops->lookup(at->tree, dir->id, name, &node);
	if (ret < 0)
		return ret;
	if (at->depth + 1 == DEPTH_MAX || at->links == LINKS_MAX)
		return -ELOOP;
	if (!S_ISLNK(node.mode)) {
		at->nodes[++at->depth] = node;
		return 0;
	}
	at->links++;
	ret = at->tree->ops->readlink(at->tree, node.id, &target);
	return ret < 0 ? ret : descend(at, text_string(&target));
}

static int descend(struct descent *at, const char *path)
{
	while (*(path += strspn(path, "/"))) {
		size_t len = strcspn(path, "/");
		char name[NAME_MAX + 1];
		int ret;

		if (len > NAME_MAX)
			return -ENAMETOOLONG;
		copy_string(name, len + 1, path);
		ret = step(at, name);
		if (ret < 0)
			return ret;
		path += len;
	}
	return 0;
}

int tree_resolve(struct tree *tree, const char *path, struct tree_node *node)
{
	struct descent at = { .tree = tree };
	int ret = tree->ops->stat(tree, tree->root, &at.nodes[0]);

	if (ret == 0)
		ret = descend(&at, path);
	*node = at.nodes[at.depth];
	return ret;
}
