/*
 * Planning the refresh of a mirror (see mirror.h). The whole tree is read and compared with what
 * was written, and whatever differs becomes an update. Nothing here changes the disk.
 */
#include "transport/plain/mirror.h"

#include "base/path.h"

/* A walk over the tree. A directory is visited before its entries, so it is also made first. */
struct walk {
	struct tree_visitor visitor;
	struct mirror *mirror;
	struct text path; /* the current node's path, relative to the mirror's directory */
	struct text content; /* the current node's content or target; empty for a directory */
};

/* A file is never executable, and its owner may always read and write it. */
static mode_t permissions_for(enum entry_type type, mode_t mode)
{
	if (type != ENTRY_FILE)
		return 0;
	return (mode & DEFFILEMODE) | S_IRUSR | S_IWUSR;
}

static bool is_up_to_date(const struct mirror_update *update)
{
	const struct mirror_entry *entry = update->entry;

	if (entry->borrowed)
		return update->type == ENTRY_DIRECTORY;
	return mirror_type_written(entry) == update->type && entry->written.hash == update->hash &&
		entry->permissions == update->permissions;
}

/* Keeps the current node in the mirror, and plans an update if the copy on disk differs. */
static int keep_node(struct walk *walk, enum entry_type type, mode_t mode)
{
	struct mirror *mirror = walk->mirror;
	struct mirror_update update = {
		.entry = mirror_find_or_add(mirror, walk->path.data),
		.type = type,
		.permissions = permissions_for(type, mode),
		.hash = hash_bytes(walk->content.data, walk->content.len),
	};

	if (!update.entry)
		return -ENOMEM;
	update.entry->failing = false;
	/* An entry that changes its type must go before the new entry can be made. */
	update.entry->wanted = mirror_type_written(update.entry) == type;
	if (is_up_to_date(&update))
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
	struct mirror_entry *entry = mirror_find_or_add(mirror, walk->path.data);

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

	/* The names come from users and drivers, and must not lead out of the directory. */
	if (!path_is_file_name(name, strlen(name)))
		ret = leave_node_out(walk, -EINVAL);
	else if (S_ISDIR(node->mode))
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

void mirror_clear_plan(struct mirror *mirror)
{
	vec_each(update, &mirror->updates)
		text_free(&update->content);
	vec_free(&mirror->updates);
	map_each(slot, &mirror->entries) {
		struct mirror_entry *entry = slot->value;

		entry->wanted = false;
	}
}

int mirror_plan(struct mirror *mirror, struct rdmasim_error *err)
{
	mirror_clear_plan(mirror);
	if (walk_tree(mirror) < 0)
		return error_no_memory(err);
	return 0;
}
