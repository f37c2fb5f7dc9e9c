/*
 * A client's descriptors are told apart by their links in /proc, which a stock container allows.
 * Nothing here sends a request to a client's file. The file could be on a mount that this thread
 * serves, and the request would then deadlock.
 */
#include "transport/trap/descriptors.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/path.h"
#include "base/process.h"
#include "base/text.h"
#include "transport/trap/client_user.h"

#define NAME_SIZE 32 /* enough for "/proc/TID/fd", "socket:[INODE]" and the names of our memfds */
#define INFO_SIZE_MAX 4096
#define FLAGS_LABEL "\nflags:"

void descriptors_close(struct descriptors *descriptors)
{
	if (descriptors->tid != 0)
		close(descriptors->dir);
	descriptors->tid = 0;
}

int descriptors_borrow(pid_t tid, int fd)
{
	AUTO(close) int process = (int)syscall(SYS_pidfd_open, process_id(tid), 0);
	long copy;

	if (process < 0)
		return last_error();
	copy = syscall(SYS_pidfd_getfd, process, fd, 0);
	if (copy < 0)
		return last_error();
	return (int)copy;
}

/* If a process is not dumpable, its /proc/TID/fd is shut even to the owner of its namespace. */
static int identify_by_borrowing(pid_t tid, int fd, uint64_t *socket_inode)
{
	AUTO(close) int copy = descriptors_borrow(tid, fd);
	char target[NAME_SIZE] = { 0 };

	if (copy == -EBADF)
		return -EBADF;
	if (copy < 0)
		return -EACCES;
	if (readlink(path_of_descriptor(copy).text, target, sizeof(target) - 1) > 0)
		*socket_inode = descriptors_inode_in_link(target);
	return 0;
}

static int open_directory(struct descriptors *descriptors, pid_t tid)
{
	char path[NAME_SIZE];

	descriptors_close(descriptors);
	snprintf(path, sizeof(path), "/proc/%d/fd", tid);
	descriptors->dir = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (descriptors->dir < 0)
		return last_error();
	descriptors->tid = tid;
	return 0;
}

/* The directory may be that of an earlier thread with the same id. */
static bool is_still_valid(const struct descriptors *descriptors)
{
	struct stat status;

	return fstatat(descriptors->dir, "../cwd", &status, AT_SYMLINK_NOFOLLOW) == 0;
}

static int read_link(const struct descriptors *descriptors, int fd, char *target, size_t size)
{
	char name[NAME_SIZE] = "../cwd";
	ssize_t len;

	if (fd != AT_FDCWD)
		snprintf(name, sizeof(name), "%d", fd);
	len = readlinkat(descriptors->dir, name, target, size - 1);
	if (len < 0)
		return last_error();
	target[len] = '\0';
	return 0;
}

/* Returns -EACCES if the link is out of reach for our own user and for the client's. */
static int read_link_as_either_user(const struct descriptors *descriptors, int fd, char *target,
				    size_t size)
{
	AUTO(client_user_end) struct client_user user = { 0 };
	int ret = read_link(descriptors, fd, target, size);

	if (ret == -EACCES && client_user_begin(&user, descriptors->tid))
		ret = read_link(descriptors, fd, target, size);
	return ret == -EPERM ? -EACCES : ret;
}

int descriptors_read_link(struct descriptors *descriptors, pid_t tid, int fd, char *target,
			  size_t size)
{
	bool was_open = descriptors->tid == tid;
	int ret;

	if (tid == 0)
		return -ESRCH;
	if (!was_open) {
		ret = open_directory(descriptors, tid);
		if (ret < 0)
			return ret;
	}
	ret = read_link_as_either_user(descriptors, fd, target, size);
	if (ret < 0 && ret != -EACCES && was_open && !is_still_valid(descriptors)) {
		descriptors_close(descriptors);
		return descriptors_read_link(descriptors, tid, fd, target, size);
	}
	return ret == -ENOENT ? -EBADF : ret;
}

uint64_t descriptors_inode_in_link(const char *target)
{
	const char *number = after_prefix(target, "socket:[");

	if (number)
		return strtoull(number, NULL, 10);
	number = after_prefix(target, "/memfd:" DESCRIPTORS_MEMFD_PREFIX);
	if (number)
		return descriptors_memfd_key(strtoull(number, NULL, 16));
	number = after_prefix(target, "pipe:[");
	return number ? strtoull(number, NULL, 10) | DESCRIPTORS_PIPE_BIT : 0;
}

int descriptors_identify(struct descriptors *descriptors, pid_t tid, int fd, uint64_t *socket_inode)
{
	char target[NAME_SIZE];
	int ret = descriptors_read_link(descriptors, tid, fd, target, sizeof(target));

	*socket_inode = 0;
	if (ret == -EACCES)
		return identify_by_borrowing(tid, fd, socket_inode);
	if (ret == 0)
		*socket_inode = descriptors_inode_in_link(target);
	return ret;
}

bool descriptors_is_nonblocking(pid_t tid, int fd)
{
	AUTO(text_free) struct text info = { 0 };
	AUTO(close) int file = -1;
	char name[NAME_SIZE];
	const char *label;

	snprintf(name, sizeof(name), "fdinfo/%d", fd);
	file = client_user_open(tid, name, O_RDONLY);
	text_read(&info, file, INFO_SIZE_MAX);
	label = strstr(text_string(&info), FLAGS_LABEL);
	return label && (strtoul(label + strlen(FLAGS_LABEL), NULL, 8) & O_NONBLOCK);
}
