/*
 * Letting go of what the caller has opened, so that the reader of a pipe does not wait for rdmasim.
 */
#include "cli/inherited.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "base/base.h"

/* A descriptor that can be neither read nor written. */
static int open_unusable(void)
{
	return open("/dev/null", O_PATH | O_CLOEXEC);
}

void inherited_fill_standard(void)
{
	int fd;

	do
		fd = open_unusable();
	while (fd >= 0 && fd <= STDERR_FILENO);
	if (fd >= 0)
		close(fd);
}

void inherited_close(int fd)
{
	AUTO(close) int unusable = -1;

	if (fd > STDERR_FILENO) {
		close(fd);
		return;
	}
	unusable = open_unusable();
	if (unusable >= 0)
		dup3(unusable, fd, O_CLOEXEC);
}

/* All descriptors that rdmasim opens close on exec, so any other came from the caller. */
static bool is_inherited(int fd)
{
	return fcntl(fd, F_GETFD) == 0;
}

/* Closing a file of any other kind would drop the locks that the caller took before its exec. */
static bool has_other_end(int fd)
{
	struct stat status;

	if (fstat(fd, &status) < 0)
		return false;
	return S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode) || isatty(fd);
}

void inherited_close_others(void)
{
	AUTO(closedir) DIR *listing = opendir("/proc/self/fd");
	const struct dirent *entry;

	while (listing && (entry = readdir(listing))) {
		int fd = (int)strtol(entry->d_name, NULL, 10);

		if (entry->d_name[0] != '.' && fd != STDERR_FILENO && is_inherited(fd) &&
		    has_other_end(fd))
			inherited_close(fd);
	}
}

void inherited_raise_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) < 0)
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}
