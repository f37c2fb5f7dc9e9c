/* The SMI sub-device that a host file gives a device. */
#ifndef CORE_SMI_DEVICE_H
#define CORE_SMI_DEVICE_H

#include "core/device.h"

/*
 * Adds the sub-device of @dev's description, if it has one, as netlink would. Like any sub-device,
 * it goes for good when it or @dev is unplugged.
 */
int smi_device_add(struct call *call, struct rdmasim_device *dev, struct rdmasim_error *err);

#endif
