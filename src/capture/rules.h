/*
 * The rules under a device's `files`. They cover what differs between the source and the simulation
 * of the device's other keys. So those keys need only be close, and the replay is still exact. A
 * failure is remembered in the snapshot.
 */
#ifndef CAPTURE_RULES_H
#define CAPTURE_RULES_H

#include "capture/inventory.h"

/* Fills the rules of every device. @host simulates the devices without any rules. */
void rules_find(struct inventory *inventory, struct rdmasim_host *host);

/* Whether a rule can have this path. */
bool rules_can_hold(const char *path);

#endif
