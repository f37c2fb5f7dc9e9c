/*
 * Finding the nodes of one region without a walk over the whole tree. An entrance is a node of the
 * region whose directory may be of another region. Every node of the region is an entrance, or can
 * be reached from one through directories of the region.
 */
#ifndef VIEWS_SYSFS_REGIONS_H
#define VIEWS_SYSFS_REGIONS_H

#include "views/sysfs/node.h"

/* pci.c: offers the entrances of child.function, whatever child.kind is. */
void pci_offer_entrances(struct node child, struct walk *walk);

/* class_device.c: offers a node like @child for each class device of child.dev but netdevs. */
void class_devices_offer_own(struct node child, struct walk *walk);

/* class_device.c: offers the entrances of the adapter's netdevs, whatever child.kind is. */
void class_devices_offer_netdevs(struct node child, const struct adapter *adapter,
				 struct walk *walk);

#endif
