/* A node's attributes, and path resolution for callers that have no kernel to do it for them. */
#include "iface/tree.h"

#include <limits.h>
#include <stdio.h>

#define DEPTH_MAX 64
#define LINKS_MAX 8

struct descent {
	struct tree *tree;
	struct call *call;
	struct tree_node nodes[DEPTH_MAX]; /* from the root down to the current node */
	size_t depth; /* the position of the current node */
	size_t links_followed;
};

static int descend(struct descent *descent, const char *path);

static int follow_link(struct descent *descent, uint64_t id)
{
	AUTO(text_free) struct text target = { 0 };
	int ret = descent->tree->ops->readlink(descent->tree, descent->call, id, &target);

	if (ret < 0)
		return ret;
	descent->links_followed++;
	return descend(descent, text_string(&target));
}

static int take_step(struct descent *descent, const char *name)
{
	const struct tree_node *dir = &descent->nodes[descent->depth];
	struct tree *tree = descent->tree;
	struct tree_node node;
	int ret;

	if (!S_ISDIR(dir->mode))
		return -ENOTDIR;
	if (same(name, "."))
		return 0;
	if (same(name, "..")) {
		if (descent->depth > 0)
			descent->depth--;
		return 0;
	}
	if (descent->depth == 0 && tree->proc && same(name, "proc"))
		ret = tree->ops->stat(tree, descent->call, tree->proc, &node);
	else
		ret = tree->ops->lookup(tree, descent->call, dir->id, name, &node);
	if (ret < 0)
		return ret;
	if (descent->depth + 1 == DEPTH_MAX || descent->links_followed == LINKS_MAX)
		return -ELOOP;
	if (S_ISLNK(node.mode))
		return follow_link(descent, node.id);
	descent->nodes[++descent->depth] = node;
	return 0;
}

static int descend(struct descent *descent, const char *path)
{
	for (;;) {
		char name[NAME_MAX + 1];
		size_t len;
		int ret;

		path += strspn(path, "/");
		len = strcspn(path, "/");
		if (len == 0)
			return 0;
		if (len > NAME_MAX)
			return -ENAMETOOLONG;
		copy_string(name, len + 1, path);
		ret = take_step(descent, name);
		if (ret < 0)
			return ret;
		path += len;
	}
}

struct stat tree_node_status(const struct tree_node *node, uid_t uid, gid_t gid, time_t time)
{
	return (struct stat){
		.st_ino = node->id,
		.st_mode = node->mode,
		/* With 1, tools that walk trees infer nothing about subdirectories. */
		.st_nlink = 1,
		.st_size = node->size,
		.st_rdev = node->device,
		.st_blksize = TREE_BLOCK_BYTES,
		.st_uid = uid,
		.st_gid = gid,
		.st_atim.tv_sec = time,
		.st_mtim.tv_sec = time,
		.st_ctim.tv_sec = time,
	};
}

void tree_find_network(struct tree *tree, struct caller *who)
{
	char path[sizeof("/proc/-2147483648/ns/net")];
	struct stat status;

	if (who->netns || !tree->ops->tells_networks_apart ||
	    !tree->ops->tells_networks_apart(tree))
		return;
	snprintf(path, sizeof(path), "/proc/%d/ns/net", who->pid);
	if (stat(path, &status) == 0)
		who->netns = status.st_ino;
}

bool tree_hides(struct tree *tree, uint64_t dir, const char *name)
{
	if (after_prefix(name, tree->reserved))
		return true;
	return tree->ops->hides && tree->ops->hides(tree, dir, name);
}

int tree_resolve(struct tree *tree, struct call *call, const char *path, struct tree_node *node)
{
	struct descent descent = { .tree = tree, .call = call };
	int ret = tree->ops->stat(tree, call, tree->root, &descent.nodes[0]);

	if (ret == 0)
		ret = descend(&descent, path);
	*node = descent.nodes[descent.depth];
	return ret;
}
