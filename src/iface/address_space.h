/*
 * The memory of a client, as an adapter reaches it: at any time, and not only during a call. It is
 * shared by counting its users. Once the process has ended or run another program, every access
 * fails, so that no other program's memory is ever touched.
 */
#ifndef IFACE_ADDRESS_SPACE_H
#define IFACE_ADDRESS_SPACE_H

#include <sys/types.h>

#include "base/base.h"

#define MEMORY_RANGES_MAX 128 /* in one access */

struct memory_range {
	uint64_t address;
	size_t len;
};

struct address_space {
	const struct address_space_ops *ops;
	pid_t pid; /* of the process, and not of one of its threads */
	unsigned int users;
};

/* Each returns 0, -EFAULT for a bad address, or -ESRCH if the memory has gone. */
struct address_space_ops {
	/* @data holds the bytes of all the ranges, one after another. */
	int (*read)(struct address_space *space, const struct memory_range *ranges, size_t count,
		    void *data);
	/* The client sees no byte of a range before all the bytes of the ranges before it. */
	int (*write)(struct address_space *space, const struct memory_range *ranges, size_t count,
		     const void *data);
	/* Whether the kernel could pin all of @range, for reading or for writing too. */
	int (*check)(struct address_space *space, struct memory_range range, bool writable);
	void (*free)(struct address_space *space);
};

static inline struct address_space *address_space_hold(struct address_space *space)
{
	space->users++;
	return space;
}

static inline void address_space_release(struct address_space *space)
{
	if (space && --space->users == 0)
		space->ops->free(space);
}
DEFINE_AUTO(address_space_release, struct address_space)

static inline int address_space_read(struct address_space *space, uint64_t address, void *data,
				     size_t len)
{
	return space->ops->read(space, &(struct memory_range){ address, len }, 1, data);
}

static inline int address_space_write(struct address_space *space, uint64_t address,
				      const void *data, size_t len)
{
	return space->ops->write(space, &(struct memory_range){ address, len }, 1, data);
}

#endif
