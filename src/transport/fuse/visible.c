/*
 * A mount in this process's own namespace, which other processes can see. Root mounts it directly,
 * and anyone else through fusermount3. A guard process unmounts it if this process is killed.
 *
 * The mount point is held by a descriptor, so that nobody can redirect root's mount or unmount by
 * putting a link into its path. fusermount3 needs the path, and checks the user's rights by itself.
 */
#include <fcntl.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/wait.h>

#include "base/close.h"
#include "base/path.h"
#include "transport/fuse/mount.h"

#define USER_FLAGS "fsname=rdmasim"

/* Other users can reach root's mount, so the kernel must keep them from writing. */
#define ROOT_FLAGS USER_FLAGS ",allow_other,default_permissions"

/*
 * Waits for the end of @pipe_end, and then unmounts. The guard closes all other descriptors that it
 * has inherited. If it kept /dev/fuse open, the mount would outlive its server and hang.
 */
static _Noreturn void become_guard(int pipe_end, int mount_point, const char *dir)
{
	sigset_t all_signals;
	char byte;

	sigfillset(&all_signals);
	sigprocmask(SIG_SETMASK, &all_signals, NULL);
	setsid();
	if (fchdir(mount_point) < 0)
		_exit(1);
	dup2(pipe_end, STDIN_FILENO);
	close_all_but(STDIN_FILENO, STDIN_FILENO);
	while (read(STDIN_FILENO, &byte, 1) > 0)
		continue;
	/* The working directory is the one beneath the mount, and unmounting steps up from it. */
	if (umount2(".", MNT_DETACH) < 0 && errno == EPERM && chdir("/") == 0)
		execlp("fusermount3", "fusermount3", "-u", "-q", "-z", "--", dir, NULL);
	_exit(0);
}

static int start_guard(struct mount *mount, const char *dir, struct rdmasim_error *err)
{
	AUTO(close) int read_end = -1;
	AUTO(close) int write_end = -1;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return error_errno(err, "cannot make a pipe");
	read_end = ends[0];
	write_end = ends[1];

	mount->guard_pid = fork();
	if (mount->guard_pid < 0)
		return error_errno(err, "cannot start a process");
	if (mount->guard_pid == 0)
		become_guard(read_end, mount->mount_point, dir);
	mount->guard_pipe = take_fd(&write_end);
	return 0;
}

void mount_unmount(struct mount *mount)
{
	fuse_session_unmount(mount->session);
	close(take_fd(&mount->mount_point));
	/* The guard is killed first, or it would unmount whatever else is at the directory. */
	kill(mount->guard_pid, SIGKILL);
	close(take_fd(&mount->guard_pipe));
	TEMP_FAILURE_RETRY(waitpid(mount->guard_pid, NULL, 0));
}

/* Returns a descriptor for the directory @dir, whose last step must not be a link. */
static int open_mount_point(const char *dir, struct rdmasim_error *err)
{
	AUTO(close) int fd = open(dir, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0)
		return error_errno(err, "%s", dir);
	if (S_ISLNK(status.st_mode))
		return error_set(err, -ELOOP,
				 "%s is a symbolic link, which rdmasim does not follow", dir);
	if (!S_ISDIR(status.st_mode))
		return error_set(err, -ENOTDIR, "%s is there, and is no directory", dir);
	return take_fd(&fd);
}

int mount_at(const char *dir, const struct mount_options *options, struct transport **transport,
	     struct rdmasim_error *err)
{
	const bool is_root = geteuid() == 0;
	AUTO(close) int mount_point = open_mount_point(dir, err);
	AUTO(mount_free) struct mount *mount = NULL;
	AUTO(free) char *real_dir = NULL;
	const struct descriptor_path by_descriptor = path_of_descriptor(mount_point);
	int ret;

	if (mount_point < 0)
		return mount_point;
	real_dir = realpath(by_descriptor.text, NULL);
	if (!real_dir)
		return error_errno(err, "cannot find %s through /proc", dir);
	ret = mount_new(options, is_root ? ROOT_FLAGS : USER_FLAGS, &mount, err);
	if (ret < 0)
		return ret;
	if (fuse_session_mount(mount->session, is_root ? by_descriptor.text : real_dir) < 0)
		return error_set(err, -EPERM,
				 "cannot mount FUSE on %s. That needs /dev/fuse, and root or "
				 "fusermount3 (the package fuse3); or use --plain DIR, "
				 "which mounts nothing",
				 dir);
	mount->mount_point = mount_point;
	ret = start_guard(mount, real_dir, err);
	if (ret < 0) {
		fuse_session_unmount(mount->session);
		return ret;
	}
	take_fd(&mount_point);
	ret = mount_watch(mount, err);
	if (ret < 0)
		return ret;
	*transport = &TAKE(mount)->transport;
	return 0;
}
