/* What a mirror remembers of each path, and how that relates to what is on disk now. */
#include "transport/plain/mirror.h"

struct mirror_entry *mirror_find_or_add(struct mirror *mirror, const char *path)
{
	size_t size = strlen(path) + 1;
	uint64_t key = hash_bytes(path, size);
	struct mirror_entry *entry;

	entry = map_probe(&mirror->entries, struct mirror_entry, key, same(it->path, path));
	if (entry)
		return entry;

	entry = calloc(1, sizeof(*entry) + size);
	if (!entry || map_put(&mirror->entries, key, entry) < 0) {
		free(entry);
		return NULL;
	}
	mirror_disown(entry);
	memcpy(entry->path, path, size);
	return entry;
}

/* Sorts links first, and then by path in reverse, which puts a directory after its entries. */
static int compare_for_removal(const void *a, const void *b)
{
	const struct mirror_entry *left = *(struct mirror_entry *const *)a;
	const struct mirror_entry *right = *(struct mirror_entry *const *)b;
	bool left_is_link = mirror_type_written(left) == ENTRY_LINK;
	bool right_is_link = mirror_type_written(right) == ENTRY_LINK;

	if (left_is_link != right_is_link)
		return left_is_link ? -1 : 1;
	return strcmp(right->path, left->path);
}

static int list_if_written(struct mirror_entry *entry, bool unwanted_only, struct mirror_list *list)
{
	if (mirror_type_written(entry) == ENTRY_NONE || (unwanted_only && entry->wanted))
		return 0;
	if (vec_push(&list->entries, entry) == 0)
		return 0;
	vec_free(&list->entries);
	return -ENOMEM;
}

int mirror_list_written(const struct mirror *mirror, bool unwanted_only, struct mirror_list *list)
{
	if (unwanted_only && mirror->is_partial) {
		vec_each(entry, &mirror->scope.entries)
			if (list_if_written(*entry, unwanted_only, list) < 0)
				return -ENOMEM;
	} else {
		map_each(slot, &mirror->entries)
			if (list_if_written(slot->value, unwanted_only, list) < 0)
				return -ENOMEM;
	}
	if (list->entries.len > 0)
		qsort(list->entries.items, list->entries.len, vec_item_size(&list->entries),
		      compare_for_removal);
	return 0;
}

void mirror_disown(struct mirror_entry *entry)
{
	entry->written = (struct disk_entry){ .status.type = ENTRY_NONE };
	entry->borrowed = false;
}

/*
 * Programs write to files of sysfs, so a file stays rdmasim's when they do, until it is replaced.
 */
bool mirror_owns(const struct mirror_entry *entry, const struct disk_entry *found)
{
	if (found->status.type != mirror_type_written(entry))
		return false;
	if (found->is_read && found->hash == entry->written.hash)
		return true;
	return found->status.type == ENTRY_FILE && disk_same_file(found, &entry->written);
}

int mirror_notice_deletions(struct mirror *mirror)
{
	struct mirror_list list = { 0 };
	struct disk_entry found;

	if (mirror_list_written(mirror, false, &list) < 0)
		return -ENOMEM;
	vec_each(entry, &list.entries)
		if (disk_inspect(&mirror->disk, (*entry)->path, &found) == -ENOENT)
			mirror_disown(*entry);
	vec_free(&list.entries);

	/* Writing finds the borrowed directories again, if they are still there. */
	map_each(slot, &mirror->entries) {
		struct mirror_entry *entry = slot->value;

		entry->borrowed = false;
	}
	return 0;
}

static void put_record(struct text *records, const char *path, const struct disk_entry *content)
{
	manifest_put(records,
		     (struct manifest_record){ content->status.type, content->hash, path });
}

void mirror_record_writes(struct mirror *mirror)
{
	struct mirror_list list = { 0 };
	bool any_written = false;

	mirror_list_written(mirror, false, &list);
	vec_each(item, &list.entries) {
		struct mirror_entry *entry = *item;
		struct disk_entry found;

		if (disk_inspect(&mirror->disk, entry->path, &found) < 0 || !found.is_read)
			continue;
		if (found.hash != entry->written.hash && mirror_owns(entry, &found)) {
			entry->written = found;
			any_written = true;
		}
	}
	vec_free(&list.entries);
	if (any_written || manifest_check(&mirror->disk, &mirror->manifest) < 0)
		mirror_save_manifest(mirror, MANIFEST_LIVE, NULL, NULL);
}

int mirror_save_manifest(struct mirror *mirror, enum manifest_kind kind,
			 const struct text *more_records, struct rdmasim_error *err)
{
	AUTO(text_free) struct text records = { 0 };
	int ret;

	map_each(slot, &mirror->entries) {
		const struct mirror_entry *entry = slot->value;

		if (mirror_type_written(entry) != ENTRY_NONE)
			put_record(&records, entry->path, &entry->written);
	}
	if (more_records && text_status(more_records) < 0)
		return error_no_memory(err);
	if (more_records)
		text_append(&records, text_string(more_records), more_records->len);

	ret = manifest_save(&mirror->disk, &mirror->manifest, kind, &records);
	if (ret == -E2BIG)
		return error_set(err, ret,
				 "the host has too many files: their list in %s/" MANIFEST_NAME
				 " would be larger than the limit of %d bytes",
				 mirror->path.data, MANIFEST_SIZE_MAX);
	if (ret < 0)
		return mirror_explain(mirror, "write", MANIFEST_NAME, ret, err);
	return 0;
}

int mirror_explain(const struct mirror *mirror, const char *verb, const char *path, int code,
		   struct rdmasim_error *err)
{
	const char *reason = strerror(-code);

	if (code == -EEXIST)
		return error_set(err, code,
				 "%s/%s is in the way: rdmasim did not write it, or it has been "
				 "changed",
				 mirror->path.data, path);
	if (code == -ENOTDIR)
		reason = "a link or a file is in the way, where a directory was";
	else if (code == -EXDEV)
		reason = "a mount point is in the way";
	return error_set(err, code, "cannot %s %s/%s: %s", verb, mirror->path.data, path, reason);
}
