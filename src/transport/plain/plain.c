/*
 * Opening and closing a mirror, which is a copy of a tree in plain files. An open mirror holds a
 * lock on its directory, and takes over the files that an earlier run has left there.
 */
#include "transport/plain/plain.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>

#include "transport/plain/mirror.h"

/* An entry from an earlier run counts as rdmasim's only if it is still as that run left it. */
static void disown_changed_entries(struct mirror *mirror, enum manifest_kind kind)
{
	map_each(slot, &mirror->manifest) {
		struct manifest_entry *entry = slot->value;
		struct disk_entry found = disk_inspect(mirror->dir, entry->path);
		bool edited = kind == MANIFEST_EXPORT && found.hash != entry->hash;

		if (found.type != entry->type || edited)
			entry->type = ENTRY_NONE;
		entry->hash = found.hash;
	}
}

/* Learns which files in the mirror's directory are rdmasim's. */
static int claim_directory(struct mirror *mirror, struct rdmasim_error *err)
{
	const char *path = mirror->path;
	enum manifest_kind kind;
	int ret;

	ret = manifest_load(mirror->dir, &mirror->manifest, &kind, err);
	if (ret < 0)
		return error_prefix(err, ret, "%s", path);
	if (kind == MANIFEST_EXPORT && !mirror->options.is_export)
		return error_set(err, -EEXIST,
				 "%s holds an export, which --plain would replace; name another "
				 "directory, or remove it",
				 path);
	disown_changed_entries(mirror, kind);
	return 0;
}

static void mirror_free(struct mirror *mirror)
{
	mirror_clear_plan(mirror);
	/* This fails, as it should, if the directory still holds anything. */
	if (mirror->made_dir)
		unlinkat(mirror->dir, "../" TOP_NAME, AT_REMOVEDIR);
	close_auto(&mirror->dir);
	map_free_with_values(&mirror->manifest);
	free(mirror->path);
	free(mirror);
}
DEFINE_AUTO(mirror_free, struct mirror)

int mirror_open_at(struct top_dir top, const char *dir, const struct mirror_options *options,
		   struct mirror **result, struct rdmasim_error *err)
{
	AUTO(mirror_free) struct mirror *mirror = calloc(1, sizeof(*mirror));
	struct tree_node root;
	int ret;

	if (!mirror) {
		close(top.fd);
		return error_no_memory(err);
	}
	mirror->dir = top.fd;
	mirror->made_dir = top.made > 0;
	if (asprintf(&mirror->path, "%s/" TOP_NAME, dir) < 0)
		return error_no_memory(err);
	mirror->options = *options;
	mirror->call = (struct call){ .who = options->who, .mode = CALL_PEEK };
	if (tree_resolve(options->tree, &mirror->call, options->root, &root) < 0)
		return error_set(err, -ENOENT, "the tree has no %s", options->root);
	mirror->root = root.id;

	ret = claim_directory(mirror, err);
	if (ret < 0)
		return ret;
	ret = mirror_plan(mirror, err);
	if (ret < 0)
		return ret;
	ret = mirror_write(mirror, err);
	if (ret < 0) {
		/* An export that fails in a new directory leaves nothing behind. */
		if (mirror->made_dir)
			mirror->options.is_export = false;
		mirror_close(TAKE(mirror));
		return ret;
	}
	*result = TAKE(mirror);
	return 0;
}

int mirror_open(const char *dir, const struct mirror_options *options, struct mirror **result,
		struct rdmasim_error *err)
{
	struct top_dir top;
	int ret = top_open(dir, &top, err);

	if (ret < 0)
		return ret;
	ret = mirror_open_at(top, dir, options, result, err);
	if (ret < 0)
		top_unmake(dir, top.made);
	return ret;
}

int mirror_refresh(struct mirror *mirror, struct rdmasim_error *err)
{
	int ret = mirror_plan(mirror, err);

	if (ret < 0)
		return ret;
	return mirror_write(mirror, err);
}

void mirror_yield(struct mirror *mirror)
{
	flock(mirror->dir, LOCK_UN);
}

void mirror_close(struct mirror *mirror)
{
	mirror_clear_plan(mirror);
	if (mirror->options.is_export) {
		manifest_save(mirror->dir, &mirror->manifest, MANIFEST_EXPORT);
	} else {
		mirror_remove_unwanted(mirror);
		manifest_remove(mirror->dir);
	}
	mirror_free(mirror);
}
