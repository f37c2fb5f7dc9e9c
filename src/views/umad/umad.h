/* /dev/infiniband/umadN: management datagrams for programs such as perfquery. */
#ifndef VIEWS_UMAD_UMAD_H
#define VIEWS_UMAD_UMAD_H

#include "core/host.h"
#include "iface/tree.h"

int umad_open(struct rdmasim_port *port, struct tree_file **file);

#endif
