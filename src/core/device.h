/*
 * Registered devices and their ports: what the RDMA core keeps about an adapter. A device lives
 * from a plug of its adapter to the unplug, and only a reset uses its index again. Ports count
 * from 1, except that a switch has port 0 alone.
 */
#ifndef CORE_DEVICE_H
#define CORE_DEVICE_H

#include "core/cm/counters.h"
#include "core/host.h"
#include "core/resource.h"
#include "model/adapter.h"
#include "model/netns.h"

#define NO_NUMBER UINT32_MAX
#define REGISTRATIONS_MAX 16000000 /* in one host's life */

/* How a port's queue pairs get bound to QP counters. The numbers are the kernel's. */
enum qp_counter_mode { QP_COUNTER_NONE, QP_COUNTER_AUTO, QP_COUNTER_MANUAL };

/* Which files a port's counters/ has, and which attribute they are read from. */
enum pma_table { PMA_TABLE_NONE, PMA_TABLE_BASIC, PMA_TABLE_NO_IETF, PMA_TABLE_EXTENDED };

struct rdmasim_port {
	struct rdmasim_device *dev;
	struct hw_port *hw;
	uint32_t number;
	struct rdmasim_port_immutable fixed; /* as the driver gave them at registration */
	struct rdmasim_stats *stats; /* or NULL */
	enum pma_table pma_table;
	uint32_t umad; /* the N of its umadN, or NO_NUMBER */
	bool has_cm_counters;
	uint64_t cm_counters[CM_COUNTER_GROUPS][CM_MESSAGE_KINDS];

	/* The sum of its QP counters that are gone. NULL if the port cannot have QP counters. */
	struct rdmasim_stats *history;
	enum qp_counter_mode qp_counter_mode;
	uint32_t auto_mask;
	bool auto_optional; /* QP counters that auto mode makes take the optional counters too */
	struct map auto_counters; /* those that auto mode made, by what their QPs agree in */
	VEC(struct rdmasim_counter *) qp_counters;
	/* The sum of those, as of their last refresh. NULL unless the firmware refreshes them. */
	uint64_t *qp_counter_sums;
	struct id_table stale_counters; /* those that a refresh would change, by position */
	uint32_t first_failed, end_of_failed; /* the positions that the latest read has left out */
};

/* A mode that chmod gave to one of a device's files. */
struct file_mode {
	uint64_t file; /* the file's id in the tree */
	mode_t permissions;
};

struct rdmasim_device {
	struct rdmasim_host *host;
	struct adapter *adapter;
	struct rdmasim_device_ops ops; /* call these through core/operations.h */
	void *private;
	bool probed; /* the driver's probe() has been called, so its remove() is due */
	bool announced; /* observers have been told of its registration */

	uint32_t index;
	uint32_t serial; /* what open files know it by; see host_device_by_serial() */
	char name[DEVICE_NAME_SIZE];
	struct rdmasim_device_attr attr; /* as queried at registration, and as changed since */
	bool dim; /* dynamic interrupt moderation is on */
	uint64_t netns; /* NETNS_HOST, or the separate network namespace that it was moved to */
	uint32_t moves; /* how often it was moved; a move cuts off its open character devices */
	uint32_t uverbs; /* the N of its uverbsN, or NO_NUMBER */
	struct rdmasim_stats *stats; /* or NULL */

	struct resource_table resources[RESOURCE_KINDS];
	struct verbs_device *verbs; /* NULL until a program opens it */
	struct id_table qp_counters_by_id; /* of all its ports */
	VEC(struct file_mode) file_modes; /* in order of file */

	uint32_t port_count;
	struct rdmasim_port ports[];
};

/* The port with that number, or NULL. */
struct rdmasim_port *device_port(struct rdmasim_device *dev, uint32_t number);

/* As adapter_set_name(). It announces nothing; only registration and device_rename() call it. */
int device_set_name(struct rdmasim_device *dev, const char *name);
int device_rename(struct rdmasim_device *dev, const char *name);

/* Replaces each '/' in @name by '!', as the kernel does for the name of a directory. */
void device_name_to_file_name(char *name);

/* Returns 0, -EOPNOTSUPP, or an error of netns_make_separate(). */
int device_move_to_namespace(struct call *call, struct rdmasim_device *dev, uint64_t netns);
void device_set_dim(struct rdmasim_device *dev, bool on);

/* @text need not end in a NUL. May give -EWAIT. */
int device_set_node_desc(struct call *call, struct rdmasim_device *dev, const char *text,
			 size_t len);

/*
 * Replaces one member of struct rdmasim_device_attr, in the hardware and in the core's copy. The
 * device's sub-devices share its identity, and get the value too.
 */
void device_set_field(struct rdmasim_device *dev, size_t offset, const void *value, size_t size);

/* Remembers a chmod. Returns 0 or -ENOMEM. */
int device_set_file_mode(struct rdmasim_device *dev, uint64_t file, mode_t permissions);

/* Returns @mode with the permissions that a chmod gave to @file, if there was one. */
mode_t device_file_mode(const struct rdmasim_device *dev, uint64_t file, mode_t mode);

/* Whether the device is in the caller's network namespace. */
static inline bool device_visible(const struct rdmasim_device *dev, const struct call *call)
{
	if (!dev->host->exclusive || call->mode == CALL_INSPECT)
		return true;
	return netns_has_caller(&dev->host->world, dev->netns, &call->who);
}

/* Announces that something which the device shows has changed. */
static inline void device_changed(struct rdmasim_device *dev)
{
	world_emit(&dev->host->world, VALUES_CHANGED_OF(dev->adapter));
}

/* Whether the port takes management datagrams. */
static inline bool port_has_mad(const struct rdmasim_port *port)
{
	return protocol_is_infiniband(port->fixed.protocol) ||
		protocol_is_roce(port->fixed.protocol);
}

/* Whether the port takes subnet management datagrams. If it has planes, they take them. */
static inline bool port_has_smi(const struct rdmasim_port *port)
{
	return protocol_is_infiniband(port->fixed.protocol) && !port->fixed.no_smi &&
		!port->hw->planes;
}

/* The description of the port's netdev, or NULL if it has none. */
static inline const struct netdev_config *port_netdev(const struct rdmasim_port *port)
{
	return port->hw->netdev ? port->hw->netdev->config : NULL;
}

/* The port's netdev if the driver has told the RDMA core of it, and otherwise NULL. */
static inline const struct netdev *port_core_netdev(const struct rdmasim_port *port)
{
	const struct netdev *netdev = port->hw->netdev;

	return netdev && netdev_is_known_to_core(netdev) ? netdev : NULL;
}

#endif
