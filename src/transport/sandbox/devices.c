/*
 * Filling the new /dev, a tmpfs, with everything that the machine's /dev holds. Root makes the
 * device nodes anew. Other users may not, so they bind each entry on an empty placeholder. Only
 * kmsg is replaced, by a link to the simulated one.
 */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "base/path.h"
#include "transport/hidden_names.h"
#include "transport/sandbox/populate.h"

#define DIRECTORY_MODE 0755

struct dev_copy {
	const struct sandbox *sandbox;
	int new_dev;
	bool may_make_nodes; /* true until the kernel refuses to make a node */

	/* A node that this process makes has this owner. */
	uid_t uid;
	gid_t gid;
};

static int copy_link(const struct dev_copy *copy, const char *name)
{
	char target[PATH_MAX];
	ssize_t len = readlinkat(copy->sandbox->old_dev, name, target, sizeof(target) - 1);

	if (len < 0)
		return last_error();
	target[len] = '\0';
	if (symlinkat(target, copy->new_dev, name) < 0)
		return last_error();
	return 0;
}

/* Makes a device node with the number, mode and owner of the old node. Returns whether it could. */
static bool try_to_copy_node(struct dev_copy *copy, const char *name)
{
	struct stat old;

	if (!copy->may_make_nodes)
		return false;
	if (fstatat(copy->sandbox->old_dev, name, &old, AT_SYMLINK_NOFOLLOW) < 0)
		return false;
	if (mknodat(copy->new_dev, name, old.st_mode, old.st_rdev) < 0) {
		copy->may_make_nodes = false;
		return false;
	}
	if (old.st_uid == copy->uid && old.st_gid == copy->gid)
		return true;
	return fchownat(copy->new_dev, name, old.st_uid, old.st_gid, 0) == 0;
}

/*
 * ptmx looks for its terminals in the pts directory beside it, so it works only inside the old
 * /dev. The whole old /dev is therefore bound at a hidden path, and the new ptmx is a link into it.
 */
static int link_ptmx(const struct dev_copy *copy)
{
	const struct sandbox *sandbox = copy->sandbox;
	char hidden_dev[NAME_MAX];
	char target[sizeof(hidden_dev) + sizeof("/ptmx")];
	int ret;

	snprintf(hidden_dev, sizeof(hidden_dev), "%s/%s", sandbox->devices, sandbox->old_dev_name);
	snprintf(target, sizeof(target), "%s/ptmx", hidden_dev);

	/* The new /dev is mounted on the old /dev, and must not be bound along with it. */
	if (mount(NULL, "/dev", NULL, MS_UNBINDABLE, NULL) < 0)
		return last_error();
	ret = sandbox_bind(sandbox->old_dev, ".", hidden_dev);
	if (ret < 0)
		return ret;
	if (mount(NULL, "/dev", NULL, MS_PRIVATE, NULL) < 0)
		return last_error();

	if (symlinkat(target, copy->new_dev, "ptmx") < 0)
		return last_error();
	return 0;
}

/* Makes an entry on which the real entry can be bound. Returns 0 or a negative errno. */
static int make_placeholder(int new_dev, const char *name, unsigned char type)
{
	if (type == DT_DIR) {
		if (mkdirat(new_dev, name, DIRECTORY_MODE) < 0)
			return last_error();
		return 0;
	}
	/* A listing shows the placeholder's type, and anyone may make the character node 0:0. */
	if (type == DT_CHR && mknodat(new_dev, name, S_IFCHR, 0) == 0)
		return 0;
	/* The name exists already if the node could be made, but not given to its owner. */
	if (mknodat(new_dev, name, S_IFREG, 0) < 0 && errno != EEXIST)
		return last_error();
	return 0;
}

static int copy_entry(struct dev_copy *copy, const char *name, unsigned char type)
{
	char path[sizeof("/dev/") + NAME_MAX];
	int ret;

	if (type == DT_LNK)
		return copy_link(copy, name);
	if ((type == DT_CHR || type == DT_BLK) && try_to_copy_node(copy, name))
		return 0;
	if (type == DT_CHR && same(name, "ptmx"))
		return link_ptmx(copy);

	ret = make_placeholder(copy->new_dev, name, type);
	if (ret < 0)
		return ret;
	snprintf(path, sizeof(path), "/dev/%s", name);
	return sandbox_bind(copy->sandbox->old_dev, name, path);
}

static int link_kmsg(const struct dev_copy *copy, struct rdmasim_error *err)
{
	char target[NAME_MAX];

	snprintf(target, sizeof(target), "%s/" HIDDEN_KMSG, basename(copy->sandbox->devices));
	if (symlinkat(target, copy->new_dev, "kmsg") < 0)
		return error_errno(err, "cannot make /dev/kmsg");
	return 0;
}

static int copy_entries(struct dev_copy *copy, DIR *old_dev, struct rdmasim_error *err)
{
	const char *simulated_name = basename(copy->sandbox->devices);
	const struct dirent *entry;

	while ((entry = readdir(old_dev))) {
		const char *name = entry->d_name;
		int ret;

		if (!path_is_file_name(name, strlen(name)) || same(name, simulated_name) ||
		    same(name, "kmsg"))
			continue;
		ret = copy_entry(copy, name, entry->d_type);

		/* ENOENT means that the entry has gone since it was listed. */
		if (ret < 0 && ret != -ENOENT)
			return error_set(err, ret, "cannot keep /dev/%s: %s", name, strerror(-ret));
	}
	return link_kmsg(copy, err);
}

int sandbox_copy_devices(const struct sandbox *sandbox, struct rdmasim_error *err)
{
	AUTO(closedir) DIR *old_dev = fdopendir(fcntl(sandbox->old_dev, F_DUPFD_CLOEXEC, 0));
	AUTO(close) int new_dev = open("/dev", O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct dev_copy copy = {
		.sandbox = sandbox,
		.new_dev = new_dev,
		.may_make_nodes = true,
		.uid = geteuid(),
		.gid = getegid(),
	};
	mode_t old_umask;
	int ret;

	if (!old_dev || new_dev < 0)
		return error_errno(err, "cannot list /dev");
	old_umask = umask(0);
	ret = copy_entries(&copy, old_dev, err);
	umask(old_umask);
	return ret;
}
