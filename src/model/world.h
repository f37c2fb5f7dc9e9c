/*
 * The world: a host's hardware and its clock. It exists whether or not any driver is bound to it,
 * and knows nothing of the RDMA core. One thread owns it, so nothing locks.
 *
 * Whatever changes the host's state stores the change first, and then announces it with
 * world_emit(). Views never announce anything; they call the functions that do.
 */
#ifndef MODEL_WORLD_H
#define MODEL_WORLD_H

#include "base/error.h"
#include "base/multimap.h"
#include "base/text_index.h"
#include "base/vec.h"
#include "iface/region_watch.h"
#include "iface/wait.h"
#include "model/accesses.h"
#include "model/clock.h"
#include "model/config.h"
#include "model/hits.h"
#include "model/kernel.h"
#include "model/netdev.h"

struct adapter;
struct pci_function;

enum change_kind {
	CHANGE_VALUES, /* what files show, but not which files there are */
	CHANGE_LAYOUT, /* which files there are, or their modes */
	CHANGE_BIND, /* a driver has bound to the adapter's PCI function */
	CHANGE_UNBIND,
	CHANGE_REGISTER,
	CHANGE_UNREGISTER,
	CHANGE_RENAME,
	CHANGE_NETDEV_ATTACH,
};

struct change {
	enum change_kind kind;
	const struct adapter *adapter; /* whose files have changed; NULL if anyone's may have */
	const struct spot *spot; /* if set, none of its other files has changed */
	bool is_of_time; /* the clock has moved, which only ports with traffic show */
	struct rdmasim_device *dev; /* set from CHANGE_REGISTER on */
	struct rdmasim_port *port; /* set for CHANGE_NETDEV_ATTACH */
	const struct netdev_event *netdev_event; /* set if listeners to netdevs must hear of it */
};

#define VALUES_CHANGED (&(const struct change){ .kind = CHANGE_VALUES })
#define VALUES_CHANGED_OF(owner) \
	(&(const struct change){ .kind = CHANGE_VALUES, .adapter = (owner) })
#define TIME_PASSED (&(const struct change){ .kind = CHANGE_VALUES, .is_of_time = true })
#define LAYOUT_CHANGED (&(const struct change){ .kind = CHANGE_LAYOUT })
#define LAYOUT_CHANGED_OF(owner) \
	(&(const struct change){ .kind = CHANGE_LAYOUT, .adapter = (owner) })

/* Whether files may have come, gone, or got another mode. */
static inline bool change_reshapes_tree(const struct change *change)
{
	return change->kind != CHANGE_VALUES;
}

struct observer {
	/* Runs in the middle of whatever made the change, so it must not change the host itself. */
	void (*changed)(struct observer *observer, const struct change *change);
};

/* How far the virtual functions that were made at run time have counted. */
struct vf_numbering {
	const char *name_pattern; /* of the latest, or NULL */
	uint32_t next_name; /* no lower number of that pattern is free */
	uint32_t netdevs;
};

/* A member that comes from the description must also be listed in core/reset.c. */
struct world {
	const struct host_config *config; /* NULL until world_build() */
	struct clock clock;
	VEC(struct adapter *) adapters; /* plugged or not, oldest first */
	struct pci_function
		*functions; /* those of config->functions, then virtual ones made later */
	uint32_t function_count, function_room; /* the places beyond the count hold zeros */
	struct vf_numbering vf_numbering;
	struct netdevs netdevs;
	struct kernel kernel;
	struct numa numa; /* numa_deal() keeps it in step with the description */

	/* These indexes make no search depend on the size of the host. */
	struct multimap adapters_by_name; /* see adapters_called() */
	struct multimap functions_by_name, functions_by_relative;
	struct text_index adapter_names; /* for patterns */
	uint32_t adapters_added; /* since the hardware was built */

	VEC(struct observer *) observers;
	struct region_log reshapes;
	struct region_watches watches;
	struct wait_queue waiting;
	bool rebuilding; /* a reset is building the new hardware, or clearing the old */
	bool counting_traffic; /* see hw_counters_begin() */
	struct call counts_timer; /* see world_announce_counts_soon() */
	struct call plans_timer; /* see model/message_plans.h */
	struct map access_names; /* one copy of each name in the adapters' records of accesses */
	struct accesses accesses; /* of files that belong to no adapter */
	struct faults *faults; /* of the netlink commands that name no device */
	struct hit_log hits;
	struct kernel_log log;
	void (*warn)(void *data, const char *message);
	void *warn_data;
	/* Optional. Whether the separate namespace @netns has a real interface called @name. */
	bool (*namespace_has)(void *namespaces, uint64_t netns, const char *name);
	void *namespaces;
};

void world_init(struct world *world, bool manual_clock);
void world_release(struct world *world);

/*
 * Makes the hardware that @config describes, with every adapter unplugged. @config must outlive the
 * hardware. After a failure there is no hardware.
 */
int world_build(struct world *world, const struct host_config *config, struct rdmasim_error *err);

/* Adds a virtual function, and moves @arena, which holds @config, into it. Returns 0 or -ENOMEM. */
int world_add_vf(struct world *world, const struct pci_config *config, struct arena *arena);

/* Removes all the hardware. No driver may be bound to any of it. */
void world_clear(struct world *world);

/*
 * The PCI functions that may be known by @name: as their address, as the bus behind them, or as the
 * root bus or the driver that they own. The caller compares the name that it means.
 */
const struct id_table *world_functions_called(const struct world *world, const char *name);

/*
 * The functions that have @function as their bridge, physfn or driver_owner, and those on the root
 * bus that it owns.
 */
const struct id_table *world_functions_under(const struct world *world,
					     const struct pci_function *function);

/* The regions that files are in. A PCI function shares one with the devices on it. */
uint32_t world_region_of_function(const struct pci_function *function);
uint32_t world_region_of_adapter(const struct adapter *adapter);

/* What a region is of: a PCI function, or else an adapter that is on none. Each may give NULL. */
const struct pci_function *world_function_of_region(const struct world *world, uint32_t region);
const struct adapter *world_adapter_of_region(const struct world *world, uint32_t region);

/* Returns NULL if that adapter has gone. */
const struct adapter *world_adapter_by_serial(const struct world *world, uint32_t serial);

/* Where the adapter stands in its world's list. */
size_t world_position_of_adapter(const struct adapter *adapter);

/* Moves a manual clock forward. */
void world_advance(struct world *world, uint64_t ns);

int world_observe(struct world *world, struct observer *observer); /* 0 or -ENOMEM */
void world_unobserve(struct world *world, struct observer *observer);

/* Announces a change: tells the observers, counts it in waiting.changes, and wakes the queue. */
void world_emit(struct world *world, const struct change *change);

/*
 * Announces, within a tenth of a second of real time, that the adapter's counters have moved. Any
 * number of calls make one announcement, so this is cheap enough for every packet.
 */
void world_announce_counts_soon(struct adapter *adapter);

/* Tells the host's user about trouble that has no caller to go to. */
PRINTF(2, 3) void world_warn(struct world *world, const char *format, ...);

/* Whether counters move by themselves: traffic flows, and the clock is the real one. */
bool world_counters_move(struct world *world);

#endif
