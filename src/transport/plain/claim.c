/*
 * Taking over what an earlier run has left. The manifest is not believed blindly: anyone may have
 * written it, and the files may have changed since. Nothing here changes the disk, until the way
 * is known to be clear.
 */
#include "transport/plain/mirror.h"

#include "base/path.h"

/* A rename stamps the file and its directory one after the other, so the two times can differ. */
#define RENAME_TIME_MAX NS_PER_S

/* Another user's manifest speaks only for that user's files. */
static bool may_speak_for(const struct saved_manifest *saved, const struct disk_entry *found)
{
	uid_t author = saved->file.status.owner;

	return author == 0 || author == geteuid() || author == found->status.owner;
}

/*
 * Without hashes, times must tell. Every file was renamed out of the top directory, which changed
 * that directory. So a file that is newer than that is someone else's.
 */
static bool is_older_than_last_write(const struct mirror *mirror,
				     const struct saved_manifest *saved,
				     const struct file_status *file)
{
	uint64_t last_write = MAX(mirror->disk.top_status.changed, saved->file.status.changed);

	return file->modified <= last_write && file->changed <= last_write + RENAME_TIME_MAX;
}

static int claim_entry(struct mirror *mirror, const struct saved_manifest *saved,
		       const struct manifest_record *record, const struct disk_entry *found)
{
	bool unhashed = saved->kind == MANIFEST_LIVE_UNHASHED;
	struct mirror_entry *entry;

	if (found->status.type != record->type || !found->is_read || !may_speak_for(saved, found))
		return 0;
	if (!unhashed && found->hash != record->hash)
		return 0;
	entry = mirror_find_or_add(mirror, record->path);
	if (!entry)
		return -ENOMEM;
	if (unhashed && record->type != ENTRY_DIRECTORY &&
	    !is_older_than_last_write(mirror, saved, &found->status)) {
		entry->unproven = true;
		return 0;
	}
	entry->written = *found;
	if (record->type == ENTRY_FILE)
		entry->permissions = found->status.permissions;
	return 0;
}

static int claim_entries(struct mirror *mirror, const struct saved_manifest *saved,
			 struct rdmasim_error *err)
{
	struct disk_entry found = { 0 };
	const char *inspected = "";

	vec_each(record, &saved->records) {
		int ret = 0;

		if (!same(record->path, inspected))
			ret = disk_inspect(&mirror->disk, record->path, &found);
		inspected = record->path;
		if (ret < 0 && ret != -ENOENT && ret != -ENOTDIR)
			return mirror_explain(mirror, "read", record->path, ret, err);
		if (claim_entry(mirror, saved, record, &found) < 0)
			return error_no_memory(err);
	}
	return 0;
}

int mirror_claim(struct mirror *mirror, enum manifest_kind *kind, struct rdmasim_error *err)
{
	struct saved_manifest saved = { 0 };
	int ret = manifest_load(&mirror->disk, &saved, err);

	if (ret < 0)
		error_prepend(err, "%s", mirror->path.data);
	else if (saved.kind == MANIFEST_EXPORT && !mirror->options.is_export)
		ret = error_set(err, -EEXIST,
				"%s holds an export, which --plain would replace; name another "
				"directory, or remove it",
				mirror->path.data);
	else
		ret = claim_entries(mirror, &saved, err);
	*kind = saved.kind;
	mirror->manifest.file = saved.file;
	manifest_free_saved(&saved);
	return ret;
}

/* Returns 0, -ENOENT if nothing is at the path, or what is wrong. */
static int check_update(struct mirror *mirror, const struct mirror_update *update)
{
	struct mirror_entry *entry = update->entry;
	struct disk_entry found;
	int ret;

	if (mirror_type_written(entry) != ENTRY_NONE)
		return 0;
	ret = disk_inspect(&mirror->disk, entry->path, &found);
	/* Whatever stands where a directory belongs has been checked before, as its own update. */
	if (ret == -ENOTDIR)
		return 0;
	if (ret < 0)
		return ret;
	if (found.status.type != update->type)
		return -EEXIST;
	if (update->type == ENTRY_DIRECTORY)
		return 0;
	if (!entry->unproven || !found.is_read || found.hash != update->hash)
		return -EEXIST;
	/* The file is listed, and holds just what rdmasim would write. */
	entry->written = found;
	entry->wanted = true;
	return 0;
}

/* Only a run that was killed leaves an entry with the temporary name. */
static int clear_temporary_name(struct mirror *mirror, enum manifest_kind kind)
{
	bool was_killed = kind == MANIFEST_LIVE || kind == MANIFEST_LIVE_UNHASHED;
	struct disk_entry found;
	int ret = disk_inspect(&mirror->disk, DISK_TEMPORARY_NAME, &found);

	if (ret < 0)
		return ret == -ENOENT ? 0 : ret;
	if (found.status.type != ENTRY_FILE && found.status.type != ENTRY_LINK)
		return -EEXIST;
	if (!was_killed && !manifest_is_temporary(&mirror->disk))
		return -EEXIST;
	return disk_remove(&mirror->disk, DISK_TEMPORARY_NAME, ENTRY_FILE);
}

int mirror_check_way(struct mirror *mirror, enum manifest_kind kind, struct rdmasim_error *err)
{
	const char *missing = NULL; /* nothing can be in the way below this path */
	int ret;

	vec_each(update, &mirror->updates) {
		if (missing && path_is_within(update->entry->path, missing))
			continue;
		ret = check_update(mirror, update);
		if (ret == -ENOENT)
			missing = update->entry->path;
		else if (ret < 0)
			return mirror_explain(mirror, "write", update->entry->path, ret, err);
	}
	ret = clear_temporary_name(mirror, kind);
	if (ret < 0)
		return mirror_explain(mirror, "write", DISK_TEMPORARY_NAME, ret, err);
	return 0;
}
