/* The file view of a host: a tree with `sys` and `dev/infiniband` at its root. */
#ifndef VIEWS_SYSFS_SYSFS_H
#define VIEWS_SYSFS_SYSFS_H

#include "core/host.h"
#include "iface/tree.h"

struct sysfs {
	struct tree tree;
	struct rdmasim_host *host;
	struct caller caller;
};

/* A view holds no state of its own, so there is nothing to free. */
void sysfs_init(struct sysfs *view, struct rdmasim_host *host);

/*
 * What @pattern matches below a device, its file rules aside: bit 0 for any regular file, bit 1 for
 * anything else.
 */
enum { MATCHES_FILE = BIT(0), MATCHES_OTHER = BIT(1) };
unsigned int sysfs_matches(struct rdmasim_device *dev, const char *pattern);

#endif
