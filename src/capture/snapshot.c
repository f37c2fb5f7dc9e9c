/* A snapshot's memory, its notes and its first failure, and how its tree is built. */
#include "capture/snapshot.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/path.h"
#include "model/config.h"

#define SNAPSHOT_ITEMS_MAX 1000000
#define SNAPSHOT_MIB_MAX 256
#define SNAPSHOT_DEPTH_MAX 64
#define NOTES_MAX 1000

void snapshot_init(struct snapshot *snapshot, uint64_t timeout_ns, struct progress *progress)
{
	*snapshot = (struct snapshot){
		.root = { .name = "", .type = S_IFDIR, .loaded = true },
		.reader = { .root = -1, .timeout_ns = timeout_ns },
		.progress = progress,
	};
}

void snapshot_free(struct snapshot *snapshot)
{
	reader_stop(&snapshot->reader);
	close_auto(&snapshot->reader.root);
	map_free(&snapshot->items);
	map_free(&snapshot->renamed);
	vec_free(&snapshot->notes);
	arena_free(&snapshot->arena);
}

void snapshot_fail(struct snapshot *snapshot, int code, const char *format, ...)
{
	va_list args;

	if (snapshot->failure)
		return;
	snapshot->failure = code;
	va_start(args, format);
	error_vwrite(&snapshot->cause, format, args);
	va_end(args);
}

void snapshot_no_memory(struct snapshot *snapshot)
{
	snapshot_fail(snapshot, -ENOMEM, "out of memory");
}

void *snapshot_alloc(struct snapshot *snapshot, size_t size)
{
	void *memory;

	if (snapshot->arena.total + size > (size_t)SNAPSHOT_MIB_MAX << 20) {
		snapshot_fail(snapshot, -EFBIG, "the adapters' files pass the limit of %d MiB",
			      SNAPSHOT_MIB_MAX);
		return NULL;
	}
	memory = arena_alloc(&snapshot->arena, size);
	if (!memory)
		snapshot_no_memory(snapshot);
	return memory;
}

const char *snapshot_copy(struct snapshot *snapshot, const char *data, size_t len)
{
	char *copy = snapshot_alloc(snapshot, len + 1);

	if (copy)
		memcpy(copy, data, len);
	return copy;
}

const char *snapshot_string(struct snapshot *snapshot, const char *string)
{
	return snapshot_copy(snapshot, string, strlen(string)) ?: "";
}

/* Notes go into a YAML comment, and only printable ASCII is sure not to end the comment. */
static void add_note(struct snapshot *snapshot, const char *line)
{
	AUTO(text_free) struct text ascii = { 0 };

	for (const unsigned char *at = (const unsigned char *)line; *at; at++) {
		if (*at < ' ' || *at > '~')
			text_printf(&ascii, "\\x%02x", *at);
		else
			text_append(&ascii, at, 1);
	}
	if (ascii.failed)
		snapshot_no_memory(snapshot);
	snapshot_push(snapshot, &snapshot->notes, snapshot_string(snapshot, text_string(&ascii)));
}

void snapshot_note(struct snapshot *snapshot, const char *format, ...)
{
	char line[2 * PATH_LENGTH_MAX];
	va_list args;

	if (snapshot->notes.len > NOTES_MAX)
		return;
	if (snapshot->notes.len == NOTES_MAX) {
		add_note(snapshot, "further notes are left out");
		return;
	}
	va_start(args, format);
	vsnprintf(line, sizeof(line), format, args);
	va_end(args);
	add_note(snapshot, line);
}

uint64_t snapshot_child_hash(const struct item *dir, const char *name)
{
	return hash_string(name) ^ hash_bytes(&dir, sizeof(dir));
}

/* Returns the child or NULL, and sets @key to the key that the child has or would get. */
static struct item *probe_for_child(const struct snapshot *snapshot, const struct item *dir,
				    const char *name, uint64_t *key)
{
	*key = snapshot_child_hash(dir, name);
	return map_probe(&snapshot->items, struct item, *key,
			 it->parent == dir && same(it->name, name));
}

struct item *snapshot_find_child(const struct snapshot *snapshot, const struct item *dir,
				 const char *name)
{
	uint64_t key;

	return probe_for_child(snapshot, dir, name, &key);
}

struct item *snapshot_add_child(struct snapshot *snapshot, struct item *dir, const char *name,
				mode_t type)
{
	bool source_is_directory = snapshot->reader.root >= 0;
	uint64_t key;
	struct item *child = probe_for_child(snapshot, dir, name, &key);

	if (child)
		return child->type == type ? child : NULL;
	if (dir->depth == SNAPSHOT_DEPTH_MAX)
		return NULL;
	if (snapshot->items.len == SNAPSHOT_ITEMS_MAX)
		snapshot_fail(snapshot, -EFBIG, "there are more than the limit of %d files",
			      SNAPSHOT_ITEMS_MAX);
	if (snapshot->failure)
		return NULL;

	child = snapshot_alloc(snapshot, sizeof(*child));
	if (!child)
		return NULL;
	*child = (struct item){
		.name = snapshot_string(snapshot, name),
		.type = type,
		.parent = dir,
		.next_sibling = dir->first_child,
		.depth = dir->depth + 1,
		.loaded = !source_is_directory,
		.data = "",
	};
	if (map_put(&snapshot->items, key, child) < 0)
		snapshot_no_memory(snapshot);
	if (snapshot->failure)
		return NULL;
	dir->first_child = child;
	dir->child_count++;
	return child;
}

void snapshot_set_data(struct snapshot *snapshot, struct item *item, const char *data, size_t len)
{
	item->data = snapshot_copy(snapshot, data, len);
	item->len = len;
	if (!item->data) {
		item->data = "";
		item->len = 0;
	}
}

bool snapshot_next_step(const char **path, char name[NAME_MAX + 1])
{
	size_t len = strcspn(*path, "/");

	if (!**path)
		return false;
	if (len > NAME_MAX)
		name[0] = '\0';
	else
		copy_string(name, len + 1, *path);
	*path += len;
	*path += strspn(*path, "/");
	return true;
}

void snapshot_add(struct snapshot *snapshot, const char *path, mode_t type, const char *data,
		  size_t len)
{
	struct item *item = &snapshot->root;
	char name[NAME_MAX + 1];

	path += strspn(path, "/");
	while (snapshot_next_step(&path, name)) {
		bool is_last_step = !*path;

		if (same(name, "."))
			continue;
		if (!path_is_file_name(name, strlen(name)))
			return;
		item = snapshot_add_child(snapshot, item, name, is_last_step ? type : S_IFDIR);
		if (!item)
			return;
	}
	if (item->type != type || type == S_IFDIR)
		return;
	if (len > FILE_SIZE_MAX) {
		item->error = -EFBIG;
		snapshot_set_data(snapshot, item, "", 0);
	} else {
		item->error = 0;
		snapshot_set_data(snapshot, item, data, len);
	}
}
