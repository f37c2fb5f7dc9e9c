/* Opening the source of a capture, and reading a source that is a directory, item by item. */
#include "capture/source.h"

#include <fcntl.h>
#include <limits.h>

#include "base/path.h"
#include "capture/text/lines.h"

#define TIMEOUTS_MAX 2 /* before the rest of a directory is taken to hang too */
#define SMALL_DIRECTORY_FILES 32
#define READ_SIZE 16384
#define HEAD_SIZE 512 /* how much of a file decides whether it is a text */
#define STRAY_ZEROS_MAX 8 /* in the head of a text */

/* Reads until @text has @len bytes. Returns 1 if the stream ends before, or 0, or an errno. */
static int read_up_to(struct text *text, int fd, size_t len)
{
	char block[READ_SIZE];

	while (text->len < len) {
		ssize_t count = read(fd, block, MIN(sizeof(block), len - text->len));

		if (count == 0)
			return 1;
		if (count < 0 && errno != EINTR)
			return last_error();
		if (count > 0 && text_append(text, block, count) < 0)
			return -ENOMEM;
	}
	return 0;
}

/* An archive starts with a magic number, or else with tar's header, which is mostly zeros. */
static bool looks_like_text(const struct text *head)
{
	static const char *const magic_numbers[] = {
		"\x1f\x8b",	    "BZh",
		"\x28\xb5\x2f\xfd", "\xfd\x37zXZ", /* gzip, bzip2, zstd, xz */
		"PK\x03\x04",	    "07070",
		"\xc7\x71",	    "\x71\xc7", /* zip, and cpio in its forms */
	};
	const char *data = text_string(head);
	size_t zeros = 0;

	for (size_t i = 0; i < ARRAY_SIZE(magic_numbers); i++)
		if (after_prefix(data, magic_numbers[i]))
			return false;
	for (size_t at = 0; at < head->len; at++)
		if (!data[at])
			zeros++;
	return zeros <= STRAY_ZEROS_MAX || lines_are_utf16(data, head->len);
}

void source_set_text(struct snapshot *snapshot, const char *name, const char *data, size_t len)
{
	struct item *file = snapshot_alloc(snapshot, sizeof(*file));

	if (!file)
		return;
	*file = (struct item){ .name = snapshot_string(snapshot, name), .type = S_IFREG };
	snapshot_set_data(snapshot, file, data, len);
	snapshot->paste = file;
}

static int read_stream(struct snapshot *snapshot, const char *name, int fd,
		       struct rdmasim_error *err)
{
	AUTO(text_free) struct text text = { 0 };
	int ended = read_up_to(&text, fd, HEAD_SIZE);

	if (ended >= 0 && !looks_like_text(&text)) {
		/* A zip archive has its links only if libarchive can seek in it. */
		if (lseek(fd, -(off_t)text.len, SEEK_CUR) >= 0)
			return source_read_archive(snapshot, fd, err);
		return source_read_archive_after(snapshot, &text, fd, err);
	}
	if (ended == 0)
		ended = read_up_to(&text, fd, TEXTFILE_SIZE_MAX + 1);
	if (ended < 0)
		return error_set(err, ended, "%s", strerror(-ended));
	if (ended == 0)
		return error_set(err, -EFBIG, "the text is larger than the limit of %d MiB",
				 SOURCE_TEXT_MIB_MAX);
	source_set_text(snapshot, name, text_string(&text), text.len);
	return 0;
}

int source_open(struct snapshot *snapshot, const char *from, struct rdmasim_error *err)
{
	const char *path = from ?: "/sys";
	AUTO(close) int fd = -1;
	struct stat status;
	int ret;

	if (same(path, "-"))
		fd = dup(STDIN_FILENO);
	else
		fd = open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
	if (fd < 0 || fstat(fd, &status) < 0)
		return error_errno(err, "%.200s", path);
	if (S_ISDIR(status.st_mode)) {
		snapshot->reader.root = take_fd(&fd);
		snapshot->root.loaded = false;
		snapshot->live = !from;
		return 0;
	}

	/* Standard input may have come in non-blocking mode, and reading must wait for data. */
	fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) & ~O_NONBLOCK);
	if (same(path, "-"))
		path = "standard input";
	ret = read_stream(snapshot, path, fd, err);
	if (ret < 0)
		return error_prefix(err, ret, "%.200s", path);
	return 0;
}

/* Appends the path of @item from the root of the source. */
static void put_path(struct text *path, const struct item *item)
{
	if (!item->parent) {
		text_put(path, ".");
		return;
	}
	if (item->depth > 1) {
		put_path(path, item->parent);
		text_put(path, "/");
	}
	text_put(path, item->name);
}

static mode_t entry_type(DIR *listing, const struct dirent *entry)
{
	struct stat status;

	if (entry->d_type != DT_UNKNOWN)
		return DTTOIF(entry->d_type);
	if (fstatat(dirfd(listing), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) < 0)
		return 0;
	return status.st_mode & S_IFMT;
}

/* Only the presence of a character device counts. It becomes an empty file, and is never opened. */
static void add_character_device(struct snapshot *snapshot, struct item *dir, const char *name)
{
	struct item *file = snapshot_add_child(snapshot, dir, name, S_IFREG);

	if (file)
		file->loaded = true;
}

static int list_directory(struct snapshot *snapshot, struct item *dir, const char *path)
{
	const int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
	AUTO(close) int fd = openat(snapshot->reader.root, path, flags);
	AUTO(closedir) DIR *listing = NULL;

	if (fd < 0)
		return last_error();
	listing = fdopendir(fd);
	if (!listing)
		return last_error();
	take_fd(&fd);

	while (!snapshot->failure) {
		const struct dirent *entry;
		mode_t type;

		errno = 0;
		entry = readdir(listing);
		if (!entry)
			return -errno;
		type = entry_type(listing, entry);
		if (!path_is_file_name(entry->d_name, strlen(entry->d_name)))
			continue;
		if (type == S_IFCHR)
			add_character_device(snapshot, dir, entry->d_name);
		else if (type == S_IFDIR || type == S_IFREG || type == S_IFLNK)
			snapshot_add_child(snapshot, dir, entry->d_name, type);
	}
	return 0;
}

static void read_link(struct snapshot *snapshot, struct item *link, const char *path)
{
	char target[PATH_MAX];
	ssize_t len = readlinkat(snapshot->reader.root, path, target, sizeof(target));

	if (len > 0)
		snapshot_set_data(snapshot, link, target, len);
}

/* In a directory of counters or in a large table, if one read hangs, then probably all do. */
static bool files_hang_together(const struct item *dir)
{
	return dir->child_count > SMALL_DIRECTORY_FILES || strstr(dir->name, "counters");
}

static bool is_given_up(const struct item *dir)
{
	return dir->timeouts >= TIMEOUTS_MAX && files_hang_together(dir);
}

static void note_timeout(struct snapshot *snapshot, struct item *dir, const char *path)
{
	const char *short_path = strstr(path, "infiniband") ?: path;

	dir->timeouts++;
	if (is_given_up(dir))
		snapshot_note(snapshot,
			      "%s: the read timed out, so the rest of its directory was not read",
			      short_path);
	else
		snapshot_note(snapshot, "%s: the read timed out", short_path);
}

static int read_file(struct snapshot *snapshot, struct item *file, const char *path)
{
	AUTO(text_free) struct text content = { 0 };
	mode_t mode;
	int ret;

	if (is_given_up(file->parent))
		return -ETIMEDOUT;
	ret = reader_read(&snapshot->reader, path, &mode, &content);
	if (snapshot->live)
		file->mode = mode & MODE_READ_WRITE_BITS;
	snapshot_set_data(snapshot, file, text_string(&content), content.len);
	if (ret == -ECHILD)
		snapshot_fail(snapshot, -ECHILD, "cannot keep a process to read the files");
	if (ret == -ETIMEDOUT)
		note_timeout(snapshot, file->parent, path);

	snapshot->files_read++;
	if (snapshot->progress)
		snapshot->progress->report(snapshot->progress, snapshot->files_read, 0);
	return ret;
}

int source_read_whole(struct snapshot *snapshot, const struct item *file, struct text *out)
{
	const int flags = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
	AUTO(text_free) struct text path = { 0 };
	AUTO(close) int fd = -1;

	if (file->loaded)
		return file->error ?: text_append(out, file->data, file->len);
	put_path(&path, file);
	if (path.failed)
		return -ENOMEM;
	fd = openat(snapshot->reader.root, text_string(&path), flags);
	return fd < 0 ? last_error() : text_read(out, fd, TEXTFILE_SIZE_MAX);
}

void source_load(struct snapshot *snapshot, struct item *item)
{
	AUTO(text_free) struct text path = { 0 };

	if (item->loaded || snapshot->failure)
		return;
	put_path(&path, item);
	if (path.failed)
		snapshot_no_memory(snapshot);
	else if (item->type == S_IFDIR)
		item->error = list_directory(snapshot, item, text_string(&path));
	else if (item->type == S_IFLNK)
		read_link(snapshot, item, text_string(&path));
	else
		item->error = read_file(snapshot, item, text_string(&path));
	item->loaded = true;
}
