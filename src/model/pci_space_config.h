/* The description of what a PCI function's configuration space holds beyond its ids. */
#ifndef MODEL_PCI_SPACE_CONFIG_H
#define MODEL_PCI_SPACE_CONFIG_H

#include "base/base.h"

struct pci_space_config {
	bool unused;
};

#endif
