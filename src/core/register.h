/* Making devices and removing them: binding a driver to an adapter, and registering the result. */
#ifndef CORE_REGISTER_H
#define CORE_REGISTER_H

#include "core/device.h"

/* Waits for the delayed operations that a registration would call. Returns 0 or -EWAIT. */
int device_wait_to_plug(struct call *call, struct adapter *adapter);

/*
 * Plugs the adapter, probes its driver and registers the device. This never waits. After a failure
 * the adapter is unplugged, and @err names the device and the errno. The message is given at @place
 * unless the cause has a place of its own.
 */
int device_plug(struct rdmasim_host *host, struct call *call, struct adapter *adapter,
		struct place place, struct rdmasim_error *err);

/* The same for a temporary adapter, or NULL for one that could not be made. A failure frees it. */
int device_plug_temporary(struct rdmasim_host *host, struct call *call, struct adapter *adapter);

/*
 * Unregisters the device and unplugs its adapter. Its sub-devices, and the software devices on its
 * netdevs, go first. A temporary adapter is freed.
 */
void device_unplug(struct rdmasim_device *dev);

/* What `rdma dev add` and `rdma dev delete` do. Adding may give -EWAIT. */
int device_add_sub(struct call *call, struct rdmasim_device *dev, unsigned int type,
		   const char *name);
int device_delete_sub(struct rdmasim_device *dev);

#endif
