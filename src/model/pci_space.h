/* A PCI function's configuration space. */
#ifndef MODEL_PCI_SPACE_H
#define MODEL_PCI_SPACE_H

#include "base/base.h"

struct pci_space {
	bool unused;
};

#endif
