/*
 * The only way to call a driver's operations. Each function passes the gate first, and so may give
 * the operation's fault or -EWAIT. Each also knows what the kernel does when a driver leaves the
 * operation out. The operations themselves are described in <rdmasim/driver.h>.
 */
#ifndef CORE_OPERATIONS_H
#define CORE_OPERATIONS_H

#include "core/device.h"
#include "model/faults.h"

int driver_query_device(struct call *call, struct rdmasim_device *dev,
			struct rdmasim_device_attr *attr);
int driver_query_port(struct call *call, struct rdmasim_port *port, struct rdmasim_port_attr *attr);
int driver_get_port_immutable(struct call *call, struct rdmasim_port *port,
			      struct rdmasim_port_immutable *fixed);
int driver_query_gid(struct call *call, struct rdmasim_port *port, uint32_t index,
		     struct rdmasim_gid *gid);
int driver_query_pkey(struct call *call, struct rdmasim_port *port, uint32_t index, uint16_t *pkey);
enum rdmasim_link_layer driver_get_link_layer(struct call *call, struct rdmasim_port *port);
void driver_get_dev_fw_str(struct call *call, struct rdmasim_device *dev,
			   char text[RDMASIM_FW_VER_SIZE]);
int driver_modify_device(struct call *call, struct rdmasim_device *dev,
			 const char desc[RDMASIM_NODE_DESC_SIZE]);

/* Returns an enum rdmasim_mad_result, -EWAIT, or -ENOSYS if the driver lacks the operation. */
int driver_process_mad(struct call *call, struct rdmasim_port *port, const uint8_t *in,
		       uint8_t *out);

/* These two give NULL for any failure, so @call must be one that cannot wait. */
struct rdmasim_stats *driver_alloc_hw_device_stats(struct call *call, struct rdmasim_device *dev);
struct rdmasim_stats *driver_alloc_hw_port_stats(struct call *call, struct rdmasim_port *port);

/* Never returns more than the number of counters in @stats. */
int driver_get_hw_stats(struct call *call, struct rdmasim_device *dev, struct rdmasim_stats *stats,
			uint32_t port, uint32_t index);
int driver_modify_hw_stat(struct call *call, struct rdmasim_port *port, uint32_t index,
			  bool enable);

/* Sets counter->stats. */
int driver_counter_alloc_stats(struct call *call, struct rdmasim_counter *counter);
void driver_counter_dealloc(struct call *call, struct rdmasim_counter *counter);
int driver_counter_bind_qp(struct call *call, struct rdmasim_counter *counter, struct resource *qp);
int driver_counter_unbind_qp(struct call *call, struct rdmasim_counter *counter,
			     struct resource *qp);
int driver_counter_update_stats(struct call *call, struct rdmasim_counter *counter);

void driver_disassociate_ucontext(struct call *call, struct rdmasim_device *dev);
int driver_add_sub_dev(struct call *call, struct rdmasim_device *dev, unsigned int type);
void driver_del_sub_dev(struct call *call, struct rdmasim_device *dev);
int driver_fill_res_raw(struct call *call, struct rdmasim_device *dev, const struct resource *res,
			uint8_t page[RDMASIM_PAGE_SIZE]);

/* The core carries out verbs itself, so this only passes the gate of @verb. */
int driver_permit_verb(struct call *call, struct rdmasim_device *dev, enum operation verb);

/* A write to a driver's file, which has passed the gate as a file. It may change anything. */
int driver_store_device_file(struct rdmasim_device *dev, const struct rdmasim_device_file *file,
			     const char *value, size_t len);
int driver_store_port_file(struct rdmasim_port *port, const struct rdmasim_port_file *file,
			   const char *value, size_t len);

/*
 * The rest are the simulated hardware's calls to its driver. The kernel has no such operations, so
 * they pass no gate.
 */
extern const struct hw_port_hooks driver_port_hooks;
void driver_pma_changed(struct rdmasim_port *port, enum rdmasim_pma_counter which, uint64_t delta);
size_t driver_get_usage(struct rdmasim_device *dev, struct rdmasim_usage *usage, size_t room);

/*
 * Which of the operations that take faults the core may ever call for @port, or for the device or
 * any of its ports if @port is NULL. Bit n stands for operation n.
 */
uint32_t driver_callable(const struct rdmasim_device *dev, const struct rdmasim_port *port);

#endif
