/*
 * Covers. sysfs has no place to mount a new class on, so each directory that gains entries is
 * covered by its FUSE twin, which lists stand-ins for the real entries; these are then bound back.
 * Only what this host needs is covered, and /sys itself stays sysfs.
 */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mount.h>

#include "base/parse.h"
#include "base/path.h"
#include "transport/fuse/fuse.h"
#include "transport/sandbox/sandbox.h"

/* Links need no mount, and many a directory holds nothing else. */
static bool holds_only_links(int real)
{
	AUTO(closedir) DIR *dir = fdopendir(openat(real, ".", O_RDONLY | O_CLOEXEC));

	for (const struct dirent *entry; dir && (entry = readdir(dir));)
		if (entry->d_type != DT_LNK &&
		    path_is_file_name(entry->d_name, strlen(entry->d_name)))
			return false;
	return dir != NULL;
}

static int bind_back(int real, struct text *path, struct rdmasim_error *err);

/* One that has just gone, or was never ours to see, stays an empty stand-in. */
static int bind_stand_in(int real, const char *name, const char *path, struct rdmasim_error *err)
{
	int ret = sandbox_bind(real, name, path);

	if (ret == 0 || ret == -ENOENT || ret == -EACCES)
		return 0;
	return error_set(err, ret, "cannot bind %s back: %s", path, strerror(-ret));
}

/* A directory of the tree's, which the machine may have too. */
static int bind_below(int real, const char *name, struct text *path, struct rdmasim_error *err)
{
	AUTO(close) int below = openat(real, name, O_PATH | O_DIRECTORY | O_CLOEXEC);

	return below < 0 || holds_only_links(below) ? 0 : bind_back(below, path, err);
}

/* @path is covered, and @real is what it was. One listing tells the kernel every stand-in. */
static int bind_back(int real, struct text *path, struct rdmasim_error *err)
{
	AUTO(closedir) DIR *dir = opendir(text_string(path));
	size_t len = path->len;
	int ret = 0;

	if (!dir)
		return error_errno(err, "cannot list %s", text_string(path));
	for (const struct dirent *entry; ret == 0 && (entry = readdir(dir));) {
		const char *name = entry->d_name;

		if (entry->d_type == DT_LNK || !path_is_file_name(name, strlen(name)))
			continue;
		text_truncate(path, len);
		if (text_printf(path, "/%s", name) < 0)
			return error_no_memory(err);
		if (entry->d_ino & STAND_IN_BIT)
			ret = bind_stand_in(real, name, path->data, err);
		else if (entry->d_type == DT_DIR)
			ret = bind_below(real, name, path, err);
	}
	return ret;
}

/* A directory that the machine lacks is added by covering the nearest one above it. */
static int cover(int twin, const char *wanted, struct text *covered, struct rdmasim_error *err)
{
	AUTO(text_free) struct text path = { 0 };
	AUTO(close) int real = -1;
	char source[PATH_MAX];

	if (covered->len && after_prefix(wanted, covered->data))
		return 0;
	if (text_put(&path, wanted) < 0)
		return error_no_memory(err);
	while ((real = open(path.data, O_PATH | O_DIRECTORY | O_CLOEXEC)) < 0 &&
	       strrchr(path.data, '/') > path.data)
		text_truncate(&path, strrchr(path.data, '/') - path.data);
	if (real < 0)
		return error_errno(err, "cannot open /sys");

	/* The tree has it only if this host needs it. */
	if (fstatat(twin, wanted + strlen("/sys/"), &(struct stat){ 0 }, 0) < 0 && errno == ENOENT)
		return 0;
	snprintf(source, sizeof(source), "/proc/self/fd/%d%s", twin, path.data + strlen("/sys"));
	if (mount(source, path.data, NULL, MS_BIND, NULL) < 0)
		return error_errno(err, "cannot cover %s", path.data);
	text_truncate(covered, 0);
	text_printf(covered, "%s/", path.data);
	return holds_only_links(real) ? 0 : bind_back(real, &path, err);
}

int sandbox_cover(const struct sandbox *sandbox, struct rdmasim_error *err)
{
	AUTO(text_free) struct text covered = { 0 };
	int ret = 0;

	for (const char *const *path = sandbox->covers; ret == 0 && *path; path++)
		ret = cover(sandbox->twin, *path, &covered, err);
	return ret;
}
