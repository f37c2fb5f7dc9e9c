/* The namespaces and the FUSE mounts, and what is said where the machine refuses them. */
#include "transport/sandbox/sandbox.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "base/parse.h"
#include "base/textfile.h"

#define USE_PLAIN "`rdmasim run --plain DIR` needs none of this"
#define IN_DOCKER \
	"In Docker, add --device /dev/fuse --cap-add SYS_ADMIN --security-opt apparmor=unconfined"

static int namespaces_refused(const char *what, struct rdmasim_error *err)
{
	AUTO(text_free) struct text setting = { 0 };
	int code = last_error();

	if (textfile_read("/proc/sys/kernel/apparmor_restrict_unprivileged_userns", &setting,
			  NULL) == 0 &&
	    same(text_string(&setting), "1\n") && geteuid())
		return error_set(err, code,
				 "user namespaces are restricted by AppArmor, as on Ubuntu 24.04 "
				 "(%s: %s). Run `sudo sysctl "
				 "kernel.apparmor_restrict_unprivileged_userns=0`, or run as "
				 "root; " USE_PLAIN,
				 what, strerror(-code));
	return error_set(err, code,
			 "user namespaces or mounts are not allowed here (%s: %s). " IN_DOCKER
			 "; on Ubuntu 24.04, lift AppArmor's rule with `sysctl "
			 "kernel.apparmor_restrict_unprivileged_userns=0`; elsewhere see "
			 "user.max_user_namespaces. " USE_PLAIN,
			 what, strerror(-code));
}

static int write_setting(const char *path, const char *text)
{
	AUTO(close) int fd = open(path, O_WRONLY | O_CLOEXEC);

	return fd < 0 || write(fd, text, strlen(text)) < 0 ? -1 : 0;
}

static int map_own_id(const char *path, unsigned int id)
{
	char line[32];

	snprintf(line, sizeof(line), "%u %u 1", id, id);
	return write_setting(path, line);
}

static int enter_namespaces(struct rdmasim_error *err)
{
	uid_t uid = geteuid();
	gid_t gid = getegid();

	if (unshare(CLONE_NEWNS) < 0) {
		if (unshare(CLONE_NEWUSER | CLONE_NEWNS) < 0)
			return namespaces_refused("unshare", err);
		if (map_own_id("/proc/self/uid_map", uid) < 0 ||
		    write_setting("/proc/self/setgroups", "deny") < 0 ||
		    map_own_id("/proc/self/gid_map", gid) < 0)
			return namespaces_refused("uid_map", err);
	}
	if (mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) < 0)
		return namespaces_refused("mount", err);
	return 0;
}

static int fuse_refused(const char *what, struct rdmasim_error *err)
{
	int code = last_error();

	return error_set(err, code,
			 "FUSE is not available here (%s: %s). It needs a /dev/fuse that you may "
			 "read and write (`modprobe fuse; chmod 666 /dev/fuse`). " IN_DOCKER
			 ". " USE_PLAIN,
			 what, strerror(-code));
}

static int mount_fuse(int fd, const char *dir, struct rdmasim_error *err)
{
	const unsigned long flags = MS_NOSUID | MS_NODEV | MS_NOEXEC | MS_NOATIME;
	char options[128];

	snprintf(options, sizeof(options),
		 "fd=%d,rootmode=40000,user_id=%u,group_id=%u,allow_other", fd, geteuid(),
		 getegid());
	if (mount("rdmasim", dir, "fuse", flags, options) < 0)
		return fuse_refused("mount", err);
	return 0;
}

int sandbox_enter(struct sandbox *sandbox, struct rdmasim_error *err)
{
	int ret = enter_namespaces(err);

	if (ret < 0)
		return ret;
	/* The kernel wants /dev/fuse opened in the user namespace that mounts it. */
	sandbox->sys_fuse = open("/dev/fuse", O_RDWR | O_CLOEXEC);
	sandbox->dev_fuse = open("/dev/fuse", O_RDWR | O_CLOEXEC);
	if (sandbox->sys_fuse < 0 || sandbox->dev_fuse < 0)
		return fuse_refused("/dev/fuse", err);
	sandbox->old_dev = open("/dev", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	sandbox->cwd = open("/proc/self/cwd", O_PATH | O_CLOEXEC);
	if (sandbox->old_dev < 0 || sandbox->cwd < 0)
		return error_errno(err, "cannot open /dev and /proc/self/cwd");
	if (mount("rdmasim", "/dev", "tmpfs", MS_NOSUID, "mode=755") < 0)
		return namespaces_refused("mount of tmpfs", err);
	if (mkdir(sandbox->devices, 0755) < 0)
		return error_errno(err, "cannot make %s", sandbox->devices);

	/* The twin of /sys is only ever bound from, so it can lie under the other mount. */
	ret = mount_fuse(sandbox->sys_fuse, sandbox->devices, err);
	if (ret < 0)
		return ret;
	sandbox->twin = open(sandbox->devices, O_PATH | O_CLOEXEC);
	if (sandbox->twin < 0)
		return error_errno(err, "cannot open the FUSE mount");
	return mount_fuse(sandbox->dev_fuse, sandbox->devices, err);
}

/* The source is named from the working directory, which still leads to what has been covered. */
int sandbox_bind(int from, const char *name, const char *to)
{
	if (fchdir(from) < 0 || mount(name, to, NULL, MS_BIND | MS_REC, NULL) < 0)
		return last_error();
	return 0;
}

/* A working directory under a cover must be entered again, or it would show the machine's side. */
static int return_to_cwd(int cwd, struct rdmasim_error *err)
{
	char path[PATH_MAX];

	if (fchdir(cwd) < 0 && (errno != EACCES || chdir("/") < 0))
		return error_errno(err, "cannot return to the working directory");
	if (getcwd(path, sizeof(path)) &&
	    (after_prefix(path, "/sys") || after_prefix(path, "/dev")) && chdir(path) < 0)
		return error_errno(err, "the working directory %s is not in the simulated host",
				   path);
	return 0;
}

struct side_job {
	struct sandbox *sandbox;
	bool done;
	int result;
	struct rdmasim_error err;
};

/* Binding changes the working directory, so the thread needs one of its own. */
static void *copy_devices_aside(void *data)
{
	struct side_job *job = data;

	job->done = unshare(CLONE_FS) == 0;
	if (job->done)
		job->result = sandbox_copy_devices(job->sandbox, &job->err);
	return NULL;
}

/* /dev takes about as long as /sys, so a second thread does it, if one can be had. */
int sandbox_furnish(struct sandbox *sandbox, struct rdmasim_error *err)
{
	struct side_job job = { sandbox };
	pthread_t thread;
	bool aside = pthread_create(&thread, NULL, copy_devices_aside, &job) == 0;
	int ret = sandbox_cover(sandbox, err);

	if (aside)
		pthread_join(thread, NULL);
	if (!job.done)
		job.result = sandbox_copy_devices(sandbox, &job.err);
	if (job.result < 0)
		return error_set(err, job.result, "%s", job.err.message);
	return ret ?: return_to_cwd(sandbox->cwd, err);
}
