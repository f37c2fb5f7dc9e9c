/*
 * SR-IOV: virtual functions, and what the administrator of their physical function sets for them.
 * A virtual function that the host file does not list is made when it is first wanted. It then
 * stays in the world, plugged or not, and keeps its name and identities until a reset.
 */
#ifndef MODEL_SRIOV_H
#define MODEL_SRIOV_H

#include "model/pci.h"

#define VF_VLAN_MAX 4095
#define VF_QOS_MAX 7
#define MAC_MULTICAST 0x01 /* in the first byte */

struct hw_port;

/* The virtual function with that index, or NULL unless it is on the bus. */
struct pci_function *sriov_vf(const struct pci_function *physical, uint32_t index);

bool sriov_settings_are_valid(const struct vf_settings *settings);

/*
 * Replaces vf->vf_settings. The link state acts at once; the MAC address and the GUIDs act when the
 * function's driver next binds. Returns 0, or -EINVAL for a value that the driver would refuse.
 */
int sriov_configure(struct world *world, struct pci_function *vf, const struct vf_settings *wanted);

/* Call this once the host has started. It sets what the host file gives its virtual functions. */
void sriov_configure_as_described(struct world *world);

/* The MAC address that was set for the adapter's netdev, or NULL if it has the described one. */
const uint8_t *sriov_mac(const struct adapter *adapter);

/* Gives an adapter whose driver is binding the GUIDs, and so the GIDs, that were set for it. */
void sriov_apply_identity(struct adapter *adapter);

/* Gives a newly plugged virtual function what has changed in the link of its physical function. */
void sriov_take_link(struct adapter *adapter);

/* Call this when the link of @port has changed from @before. Its virtual functions follow. */
void sriov_follow_link(struct hw_port *port, const struct rdmasim_port_attr *before);

/*
 * sriov_make.c: makes sure that the first @count virtual functions of a present function exist,
 * with their adapters. New ones are unplugged. Returns 0 or -ENOMEM.
 */
int sriov_make_vfs(struct world *world, struct pci_function *physical, uint32_t count,
		   struct rdmasim_error *err);

#endif
