/*
 * The new /dev: a tmpfs with all that the old one holds. Root makes the nodes anew. Anyone else
 * binds each on a placeholder, which for a character node is one of the kind that all may make.
 */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "base/parse.h"
#include "base/path.h"
#include "transport/sandbox/sandbox.h"

struct copying {
	const struct sandbox *sandbox;
	int dev;
	bool makes_nodes;
	uid_t uid;
	gid_t gid;
};

static int copy_link(const struct copying *copying, const char *name)
{
	char target[PATH_MAX];
	ssize_t len = readlinkat(copying->sandbox->old_dev, name, target, sizeof(target) - 1);

	if (len < 0)
		return last_error();
	target[len] = '\0';
	return symlinkat(target, copying->dev, name) < 0 ? last_error() : 0;
}

static bool copy_node(struct copying *copying, const char *name)
{
	struct stat status;

	if (!copying->makes_nodes ||
	    fstatat(copying->sandbox->old_dev, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
		return false;
	copying->makes_nodes = mknodat(copying->dev, name, status.st_mode, status.st_rdev) == 0;
	return copying->makes_nodes &&
		((status.st_uid == copying->uid && status.st_gid == copying->gid) ||
		 fchownat(copying->dev, name, status.st_uid, status.st_gid, 0) == 0);
}

/* ptmx finds its terminals in the directory beside it, so it works only in the old /dev. */
static int link_ptmx(const struct copying *copying)
{
	const struct sandbox *sandbox = copying->sandbox;
	char old_dev[64], target[80];
	int ret;

	snprintf(old_dev, sizeof(old_dev), "%s/%s", sandbox->devices, sandbox->old_dev_name);
	snprintf(target, sizeof(target), "%s/ptmx", old_dev);
	/* The new /dev lies on the old, and must not be bound along with it. */
	if (mount(NULL, "/dev", NULL, MS_UNBINDABLE, NULL) < 0)
		return last_error();
	ret = sandbox_bind(sandbox->old_dev, ".", old_dev);
	if (ret == 0 &&
	    (mount(NULL, "/dev", NULL, MS_PRIVATE, NULL) < 0 ||
	     symlinkat(target, copying->dev, "ptmx") < 0))
		return last_error();
	return ret;
}

static bool make_placeholder(int dev, const char *name, unsigned char type)
{
	if (type == DT_DIR)
		return mkdirat(dev, name, 0755) == 0;
	if (type == DT_CHR && mknodat(dev, name, S_IFCHR, 0) == 0)
		return true;
	return mknodat(dev, name, S_IFREG, 0) == 0 || errno == EEXIST;
}

static int copy_entry(struct copying *copying, const char *name, unsigned char type)
{
	char path[NAME_MAX + 8];

	if (type == DT_LNK)
		return copy_link(copying, name);
	if ((type == DT_CHR || type == DT_BLK) && copy_node(copying, name))
		return 0;
	if (type == DT_CHR && same(name, "ptmx"))
		return link_ptmx(copying);
	if (!make_placeholder(copying->dev, name, type))
		return last_error();
	snprintf(path, sizeof(path), "/dev/%s", name);
	return sandbox_bind(copying->sandbox->old_dev, name, path);
}

int sandbox_copy_devices(struct sandbox *sandbox, struct rdmasim_error *err)
{
	AUTO(closedir) DIR *old = fdopendir(fcntl(sandbox->old_dev, F_DUPFD_CLOEXEC, 0));
	AUTO(close) int dev = open("/dev", O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct copying copying = { sandbox, dev, true, geteuid(), getegid() };
	mode_t mask;
	int ret = 0;

	if (!old || dev < 0)
		return error_errno(err, "cannot list /dev");
	mask = umask(0);
	for (const struct dirent *entry; ret == 0 && (entry = readdir(old));) {
		const char *name = entry->d_name;

		if (!path_is_file_name(name, strlen(name)) ||
		    same(name, basename(sandbox->devices)))
			continue;
		ret = copy_entry(&copying, name, entry->d_type);
		if (ret == -ENOENT)
			ret = 0; /* it has just gone */
		else if (ret < 0)
			error_write(err, "cannot keep /dev/%s: %s", name, strerror(-ret));
	}
	umask(mask);
	return ret;
}
