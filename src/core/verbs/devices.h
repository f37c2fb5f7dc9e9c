/* What the rest of the core tells verbs about devices and their ports. */
#ifndef CORE_VERBS_DEVICES_H
#define CORE_VERBS_DEVICES_H

#include "core/device.h"

/* Each posts asynchronous events to the contexts of the port's device. */
void verbs_link_changed(struct rdmasim_port *port, const struct rdmasim_port_attr *before,
			const struct rdmasim_port_attr *after);
void verbs_gids_changed(struct rdmasim_port *port);
void verbs_pkeys_changed(struct rdmasim_port *port);

/* Programs lose the device: their objects go, and each context gets IBV_EVENT_DEVICE_FATAL. */
void verbs_disassociate(struct rdmasim_device *dev);

/* Whether programs can send and receive messages on the device, once they have opened it. */
bool verbs_moves_data(const struct rdmasim_device *dev);

/* How many contexts are open, with or without a device. */
uint32_t verbs_count_open(const struct rdmasim_host *host);

/* The host must have no device left. */
void verbs_release_host(struct rdmasim_host *host);

#endif
