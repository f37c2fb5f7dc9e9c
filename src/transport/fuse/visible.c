/*
 * A mount in this process's own namespace, which others can see. Root mounts it directly, and
 * anyone else through fusermount3. A guard process unmounts it if this one is killed.
 */
#include <fcntl.h>
#include <signal.h>
#include <sys/mount.h>

#include "transport/fuse/mount.h"

/* It holds nothing of this process's open, or the mount would outlive its server and hang. */
static _Noreturn void guard(int alive, const char *dir)
{
	sigset_t all;
	char byte;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	setsid();
	dup2(alive, STDIN_FILENO);
	closefrom(STDOUT_FILENO);
	while (read(STDIN_FILENO, &byte, 1) > 0)
		;
	if (umount2(dir, MNT_DETACH | UMOUNT_NOFOLLOW) < 0 && errno == EPERM)
		execlp("fusermount3", "fusermount3", "-u", "-q", "-z", "--", dir, NULL);
	_exit(0);
}

static int post_guard(struct mount *mount, const char *dir, struct rdmasim_error *err)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return error_errno(err, "cannot make a pipe");
	mount->guard_pid = fork();
	if (mount->guard_pid == 0)
		guard(ends[0], dir);
	close(ends[0]);
	if (mount->guard_pid < 0) {
		close(ends[1]);
		return error_errno(err, "cannot start a process");
	}
	mount->guard = ends[1];
	return 0;
}

int mount_at(struct loop *loop, const char *dir, const struct mount_options *options,
	     struct mount **result, struct rdmasim_error *err)
{
	AUTO(free) char *whole = realpath(dir, NULL);
	struct mount *mount = NULL;
	int ret;

	if (!whole)
		return error_errno(err, "%s", dir);
	/* Where others can reach the files, the kernel must keep them from writing. */
	ret = mount_new(loop, options,
			geteuid() ? "fsname=rdmasim" :
				    "fsname=rdmasim,allow_other,default_permissions",
			&mount, err);
	if (ret < 0)
		return ret;
	if (fuse_session_mount(mount->session, whole) < 0)
		ret = error_set(err, -EPERM,
				"cannot mount FUSE on %s. That needs /dev/fuse, and root or "
				"fusermount3 (the package fuse3); or use --plain DIR, which mounts "
				"nothing",
				dir);
	else if ((ret = post_guard(mount, whole, err) ?: mount_watch(mount, err)) < 0 &&
		 mount->guard < 0)
		fuse_session_unmount(mount->session);
	if (ret < 0)
		mount_free(mount);
	else
		*result = mount;
	return ret;
}
