/* Making devices and removing them: binding a driver to an adapter, and registering the result. */
#ifndef CORE_REGISTER_H
#define CORE_REGISTER_H

#include "core/device.h"

/* Waits for the delayed operations that a registration would call. Returns 0 or -EWAIT. */
int device_wait_to_plug(struct call *call, struct adapter *adapter);

/*
 * Plugs the adapter, probes its driver and registers the device. This never waits. After a failure
 * the adapter is unplugged, and @err names the device and the errno. The message starts with the
 * file and line of @place, or of the host file's key if a key is at fault.
 */
int device_plug(struct rdmasim_host *host, struct call *call, struct adapter *adapter,
		struct place place, struct rdmasim_error *err);

/* The two halves of device_plug(). Nothing observes a device before it is announced. */
int device_register(struct rdmasim_host *host, struct call *call, struct adapter *adapter,
		    struct place place, struct rdmasim_error *err);
void device_announce(struct rdmasim_device *dev);

/*
 * Plugs all of @adapters, oldest first and each with the sub-device of its description, or none. No
 * device is announced until all have registered, and a failure uses up no index.
 */
int device_plug_all(struct rdmasim_host *host, struct call *call, struct adapter *const *adapters,
		    size_t count, struct rdmasim_error *err);

/*
 * As device_plug(), for a temporary adapter, which is freed if this fails. A NULL @adapter means
 * that memory ran out while it was being made, and gives -ENOMEM.
 */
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
