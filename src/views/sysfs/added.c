/* Files and directories that exist only because a file rule names them. */
#include "base/glob.h"
#include "views/sysfs/node.h"

const char *node_added_path(const struct node *node)
{
	const struct added_path *added =
		map_get(&node->dev->adapter->file_rules.added_by_number, node->item);

	return added ? added->path : NULL;
}

static const char *last_step(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

static const char *added_name(const struct node *node, char *buffer)
{
	return last_step(node_added_path(node));
}

/* Whether a caller in another network namespace would lack the directory at @path. */
static bool is_of_first_namespace(const char *path)
{
	return same(path, "hw_counters") || same(path, "device/net") ||
		glob_matches("ports/*/*", path);
}

static bool added_present(const struct node *node)
{
	const char *path = node_added_path(node);
	mode_t type;

	if (!path)
		return false;
	type = file_rules_added_type(node->dev->adapter, path);
	if (type == S_IFDIR && !node_shows_counters(node) && is_of_first_namespace(path))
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
static void offer_added(const struct node *dir, const struct added_path *added, struct walk *walk)
{
	struct node child = node_fresh(dir, N_ADDED_FILE, 0);

	if (!node_is_added(dir) && node_has_child(dir, last_step(added->path)))
		return;
	child.dev = added->adapter->dev;
	child.item = added->number;
	walk_offer(walk, &child);
	child.kind = N_ADDED_DIRECTORY;
	walk_offer(walk, &child);
}

/* Of the adapters that add the same path to their PCI function, only one offers it. */
static void offer_if_oldest(const struct node *dir, const struct added_path *added,
			    struct walk *walk)
{
	if (!walk->done && file_rules_added(added->adapter, added->path) == added)
		offer_added(dir, added, walk);
}

static bool search_added(const struct node *dir, const struct added_path *first, struct walk *walk)
{
	const struct id_table *candidates = file_rules_search_added(first, walk->pattern);
	const struct added_path *previous = NULL;

	if (!candidates)
		return false;
	id_table_each(const struct added_path, added, candidates) {
		if (added != previous && added->parent == first->parent)
			offer_if_oldest(dir, added, walk);
		previous = added;
	}
	return true;
}

static void list_added(const struct node *dir, const struct adapter *holder, const char *path,
		       struct walk *walk)
{
	const struct added_path *added = file_rules_first_added_in(holder, path);

	if (added && walk->pattern && search_added(dir, added, walk))
		return;
	for (; added && !walk->done; added = added->siblings.next)
		offer_if_oldest(dir, added, walk);
}

void walk_added(const struct node *dir, struct walk *walk)
{
	AUTO(text_free) struct text path = { 0 };
	const struct added_path *added;
	const struct adapter *adapter;

	if (!node_is_near_rules(dir) || node_holds_rdma_devices(dir))
		return;
	adapter = node_rule_path(dir, &path);
	if (!adapter || path.failed)
		return;
	if (!walk->wanted) {
		each_rule_holder(holder, adapter, text_string(&path))
			list_added(dir, holder, text_string(&path), walk);
		return;
	}
	if (path.len)
		text_put(&path, "/");
	if (text_put(&path, walk->wanted) < 0)
		return;
	added = file_rules_added(adapter, path.data);
	if (added)
		offer_added(dir, added, walk);
}

const struct node_type sysfs_added_types[] = {
	{ .kind = N_ADDED_FILE,
	  .mode = FILE_RO,
	  .name_of = added_name,
	  .present = added_present,
	  .parent_of = owning_device,
	  .store = store_nothing },
	{ .kind = N_ADDED_DIRECTORY,
	  .mode = DIRECTORY,
	  .name_of = added_name,
	  .present = added_present,
	  .parent_of = owning_device },
	{ 0 },
};
