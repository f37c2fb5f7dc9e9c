/* The file view of a host: a tree with `sys` and `dev/infiniband` at its root. */
#ifndef VIEWS_SYSFS_SYSFS_H
#define VIEWS_SYSFS_SYSFS_H

#include "core/host.h"
#include "iface/tree.h"

struct sysfs {
	struct tree tree;
	struct rdmasim_host *host;
};

/* The view holds no state of its own, so there is nothing to free. */
void sysfs_init(struct sysfs *view, struct rdmasim_host *host);

/* The id of a device's directory, which /sys/class/infiniband links to. */
uint64_t sysfs_device_directory(struct rdmasim_device *dev);

/*
 * Appends the paths, from the root, of nodes from which all that @region has in /sys can be reached
 * without leaving the region. Each path ends in a NUL. Some may not exist. Returns 0 or -ENOMEM.
 */
int sysfs_list_entrances(struct rdmasim_host *host, struct call *call, uint32_t region,
			 struct text *paths);

#endif
