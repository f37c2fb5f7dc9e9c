/*
 * Carrying out the plan of a mirror (see mirror.h). Links are removed first and written last, so
 * that a link never leads to a directory that is only half there. An entry that cannot be written
 * stays as the mirror remembers it, so the next plan tries it again.
 */
#include "transport/plain/mirror.h"

#include "base/path.h"

/* The first failure of a series of changes, which goes on after it. */
struct outcome {
	int code;
	struct rdmasim_error *err;
};

static void note_result(const struct mirror *mirror, struct outcome *outcome, const char *verb,
			const char *path, int result)
{
	if (result < 0 && outcome->code == 0)
		outcome->code = mirror_explain(mirror, verb, path, result, outcome->err);
}

/* Returns 0 if nothing of rdmasim's is at the entry's path any longer. */
static int remove_entry(struct mirror *mirror, const struct mirror_entry *entry)
{
	struct disk_entry found;
	int ret = disk_inspect(&mirror->disk, entry->path, &found);

	if (ret == 0 && mirror_owns(entry, &found))
		ret = disk_remove(&mirror->disk, entry->path, found.status.type);
	return (ret == -ENOENT || ret == -ENOTDIR) ? 0 : ret;
}

int mirror_remove_unwanted(struct mirror *mirror, struct rdmasim_error *err)
{
	struct outcome outcome = { .err = err };
	struct mirror_list unwanted = { 0 };

	if (mirror_list_written(mirror, true, &unwanted) < 0)
		return error_no_memory(err);
	vec_each(entry, &unwanted.entries) {
		int ret = remove_entry(mirror, *entry);

		/* A directory that holds nothing but someone else's files becomes theirs. */
		if (ret == 0 || (ret == -ENOTEMPTY && outcome.code == 0))
			mirror_disown(*entry);
		else
			note_result(mirror, &outcome, "remove", (*entry)->path, ret);
	}
	vec_free(&unwanted.entries);
	return outcome.code;
}

/* A directory that is there already, and is not rdmasim's, needs no writing and gets no record. */
static void borrow_directories(struct mirror *mirror)
{
	const char *missing = NULL; /* there is no directory below this path */

	vec_each(update, &mirror->updates) {
		struct mirror_entry *entry = update->entry;
		struct disk_entry found;
		int ret;

		entry->borrowed = false;
		if (update->type != ENTRY_DIRECTORY || mirror_type_written(entry) != ENTRY_NONE)
			continue;
		if (missing && path_is_within(entry->path, missing))
			continue;
		ret = disk_inspect(&mirror->disk, entry->path, &found);
		if (ret == -ENOENT)
			missing = entry->path;
		entry->borrowed = ret == 0 && found.status.type == ENTRY_DIRECTORY;
	}
}

static int record_updates(struct mirror *mirror, struct rdmasim_error *err)
{
	AUTO(text_free) struct text records = { 0 };

	vec_each(update, &mirror->updates) {
		const struct mirror_entry *entry = update->entry;

		if (!entry->borrowed)
			manifest_put(&records,
				     (struct manifest_record){ update->type, update->hash,
							       entry->path });
	}
	if (mirror->updates.len == 0 || manifest_append(&mirror->disk, &mirror->manifest, &records))
		return 0;
	return mirror_save_manifest(mirror, MANIFEST_LIVE, &records, err);
}

static int write_entry(struct disk *disk, const struct mirror_update *update,
		       struct disk_entry *made)
{
	const char *path = update->entry->path;
	int fd;

	*made = (struct disk_entry){ .status.type = update->type, .hash = update->hash };
	if (update->type == ENTRY_DIRECTORY)
		return disk_make_directory(disk, path);
	if (update->type == ENTRY_LINK)
		return disk_replace_link(disk, path, text_string(&update->content));
	fd = disk_replace_file(disk, path, update->permissions, &update->content, made);
	if (fd < 0)
		return fd;
	close(fd);
	return 0;
}

static void apply_update(struct mirror *mirror, const struct mirror_update *update,
			 struct outcome *outcome)
{
	struct mirror_entry *entry = update->entry;
	const char *blamed = entry->path;
	struct disk_entry found, made;
	int ret = disk_inspect(&mirror->disk, entry->path, &found);

	if (ret == 0 && !mirror_owns(entry, &found)) {
		ret = -EEXIST;
	} else if (ret == 0 || ret == -ENOENT) {
		ret = write_entry(&mirror->disk, update, &made);
		if (ret == -EEXIST && update->type != ENTRY_DIRECTORY)
			blamed = DISK_TEMPORARY_NAME;
		if (ret == 0) {
			entry->written = made;
			entry->permissions = update->permissions;
		}
	}
	if (ret == -ENOENT)
		mirror->lost_directory = true;
	note_result(mirror, outcome, "write", blamed, ret);
}

int mirror_write(struct mirror *mirror, struct rdmasim_error *err)
{
	struct outcome outcome = { .code = mirror_remove_unwanted(mirror, err), .err = err };
	int ret;

	borrow_directories(mirror);
	ret = record_updates(mirror, err);
	if (ret < 0)
		return ret;

	vec_each(update, &mirror->updates)
		if (update->type != ENTRY_LINK && !update->entry->borrowed)
			apply_update(mirror, update, &outcome);
	vec_each(update, &mirror->updates)
		if (update->type == ENTRY_LINK)
			apply_update(mirror, update, &outcome);
	return outcome.code;
}
