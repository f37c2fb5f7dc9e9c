/*
 * Reading and changing entries on disk. A path is walked one step at a time, with descriptors, so
 * the kernel is only ever given a single name. openat2() could do that walk, but containers deny
 * it.
 */
#include "transport/plain/disk.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/fs.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#include "base/path.h"

#define INSPECTED_SIZE_MAX (1 << 20) /* more than any file of a tree holds */

int disk_init(struct disk *disk, int top)
{
	*disk = (struct disk){ .top = top, .parent = -1 };
	return status_get(top, "", &disk->top_status);
}

void disk_pause(struct disk *disk)
{
	if (disk->parent >= 0)
		close(take_fd(&disk->parent));
}

void disk_release(struct disk *disk)
{
	disk_pause(disk);
	text_free(&disk->parent_path);
	close(take_fd(&disk->top));
}

static int get_status(const struct disk *disk, int dir, const char *name,
		      struct file_status *status)
{
	int ret = status_get(dir, name, status);

	/* A FUSE mount keeps even its status from other users. */
	if (ret == -EACCES && *name == '\0')
		return -EXDEV;
	if (ret < 0)
		return ret;
	return status_same_mount(status, &disk->top_status) ? 0 : -EXDEV;
}

/* Returns a descriptor. With O_PATH, a file system that is mounted at @name is asked nothing. */
static int open_step(const struct disk *disk, int dir, const char *name)
{
	AUTO(close) int fd = openat(dir, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct file_status status;
	int ret;

	if (fd < 0)
		return last_error();
	ret = get_status(disk, fd, "", &status);
	if (ret < 0)
		return ret;
	if (status.type != ENTRY_DIRECTORY)
		return -ENOTDIR;
	return take_fd(&fd);
}

/* Returns a descriptor for the directory at @path below @start. @path is cut into its steps. */
static int open_directory(const struct disk *disk, int start, char *path)
{
	int dir = open_step(disk, start, strsep(&path, "/"));

	while (dir >= 0 && path) {
		int next = open_step(disk, dir, strsep(&path, "/"));

		close(dir);
		dir = next;
	}
	return dir;
}

/* Opens another parent: the first @len bytes of @path. The walk starts at the old one if it can. */
static int open_parent(struct disk *disk, const char *path, size_t len)
{
	AUTO(free) char *steps = strndup(path, len);
	int dir;

	if (!steps)
		return -ENOMEM;
	if (disk->parent >= 0 && path_is_within(steps, disk->parent_path.data))
		dir = open_directory(disk, disk->parent, steps + disk->parent_path.len + 1);
	else
		dir = open_directory(disk, disk->top, steps);
	disk_pause(disk);
	if (dir < 0)
		return dir;
	text_free(&disk->parent_path);
	if (text_append(&disk->parent_path, path, len) < 0) {
		close(dir);
		return -ENOMEM;
	}
	disk->parent = dir;
	return dir;
}

/* Returns the directory that holds @path, which the caller must not close, and sets @name. */
static int find_parent(struct disk *disk, const char *path, const char **name)
{
	const char *slash = strrchr(path, '/');
	size_t len = slash ? slash - path : 0;

	*name = slash ? slash + 1 : path;
	if (!slash) {
		disk_pause(disk);
		return disk->top;
	}
	if (disk->parent >= 0 && len == disk->parent_path.len &&
	    memcmp(path, disk->parent_path.data, len) == 0)
		return disk->parent;
	return open_parent(disk, path, len);
}

/* Opens the regular file that @expected describes. If another has its name by now, that fails. */
static int open_expected(int dir, const char *name, const struct file_status *expected)
{
	const int flags = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
	AUTO(close) int fd = openat(dir, name, flags);
	struct file_status opened;

	if (fd < 0)
		return last_error();
	if (status_get(fd, "", &opened) < 0 || !status_same_inode(&opened, expected))
		return -EAGAIN;
	return take_fd(&fd);
}

int disk_open_file(struct disk *disk, const char *path, struct file_status *status)
{
	const char *name;
	int dir = find_parent(disk, path, &name);
	int ret;

	if (dir < 0)
		return dir;
	ret = get_status(disk, dir, name, status);
	if (ret < 0)
		return ret;
	if (status->type != ENTRY_FILE)
		return -EINVAL;
	return open_expected(dir, name, status);
}

static uint64_t generation_of(int fd)
{
	unsigned long generation = 0;

	return ioctl(fd, FS_IOC_GETVERSION, &generation) == 0 ? generation : 0;
}

static int read_file(int dir, const char *name, struct disk_entry *found)
{
	AUTO(text_free) struct text content = { 0 };
	AUTO(close) int fd = open_expected(dir, name, &found->status);
	int ret;

	/* A file that is private, or too large, is there all the same. */
	if (fd < 0)
		return fd == -EACCES ? 0 : fd;
	ret = text_read(&content, fd, INSPECTED_SIZE_MAX);
	if (ret < 0)
		return ret == -EFBIG ? 0 : ret;
	found->is_read = true;
	found->hash = hash_bytes(content.data, content.len);
	found->generation = generation_of(fd);
	return 0;
}

int disk_inspect(struct disk *disk, const char *path, struct disk_entry *found)
{
	char target[PATH_MAX];
	ssize_t len = 0;
	const char *name;
	int dir = find_parent(disk, path, &name);
	int ret;

	*found = (struct disk_entry){ .status.type = ENTRY_NONE };
	if (dir < 0)
		return dir;
	ret = get_status(disk, dir, name, &found->status);
	if (ret < 0)
		return ret;
	if (found->status.type == ENTRY_FILE)
		return read_file(dir, name, found);
	if (found->status.type == ENTRY_LINK)
		len = readlinkat(dir, name, target, sizeof(target));
	if (len < 0)
		return last_error();
	found->is_read = true;
	found->hash = hash_bytes(target, len);
	return 0;
}

/* A deleted file's inode number is soon used again, even within one tick of the file times. */
bool disk_same_file(const struct disk_entry *a, const struct disk_entry *b)
{
	if (a->is_read && b->is_read && a->generation != b->generation)
		return false;
	return status_same_inode(&a->status, &b->status);
}

int disk_write(int fd, size_t offset, const struct text *content)
{
	struct rlimit limit;
	size_t done = 0;

	if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && offset + content->len > limit.rlim_cur)
		return -EFBIG;
	while (done < content->len) {
		ssize_t len = pwrite(fd, content->data + done, content->len - done,
				     (off_t)(offset + done));

		if (len <= 0)
			return last_error();
		done += len;
	}
	return 0;
}

/* Moves the temporary entry into place, or removes it if @result says that it is not complete. */
static int finish_temporary(struct disk *disk, int dir, const char *name, int result)
{
	if (result == 0 && renameat(disk->top, DISK_TEMPORARY_NAME, dir, name) < 0)
		result = last_error();
	if (result < 0)
		unlinkat(disk->top, DISK_TEMPORARY_NAME, 0);
	return result;
}

int disk_replace_file(struct disk *disk, const char *path, mode_t permissions,
		      const struct text *content, struct disk_entry *made)
{
	const int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;
	AUTO(close) int fd = -1;
	const char *name;
	int dir = find_parent(disk, path, &name);
	int ret;

	if (dir < 0)
		return dir;
	fd = openat(disk->top, DISK_TEMPORARY_NAME, flags, permissions);
	if (fd < 0)
		return last_error();
	made->is_read = true;
	made->hash = hash_bytes(content->data, content->len);
	made->generation = generation_of(fd);
	ret = disk_write(fd, 0, content);
	if (ret == 0)
		ret = status_get(fd, "", &made->status);
	ret = finish_temporary(disk, dir, name, ret);
	if (ret < 0)
		return ret;
	return take_fd(&fd);
}

int disk_replace_link(struct disk *disk, const char *path, const char *target)
{
	const char *name;
	int dir = find_parent(disk, path, &name);

	if (dir < 0)
		return dir;
	if (symlinkat(target, disk->top, DISK_TEMPORARY_NAME) < 0)
		return last_error();
	return finish_temporary(disk, dir, name, 0);
}

int disk_make_directory(struct disk *disk, const char *path)
{
	const char *name;
	int dir = find_parent(disk, path, &name);

	if (dir < 0)
		return dir;
	if (mkdirat(dir, name, DISK_DIRECTORY_MODE) < 0)
		return last_error();
	return 0;
}

int disk_remove(struct disk *disk, const char *path, enum entry_type type)
{
	const char *name;
	int dir = find_parent(disk, path, &name);

	if (dir < 0)
		return dir;
	if (unlinkat(dir, name, type == ENTRY_DIRECTORY ? AT_REMOVEDIR : 0) < 0)
		return last_error();
	return 0;
}
