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
 * Sets *@socket_inode to the inode number of the client's @fd, or to 0 if @fd is not a socket.
 * Returns 0, -EBADF if @fd is not open, or another negative errno.
 */
int descriptors_identify(struct descriptors *descriptors, pid_t tid, int fd,
			 uint64_t *socket_inode);

/* Returns a descriptor here for the client's @fd, or an errno. Docker refuses this by default. */
int descriptors_borrow(pid_t tid, int fd);

#endif
