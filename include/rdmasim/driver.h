/*
 * Drivers: a kind of adapter, written as it would be for the kernel's RDMA core.
 *
 * A host file describes hardware: identities, ports, link states, tables. When a device is plugged,
 * its driver's probe() installs operations and declares the hardware's counters. The core then
 * registers the device and calls those operations for every view of it. Actions, traffic and faults
 * act on the hardware and around the operations, so a driver gets them for free.
 *
 * Everything is called from the one thread that owns the host, and must not block. Results are 0
 * or a negative errno unless stated.
 *
 * Structs that the library hands out only ever gain members, so a setter takes your sizeof() of
 * one, and leaves the members past that size as they are. Structs that you give in arrays never
 * change: rdmasim_stat_desc, _device_file, _port_file, _port_group, _usage and _capability. In
 * rdmasim_device_ops and rdmasim_pma_profile, a `size` of 0 stands for that of the first release.
 */
#ifndef RDMASIM_DRIVER_H
#define RDMASIM_DRIVER_H

#include <rdmasim/rdmasim.h>
#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Define RDMASIM_WARN_DEPRECATED to be warned of each function that has a replacement. */
#ifdef RDMASIM_WARN_DEPRECATED
#define RDMASIM_DEPRECATED(replacement) __attribute__((deprecated("use " replacement)))
#else
#define RDMASIM_DEPRECATED(replacement)
#endif

struct rdmasim_device;
struct rdmasim_port;
struct rdmasim_stats; /* a stats set: the core's copy of some hardware counters */
struct rdmasim_counter; /* a QP counter: a stats set that queue pairs are bound to */
struct rdmasim_qp;

#define RDMASIM_NODE_DESC_SIZE 64
#define RDMASIM_FW_VER_SIZE 64
#define RDMASIM_MAD_SIZE 256
#define RDMASIM_PAGE_SIZE 4096

/* Attributes. Numeric codes are the kernel's. */

enum rdmasim_node_type {
	RDMASIM_NODE_CA = 1,
	RDMASIM_NODE_SWITCH,
	RDMASIM_NODE_ROUTER,
	RDMASIM_NODE_RNIC
};

enum rdmasim_protocol {
	RDMASIM_PROTOCOL_IB,
	RDMASIM_PROTOCOL_OPA,
	RDMASIM_PROTOCOL_ROCE, /* versions 1 and 2 */
	RDMASIM_PROTOCOL_ROCE_V2,
	RDMASIM_PROTOCOL_IWARP,
	RDMASIM_PROTOCOL_RAW_ETHERNET,
	RDMASIM_PROTOCOL_UNKNOWN,
};

enum rdmasim_link_layer { RDMASIM_LINK_UNKNOWN, RDMASIM_LINK_INFINIBAND, RDMASIM_LINK_ETHERNET };

enum rdmasim_port_state {
	RDMASIM_PORT_DOWN = 1,
	RDMASIM_PORT_INIT,
	RDMASIM_PORT_ARMED,
	RDMASIM_PORT_ACTIVE
};

enum rdmasim_phys_state {
	RDMASIM_PHYS_POLLING = 2,
	RDMASIM_PHYS_DISABLED,
	RDMASIM_PHYS_LINK_UP = 5
};

/* The `features` of a host file. A driver may add its own in query_device(). */
enum rdmasim_feature {
	RDMASIM_FEATURE_UVERBS = 1 << 0, /* has a uverbs device */
	RDMASIM_FEATURE_MODIFY_DEVICE = 1 << 1,
	RDMASIM_FEATURE_MODIFY_HW_STAT = 1 << 2,
	RDMASIM_FEATURE_QP_COUNTERS = 1 << 3,
	RDMASIM_FEATURE_NETNS = 1 << 4, /* can move to another network namespace */
	RDMASIM_FEATURE_DIM = 1 << 5, /* adaptive moderation starts on */
	RDMASIM_FEATURE_MAC_GUID = 1 << 6, /* the node GUID comes from the MAC address */
	RDMASIM_FEATURE_PARENT_FILE = 1 << 7, /* the file `parent` names the netdev */
	RDMASIM_FEATURE_ROUND_CQ = 1 << 8, /* a CQ's size is one less than a power of two */
	RDMASIM_FEATURE_ODP = 1 << 9, /* on-demand-paging memory regions */
	RDMASIM_FEATURE_DRIVER_QPS = 1 << 10, /* driver-private queue pairs */
	RDMASIM_FEATURE_PREFIX_GIDS = 1 << 11, /* unused InfiniBand GIDs have the subnet prefix */
	RDMASIM_FEATURE_SHARED_GUID = 1 << 12, /* the first port's GUID is the node's */
};

enum rdmasim_pma_kind {
	RDMASIM_PMA_NONE,
	RDMASIM_PMA_BASIC,
	RDMASIM_PMA_NO_IETF,
	RDMASIM_PMA_EXTENDED,
	RDMASIM_PMA_OPA, /* extended; data in 8-byte flits, and no unicast counts */
};

struct rdmasim_device_attr {
	uint64_t node_guid, sys_image_guid, cap_flags;
	uint32_t node_type, vendor_id, device_id;
	uint32_t features; /* enum rdmasim_feature */
	uint32_t pma; /* enum rdmasim_pma_kind */
	uint32_t driver_id, uverbs_abi;
	char node_desc[RDMASIM_NODE_DESC_SIZE]; /* no NUL when full */
	const char *fw_ver, *hca_type, *hw_rev, *board_id; /* NULL if not given */
};

struct rdmasim_port_attr {
	uint32_t state, phys_state, width, speed;
	uint32_t lid, lmc, sm_lid, sm_sl, cap_mask, cap_mask2;
	uint64_t subnet_prefix;
};

struct rdmasim_port_immutable {
	uint32_t protocol; /* enum rdmasim_protocol */
	uint32_t gid_table_size, pkey_table_size;
	bool no_smi; /* an InfiniBand port that takes no subnet management datagrams */
};

struct rdmasim_gid {
	uint8_t raw[16]; /* all zero: an empty slot */
	bool roce_v2;
	char netdev[16]; /* if empty, on Ethernet: the port's netdev */
};

/* Counters. */

#define RDMASIM_STAT_OPTIONAL 0x1U /* has no file, can be switched, and must come last */
#define RDMASIM_STAT_32BIT 0x2U /* wraps at 2^32 */
#define RDMASIM_STAT_PORT_ONLY 0x4U /* never counted in a QP counter */
/*
 * For one of the first 64 optional counters: a QP counter can take it, as in Linux 6.15. It then
 * counts the QPs that were bound while it was enabled on the port.
 */
#define RDMASIM_STAT_BINDABLE 0x8U

struct rdmasim_stat_desc {
	const char *name;
	unsigned int flags;
};

/* In the order of their CounterSelect bits. */
enum rdmasim_pma_counter {
	RDMASIM_PMA_SYMBOL_ERROR,
	RDMASIM_PMA_LINK_ERROR_RECOVERY,
	RDMASIM_PMA_LINK_DOWNED,
	RDMASIM_PMA_RCV_ERRORS,
	RDMASIM_PMA_RCV_REMOTE_PHYSICAL_ERRORS,
	RDMASIM_PMA_RCV_SWITCH_RELAY_ERRORS,
	RDMASIM_PMA_XMIT_DISCARDS,
	RDMASIM_PMA_XMIT_CONSTRAINT_ERRORS,
	RDMASIM_PMA_RCV_CONSTRAINT_ERRORS,
	RDMASIM_PMA_LOCAL_LINK_INTEGRITY_ERRORS,
	RDMASIM_PMA_EXCESSIVE_BUFFER_OVERRUN_ERRORS,
	RDMASIM_PMA_VL15_DROPPED,
	RDMASIM_PMA_XMIT_DATA,
	RDMASIM_PMA_RCV_DATA,
	RDMASIM_PMA_XMIT_PACKETS,
	RDMASIM_PMA_RCV_PACKETS,
	RDMASIM_PMA_XMIT_WAIT,
	RDMASIM_PMA_UNICAST_XMIT_PACKETS,
	RDMASIM_PMA_UNICAST_RCV_PACKETS,
	RDMASIM_PMA_MULTICAST_XMIT_PACKETS,
	RDMASIM_PMA_MULTICAST_RCV_PACKETS,
	RDMASIM_PMA_COUNTERS
};

/* RoCE packets that look alike to a steering rule. */
struct rdmasim_packets {
	uint64_t count, bytes;
	bool transmit, ce;
	uint8_t ip_version; /* 4, 6, or 0 for none */
	uint8_t opcode;
};

#define RDMASIM_OPCODE_CNP 0x81

#define RDMASIM_SUB_DEVICE_SMI 1 /* the only type of sub-device */

/* Extra files. show() fills a page and returns the length; store() gets a NUL-terminated value. */

struct rdmasim_device_file {
	const char *name; /* NULL ends a table */
	int (*show)(struct rdmasim_device *dev, char *page);
	int (*store)(struct rdmasim_device *dev, const char *value, size_t len); /* optional */
	bool (*is_visible)(struct rdmasim_device *dev); /* optional */
};

struct rdmasim_port_file {
	const char *name; /* NULL ends a table */
	int (*show)(struct rdmasim_port *port, char *page);
	int (*store)(struct rdmasim_port *port, const char *value, size_t len); /* optional */
};

struct rdmasim_port_group {
	const char *name; /* of a directory in every port; NULL ends a table of at most 32 */
	const struct rdmasim_port_file *files;
};

/* Operations. A driver leaves out those that it does not support. */

enum rdmasim_mad_result { RDMASIM_MAD_FAILURE, RDMASIM_MAD_IGNORED, RDMASIM_MAD_REPLY };

enum rdmasim_resource_kind {
	RDMASIM_RES_PD,
	RDMASIM_RES_CQ,
	RDMASIM_RES_QP,
	RDMASIM_RES_CM_ID,
	RDMASIM_RES_MR,
	RDMASIM_RES_CTX,
	RDMASIM_RES_SRQ
};

/* A line of `status`: how many of some object the driver holds in the hardware. */
struct rdmasim_usage {
	const char *name;
	uint64_t count;
};

struct rdmasim_device_ops {
	size_t size; /* Your sizeof(). Members are only appended; those past size count as NULL. */

	/* Required. */
	int (*query_device)(struct rdmasim_device *dev, struct rdmasim_device_attr *attr);
	int (*query_port)(struct rdmasim_port *port, struct rdmasim_port_attr *attr);
	int (*get_port_immutable)(struct rdmasim_port *port, struct rdmasim_port_immutable *fixed);

	int (*query_gid)(struct rdmasim_port *port, uint32_t index, struct rdmasim_gid *gid);
	int (*query_pkey)(struct rdmasim_port *port, uint32_t index, uint16_t *pkey);
	/* If absent: InfiniBand for node types 1 to 3, else Ethernet. */
	enum rdmasim_link_layer (*get_link_layer)(struct rdmasim_port *port);
	void (*get_dev_fw_str)(struct rdmasim_device *dev, char text[RDMASIM_FW_VER_SIZE]);
	int (*modify_device)(struct rdmasim_device *dev, const char desc[RDMASIM_NODE_DESC_SIZE]);
	/* Gives the port its counters/ directory. @out starts as zeros. */
	enum rdmasim_mad_result (*process_mad)(struct rdmasim_port *port, const uint8_t *in,
					       uint8_t *out);

	/*
	 * Leave an allocator out where there are no counters. An allocator that returns NULL fails
	 * the registration with ENOMEM. The port allocator is called twice for each port.
	 */
	struct rdmasim_stats *(*alloc_hw_device_stats)(struct rdmasim_device *dev);
	struct rdmasim_stats *(*alloc_hw_port_stats)(struct rdmasim_port *port);
	/*
	 * Required with either allocator. @port is 0 for the device's set. @index is the counter
	 * that is wanted, or the number of counters if all are wanted. Return the number of
	 * counters if all were refreshed, which starts a lifespan; a smaller number if only some
	 * were; or an errno.
	 */
	int (*get_hw_stats)(struct rdmasim_device *dev, struct rdmasim_stats *stats, uint32_t port,
			    int index);
	/* Called only for an optional counter that is not already as wanted. */
	int (*modify_hw_stat)(struct rdmasim_port *port, unsigned int index, bool enable);

	/* A QP counter's set has the port's counters. Its first bind must give it an id. */
	struct rdmasim_stats *(*counter_alloc_stats)(struct rdmasim_counter *counter);
	void (*counter_dealloc)(struct rdmasim_counter *counter);
	int (*counter_bind_qp)(struct rdmasim_counter *counter, struct rdmasim_qp *qp);
	int (*counter_unbind_qp)(struct rdmasim_counter *counter, struct rdmasim_qp *qp);
	int (*counter_update_stats)(struct rdmasim_counter *counter, struct rdmasim_stats *stats);

	const struct rdmasim_device_file *device_group;
	const struct rdmasim_port_group *port_groups;

	/* Its presence lets the device move to another network namespace. */
	void (*disassociate_ucontext)(struct rdmasim_device *dev);
	/* Returns how many ports a new sub-device of @type has; the core then plugs it. */
	int (*add_sub_dev)(struct rdmasim_device *dev, unsigned int type);
	void (*del_sub_dev)(struct rdmasim_device *dev);
	/* Fills a page with an object's firmware context and returns the length. */
	int (*fill_res_raw)(struct rdmasim_device *dev, enum rdmasim_resource_kind kind,
			    uint32_t id, uint8_t *page);

	/* The simulated hardware calls the rest. Here it says that packets pass the port. */
	void (*steer)(struct rdmasim_port *port, const struct rdmasim_packets *packets);
	/* An action changed a PMA counter by @delta, modulo 2^64. */
	void (*pma_changed)(struct rdmasim_port *port, enum rdmasim_pma_counter which,
			    uint64_t delta);
	/* Fills at most @room lines and returns how many. */
	size_t (*get_usage)(struct rdmasim_device *dev, struct rdmasim_usage *usage, size_t room);
	/* A port that was DOWN has got a link. */
	void (*link_came_up)(struct rdmasim_port *port);
};

/* A key of `firmware:` in host files. */
struct rdmasim_capability {
	const char *name; /* NULL ends a table of at most 64 */
	bool on; /* unless the host file says otherwise */
	const char *name_pattern; /* optional: replaces the driver's while this is on */
};

struct rdmasim_driver {
	size_t size; /* Your sizeof(), as above. */
	const char *name; /* what `driver:` says in a host file */
	const char *name_pattern; /* for devices, such as "mlx5_%d" */
	const struct rdmasim_capability *firmware; /* optional */
	size_t private_size; /* of the zeroed memory behind rdmasim_device_private() */
	int (*probe)(struct rdmasim_device *dev, struct rdmasim_error *err); /* required */
	/*
	 * Optional. Follows every probe(), a failed one too. The action `reset` probes the new
	 * devices before it removes the ones that they replace.
	 */
	void (*remove)(struct rdmasim_device *dev);
	/* Optional: the rate and the P_Key of a port for which the host file gives none. */
	const char *default_rate; /* such as "100 Gb/sec (4X EDR)" */
	uint16_t default_pkey;
};

/*
 * Call it before the host is loaded. Copies the struct; what it points to must outlive the host.
 * Returns 0, -EEXIST (name taken) or -EINVAL (a required member is NULL).
 */
RDMASIM_API int rdmasim_host_add_driver(struct rdmasim_host *host,
					const struct rdmasim_driver *driver,
					struct rdmasim_error *err);

/* For probe(). */

/* Installs the operations that @ops has and the device does not have yet. */
RDMASIM_API void rdmasim_device_set_ops(struct rdmasim_device *dev,
					const struct rdmasim_device_ops *ops);

/* The operations from query_device to get_dev_fw_str, answered from the hardware as it is. */
RDMASIM_API const struct rdmasim_device_ops *rdmasim_hardware_ops(void);

/*
 * Declares the hardware's counters on a port, or on the device for port 0, once. They start at the
 * host file's values, and the actions `set` and `add` reach them. @descs must last until remove().
 */
RDMASIM_API int rdmasim_define_counters(struct rdmasim_device *dev, uint32_t port,
					const struct rdmasim_stat_desc *descs, size_t count);

/* Declares exactly the counters that the host file lists. Returns how many there are. */
RDMASIM_API int rdmasim_define_listed_counters(struct rdmasim_device *dev, uint32_t port);

/*
 * Each makes every @event on the port add 1 to a counter. Events are named as under `moves:` in a
 * host file. @owner is the number of the port that has the counter, or 0 for the device. The PMA's
 * data and packet counters follow traffic without this.
 */
RDMASIM_API int rdmasim_hw_counter_follow(struct rdmasim_port *port, const char *event,
					  uint32_t owner, size_t index);
RDMASIM_API int rdmasim_pma_follow(struct rdmasim_port *port, const char *event,
				   enum rdmasim_pma_counter which);

/* The device and its hardware. */

RDMASIM_API void *rdmasim_device_private(struct rdmasim_device *dev);
RDMASIM_API bool rdmasim_device_firmware(const struct rdmasim_device *dev, const char *capability);
RDMASIM_API bool rdmasim_device_is_sub(const struct rdmasim_device *dev);
RDMASIM_API uint32_t rdmasim_device_port_count(const struct rdmasim_device *dev);
/* By position, from 0; NULL past the last. */
RDMASIM_API struct rdmasim_port *rdmasim_device_port(struct rdmasim_device *dev, uint32_t position);
RDMASIM_API struct rdmasim_device *rdmasim_port_device(struct rdmasim_port *port);
RDMASIM_API uint32_t rdmasim_port_number(const struct rdmasim_port *port); /* 0 on a switch */
RDMASIM_API const char *rdmasim_port_netdev(const struct rdmasim_port *port); /* or NULL */

/*
 * The hardware's attributes. To change them, copy the struct, change the copy, and give it to the
 * setter with its sizeof(). Strings are not copied, so they must last until remove().
 */
RDMASIM_API const struct rdmasim_device_attr *
rdmasim_device_get_attr(const struct rdmasim_device *dev);
RDMASIM_API const struct rdmasim_port_attr *rdmasim_port_get_attr(const struct rdmasim_port *port);
RDMASIM_API const struct rdmasim_port_immutable *
rdmasim_port_get_fixed(const struct rdmasim_port *port);

/* The core calls query_device() only at registration, so most of these matter only in probe(). */
RDMASIM_API void rdmasim_device_set_attr(struct rdmasim_device *dev,
					 const struct rdmasim_device_attr *attr, size_t size);

/*
 * Works at any time, as the actions `set` and `link` do: the traffic so far is counted first, a
 * link that goes up or down is an event, and every view follows.
 */
RDMASIM_API void rdmasim_port_set_attr(struct rdmasim_port *port,
				       const struct rdmasim_port_attr *attr, size_t size);

/* Only for probe(). Later it gives -EBUSY. */
RDMASIM_API int rdmasim_port_set_fixed(struct rdmasim_port *port,
				       const struct rdmasim_port_immutable *fixed, size_t size);

/*
 * Only for probe(), too. The first gives the width and speed that the ready-made query_port()
 * reports while the link is down; without it, the port keeps its rate. The second gives the LID
 * that an InfiniBand port shows until it is first ARMED or ACTIVE; its SM LID is 0 until then.
 * Neither replaces what the host file itself says of the port.
 */
RDMASIM_API int rdmasim_port_set_down_rate(struct rdmasim_port *port, uint32_t width,
					   uint32_t speed);
RDMASIM_API int rdmasim_port_set_unassigned_lid(struct rdmasim_port *port, uint32_t lid);

/*
 * Hardware counters. @port is a port's number, or 0 for the device, and @index is a position among
 * the counters declared there. For a counter that does not exist, the name is NULL, the value is 0,
 * and a change gives -EINVAL.
 */
RDMASIM_API size_t rdmasim_hw_counter_count(struct rdmasim_device *dev, uint32_t port);
RDMASIM_API const char *rdmasim_hw_counter_name(struct rdmasim_device *dev, uint32_t port,
						size_t index);
/* Returns the index, or -ENOENT. */
RDMASIM_API int rdmasim_hw_counter_find(struct rdmasim_device *dev, uint32_t port,
					const char *name);
RDMASIM_API uint64_t rdmasim_hw_counter_get(struct rdmasim_device *dev, uint32_t port,
					    size_t index);
RDMASIM_API int rdmasim_hw_counter_set(struct rdmasim_device *dev, uint32_t port, size_t index,
				       uint64_t value);
RDMASIM_API int rdmasim_hw_counter_add(struct rdmasim_device *dev, uint32_t port, size_t index,
				       uint64_t delta);

/* The counters of the port's PMA, which counters/ shows. */
RDMASIM_API uint64_t rdmasim_pma_get(struct rdmasim_port *port, enum rdmasim_pma_counter which);
RDMASIM_API int rdmasim_pma_set(struct rdmasim_port *port, enum rdmasim_pma_counter which,
				uint64_t value);

/* Stats sets. */

/*
 * A set for the first @count declared counters of a port (0: the device), or for all if there are
 * fewer, with the host file's lifespan and the optional counters disabled. NULL if there are none.
 */
RDMASIM_API struct rdmasim_stats *rdmasim_stats_new(struct rdmasim_device *dev, uint32_t port,
						    size_t count);
RDMASIM_API size_t rdmasim_stats_count(const struct rdmasim_stats *stats);
RDMASIM_API bool rdmasim_stats_enabled(const struct rdmasim_stats *stats, size_t index);

/* For get_hw_stats(): gives one counter of the set a value. */
RDMASIM_API int rdmasim_stats_set(struct rdmasim_stats *stats, size_t index, uint64_t value);

/*
 * For get_hw_stats(): copies the hardware counters of a port (0: the device), from index @first up
 * to @end, into the set. Each value is cut to its counter's width.
 */
RDMASIM_API void rdmasim_stats_fetch(struct rdmasim_stats *stats, struct rdmasim_device *dev,
				     uint32_t port, size_t first, size_t end);

/* Ready-made operations for hardware that has nothing special to say. */
RDMASIM_API struct rdmasim_stats *rdmasim_alloc_device_stats(struct rdmasim_device *dev);
RDMASIM_API struct rdmasim_stats *rdmasim_alloc_port_stats(struct rdmasim_port *port);
RDMASIM_API int rdmasim_get_all_stats(struct rdmasim_device *dev, struct rdmasim_stats *stats,
				      uint32_t port, int index);
RDMASIM_API int rdmasim_set_node_desc(struct rdmasim_device *dev,
				      const char desc[RDMASIM_NODE_DESC_SIZE]);
RDMASIM_API int rdmasim_load_qp_counter(struct rdmasim_counter *counter,
					struct rdmasim_stats *stats);

/* Queue pairs and their counters. */

RDMASIM_API struct rdmasim_port *rdmasim_counter_port(struct rdmasim_counter *counter);
RDMASIM_API uint32_t rdmasim_counter_id(const struct rdmasim_counter *counter); /* 0 at first */
RDMASIM_API void rdmasim_counter_set_id(struct rdmasim_counter *counter, uint32_t id);
RDMASIM_API bool rdmasim_qp_in_reset(const struct rdmasim_qp *qp);

/* Management datagrams. */

struct rdmasim_pma_profile {
	size_t size; /* Your sizeof(), as above. */
	uint16_t cap_mask; /* of ClassPortInfo: 0x200 extended, 0x400 the same without IETF */
	uint32_t zero_basic, zero_extended; /* bit n: counter n reads 0 in that attribute */
	/* Optional: the port whose counters answer for @port. */
	struct rdmasim_port *(*source)(struct rdmasim_port *port);
	/* A Get is for the port that it arrives at; its select fields are not read or echoed. */
	bool ignores_select;
};

/*
 * Firmware: answers performance management from the PMA counters, and subnet management Gets from
 * the hardware's attributes. A NULL @profile follows the device's `pma` kind.
 */
RDMASIM_API enum rdmasim_mad_result rdmasim_answer_mad(struct rdmasim_port *port,
						       const struct rdmasim_pma_profile *profile,
						       const uint8_t *in, uint8_t *out);

/*
 * Deprecated. These hand out or take pointers into the hardware, which stay valid until remove().
 * The host does not learn of a write through one at once, so plain files may be rewritten late. A
 * link that is changed that way still keeps its traffic and counts its event. On the real clock,
 * call rdmasim_port_hardware() again for each write, so that the host knows when it came.
 */

RDMASIM_DEPRECATED("rdmasim_device_get_attr() and rdmasim_device_set_attr()")
RDMASIM_API struct rdmasim_device_attr *rdmasim_device_hardware(struct rdmasim_device *dev);

RDMASIM_DEPRECATED("rdmasim_port_get_attr() and rdmasim_port_set_attr()")
RDMASIM_API struct rdmasim_port_attr *rdmasim_port_hardware(struct rdmasim_port *port);

RDMASIM_DEPRECATED("rdmasim_port_get_fixed() and rdmasim_port_set_fixed()")
RDMASIM_API struct rdmasim_port_immutable *rdmasim_port_fixed(struct rdmasim_port *port);

RDMASIM_DEPRECATED("rdmasim_hw_counter_get() and rdmasim_hw_counter_set()")
RDMASIM_API uint64_t *rdmasim_counter_values(struct rdmasim_device *dev, uint32_t port);

RDMASIM_DEPRECATED("rdmasim_hw_counter_find()")
RDMASIM_API uint64_t *rdmasim_counter_named(struct rdmasim_device *dev, uint32_t port,
					    const char *name); /* or NULL */

RDMASIM_DEPRECATED("rdmasim_pma_get() and rdmasim_pma_set()")
RDMASIM_API uint64_t *rdmasim_port_pma(struct rdmasim_port *port);

RDMASIM_DEPRECATED("rdmasim_hw_counter_follow() or rdmasim_pma_follow()")
RDMASIM_API int rdmasim_port_add_move(struct rdmasim_port *port, const char *event,
				      uint64_t *counter);

RDMASIM_DEPRECATED("rdmasim_stats_set()")
RDMASIM_API uint64_t *rdmasim_stats_values(struct rdmasim_stats *stats);

RDMASIM_DEPRECATED("rdmasim_stats_fetch()")
RDMASIM_API void rdmasim_stats_load(struct rdmasim_stats *stats, const uint64_t *hardware,
				    size_t first, size_t end);

#ifdef __cplusplus
}
#endif

#endif
