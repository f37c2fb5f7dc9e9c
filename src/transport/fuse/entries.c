/*
 * What the kernel has cached. Names are cached for ever, so after a change of layout each is looked
 * up again, and the kernel is told of those that differ. Telling it waits for the directory's lock,
 * which a client may hold until it is served; so that is done on a second thread, a batch at a
 * time.
 */
#include <signal.h>
#include <sys/eventfd.h>

#include "transport/fuse/mount.h"

struct entry {
	uint64_t dir, lookups;
	uint32_t size;
	uint16_t mode;
	char name[]; /* empty once it has been invalidated */
};

int entry_remember(struct mount *mount, uint64_t dir, const char *name,
		   const struct tree_node *node)
{
	struct entry *old = map_get(&mount->entries, node->id), *entry = old;

	if (node->id & STAND_IN_BIT)
		return 0;
	if (!old || !same(old->name, name)) {
		size_t size = strlen(name) + 1;

		entry = malloc(MAX(offsetof(struct entry, name) + size, sizeof(*entry)));
		if (!entry || map_put(&mount->entries, node->id, entry) < 0) {
			free(entry);
			return -ENOMEM;
		}
		entry->lookups = old ? old->lookups : 0;
		memcpy(entry->name, name, size);
		free(old);
	}
	entry->dir = dir;
	entry->size = node->size;
	entry->mode = node->mode;
	entry->lookups++;
	return 0;
}

void entry_forget(struct mount *mount, uint64_t id, uint64_t count)
{
	struct entry *entry = map_get(&mount->entries, id);

	if (!entry)
		return;
	entry->lookups -= MIN(count, entry->lookups);
	if (!entry->lookups) {
		map_remove(&mount->entries, id);
		free(entry);
	}
}

int entry_last_known(const struct mount *mount, uint64_t id, struct tree_node *node)
{
	const struct entry *entry = map_get(&mount->entries, id);

	if (entry)
		*node = (struct tree_node){ .id = id, .mode = entry->mode, .size = entry->size };
	return entry ? 0 : -ENOENT;
}

static void batch_free(struct batch *batch)
{
	vec_each(item, &batch->items)
		free(item->name);
	vec_free(&batch->items);
}

static void *send_batch(void *data)
{
	struct mount *mount = data;

	vec_each(item, &mount->sending.items) {
		fuse_lowlevel_notify_inval_inode(mount->session, item->inode, 0, 0);
		if (item->name)
			fuse_lowlevel_notify_inval_entry(mount->session, item->parent, item->name,
							 strlen(item->name));
	}
	eventfd_write(mount->finished.fd, 1);
	return NULL;
}

/* If no thread can be had now, the batch waits for the next change. */
static void start_batch(struct mount *mount)
{
	sigset_t all, old;

	if (mount->thread_runs || !mount->waiting.items.len)
		return;
	mount->finished.fd = eventfd(0, EFD_CLOEXEC);
	if (mount->finished.fd < 0)
		return;
	mount->sending = mount->waiting;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	mount->thread_runs = pthread_create(&mount->thread, NULL, send_batch, mount) == 0;
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	if (mount->thread_runs) {
		mount->waiting = (struct batch){ 0 };
	} else {
		mount->sending = (struct batch){ 0 };
		close(take_fd(&mount->finished.fd));
	}
}

void entries_finished(struct watch *watch, short events)
{
	struct mount *mount = container_of(watch, struct mount, finished);

	pthread_join(mount->thread, NULL);
	mount->thread_runs = false;
	close(take_fd(&watch->fd));
	batch_free(&mount->sending);
	start_batch(mount);
}

bool mount_settled(const struct mount *mount)
{
	return !mount->thread_runs;
}

static void check_entry(struct mount *mount, uint64_t id, struct entry *entry)
{
	struct invalidation item = { inode_of(mount, entry->dir), id, NULL };
	struct tree *tree = mount->options.tree;
	struct tree_node node;
	bool there = tree->ops->lookup(tree, &mount->call, entry->dir, entry->name, &node) == 0 &&
		node.id == id;

	if (there && node.mode == entry->mode)
		return;
	if (vec_reserve(&mount->waiting.items, 1) < 0 ||
	    (!there && !(item.name = strdup(entry->name))))
		return;
	vec_push(&mount->waiting.items, item);
	if (there)
		entry->mode = node.mode;
	else
		entry->name[0] = '\0';
}

void mount_revalidate(struct mount *mount)
{
	mount->generation++;
	map_each(slot, &mount->entries) {
		struct entry *entry = slot->value;

		if (entry->name[0])
			check_entry(mount, slot->key, entry);
	}
	start_batch(mount);
}

void entries_free(struct mount *mount)
{
	batch_free(&mount->waiting);
	map_free_with_values(&mount->entries);
}
