/* The tree of a snapshot, and reading a directory into it on demand. */
#include "capture/snapshot.h"

#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/path.h"
#include "base/progress.h"
#include "capture/anonymize.h"

#define LINKS_MAX 16
#define TIMEOUTS_MAX 2 /* in a directory whose files all wait for the same thing */
#define FEW_FILES 32

void snapshot_init(struct snapshot *snapshot, uint64_t timeout, struct progress *progress)
{
	*snapshot = (struct snapshot){
		.root = { .name = "", .type = S_IFDIR, .loaded = true },
		.reader = { .root = -1, .timeout = timeout },
		.progress = progress,
	};
}

void snapshot_free(struct snapshot *snapshot)
{
	reader_stop(&snapshot->reader);
	close_auto(&snapshot->reader.root);
	map_free(&snapshot->items);
	text_free(&snapshot->notes);
	arena_free(&snapshot->arena);
}

int snapshot_open(struct snapshot *snapshot, const char *from, struct rdmasim_error *err)
{
	const char *path = from ?: "/sys";
	const int flags = O_RDONLY | O_NONBLOCK | O_CLOEXEC;
	AUTO(close) int fd = same(path, "-") ? dup(STDIN_FILENO) : open(path, flags);
	struct stat status;
	int ret;

	if (fd < 0 || fstat(fd, &status) < 0)
		return error_errno(err, "%.200s", path);
	if (S_ISDIR(status.st_mode)) {
		snapshot->reader.root = take_fd(&fd);
		snapshot->root.loaded = false;
		snapshot->live = !from;
		return 0;
	}
	/* Opening a FIFO must not wait for a writer, but reading one waits for its data. */
	fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) & ~O_NONBLOCK);
	ret = snapshot_read_archive(snapshot, fd, err);
	return ret < 0 ? error_prefix(err, ret, "%.200s", path) : 0;
}

void *snapshot_alloc(struct snapshot *snapshot, size_t size)
{
	void *memory;

	if (snapshot->arena.total + size > SNAPSHOT_SIZE_MAX) {
		snapshot_fail(snapshot, -EFBIG, "the adapters' files pass the limit of %d MiB",
			      SNAPSHOT_SIZE_MAX >> 20);
		return NULL;
	}
	memory = arena_alloc(&snapshot->arena, size);
	if (!memory)
		snapshot_no_memory(snapshot);
	return memory;
}

static const char *keep(struct snapshot *snapshot, const char *data, size_t len)
{
	char *copy = snapshot_alloc(snapshot, len + 1);

	return copy ? memcpy(copy, data, len) : NULL;
}

static void set_data(struct snapshot *snapshot, struct item *item, const char *data, size_t len)
{
	const char *copy = keep(snapshot, data, len);

	item->data = copy ?: "";
	item->len = copy ? len : 0;
}

void snapshot_note(struct snapshot *snapshot, const char *format, ...)
{
	char line[2 * PATH_LENGTH_MAX];
	va_list args;

	va_start(args, format);
	vsnprintf(line, sizeof(line), format, args);
	va_end(args);
	if (++snapshot->note_count > NOTES_MAX + 1)
		return;
	if (snapshot->note_count > NOTES_MAX)
		snprintf(line, sizeof(line), "further notes are left out");
	/* Only ASCII is sure to stay inside a YAML comment. */
	for (const unsigned char *at = (unsigned char *)line; *at; at++)
		text_printf(&snapshot->notes, *at < ' ' || *at > '~' ? "\\x%02x" : "%c", *at);
	text_put(&snapshot->notes, "\n");
}

/* The child of that name, and the key that it has or would get. */
static struct item *find(const struct snapshot *snapshot, const struct item *dir, const char *name,
			 uint64_t *key)
{
	*key = hash_string(name) ^ hash_bytes(&dir, sizeof(dir));
	return map_probe(&snapshot->items, struct item, *key,
			 it->parent == dir && same(it->name, name));
}

/* The first member to give a name decides its type. */
static struct item *add_child(struct snapshot *snapshot, struct item *dir, const char *name,
			      mode_t type)
{
	uint64_t key;
	struct item *item = find(snapshot, dir, name, &key);

	if (item || dir->depth == SNAPSHOT_DEPTH_MAX)
		return item && item->type == type ? item : NULL;
	if (snapshot->items.len == SNAPSHOT_ITEMS_MAX)
		snapshot_fail(snapshot, -EFBIG, "there are more than the limit of %d files",
			      SNAPSHOT_ITEMS_MAX);
	name = snapshot->failure ? NULL : keep(snapshot, name, strlen(name));
	item = name ? snapshot_alloc(snapshot, sizeof(*item)) : NULL;
	if (!item)
		return NULL;
	*item = (struct item){
		.name = name,
		.parent = dir,
		.next = dir->first,
		.type = type,
		.data = "",
		.depth = dir->depth + 1,
		.loaded = snapshot->reader.root < 0,
	};
	if (map_put(&snapshot->items, key, item) < 0)
		snapshot_no_memory(snapshot);
	dir->first = item;
	dir->count++;
	return item;
}

/* Copies the next step of *@path, and advances it. False at the end. A long step becomes "". */
static bool next_step(const char **path, char name[NAME_MAX + 1])
{
	size_t len = strcspn(*path, "/");

	if (!**path)
		return false;
	copy_string(name, len > NAME_MAX ? 1 : len + 1, *path);
	*path += len + strspn(*path + len, "/");
	return true;
}

struct item *snapshot_add(struct snapshot *snapshot, const char *path, mode_t type,
			  const char *data, size_t len)
{
	struct item *item = &snapshot->root;
	char name[NAME_MAX + 1];

	for (path += strspn(path, "/"); item && next_step(&path, name);) {
		if (same(name, "."))
			continue;
		if (!path_is_file_name(name, strlen(name)))
			return NULL;
		item = add_child(snapshot, item, name, *path ? S_IFDIR : type);
	}
	if (!item || item->type != type)
		return NULL;
	item->error = len > FILE_SIZE_MAX ? -EFBIG : 0;
	if (type != S_IFDIR)
		set_data(snapshot, item, item->error ? "" : data, item->error ? 0 : len);
	return item;
}

static const char *path_of(const struct item *item, struct text *path)
{
	if (item->parent) {
		path_of(item->parent, path);
		text_put(path, item->parent->parent ? "/" : "");
		text_put(path, item->name);
	}
	return item->parent ? text_string(path) : ".";
}

static void list_directory(struct snapshot *snapshot, struct item *dir)
{
	AUTO(text_free) struct text path = { 0 };
	const int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
	AUTO(close) int fd = openat(snapshot->reader.root, path_of(dir, &path), flags);
	AUTO(closedir) DIR *listing = fd < 0 ? NULL : fdopendir(fd);
	struct dirent *entry;
	struct stat status;

	if (listing)
		take_fd(&fd);
	while (listing && !snapshot->failure && (errno = 0, entry = readdir(listing))) {
		mode_t type = DTTOIF(entry->d_type);

		if (!type && !fstatat(dirfd(listing), entry->d_name, &status, AT_SYMLINK_NOFOLLOW))
			type = status.st_mode & S_IFMT;
		if (path_is_file_name(entry->d_name, strlen(entry->d_name)) &&
		    (type == S_IFDIR || type == S_IFREG || type == S_IFLNK))
			add_child(snapshot, dir, entry->d_name, type);
	}
	dir->error = -errno;
}

static void read_link(struct snapshot *snapshot, struct item *link)
{
	AUTO(text_free) struct text path = { 0 };
	char target[PATH_MAX];
	ssize_t len =
		readlinkat(snapshot->reader.root, path_of(link, &path), target, sizeof(target));

	set_data(snapshot, link, target, MAX(len, 0));
}

static void read_file(struct snapshot *snapshot, struct item *file)
{
	AUTO(text_free) struct text path = { 0 };
	AUTO(text_free) struct text content = { 0 };
	struct item *dir = file->parent;
	bool alike = dir->count > FEW_FILES || strstr(dir->name, "counters");
	const char *name = path_of(file, &path);
	mode_t mode = 0;

	file->error = -ETIMEDOUT;
	if (alike && dir->timeouts == TIMEOUTS_MAX)
		return;
	file->error = reader_read(&snapshot->reader, name, &mode, &content);
	file->mode = snapshot->live ? mode & 0666 : 0;
	set_data(snapshot, file, text_string(&content), content.len);
	if (file->error == -ECHILD)
		snapshot_fail(snapshot, -ECHILD, "cannot keep a process to read the files");
	if (file->error == -ETIMEDOUT) {
		bool last = alike && ++dir->timeouts == TIMEOUTS_MAX;

		snapshot_note(snapshot, "%s: the read timed out%s",
			      strstr(name, "infiniband") ?: name,
			      last ? ", so the rest of its directory was not read" : "");
	}
	if (snapshot->progress)
		snapshot->progress->report(snapshot->progress, ++snapshot->reads, 0);
}

/* Gives @item, taken from the source, if it is of @type. */
static struct item *load(struct snapshot *snapshot, struct item *item, mode_t type)
{
	if (!item || item->type != type)
		return NULL;
	if (item->loaded || snapshot->failure)
		return item;
	if (type == S_IFDIR)
		list_directory(snapshot, item);
	else if (type == S_IFLNK)
		read_link(snapshot, item);
	else
		read_file(snapshot, item);
	item->loaded = true;
	return item;
}

struct item *item_child(struct snapshot *snapshot, struct item *dir, const char *name)
{
	uint64_t key;

	return load(snapshot, dir, S_IFDIR) ? find(snapshot, dir, name, &key) : NULL;
}

/* An absolute link starts at the copy's own root, which is the folder that holds its `sys`. */
static struct item *root_above(struct snapshot *snapshot, struct item *item)
{
	while (item && !item_child(snapshot, item, "sys"))
		item = item->parent;
	return item;
}

static struct item *follow(struct snapshot *snapshot, struct item *item, const char *path,
			   unsigned int *links)
{
	char name[NAME_MAX + 1];

	if (*path == '/')
		item = root_above(snapshot, item);
	for (path += strspn(path, "/"); item && next_step(&path, name);) {
		if (same(name, ".") || same(name, "..")) {
			item = same(name, "..") ? item->parent : item;
			continue;
		}
		item = item_child(snapshot, item, name);
		if (!load(snapshot, item, S_IFLNK))
			continue;
		if (!item->len || ++*links > LINKS_MAX)
			return NULL;
		item = follow(snapshot, item->parent, item->data, links);
	}
	return item;
}

struct item *item_at(struct snapshot *snapshot, struct item *dir, const char *path)
{
	unsigned int links = 0;

	return follow(snapshot, dir, path, &links);
}

const char *item_link_name(struct snapshot *snapshot, struct item *dir, const char *name)
{
	struct item *link = load(snapshot, item_child(snapshot, dir, name), S_IFLNK);
	const char *last = link ? basename(link->data) : "";

	return path_is_file_name(last, strlen(last)) && is_text(last, strlen(last)) ? last : NULL;
}

static int by_name(const void *a, const void *b)
{
	return strverscmp((*(struct item *const *)a)->name, (*(struct item *const *)b)->name);
}

struct item *item_first(struct snapshot *snapshot, struct item *dir)
{
	struct item **all;
	size_t count = 0;

	if (!load(snapshot, dir, S_IFDIR) || !dir->first)
		return NULL;
	all = dir->ready ? NULL : snapshot_alloc(snapshot, dir->count * sizeof(*all));
	if (!all)
		return dir->first;
	for (struct item *child = dir->first; child; child = child->next)
		all[count++] = child;
	qsort(all, count, sizeof(*all), by_name);
	for (dir->first = NULL; count--; dir->first = all[count])
		all[count]->next = dir->first;
	dir->ready = true;
	return dir->first;
}

struct item *item_read(struct snapshot *snapshot, struct item *file)
{
	AUTO(text_free) struct text scrubbed = { 0 };

	if (!load(snapshot, file, S_IFREG))
		return NULL;
	if (snapshot->aliases && !file->ready && file->len) {
		if (anonymize_file(snapshot->aliases, file->name, file->data, file->len,
				   &scrubbed) < 0)
			snapshot_no_memory(snapshot);
		set_data(snapshot, file, text_string(&scrubbed), MIN(scrubbed.len, FILE_SIZE_MAX));
	}
	file->ready = true;
	return file;
}

const char *item_line(struct snapshot *snapshot, struct item *dir, const char *path)
{
	struct item *file = item_read(snapshot, item_at(snapshot, dir, path));
	size_t len = file ? strcspn(file->data, "\n") : 0;

	if (!file || !file->len || !is_text(file->data, len))
		return NULL;
	return keep(snapshot, file->data, len);
}

bool item_number(struct snapshot *snapshot, struct item *dir, const char *path, uint64_t max,
		 uint64_t *number)
{
	const char *line = item_line(snapshot, dir, path);

	return line && parse_number(line, max, number, NULL) == 0;
}

bool is_text(const char *data, size_t len)
{
	for (size_t step; len; data += step, len -= step) {
		step = utf8_length(data, len);
		if (!step || *data == 0x7f ||
		    ((unsigned char)*data < ' ' && *data != '\n' && *data != '\t'))
			return false;
	}
	return true;
}

bool is_pci_address(const char *name, size_t len)
{
	static const char shape[] = "fffff:ff:1f.7"; /* the highest digit at each place */

	if (len != sizeof(shape) - 1 && len != sizeof(shape) - 2)
		return false;
	for (const char *most = shape + sizeof(shape) - 1 - len; *most; most++, name++) {
		bool digit = *name && strchr("0123456789abcdef", *name);

		if (strchr(":.", *most) ? *name != *most : !digit || *name > *most)
			return false;
	}
	return true;
}
