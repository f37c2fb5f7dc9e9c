/*
 * The sandbox's first step, which enters the namespaces and mounts FUSE. Many machines refuse one
 * or the other, so each refusal is reported with advice on how to lift it.
 */
#include "transport/sandbox/sandbox.h"

#include <fcntl.h>
#include <net/if.h>
#include <sched.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "base/textfile.h"
#include "transport/sandbox/populate.h"

#define DIRECTORY_MODE 0755

#define ADVICE_TRAP "`--transport trap` and `--plain DIR` need none of this"
#define ADVICE_DOCKER \
	"In Docker, add --device /dev/fuse --cap-add SYS_ADMIN --security-opt apparmor=unconfined"

static bool apparmor_restricts_this_user(void)
{
	const char *path = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";
	AUTO(text_free) struct text setting = { 0 };

	if (textfile_read(path, &setting, NULL) < 0)
		return false;
	return same(text_string(&setting), "1\n") && geteuid() != 0;
}

bool sandbox_is_shortage(int code)
{
	return code == -EMFILE || code == -ENFILE || code == -ENOMEM;
}

/* Reports the system call that just failed. @what names the step that it belongs to. */
static int namespaces_refused(const char *what, struct rdmasim_error *err)
{
	int code = last_error();

	if (sandbox_is_shortage(code))
		return error_errno(err, "cannot make the command's namespaces (%s)", what);
	if (apparmor_restricts_this_user())
		return error_set(err, code,
				 "user namespaces are restricted by AppArmor, as on Ubuntu 24.04 "
				 "(%s: %s). Run `sudo sysctl "
				 "kernel.apparmor_restrict_unprivileged_userns=0`, or run as "
				 "root; " ADVICE_TRAP,
				 what, strerror(-code));
	return error_set(err, code,
			 "user namespaces or mounts are not allowed here (%s: %s). " ADVICE_DOCKER
			 "; on Ubuntu 24.04, lift AppArmor's rule with `sysctl "
			 "kernel.apparmor_restrict_unprivileged_userns=0`; elsewhere see "
			 "user.max_user_namespaces. " ADVICE_TRAP,
			 what, strerror(-code));
}

/* Returns 0, or -1 with errno set. */
static int write_setting(const char *path, const char *text)
{
	AUTO(close) int fd = open(path, O_WRONLY | O_CLOEXEC);

	if (fd < 0 || write(fd, text, strlen(text)) < 0)
		return -1;
	return 0;
}

/* Maps one user or group id to itself in the new user namespace. */
static int map_own_id(const char *path, unsigned int id)
{
	char line[sizeof("4294967295 4294967295 1")];

	snprintf(line, sizeof(line), "%u %u 1", id, id);
	return write_setting(path, line);
}

/* Root may make a namespace of any @kind. Anyone else gains the right in a user namespace. */
static int enter_namespace(int kind, struct rdmasim_error *err)
{
	uid_t uid = geteuid();
	gid_t gid = getegid();

	if (unshare(kind) == 0)
		return 0;
	if (unshare(CLONE_NEWUSER | kind) < 0)
		return namespaces_refused("unshare", err);
	if (map_own_id("/proc/self/uid_map", uid) < 0 ||
	    write_setting("/proc/self/setgroups", "deny") < 0 ||
	    map_own_id("/proc/self/gid_map", gid) < 0)
		return namespaces_refused("uid_map", err);
	return 0;
}

int sandbox_enter_network(struct rdmasim_error *err)
{
	struct ifreq loopback = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	AUTO(close) int fd = -1;
	int ret = enter_namespace(CLONE_NEWNET, err);

	if (ret < 0)
		return ret;
	fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (fd < 0 || ioctl(fd, SIOCSIFFLAGS, &loopback) < 0)
		return error_errno(err, "cannot bring up the loopback interface");
	return 0;
}

static int enter_namespaces(struct rdmasim_error *err)
{
	int ret = enter_namespace(CLONE_NEWNS, err);

	if (ret < 0)
		return ret;
	/* The machine's later mounts still arrive here, but the sandbox's mounts do not leave. */
	if (mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) < 0)
		return namespaces_refused("mount", err);
	return 0;
}

/* Reports the system call that just failed, as namespaces_refused() does. */
static int fuse_refused(const char *what, struct rdmasim_error *err)
{
	int code = last_error();

	if (sandbox_is_shortage(code))
		return error_errno(err, "cannot set up FUSE (%s)", what);
	return error_set(err, code,
			 "FUSE is not available here (%s: %s). It needs a /dev/fuse that you may "
			 "read and write (`modprobe fuse; chmod 666 /dev/fuse`). " ADVICE_DOCKER
			 ". " ADVICE_TRAP,
			 what, strerror(-code));
}

int sandbox_mount_fuse(int fd, const char *dir, unsigned long more_flags)
{
	const unsigned long flags = MS_NOSUID | MS_NODEV | MS_NOEXEC | MS_NOATIME;
	char options[128];

	snprintf(options, sizeof(options),
		 "fd=%d,rootmode=40000,user_id=%u,group_id=%u,allow_other", fd, geteuid(),
		 getegid());
	return mount("rdmasim", dir, "fuse", flags | more_flags, options);
}

static int mount_fuse(int fd, const char *dir, struct rdmasim_error *err)
{
	if (sandbox_mount_fuse(fd, dir, 0) < 0)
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
	if (sandbox->old_dev < 0)
		return error_errno(err, "cannot open /dev");
	if (mount("rdmasim", "/dev", "tmpfs", MS_NOSUID, "mode=755") < 0)
		return namespaces_refused("mount of tmpfs", err);
	if (mkdir(sandbox->devices, DIRECTORY_MODE) < 0)
		return error_errno(err, "cannot make %s", sandbox->devices);

	/*
	 * The simulated /sys is only a source for bind mounts, and a descriptor is enough for that.
	 * So it needs no path of its own, and lies hidden under the mount of the simulated devices.
	 */
	ret = mount_fuse(sandbox->sys_fuse, sandbox->devices, err);
	if (ret < 0)
		return ret;
	sandbox->simulated_sys = open(sandbox->devices, O_PATH | O_CLOEXEC);
	if (sandbox->simulated_sys < 0)
		return error_errno(err, "cannot open the FUSE mount");
	return mount_fuse(sandbox->dev_fuse, sandbox->devices, err);
}
