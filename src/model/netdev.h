/*
 * Netdevs: the network interfaces of ports. Several ports may name the same netdev. It belongs to
 * the first of them that has a driver, and has that port's link. A software device such as rxe only
 * runs on a netdev, and cannot own it, unless the first port to name it was a software device's.
 *
 * A netdev is *present* while a port that can own it has a driver. It starts as it is described
 * each time that it appears. model/netdev_settings.h and model/netdev_addresses.h change it.
 */
#ifndef MODEL_NETDEV_H
#define MODEL_NETDEV_H

#include "base/multimap.h"
#include "base/names.h"
#include "base/text.h"
#include "base/text_index.h"
#include "model/netdev_config.h"

struct adapter;
struct caller;
struct hw_port;
struct pci_function;
struct world;

#define IPOIB_DATAGRAM_MAX_MTU 4092
#define NETDEV_SWITCH_ID_SIZE 8
#define IPOIB_GUID_OFFSET 12 /* in a hardware address */
#define NETNS_HOST 0 /* stands for every network namespace that has never held anything */

struct netdev {
	struct world *world;
	const struct netdev_config *described;
	/* Points to @settings. Its name, address, up, mtu and tx_queue_len are as they are now. */
	const struct netdev_config *config;
	struct netdev_config settings;

	bool is_virtual; /* no hardware is beneath it: a software device named it first */
	bool is_real; /* it describes an interface of the machine, and only one port uses it */
	bool is_present;
	uint32_t life; /* counts up whenever it appears, or passes to another adapter */
	bool is_announced; /* listeners have heard that it is there */
	struct hw_port *owner; /* NULL if it is real, or if its adapter has been removed */
	VEC(struct hw_port *) possible_owners; /* oldest first */
	VEC(struct hw_port *) software_ports; /* these follow its link */

	struct netdev *master; /* the bond that it is a leg of, or NULL */
	VEC(struct netdev *) legs; /* of a bond, present or not, oldest first */

	/* These start afresh whenever it appears. */
	uint64_t netns; /* see model/netns.h */
	unsigned int options; /* the flags beside IFF_UP that a program has switched */
	uint8_t permanent_address[NETDEV_ADDRESS_SIZE];
	char *alias; /* or NULL */
	bool address_is_set, queue_len_is_set; /* by a program */
	bool has_signal; /* while it is down and holds its port down: the link would be up */
	bool is_probed; /* an RDMA driver has been bound to its port */
	bool takes_user_multicast; /* IPoIB's umcast */
	uint32_t carrier_ups, carrier_downs;
	VEC(struct ip_address) ip_addresses; /* in the order in which they were added */
	uint64_t statistics[NETDEV_STATISTICS]; /* read them with netdev_statistic() */
};

/* A world's simulated netdevs. Each is kept as long as the world keeps its hardware. */
struct netdevs {
	struct id_table by_index, bonds;
	struct multimap by_name; /* under its described name, and its present one */
	struct text_index names; /* the same, for patterns */
	VEC(uint64_t) namespaces; /* see model/netns.h */
	bool are_announced; /* the hardware is built, and listeners hear of each change */
};

/* What listeners are told; see struct change in model/world.h. */
struct netdev_event {
	enum {
		NETDEV_APPEARED,
		NETDEV_CHANGED, /* any setting */
		NETDEV_CARRIER_CHANGED,
		NETDEV_VANISHED, /* from the namespace that it is still in */
		NETDEV_ADDRESS_ADDED,
		NETDEV_ADDRESS_REMOVED,
	} kind;
	const struct netdev *netdev;
	unsigned int changed_flags; /* IFF_* */
	const struct ip_address *address;
};

/* The names of the files in statistics/. Each value is a position in struct rtnl_link_stats64. */
extern const struct named netdev_statistic_names[];

/* netdev.c: the life of a netdev. */

/* Gives @port the netdev that its description names, if any. Returns 0 or -ENOMEM. */
int netdev_attach(struct hw_port *port);
void netdev_detach(struct hw_port *port);

/*
 * A driver has been bound to the adapter, whose ports have been reset; or it is being unbound, and
 * its RDMA device has gone.
 */
void netdevs_appear(struct adapter *adapter);
void netdevs_vanish(struct adapter *adapter);

/* The module ib_ipoib has been loaded or unloaded, and its netdevs come or go with it. */
void netdevs_follow_ipoib(struct world *world);

/* Whether a port of another adapter would keep the netdev if @adapter lost its driver. */
bool netdev_outlasts(const struct netdev *netdev, const struct adapter *adapter);

/* Tells listeners of the netdevs that they have not heard of, and from now on of each change. */
void netdevs_announce(struct world *world);

/* Before a reset: listeners will hear nothing of a netdev that is the same in @fresh. */
void netdevs_hand_over(struct world *world, struct netdevs *fresh);

/* Frees the simulated netdevs, once every port has been detached. */
void netdevs_free(struct world *world);

/* Announces a change of @event.netdev. With @reshapes, files have come or gone. */
void netdev_emit(struct netdev_event event, bool reshapes);

/* Announces a change that its files show, but that listeners are not told of. */
void netdev_emit_values(const struct netdev *netdev);

/* netdev_names.c: finding netdevs. */

/* The netdev that is called @name, or else was described so; or NULL. It may not be present. */
struct netdev *netdev_find(const struct world *world, const char *name);

/* Those that may be called @name, or may have been described so. The caller compares the name. */
const struct id_table *netdevs_called(const struct world *world, const char *name);

/* Those that a pattern of fnmatch(3) may match, as from text_index_search(). NULL means all. */
const struct id_table *netdevs_called_like(struct world *world, const char *pattern);

/* The present netdev of that name in the namespace @netns, or NULL. */
struct netdev *netdev_find_in(const struct world *world, uint64_t netns, const char *name);

/* These give only what @who sees. The last is for dumps: it gives the lowest index from @index. */
bool netdev_is_visible(const struct netdev *netdev, const struct caller *who);
struct netdev *netdev_by_name(const struct world *world, const struct caller *who,
			      const char *name);
struct netdev *netdev_by_index(const struct world *world, const struct caller *who, uint32_t index);
struct netdev *netdev_next(const struct world *world, const struct caller *who, uint32_t index);

/* For netdev.c and netdev_settings.c. Going back to the described name cannot fail. */
int netdev_add_to_indexes(struct netdev *netdev);
int netdev_store_name(struct netdev *netdev, const char *name);

/* Whether the kernel takes @name for an interface. */
bool netdev_name_is_valid(const char *name);

/*
 * Finds a name for @netdev that no netdev and no real interface has in @netns. @wanted may hold %d,
 * for the lowest number that is free. -EINVAL, -EEXIST or -ENFILE.
 */
int netdev_choose_name(const struct netdev *netdev, uint64_t netns, const char *wanted,
		       char name[NETDEV_NAME_SIZE]);

/* netdev_facts.c: what follows from the state of a netdev that has an owner. */

bool netdev_has_carrier(const struct netdev *netdev);
uint64_t netdev_mbps(const struct netdev *netdev); /* 0 without carrier */

/* The kind of hardware address that it has: ARPHRD_ETHER or ARPHRD_INFINIBAND. */
unsigned int netdev_type(const struct netdev *netdev);
bool netdev_is_ipoib(const struct netdev *netdev);

/* IFF_*, as netlink gives them. sysfs leaves out IFF_RUNNING and IFF_LOWER_UP. */
unsigned int netdev_flags(const struct netdev *netdev);
unsigned int netdev_operstate(const struct netdev *netdev); /* IF_OPER_* */

/* Each fills config->address_len bytes. The second returns false if there is no such address. */
void netdev_broadcast(const struct netdev *netdev, uint8_t address[NETDEV_ADDRESS_SIZE]);
bool netdev_permanent_address(const struct netdev *netdev, uint8_t address[NETDEV_ADDRESS_SIZE]);

uint32_t netdev_min_mtu(const struct netdev *netdev);
uint32_t netdev_max_mtu(const struct netdev *netdev);
uint32_t netdev_tx_queue_len(const struct netdev *netdev);
uint16_t netdev_pkey(const struct netdev *netdev); /* of an IPoIB netdev */
bool netdev_is_connected(const struct netdev *netdev); /* IPoIB's mode is not datagram */
const char *netdev_kind(const struct netdev *netdev); /* "ipoib", "bond", or NULL */

/* The PCI function that is its parent device. A bond and a virtual netdev have none. */
struct pci_function *netdev_function(const struct netdev *netdev);

/* The bond that it is a leg of, if both are present; or NULL. */
struct netdev *netdev_master(const struct netdev *netdev);

/* Appends the name of its physical port, such as p0. Returns -EOPNOTSUPP if it has none. */
int netdev_put_port_name(const struct netdev *netdev, struct text *out);

/* Returns false if it is no port of a switch that is built into its card. */
bool netdev_switch_id(const struct netdev *netdev, uint8_t id[NETDEV_SWITCH_ID_SIZE]);

unsigned int netdev_dev_port(const struct netdev *netdev);
unsigned int netdev_legs_with_carrier(const struct netdev *bond);

/* Whether the RDMA core knows it as its port's netdev, and so names it in `rdma link`. */
bool netdev_is_known_to_core(const struct netdev *netdev);

/* A bond's are the sums of its legs' and its own. */
uint64_t netdev_statistic(const struct netdev *netdev, unsigned int which);

#endif
