/* Reading and replacing one entry on disk. Each @path is relative to the directory @dir. */
#ifndef TRANSPORT_PLAIN_DISK_H
#define TRANSPORT_PLAIN_DISK_H

#include "base/text.h"

#define DISK_DIRECTORY_MODE 0755

/* The values are the letters that stand for the types in a manifest's file. */
enum entry_type {
	ENTRY_NONE = '-',
	ENTRY_FILE = 'f',
	ENTRY_LINK = 'l',
	ENTRY_DIRECTORY = 'd',
};

/* What was found at a path. */
struct disk_entry {
	enum entry_type type; /* anything but a link or a directory counts as a file */
	uint64_t hash; /* the hash of a file's content or a link's target */
};

struct disk_entry disk_inspect(int dir, const char *path);

/*
 * These make an entry under a temporary name and then rename it to @path, so that a reader sees
 * either the old entry or the new entry. They return 0 or a negative errno.
 */
int disk_replace_file(int dir, const char *path, mode_t mode, const struct text *content);
int disk_replace_link(int dir, const char *path, const char *target);

/* Removes the temporary entry that a failed or killed replacement may have left. */
void disk_remove_temporary(int dir);

#endif
