/*
 * mlx5: ConnectX-4 and later. A device's state, shared by the driver's three files.
 * Observable behaviour follows Linux 6.12, drivers/infiniband/hw/mlx5.
 */
#ifndef DRIVERS_MLX5_MLX5_H
#define DRIVERS_MLX5_MLX5_H

#include "drivers/drivers.h"

#define MLX5_COUNTERS_MAX 40
#define MLX5_PORTS_MAX 1023 /* as on any device */

/* Kinds of flow counter. In each direction, an earlier one's rules come first. */
enum mlx5_flow_type { FLOW_RX_CE, FLOW_RX_CNP, FLOW_RX_ALL, FLOW_TX_CNP, FLOW_TX_ALL, FLOW_TYPES };

/* A list of counters, in index order. */
struct mlx5_layout {
	struct rdmasim_stat_desc descs[MLX5_COUNTERS_MAX];
	uint8_t count, ordinary;
	uint8_t congestion, congestion_end; /* where that group is */
};

struct mlx5_dev {
	struct mlx5_layout own, vport; /* the function's counters, and a represented function's */
	bool switchdev, multi_port, has_sub;
	/* By port number: DOWN ever since the host file, which says what the port reports. */
	bool described_down[MLX5_PORTS_MAX + 1];
	uint32_t last_set_id, qp_sets;
	struct mlx5_flow_table *tables[FLOW_TYPES];
	uint32_t flow_counters, rules;
};

static inline struct mlx5_dev *mlx5_of(struct rdmasim_port *port)
{
	return rdmasim_device_private(rdmasim_port_device(port));
}

/* Whether the port's own function is part of the device. Only a multi-port device has others. */
bool mlx5_port_joined(struct rdmasim_port *port);

int mlx5_setup_counters(struct rdmasim_device *dev);

/* Optional counters: their descriptors, and the steering behind them. */
void mlx5_add_optional(struct rdmasim_device *dev, struct mlx5_layout *layout);
int mlx5_modify_hw_stat(struct rdmasim_port *port, unsigned int index, bool enable);
void mlx5_steer(struct rdmasim_port *port, const struct rdmasim_packets *packets);
void mlx5_destroy_steering(struct rdmasim_device *dev);

#endif
