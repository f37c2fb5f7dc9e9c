/* Opening, refreshing and closing a mirror, which is a copy of a tree in plain files. */
#include "transport/plain/plain.h"

#include <fcntl.h>
#include <sys/file.h>

#include "transport/plain/mirror.h"

/* Opens DIR, unless DIR/sys is a mount point, which can be neither moved nor removed. */
static void open_above(struct mirror *mirror)
{
	AUTO(close) int above = openat(mirror->disk.top, "..", O_PATH | O_CLOEXEC);
	struct file_status status;

	if (above >= 0 && status_get(above, "", &status) == 0 &&
	    status_same_mount(&status, &mirror->disk.top_status))
		mirror->above = take_fd(&above);
}

/* Returns 0 if the top directory is still DIR/sys, -EXDEV if a mount covers it, or else -ESTALE. */
static int check_top(const struct mirror *mirror)
{
	struct file_status named;

	if (mirror->above < 0)
		return 0;
	if (status_get(mirror->above, TOP_NAME, &named) < 0)
		return -ESTALE;
	if (!status_same_mount(&named, &mirror->disk.top_status))
		return -EXDEV;
	/* The time of birth is left out, because overlayfs changes it when it copies a directory
	 * up. */
	if (named.type != ENTRY_DIRECTORY || named.inode != mirror->disk.top_status.inode)
		return -ESTALE;
	return 0;
}

/*
 * Returns whether the mirror may write. A mirror that yields shares the lock meanwhile, which tells
 * top_open() to wait. Whoever takes the directory over replaces the manifest before anything else.
 */
static bool begin_work(struct mirror *mirror)
{
	if (mirror->tenure == MIRROR_YIELDS) {
		bool taken = flock(mirror->disk.top, LOCK_SH | LOCK_NB) < 0 && errno == EWOULDBLOCK;

		if (taken || manifest_check(&mirror->disk, &mirror->manifest) < 0) {
			flock(mirror->disk.top, LOCK_UN);
			mirror->tenure = MIRROR_EVICTED;
		}
	}
	return mirror->tenure != MIRROR_EVICTED;
}

static void end_work(struct mirror *mirror)
{
	disk_pause(&mirror->disk);
	if (mirror->tenure == MIRROR_YIELDS)
		flock(mirror->disk.top, LOCK_UN);
}

/* What cannot be removed stays in the manifest, for the next run to remove. */
static void remove_files(struct mirror *mirror)
{
	if (check_top(mirror) == -ESTALE)
		return;
	mirror_clear_plan(mirror);
	if (mirror_remove_unwanted(mirror, NULL) == 0)
		manifest_remove(&mirror->disk, &mirror->manifest);
	/* This fails, as it should, if the directory still holds anything. */
	if (mirror->made_top && mirror->above >= 0)
		unlinkat(mirror->above, TOP_NAME, AT_REMOVEDIR);
}

static void mirror_free(struct mirror *mirror)
{
	mirror_clear_plan(mirror);
	/* A child process may still have a copy of the descriptor, so closing is not enough. */
	flock(mirror->disk.top, LOCK_UN);
	disk_release(&mirror->disk);
	close_auto(&mirror->above);
	close_auto(&mirror->manifest.fd);
	map_free_with_values(&mirror->entries);
	text_free(&mirror->path);
	free(mirror);
}
DEFINE_AUTO(mirror_free, struct mirror)

static int write_first(struct mirror *mirror, struct rdmasim_error *err)
{
	enum manifest_kind earlier;
	int ret = mirror_claim(mirror, &earlier, err);

	if (ret < 0)
		return ret;
	ret = mirror_plan(mirror, NULL, err);
	if (ret < 0)
		return ret;
	ret = mirror_check_way(mirror, earlier, err);
	if (ret < 0)
		return ret;
	/* An earlier export is not touched unless it is certain that a manifest can be saved. */
	ret = mirror_save_manifest(mirror, MANIFEST_LIVE, NULL, err);
	if (ret < 0)
		return ret;

	ret = mirror_write(mirror, err);
	if (ret == 0 && mirror->options.is_export)
		ret = mirror_save_manifest(mirror, MANIFEST_EXPORT, NULL, err);
	if (ret < 0 && earlier == MANIFEST_EXPORT)
		mirror_save_manifest(mirror, MANIFEST_EXPORT, NULL, NULL);
	else if (ret < 0)
		remove_files(mirror);
	return ret;
}

int mirror_open_at(struct top_dir top, const char *dir, const struct mirror_options *options,
		   struct mirror **result, struct rdmasim_error *err)
{
	AUTO(mirror_free) struct mirror *mirror = malloc(sizeof(*mirror));
	struct tree_node root;
	int ret;

	if (!mirror) {
		close(top.fd);
		return error_no_memory(err);
	}
	*mirror = (struct mirror){
		.options = *options,
		.call = { .who = options->who, .mode = CALL_PEEK },
		.above = -1,
		.made_top = top.made > 0,
		.manifest.fd = -1,
	};
	ret = disk_init(&mirror->disk, top.fd);
	if (ret < 0)
		return error_set(err, ret, "cannot use %s/" TOP_NAME ": %s", dir, strerror(-ret));
	if (text_printf(&mirror->path, "%s/" TOP_NAME, dir) < 0)
		return error_no_memory(err);
	if (tree_resolve(options->tree, &mirror->call, options->root, &root) < 0)
		return error_set(err, -ENOENT, "the tree has no %s", options->root);
	mirror->root = root.id;
	open_above(mirror);

	ret = write_first(mirror, err);
	if (ret < 0)
		return ret;
	end_work(mirror);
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

static int plan_and_write(struct mirror *mirror, struct region_set *changed,
			  struct rdmasim_error *err)
{
	int ret = mirror_plan(mirror, changed, err);

	if (ret < 0)
		return ret;
	return mirror_write(mirror, err);
}

static int refresh(struct mirror *mirror, struct region_set *changed, struct rdmasim_error *err)
{
	int ret = check_top(mirror);

	if (ret == -EXDEV)
		return error_set(err, ret, "something has been mounted on %s", mirror->path.data);
	if (ret < 0)
		return error_set(err, ret, "%s has been moved or removed", mirror->path.data);

	mirror->lost_directory = false;
	ret = plan_and_write(mirror, changed, err);
	if (!mirror->lost_directory)
		return ret;
	if (mirror_notice_deletions(mirror) < 0)
		return error_no_memory(err);
	return plan_and_write(mirror, NULL, err);
}

int mirror_refresh(struct mirror *mirror, struct region_set *changed, struct rdmasim_error *err)
{
	bool reads_all = changed->all || mirror->is_out_of_date || !mirror->options.list_entrances;
	int ret;

	if (!begin_work(mirror))
		return 0;
	ret = refresh(mirror, reads_all ? NULL : changed, err);
	mirror->is_out_of_date = ret < 0;
	end_work(mirror);
	return ret;
}

void mirror_yield(struct mirror *mirror)
{
	if (mirror->tenure != MIRROR_KEEPS)
		return;
	/* The next mirror knows the files only by the manifest, which must therefore be right. */
	if (check_top(mirror) == 0)
		mirror_record_writes(mirror);
	mirror->tenure = MIRROR_YIELDS;
	end_work(mirror);
}

void mirror_close(struct mirror *mirror)
{
	if (!mirror->options.is_export && begin_work(mirror))
		remove_files(mirror);
	mirror_free(mirror);
}
