/* The view of /dev/infiniband/umadN: management datagrams for programs such as perfquery. */
#ifndef VIEWS_UMAD_UMAD_H
#define VIEWS_UMAD_UMAD_H

#include "core/chardev.h"

struct umad {
	struct chardev_driver driver;
	struct rdmasim_host *host;
	VEC(struct umad_file *) files; /* those that are open */
};

/* Makes the host's umadN devices openable. */
void umad_init(struct umad *view, struct rdmasim_host *host);

/* Every file must have been closed. */
void umad_release(struct umad *view);

#endif
