/*
 * The gate stands before every driver operation, every use of a file and every netlink
 * command for a device. It is the only place that records an access, delays a call or fails it.
 */
#ifndef MODEL_GATE_H
#define MODEL_GATE_H

#include "iface/call.h"
#include "model/accesses.h"
#include "model/faults.h"

/* What a call is about to use. */
struct fault_point {
	struct adapter *adapter; /* NULL for a file that belongs to no adapter */
	struct world *world; /* needed only if there is no @adapter */
	enum access_kind kind;
	const char *name; /* a path, as in struct access, or a command's name */
	const struct file_rule *rule; /* the rule that decides about that path, or NULL */
	enum operation operation; /* for ACCESS_OPERATION, in place of @name */
	uint32_t port; /* for ACCESS_OPERATION: the port's number, or 0 for the device */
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

/* Returns 0 to go on, -EWAIT while the call is delayed, or the fault: an errno or FAULT_SHORT. */
int gate(struct call *call, struct fault_point point);

/*
 * Only the delay of gate(): returns 0 or -EWAIT. Work that cannot stop half way first waits here
 * for each point that it will reach, and then runs with call_without_waiting().
 */
int gate_wait(struct call *call, struct fault_point point);

#endif
