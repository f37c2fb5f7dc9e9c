/* Making RDMA devices and removing them. core/lifecycle.h decides when. */
#ifndef CORE_REGISTER_H
#define CORE_REGISTER_H

#include "core/device.h"

/* Waits for the delayed operations that a registration would call. Returns 0 or -EWAIT. */
int device_wait_to_plug(struct call *call, struct adapter *adapter);

/*
 * Probes the driver of a bound adapter and registers the device. This never waits. After a failure
 * @err names the device and the errno. The message starts with the file and line of @place, or of
 * the host file's key if a key is at fault. Nothing observes a device before it is announced.
 */
int device_register(struct rdmasim_host *host, struct call *call, struct adapter *adapter,
		    struct place place, struct rdmasim_error *err);
void device_announce(struct rdmasim_device *dev);

/* The device's sub-devices go first. Its adapter stays bound. */
void device_unregister(struct rdmasim_device *dev);

/*
 * Plugs, binds and registers an adapter that has no PCI function of its own: a sub-device, or a
 * software device. After a failure it is unplugged.
 */
int device_plug(struct rdmasim_host *host, struct call *call, struct adapter *adapter,
		struct place place, struct rdmasim_error *err);

/*
 * As device_plug(), for a temporary adapter, which is announced, or freed if this fails. A NULL
 * @adapter means that memory ran out while it was being made, and gives -ENOMEM.
 */
int device_plug_temporary(struct rdmasim_host *host, struct call *call, struct adapter *adapter);

/* Unregisters a sub-device and unplugs its adapter. A temporary adapter is freed. */
void device_unplug_sub(struct rdmasim_device *dev);

/* What `rdma dev add` and `rdma dev delete` do. Adding may give -EWAIT. */
int device_add_sub(struct call *call, struct rdmasim_device *dev, unsigned int type,
		   const char *name);
int device_delete_sub(struct rdmasim_device *dev);

#endif
