/*
 * Planning the refresh of a mirror (see mirror.h). The tree is read and compared with what was
 * written, and whatever differs becomes an update. Nothing here changes the disk.
 *
 * A partial plan reads only the regions that have changed, from their entrances. What those regions
 * had before and lack now is unwanted. The few nodes of REGION_ANY are the directories above the
 * others: each is looked up again by its path, and a new one is met on the way to an entrance.
 * Of a spot that has changed, each path is read by itself.
 */
#include "transport/plain/mirror.h"

#include <limits.h>

#include "base/path.h"

/* A walk over the tree. A directory is visited before its entries, so it is also made first. */
struct walk {
	struct tree_visitor visitor;
	struct mirror *mirror;
	struct text path; /* the current node's path, relative to the mirror's directory */
	struct text content; /* the current node's content or target; empty for a directory */
	const struct region_set *changed; /* NULL for the whole tree */
	uint32_t region; /* in a partial plan, the one that is being read */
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

/* Whether the plan lists the entries of @region anew. */
static bool reads_region(const struct walk *walk, uint32_t region)
{
	return !walk->changed || region == REGION_ANY || region_set_has(walk->changed, region);
}

static int add_to_region(struct mirror *mirror, uint32_t region, struct mirror_entry *entry)
{
	struct mirror_list *list = map_get(&mirror->regions, region);

	if (!list) {
		list = calloc(1, sizeof(*list));
		if (!list || map_put(&mirror->regions, region, list) < 0) {
			free(list);
			return -ENOMEM;
		}
	}
	entry->is_listed = true;
	return vec_push(&list->entries, entry);
}

/* Keeps the current node in the mirror, and plans an update if the copy on disk differs. */
static int keep_node(struct walk *walk, enum entry_type type, const struct tree_node *node)
{
	struct mirror *mirror = walk->mirror;
	struct mirror_update update = {
		.entry = mirror_find_or_add(mirror, walk->path.data),
		.type = type,
		.permissions = permissions_for(type, node->mode),
		.hash = hash_bytes(walk->content.data, walk->content.len),
	};

	if (!update.entry)
		return -ENOMEM;
	if (update.entry->last_plan == mirror->plans)
		return 0;
	update.entry->last_plan = mirror->plans;
	if (mirror->options.list_entrances &&
	    (reads_region(walk, node->region) || !update.entry->is_listed) &&
	    add_to_region(mirror, node->region, update.entry) < 0)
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

/* Keeps a directory unless it fails. Returns 1 if it is kept and has entries, else 0 or -ENOMEM. */
static int enter_directory(struct walk *walk, const struct tree_node *node)
{
	struct tree *tree = walk->mirror->options.tree;
	struct tree_visitor probe = { .visit = stop_at_first_entry };
	int probed = tree->ops->list(tree, &walk->mirror->call, node->id, &probe);

	if (probed < 0)
		return leave_node_out(walk, probed);
	if (keep_node(walk, ENTRY_DIRECTORY, node) < 0)
		return -ENOMEM;
	return probed;
}

static int visit_directory(struct walk *walk, const struct tree_node *node)
{
	struct tree *tree = walk->mirror->options.tree;
	int ret = enter_directory(walk, node);

	if (ret <= 0)
		return ret;
	return tree->ops->list(tree, &walk->mirror->call, node->id, &walk->visitor);
}

static int visit_link(struct walk *walk, const struct tree_node *node)
{
	struct tree *tree = walk->mirror->options.tree;
	int ret = tree->ops->readlink(tree, &walk->mirror->call, node->id, &walk->content);

	if (ret < 0)
		return ret;
	return keep_node(walk, ENTRY_LINK, node);
}

static int visit_file(struct walk *walk, const struct tree_node *node)
{
	struct tree *tree = walk->mirror->options.tree;
	int ret = tree->ops->content(tree, &walk->mirror->call, node->id, &walk->content);

	if (ret < 0)
		return leave_node_out(walk, ret);
	return keep_node(walk, ENTRY_FILE, node);
}

/* Makes the entry @name of the current node the current node. */
static int step_down(struct walk *walk, const char *name)
{
	if (walk->path.len > 0)
		text_put(&walk->path, "/");
	text_truncate(&walk->content, 0);
	return text_put(&walk->path, name);
}

static int visit_current(struct walk *walk, const struct tree_node *node)
{
	if (S_ISDIR(node->mode))
		return visit_directory(walk, node);
	if (S_ISLNK(node->mode))
		return visit_link(walk, node);
	return visit_file(walk, node);
}

static int visit_node(struct tree_visitor *visitor, const char *name, const struct tree_node *node)
{
	struct walk *walk = container_of(visitor, struct walk, visitor);
	size_t parent_len = walk->path.len;
	int ret;

	if (walk->changed && node->region != walk->region)
		return 0;
	if (step_down(walk, name) < 0)
		return -ENOMEM;
	/* The names come from users and drivers, and must not lead out of the directory. */
	if (path_is_file_name(name, strlen(name)))
		ret = visit_current(walk, node);
	else
		ret = leave_node_out(walk, -EINVAL);
	text_truncate(&walk->path, parent_len);
	return ret;
}

/*
 * Keeps the directories on @path, and makes @node, at its end, the current node. Returns 1,
 * -ENOMEM, or 0 if the tree lacks the path or a directory on it fails.
 */
static int follow_path(struct walk *walk, const char *path, struct tree_node *node)
{
	struct tree *tree = walk->mirror->options.tree;

	node->id = walk->mirror->root;
	text_truncate(&walk->path, 0);
	for (;;) {
		size_t len = strcspn(path, "/");
		char name[NAME_MAX + 1];
		int ret;

		if (len > NAME_MAX || !path_is_file_name(path, len))
			return 0;
		copy_string(name, len + 1, path);
		if (tree->ops->lookup(tree, &walk->mirror->call, node->id, name, node) < 0)
			return 0;
		if (step_down(walk, name) < 0)
			return -ENOMEM;
		if (path[len] == '\0')
			return 1;
		if (!S_ISDIR(node->mode))
			return 0;
		/* These never fail, and to find their first entry may take a long search. */
		if (node->region == REGION_ANY)
			ret = keep_node(walk, ENTRY_DIRECTORY, node) < 0 ? -ENOMEM : 1;
		else
			ret = enter_directory(walk, node);
		if (ret <= 0)
			return ret;
		path += len + 1;
	}
}

/*
 * Visits the node at @path if it is of walk->region. A directory of REGION_ANY is kept, but not
 * listed. A path that the tree lacks is no error.
 */
static int visit_path(struct walk *walk, const char *path)
{
	struct tree_node node;
	int ret = follow_path(walk, path, &node);

	if (ret <= 0)
		return ret;
	if (node.region != walk->region)
		return 0;
	if (node.region == REGION_ANY && S_ISDIR(node.mode))
		return keep_node(walk, ENTRY_DIRECTORY, &node);
	return visit_current(walk, &node);
}

/* Visits the node at @path, but nothing below it. If the tree lacks it, its entry is unwanted. */
static int visit_path_alone(struct walk *walk, const char *path)
{
	struct mirror *mirror = walk->mirror;
	struct mirror_entry *entry = mirror_find_or_add(mirror, path);
	struct tree_node node;
	int ret;

	if (!entry || vec_push(&mirror->scope.entries, entry) < 0)
		return -ENOMEM;
	if (entry->last_plan == mirror->plans)
		return 0;
	entry->wanted = false;
	ret = follow_path(walk, path, &node);
	if (ret <= 0)
		return ret;
	if (S_ISDIR(node.mode))
		return enter_directory(walk, &node) < 0 ? -ENOMEM : 0;
	return visit_current(walk, &node);
}

/* @paths start at the tree's root, and each ends in a NUL. */
static int visit_each(struct walk *walk, const struct text *paths,
		      int (*visit)(struct walk *walk, const char *path))
{
	for (size_t at = 0; at < paths->len; at += strlen(paths->data + at) + 1) {
		const char *below_root =
			after_prefix(paths->data + at + 1, walk->mirror->options.root);

		if (below_root && *below_root == '/' && visit(walk, below_root + 1) < 0)
			return -ENOMEM;
	}
	return 0;
}

static int visit_region(struct walk *walk, uint32_t region)
{
	const struct mirror_options *options = &walk->mirror->options;
	AUTO(text_free) struct text paths = { 0 };

	if (options->list_entrances(options->data, &walk->mirror->call, region, &paths) < 0)
		return -ENOMEM;
	walk->region = region;
	return visit_each(walk, &paths, visit_path);
}

/* Moves the entries of @region into the plan's scope, where none is wanted until it is visited. */
static int take_into_scope(struct mirror *mirror, uint32_t region)
{
	struct mirror_list *list = map_get(&mirror->regions, region);

	if (!list)
		return 0;
	if (vec_reserve(&mirror->scope.entries, list->entries.len) < 0)
		return -ENOMEM;
	vec_each(entry, &list->entries) {
		(*entry)->wanted = false;
		(*entry)->is_listed = false;
		vec_push(&mirror->scope.entries, *entry);
	}
	map_remove(&mirror->regions, region);
	vec_free(&list->entries);
	free(list);
	return 0;
}

static int walk_changed_regions(struct walk *walk)
{
	struct mirror *mirror = walk->mirror;
	size_t of_any_region;

	if (take_into_scope(mirror, REGION_ANY) < 0)
		return -ENOMEM;
	of_any_region = mirror->scope.entries.len;
	map_each(slot, &walk->changed->regions)
		if (take_into_scope(mirror, slot->key) < 0)
			return -ENOMEM;

	walk->region = REGION_ANY;
	for (size_t i = 0; i < of_any_region; i++)
		if (visit_path(walk, mirror->scope.entries.items[i]->path) < 0)
			return -ENOMEM;
	map_each(slot, &walk->changed->regions)
		if (visit_region(walk, slot->key) < 0)
			return -ENOMEM;
	return 0;
}

/* Appends the paths of the spots. The region of a spot that is too large joins @changed instead. */
static int list_spots(struct mirror *mirror, struct region_set *changed, struct text *paths)
{
	struct tree *tree = mirror->options.tree;

	vec_each(each, &changed->spots) {
		AUTO(spot_nodes_free) struct spot_nodes nodes = { 0 };

		if (region_set_has(changed, each->region))
			continue;
		if (tree->ops->list_spot(tree, &mirror->call, each->spot, &nodes) == 0)
			text_append(paths, text_string(&nodes.paths), nodes.paths.len);
		else
			region_set_add(changed, each->region);
	}
	return changed->all ? -ENOMEM : text_status(paths);
}

static int walk_changes(struct walk *walk, struct region_set *changed)
{
	AUTO(text_free) struct text paths = { 0 };

	if (list_spots(walk->mirror, changed, &paths) < 0 || walk_changed_regions(walk) < 0)
		return -ENOMEM;
	return visit_each(walk, &paths, visit_path_alone);
}

static void clear_updates(struct mirror *mirror)
{
	vec_each(update, &mirror->updates)
		text_free(&update->content);
	vec_free(&mirror->updates);
	vec_free(&mirror->scope.entries);
}

void mirror_clear_plan(struct mirror *mirror)
{
	clear_updates(mirror);
	mirror->is_partial = false;
	map_each(slot, &mirror->regions) {
		struct mirror_list *list = slot->value;

		vec_free(&list->entries);
	}
	map_free_with_values(&mirror->regions);
	map_each(slot, &mirror->entries) {
		struct mirror_entry *entry = slot->value;

		entry->wanted = false;
		entry->is_listed = false;
	}
}

int mirror_plan(struct mirror *mirror, struct region_set *changed, struct rdmasim_error *err)
{
	struct walk walk = { .visitor.visit = visit_node, .mirror = mirror, .changed = changed };
	struct tree *tree = mirror->options.tree;
	int ret;

	mirror->plans++;
	if (changed) {
		clear_updates(mirror);
		mirror->is_partial = true;
		ret = walk_changes(&walk, changed);
	} else {
		mirror_clear_plan(mirror);
		ret = tree->ops->list(tree, &mirror->call, mirror->root, &walk.visitor);
	}
	text_free(&walk.path);
	text_free(&walk.content);
	return ret < 0 ? error_no_memory(err) : 0;
}
