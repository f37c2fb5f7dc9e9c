/* The modules that attach to a device: management datagrams, user verbs, connection manager. */
#ifndef CORE_CLIENTS_H
#define CORE_CLIENTS_H

#include "core/device.h"

#define UMAD_ABI 5
#define UVERBS_ABI 6
#define RDMA_CM_ABI 4

enum chardev { CHARDEV_UMAD, CHARDEV_ISSM, CHARDEV_UVERBS, CHARDEV_RDMA_CM };

/* After a failure, freeing the device's resources is all that is left to do. */
int clients_attach(struct rdmasim_device *dev);
void clients_detach(struct rdmasim_device *dev);

/* The device number of umadN, issmN, uverbsN or rdma_cm. */
dev_t chardev_number(enum chardev type, uint32_t n);

#endif
