/* The parts of a PCI address, DOMAIN:BUS:SLOT.FUNCTION. A devfn holds the slot and the function. */
#ifndef HOSTFILE_PCI_H
#define HOSTFILE_PCI_H

#include <linux/pci.h> /* PCI_DEVFN(), PCI_SLOT() and PCI_FUNC() */

#define PCI_DOMAIN_MAX 0xfffff
#define PCI_BUS_MAX 0xff
#define PCI_SLOT_MAX 0x1f
#define PCI_FUNCTION_MAX 7
#define PCI_DEVFN_MAX 0xff

#endif
