/* The keys of a PCI function that its configuration space shows. */
#include "hostfile/keys/rows.h"

const struct key keys_of_pci_space[] = {
	{ 0 },
};
