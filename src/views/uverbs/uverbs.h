/* The view of /dev/infiniband/uverbsN: the commands of libibverbs and of its providers. */
#ifndef VIEWS_UVERBS_UVERBS_H
#define VIEWS_UVERBS_UVERBS_H

#include "core/host.h"
#include "iface/device_file.h"

/* An open file does not need the view, and may outlive it. It must not outlive the host. */
struct uverbs_view {
	struct device_opener opener;
	struct rdmasim_host *host;
};

void uverbs_view_init(struct uverbs_view *view, struct rdmasim_host *host);

#endif
