/*
 * The manifest lists what rdmasim has written in a directory. In memory it is a map of struct
 * manifest_entry. It is also saved in the directory, so that a later run can tell rdmasim's files
 * from anyone else's.
 */
#ifndef TRANSPORT_PLAIN_MANIFEST_H
#define TRANSPORT_PLAIN_MANIFEST_H

#include "base/error.h"
#include "base/map.h"
#include "transport/plain/disk.h"

enum manifest_kind {
	MANIFEST_LIVE, /* The files were still changing, so no hashes were saved. */
	MANIFEST_EXPORT, /* The files are a finished export, and the saved hashes hold. */
};

/* An entry stays in the map when its file is removed, and then has the type ENTRY_NONE. */
struct manifest_entry {
	enum entry_type type; /* what rdmasim has written at this path */
	bool failing; /* the tree gave an error for this path when it was last read */
	bool wanted; /* the current plan keeps this path */
	uint64_t hash; /* the hash of a file's content or a link's target */
	char path[]; /* relative to the directory */
};

/* Returns the entry for @path, which is added if there is none. Returns NULL without memory. */
struct manifest_entry *manifest_find_or_add(struct map *manifest, const char *path);

/* Adds the entries that are saved in @dir. No saved manifest counts as an empty, live manifest. */
int manifest_load(int dir, struct map *manifest, enum manifest_kind *kind,
		  struct rdmasim_error *err);

/* Returns 0 or a negative errno. */
int manifest_save(int dir, const struct map *manifest, enum manifest_kind kind);

/* Removes the saved manifest from @dir. */
void manifest_remove(int dir);

#endif
