/*
 * The rules under a device's `files`. They cover whatever differs between the source and the
 * simulation of the device's other keys. So those keys need only be close, and the replay is still
 * exact. A failure is remembered in the snapshot.
 */
#ifndef CAPTURE_RULES_H
#define CAPTURE_RULES_H

#include "capture/inventory.h"

/* Fills device->rules. @host simulates the device without any rules. */
void rules_find(struct snapshot *snapshot, struct found_device *device, struct rdmasim_host *host);

/* Writes a note for each path that the rules could not put right. @host has the rules. */
void rules_note_gaps(struct snapshot *snapshot, const struct found_device *device,
		     struct rdmasim_host *host);

#endif
