/*
 * The devices service serves the character devices of iface/device_file.h. An open file is a memfd
 * or a pipe at a reserved number, on which the trap catches fstat(), write() and one ioctl().
 *
 * A server has one table of open files for all of its commands, so a descriptor may pass from one
 * command to another. A file closes when its last user has gone, or else with the table.
 */
#ifndef TRANSPORT_DEVICES_DEVICES_H
#define TRANSPORT_DEVICES_DEVICES_H

#include "iface/device_file.h"
#include "iface/tree.h"
#include "transport/trap/trap.h"

struct device_table;

/* Returns NULL if there is no memory. The table holds no descriptor until a device is opened. */
struct device_table *device_table_new(struct loop *loop, struct wait_queue *queue);

/* Closes the files that are still open. Every service that uses the table must have ended. */
void device_table_free(struct device_table *table);

/*
 * Closes the files that their clients have closed. A server calls this between taking a request and
 * serving it, so that no request sees a file that was closed before the request was made.
 */
void device_table_collect(struct device_table *table);

/* It must outlive the services that are started with it. */
struct devices_options {
	struct device_table *table;
	struct device_opener *opener; /* for every kind of device */
	struct tree *tree; /* its root stands for the machine's */
	const char *directory; /* of the nodes */
	uid_t uid; /* the owner of the nodes */
	gid_t gid;
};

/* The calls on open files. */
extern const struct trap_rule devices_rules[];

/* The opens that libibverbs and librdmacm make, for a trap that does not see every open. */
extern const struct trap_rule devices_open_rules[];

/* Starts the service for either table of rules. Both may be started with the same @options. */
int devices_start(const struct devices_options *options, struct trap_service **service,
		  struct rdmasim_error *err);

/* Opens the character device @node for a trapped call, and returns the call's result. */
int64_t devices_open(const struct devices_options *options, struct call *call,
		     const struct tree_node *node, int flags);

#endif
