/* Whether any other thread can use a client's table of descriptors. */
#ifndef TRANSPORT_TRAP_SHARING_H
#define TRANSPORT_TRAP_SHARING_H

#include "base/base.h"

#define SHARING_RECORDS 16

/* What the latest search for a client has found. Times are those of CLOCK_BOOTTIME. */
struct sharing_record {
	pid_t tid;
	uint64_t started; /* tells the client from an earlier one with the same id */
	pid_t suspect; /* a thread that may share the table, or 0 */

	pid_t cleared_id; /* when this id was the latest, nobody shared the table; or 0 */
	uint64_t cleared_at; /* no later than that moment, or 0 */
	int64_t threads_made; /* on the machine, no later than that moment; or -1 */
};

/* It holds nothing that must be freed. */
struct sharing {
	pid_t first_client; /* all clients descend from this process */
	int64_t threads_made; /* on the machine, before there was a second client; or -1 */
	int64_t id_limit; /* 0 until it has been read */
	struct sharing_record records[SHARING_RECORDS];
};

/* Call this while @first_client is the only process under the filter. It may be 0 if not known. */
void sharing_init(struct sharing *sharing, pid_t first_client);

/*
 * Returns true only if the table of @tid, which must be waiting in a trapped call, is certain to be
 * its own. That stays so while it waits, since only a user of a table can give it another user.
 */
bool sharing_is_ruled_out(struct sharing *sharing, pid_t tid);

#endif
