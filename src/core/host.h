/*
 * A host: the world of its hardware, and the RDMA core's state on top of it. Every view shows this
 * one state. One thread owns it, so nothing locks.
 */
#ifndef CORE_HOST_H
#define CORE_HOST_H

#include "model/kernel_modules.h"
#include "model/world.h"

struct chardev_driver;

enum chardev { CHARDEV_UMAD, CHARDEV_ISSM, CHARDEV_UVERBS, CHARDEV_RDMA_CM, CHARDEV_KINDS };

/* A member that comes from the description must also be listed in core/reset.c. */
struct rdmasim_host {
	struct world world;

	bool is_draft; /* no program will see it, so it need not avoid the machine's interfaces */
	VEC(const struct rdmasim_driver *) drivers;
	struct arena driver_copies;
	/* Finds what `rdma link add` makes of @type. It lasts as long as the host. -EINVAL,
	 * -ENOMEM. */
	int (*find_link_model)(struct rdmasim_host *host, const char *type,
			       const struct device_config **model);

	VEC(struct rdmasim_device *) devices; /* those that are registered, in order of index */
	VEC(struct rdmasim_device *) devices_by_serial;
	uint32_t next_index, next_serial;
	VEC(uint32_t) hw_counter_totals; /* see host_hw_counter_total() */
	bool exclusive; /* a device is in one network namespace, and not shared by all */
	bool privileged_qkey;
	int64_t last_exited_pid; /* counts down; see struct resource_owner */

	VEC(struct rdmasim_port *) umads; /* by the N of umadN; NULL where a number is free */
	VEC(struct rdmasim_device *) uverbs; /* the same for uverbsN */
	uint32_t umads_taken, uverbs_taken; /* no number below these is free */
	struct chardev_driver *chardev_drivers[CHARDEV_KINDS]; /* NULL: it cannot be opened */
	struct verbs_host *verbs; /* NULL until a program opens a device */
	struct cm_host *cm; /* NULL unless a program has rdma_cm open */
};

void host_init(struct rdmasim_host *host, bool manual_clock);

/* Builds the hardware of @config, which must outlive the host, and plugs all of it or none. */
int host_adopt(struct rdmasim_host *host, const struct host_config *config,
	       struct rdmasim_error *err);
void host_release(struct rdmasim_host *host);

/*
 * host_build() builds the hardware and registers all of it or none, but announces no device and
 * leaves the clock alone. host_clear() removes the devices and the hardware again.
 */
int host_build(struct rdmasim_host *host, const struct host_config *config,
	       struct rdmasim_error *err);
void host_clear(struct rdmasim_host *host);

/* Simulated time, in ticks of the simulated kernel's timer. */
uint64_t host_ticks(const struct rdmasim_host *host);

/*
 * How many hardware counters the adapter has, with its ports. A device of the host file counts as
 * it did at the start, even while it is unplugged.
 */
uint32_t host_hw_counter_total(const struct rdmasim_host *host, const struct adapter *adapter);

/* Makes the next read of every hw_counters/ ask the driver, whatever the lifespan. */
void host_expire_stats(struct rdmasim_host *host);

static inline bool host_has_module(const struct rdmasim_host *host, enum module module)
{
	return kernel_has_modules(&host->world, module);
}

/* Each returns NULL if there is none. */
const struct rdmasim_driver *host_find_driver(const struct rdmasim_host *host, const char *name);
struct rdmasim_device *host_device_by_index(const struct rdmasim_host *host, uint32_t index);
struct rdmasim_device *host_device_by_name(const struct rdmasim_host *host, const char *name);

/*
 * A reset gives indexes out again, but no serial number is used twice. So a file that was opened on
 * a device that has gone never reaches another. Returns NULL if the device has gone.
 */
struct rdmasim_device *host_device_by_serial(const struct rdmasim_host *host, uint32_t serial);

/* The network namespace has ended, and its devices and netdevs go back to the host's. */
void host_end_namespace(struct rdmasim_host *host, uint64_t netns);

/* Returns -EBUSY if the mode would change while there is a second network namespace. */
int host_set_exclusive(struct rdmasim_host *host, const struct call *call, bool exclusive);
void host_set_privileged_qkey(struct rdmasim_host *host, bool on);

#endif
