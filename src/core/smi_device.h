/* The SMI sub-device that a host file gives a device. */
#ifndef CORE_SMI_DEVICE_H
#define CORE_SMI_DEVICE_H

#include "core/device.h"

/*
 * Registers the sub-device of @dev's description, if it has one; the caller announces it. Its
 * adapter is made the first time, and then outlasts unplugs with its faults and file rules.
 */
int smi_device_register(struct call *call, struct rdmasim_device *dev, struct rdmasim_error *err);

#endif
