/* Covering a container's sysfs and the node's, and adding the devices, before the runtime runs. */
#include "transport/sandbox/container.h"

#include <dirent.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "base/path.h"
#include "base/text.h"
#include "transport/hidden_names.h"
#include "transport/sandbox/populate.h"

#define DIRECTORY_MODE 0755
#define LINK_TO_VIRTUAL "../../devices/virtual/net/"
#define SYSFS_FLAGS (MS_NOSUID | MS_NODEV | MS_NOEXEC)

bool sandbox_changes_path(const char *path)
{
	for (const char *const *cover = sandbox_covers; *cover; cover++)
		if (path_is_within(*cover, path) || path_is_within(path, *cover))
			return true;
	return same(path, "/") || path_is_within(path, MODULES_DIR);
}

int sandbox_make_devices_dir(const char *devices, struct rdmasim_error *err)
{
	if (mkdir(devices, DIRECTORY_MODE) < 0 && errno != EEXIST)
		return error_errno(err, "cannot make %s", devices);
	return 0;
}

/* Keeps what is later mounted on @path, an absolute path, from reaching the node. */
static int stop_propagation(const char *path, struct rdmasim_error *err)
{
	AUTO(free) char *copy = strdup(path);
	char *dir = copy;

	if (!copy)
		return error_no_memory(err);
	while (mount(NULL, dir, NULL, MS_SLAVE, NULL) < 0) {
		/* EINVAL means that @dir is not the top of its mount. */
		if (errno != EINVAL || same(dir, "/"))
			return error_errno(err, "cannot make the mount of %s a slave", path);
		dir = dirname(dir);
	}
	return 0;
}

/* Mounts a view on the directory of the devices, and has it served. */
static int mount_view(const struct container_mounts *mounts, enum container_view view,
		      unsigned long flags, int netdevs, struct rdmasim_error *err)
{
	AUTO(close) int fuse = open("/dev/fuse", O_RDWR | O_CLOEXEC);

	if (fuse < 0)
		return error_errno(err,
				   "cannot open the node's /dev/fuse (`modprobe fuse` adds it)");
	if (sandbox_mount_fuse(fuse, mounts->devices, flags) < 0)
		return error_errno(err, "cannot mount FUSE on %s", mounts->devices);
	return mounts->serve(mounts, view, take_fd(&fuse), netdevs, err);
}

static unsigned long flags_for(enum sys_access access)
{
	return access == SYS_READ_ONLY ? MS_RDONLY : 0;
}

/* The view is only a source for bind mounts, so it borrows the directory of the devices. */
static int cover(const struct container_mounts *mounts, enum container_view view, const char *root,
		 enum sys_access access, int netdevs, struct rdmasim_error *err)
{
	AUTO(close) int simulated_sys = -1;
	int ret = mount_view(mounts, view, flags_for(access), netdevs, err);

	if (ret < 0)
		return ret;
	simulated_sys = open(mounts->devices, O_PATH | O_CLOEXEC);
	if (simulated_sys < 0)
		return error_errno(err, "cannot open the FUSE mount");
	ret = sandbox_cover_sys(simulated_sys, root, err);
	if (ret == 0)
		ret = sandbox_cover_modules(simulated_sys, root, err);
	if (ret == 0 && umount2(mounts->devices, MNT_DETACH) < 0)
		return error_errno(err, "cannot unmount %s", mounts->devices);
	return ret;
}

static int remount_node_sys(unsigned long flags, struct rdmasim_error *err)
{
	if (mount(NULL, "/sys", NULL, MS_REMOUNT | MS_BIND | SYSFS_FLAGS | flags, NULL) < 0)
		return error_errno(err, "cannot remount /sys");
	return 0;
}

/*
 * A runtime makes only the top mount of a volume read-only, and each real directory that is bound
 * back is a mount of its own. So those must be bound from a sysfs that is read-only already.
 */
static int cover_node_sys(const struct container_mounts *mounts, struct rdmasim_error *err)
{
	struct statvfs sys;
	bool must_protect;
	int ret = stop_propagation("/sys", err);

	if (ret < 0)
		return ret;
	if (statvfs("/sys", &sys) < 0)
		return error_errno(err, "/sys");
	must_protect = mounts->node_sys == SYS_READ_ONLY && !(sys.f_flag & ST_RDONLY);
	if (must_protect)
		ret = remount_node_sys(MS_RDONLY, err);
	if (ret == 0)
		ret = cover(mounts, VIEW_NODE_SYS, "", mounts->node_sys, -1, err);
	if (ret == 0 && must_protect)
		ret = remount_node_sys(0, err);
	return ret;
}

/* A sysfs shows the network namespace of the process that has mounted it. */
static int mount_sysfs(const struct container_mounts *mounts, const char *dir,
		       struct rdmasim_error *err)
{
	AUTO(close) int node_network = open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC);
	int ret = 0;

	if (node_network < 0 || (mounts->network >= 0 && setns(mounts->network, CLONE_NEWNET) < 0))
		return error_errno(err, "cannot enter the container's network");
	if (mount("sysfs", dir, "sysfs", SYSFS_FLAGS | flags_for(mounts->own_sys), NULL) < 0)
		ret = error_errno(err, "cannot mount sysfs on %s", dir);
	if (setns(node_network, CLONE_NEWNET) < 0)
		return error_errno(err, "cannot return to the node's network");
	return ret;
}

/* The image chooses what is at @dir, and a link there could lead anywhere on the node. */
static int make_mount_point(const char *dir, struct rdmasim_error *err)
{
	struct stat status;

	if ((mkdir(dir, DIRECTORY_MODE) < 0 && errno != EEXIST) || lstat(dir, &status) < 0)
		return error_errno(err, "cannot make %s", dir);
	if (!S_ISDIR(status.st_mode))
		return error_set(err, -ENOTDIR, "/sys in the container's image is no directory");
	return 0;
}

/* Mounts the entry @name of @from on the one of @onto, and follows neither if it is a link. */
static int bind_entry(int from, int onto, const char *name)
{
	AUTO(close) int source = openat(from, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	AUTO(close) int target = openat(onto, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);

	if (source < 0 || target < 0 ||
	    mount(path_of_descriptor(source).text, path_of_descriptor(target).text, NULL, MS_BIND,
		  NULL) < 0)
		return last_error();
	return 0;
}

/* A link of sysfs would follow its netdev through a rename, so these are made anew in @dir. */
static int make_netdev_links(int virtual, int dir)
{
	AUTO(closedir) DIR *netdevs = opendir(path_of_descriptor(virtual).text);
	char target[sizeof(LINK_TO_VIRTUAL) + NAME_MAX];
	const struct dirent *entry;

	if (!netdevs)
		return last_error();
	while ((entry = readdir(netdevs))) {
		snprintf(target, sizeof(target), LINK_TO_VIRTUAL "%s", entry->d_name);
		if (path_is_file_name(entry->d_name, strlen(entry->d_name)) &&
		    symlinkat(target, dir, entry->d_name) < 0)
			return last_error();
	}
	return 0;
}

/* Each link must lead to a mount point, for programs that remount all mounts by their paths. */
static void bind_netdev_links(int links, int virtual, int class)
{
	AUTO(closedir) DIR *made = opendir(path_of_descriptor(links).text);
	const struct dirent *entry;

	while (made && (entry = readdir(made)))
		if (entry->d_type == DT_LNK && bind_entry(virtual, virtual, entry->d_name) == 0)
			bind_entry(links, class, entry->d_name);
}

/*
 * Covers the served links to the container's virtual netdevs with links that outlive the server.
 * Their tmpfs borrows the directory of the devices. After a failure, the served links stay.
 */
static void keep_netdev_links(const struct container_mounts *mounts, const char *sys)
{
	AUTO(close) int covered = open(sys, O_PATH | O_CLOEXEC);
	AUTO(close) int class = openat(covered, "class/net", O_PATH | O_CLOEXEC);
	AUTO(close) int virtual = openat(covered, "devices/virtual/net", O_PATH | O_CLOEXEC);
	AUTO(close) int links = -1;

	if (mount("tmpfs", mounts->devices, "tmpfs", SYSFS_FLAGS, NULL) < 0)
		return;
	links = open(mounts->devices, O_PATH | O_CLOEXEC);
	if (make_netdev_links(virtual, links) == 0 &&
	    mount(NULL, mounts->devices, NULL, MS_REMOUNT | MS_RDONLY | SYSFS_FLAGS, NULL) == 0)
		bind_netdev_links(links, virtual, class);
	umount2(mounts->devices, MNT_DETACH);
}

/*
 * The covers would show the node's netdevs. So the server lists the container's own class, and the
 * container's virtual netdevs are put over the node's.
 */
static int cover_but_keep_netdevs(const struct container_mounts *mounts, const char *sys,
				  struct rdmasim_error *err)
{
	AUTO(text_free) struct text path = { 0 };
	AUTO(close) int real_sys = open(sys, O_PATH | O_CLOEXEC);
	AUTO(close) int class = openat(real_sys, "class/net", O_PATH | O_CLOEXEC);
	AUTO(close) int virtual = openat(real_sys, "devices/virtual/net", O_PATH | O_CLOEXEC);
	int ret;

	if (class < 0 || virtual < 0)
		return error_errno(err, "cannot open the container's netdevs in /sys");
	ret = cover(mounts, VIEW_OWN_SYS, mounts->rootfs, mounts->own_sys, class, err);
	if (ret < 0)
		return ret;
	if (text_printf(&path, "%s/devices/virtual/net", sys) < 0)
		return error_no_memory(err);
	ret = sandbox_bind(virtual, ".", path.data);
	if (ret < 0)
		return error_set(err, ret,
				 "cannot keep the container's /sys/devices/virtual/net: %s",
				 strerror(-ret));
	keep_netdev_links(mounts, sys);
	return 0;
}

static int make_own_sys(const struct container_mounts *mounts, struct rdmasim_error *err)
{
	AUTO(text_free) struct text sys = { 0 };
	int ret;

	if (text_printf(&sys, "%s/sys", mounts->rootfs) < 0)
		return error_no_memory(err);
	ret = make_mount_point(sys.data, err);
	if (ret == 0)
		ret = stop_propagation(sys.data, err);
	if (ret == 0)
		ret = mount_sysfs(mounts, sys.data, err);
	if (ret < 0)
		return ret;
	if (mounts->network >= 0)
		return cover_but_keep_netdevs(mounts, sys.data, err);
	return cover(mounts, VIEW_OWN_SYS, mounts->rootfs, mounts->own_sys, -1, err);
}

int sandbox_mount_container(const struct container_mounts *mounts, struct rdmasim_error *err)
{
	int ret = sandbox_make_devices_dir(mounts->devices, err);

	if (ret < 0)
		return ret;
	if (unshare(CLONE_NEWNS) < 0)
		return error_errno(err, "cannot make a mount namespace");
	ret = stop_propagation(mounts->devices, err);
	if (ret == 0 && mounts->own_sys != SYS_UNUSED)
		ret = make_own_sys(mounts, err);
	if (ret == 0 && mounts->node_sys != SYS_UNUSED)
		ret = cover_node_sys(mounts, err);
	if (ret < 0)
		return ret;
	return mount_view(mounts, VIEW_DEVICES, 0, -1, err);
}
