/* Finding the cpuset of this process among the mounted control groups. */
#include "base/cpuset.h"

#include <mntent.h>
#include <stdio.h>

#include "base/textfile.h"

/* Returns NULL unless @mount is a hierarchy that may have cpusets. */
static const char *nodes_file_of(const struct mntent *mount)
{
	if (same(mount->mnt_type, "cgroup2"))
		return "cpuset.mems.effective";
	if (!same(mount->mnt_type, "cgroup") || !hasmntopt(mount, "cpuset"))
		return NULL;
	return hasmntopt(mount, "noprefix") ? "mems" : "cpuset.mems";
}

int cpuset_find_mems_file(char path[PATH_MAX])
{
	AUTO(text_free) struct text cpuset = { 0 };
	char strings[PATH_MAX];
	struct mntent mount;
	int ret = -ENOENT;
	FILE *mounts;

	if (textfile_read("/proc/self/cpuset", &cpuset, NULL) < 0)
		return -ENOENT;
	text_truncate(&cpuset, strcspn(text_string(&cpuset), "\n"));
	if (same(text_string(&cpuset), "/"))
		text_truncate(&cpuset, 0);
	mounts = setmntent("/proc/self/mounts", "re");
	if (!mounts)
		return -ENOENT;
	while (ret < 0 && getmntent_r(mounts, &mount, strings, sizeof(strings))) {
		const char *file = nodes_file_of(&mount);

		if (file &&
		    snprintf(path, PATH_MAX, "%s%s/%s", mount.mnt_dir, text_string(&cpuset), file) <
			    PATH_MAX &&
		    access(path, R_OK) == 0)
			ret = 0;
	}
	endmntent(mounts);
	return ret;
}
