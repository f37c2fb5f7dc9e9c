/* The built-in drivers, and what they share. They use the public driver API alone. */
#ifndef DRIVERS_DRIVERS_H
#define DRIVERS_DRIVERS_H

#include <rdmasim/driver.h>

#include "base/base.h"

extern const struct rdmasim_driver generic_driver, mlx4_driver, mlx5_driver;

#define each_driver_port(port, dev)                                         \
	for (struct rdmasim_port *port = rdmasim_device_port(dev, 0); port; \
	     port = driver_next_port(port))

/* Ties an event to a counter. A table of these ends with a NULL event. */
struct driver_move {
	const char *event, *counter;
};

struct rdmasim_port *driver_next_port(struct rdmasim_port *port);
bool driver_port_is_infiniband(struct rdmasim_port *port);

/* Adds the moves whose counter exists on port @bank, or on the device for 0. */
int driver_add_moves(struct rdmasim_port *port, uint32_t bank, const struct driver_move *moves);

/* A link that goes down counts in the PMA. On InfiniBand, congestion counts as waiting. */
int driver_add_pma_moves(struct rdmasim_port *port);

int driver_show_line(char *page, const char *text);
void driver_disassociate(struct rdmasim_device *dev);

/* Every mlx4 and mlx5 port has a rate and a P_Key, and ibstat aborts on one that lacks either. */
#define MELLANOX_PKEY 0xffff

/* The labels of a Mellanox adapter: the host file's, or what the firmware would report. */
int mellanox_show_hca_type(struct rdmasim_device *dev, char *page);
int mellanox_show_hw_rev(struct rdmasim_device *dev, char *page);
int mellanox_show_board_id(struct rdmasim_device *dev, char *page);

#endif
