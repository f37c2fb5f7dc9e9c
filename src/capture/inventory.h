/*
 * The inventory lists what has been found in a snapshot: the devices, their ports and counters, and
 * the kernel's settings. Simple values, such as a port's LID, stay in the snapshot until they are
 * written out. A failure of any function here is remembered in the snapshot.
 */
#ifndef CAPTURE_INVENTORY_H
#define CAPTURE_INVENTORY_H

#include "capture/capture.h"
#include "capture/catalog.h"
#include "capture/item.h"
#include "model/link_modes.h"

/* In switchdev mode, this starts the name of each counter of a representor's port. */
#define REPRESENTOR_COUNTER_PREFIX "vport_"

#define NO_CHARDEV UINT32_MAX

struct found_counter {
	const char *name;
	uint64_t value;
	bool optional;
};

/* The hardware counters of one device or of one port. */
struct found_counters {
	struct item *dir; /* hw_counters, or NULL */
	VEC(struct found_counter) list;
	bool from_netlink; /* so the list is in the driver's order, and has the optional counters */
};

/* What rtnetlink and ethtool say about a netdev. It is all zero for a copy. */
struct found_interface {
	VEC(const char *) addresses; /* public, such as 192.0.2.1/24 */
	bool has_ethtool, global_pause;
	bool has_link_modes; /* ethtool has named at least one */
	uint32_t link_modes[LINK_MODE_WORDS]; /* the supported ones */
	const char *driver, *version, *firmware; /* each may be NULL */
	struct found_counters counters;
};

struct found_leg {
	const char *name; /* the public name of its netdev */
	struct item *dir, *function;
	struct found_interface interface;
};

/* A PCI function that is no adapter. */
struct found_function {
	struct item *dir;
	uint32_t secondary_bus; /* 0 unless it is a bridge */
};

struct found_port {
	struct item *dir; /* NULL for a gap in the ports' numbers */
	uint32_t number;
	uint32_t protocol; /* enum rdmasim_protocol */
	struct found_counters counters;
	bool has_umad, has_issm;
	const char *netdev; /* its public name, or NULL */
	struct item *netdev_dir; /* or NULL */
	struct found_interface interface;

	/* What netlink says about the port. It is all zero unless netlink has answered. */
	struct {
		bool answered;
		uint32_t cap_mask2;
		uint64_t subnet_prefix;
		const char *netdev;
	} netlink;
};

/* What a path below a device must give in a replay. */
struct wanted_file {
	const struct item *item; /* NULL if the path must not exist */
	mode_t mode; /* 0 if the simulation gives the right mode anyway */
	bool only_lacks_newline; /* apart from that, the simulated content is right */
};

/* An entry of the device's `files`. */
struct found_rule {
	const char *pattern;
	struct wanted_file wanted;
};

struct found_device {
	const char *source_name;
	const char *name; /* in the result, where it may be anonymized */
	struct item *dir;
	struct item *pci_function; /* or NULL */
	const char *pci_address; /* or NULL */
	uint32_t node_type;
	struct found_port *ports;
	uint32_t port_count;
	struct found_counters counters;
	bool has_uverbs;
	uint32_t uverbs_number, first_umad_number; /* NO_CHARDEV if the source shows none */
	uint64_t uverbs_abi; /* 0 if it is not known */
	struct found_leg legs[BOND_LEGS_MAX];
	uint32_t leg_count; /* 0 unless this is the device of a bond */
	const struct catalog_model *unbound_model; /* NULL unless this is a card with no driver */

	/* What netlink says about the device. It is all zero unless netlink has answered. */
	struct {
		bool answered;
		uint32_t index, driver_id;
		uint64_t cap_flags;
		bool dim;
		const char *protocol;
		bool counted_resources;
		uint64_t resources; /* how many the device has, of all kinds */
	} netlink;

	/* How the device is to be simulated. */
	const struct catalog_driver *driver; /* NULL for the generic driver */
	const struct device_config *model; /* a generic model of the same kernel driver, or NULL */
	bool switchdev;
	struct found_device *sub_device, *parent; /* an SMI sub-device and its parent, or NULL */
	struct rdmasim_device *simulated; /* once the first draft of the result is loaded */
	VEC(struct found_rule) rules;
};

/* An entry of infiniband_mad or infiniband_verbs. */
struct found_chardev {
	const char *class_name, *name;
	struct item *dir; /* NULL if the source has only a link to it */
};

/* Set @snapshot, and leave the other members zero. */
struct inventory {
	struct snapshot *snapshot;
	struct catalog catalog;
	struct item *sys_dir; /* NULL if a copy starts further down */
	struct item
		*class_dir; /* sys/class, or whichever directory is above the devices'; or NULL */
	VEC(struct item *) entries; /* the link or the directory of each device in the source */
	VEC(struct found_device) devices;
	struct map devices_by_name; /* by the hash of the public name */
	struct map devices_by_function; /* the first device of each PCI function's item */
	VEC(struct found_chardev) chardevs;
	VEC(struct item *) other_netdevs; /* entries of class/net that the devices may use too */
	VEC(struct found_device) cards; /* have no RDMA device, and so no name and no @dir */
	VEC(struct found_function) functions;
	struct map known_functions; /* the items of @cards and of @functions */
	struct map vf_settings; /* a struct vf_settings, by the item of the virtual function */
	bool lists_uverbs; /* the source shows uverbs devices, so has_uverbs can be trusted */

	uint32_t hz;
	uint32_t modules; /* enum module */
	bool modules_are_assumed;
	bool exclusive_netns;
	VEC(const char *) extra_modules;
	const char *mlx5_version; /* NULL if it is not known */
	uint32_t numa_nodes; /* 0 if it is not known */
};

#define each_found_port(port, device)                   \
	for (struct found_port *port = (device)->ports; \
	     port < (device)->ports + (device)->port_count; port++)

void inventory_take(struct inventory *inventory, const struct capture_options *options);
void inventory_free(struct inventory *inventory);

/* Copies a name into the snapshot's memory, and anonymizes the copy if that was asked for. */
const char *inventory_public_name(struct snapshot *snapshot, const char *name);

/* The same for a version, in which 1.2.3.4 is no address. */
const char *inventory_public_version(struct snapshot *snapshot, const char *version);

/* Returns 1 more than the last slot of the port's directory `gids` or `pkeys`, or else 0. */
uint32_t inventory_table_size(struct snapshot *snapshot, const struct found_port *port,
			      const char *table);

/* These two return NULL if there is no such device. */
struct found_device *inventory_device_named(const struct inventory *inventory, const char *name);
struct found_device *inventory_device_on(const struct inventory *inventory,
					 const struct item *function);

/*
 * Makes a sub-device a device of its own again if its parent's driver cannot simulate it. Returns
 * whether it has done so.
 */
bool inventory_check_sub_device(struct found_device *device);

/* Returns the built-in model of the device's PCI ids, or else device->model. */
const struct device_config *inventory_model_of(const struct inventory *inventory,
					       const struct found_device *device);

/* Returns the built-in model of the function's ids, or NULL. */
const struct catalog_model *inventory_model_on(const struct inventory *inventory,
					       struct item *function);

/* Forgets the bonds, the cards and the other functions. Returns false if there were none. */
bool inventory_drop_surroundings(struct inventory *inventory);

/* inventory_bonds.c. The second returns the device that has a leg on @function, or NULL. */
void inventory_take_bonds(struct inventory *inventory);
const struct found_device *inventory_bond_on(const struct inventory *inventory,
					     const struct item *function);

/* inventory_pci.c: sets cards and functions. */
void inventory_take_pci(struct inventory *inventory);

/* inventory_interfaces.c: fills each found_interface. This works only on a live snapshot. */
void inventory_ask_interfaces(struct inventory *inventory);

/* inventory_vfs.c: adds to vf_settings what @netdev tells of its function's virtual ones. */
void inventory_ask_vfs(struct inventory *inventory, struct item *netdev);

/* inventory_machine.c. The second finds the modules that the source has and @draft lacks. */
void inventory_take_machine(struct inventory *inventory);
void inventory_take_extra_modules(struct inventory *inventory, const struct rdmasim_host *draft);

/* inventory_search.c: sets sys_dir, class_dir and entries. */
void inventory_search(struct inventory *inventory);

/* inventory_modules.c. The second needs the character devices, and the ports' protocols. */
void inventory_take_chardevs(struct inventory *inventory);
void inventory_take_modules(struct inventory *inventory);

/* inventory_netdevs.c: finds the netdev of each port. */
void inventory_take_netdevs(struct inventory *inventory);

/* Returns @name if a host file can give it to a netdev, and otherwise NULL. */
const char *inventory_usable_netdev_name(const char *name);

/* inventory_netlink.c: adds what sysfs lacks. This works only on a live snapshot. */
void inventory_ask_netlink(struct inventory *inventory);

/* inventory_counters.c: reads every hw_counters directory, and works out the kernel's hz. */
void inventory_take_counters(struct inventory *inventory);

/* Leaves the counters of a generic device whose names must be anonymized to its `files`. */
void inventory_drop_private_counters(struct snapshot *snapshot, struct found_device *device);

/* Returns NULL if there is no counter of that name. */
struct found_counter *inventory_find_counter(const struct found_counters *counters,
					     const char *name);

/* Returns the counters of the first port that has any, or else an empty set. */
const struct found_counters *inventory_port_counters(const struct found_device *device);

/* Reads the file `lifespan`. Returns false if there is none, or if its value is not valid. */
bool inventory_lifespan(struct snapshot *snapshot, const struct found_counters *counters,
			uint64_t *ms);

/* What `lifespan` shows by default on a kernel with @hz, which rounds it up to whole ticks. */
uint64_t inventory_default_lifespan(uint32_t hz);

#endif
