/* The view of /dev/infiniband/rdma_cm: the commands of librdmacm. */
#ifndef VIEWS_UCMA_UCMA_H
#define VIEWS_UCMA_UCMA_H

#include "core/host.h"
#include "iface/device_file.h"

/* An open file does not need the view, and may outlive it. It must not outlive the host. */
struct ucma_view {
	struct device_opener opener;
	struct rdmasim_host *host;
};

void ucma_view_init(struct ucma_view *view, struct rdmasim_host *host);

#endif
