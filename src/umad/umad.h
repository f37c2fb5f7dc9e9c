/* /dev/infiniband/umadN: management datagrams for programs such as perfquery. */
#ifndef UMAD_UMAD_H
#define UMAD_UMAD_H

#include "core/host.h"
#include "util/tree.h"

int umad_open(struct rdmasim_port *port, struct tree_file **file);

#endif
