/* The built-in drivers, and what they share. They use only the public driver API. */
#ifndef DRIVERS_DRIVERS_H
#define DRIVERS_DRIVERS_H

#include <rdmasim/driver.h>

#include "base/base.h"

extern const struct rdmasim_driver generic_driver, mlx4_driver, mlx5_driver;

/* The kernel's codes. */
enum { WIDTH_1X = 1, WIDTH_4X = 2 };
enum { SPEED_SDR = 1, SPEED_QDR = 4 };

#define each_driver_port(port, dev)                                         \
	for (struct rdmasim_port *port = rdmasim_device_port(dev, 0); port; \
	     port = driver_next_port(port))

/* Ties an event to a hardware counter. A table of these ends with a NULL event. */
struct driver_move {
	const char *event, *counter;
};

/* Returns NULL after the last port. */
struct rdmasim_port *driver_next_port(struct rdmasim_port *port);
bool driver_port_is_infiniband(struct rdmasim_port *port);

/* Adds those of @moves whose counter exists on port number @owner, or on the device for 0. */
int driver_add_moves(struct rdmasim_port *port, uint32_t owner, const struct driver_move *moves);

/* Makes the PMA count each loss of the link and, on InfiniBand, congestion as waiting time. */
int driver_add_pma_moves(struct rdmasim_port *port);

/* Fills a file's page with @text and a newline. */
int driver_show_line(char *page, const char *text);

/* A disassociate_ucontext() that has nothing to do, since no process holds a context. */
void driver_disassociate(struct rdmasim_device *dev);

/* Every mlx4 and mlx5 port has a rate and a P_Key. Without either, ibstat would abort. */
#define MELLANOX_PKEY 0xffff

/* The capability mask of the PMA that mlx4 and mlx5 play in the driver: extended counters only. */
#define MELLANOX_DRIVER_PMA_CAPABILITIES 0x200

/* The PMA's counters of data and of all packets, as bits of struct rdmasim_pma_profile. */
#define PMA_TRAFFIC_COUNTERS                                                                      \
	(BIT(RDMASIM_PMA_XMIT_DATA) | BIT(RDMASIM_PMA_RCV_DATA) | BIT(RDMASIM_PMA_XMIT_PACKETS) | \
	 BIT(RDMASIM_PMA_RCV_PACKETS))

/* Each shows the host file's value, or else what a Mellanox adapter's firmware would report. */
int mellanox_show_hca_type(struct rdmasim_device *dev, char *page);
int mellanox_show_hw_rev(struct rdmasim_device *dev, char *page);
int mellanox_show_board_id(struct rdmasim_device *dev, char *page);

#endif
