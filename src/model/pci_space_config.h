/* What a host file says about the configuration space and the VPD of a PCI function. */
#ifndef MODEL_PCI_SPACE_CONFIG_H
#define MODEL_PCI_SPACE_CONFIG_H

#include "base/base.h"

#define PCI_DEFAULT_MAX_PAYLOAD 256
#define PCI_DEFAULT_MAX_READ_REQUEST 4096
#define VPD_TEXT_MAX 255 /* bytes in one field */
#define VPD_DEFAULT_SERIAL_NUMBER "SN##########"

/* Vital product data. A text that is NULL is left out, except that there is always a serial. */
struct vpd_config {
	const char *product_name, *part_number, *engineering_change;
	const char *serial_number; /* each # stands for a digit that is derived */
};

struct pci_space_config {
	uint16_t max_payload, max_read_request; /* in bytes; 0 stands for the default */
	bool acs; /* the ports above the function redirect its peer-to-peer traffic */
	bool iommu; /* the function has an IOMMU group */
	const struct vpd_config *vpd; /* or NULL */
};

#endif
