/*
 * The operations that can fail or be slow, which are a driver's, the netlink commands and ethtool's
 * requests; and the tables of faults that adapters have for them. The world has a table too, for
 * the netlink commands that name no device.
 */
#ifndef MODEL_FAULTS_H
#define MODEL_FAULTS_H

#include "model/message_plans.h"

#define NETLINK_PREFIX "netlink:"
#define ETHTOOL_OPERATION_PREFIX "ethtool:"

struct adapter;
struct world;

/* What an operation can be asked about. One that can be for a port can be for its device too. */
enum { FOR_PORT = BIT(0), FOR_DEVICE = BIT(1), FOR_HOST = BIT(2) };

/* clang-format off */
#define NETLINK_COMMANDS(row) \
	row(GET, FOR_DEVICE | FOR_HOST) \
	row(PORT_GET, FOR_PORT) \
	row(SYS_GET, FOR_HOST) \
	row(GET_CHARDEV, FOR_PORT | FOR_HOST) \
	row(RES_GET, FOR_DEVICE | FOR_HOST) \
	row(STAT_GET, FOR_PORT) \
	row(STAT_GET_STATUS, FOR_PORT) \
	row(SET, FOR_DEVICE) \
	row(NEWLINK, FOR_HOST) \
	row(DELLINK, FOR_DEVICE) \
	row(SYS_SET, FOR_HOST) \
	row(STAT_SET, FOR_PORT) \
	row(STAT_DEL, FOR_PORT) \
	row(NEWDEV, FOR_DEVICE) \
	row(DELDEV, FOR_DEVICE) \
	row(RES_QP_GET, FOR_PORT) \
	row(RES_CM_ID_GET, FOR_PORT) \
	row(RES_CQ_GET, FOR_DEVICE) \
	row(RES_MR_GET, FOR_DEVICE) \
	row(RES_PD_GET, FOR_DEVICE) \
	row(RES_CTX_GET, FOR_DEVICE) \
	row(RES_SRQ_GET, FOR_DEVICE) \
	row(RES_QP_GET_RAW, FOR_PORT) \
	row(RES_CQ_GET_RAW, FOR_DEVICE) \
	row(RES_MR_GET_RAW, FOR_DEVICE) \
	row(RES_SRQ_GET_RAW, FOR_DEVICE)
/* clang-format on */

#define NETLINK_OPERATION(command, scope) OP_NETLINK_##command,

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
	/* These are verbs, which the core carries out for every driver. */
	OP_OPEN_DEVICE,
	OP_ALLOC_PD,
	OP_REG_MR,
	OP_CREATE_CQ,
	OP_CREATE_QP,
	OP_MODIFY_QP,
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

	/* These take faults too. */
	NETLINK_COMMANDS(NETLINK_OPERATION)

	/* These are for a port's netdev, by ioctl or by netlink. They can fail, but cannot wait. */
	OP_ETHTOOL_DRIVER,
	OP_ETHTOOL_LINK,
	OP_ETHTOOL_PAUSE,
	OP_ETHTOOL_STATS,
	OPERATIONS
};

static inline bool operation_is_verb(enum operation operation)
{
	return operation >= OP_OPEN_DEVICE && operation <= OP_MODIFY_QP;
}

struct operation_info {
	/* As in struct rdmasim_device_ops, or a command as `accesses` prints it. */
	const char *name;
	unsigned int scope; /* FOR_* */
	bool behind_files; /* reading or writing a file calls it */
};

extern const struct operation_info operation_table[OPERATIONS];

/* Whether it is a program's request, to netlink or to ethtool, and not a driver's operation. */
static inline bool operation_is_netlink(enum operation operation)
{
	return operation >= OP_NETLINK_GET;
}

static inline bool operation_is_ethtool(enum operation operation)
{
	return operation >= OP_ETHTOOL_DRIVER;
}

static inline bool operation_takes_faults(enum operation operation)
{
	return operation < FAULTY_OPERATIONS || operation_is_netlink(operation);
}

#define FAULT_SHORT 1 /* get_hw_stats reports one counter too few */

/* A half that is 0 has no trigger. */
struct fault {
	int error; /* 0, a negative errno, or FAULT_SHORT */
	uint64_t delay; /* in real nanoseconds, or NEVER */
	struct trigger *error_trigger, *delay_trigger;
};

/* Most adapters have no fault, so a table is made on demand. */
struct faults {
	struct map by_operation; /* each value is a struct fault */
	struct trigger *unplug_trigger; /* or NULL */
	void (*unplug)(struct adapter *adapter);
	VEC(struct message_plan) message_plans;
};

/* The fault of an operation on port number @port, or on the table's owner for 0; or NULL. */
const struct fault *faults_find(const struct faults *faults, uint32_t port,
				enum operation operation);

/* The same, but only with the halves that have not had all their hits. It may be all zeros. */
struct fault faults_get(const struct adapter *adapter, uint32_t port, enum operation operation);

/* Makes *@faults if it is NULL. Returns 0 or -ENOMEM. */
int faults_make(struct faults **faults);
/* Frees a table, which may be NULL. */
void faults_free(struct faults *faults);

/* Makes room, so that the next two cannot fail. Returns 0 or -ENOMEM. */
int faults_reserve(struct faults **faults, uint32_t port, enum operation operation);
/* Each copies one half of @fault, and holds its trigger. The caller announces the change. */
void faults_set_error(struct faults *faults, uint32_t port, enum operation operation,
		      const struct fault *fault);
void faults_set_delay(struct faults *faults, uint32_t port, enum operation operation,
		      const struct fault *fault);

/* The gate will call @unplug when @trigger fires. A NULL @trigger calls that off. */
void faults_set_unplug(struct faults *faults, struct trigger *trigger,
		       void (*unplug)(struct adapter *adapter));

/* Drops every table of faults, and zeroes the host file's hits. Rules go with their adapters. */
void faults_drop_all(struct world *world);

/* The hits that the faults and file rules of all actions have had, lifted ones included. */
uint64_t faults_total_hits(const struct world *world);

#endif
