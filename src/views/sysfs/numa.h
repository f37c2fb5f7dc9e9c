/* What the files of PCI functions and buses take from the host's NUMA nodes. */
#ifndef VIEWS_SYSFS_NUMA_H
#define VIEWS_SYSFS_NUMA_H

#include "views/sysfs/node.h"

bool sysfs_has_numa_nodes(const struct node *node);

/* Only for a host that has NUMA nodes. A @numa_node that it lacks stands for all CPUs. */
int sysfs_put_numa_cpu_list(const struct node *node, int32_t numa_node, struct text *out);
int sysfs_put_numa_cpu_mask(const struct node *node, int32_t numa_node, struct text *out);

#endif
