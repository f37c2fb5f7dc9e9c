/* Where the registers of a PCI function are, what they start as, and which bits can change. */
#ifndef MODEL_PCI_SPACE_LAYOUT_H
#define MODEL_PCI_SPACE_LAYOUT_H

#include <linux/pci_regs.h>

#include "model/pci.h"

/* The offsets of the capabilities. An adapter's are those of a ConnectX-7. */
enum {
	CAP_POWER = 0x40,
	CAP_VPD = 0x48,
	CAP_EXPRESS = 0x60,
	CAP_MSIX = 0x9c,
	CAP_AER = 0x100,
	CAP_ACS = 0x148,
	CAP_ARI = 0x150,
	CAP_SRIOV = 0x180,
	LAYOUT_SIZE = 0x1c0 /* the rest of the space reads as zeros */
};

/* The device control register holds each size as a power of two, counted from this. */
#define SMALLEST_TRANSFER 128
#define PAYLOAD_SHIFT 5
#define READ_REQUEST_SHIFT 12

struct pci_layout {
	uint8_t value[LAYOUT_SIZE];
	uint8_t writable[LAYOUT_SIZE];
	uint8_t clearable[LAYOUT_SIZE]; /* the bits that a written 1 clears */
};

/* The registers as they are before any program has written to them. */
void pci_layout_make(const struct world *world, const struct pci_function *function,
		     const struct pci_config *shown, struct pci_layout *layout);

/* A root port and a switch's downstream port each have a link below them. */
static inline bool pci_leads_down(const struct pci_function *function)
{
	return pci_is_bridge(function) && function->config->port_type != PCI_PORT_UPSTREAM;
}

#endif
