/*
 * A mount in this process's own namespace, which other processes can see. Root mounts it directly,
 * and anyone else through fusermount3. A guard process unmounts it if this process is killed.
 */
#include <fcntl.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/wait.h>

#include "transport/fuse/mount.h"

#define USER_FLAGS "fsname=rdmasim"

/* Other users can reach root's mount, so the kernel must keep them from writing. */
#define ROOT_FLAGS USER_FLAGS ",allow_other,default_permissions"

/*
 * Waits for the end of @pipe_end, and then unmounts. The guard closes all other descriptors that it
 * has inherited. If it kept /dev/fuse open, the mount would outlive its server and hang.
 */
static _Noreturn void become_guard(int pipe_end, const char *dir)
{
	sigset_t all_signals;
	char byte;

	sigfillset(&all_signals);
	sigprocmask(SIG_SETMASK, &all_signals, NULL);
	setsid();
	dup2(pipe_end, STDIN_FILENO);
	closefrom(STDOUT_FILENO);
	while (read(STDIN_FILENO, &byte, 1) > 0)
		continue;
	if (umount2(dir, MNT_DETACH | UMOUNT_NOFOLLOW) < 0 && errno == EPERM)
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
		become_guard(read_end, dir);
	mount->guard_pipe = take_fd(&write_end);
	return 0;
}

void mount_unmount(struct mount *mount)
{
	fuse_session_unmount(mount->session);
	/* The guard is killed first, or it would unmount whatever else is at the directory. */
	kill(mount->guard_pid, SIGKILL);
	close(take_fd(&mount->guard_pipe));
	TEMP_FAILURE_RETRY(waitpid(mount->guard_pid, NULL, 0));
}

int mount_at(const char *dir, const struct mount_options *options, struct transport **transport,
	     struct rdmasim_error *err)
{
	AUTO(free) char *real_dir = realpath(dir, NULL);
	AUTO(mount_free) struct mount *mount = NULL;
	int ret;

	if (!real_dir)
		return error_errno(err, "%s", dir);
	ret = mount_new(options, geteuid() == 0 ? ROOT_FLAGS : USER_FLAGS, &mount, err);
	if (ret < 0)
		return ret;
	if (fuse_session_mount(mount->session, real_dir) < 0)
		return error_set(err, -EPERM,
				 "cannot mount FUSE on %s. That needs /dev/fuse, and root or "
				 "fusermount3 (the package fuse3); or use --plain DIR, "
				 "which mounts nothing",
				 dir);
	ret = start_guard(mount, real_dir, err);
	if (ret < 0) {
		fuse_session_unmount(mount->session);
		return ret;
	}
	ret = mount_watch(mount, err);
	if (ret < 0)
		return ret;
	*transport = &TAKE(mount)->transport;
	return 0;
}
