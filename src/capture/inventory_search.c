/*
 * Finding where a source keeps its devices. The machine has them all in class/infiniband. A copy
 * may start at any level above them, may be wrapped in a folder, and may have them only below their
 * PCI functions.
 */
#include "base/glob.h"
#include "capture/inventory.h"
#include "capture/valid.h"

#define SEARCH_DEPTH_MAX 24 /* steps below sys/devices */

struct search {
	struct inventory *inventory;
	struct snapshot *snapshot;
	struct map entries_by_name; /* by the hash of the name */
	VEC(struct item *) dangling; /* links to devices that may yet turn up elsewhere */
};

static void search_free_auto(struct search *search)
{
	map_free(&search->entries_by_name);
	vec_free(&search->dangling);
}

static bool is_function(const struct item *item)
{
	return valid_pci_address(item->name, strlen(item->name));
}

static bool is_root_bus(const struct item *item)
{
	return glob_matches("pci*:*", item->name);
}

static void add_entry(struct search *search, struct item *entry)
{
	uint64_t key = hash_string(entry->name);
	const struct item *earlier =
		map_probe(&search->entries_by_name, struct item, key, same(it->name, entry->name));

	if (earlier)
		return;
	if (map_put(&search->entries_by_name, key, entry) < 0)
		snapshot_no_memory(search->snapshot);
	snapshot_push(search->snapshot, &search->inventory->entries, entry);
}

static void add_entries(struct search *search, struct item *dir)
{
	each_item(entry, search->snapshot, dir) {
		if (item_at(search->snapshot, dir, entry->name))
			add_entry(search, entry);
		else
			snapshot_push(search->snapshot, &search->dangling, entry);
	}
}

/* The directory of the class. */

static bool holds_devices(struct snapshot *snapshot, struct item *dir)
{
	each_item(entry, snapshot, dir) {
		struct item *device = item_at(snapshot, dir, entry->name);

		if (item_child(snapshot, device, "ports") ||
		    item_child(snapshot, device, "node_guid"))
			return true;
	}
	return false;
}

/* A path of several steps is unmistakable. A shorter path counts only if devices are there. */
static struct item *devices_at(struct snapshot *snapshot, struct item *start, const char *path)
{
	struct item *dir = item_at(snapshot, start, path);

	if (strchr(path, '/') || holds_devices(snapshot, dir))
		return dir;
	return NULL;
}

static struct item *devices_in_copy(struct snapshot *snapshot, const char *path)
{
	struct item *found = devices_at(snapshot, &snapshot->root, path);

	if (found)
		return found;
	each_item(wrapper, snapshot, &snapshot->root) {
		struct item *dir = is_function(wrapper) ? NULL :
							  devices_at(snapshot, wrapper, path);

		if (dir && found)
			snapshot_note(snapshot, "%s: left out, as a capture holds only one machine",
				      wrapper->name);
		else if (dir)
			found = dir;
	}
	return found;
}

static struct item *find_class_in_copy(struct snapshot *snapshot)
{
	static const char *const paths[] = { "sys/class/infiniband", "class/infiniband",
					     "infiniband" };

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		struct item *dir = devices_in_copy(snapshot, paths[i]);

		if (dir)
			return dir;
	}
	/* Devices at the top are outside the usual places, so their files may have been dropped. */
	if (snapshot->partial)
		return NULL;
	return devices_in_copy(snapshot, ".");
}

static void search_class(struct search *search, struct item *dir)
{
	struct inventory *inventory = search->inventory;

	if (!dir)
		return;
	inventory->class_dir = dir->parent;
	if (dir->parent && same(dir->parent->name, "class"))
		inventory->sys_dir = dir->parent->parent;
	add_entries(search, dir);
}

/* The directories of the PCI functions, and of other parents. */

/* Most of sys/devices cannot hold an adapter, and is not even listed. */
static bool may_lead_to_device(const struct item *dir, const struct item *child)
{
	if (is_function(dir))
		return is_function(child) || is_root_bus(child) || strstr(child->name, ".sf.");
	return !same(dir->name, "virtual") && !same(child->name, "system");
}

static void search_below(struct search *search, struct item *dir, unsigned int depth)
{
	add_entries(search, item_child(search->snapshot, dir, "infiniband"));
	if (depth == SEARCH_DEPTH_MAX)
		return;
	each_item(child, search->snapshot, dir)
		if (child->type == S_IFDIR && !same(child->name, "infiniband") &&
		    may_lead_to_device(dir, child))
			search_below(search, child, depth + 1);
}

/* @dir is like sys/bus/pci/devices or like sys/devices. */
static void search_functions(struct search *search, struct item *dir)
{
	each_item(entry, search->snapshot, dir)
		if (is_function(entry) || is_root_bus(entry))
			search_below(search, item_at(search->snapshot, dir, entry->name), 0);
}

/* @top is sys, or a directory below it at which the copy starts. */
static void search_parents(struct search *search, struct item *top)
{
	struct snapshot *snapshot = search->snapshot;

	search_below(search, item_child(snapshot, top, "devices"), 0);
	search_functions(search, item_at(snapshot, top, "bus/pci/devices"));
	search_functions(search, item_at(snapshot, top, "pci/devices"));
	search_functions(search, top);
}

/* Returns whether the copy that starts at @start has devices. */
static bool search_without_class(struct search *search, struct item *start)
{
	struct inventory *inventory = search->inventory;
	struct item *top = item_at(search->snapshot, start, "sys") ?: start;

	search_parents(search, top);
	if (!inventory->entries.len)
		return false;
	inventory->sys_dir = top;
	inventory->class_dir = item_child(search->snapshot, top, "class");
	return true;
}

static void search_copy(struct search *search)
{
	struct snapshot *snapshot = search->snapshot;
	struct inventory *inventory = search->inventory;

	search_class(search, find_class_in_copy(snapshot));
	if (inventory->sys_dir) {
		search_parents(search, inventory->sys_dir);
		return;
	}
	if (inventory->entries.len || search_without_class(search, &snapshot->root))
		return;
	each_item(wrapper, snapshot, &snapshot->root)
		if (search_without_class(search, wrapper))
			return;
}

void inventory_search(struct inventory *inventory)
{
	struct snapshot *snapshot = inventory->snapshot;
	AUTO(search_free) struct search search = { .inventory = inventory, .snapshot = snapshot };

	if (snapshot->live)
		search_class(&search, item_at(snapshot, &snapshot->root, "class/infiniband"));
	else
		search_copy(&search);
	vec_each(link, &search.dangling)
		add_entry(&search, *link);
}
