/*
 * Planning the refresh of a mirror (see mirror.h). The whole tree is read and compared with the
 * manifest, and whatever differs becomes an update. Nothing here changes the disk.
 */
#include "transport/plain/mirror.h"

/* A walk over the tree. A directory is visited before its entries, so it is also made first. */
struct walk {
	struct tree_visitor visitor;
	struct mirror *mirror;
	struct text path; /* the current node's path, relative to the mirror's directory */
	struct text content; /* the current node's content or target; empty for a directory */
};

/* Keeps the current node in the mirror, and plans an update if the copy on disk differs. */
static int keep_node(struct walk *walk, enum entry_type type, mode_t mode)
{
	struct mirror *mirror = walk->mirror;
	struct manifest_entry *entry = manifest_find_or_add(&mirror->manifest, walk->path.data);
	struct mirror_update update = { .entry = entry, .type = type, .mode = mode };

	if (!entry)
		return -ENOMEM;
	entry->failing = false;
	entry->wanted = true;
	if (entry->type == type && entry->hash == hash_bytes(walk->content.data, walk->content.len))
		return 0;

	if (text_append(&update.content, text_string(&walk->content), walk->content.len) < 0 ||
	    vec_push(&mirror->updates, update) < 0) {
		text_free(&update.content);
		return -ENOMEM;
	}
	return 0;
}

/* A plain file cannot fail to be read, so a node that fails is left out. That is reported once. */
static int leave_node_out(struct walk *walk, int error)
{
	struct mirror *mirror = walk->mirror;
	struct manifest_entry *entry = manifest_find_or_add(&mirror->manifest, walk->path.data);

	if (!entry)
		return -ENOMEM;
	if (!entry->failing)
		mirror->options.left_out(mirror->options.data, entry->path, error);
	entry->failing = true;
	entry->wanted = false;
	return 0;
}

static int stop_at_first_entry(struct tree_visitor *visitor, const char *name,
			       const struct tree_node *node)
{
	return 1;
}

static int visit_directory(struct walk *walk, const struct tree_node *node)
{
	struct tree *tree = walk->mirror->options.tree;
	struct call *call = &walk->mirror->call;
	struct tree_visitor probe = { .visit = stop_at_first_entry };
	int probed;
	int ret;

	/* This gives an errno if the directory fails, 0 if it is empty, and otherwise 1. */
	probed = tree->ops->list(tree, call, node->id, &probe);
	if (probed < 0)
		return leave_node_out(walk, probed);
	ret = keep_node(walk, ENTRY_DIRECTORY, node->mode);
	if (ret < 0)
		return ret;
	if (probed == 0)
		return 0;
	return tree->ops->list(tree, call, node->id, &walk->visitor);
}

static int visit_link(struct walk *walk, const struct tree_node *node)
{
	struct tree *tree = walk->mirror->options.tree;
	int ret = tree->ops->readlink(tree, &walk->mirror->call, node->id, &walk->content);

	if (ret < 0)
		return ret;
	return keep_node(walk, ENTRY_LINK, node->mode);
}

static int visit_file(struct walk *walk, const struct tree_node *node)
{
	struct tree *tree = walk->mirror->options.tree;
	int ret = tree->ops->content(tree, &walk->mirror->call, node->id, &walk->content);

	if (ret < 0)
		return leave_node_out(walk, ret);
	return keep_node(walk, ENTRY_FILE, node->mode);
}

static int visit_node(struct tree_visitor *visitor, const char *name, const struct tree_node *node)
{
	struct walk *walk = container_of(visitor, struct walk, visitor);
	size_t parent_len = walk->path.len;
	int ret;

	if (parent_len > 0)
		text_put(&walk->path, "/");
	if (text_put(&walk->path, name) < 0)
		return -ENOMEM;
	text_truncate(&walk->content, 0);

	if (S_ISDIR(node->mode))
		ret = visit_directory(walk, node);
	else if (S_ISLNK(node->mode))
		ret = visit_link(walk, node);
	else
		ret = visit_file(walk, node);
	text_truncate(&walk->path, parent_len);
	return ret;
}

static int walk_tree(struct mirror *mirror)
{
	struct tree *tree = mirror->options.tree;
	struct walk walk = { .visitor.visit = visit_node, .mirror = mirror };
	int ret = tree->ops->list(tree, &mirror->call, mirror->root, &walk.visitor);

	text_free(&walk.path);
	text_free(&walk.content);
	return ret;
}

/* Fails if an update would replace anything that rdmasim has not written. */
static int check_way_is_clear(struct mirror *mirror, struct rdmasim_error *err)
{
	vec_each(update, &mirror->updates) {
		const struct manifest_entry *entry = update->entry;
		enum entry_type found;

		if (entry->type != ENTRY_NONE)
			continue;
		found = disk_inspect(mirror->dir, entry->path).type;
		if (found == ENTRY_DIRECTORY && update->type == ENTRY_DIRECTORY) {
			/* Someone else's directory is used as it is, and remains theirs. */
			update->type = ENTRY_NONE;
		} else if (found != ENTRY_NONE) {
			return error_set(err, -EEXIST,
					 "%s/%s is in the way: rdmasim did not write it, or it has "
					 "been changed",
					 mirror->path, entry->path);
		}
	}
	return 0;
}

void mirror_clear_plan(struct mirror *mirror)
{
	vec_each(update, &mirror->updates)
		text_free(&update->content);
	vec_free(&mirror->updates);
	map_each(slot, &mirror->manifest) {
		struct manifest_entry *entry = slot->value;

		entry->wanted = false;
	}
}

int mirror_plan(struct mirror *mirror, struct rdmasim_error *err)
{
	mirror_clear_plan(mirror);
	if (walk_tree(mirror) < 0)
		return error_no_memory(err);
	return check_way_is_clear(mirror, err);
}
