/*
 * Making, opening and locking the top directory of a mirror.
 *
 * A mirror that keeps the directory holds an exclusive flock() on it. A mirror that has yielded it
 * holds a shared lock, and only while it writes. A newcomer is refused by the first kind of lock,
 * and waits for the second.
 */
#include "transport/plain/top.h"

#include <fcntl.h>
#include <libgen.h>
#include <linux/magic.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/vfs.h>

#include "base/time.h"
#include "transport/plain/disk.h"

#define PROBE_NAME ".rdmasim-probe"

/* The wait for a mirror that has yielded the directory, but is just writing in it. */
#define LOCK_WAIT_MAX_NS (60 * NS_PER_S)
#define LOCK_PAUSE_US 2000

/* Counts in @made how many directories in a row have been made. Returns 0 or a negative errno. */
static int make_directory(const char *path, uint32_t *made)
{
	if (mkdir(path, DISK_DIRECTORY_MODE) == 0) {
		(*made)++;
		return 0;
	}
	if (errno != EEXIST)
		return last_error();
	*made = 0;
	return 0;
}

/* Makes @path and its parents. If a parent is missing in the end, gives the reason for that. */
static int make_directories(char *path, uint32_t *made)
{
	int first_error = 0, ret;

	*made = 0;
	for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		if (slash[-1] == '/')
			continue;
		*slash = '\0';
		ret = make_directory(path, made);
		first_error = first_error ?: ret;
		*slash = '/';
	}
	ret = make_directory(path, made);
	return ret == -ENOENT && first_error ? first_error : ret;
}

static bool is_link(const char *path)
{
	struct stat status;

	return lstat(path, &status) == 0 && S_ISLNK(status.st_mode);
}

static bool is_still_at(int fd, const char *path)
{
	struct stat opened, named;

	return fstat(fd, &opened) == 0 && lstat(path, &named) == 0 &&
		opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

/*
 * Returns 0, -EBUSY if a mirror keeps the directory, or -EAGAIN if one is just finishing its work.
 */
static int lock(int fd)
{
	/* A file system that has no locks is used without. */
	if (flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
		return 0;
	if (flock(fd, LOCK_SH | LOCK_NB) < 0)
		return -EBUSY;
	flock(fd, LOCK_UN);
	return -EAGAIN;
}

/* Nothing can be made on a mount of rdmasim's, which tells it from FUSE mounts that store files. */
static int check_file_system(int fd, const char *path, struct rdmasim_error *err)
{
	struct statfs status;

	if (fstatfs(fd, &status) < 0)
		return error_errno(err, "cannot use %s", path);
	if (status.f_type != FUSE_SUPER_MAGIC)
		return 0;
	if (mkdirat(fd, PROBE_NAME, DISK_DIRECTORY_MODE) < 0)
		return error_errno(err,
				   "cannot write in %s, which is on a FUSE mount such as rdmasim's "
				   "own",
				   path);
	unlinkat(fd, PROBE_NAME, AT_REMOVEDIR);
	return 0;
}

/* Gives -EAGAIN if another attempt may succeed. */
static int open_and_lock(char *path, struct top_dir *top, struct rdmasim_error *err)
{
	AUTO(close) int fd = -1;
	int ret = make_directories(path, &top->made);

	if (ret < 0)
		return error_set(err, ret, "cannot make %s: %s", path, strerror(-ret));
	if (is_link(path))
		return error_set(err, -ELOOP,
				 "%s is a symbolic link, which rdmasim does not follow", path);
	fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (fd < 0 && errno != ENOENT)
		return error_errno(err, "cannot use %s as a directory", path);

	/* The mirror that had the directory may have removed it just now. */
	ret = fd < 0 ? -EAGAIN : lock(fd);
	if (ret == 0 && !is_still_at(fd, path))
		ret = -EAGAIN;
	if (ret < 0)
		return error_set(err, ret, "another rdmasim is keeping %s", path);
	ret = check_file_system(fd, path, err);
	if (ret < 0)
		return ret;
	top->fd = take_fd(&fd);
	return 0;
}

/* The caller may have blocked the signals that would otherwise end a wait. */
static bool is_told_to_stop(void)
{
	static const int stopping[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };
	sigset_t pending;

	sigpending(&pending);
	for (size_t i = 0; i < ARRAY_SIZE(stopping); i++)
		if (sigismember(&pending, stopping[i]))
			return true;
	return false;
}

int top_open(const char *dir, struct top_dir *top, struct rdmasim_error *err)
{
	const uint64_t give_up_at = real_time() + LOCK_WAIT_MAX_NS;
	AUTO(text_free) struct text path = { 0 };
	int ret;

	*top = (struct top_dir){ .fd = -1 };
	if (*dir == '\0')
		return error_set(err, -EINVAL, "a directory must be named");
	if (text_printf(&path, "%s/" TOP_NAME, dir) < 0)
		return error_no_memory(err);
	while ((ret = open_and_lock(path.data, top, err)) == -EAGAIN) {
		if (real_time() > give_up_at || is_told_to_stop())
			return -EBUSY;
		usleep(LOCK_PAUSE_US);
	}
	if (ret < 0 && ret != -EBUSY)
		top_unmake(dir, top->made);
	return ret;
}

void top_unmake(const char *dir, uint32_t made)
{
	AUTO(text_free) struct text path = { 0 };
	char *rest;

	if (text_printf(&path, "%s/" TOP_NAME, dir) < 0)
		return;
	for (rest = path.data; made > 0; made--) {
		rmdir(rest);
		rest = dirname(rest);
	}
}
