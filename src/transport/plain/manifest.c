/*
 * The manifest's file is a series of records, each of which ends in a NUL. The first record is a
 * heading. Each other record is "TYPE HASH PATH", with one letter and 16 hexadecimal digits.
 */
#include "transport/plain/manifest.h"

#include <fcntl.h>

#include "base/path.h"

#define MANIFEST_NAME ".rdmasim"
#define MANIFEST_MODE 0644
#define MANIFEST_SIZE_MAX (1 << 30)

#define HEADING_EXPORT "rdmasim export 1"
#define HEADING_LIVE "rdmasim live 1"

#define HASH_COLUMN strlen("f ")
#define PATH_COLUMN strlen("f 0123456789abcdef ")

struct manifest_entry *manifest_find_or_add(struct map *manifest, const char *path)
{
	size_t size = strlen(path) + 1;
	uint64_t key = hash_bytes(path, size);
	struct manifest_entry *entry;

	entry = map_probe(manifest, struct manifest_entry, key, same(it->path, path));
	if (entry)
		return entry;

	entry = calloc(1, sizeof(*entry) + size);
	if (!entry || map_put(manifest, key, entry) < 0) {
		free(entry);
		return NULL;
	}
	entry->type = ENTRY_NONE;
	memcpy(entry->path, path, size);
	return entry;
}

/* Whether every step of @path is a file name, so that the path cannot leave the directory. */
static bool stays_inside(const char *path)
{
	const char *step = path;

	for (;;) {
		size_t len = strcspn(step, "/");

		if (!path_is_file_name(step, len))
			return false;
		if (step[len] == '\0')
			return true;
		step += len + 1;
	}
}

static bool is_valid_record(const char *record)
{
	if (record[0] != ENTRY_FILE && record[0] != ENTRY_LINK && record[0] != ENTRY_DIRECTORY)
		return false;
	return strlen(record) > PATH_COLUMN && stays_inside(record + PATH_COLUMN);
}

/* Adds an entry for each record after the heading. */
static int load_records(const struct text *file, struct map *manifest, struct rdmasim_error *err)
{
	size_t offset = strlen(text_string(file)) + 1;

	while (offset < file->len) {
		const char *record = text_string(file) + offset;
		struct manifest_entry *entry;

		if (!is_valid_record(record))
			return error_set(err, -EINVAL,
					 MANIFEST_NAME " is damaged; remove the whole directory");
		entry = manifest_find_or_add(manifest, record + PATH_COLUMN);
		if (!entry)
			return error_no_memory(err);
		entry->type = (unsigned char)record[0];
		entry->hash = strtoull(record + HASH_COLUMN, NULL, 16);
		offset += strlen(record) + 1;
	}
	return 0;
}

static int read_manifest(int dir, struct text *file)
{
	const int flags = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
	AUTO(close) int fd = openat(dir, MANIFEST_NAME, flags);

	if (fd < 0)
		return last_error();
	return text_read(file, fd, MANIFEST_SIZE_MAX);
}

int manifest_load(int dir, struct map *manifest, enum manifest_kind *kind,
		  struct rdmasim_error *err)
{
	AUTO(text_free) struct text file = { 0 };
	int ret = read_manifest(dir, &file);
	const char *heading = text_string(&file);

	*kind = same(heading, HEADING_EXPORT) ? MANIFEST_EXPORT : MANIFEST_LIVE;
	if (ret == -ENOENT)
		return 0;
	if (ret == -ENOMEM)
		return error_no_memory(err);
	if (ret < 0 || (!same(heading, HEADING_EXPORT) && !same(heading, HEADING_LIVE)))
		return error_set(err, -EEXIST,
				 MANIFEST_NAME " is there, and rdmasim did not write it");
	return load_records(&file, manifest, err);
}

int manifest_save(int dir, const struct map *manifest, enum manifest_kind kind)
{
	AUTO(text_free) struct text file = { 0 };
	const char *heading = kind == MANIFEST_EXPORT ? HEADING_EXPORT : HEADING_LIVE;

	disk_remove_temporary(dir);
	text_printf(&file, "%s%c", heading, '\0');
	map_each(slot, manifest) {
		const struct manifest_entry *entry = slot->value;
		uint64_t hash = kind == MANIFEST_EXPORT ? entry->hash : 0;

		if (entry->type != ENTRY_NONE)
			text_printf(&file, "%c %016" PRIx64 " %s%c", entry->type, hash, entry->path,
				    '\0');
	}
	if (text_status(&file) < 0)
		return -ENOMEM;
	return disk_replace_file(dir, MANIFEST_NAME, MANIFEST_MODE, &file);
}

void manifest_remove(int dir)
{
	unlinkat(dir, MANIFEST_NAME, 0);
}
