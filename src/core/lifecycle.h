/*
 * The life cycle of hardware. A card is plugged, a driver binds to its PCI functions, and its RDMA
 * device is registered; it goes the same way back. Each function here moves all that belongs
 * together: a bond and its legs, a physical function and its virtual ones.
 */
#ifndef CORE_LIFECYCLE_H
#define CORE_LIFECYCLE_H

#include "core/device.h"

/* Brings up the hardware that world_build() has made, as it is described. It announces nothing. */
int lifecycle_start_host(struct rdmasim_host *host, struct rdmasim_error *err);

/* Announces that the adapter's driver is bound, if it is. */
void lifecycle_announce_bind(struct adapter *adapter);

/*
 * Plugs all of @adapters or none. Each gets its driver and its device, unless it is described
 * without them or their module is not loaded. Nothing is announced until all has worked, and a
 * failure uses up no index. May give -EWAIT.
 */
int lifecycle_plug(struct rdmasim_host *host, struct call *call, struct adapter *const *adapters,
		   size_t count, struct rdmasim_error *err);

/*
 * Takes the adapter off the bus, if it is on it. Its virtual functions, its sub-devices and the
 * software devices on its netdevs go first. A temporary adapter is freed.
 */
void lifecycle_unplug(struct adapter *adapter);

/*
 * Binds all of @functions or none, as lifecycle_plug() plugs. Gives -EBUSY if one is bound already,
 * and -ENODEV if its driver may not take it.
 */
int lifecycle_bind(struct rdmasim_host *host, struct call *call,
		   struct pci_function *const *functions, size_t count, struct rdmasim_error *err);

/* The function stays on the bus. Its virtual functions, RDMA devices and netdevs go. */
void lifecycle_unbind(struct world *world, struct pci_function *function);

/*
 * What a write to sriov_numvfs does, with the kernel's errnos. A virtual function whose probe fails
 * is left without a driver. May give -EWAIT.
 */
int lifecycle_set_vfs(struct rdmasim_host *host, struct call *call, struct pci_function *physical,
		      uint32_t count, struct rdmasim_error *err);

/* Gives the errno with which that would refuse @count at once, or 0. */
int lifecycle_check_vfs(const struct pci_function *physical, uint32_t count,
			struct rdmasim_error *err);

/* Call this once a module is unloaded. It takes away whatever has lost its driver. */
void lifecycle_drop_unloaded(struct rdmasim_host *host);

/* Call this before a module is loaded. Returns 0, or -EWAIT for a delayed operation. */
int lifecycle_wait_to_load(struct rdmasim_host *host, struct call *call);

/*
 * Call this once @module is loaded. It binds the functions whose driver has that name, and
 * registers the devices that have waited for their driver. A failure is a warning.
 */
void lifecycle_probe_loaded(struct rdmasim_host *host, struct call *call, const char *module);

#endif
