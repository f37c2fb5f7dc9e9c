/* The operations of a driver, and the failures and delays that an adapter has for them. */
#ifndef MODEL_FAULTS_H
#define MODEL_FAULTS_H

#include "model/config.h"

struct adapter;

enum operation {
	/* These take faults. */
	OP_GET_HW_STATS,
	OP_MODIFY_HW_STAT,
	OP_QUERY_PORT,
	OP_PROCESS_MAD,
	OP_ALLOC_HW_PORT_STATS,
	OP_ALLOC_HW_DEVICE_STATS,
	OP_MODIFY_DEVICE,
	OP_COUNTER_ALLOC_STATS,
	OP_COUNTER_BIND_QP,
	OP_COUNTER_UNBIND_QP,
	OP_COUNTER_UPDATE_STATS,
	OP_ADD_SUB_DEV,
	OP_FILL_RES_RAW,
	FAULTY_OPERATIONS,

	/* These read constants and tables, or have no way to report a failure. */
	OP_QUERY_DEVICE = FAULTY_OPERATIONS,
	OP_GET_PORT_IMMUTABLE,
	OP_QUERY_GID,
	OP_QUERY_PKEY,
	OP_GET_LINK_LAYER,
	OP_GET_DEV_FW_STR,
	OP_COUNTER_DEALLOC,
	OP_DISASSOCIATE_UCONTEXT,
	OP_DEL_SUB_DEV,
	OPERATIONS
};

struct operation_info {
	const char *name; /* as in struct rdmasim_device_ops */
	bool of_device; /* it is never called for one port */
	bool behind_files; /* reading or writing a file calls it */
};

extern const struct operation_info operation_table[OPERATIONS];

#define FAULT_SHORT 1 /* get_hw_stats reports one counter too few */

struct fault {
	int error; /* 0, a negative errno, or FAULT_SHORT */
	uint64_t delay; /* in real nanoseconds, or NEVER */
};

/* The faults of one port, or of the device itself. */
struct faults {
	struct fault of[FAULTY_OPERATIONS];
};

/* The fault of an operation on port number @port, or on the device for 0. It may be all zeros. */
struct fault faults_get(const struct adapter *adapter, uint32_t port, enum operation operation);

/* Frees a table of faults, which may be NULL. */
void faults_free(struct faults *faults);

/* Makes room, so that faults_set() cannot fail. Returns 0 or -ENOMEM. */
int faults_reserve(struct adapter *adapter);
void faults_set(struct adapter *adapter, uint32_t port, enum operation operation,
		struct fault fault);

#endif
