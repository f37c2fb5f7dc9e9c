/*
 * Adding the simulated entries to /sys. sysfs has no place on which to mount a new class, so each
 * directory that gains entries is covered: the same directory of the FUSE mount is mounted over it.
 * The FUSE directory serves the machine's links itself. For each other entry of the machine it
 * lists an empty stand-in, and the real entry is then bound back on that stand-in.
 *
 * /sys/module has too many entries for that. It is bound back once, at a hidden name, and the
 * machine's modules are links into that copy.
 *
 * Only the directories that the simulated host needs are covered, and /sys itself stays sysfs.
 */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "base/path.h"
#include "base/text.h"
#include "transport/hidden_names.h"
#include "transport/sandbox/populate.h"
#include "transport/stand_in.h"

const char *const sandbox_covers[] = {
	"/sys/class",
	"/sys/devices",
	"/sys/bus/node/devices",
	"/sys/bus/pci/devices",
	"/sys/bus/pci/drivers",
	"/sys/kernel/iommu_groups",
	NULL,
};

struct covering {
	int simulated_sys;
	const char *root;
	bool may_change_directory; /* the process can return to its working directory */
	struct text last_covered; /* the path that was covered last, with a slash at its end */
	struct rdmasim_error *err;
};

/* Links need no mount, and neither do "." and "..". */
static bool may_need_mount(const struct dirent *entry)
{
	return entry->d_type != DT_LNK && path_is_file_name(entry->d_name, strlen(entry->d_name));
}

static bool holds_only_links(int real_dir)
{
	AUTO(closedir) DIR *dir = fdopendir(openat(real_dir, ".", O_RDONLY | O_CLOEXEC));
	const struct dirent *entry;

	if (!dir)
		return false;
	while ((entry = readdir(dir)))
		if (may_need_mount(entry))
			return false;
	return true;
}

/* Simulated NUMA nodes take the place of the machine's, so nothing is bound back among them. */
static bool hides_machine(const char *path)
{
	return strstr(path, "/sys/devices/system/node") != NULL;
}

static int bind_back(const struct covering *covering, int real_dir, struct text *path);

/* A start makes dozens of these mounts, and a relative source is found sooner than one in /proc. */
static int bind_entry(const struct covering *covering, int real_dir, const char *name,
		      const char *path)
{
	if (!covering->may_change_directory || fchdir(real_dir) < 0)
		return sandbox_bind(real_dir, name, path);
	return mount(name, path, NULL, MS_BIND | MS_REC, NULL) < 0 ? last_error() : 0;
}

static int bind_on_stand_in(const struct covering *covering, int real_dir, const char *name,
			    const char *path)
{
	const int ret = bind_entry(covering, real_dir, name, path);

	/* The stand-in stays empty if the real entry has gone, or this user may not see it. */
	if (ret == 0 || ret == -ENOENT || ret == -EACCES)
		return 0;
	return error_set(covering->err, ret, "cannot bind %s back: %s", path, strerror(-ret));
}

/* The machine's interfaces that come later are links into this copy of their directory. */
static int keep_virtual_netdevs(const struct covering *covering, int real_dir, const char *path)
{
	const char *found = strstr(path, VIRTUAL_NET_DIR);
	char copy[PATH_MAX];

	if (!found || !same(found, VIRTUAL_NET_DIR))
		return 0;
	snprintf(copy, sizeof(copy), "%s/../" HIDDEN_VIRTUAL_NET, path);
	return bind_on_stand_in(covering, real_dir, ".", copy);
}

/* Goes down into the simulated directory @name, if the machine has such a directory too. */
static int bind_back_below(const struct covering *covering, int real_dir, const char *name,
			   struct text *path)
{
	AUTO(close) int real_subdir = openat(real_dir, name, O_PATH | O_DIRECTORY | O_CLOEXEC);
	int ret;

	if (real_subdir < 0 && (errno == EMFILE || errno == ENFILE))
		return error_errno(covering->err, "cannot open %s", text_string(path));
	if (real_subdir < 0)
		return 0;
	ret = keep_virtual_netdevs(covering, real_subdir, path->data);
	return ret < 0 ? ret : bind_back(covering, real_subdir, path);
}

/*
 * Binds the entries of @real_dir on their stand-ins. @path names the FUSE directory that covers
 * @real_dir, and is used as a buffer for the paths below it.
 */
static int bind_back(const struct covering *covering, int real_dir, struct text *path)
{
	AUTO(closedir) DIR *dir = NULL;
	size_t dir_len = path->len;
	const struct dirent *entry;

	/* Many directories hold only links, and then the FUSE directory need not be listed. */
	if (holds_only_links(real_dir))
		return 0;

	/* This one listing tells the kernel of every stand-in, which saves a lookup for each. */
	dir = opendir(text_string(path));
	if (!dir)
		return error_errno(covering->err, "cannot list %s", text_string(path));
	while ((entry = readdir(dir))) {
		int ret = 0;

		if (!may_need_mount(entry))
			continue;
		text_truncate(path, dir_len);
		if (text_printf(path, "/%s", entry->d_name) < 0)
			return error_no_memory(covering->err);
		if (stand_in_is_id(entry->d_ino))
			ret = bind_on_stand_in(covering, real_dir, entry->d_name, path->data);
		else if (entry->d_type == DT_DIR && !hides_machine(path->data))
			ret = bind_back_below(covering, real_dir, entry->d_name, path);
		if (ret < 0)
			return ret;
	}
	return 0;
}

/* Shortens @path until the machine has that directory. Returns it opened, or -1 with errno set. */
static int open_nearest_directory(struct text *path)
{
	for (;;) {
		int fd = open(path->data, O_PATH | O_DIRECTORY | O_CLOEXEC);
		const char *last_slash = strrchr(path->data, '/');

		if (fd >= 0 || errno == EMFILE || errno == ENFILE || last_slash <= path->data)
			return fd;
		text_truncate(path, last_slash - path->data);
	}
}

bool sandbox_is_simulated(int simulated_sys, const char *below_sys)
{
	struct stat status;

	if (fstatat(simulated_sys, below_sys, &status, 0) < 0)
		return errno != ENOENT;
	return !stand_in_is_id(status.st_ino);
}

/*
 * The FUSE mount has a directory only if the simulated host adds entries to it. Few hosts need the
 * two that are treated apart, and other names tell so with fewer requests to the server.
 */
static bool host_needs(int simulated_sys, const char *path)
{
	if (after_prefix(path, "/sys/bus/node/"))
		return sandbox_is_simulated(simulated_sys, "devices/system");
	if (after_prefix(path, "/sys/kernel/"))
		return sandbox_is_simulated(simulated_sys, "kernel");
	return sandbox_is_simulated(simulated_sys, path + strlen("/sys/"));
}

/* Covers the directory @wanted or, if the machine lacks it, the nearest directory above it. */
static int cover(struct covering *covering, const char *wanted)
{
	const size_t root_len = strlen(covering->root);
	AUTO(text_free) struct text path = { 0 };
	AUTO(close) int real_dir = -1;
	char source[PATH_MAX];

	if (!host_needs(covering->simulated_sys, wanted))
		return 0;
	if (text_printf(&path, "%s%s", covering->root, wanted) < 0)
		return error_no_memory(covering->err);
	real_dir = open_nearest_directory(&path);
	if (real_dir < 0)
		return error_errno(covering->err, "cannot open /sys");

	snprintf(source, sizeof(source), "%s%s", path_of_descriptor(covering->simulated_sys).text,
		 path.data + root_len + strlen("/sys"));
	if (mount(source, path.data, NULL, MS_BIND, NULL) < 0)
		return error_errno(covering->err, "cannot cover %s", path.data);
	text_truncate(&covering->last_covered, 0);
	text_printf(&covering->last_covered, "%s/", path.data + root_len);
	return bind_back(covering, real_dir, &path);
}

/* The copy comes first, since it would otherwise take along the cover that is mounted on it. */
int sandbox_cover_modules(int simulated_sys, const char *root, struct rdmasim_error *err)
{
	AUTO(text_free) struct text path = { 0 };
	AUTO(close) int real_modules = -1;
	char copy[PATH_MAX];
	int ret;

	if (text_printf(&path, "%s" MODULES_DIR, root) < 0)
		return error_no_memory(err);
	real_modules = open(path.data, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (real_modules < 0)
		return errno == ENOENT ? 0 : error_errno(err, "cannot open %s", path.data);
	snprintf(copy, sizeof(copy), "%s/module/" HIDDEN_MACHINE_MODULES,
		 path_of_descriptor(simulated_sys).text);
	ret = sandbox_bind(real_modules, ".", copy);
	if (ret == 0)
		ret = sandbox_bind(simulated_sys, "module", path.data);
	if (ret < 0)
		return error_set(err, ret, "cannot cover %s: %s", path.data, strerror(-ret));
	return 0;
}

int sandbox_cover_sys(int simulated_sys, const char *root, struct rdmasim_error *err)
{
	AUTO(close) int directory = open(".", O_PATH | O_CLOEXEC);
	struct covering covering = {
		.simulated_sys = simulated_sys,
		.root = root,
		.may_change_directory = directory >= 0 && fchdir(directory) == 0,
		.err = err,
	};
	const struct text *last = &covering.last_covered;
	int ret = 0;

	/* Covering a parent for the previous directory may have covered this directory. */
	for (const char *const *wanted = sandbox_covers; *wanted && ret == 0; wanted++)
		if (last->len == 0 || !after_prefix(*wanted, last->data))
			ret = cover(&covering, *wanted);
	text_free(&covering.last_covered);
	if (covering.may_change_directory && fchdir(directory) < 0 && ret == 0)
		return error_errno(err, "cannot return to the working directory");
	return ret;
}
