/*
 * Mounting single nodes of the tree on files of the machine, in directories that are not covered.
 * A mount needs a file to stand on, so nothing can be added that the machine lacks.
 */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "base/cpuset.h"
#include "base/path.h"
#include "transport/hidden_names.h"
#include "transport/sandbox/populate.h"

#define TEMPORARY_LINK "/dev/.link-to-net"

struct hidden_path {
	char text[NAME_MAX];
};

static struct hidden_path hidden_path_of(const struct sandbox *sandbox, const char *name)
{
	struct hidden_path path;

	snprintf(path.text, sizeof(path.text), "%s/%s", sandbox->devices, name);
	return path;
}

/* A link cannot be named as a mount's source or target, but its descriptor can. */
static int mount_link(const char *target, const char *on)
{
	AUTO(close) int old_link = open(on, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	AUTO(close) int new_link = -1;
	int ret = 0;

	if (old_link < 0 || symlink(target, TEMPORARY_LINK) < 0)
		return last_error();
	new_link = open(TEMPORARY_LINK, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	if (new_link < 0 ||
	    mount(path_of_descriptor(new_link).text, path_of_descriptor(old_link).text, NULL,
		  MS_BIND, NULL) < 0)
		ret = last_error();
	unlink(TEMPORARY_LINK);
	return ret;
}

/*
 * Each process has a directory of its own, and only the link /proc/net is common to all. So another
 * link is mounted on it. That leads to a mount point, for the programs that remount by their paths
 * all the mounts that they find.
 */
static int graft_net(const char *net, struct rdmasim_error *err)
{
	char target[sizeof("..") + sizeof(struct hidden_path)];
	int ret;

	snprintf(target, sizeof(target), "..%s", net);
	ret = mount(net, net, NULL, MS_BIND, NULL) < 0 ? last_error() :
							 mount_link(target, "/proc/net");
	if (ret < 0)
		return error_set(err, ret, "cannot cover /proc/net: %s", strerror(-ret));
	return 0;
}

/*
 * The kernel lets a nested user namespace mount proc only if it can see one that has nothing
 * mounted on its files. So an untouched copy is kept, or sandboxes could not start in ours.
 */
int sandbox_graft_proc(const struct sandbox *sandbox, struct rdmasim_error *err)
{
	const struct hidden_path modules = hidden_path_of(sandbox, HIDDEN_PROC_MODULES);
	const struct hidden_path net = hidden_path_of(sandbox, HIDDEN_PROC_NET);
	const struct hidden_path copy = hidden_path_of(sandbox, HIDDEN_MACHINE_PROC);
	struct stat status;
	const bool has_modules = stat("/proc/modules", &status) == 0;
	const bool has_netdevs = sandbox->has_netdevs && stat("/proc/net", &status) == 0;

	if (!has_modules && !has_netdevs)
		return 0;
	if (mount("/proc", copy.text, NULL, MS_BIND | MS_REC, NULL) < 0)
		return error_errno(err, "cannot keep a copy of /proc");
	if (has_modules && mount(modules.text, "/proc/modules", NULL, MS_BIND, NULL) < 0)
		return error_errno(err, "cannot cover /proc/modules");
	return has_netdevs ? graft_net(net.text, err) : 0;
}

/* Does nothing unless both files exist. The machine's is looked for first, which is cheaper. */
static int graft_file(int simulated_sys, const char *below_sys, const char *on,
		      struct rdmasim_error *err)
{
	struct stat status;
	int ret;

	if (lstat(on, &status) < 0 || !S_ISREG(status.st_mode))
		return 0;
	ret = sandbox_bind(simulated_sys, below_sys, on);
	if (ret < 0 && ret != -ENOENT)
		return error_set(err, ret, "cannot cover %s: %s", on, strerror(-ret));
	return 0;
}

/* hwloc drops each NUMA node that the process's cpuset does not allow. */
int sandbox_graft_sys(int simulated_sys, struct rdmasim_error *err)
{
	char cpuset[PATH_MAX];
	const int ret = graft_file(simulated_sys, "bus/pci/drivers_probe",
				   "/sys/bus/pci/drivers_probe", err);

	if (ret < 0 || !sandbox_is_simulated(simulated_sys, "devices/system") ||
	    cpuset_find_mems_file(cpuset) < 0)
		return ret;
	return graft_file(simulated_sys, "devices/system/node/online", cpuset, err);
}
