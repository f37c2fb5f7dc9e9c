/*
 * Devices and ports. A device lives from one plug of its adapter to the unplug; its index is never
 * used again. Ports count from 1, except that a switch has port 0 alone.
 */
#ifndef CORE_DEVICE_H
#define CORE_DEVICE_H

#include "core/host.h"
#include "core/resource.h"
#include "hardware/hardware.h"

#define NO_NUMBER UINT32_MAX
#define REGISTRATIONS_MAX 16000000 /* in one host's life */

enum counter_mode { COUNTER_MODE_NONE, COUNTER_MODE_AUTO, COUNTER_MODE_MANUAL };
enum pma_table { PMA_TABLE_NONE, PMA_TABLE_BASIC, PMA_TABLE_NO_IETF, PMA_TABLE_EXTENDED };

struct rdmasim_port {
	struct rdmasim_device *dev;
	const struct port_config *config;
	uint32_t number;
	struct rdmasim_port_immutable fixed;
	struct rdmasim_stats *stats, *history; /* either may be NULL */
	enum pma_table pma_table;
	uint32_t umad; /* its number, or NO_NUMBER */
	bool cm_groups;

	enum counter_mode counter_mode;
	uint32_t auto_mask;
	VEC(struct rdmasim_counter *) counters;

	struct port_hardware hardware;
};

/* A mode that chmod gave a file. The key is the view's. */
struct changed_mode {
	uint64_t key;
	mode_t mode;
};

struct rdmasim_device {
	struct rdmasim_host *host;
	struct adapter *adapter;
	const struct device_config *config;
	struct rdmasim_device_ops ops;
	void *private;

	uint32_t index;
	uint64_t name_hash;
	char name[DEVICE_NAME_SIZE];
	struct rdmasim_device_attr attr; /* as queried at registration, but for node_desc */
	bool dim;
	bool moved; /* to another network namespace, in exclusive mode */
	uint32_t uverbs; /* its number, or NO_NUMBER */
	struct rdmasim_stats *stats; /* may be NULL */

	struct resource_table resources[RESOURCE_KINDS];
	VEC(struct rdmasim_counter *) counters; /* of all ports, in order of id */
	VEC(struct changed_mode) modes;

	struct device_hardware hardware;
	uint32_t port_count;
	struct rdmasim_port ports[];
};

#define each_port(port, device)                           \
	for (struct rdmasim_port *port = (device)->ports; \
	     port < (device)->ports + (device)->port_count; port++)

/*
 * Probes and registers. After a failure nothing remains, and @err names the device and the errno,
 * at @place unless the cause has a place of its own.
 */
int device_plug(struct adapter *adapter, struct place place, struct rdmasim_error *err);

/* Takes its sub-devices along, and the software devices on its netdevs. */
void device_unplug(struct rdmasim_device *dev);

int device_rename(struct rdmasim_device *dev, const char *name);
int device_move_away(struct rdmasim_device *dev, bool same_namespace);
int device_add_sub(struct rdmasim_device *dev, unsigned int type, const char *name);
int device_delete_sub(struct rdmasim_device *dev);
int soft_link_add(struct rdmasim_host *host, const char *type, const char *name,
		  const char *netdev);
int device_delete_link(struct rdmasim_device *dev);

struct rdmasim_port *device_port(struct rdmasim_device *dev, uint32_t number); /* or NULL */
void device_set_name(struct rdmasim_device *dev, const char *name);
void device_fw_ver(struct rdmasim_device *dev, char text[RDMASIM_FW_VER_SIZE]);
int device_set_node_desc(struct rdmasim_device *dev, const char *text, size_t len);

static inline bool device_visible(const struct rdmasim_device *dev, struct caller caller)
{
	return !dev->host->exclusive || (!dev->moved && !caller.compat);
}

/* Asks the driver afresh. May give -EWAIT. */
int port_query(struct rdmasim_port *port, struct rdmasim_port_attr *attr);
enum rdmasim_link_layer port_link_layer(struct rdmasim_port *port);
int port_query_gid(struct rdmasim_port *port, uint32_t index, struct rdmasim_gid *gid);
int port_query_pkey(struct rdmasim_port *port, uint32_t index, uint16_t *pkey);

/* An enum rdmasim_mad_result, -ENOSYS or -EWAIT. */
int port_process_mad(struct rdmasim_port *port, const uint8_t *in, uint8_t *out);

static inline bool port_has_mad(const struct rdmasim_port *port)
{
	return protocol_is_infiniband(port->fixed.protocol) ||
		protocol_is_roce(port->fixed.protocol);
}

static inline bool port_has_smi(const struct rdmasim_port *port)
{
	return protocol_is_infiniband(port->fixed.protocol) && !port->fixed.no_smi;
}

static inline const struct netdev_config *port_netdev(const struct rdmasim_port *port)
{
	return port->config->netdev.name[0] ? &port->config->netdev : NULL;
}

#endif
