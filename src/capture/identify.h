/* Deciding how a device is simulated: by which driver, after which model, with which protocols. */
#ifndef CAPTURE_IDENTIFY_H
#define CAPTURE_IDENTIFY_H

#include "capture/inventory.h"

/* Sets the device's driver, model and switchdev mode, and the protocol of each of its ports. */
void identify_device(const struct inventory *inventory, struct found_device *device);

/* Makes the device generic if netlink has listed other counters than device->simulated has. */
void identify_check_driver(struct found_device *device);

#endif
