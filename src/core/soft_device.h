/* Software devices: rxe and siw, which `rdma link add` makes on top of a network interface. */
#ifndef CORE_SOFT_DEVICE_H
#define CORE_SOFT_DEVICE_H

#include "core/device.h"

/* Makes a device of @type. Its link, rate and GIDs are those of the interface at this moment. */
int soft_device_add(struct call *call, struct rdmasim_host *host, const char *type,
		    const char *name, const char *interface_name);

/* Removes the device for good. Gives -EINVAL if it is not a software device. */
int soft_device_delete(struct rdmasim_device *dev);

#endif
