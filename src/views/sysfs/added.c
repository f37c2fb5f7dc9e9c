/* Files and directories that exist only because a file rule names them. */
#include "base/glob.h"
#include "views/sysfs/node.h"

static const char *path_of(const struct node *node)
{
	return node->dev->adapter->file_rules.added_paths.items[node->item];
}

static const char *added_name(const struct node *node, char *buffer)
{
	const char *slash = strrchr(path_of(node), '/');

	return slash ? slash + 1 : path_of(node);
}

/* Whether @path is a directory of the kind that node_shows_counters() is about. */
static bool holds_counters(const char *path)
{
	return same(path, "hw_counters") || glob_matches("ports/*/*", path);
}

static bool added_present(const struct node *node)
{
	mode_t type = file_rules_added_type(&node->dev->adapter->file_rules, path_of(node));

	if (type == S_IFDIR && !node_shows_counters(node) && holds_counters(path_of(node)))
		return false;
	return type == (node_type_of(node->kind)->mode & S_IFMT);
}

static struct node owning_device(const struct node *node)
{
	struct node directory = node_fresh(node, N_CLASS_DEVICE, CLASS_DEVICE_RDMA);

	directory.dev = node->dev;
	return directory;
}

/* The rule holds the content, so a write has nothing to act on. */
static int store_nothing(const struct node *node, const char *value, size_t len)
{
	return 0;
}

/* An added path may be a file at one time and a directory at another, so it is offered as both. */
static void offer_added_path(const struct node *dir, struct adapter *adapter, size_t position,
			     struct walk *walk)
{
	struct node child = node_fresh(dir, N_ADDED_FILE, 0);

	child.dev = adapter->dev;
	child.item = position;
	walk_offer(walk, &child);
	child.kind = N_ADDED_DIRECTORY;
	walk_offer(walk, &child);
}

void walk_added(const struct node *dir, struct walk *walk)
{
	AUTO(text_free) struct text prefix = { 0 };
	const struct file_rules *rules;
	struct adapter *adapter;

	if (dir->dev && !dir->dev->adapter->file_rules.all.len)
		return;
	adapter = node_rule_path(dir, &prefix);
	if (!adapter || (prefix.len && text_put(&prefix, "/") < 0))
		return;
	rules = &adapter->file_rules;
	for (size_t i = 0; i < rules->added_paths.len && !walk->done; i++) {
		const char *name = after_prefix(rules->added_paths.items[i], text_string(&prefix));

		if (!name || strchr(name, '/'))
			continue;
		if (walk->wanted && !same(name, walk->wanted))
			continue;
		if (!node_has_child(dir, name))
			offer_added_path(dir, adapter, i, walk);
	}
}

const struct node_type sysfs_added_types[] = {
	[N_ADDED_FILE] = { .mode = FILE_RO,
			   .name_of = added_name,
			   .present = added_present,
			   .parent_of = owning_device,
			   .store = store_nothing },
	[N_ADDED_DIRECTORY] = { .mode = DIRECTORY,
				.name_of = added_name,
				.present = added_present,
				.parent_of = owning_device },
};
