/* An adapter's record of what programs have used, and how often. The gate writes it. */
#ifndef MODEL_ACCESSES_H
#define MODEL_ACCESSES_H

#include "base/vec.h"

struct adapter;

enum access_kind {
	ACCESS_READ, /* of a file */
	ACCESS_WRITE, /* of a file */
	ACCESS_LIST, /* of a directory */
	ACCESS_QUERY, /* a netlink command that only asks, or a management datagram */
	ACCESS_COMMAND, /* a netlink command that changes something */
	ACCESS_OPERATION, /* of the driver */
};

/* This is packed, because a large host has tens of thousands. */
struct access {
	const char *name; /* a path below the device, or a command's or operation's name */
	uint64_t count : 48;
	enum access_kind kind : 4;
	uint32_t port : 12; /* the number of an operation's port; otherwise 0 */
};

struct accesses {
	VEC(struct access) all;
};

/* Lists @name, even for 0 @uses. If memory is short, the uses go uncounted. */
void accesses_add(struct adapter *adapter, enum access_kind kind, uint32_t port, const char *name,
		  uint64_t uses);
void accesses_clear(struct accesses *accesses);

#endif
