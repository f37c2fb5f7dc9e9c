/*
 * mlx5: ConnectX-4 and later. This is the state of a device, which the driver's files share.
 *
 * In switchdev mode, each port but the last is a representor: it stands for another PCI function's
 * virtual port (vport). The last port is the uplink. In multi-port mode, each port after the first
 * belongs to another PCI function, which may not have joined the device yet.
 *
 * Observable behaviour follows Linux 6.12, drivers/infiniband/hw/mlx5.
 */
#ifndef DRIVERS_MLX5_MLX5_H
#define DRIVERS_MLX5_MLX5_H

#include "drivers/drivers.h"

#define MLX5_COUNTERS_MAX 40

/* The kinds of packet that optional counters count. A packet counts as the first kind it fits. */
enum mlx5_flow_type { FLOW_RX_CE, FLOW_RX_CNP, FLOW_RX_ALL, FLOW_TX_CNP, FLOW_TX_ALL, FLOW_TYPES };

/*
 * A list of hardware counters. It has four groups, in this order: queue counters, congestion
 * counters, the physical port's counters, and optional counters.
 */
struct mlx5_counter_list {
	struct rdmasim_stat_desc descs[MLX5_COUNTERS_MAX];
	uint8_t count;
	uint8_t first_congestion, first_physical, first_optional;
};

struct mlx5_dev {
	struct mlx5_counter_list function_counters;
	struct mlx5_counter_list *representor_counters; /* only in switchdev mode */
	bool switchdev, multi_port, has_sub_device;
	uint32_t last_counter_id, qp_counters;
	struct mlx5_flow_table *tables[FLOW_TYPES];
	uint32_t flow_counters, rules;
};

static inline struct mlx5_dev *mlx5_of(struct rdmasim_port *port)
{
	return rdmasim_device_private(rdmasim_port_device(port));
}

/* port.c */
int mlx5_set_up_port(struct rdmasim_port *port);
int mlx5_query_port(struct rdmasim_port *port, struct rdmasim_port_attr *attr);
/* Whether the port's PCI function has joined the device. It has, except in multi-port mode. */
bool mlx5_port_joined(struct rdmasim_port *port);
/* The last port, which in switchdev mode is the only one with a cable. */
struct rdmasim_port *mlx5_uplink(struct rdmasim_device *dev);

/* counters.c */
int mlx5_set_up_counters(struct rdmasim_device *dev);

/* pma.c */
int mlx5_set_up_pma(struct rdmasim_port *port);
enum rdmasim_mad_result mlx5_process_mad(struct rdmasim_port *port, const uint8_t *in,
					 uint8_t *out);
void mlx5_pma_changed(struct rdmasim_port *port, enum rdmasim_pma_counter which, uint64_t delta);

/* steering.c */
void mlx5_add_optional_counters(struct rdmasim_device *dev, struct mlx5_counter_list *list);
int mlx5_modify_hw_stat(struct rdmasim_port *port, unsigned int index, bool enable);
void mlx5_steer(struct rdmasim_port *port, const struct rdmasim_packets *packets);
void mlx5_destroy_steering(struct rdmasim_device *dev);

#endif
