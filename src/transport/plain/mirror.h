/*
 * The inside of a mirror, which is a copy of a tree in plain files. A refresh has two steps. First
 * plan.c reads the whole tree, lists the updates, and checks that nobody else's file is in the way.
 * Only then does write.c change the disk.
 */
#ifndef TRANSPORT_PLAIN_MIRROR_H
#define TRANSPORT_PLAIN_MIRROR_H

#include "base/vec.h"
#include "transport/plain/manifest.h"
#include "transport/plain/plain.h"

/* An entry that is to be made or replaced. */
struct mirror_update {
	struct manifest_entry *entry; /* what is on disk now */
	enum entry_type type; /* what is to be there; ENTRY_NONE if nothing need be written */
	mode_t mode;
	struct text content; /* a file's content or a link's target */
};

struct mirror {
	struct mirror_options options;
	struct call call;
	uint64_t root; /* the node that options.root names */

	/* The top directory of the copy, such as DIR/sys. */
	char *path;
	int dir;
	bool made_dir; /* the directory did not exist before */

	struct map manifest;
	VEC(struct mirror_update) updates; /* the plan */
};

/* Makes a new plan: marks the manifest's entries that are wanted, and lists the updates. */
int mirror_plan(struct mirror *mirror, struct rdmasim_error *err);

/* Empties the plan. Afterwards no entry is wanted. */
void mirror_clear_plan(struct mirror *mirror);

/* Carries the plan out. */
int mirror_write(struct mirror *mirror, struct rdmasim_error *err);

/* Removes from the disk what rdmasim has written and the plan does not want. */
void mirror_remove_unwanted(struct mirror *mirror);

#endif
