/*
 * The description of a host: what its host file says, checked, with every default filled in. It
 * never changes once a host has adopted it, so each plug starts from the same hardware.
 */
#ifndef MODEL_CONFIG_H
#define MODEL_CONFIG_H

#include <rdmasim/driver.h>
#include <sys/types.h>

#include "base/arena.h"
#include "base/parse.h"
#include "model/ethtool.h"
#include "model/kernel_config.h"
#include "model/netdev_config.h"
#include "model/numa.h"
#include "model/pci_config.h"
#include "model/traffic_config.h"
#include "model/verbs_config.h"

#define DEVICE_NAME_SIZE 64

#define DEVICES_MAX 4096
#define PORTS_MAX 1023 /* on one device */
#define HOST_PORTS_MAX 16384
#define TABLE_SIZE_MAX 32768 /* GIDs or P_Keys on one port */
#define COUNTERS_MAX 4096 /* in one set */
#define FILE_RULES_MAX 8192 /* on one device */
#define NODE_NAME_MAX 253 /* as long as a name in the DNS, or in Kubernetes */
#define FILE_SIZE_MAX 65536
#define LABEL_LENGTH_MAX 1024 /* of hca_type, hw_rev and board_id */
#define COUNTERS_EXT_FILES 8
#define LIFESPAN_MAX_MS 10000

enum module {
	MODULE_UMAD = BIT(0),
	MODULE_UVERBS = BIT(1),
	MODULE_CM = BIT(2),
	MODULE_RDMA_CM = BIT(3),
	ALL_MODULES = BIT(4) - 1,
};

struct gid_slot {
	uint32_t index;
	struct rdmasim_gid gid;
};

/* The value at which a counter starts, and where the host file gives it. */
struct counter_value {
	uint64_t value;
	struct place place;
};

struct counters_config {
	struct rdmasim_stat_desc *descs;
	struct counter_value *values;
	uint32_t count, lifespan_ms;
};

/* An entry of `moves:`. Each @event on the port adds 1 to the counter at @path. */
struct move_config {
	uint32_t event;
	const char *path;
	struct place place;
};

enum file_effect {
	FILE_TEXT,
	FILE_ERROR,
	FILE_ABSENT,
	FILE_DIRECTORY,
	FILE_NO_NEWLINE,
	FILE_DELAY
};

/* Overrides what the files that match @pattern show. */
struct file_rule {
	const char *pattern; /* a path below the device's directory; it may hold '*' */
	enum file_effect effect;
	int error; /* for FILE_ERROR: a negative errno */
	const char *data; /* for FILE_TEXT */
	size_t len;
	uint64_t delay; /* for FILE_DELAY, which only actions give: real nanoseconds, or NEVER */
	mode_t mode; /* 0 keeps the file's mode; an added file then has 0444 */
	bool is_limited; /* an action gave it with `after=` or `times=` */
	bool starts_later; /* with an `after=` that is not 0 */
	struct place place; /* in the host file, if the rule is from there */
	struct place
		written_at; /* also for a path that the model has; such a rule counts its hits */
};

/* A width and a speed, as the kernel's codes. Each code is one bit, so each can also be a set. */
struct lanes {
	uint32_t width, speed;
};

/* A port's counters_ext/. Bit n of each set, and starts[n], are about the n-th of its files. */
struct counters_ext_config {
	uint8_t present, has_start;
	uint64_t starts[COUNTERS_EXT_FILES];
};

struct port_config {
	struct rdmasim_port_immutable fixed;
	struct rdmasim_port_attr attr;
	struct lanes supported; /* sets; an empty set puts no limit */
	struct lanes
		down_rate; /* what the port shows without a link; zeros leave it to the driver */
	uint32_t down_phys_state; /* without a link; 0 for what is usual for the protocol */
	/* Which of @attr the host file itself gives, as opposed to a model or a default. */
	bool gives_rate, gives_lid, gives_sm_lid;
	struct netdev_config netdev;
	struct ethtool_config ethtool;
	struct traffic traffic;
	struct counters_config counters;
	uint64_t pma[RDMASIM_PMA_COUNTERS];
	struct counters_ext_config counters_ext;
	struct gid_slot *gids; /* in order of index */
	uint16_t *pkeys;
	struct move_config *moves;
	uint32_t gid_count, pkey_count, move_count;
};

/* What the virtual functions of a device do not simply copy from it. */
struct vfs_config {
	const char *name_pattern; /* holds %d */
	uint64_t firmware;
	uint64_t first_guid;
	uint32_t uplink; /* the position of the port that they take after */
};

struct device_config {
	char name[DEVICE_NAME_SIZE];
	struct place place;
	const struct rdmasim_driver *driver;
	const char *model; /* or NULL */
	const char *link_type; /* "rxe" or "siw" for a software device; otherwise NULL */
	uint64_t firmware; /* bit n is set if the driver's capability n is on */
	uint32_t function; /* the number of its PCI function */
	bool no_rdma; /* it has netdevs only */
	bool mac_from_guid; /* its derived MAC addresses follow from its GUID */
	uint32_t bond; /* for a leg of a bond, the position of the bond's device, plus 1 */
	struct vfs_config vfs;
	struct rdmasim_device_attr attr;
	const struct verbs_config *verbs; /* NULL if it gives no limit */
	struct counters_config counters;
	struct port_config *ports;
	struct file_rule *files;
	uint32_t port_count, file_count;
	/* Or NULL. It has a name and a place, and may have a node_desc, files, and ports' pma. */
	struct device_config *smi_device;
};

struct host_config {
	struct arena arena; /* holds all that the members below point to */
	const char *node; /* the name of the node; NULL or empty if it has none */
	uint32_t hz, modules;
	bool exclusive;
	struct kernel_config kernel;
	struct numa_config numa;
	struct device_config *devices;
	struct pci_config *functions;
	uint32_t device_count, function_count;
	uint32_t first_ifindex; /* of the netdevs; 0 if there is none */
	uint32_t next_ifindex; /* no described netdev has this index, or a higher one */
};

static inline void host_config_free(struct host_config *config)
{
	arena_free(&config->arena);
	free(config);
}
DEFINE_AUTO(host_config_free, struct host_config)

/* A card's MAC address has the first three and the last three bytes of its GUID. */
static inline uint64_t mac_of_guid(uint64_t guid)
{
	const uint64_t multicast = UINT64_C(1) << 40;

	return (guid >> 40 << 24 | (guid & 0xffffff)) & ~multicast;
}

static inline bool protocol_is_infiniband(uint32_t protocol)
{
	return protocol == RDMASIM_PROTOCOL_IB || protocol == RDMASIM_PROTOCOL_OPA;
}

static inline bool protocol_is_roce(uint32_t protocol)
{
	return protocol == RDMASIM_PROTOCOL_ROCE || protocol == RDMASIM_PROTOCOL_ROCE_V2;
}

static inline bool protocol_is_ethernet(uint32_t protocol)
{
	return !protocol_is_infiniband(protocol) && protocol != RDMASIM_PROTOCOL_UNKNOWN;
}

#endif
