/* Looking at a client's descriptors. @tid is one of the client's threads. */
#ifndef TRANSPORT_TRAP_DESCRIPTORS_H
#define TRANSPORT_TRAP_DESCRIPTORS_H

#include <sys/types.h>

#include "base/base.h"

/* A thread's /proc/TID/fd, kept open from one call to the next. It starts as { 0 }. */
struct descriptors {
	pid_t tid; /* 0 while no directory is open */
	int dir;
};

void descriptors_close(struct descriptors *descriptors);

/*
 * Reads the link in /proc of the client's @fd, or with AT_FDCWD of its working directory. A longer
 * target than fits in @size is cut. Returns 0, -EBADF, -EACCES or another negative errno.
 */
int descriptors_read_link(struct descriptors *descriptors, pid_t tid, int fd, char *target,
			  size_t size);

/* A pipe counts as a socket whose inode number has this bit. */
#define DESCRIPTORS_PIPE_BIT (UINT64_C(1) << 63)

/* So does a memfd whose name is this prefix and then a key, as 16 hexadecimal digits. */
#define DESCRIPTORS_MEMFD_PREFIX "rdmasim-"
#define DESCRIPTORS_MEMFD_BIT (UINT64_C(1) << 62)

static inline uint64_t descriptors_memfd_key(uint64_t number)
{
	return number % DESCRIPTORS_MEMFD_BIT | DESCRIPTORS_MEMFD_BIT;
}

/* Returns the inode number of the socket that such a link names, or 0. */
uint64_t descriptors_inode_in_link(const char *target);

/*
 * Sets *@socket_inode to the inode number of the client's @fd, or to 0 if @fd is not a socket.
 * Returns 0, -EBADF if @fd is not open, or another negative errno.
 */
int descriptors_identify(struct descriptors *descriptors, pid_t tid, int fd,
			 uint64_t *socket_inode);

bool descriptors_is_nonblocking(pid_t tid, int fd);

/* Returns a descriptor here for the client's @fd, or an errno. Docker refuses this by default. */
int descriptors_borrow(pid_t tid, int fd);

#endif
