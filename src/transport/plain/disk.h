/*
 * Reading and changing the entries below a top directory. Each @path is relative to the top, and
 * consists of file names. No function here follows a link or enters another mount, at any step of
 * a path, and none writes into a file that it has not just made.
 *
 * Each function returns 0 or a negative errno. Three errnos describe the way to an entry:
 *   -ENOENT   a step is missing
 *   -ENOTDIR  a step before the last is a link, or anything else but a directory
 *   -EXDEV    a step is a mount point
 */
#ifndef TRANSPORT_PLAIN_DISK_H
#define TRANSPORT_PLAIN_DISK_H

#include "base/text.h"
#include "transport/plain/status.h"

#define DISK_DIRECTORY_MODE 0755

/* A new file or link has this name, in the top directory, until it is complete. */
#define DISK_TEMPORARY_NAME ".rdmasim-new"

struct disk {
	int top;
	struct file_status top_status;

	/* The directory of the latest path stays open, since the next path often has the same. */
	int parent; /* or -1 */
	struct text parent_path;
};

/* What was found at a path. */
struct disk_entry {
	struct file_status status;
	bool is_read; /* the two members below are known */
	uint64_t hash; /* of a file's content or a link's target; a directory counts as empty */
	uint64_t generation; /* tells files of one inode number apart, where that is offered */
};

/* Takes @top, whatever the result. */
int disk_init(struct disk *disk, int top);
void disk_release(struct disk *disk);

/* Closes the directory that was kept open, which anyone could move while rdmasim is idle. */
void disk_pause(struct disk *disk);

int disk_inspect(struct disk *disk, const char *path, struct disk_entry *found);

/* Whether @a and @b are one file, whatever has been written to it in between. */
bool disk_same_file(const struct disk_entry *a, const struct disk_entry *b);

/* Returns a descriptor for reading. Anything but a regular file gives -EINVAL, unopened. */
int disk_open_file(struct disk *disk, const char *path, struct file_status *status);

/*
 * These make an entry under the temporary name and then rename it to @path, so that a reader sees
 * either the old entry or the new entry. disk_replace_file() returns a descriptor for appending to
 * the new file, and describes that file in @made.
 */
int disk_replace_file(struct disk *disk, const char *path, mode_t permissions,
		      const struct text *content, struct disk_entry *made);
int disk_replace_link(struct disk *disk, const char *path, const char *target);

int disk_make_directory(struct disk *disk, const char *path);
int disk_remove(struct disk *disk, const char *path, enum entry_type type);

/* Writes @content at @offset. The limit on file sizes gives -EFBIG, and no signal. */
int disk_write(int fd, size_t offset, const struct text *content);

#endif
