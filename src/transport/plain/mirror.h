/*
 * The inside of a mirror, which is a copy of a tree in plain files. A refresh has two steps. First
 * plan.c reads the tree, or the regions of it that have changed, and lists the updates. Only then
 * does write.c change the disk.
 *
 * Anyone may change the disk at any time. So what the mirror remembers of an entry decides only
 * whether to write it; the entry is inspected again just before it is replaced or removed.
 */
#ifndef TRANSPORT_PLAIN_MIRROR_H
#define TRANSPORT_PLAIN_MIRROR_H

#include "base/map.h"
#include "transport/plain/manifest.h"
#include "transport/plain/plain.h"

/* A path that the tree has, or has had. */
struct mirror_entry {
	struct disk_entry written; /* what rdmasim has put there; of type ENTRY_NONE if nothing */
	mode_t permissions; /* those that were asked for, before the umask applied */
	uint64_t last_plan; /* the number of the latest plan that has kept this path */
	bool is_listed; /* it is in a list of mirror.regions */
	bool failing; /* the tree gave an error for this path when it was last read */
	bool wanted; /* the current plan keeps this path; see mirror.scope */
	bool borrowed; /* someone else's directory is there, which is used and remains theirs */
	bool unproven; /* an older version listed the file there, but it may have been replaced */
	char path[]; /* relative to the top directory */
};

/* An entry that is to be made or replaced. */
struct mirror_update {
	struct mirror_entry *entry;
	enum entry_type type;
	mode_t permissions;
	struct text content; /* a file's content or a link's target */
	uint64_t hash;
};

struct mirror_list {
	VEC(struct mirror_entry *) entries;
};

enum mirror_tenure {
	MIRROR_KEEPS, /* It holds the top directory's lock. */
	MIRROR_YIELDS, /* It takes the lock only while it writes. */
	MIRROR_EVICTED, /* Another mirror has had the directory. This one writes no more. */
};

struct mirror {
	struct mirror_options options;
	struct call call;
	uint64_t root; /* the node that options.root names */

	/* The top directory of the copy, DIR/sys. */
	struct text path; /* for messages */
	struct disk disk;
	int above; /* DIR, or -1 if the top directory is a mount point */
	bool made_top; /* the top directory did not exist before */
	enum mirror_tenure tenure;

	struct manifest manifest;
	struct map entries; /* of struct mirror_entry, which stay when their files are removed */
	struct map regions; /* for each, a struct mirror_list of the entries that were last kept */
	bool is_out_of_date; /* the latest refresh has failed, so any region may be behind */

	/* The plan. */
	uint64_t plans; /* how many have been made */
	VEC(struct mirror_update) updates;
	bool is_partial; /* only the entries in @scope can be unwanted */
	struct mirror_list scope;
	bool lost_directory; /* a write has failed because a directory is missing */
};

static inline enum entry_type mirror_type_written(const struct mirror_entry *entry)
{
	return entry->written.status.type;
}

/* entries.c */

/* Returns the entry for @path, which is added if there is none. Returns NULL without memory. */
struct mirror_entry *mirror_find_or_add(struct mirror *mirror, const char *path);

/* Lists the entries that are not wanted, or else all, in an order in which they can be removed. */
int mirror_list_written(const struct mirror *mirror, bool unwanted_only, struct mirror_list *list);

void mirror_disown(struct mirror_entry *entry);

/* Whether @found, which is at the entry's path, is what rdmasim has written there. */
bool mirror_owns(const struct mirror_entry *entry, const struct disk_entry *found);

/* Disowns the entries that someone has deleted, so that the next plan makes them again. */
int mirror_notice_deletions(struct mirror *mirror);

/* Adds to the manifest what programs have written into rdmasim's files. */
void mirror_record_writes(struct mirror *mirror);

/* Saves the manifest anew, with the entries that rdmasim has written and then @more_records. */
int mirror_save_manifest(struct mirror *mirror, enum manifest_kind kind,
			 const struct text *more_records, struct rdmasim_error *err);

/* Says that @path could not be dealt with, for the errno @code, and returns @code. */
int mirror_explain(const struct mirror *mirror, const char *verb, const char *path, int code,
		   struct rdmasim_error *err);

/* claim.c */

/* Takes over the entries that an earlier run has left, and tells what @kind of run that was. */
int mirror_claim(struct mirror *mirror, enum manifest_kind *kind, struct rdmasim_error *err);

/* Fails if the first plan would replace anything that rdmasim has not written. */
int mirror_check_way(struct mirror *mirror, enum manifest_kind kind, struct rdmasim_error *err);

/* plan.c */

/*
 * Makes a new plan: marks the entries that are wanted, and lists the updates. It reads only the
 * regions and spots that have @changed, or the whole tree for NULL. A spot may add its region
 * there.
 */
int mirror_plan(struct mirror *mirror, struct region_set *changed, struct rdmasim_error *err);

/* Empties the plan, and forgets which entries each region has. Afterwards no entry is wanted. */
void mirror_clear_plan(struct mirror *mirror);

/* write.c. Both functions do all that they can, and report the first failure. */

/* Carries the plan out. */
int mirror_write(struct mirror *mirror, struct rdmasim_error *err);

/* Removes from the disk what rdmasim has written and the plan does not want. */
int mirror_remove_unwanted(struct mirror *mirror, struct rdmasim_error *err);

#endif
