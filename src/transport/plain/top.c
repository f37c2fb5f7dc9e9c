/* Making, opening and locking the top directory of a mirror. */
#include "transport/plain/top.h"

#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "transport/plain/disk.h"

/* Makes @path and its parents, and counts them in @made. Returns 0 or a negative errno. */
static int make_directories(char *path, uint32_t *made)
{
	for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		if (mkdir(path, DISK_DIRECTORY_MODE) == 0)
			(*made)++;
		*slash = '/';
	}
	if (mkdir(path, DISK_DIRECTORY_MODE) == 0)
		(*made)++;
	else if (errno != EEXIST)
		return last_error();
	return 0;
}

static int open_and_lock(char *path, struct top_dir *top, struct rdmasim_error *err)
{
	AUTO(close) int fd = -1;
	int ret = make_directories(path, &top->made);

	if (ret < 0)
		return error_set(err, ret, "cannot make %s: %s", path, strerror(-ret));
	fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (fd < 0)
		return error_errno(err, "cannot use %s as a directory", path);
	if (flock(fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK)
		return error_set(err, -EBUSY, "another rdmasim is keeping %s", path);
	top->fd = take_fd(&fd);
	return 0;
}

int top_open(const char *dir, struct top_dir *top, struct rdmasim_error *err)
{
	AUTO(text_free) struct text path = { 0 };
	int ret;

	*top = (struct top_dir){ .fd = -1 };
	if (*dir == '\0')
		return error_set(err, -EINVAL, "a directory must be named");
	if (text_printf(&path, "%s/" TOP_NAME, dir) < 0)
		return error_no_memory(err);
	ret = open_and_lock(path.data, top, err);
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
