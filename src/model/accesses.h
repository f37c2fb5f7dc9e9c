/* A record of what programs have used, and how often. The gate writes it. */
#ifndef MODEL_ACCESSES_H
#define MODEL_ACCESSES_H

#include "base/base.h"

/* A program can try any name, so only this many missing paths are listed for one record. */
#define MISSING_PATHS_MAX 65536

struct world;

enum access_kind {
	ACCESS_READ, /* of a file */
	ACCESS_WRITE, /* of a file */
	ACCESS_LIST, /* of a directory */
	ACCESS_MISSING, /* a name was looked up, and is not there */
	ACCESS_QUERY, /* a netlink command that only asks, or a management datagram */
	ACCESS_COMMAND, /* a netlink command that changes something */
	ACCESS_OPERATION, /* of the driver */
};

/* This is packed, because a large host has tens of thousands. */
struct access {
	/*
	 * A path, from the device's directory or from the root; or a command's or operation's name.
	 */
	const char *name;
	uint64_t count : 48;
	enum access_kind kind : 4;
	uint32_t port : 12; /* the number of an operation's port; otherwise 0 */
};

/* A hash table that holds the accesses themselves. It starts as { 0 }. */
struct accesses {
	struct access *slots; /* a free one has no name */
	size_t len, room; /* how many slots are used, and how many there are */
	uint32_t missing; /* how many of them are ACCESS_MISSING */
};

/* Declares @used as each access of a record in turn, in no particular order. */
#define each_access(used, record)                                     \
	for (const struct access *used = (record)->slots;             \
	     used && used < (record)->slots + (record)->room; used++) \
		if (used->name)

/* Adds @used to the record, even with a count of 0. If memory is short, it goes uncounted. */
void accesses_add(struct world *world, struct accesses *accesses, struct access used);
void accesses_clear(struct accesses *accesses);

/* Clears the world's record and those of all its adapters. */
void accesses_reset(struct world *world);

#endif
