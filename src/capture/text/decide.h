/* The steps from facts to a host file, in their order. A failure is remembered in the snapshot. */
#ifndef CAPTURE_TEXT_DECIDE_H
#define CAPTURE_TEXT_DECIDE_H

#include "capture/capture.h"
#include "capture/text/facts.h"

#define PCI_VENDOR_MELLANOX 0x15b3

/* Names or drops the devices that have no name, and sorts the devices. */
void devices_list(struct facts *facts);

/* Sets the parent of each SMI sub-device. */
void sub_devices_find(struct facts *facts);

/* Gives a PCI function to each device that has none yet, where its ids leave no doubt. */
void functions_assign(struct facts *facts);

/* Drops the devices that the user wants left out. */
void devices_skip(struct facts *facts, const struct capture_options *options);

/* Sets the device's model, and its PCI ids. Returns why the choice needs a note, or NULL. */
const char *models_choose(const struct facts *facts, struct told_device *device);

/* Whether the PCI ids are those of an adapter that always has an RDMA device. */
bool models_is_adapter(const struct facts *facts, uint32_t vendor, uint32_t part);

/* Chooses the model for good, and turns what libibverbs shows into what sysfs shows. */
void devices_settle(struct facts *facts, struct told_device *device);

/* Adds the ports that are missing, and decides each port's protocol, lanes and GIDs. */
void ports_settle(struct facts *facts, struct told_device *device);

/* Returns what the facts alone say about the port's link layer, or -1. */
int ports_link_layer(const struct told_port *port);

/* Replaces what identifies the machine if that was asked for, and sets the public names. */
void hide_identities(struct facts *facts);

/* Appends the host file to @out. Returns 0 or -ENOMEM. */
int write_description(const struct facts *facts, struct text *out);

/* Decides what to leave to the model, from a replay without rates and unassigned LIDs. */
void check_defaults(struct facts *facts, struct rdmasim_host *replay);

/* Pins each fact that the replay shows differently, and notes what cannot be pinned. */
void check_facts(struct facts *facts, struct rdmasim_host *replay);

/* A switch has port 0 alone. */
static inline bool device_is_switch(const struct told_device *device)
{
	if (device->is.facts[FACT_NODE_TYPE])
		return device->is.facts[FACT_NODE_TYPE]->number == RDMASIM_NODE_SWITCH;
	return device->ports.len == 1;
}

static inline bool device_has_driver(const struct told_device *device, const char *name)
{
	return device->model && same(device->model->device->driver->name, name);
}

#endif
