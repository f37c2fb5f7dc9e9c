/* The files of a PCI function, and of a bus. */
#ifndef VIEWS_SYSFS_PCI_ATTRS_H
#define VIEWS_SYSFS_PCI_ATTRS_H

#include "views/sysfs/node.h"

uint32_t function_attr_count(const struct node *dir);
const char *function_attr_name(const struct node *node, char *buffer);
bool function_attr_present(const struct node *node);
uint32_t function_attr_size(const struct node *node);
int show_function_attr(const struct node *node, bool peek, struct text *out);

int show_cpu_mask(const struct node *node, struct text *out);
int show_cpu_list(const struct node *node, struct text *out);

/* Whether it is a bridge, or a device is registered on it. */
bool function_present(const struct node *node);

static inline uint32_t function_number(const struct node *node)
{
	return node->function - node->view->host->config->functions + 1;
}

#endif
