/* Looking into a client: its memory, descriptors and signals. @tid is one of its threads. */
#ifndef BASE_PROCESS_H
#define BASE_PROCESS_H

#include <sys/types.h>
#include <sys/uio.h>

#include "base/base.h"

/* 0, -EFAULT, or why the process cannot be reached. */
int process_read(pid_t tid, uint64_t address, void *data, size_t len);
int process_write(pid_t tid, uint64_t address, const void *data, size_t len);
int process_read_many(pid_t tid, const struct iovec *local, size_t locals,
		      const struct iovec *remote, size_t remotes);
int process_write_many(pid_t tid, const struct iovec *local, const struct iovec *remote,
		       size_t count);

static inline struct iovec remote_span(uint64_t address, size_t len)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): it is another process's address */
	return (struct iovec){ (void *)(uintptr_t)address, len };
}

/* The process's id as it sees it itself, or 0. */
pid_t process_own_id(pid_t tid);

/* The CPU on which the thread last ran, or -1. */
int process_cpu(pid_t tid);

/* Whether a signal is pending that will end it. True also where that cannot be told. */
bool process_is_dying(pid_t tid);
#define SIGNAL_CHECK_NS (50 * NS_PER_MS) /* how often to ask that of one who waits */

/* A client's table of descriptors, kept open from one call to the next. It starts as { 0, -1 }. */
struct descriptors {
	pid_t tid;
	int dir;
};

void descriptors_close(struct descriptors *table);

/* 1 with the inode of a socket, 0 for any other file, -EBADF if @fd is not open, or an errno. */
int descriptors_identify(struct descriptors *table, pid_t tid, int fd, uint64_t *inode);

/* A descriptor here for the client's @fd, or an errno. Docker's default profile refuses this. */
int process_borrow(pid_t tid, int fd);

/* 1 if @fd is its own network namespace, 0 if another; else -EBADF or -EINVAL. */
int process_own_namespace(pid_t tid, int fd);

#endif
