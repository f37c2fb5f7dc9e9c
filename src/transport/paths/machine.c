/* The machine's own files, as far as following a path needs them. */
#include "transport/paths/machine.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

#include "base/path.h"
#include "transport/trap/client_user.h"

static dev_t device_of(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 ? status.st_dev : 0;
}

static int open_resolving(int dir, const char *path, int flags, uint64_t resolve)
{
	const struct open_how how = { .flags = O_PATH | O_CLOEXEC | flags, .resolve = resolve };
	long fd = syscall(SYS_openat2, dir, path, &how, sizeof(how));

	return fd < 0 ? last_error() : (int)fd;
}

int machine_open(int root, const char *path, int flags)
{
	return open_resolving(root, path, flags, RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS);
}

/* This must work where openat2() is refused, too. */
int machine_open_directory(int root, const char *path)
{
	int fd = openat(root, path + 1, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	return fd < 0 ? last_error() : fd;
}

static bool has_sysfs(int root)
{
	AUTO(close) int sys = machine_open_directory(root, "/sys");
	struct statfs status;

	return fstatfs(sys, &status) == 0 && status.f_type == SYSFS_MAGIC;
}

void machine_init(struct machine *machine)
{
	AUTO(close) int root = open("/", O_PATH | O_CLOEXEC);

	fstat(root, &machine->root);
	machine->has_sysfs = has_sysfs(root);
	machine->tmp_device = device_of("/tmp");
	machine->shm_device = device_of("/dev/shm");
	machine->sys_device = device_of("/sys");
	machine->dev_device = device_of("/dev");
	machine->proc_device = device_of("/proc");
}

static bool is_our_root(const struct machine *machine, int root)
{
	struct statx status;

	return statx(root, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_INO, &status) == 0 &&
		makedev(status.stx_dev_major, status.stx_dev_minor) == machine->root.st_dev &&
		status.stx_ino == machine->root.st_ino;
}

int machine_open_root(const struct machine *machine, pid_t tid)
{
	AUTO(close) int root = client_user_open(tid, "root", O_PATH);

	if (root < 0)
		return root;
	if (has_sysfs(root) || (!machine->has_sysfs && is_our_root(machine, root)))
		return take_fd(&root);
	return -ENOENT;
}

/* Gives -ELOOP if there is a link to follow, and -EXDEV if it cannot tell without waiting. */
static int open_without_waiting(int dir, const char *path, int flags)
{
	int fd = open_resolving(dir, path, flags, RESOLVE_NO_SYMLINKS | RESOLVE_CACHED);

	if (fd != -EAGAIN)
		return fd;
	return open_resolving(dir, path, flags, RESOLVE_NO_SYMLINKS | RESOLVE_NO_XDEV);
}

bool machine_meets_link(const char *path, bool keeps_last)
{
	AUTO(close) int fd = open_without_waiting(AT_FDCWD, path, keeps_last ? O_NOFOLLOW : 0);

	return fd == -ELOOP;
}

bool machine_is_in_sys_or_dev(const char *path)
{
	return path_is_within(path, "/sys") || path_is_within(path, "/dev");
}

/* Deeper in /dev anything can be mounted, since anybody may make a directory in /dev/shm. */
static bool never_waits(const char *path)
{
	const char *name = after_prefix(path, "/dev/");

	return name ? !strchr(name, '/') : machine_is_in_sys_or_dev(path);
}

int machine_open_cached(int root, const char *path)
{
	int fd;

	if (path[0] && !never_waits(path))
		return open_without_waiting(root, path + 1, O_NOFOLLOW);
	fd = openat(root, path[0] ? path + 1 : ".", O_PATH | O_NOFOLLOW | O_CLOEXEC);
	return fd < 0 ? last_error() : fd;
}

int machine_read_link_at(int dir, const char *path, char target[PATH_MAX])
{
	ssize_t len = readlinkat(dir, path, target, PATH_MAX - 1);

	if (len < 0)
		return last_error();
	target[len] = '\0';
	return 0;
}

/* File systems on a disk have a major number. FUSE and those on a network have none. */
static bool answers_at_once(const struct machine *machine, const struct statx *status)
{
	const dev_t device = makedev(status->stx_dev_major, status->stx_dev_minor);

	return status->stx_dev_major != 0 || device == machine->root.st_dev ||
		device == machine->tmp_device || device == machine->shm_device ||
		device == machine->dev_device;
}

int machine_look(const struct machine *machine, int root, const char *path,
		 struct machine_file *file)
{
	AUTO(close) int fd = machine_open_cached(root, path);
	struct statx status;

	if (fd < 0)
		return fd;
	if (statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_TYPE, &status) < 0)
		return last_error();
	file->type = status.stx_mode & S_IFMT;
	file->is_mount_point = status.stx_attributes & STATX_ATTR_MOUNT_ROOT;
	if (file->type != S_IFLNK)
		return 0;
	if (!never_waits(path) && !answers_at_once(machine, &status))
		return -EXDEV;
	return machine_read_link_at(fd, "", file->target);
}
