/* Reading and replacing one entry on disk. A link at the end of a path is never followed. */
#include "transport/plain/disk.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#define TEMPORARY_NAME ".rdmasim-new"
#define INSPECTED_SIZE_MAX (1 << 20) /* more than any file of a tree holds */

static void read_link(int dir, const char *path, struct text *out)
{
	char target[PATH_MAX];
	ssize_t len = readlinkat(dir, path, target, sizeof(target));

	if (len > 0)
		text_append(out, target, len);
}

static void read_file(int dir, const char *path, struct text *out)
{
	AUTO(close) int fd = openat(dir, path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);

	if (fd >= 0)
		text_read(out, fd, INSPECTED_SIZE_MAX);
}

struct disk_entry disk_inspect(int dir, const char *path)
{
	AUTO(text_free) struct text content = { 0 };
	enum entry_type type = ENTRY_FILE;
	struct stat status;

	if (fstatat(dir, path, &status, AT_SYMLINK_NOFOLLOW) < 0)
		return (struct disk_entry){ .type = ENTRY_NONE };
	if (S_ISDIR(status.st_mode)) {
		type = ENTRY_DIRECTORY;
	} else if (S_ISLNK(status.st_mode)) {
		type = ENTRY_LINK;
		read_link(dir, path, &content);
	} else if (S_ISREG(status.st_mode)) {
		read_file(dir, path, &content);
	}
	return (struct disk_entry){ .type = type, .hash = hash_bytes(content.data, content.len) };
}

static int rename_temporary(int dir, const char *path)
{
	if (renameat(dir, TEMPORARY_NAME, dir, path) < 0)
		return last_error();
	return 0;
}

int disk_replace_file(int dir, const char *path, mode_t mode, const struct text *content)
{
	/* The file is never executable, and its owner may always read and write it. */
	mode_t permissions = (mode & DEFFILEMODE) | S_IRUSR | S_IWUSR;
	AUTO(close) int fd = -1;

	fd = openat(dir, TEMPORARY_NAME, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, permissions);
	if (fd < 0)
		return last_error();
	/* A short write sets no errno, and means that the disk is full. */
	errno = ENOSPC;
	if (write(fd, text_string(content), content->len) != (ssize_t)content->len)
		return last_error();
	return rename_temporary(dir, path);
}

int disk_replace_link(int dir, const char *path, const char *target)
{
	if (symlinkat(target, dir, TEMPORARY_NAME) < 0)
		return last_error();
	return rename_temporary(dir, path);
}

void disk_remove_temporary(int dir)
{
	unlinkat(dir, TEMPORARY_NAME, 0);
}
