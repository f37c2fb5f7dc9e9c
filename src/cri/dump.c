/*
 * containerd must find the draft at the path of the real file. Relative imports start from that
 * path, and a file that `containerd config dump` has written imports itself. So the draft is
 * mounted there, in a mount namespace that lasts only for the check.
 */
#include "cri/dump.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>

#include "oci/spawn.h"

static int mount_and_dump(const char *containerd, const char *config, const char *draft,
			  struct text *dump, struct rdmasim_error *err)
{
	const char *const argv[] = { containerd, "--config", config, "config", "dump", NULL };

	if (mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) < 0 ||
	    mount(draft, config, NULL, MS_BIND, NULL) < 0)
		return error_errno(err, "cannot mount %s", draft);
	return spawn_and_check(argv, dump, err);
}

int dump_draft(const char *containerd, const char *config, const char *draft, struct text *dump,
	       struct rdmasim_error *err)
{
	AUTO(close) int node_mounts = open("/proc/self/ns/mnt", O_RDONLY | O_CLOEXEC);
	AUTO(close) int directory = open(".", O_PATH | O_CLOEXEC);
	int ret;

	if (node_mounts < 0 || directory < 0 || unshare(CLONE_NEWNS) < 0)
		return error_errno(err, "cannot make a mount namespace");
	ret = mount_and_dump(containerd, config, draft, dump, err);
	if (setns(node_mounts, CLONE_NEWNS) < 0 || fchdir(directory) < 0)
		return error_errno(err, "cannot return to the node's mounts");
	return ret;
}
