/* What verbs say of a device and its ports. It is the state that sysfs and netlink show. */
#ifndef CORE_VERBS_QUERY_H
#define CORE_VERBS_QUERY_H

#include <infiniband/verbs.h>
#include <rdma/ib_user_verbs.h>

#include "core/device.h"
#include "model/verbs_config.h"

/* What the device can hold. */
const struct verbs_limits *verbs_limits_of(const struct rdmasim_device *dev);

/* Each of these three passes the gate, and so may give a fault or -EWAIT. */

/* Fills all but the response's length. */
int verbs_query_device(struct call *call, struct rdmasim_device *dev,
		       struct ib_uverbs_ex_query_device_resp *response);
int verbs_query_port(struct call *call, struct rdmasim_port *port,
		     struct ib_uverbs_query_port_resp_ex *response);
/* Gives -EINVAL for an index outside the table, and -ENODATA for an empty slot. */
int verbs_query_gid(struct call *call, struct rdmasim_port *port, uint32_t index,
		    struct ibv_gid_entry *entry);

/* The port's MTU now. No fault applies. */
enum ibv_mtu verbs_active_mtu(struct rdmasim_port *port);

#endif
