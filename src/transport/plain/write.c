/*
 * Carrying out the plan of a mirror (see mirror.h). Links are removed first and written last, so
 * that a link never leads to a directory that is only half there.
 */
#include <fcntl.h>

#include "transport/plain/mirror.h"

/* Sorts links first, and then by path in reverse, which puts a directory after its entries. */
static int compare_for_removal(const void *a, const void *b)
{
	const struct manifest_entry *left = *(struct manifest_entry *const *)a;
	const struct manifest_entry *right = *(struct manifest_entry *const *)b;

	if (left->type == ENTRY_LINK && right->type != ENTRY_LINK)
		return -1;
	if (left->type != ENTRY_LINK && right->type == ENTRY_LINK)
		return 1;
	return strcmp(right->path, left->path);
}

static void remove_entry(const struct mirror *mirror, struct manifest_entry *entry)
{
	int flags = entry->type == ENTRY_DIRECTORY ? AT_REMOVEDIR : 0;

	unlinkat(mirror->dir, entry->path, flags);
	entry->type = ENTRY_NONE;
}

void mirror_remove_unwanted(struct mirror *mirror)
{
	VEC(struct manifest_entry *) unwanted = { 0 };

	/* An entry that changes its type must go before the new entry can be made. */
	vec_each(update, &mirror->updates)
		if (update->type != update->entry->type)
			update->entry->wanted = false;

	map_each(slot, &mirror->manifest) {
		struct manifest_entry *entry = slot->value;

		if (!entry->wanted && entry->type != ENTRY_NONE)
			vec_push(&unwanted, entry);
	}
	if (unwanted.len > 0)
		qsort(unwanted.items, unwanted.len, vec_item_size(&unwanted), compare_for_removal);
	vec_each(entry, &unwanted)
		remove_entry(mirror, *entry);
	vec_free(&unwanted);
}

/*
 * New entries are saved in the manifest before they are written. If this run is killed, the next
 * run then knows that what was left behind is rdmasim's.
 */
static int record_new_entries(struct mirror *mirror)
{
	bool any_new = false;

	vec_each(update, &mirror->updates) {
		if (update->entry->type != update->type) {
			update->entry->type = update->type;
			any_new = true;
		}
	}
	if (!any_new)
		return 0;
	return manifest_save(mirror->dir, &mirror->manifest, MANIFEST_LIVE);
}

static int write_entry(int dir, const struct mirror_update *update)
{
	const char *path = update->entry->path;

	if (update->type == ENTRY_FILE)
		return disk_replace_file(dir, path, update->mode, &update->content);
	if (update->type == ENTRY_LINK)
		return disk_replace_link(dir, path, text_string(&update->content));
	if (mkdirat(dir, path, DISK_DIRECTORY_MODE) < 0)
		return last_error();
	return 0;
}

static int apply_update(const struct mirror *mirror, const struct mirror_update *update,
			struct rdmasim_error *err)
{
	int ret = write_entry(mirror->dir, update);

	if (ret < 0) {
		disk_remove_temporary(mirror->dir);
		return error_set(err, ret, "cannot write %s/%s: %s", mirror->path,
				 update->entry->path, strerror(-ret));
	}
	update->entry->hash = hash_bytes(update->content.data, update->content.len);
	return 0;
}

int mirror_write(struct mirror *mirror, struct rdmasim_error *err)
{
	int ret;

	mirror_remove_unwanted(mirror);
	ret = record_new_entries(mirror);
	if (ret < 0)
		return error_set(err, ret, "cannot write in %s: %s", mirror->path, strerror(-ret));

	vec_each(update, &mirror->updates) {
		if (update->type != ENTRY_DIRECTORY && update->type != ENTRY_FILE)
			continue;
		ret = apply_update(mirror, update, err);
		if (ret < 0)
			return ret;
	}
	vec_each(update, &mirror->updates) {
		if (update->type != ENTRY_LINK)
			continue;
		ret = apply_update(mirror, update, err);
		if (ret < 0)
			return ret;
	}
	return 0;
}
