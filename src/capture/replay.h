/*
 * The files of a draft's simulation, as capture looks at them. Its PCI functions and class devices
 * are indexed in one walk, because resolving a path takes longer the more devices a host has. A
 * failure is remembered in the snapshot.
 */
#ifndef CAPTURE_REPLAY_H
#define CAPTURE_REPLAY_H

#include "capture/snapshot.h"
#include "iface/tree.h"

#define REPLAY_PCI "pci" /* takes the place of a class's name for PCI functions and bridges */

/* An entry of a directory. */
struct replay_entry {
	const char *class_name; /* "" except in the index of a replay */
	const char *name;
	struct tree_node node;
	struct replay_entry
		*parent; /* in the index: the PCI function or bridge above it, or NULL */
	bool matched; /* the caller has found its counterpart in the source */
};

/* It starts as { 0 }. */
struct replay_entries {
	VEC(struct replay_entry *) list;
	struct map by_name;
	struct arena memory;
};

struct replay {
	struct snapshot *snapshot;
	struct tree *tree;
	struct replay_entries index;
};

void replay_open(struct replay *replay, struct snapshot *snapshot, struct rdmasim_host *host);
void replay_entries_free_auto(struct replay_entries *entries);

static inline void replay_close(struct replay *replay)
{
	replay_entries_free_auto(&replay->index);
}

/* Adds the entries of a directory to @entries. */
void replay_list(struct replay *replay, const struct tree_node *dir,
		 struct replay_entries *entries);

/* Returns NULL if there is no such entry. */
struct replay_entry *replay_find(const struct replay_entries *entries, const char *class_name,
				 const char *name);

/* Appends a file's content or a link's target. Returns 0 or a negative errno. */
int replay_content(struct replay *replay, const struct tree_node *node, struct text *content);

#endif
