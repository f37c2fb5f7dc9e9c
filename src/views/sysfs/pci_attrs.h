/* The files of a PCI function, for the row of N_FUNCTION_ATTR; and two that a bus has as well. */
#ifndef VIEWS_SYSFS_PCI_ATTRS_H
#define VIEWS_SYSFS_PCI_ATTRS_H

#include "views/sysfs/node.h"

uint32_t pci_attr_count(const struct node *dir);
const char *pci_attr_name(const struct node *node, char *buffer);
bool pci_attr_present(const struct node *node);
mode_t pci_attr_mode(const struct node *node);
uint32_t pci_attr_size(const struct node *node);
int pci_attr_show(const struct node *node, struct text *out);
int pci_attr_store_at(const struct node *node, uint64_t offset, const void *data, size_t len);

int pci_show_cpu_mask(const struct node *node, struct text *out);
int pci_show_cpu_list(const struct node *node, struct text *out);

#endif
