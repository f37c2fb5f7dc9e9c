/*
 * A client's descriptors are told apart by their links in /proc, which a stock container allows.
 * Nothing here sends a request to a client's file. The file could be on a mount that this thread
 * serves, and the request would then deadlock.
 */
#include "transport/trap/descriptors.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/process.h"
#include "transport/trap/client_user.h"

#define NAME_SIZE 32 /* enough for "/proc/TID/fd" and for "socket:[INODE]" */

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
	int domain;
	socklen_t len = sizeof(domain);
	struct stat status;

	if (copy == -EBADF)
		return -EBADF;
	if (copy < 0)
		return -EACCES;
	/* getsockopt() comes first, because fstat() is safe only on a socket. */
	if (getsockopt(copy, SOL_SOCKET, SO_DOMAIN, &domain, &len) == 0 &&
	    fstat(copy, &status) == 0)
		*socket_inode = status.st_ino;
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

static int identify_by_link(const struct descriptors *descriptors, int fd, uint64_t *socket_inode)
{
	char name[NAME_SIZE], target[NAME_SIZE];
	const char *number;
	ssize_t len;

	snprintf(name, sizeof(name), "%d", fd);
	len = readlinkat(descriptors->dir, name, target, sizeof(target) - 1);
	if (len < 0)
		return last_error();
	target[len] = '\0';
	number = after_prefix(target, "socket:[");
	if (number)
		*socket_inode = strtoull(number, NULL, 10);
	return 0;
}

/* Returns -EACCES if the link is out of reach for our own user and for the client's. */
static int identify_as_either_user(const struct descriptors *descriptors, int fd,
				   uint64_t *socket_inode)
{
	AUTO(client_user_end) struct client_user user = { 0 };
	int ret = identify_by_link(descriptors, fd, socket_inode);

	if (ret == -EACCES && client_user_begin(&user, descriptors->tid))
		ret = identify_by_link(descriptors, fd, socket_inode);
	return ret;
}

int descriptors_identify(struct descriptors *descriptors, pid_t tid, int fd, uint64_t *socket_inode)
{
	bool was_open = descriptors->tid == tid;
	int ret;

	*socket_inode = 0;
	if (tid == 0)
		return -ESRCH;
	if (!was_open) {
		ret = open_directory(descriptors, tid);
		if (ret < 0)
			return ret;
	}
	ret = identify_as_either_user(descriptors, fd, socket_inode);
	if (ret == -EACCES || ret == -EPERM)
		return identify_by_borrowing(tid, fd, socket_inode);
	if (ret < 0 && was_open) {
		/* The directory may be that of an earlier thread with the same id. */
		descriptors_close(descriptors);
		return descriptors_identify(descriptors, tid, fd, socket_inode);
	}
	if (ret == -ENOENT)
		return -EBADF;
	return ret;
}
