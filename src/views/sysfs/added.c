/* Files and directories that exist only because a file rule names them. */
#include "base/glob.h"
#include "hardware/adapter.h"
#include "views/sysfs/node.h"

static const char *path_of(const struct node *node)
{
	return node->dev->adapter->added_paths.items[node->item];
}

static const char *added_name(const struct node *node, char *buffer)
{
	const char *slash = strrchr(path_of(node), '/');

	return slash ? slash + 1 : path_of(node);
}

static bool added_present(const struct node *node)
{
	const char *path = path_of(node);
	mode_t type = adapter_added_type(node->dev->adapter, path);

	/* A container sees no directory of counters, and no driver's or client's port group. */
	if (type == S_IFDIR && !sees_counters(node) &&
	    (same(path, "hw_counters") || glob_matches("ports/*/*", path)))
		return false;
	return type == (type_of(node->kind)->mode & S_IFMT);
}

static struct node owning_device(const struct node *node)
{
	return (struct node){ .view = node->view, .kind = N_MEMBER, .dev = node->dev };
}

/* The rule holds the content, so a write has nothing to act on. */
static int store_nothing(const struct node *node, const char *value, size_t len)
{
	return 0;
}

void walk_added(const struct node *dir, struct walk *walk)
{
	AUTO(text_free) struct text prefix = { 0 };
	struct adapter *adapter;

	if (dir->dev && !dir->dev->adapter->files.len)
		return;
	adapter = node_rule_path(dir, &prefix);
	if (!adapter || (prefix.len && text_put(&prefix, "/") < 0))
		return;
	for (size_t i = 0; i < adapter->added_paths.len && !walk->done; i++) {
		const char *name =
			after_prefix(adapter->added_paths.items[i], text_string(&prefix));
		struct node child = { .view = dir->view, .dev = adapter->dev, .item = i };

		if (!name || strchr(name, '/') || (walk->wanted && !same(name, walk->wanted)) ||
		    node_has_child(dir, name))
			continue;
		for (child.kind = N_ADDED_FILE; child.kind <= N_ADDED_DIRECTORY; child.kind++)
			walk_offer(walk, &child);
	}
}

const struct node_type added_types[N_KINDS] = {
	[N_ADDED_FILE] = { FILE_RO, .name_of = added_name, .present = added_present,
			   .parent_of = owning_device, .store = store_nothing },
	[N_ADDED_DIRECTORY] = { DIRECTORY, .name_of = added_name, .present = added_present,
				.parent_of = owning_device },
};
