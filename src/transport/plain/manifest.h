/*
 * The manifest is a file in the top directory, by which a later run tells rdmasim's entries from
 * anyone else's. Each record says: if this path has this type and content, rdmasim wrote it. A
 * record is saved before its entry is written, so the manifest also holds when a run is killed.
 */
#ifndef TRANSPORT_PLAIN_MANIFEST_H
#define TRANSPORT_PLAIN_MANIFEST_H

#include "base/error.h"
#include "base/vec.h"
#include "transport/plain/disk.h"

#define MANIFEST_NAME ".rdmasim"
#define MANIFEST_SIZE_MAX (1 << 30)

enum manifest_kind {
	MANIFEST_NONE, /* There is no manifest. */
	MANIFEST_EXPORT, /* The files are a finished export. */
	MANIFEST_LIVE, /* The files were still changing, and a path may have several records. */
	MANIFEST_LIVE_UNHASHED, /* The same from an older version, whose hashes are all 0. */
};

struct manifest_record {
	enum entry_type type;
	uint64_t hash; /* as in struct disk_entry */
	const char *path;
};

/* What an earlier run has saved. It starts as { 0 }. */
struct saved_manifest {
	enum manifest_kind kind;
	struct disk_entry file;
	struct text text;
	VEC(struct manifest_record) records; /* sorted by path; the paths point into @text */
};

/* The manifest of this run. It starts with @fd as -1. */
struct manifest {
	int fd; /* -1 until the first save */
	struct disk_entry file; /* before the first save, that of the earlier run, if any */
	size_t size;
	size_t size_allowed; /* how far appending may take the size; 0 if it is not possible */
};

int manifest_load(struct disk *disk, struct saved_manifest *saved, struct rdmasim_error *err);
void manifest_free_saved(struct saved_manifest *saved);

/* Whether the temporary name is that of a manifest which a killed run had begun to write. */
bool manifest_is_temporary(struct disk *disk);

/* Appends one record, in the form that the file has, to @records. */
void manifest_put(struct text *records, struct manifest_record record);

/* Returns 0 if the manifest is in its place, -ENOENT, or -EEXIST if something else is there. */
int manifest_check(struct disk *disk, const struct manifest *manifest);

/* Replaces the file by one that holds @records. Returns 0 or a negative errno. */
int manifest_save(struct disk *disk, struct manifest *manifest, enum manifest_kind kind,
		  const struct text *records);

/* Adds @records to a live manifest. If this returns false, the manifest must be saved anew. */
bool manifest_append(struct disk *disk, struct manifest *manifest, const struct text *records);

void manifest_remove(struct disk *disk, const struct manifest *manifest);

#endif
