/* Listing, reading and indexing the files of a draft's simulation. */
#include "capture/replay.h"

#include "capture/valid.h"
#include "session/host.h"

struct lister {
	struct tree_visitor visitor;
	struct snapshot *snapshot;
	struct replay_entries *entries;
};

void replay_entries_free_auto(struct replay_entries *entries)
{
	vec_free(&entries->list);
	map_free(&entries->by_name);
	arena_free(&entries->memory);
}

/* Returns the entry or NULL, and sets @key to the key that the entry has or would get. */
static struct replay_entry *probe(const struct replay_entries *entries, const char *class_name,
				  const char *name, uint64_t *key)
{
	*key = hash_string(name) + hash_string(class_name);
	return map_probe(&entries->by_name, struct replay_entry, *key,
			 same(it->name, name) && same(it->class_name, class_name));
}

struct replay_entry *replay_find(const struct replay_entries *entries, const char *class_name,
				 const char *name)
{
	uint64_t key;

	return probe(entries, class_name, name, &key);
}

/* Adds a copy of @entry and of its strings. Returns the copy, or NULL on failure. */
static struct replay_entry *add_entry(struct snapshot *snapshot, struct replay_entries *entries,
				      const struct replay_entry *entry)
{
	struct replay_entry *copy = arena_array(&entries->memory, struct replay_entry, 1);
	const char *class_name = arena_string(&entries->memory, entry->class_name);
	const char *name = arena_string(&entries->memory, entry->name);
	uint64_t key;

	if (!copy || !class_name || !name) {
		snapshot_no_memory(snapshot);
		return NULL;
	}
	*copy = *entry;
	copy->class_name = class_name;
	copy->name = name;
	probe(entries, class_name, name, &key);
	if (map_put(&entries->by_name, key, copy) < 0 || vec_push(&entries->list, copy) < 0)
		snapshot_no_memory(snapshot);
	return copy;
}

static int add_listed(struct tree_visitor *visitor, const char *name, const struct tree_node *node)
{
	struct lister *lister = container_of(visitor, struct lister, visitor);
	const struct replay_entry entry = { .class_name = "", .name = name, .node = *node };

	add_entry(lister->snapshot, lister->entries, &entry);
	return lister->snapshot->failure;
}

void replay_list(struct replay *replay, const struct tree_node *dir, struct replay_entries *entries)
{
	struct lister lister = {
		.visitor = { .visit = add_listed },
		.snapshot = replay->snapshot,
		.entries = entries,
	};

	replay->tree->ops->list(replay->tree, OWN_CALL(CALL_PEEK), dir->id, &lister.visitor);
}

int replay_content(struct replay *replay, const struct tree_node *node, struct text *content)
{
	struct tree *tree = replay->tree;

	if (S_ISLNK(node->mode))
		return tree->ops->readlink(tree, OWN_CALL(CALL_PEEK), node->id, content);
	return tree->ops->content(tree, OWN_CALL(CALL_PEEK), node->id, content);
}

/* The index. */

/* @dir is a directory such as `net`, which holds the class devices of @function. */
static void index_class_devices(struct replay *replay, const struct replay_entry *dir,
				struct replay_entry *function)
{
	AUTO(replay_entries_free) struct replay_entries entries = { 0 };

	replay_list(replay, &dir->node, &entries);
	vec_each(entry, &entries.list) {
		(*entry)->class_name = dir->name;
		(*entry)->parent = function;
		add_entry(replay->snapshot, &replay->index, *entry);
	}
}

/* @function is the nearest PCI function at or above @dir, or NULL. */
static void index_below(struct replay *replay, const struct tree_node *dir,
			struct replay_entry *function)
{
	AUTO(replay_entries_free) struct replay_entries entries = { 0 };

	replay_list(replay, dir, &entries);
	vec_each(listed, &entries.list) {
		struct replay_entry *entry = *listed;

		if (!S_ISDIR(entry->node.mode))
			continue;
		if (valid_pci_address(entry->name, strlen(entry->name))) {
			entry->class_name = REPLAY_PCI;
			entry->parent = function;
			index_below(replay, &entry->node,
				    add_entry(replay->snapshot, &replay->index, entry));
		} else if (after_prefix(entry->name, "infiniband") || same(entry->name, "net")) {
			index_class_devices(replay, entry, function);
		} else if (!function) {
			index_below(replay, &entry->node, NULL);
		}
	}
}

void replay_open(struct replay *replay, struct snapshot *snapshot, struct rdmasim_host *host)
{
	struct tree_node devices;

	*replay = (struct replay){ .snapshot = snapshot, .tree = host_files(host) };
	if (tree_resolve(replay->tree, OWN_CALL(CALL_PEEK), "/sys/devices", &devices) == 0)
		index_below(replay, &devices, NULL);
}
