/*
 * The manifest's file is a series of records, each of which ends in a NUL. The first record is a
 * heading. Each other record is "TYPE HASH PATH", with one letter and 16 hexadecimal digits.
 */
#include "transport/plain/manifest.h"

#include <limits.h>

#include "base/path.h"

#define MANIFEST_MODE 0644

/* Appending may make a manifest this many times as large, before it is saved anew. */
#define GROWTH_MAX 4

#define HASH_COLUMN strlen("f ")
#define PATH_COLUMN strlen("f 0123456789abcdef ")

static const char *const headings[] = {
	[MANIFEST_EXPORT] = "rdmasim export 1",
	[MANIFEST_LIVE] = "rdmasim live 2",
	[MANIFEST_LIVE_UNHASHED] = "rdmasim live 1",
};

static enum manifest_kind kind_of(const char *heading)
{
	for (size_t kind = MANIFEST_EXPORT; kind < ARRAY_SIZE(headings); kind++)
		if (same(heading, headings[kind]))
			return kind;
	return MANIFEST_NONE;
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
	size_t len = strlen(record);
	const char *path;

	if (record[0] != ENTRY_FILE && record[0] != ENTRY_LINK && record[0] != ENTRY_DIRECTORY)
		return false;
	if (len <= PATH_COLUMN || len - PATH_COLUMN >= PATH_MAX)
		return false;
	path = record + PATH_COLUMN;
	return stays_inside(path) && !same(path, MANIFEST_NAME) && !same(path, DISK_TEMPORARY_NAME);
}

static int compare_paths(const void *a, const void *b)
{
	const struct manifest_record *left = a, *right = b;

	return strcmp(left->path, right->path);
}

static int parse_records(struct saved_manifest *saved, struct rdmasim_error *err)
{
	const char *end = saved->text.data + saved->text.len;
	const char *next = saved->text.data + strlen(saved->text.data) + 1;

	while (next < end) {
		const char *text = next;
		struct manifest_record record = { .type = (unsigned char)text[0] };

		next += strlen(text) + 1;
		/* A run that was killed as it appended a record had not yet written the entry. */
		if (next > end && saved->kind == MANIFEST_LIVE)
			break;
		if (!is_valid_record(text))
			return error_set(err, -EINVAL,
					 MANIFEST_NAME " is damaged at record %zu; remove the "
						       "whole directory",
					 saved->records.len + 1);
		record.hash = strtoull(text + HASH_COLUMN, NULL, 16);
		record.path = text + PATH_COLUMN;
		if (vec_push(&saved->records, record) < 0)
			return error_no_memory(err);
	}
	if (saved->records.len > 0)
		qsort(saved->records.items, saved->records.len, vec_item_size(&saved->records),
		      compare_paths);
	return 0;
}

static int read_whole(struct disk *disk, const char *name, struct file_status *status,
		      struct text *out)
{
	AUTO(close) int fd = disk_open_file(disk, name, status);

	if (fd < 0)
		return fd;
	if (status->size > MANIFEST_SIZE_MAX)
		return -EFBIG;
	return text_read(out, fd, MANIFEST_SIZE_MAX);
}

int manifest_load(struct disk *disk, struct saved_manifest *saved, struct rdmasim_error *err)
{
	int ret = read_whole(disk, MANIFEST_NAME, &saved->file.status, &saved->text);

	if (ret == -ENOENT)
		return 0;
	if (ret == -EFBIG)
		return error_set(err, ret, MANIFEST_NAME " is larger than the limit of %d bytes",
				 MANIFEST_SIZE_MAX);
	if (ret < 0 && ret != -EINVAL && ret != -EXDEV)
		return error_set(err, ret, "cannot read " MANIFEST_NAME ": %s", strerror(-ret));
	saved->kind = kind_of(text_string(&saved->text));
	if (saved->kind == MANIFEST_NONE)
		return error_set(err, -EEXIST,
				 MANIFEST_NAME " is there, and rdmasim did not write it");
	return parse_records(saved, err);
}

void manifest_free_saved(struct saved_manifest *saved)
{
	text_free(&saved->text);
	vec_free(&saved->records);
}

bool manifest_is_temporary(struct disk *disk)
{
	AUTO(text_free) struct text text = { 0 };
	struct file_status status;

	if (read_whole(disk, DISK_TEMPORARY_NAME, &status, &text) < 0)
		return false;
	return text.len == 0 || kind_of(text.data) != MANIFEST_NONE;
}

void manifest_put(struct text *records, struct manifest_record record)
{
	text_printf(records, "%c %016" PRIx64 " %s%c", record.type, record.hash, record.path, '\0');
}

int manifest_check(struct disk *disk, const struct manifest *manifest)
{
	struct file_status found;
	int ret = status_get(disk->top, MANIFEST_NAME, &found);

	if (ret < 0)
		return ret;
	return status_same_inode(&found, &manifest->file.status) ? 0 : -EEXIST;
}

int manifest_save(struct disk *disk, struct manifest *manifest, enum manifest_kind kind,
		  const struct text *records)
{
	AUTO(text_free) struct text text = { 0 };
	struct disk_entry made;
	int ret = manifest_check(disk, manifest);
	int fd;

	if (ret < 0 && ret != -ENOENT)
		return ret;
	text_printf(&text, "%s%c", headings[kind], '\0');
	text_append(&text, text_string(records), records->len);
	if (text_status(records) < 0 || text_status(&text) < 0)
		return -ENOMEM;
	if (text.len > MANIFEST_SIZE_MAX)
		return -E2BIG;
	fd = disk_replace_file(disk, MANIFEST_NAME, MANIFEST_MODE, &text, &made);
	if (fd < 0)
		return fd;

	close_auto(&manifest->fd);
	*manifest = (struct manifest){
		.fd = fd,
		.file = made,
		.size = text.len,
		.size_allowed = MIN(GROWTH_MAX * text.len, MANIFEST_SIZE_MAX),
	};
	return 0;
}

bool manifest_append(struct disk *disk, struct manifest *manifest, const struct text *records)
{
	struct file_status status;

	if (text_status(records) < 0 || manifest->size + records->len > manifest->size_allowed)
		return false;
	/* Someone may have replaced the file, or written to it. */
	if (status_get(disk->top, MANIFEST_NAME, &status) < 0 ||
	    !status_same_inode(&status, &manifest->file.status) || status.size != manifest->size)
		return false;
	if (disk_write(manifest->fd, manifest->size, records) < 0) {
		manifest->size_allowed = 0; /* the file may end in half a record */
		return false;
	}
	manifest->size += records->len;
	return true;
}

void manifest_remove(struct disk *disk, const struct manifest *manifest)
{
	if (manifest_check(disk, manifest) == 0)
		disk_remove(disk, MANIFEST_NAME, ENTRY_FILE);
}
