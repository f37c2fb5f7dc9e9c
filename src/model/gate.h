/*
 * The gate stands before every driver operation, every use of a file and every netlink
 * command. It is the only place that records an access, delays a call or fails it.
 */
#ifndef MODEL_GATE_H
#define MODEL_GATE_H

#include "iface/call.h"
#include "model/accesses.h"
#include "model/faults.h"

/* What a call is about to use. */
struct fault_point {
	struct adapter *adapter; /* NULL for a file or a command that belongs to no adapter */
	struct world *world; /* needed only if there is no @adapter */
	enum access_kind kind;
	const char *name; /* a path, as in struct access, or a command's name */
	/* If file rules may apply to that path, this is given the rule that decides, or NULL. */
	const struct file_rule **rule;
	enum operation operation; /* a netlink command; or a driver's, in place of @name */
	uint32_t port; /* the number of the operation's port, or 0 for the device */
	bool cannot_fail; /* the operation can only be delayed this time */
};

static inline struct fault_point gate_operation(struct adapter *adapter, uint32_t port,
						enum operation operation)
{
	return (struct fault_point){
		.adapter = adapter,
		.kind = ACCESS_OPERATION,
		.operation = operation,
		.port = port,
	};
}

/*
 * The gate has unplugged the adapter, and the call cannot wait for that to settle. The caller must
 * let go of all that it knew of the device, and begin the request again.
 */
#define EUNPLUGGED (EWAIT + 1)

/*
 * Returns 0 to go on, -EWAIT while the call is delayed, or the fault: an errno or FAULT_SHORT. A
 * read, a listing, a command or a datagram may also unplug the adapter, and give -EWAIT or
 * -EUNPLUGGED.
 */
int gate(struct call *call, struct fault_point point);

/*
 * As several calls of gate() in a row for a driver's operation, which all give what this returns.
 * It makes from 1 to *@uses of them, and leaves their number there.
 */
int gate_many(struct call *call, struct fault_point point, uint32_t *uses);

/* Only the delay and the failure of gate(), for a part of a command that has passed it already. */
int gate_part(struct call *call, struct fault_point point);

/*
 * Only the delay of gate(): returns 0 or -EWAIT. Work that cannot stop half way first waits here
 * for each point that it will reach, and then runs with call_without_waiting(). A listing cannot
 * wait either, so the unplug that it would cause happens here too.
 */
int gate_wait(struct call *call, struct fault_point point);

#endif
