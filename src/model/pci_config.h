/* The description of a PCI function. */
#ifndef MODEL_PCI_CONFIG_H
#define MODEL_PCI_CONFIG_H

#include "model/pci_space_config.h"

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
	int32_t numa_node;
	uint32_t bridge; /* the number of the bridge above it */
	uint32_t physfn; /* for a virtual function, the number of its physical function */
	uint32_t root_owner; /* the number of the first function with the same root bus */
	uint32_t driver_owner; /* the number of the first function with the same driver */
	uint32_t secondary_bus; /* the bus behind a bridge; 0 if this is no bridge */
	struct pci_space_config space;
};

#endif
