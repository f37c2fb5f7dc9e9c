/*
 * The names that the kernel has cached. It caches them for ever, so after a change of layout each
 * name in its spot or its region is looked up again, and the kernel is told of those that differ.
 * Telling the kernel waits for the directory's lock, which a client may hold until it has been
 * served. A second thread therefore does the telling, one batch at a time.
 */
#include <sys/eventfd.h>

#include "transport/fuse/mount.h"
#include "transport/fuse/notices.h"
#include "transport/thread.h"

/* Returns the entry for @node, made or renamed if need be, or NULL if there is no memory. */
static struct entry *get_entry(struct mount *mount, const struct tree_node *node, const char *name)
{
	struct entry *entry = entry_table_find(&mount->entries, node->id);

	if (!entry)
		return entry_table_add(&mount->entries, node->id, node->region, name);
	if (entry->name && same(entry->name, name))
		return entry;
	return entry_table_rename(&mount->entries, entry, name) == 0 ? entry : NULL;
}

int mount_remember_entry(struct mount *mount, uint64_t dir, const char *name,
			 const struct tree_node *node)
{
	struct entry *entry;

	/* A stand-in is never invalidated, since that would detach what is mounted on it. */
	if (stand_in_is_id(node->id))
		return 0;
	entry = get_entry(mount, node, name);
	if (!entry)
		return -ENOMEM;
	entry->dir = dir;
	entry->size = node->size;
	entry->mode = node->mode;
	entry->uncached = node->uncached;
	entry->lookups++;
	return 0;
}

void mount_forget_entry(struct mount *mount, uint64_t id, uint64_t lookups)
{
	struct entry *entry = entry_table_find(&mount->entries, id);

	if (!entry)
		return;
	entry->lookups -= MIN(lookups, (uint64_t)entry->lookups);
	if (entry->lookups == 0)
		entry_table_remove(&mount->entries, entry);
}

bool mount_lose_entry(struct mount *mount, uint64_t id)
{
	struct entry *entry = entry_table_find(&mount->entries, id);

	if (!entry || !entry->uncached || !entry->name)
		return false;
	entry_table_rename(&mount->entries, entry, NULL);
	return true;
}

int mount_recall_entry(const struct mount *mount, uint64_t id, struct tree_node *node)
{
	const struct entry *entry = entry_table_find(&mount->entries, id);

	if (!entry)
		return -ENOENT;
	*node = (struct tree_node){ .id = id, .mode = entry->mode, .size = entry->size };
	return 0;
}

static void invalidations_free(struct invalidations *batch)
{
	vec_each(item, &batch->items)
		free(item->name);
	vec_free(&batch->items);
}

/* This is the second thread. */
static void *send_invalidations(void *data)
{
	struct mount *mount = data;
	const int fd = fuse_session_fd(mount->session);

	vec_each(item, &mount->sending.items) {
		notice_stale_inode(fd, item->inode);
		if (item->name)
			notice_stale_entry(fd, item->parent, item->name);
	}
	eventfd_write(mount->thread_finished.fd, 1);
	return NULL;
}

/* If no thread can be started now, the invalidations wait for the next change of layout. */
static void start_thread(struct mount *mount)
{
	if (mount->thread_runs || mount->waiting.items.len == 0)
		return;
	mount->thread_finished.fd = eventfd(0, EFD_CLOEXEC);
	if (mount->thread_finished.fd < 0)
		return;
	mount->sending = mount->waiting;

	mount->thread_runs = thread_start(&mount->thread, send_invalidations, mount) == 0;
	if (mount->thread_runs) {
		mount->waiting = (struct invalidations){ 0 };
	} else {
		mount->sending = (struct invalidations){ 0 };
		close(take_fd(&mount->thread_finished.fd));
	}
}

void mount_thread_finished(struct watch *watch, short events)
{
	struct mount *mount = container_of(watch, struct mount, thread_finished);

	pthread_join(mount->thread, NULL);
	mount->thread_runs = false;
	close(take_fd(&watch->fd));
	invalidations_free(&mount->sending);
	start_thread(mount);
}

/* Without memory for the invalidation, the entry stays as it is until its next check. */
static void check_entry(struct mount *mount, struct call *call, struct entry *entry)
{
	struct invalidation item = { .inode = entry->id,
				     .parent = mount_inode_of(mount, entry->dir) };
	struct tree *tree = mount->options.tree;
	struct tree_node node;
	bool still_there = tree->ops->lookup(tree, call, entry->dir, entry->name, &node) == 0 &&
		node.id == entry->id;

	/* A name that must no longer be cached is dropped like one that has gone. */
	if (still_there && node.uncached && !entry->uncached)
		still_there = false;
	if (still_there && node.mode == entry->mode)
		return;
	if (vec_reserve(&mount->waiting.items, 1) < 0)
		return;
	if (still_there) {
		entry->mode = node.mode;
	} else {
		item.name = strdup(entry->name);
		if (!item.name)
			return;
		entry_table_rename(&mount->entries, entry, NULL);
	}
	vec_push(&mount->waiting.items, item);
}

static void check_region(struct mount *mount, uint32_t region)
{
	struct call call = { .who = mount->options.who, .mode = CALL_PEEK };

	for (struct entry *entry = entry_table_first_in_region(&mount->entries, region); entry;
	     entry = entry_table_next_in_region(&mount->entries, entry))
		if (entry->name)
			check_entry(mount, &call, entry);
}

/* Returns false if the spot's whole region must be checked instead. */
static bool check_spot(struct mount *mount, const struct spot *spot)
{
	struct call call = { .who = mount->options.who, .mode = CALL_PEEK };
	AUTO(spot_nodes_free) struct spot_nodes nodes = { 0 };
	struct tree *tree = mount->options.tree;

	if (tree->ops->list_spot(tree, &call, spot, &nodes) < 0)
		return false;
	vec_each(id, &nodes.ids) {
		struct entry *entry = entry_table_find(&mount->entries, *id);

		if (entry && entry->name)
			check_entry(mount, &call, entry);
	}
	return true;
}

/*
 * Checks the spots that have changed, and gives the regions that are left to check, each once.
 * Returns false if any region may have changed.
 */
static bool check_spots_and_find_regions(struct mount *mount, struct map *regions)
{
	const struct region_log *log = mount->options.tree->reshapes;
	uint64_t first = mount->reshapes_seen;

	if (!log)
		return false;
	mount->reshapes_seen = log->count;
	for (uint64_t number = first; number < log->count; number++) {
		uint32_t region = region_log_get(log, number);
		const struct spot *spot = region_log_get_spot(log, number);

		if (region == REGION_ANY)
			return false;
		if (map_get(regions, region) ||
		    !entry_table_first_in_region(&mount->entries, region))
			continue;
		if (spot && check_spot(mount, spot))
			continue;
		if (map_put(regions, region, mount) < 0)
			return false;
	}
	return map_put(regions, REGION_ANY, mount) == 0;
}

void mount_revalidate(struct mount *mount)
{
	AUTO(map_free) struct map changed = { 0 };
	const struct map *regions = &changed;

	if (!check_spots_and_find_regions(mount, &changed))
		regions = &mount->entries.regions;
	mount->generation++;
	map_each(slot, regions)
		check_region(mount, slot->key);
	start_thread(mount);
}

void mount_free_entries(struct mount *mount)
{
	invalidations_free(&mount->waiting);
	entry_table_free(&mount->entries);
}
