/* The character devices in /dev/infiniband: their numbers, and who serves them once opened. */
#ifndef CORE_CHARDEV_H
#define CORE_CHARDEV_H

#include "core/device.h"
#include "iface/tree.h"

#define UMAD_ABI 5
#define UVERBS_ABI 6
#define RDMA_CM_ABI 4

/* A view puts one of these in host->chardev_drivers, to serve one kind of character device. */
struct chardev_driver {
	/* @port is NULL for a character device that belongs to the whole device. */
	int (*open)(struct chardev_driver *driver, struct rdmasim_device *dev,
		    struct rdmasim_port *port, struct tree_file **file);
	/* Optional. How many of its files are open. */
	size_t (*count_open)(const struct chardev_driver *driver);
};

/* Gives the device and its ports the lowest free numbers. Returns 0, or -ENOMEM with none given. */
int chardev_add_all(struct rdmasim_device *dev);
void chardev_remove_all(struct rdmasim_device *dev);

/* Gives and takes numbers as the loaded modules ask. Giving needs the room of the next function. */
void chardev_follow_modules(struct rdmasim_device *dev);
int chardev_reserve_for_all(struct rdmasim_host *host); /* 0 or -ENOMEM */

/* The major and minor number of umadN, issmN or uverbsN, or of rdma_cm with @n as 0. */
dev_t chardev_number(enum chardev kind, uint32_t n);

/* Gives -EACCES for a kind that nothing serves. */
int chardev_open(enum chardev kind, struct rdmasim_device *dev, struct rdmasim_port *port,
		 struct tree_file **file);

#endif
