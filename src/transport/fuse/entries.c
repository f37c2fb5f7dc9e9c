/*
 * The names that the kernel has cached. It caches them for ever, so after a change of layout each
 * name is looked up again, and the kernel is told of those that differ. Telling the kernel waits
 * for the directory's lock, which a client may hold until it has been served. A second thread
 * therefore does the telling, one batch at a time.
 */
#include <sys/eventfd.h>

#include "transport/fuse/mount.h"
#include "transport/thread.h"

struct entry {
	uint64_t dir;
	uint64_t lookups; /* the kernel's references to the node; each lookup adds one */
	uint32_t size;
	uint16_t mode;
	char name[]; /* is empty once the name has been invalidated */
};

/* Returns the entry for @id, made or renamed if need be, or NULL if there is no memory. */
static struct entry *get_entry(struct mount *mount, uint64_t id, const char *name)
{
	struct entry *old = map_get(&mount->entries, id);
	size_t name_size = strlen(name) + 1;
	struct entry *entry;

	if (old && same(old->name, name))
		return old;
	entry = malloc(MAX(offsetof(struct entry, name) + name_size, sizeof(*entry)));
	if (!entry || map_put(&mount->entries, id, entry) < 0) {
		free(entry);
		return NULL;
	}
	entry->lookups = old ? old->lookups : 0;
	memcpy(entry->name, name, name_size);
	free(old);
	return entry;
}

int mount_remember_entry(struct mount *mount, uint64_t dir, const char *name,
			 const struct tree_node *node)
{
	struct entry *entry;

	/* A stand-in is never invalidated, since that would detach what is mounted on it. */
	if (stand_in_is_id(node->id))
		return 0;
	entry = get_entry(mount, node->id, name);
	if (!entry)
		return -ENOMEM;
	entry->dir = dir;
	entry->size = node->size;
	entry->mode = node->mode;
	entry->lookups++;
	return 0;
}

void mount_forget_entry(struct mount *mount, uint64_t id, uint64_t lookups)
{
	struct entry *entry = map_get(&mount->entries, id);

	if (!entry)
		return;
	entry->lookups -= MIN(lookups, entry->lookups);
	if (entry->lookups == 0) {
		map_remove(&mount->entries, id);
		free(entry);
	}
}

int mount_recall_entry(const struct mount *mount, uint64_t id, struct tree_node *node)
{
	const struct entry *entry = map_get(&mount->entries, id);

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

	vec_each(item, &mount->sending.items) {
		fuse_lowlevel_notify_inval_inode(mount->session, item->inode, 0, 0);
		if (item->name)
			fuse_lowlevel_notify_inval_entry(mount->session, item->parent, item->name,
							 strlen(item->name));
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

/* Without memory for the invalidation, the entry stays as it is, and is checked again next time. */
static void check_entry(struct mount *mount, struct call *call, uint64_t id, struct entry *entry)
{
	struct invalidation item = { .inode = id, .parent = mount_inode_of(mount, entry->dir) };
	struct tree *tree = mount->options.tree;
	struct tree_node node;
	bool still_there = tree->ops->lookup(tree, call, entry->dir, entry->name, &node) == 0 &&
		node.id == id;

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
		entry->name[0] = '\0';
	}
	vec_push(&mount->waiting.items, item);
}

void mount_revalidate(struct mount *mount)
{
	struct call call = { .who = mount->options.who, .mode = CALL_PEEK };

	mount->generation++;
	map_each(slot, &mount->entries) {
		struct entry *entry = slot->value;

		if (entry->name[0] != '\0')
			check_entry(mount, &call, slot->key, entry);
	}
	start_thread(mount);
}

void mount_free_entries(struct mount *mount)
{
	invalidations_free(&mount->waiting);
	map_free_with_values(&mount->entries);
}
