/*
 * A stand-in is a node that takes the place of an entry that the simulated host does not have,
 * such as one of the machine's own. A stand-in for a symbolic link has the real link's target. Any
 * other is an empty file or directory, on which the real entry can be mounted.
 */
#ifndef TRANSPORT_STAND_IN_H
#define TRANSPORT_STAND_IN_H

#include "base/base.h"

/* This bit is set in a stand-in's id and inode number. The ids of a view's tree leave it free. */
#define STAND_IN_BIT (UINT64_C(1) << 63)

static inline bool stand_in_is_id(uint64_t id)
{
	return (id & STAND_IN_BIT) != 0;
}

#endif
