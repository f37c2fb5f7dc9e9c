/* The description of a PCI function. */
#ifndef MODEL_PCI_CONFIG_H
#define MODEL_PCI_CONFIG_H

#include <linux/pci.h> /* PCI_DEVFN(), PCI_SLOT() and PCI_FUNC() */

#include "model/pci_space_config.h"

/* The parts of a PCI address, DOMAIN:BUS:SLOT.FUNCTION. A devfn holds the slot and the function. */
#define PCI_DOMAIN_MAX 0xfffff
#define PCI_BUS_MAX 0xff
#define PCI_SLOT_MAX 0x1f
#define PCI_FUNCTION_MAX 7
#define PCI_DEVFN_MAX 0xff

#define PCI_LANES_MAX 32
#define PCI_SWITCHES_MAX 1024
#define PCI_BRIDGE_DEPTH_MAX 16 /* bridges above one function */
#define BOND_LEGS_MAX 4

enum pci_port_type { PCI_PORT_NONE, PCI_PORT_ROOT, PCI_PORT_UPSTREAM, PCI_PORT_DOWNSTREAM };

/* What the administrator of a physical function has set for a virtual one. All starts at zero. */
struct vf_settings {
	uint8_t mac[6];
	uint64_t node_guid, port_guid;
	uint32_t link_state; /* IFLA_VF_LINK_STATE_* */
	uint32_t vlan, qos;
	uint32_t min_tx_rate, max_tx_rate; /* in Mb/s */
	bool spoofchk, trust;
};

/* A PCI function's number is its position in the host's table, plus 1. Number 0 is none. */
struct pci_config {
	char address[20], root[20]; /* such as 0000:81:00.0, and pci0000:80 */
	const char *driver;
	uint32_t domain, bus_number, devfn;
	uint32_t vendor, device, subsystem_vendor, subsystem_device, class_code, revision;
	uint32_t link_speed, max_link_speed; /* as PCIe generations */
	uint32_t link_width, max_link_width;
	uint32_t root_port_max_link_speed, root_port_max_link_width;
	uint32_t total_vfs;
	uint32_t num_vfs; /* how many virtual functions it starts with */
	uint32_t vf_offset, vf_stride, vf_device;
	bool bound; /* its driver binds when it comes onto the bus */
	bool has_adapters; /* otherwise it is always on the bus, as a bridge or a GPU is */
	bool is_of_bond; /* a leg of a bond is on it */
	bool multifunction; /* another physical function is in the same slot */
	int32_t numa_node;
	uint32_t bridge; /* the number of the bridge above it */
	uint32_t physfn; /* for a virtual function, the number of its physical function */
	uint32_t root_owner; /* the number of the first function with the same root bus */
	uint32_t driver_owner; /* the number of the first function with the same driver */
	uint32_t secondary_bus; /* the bus behind a bridge; 0 if this is no bridge */
	uint32_t subordinate_bus; /* the highest bus below a bridge */
	uint32_t port_type; /* enum pci_port_type */
	struct pci_space_config space;
	const struct vf_settings *vf_settings; /* that a virtual function starts with, or NULL */
};

#endif
