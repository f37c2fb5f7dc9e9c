/*
 * An adapter: a slot in the host, and what outlasts an unplug. That is its description, its
 * faults, its file rules, the traffic offered to its ports, and the record of who read what.
 */
#ifndef HARDWARE_ADAPTER_H
#define HARDWARE_ADAPTER_H

#include "base/names.h"
#include "core/host.h"

enum operation {
	OP_GET_HW_STATS,
	OP_MODIFY_HW_STAT,
	OP_QUERY_PORT,
	OP_PROCESS_MAD,
	OP_ALLOC_PORT_STATS,
	OP_ALLOC_DEVICE_STATS,
	OPERATION_COUNT
};

#define ADDED_PATHS_MAX 65535 /* files and directories that rules have added to one device */

#define FAULT_SHORT 1 /* get_hw_stats reports one counter too few */

struct faults {
	int error[OPERATION_COUNT]; /* 0, a negative errno, or FAULT_SHORT */
	uint64_t delay[OPERATION_COUNT]; /* real nanoseconds, or NEVER */
};

struct access {
	const char *what; /* the host keeps one copy of each */
	uint64_t count;
};

struct adapter {
	struct rdmasim_host *host;
	const struct device_config *config;
	struct rdmasim_device *dev; /* NULL while unplugged */
	char name[DEVICE_NAME_SIZE]; /* the device's, or the last that it had */

	bool temporary; /* made over netlink; its description is in @arena */
	struct rdmasim_device *parent; /* of a sub-device */
	struct arena arena;

	struct faults *faults; /* by port number; 0 is the device's */
	struct traffic *traffic; /* by port position */
	VEC(struct file_rule) files; /* later ones win; each owns its strings */
	VEC(char *) added_paths; /* only grows: a position names a file that a rule added */
	struct map added_by_hash; /* the same strings */
	VEC(struct access) accesses;
};

extern const struct named operation_names[];

/* Lists it in the host, unplugged. */
int adapter_add(struct rdmasim_host *host, const struct device_config *config,
		struct adapter **added, struct rdmasim_error *err);

/* The same, with NULL for any failure. */
struct adapter *adapter_new(struct rdmasim_host *host, const struct device_config *config);

/* The same for a device made at run time, whose @config lives in @arena, which it takes. */
struct adapter *adapter_new_temporary(struct rdmasim_host *host, const struct device_config *config,
				      struct arena *arena);
struct adapter *adapter_new_sub(struct rdmasim_device *parent, const char *name, uint32_t ports);

/* Unplugs it, and takes it out of the host. */
void adapter_destroy(struct adapter *adapter);

static inline uint32_t adapter_port_number(const struct adapter *adapter, uint32_t position)
{
	return adapter->config->attr.node_type == RDMASIM_NODE_SWITCH ? 0 : position + 1;
}

/* Stands before each call of a driver: 0, the operation's fault, or -EWAIT while it is delayed. */
int fault_check(struct rdmasim_device *dev, uint32_t port, enum operation op);
int fault_wait(struct adapter *adapter, uint32_t port, enum operation op); /* 0 or -EWAIT */

/*
 * Makes room for a rule, so that adapter_set_file() cannot fail. @copy gets its own strings.
 * adapter_file_error() explains a failure.
 */
int adapter_prepare_file(struct adapter *adapter, const struct file_rule *rule,
			 struct file_rule *copy);
int adapter_file_error(int code, struct rdmasim_error *err);

/* Takes a prepared rule. It replaces one with the same pattern. */
void adapter_set_file(struct adapter *adapter, const struct file_rule *copy);

/* Whether @pattern matches the rule's own or, if it ends in `*`, a directory on the way to it. */
bool file_rule_is_named(const struct file_rule *rule, const char *pattern);

/* Drops the rules that @pattern names. */
void adapter_drop_files(struct adapter *adapter, const char *pattern);
void file_rule_free(struct file_rule *rule);

/* The rule that decides about exactly this path, or NULL. */
const struct file_rule *adapter_file_rule(const struct adapter *adapter, const char *path);

/* Whether a rule adds @path, as a file or as a directory on the way: S_IFREG, S_IFDIR or 0. */
mode_t adapter_added_type(const struct adapter *adapter, const char *path);

void adapter_note_access(struct adapter *adapter, const char *what);

#endif
