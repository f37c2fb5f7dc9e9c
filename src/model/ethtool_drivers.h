/* The drivers of netdevs, as ethtool sees them, and the counters of those that are built in. */
#ifndef MODEL_ETHTOOL_DRIVERS_H
#define MODEL_ETHTOOL_DRIVERS_H

#include <linux/if_link.h>

#include "model/config.h"
#include "model/faults.h"

#define STATISTIC_OF(member) (offsetof(struct rtnl_link_stats64, member) / sizeof(uint64_t))

enum net_driver {
	NET_DRIVER_DESCRIBED, /* its counters are those that the model or the host file lists */
	NET_DRIVER_MLX5,
	NET_DRIVER_MLX5_IPOIB,
	NET_DRIVER_MLX5_REPRESENTOR,
	NET_DRIVER_IPOIB,
	NET_DRIVER_BONDING,
};

/* The driver of the netdev of such a port, unless that is a bond or a representor. */
enum net_driver net_driver_of_port(const struct device_config *device,
				   const struct port_config *port);

/* @netdev must have an owner. */
enum net_driver net_driver_of(const struct netdev *netdev);

/* As `ethtool -i` has them. The name is NULL if the netdev has no driver that could answer. */
const char *net_driver_name(const struct netdev *netdev);
void net_driver_put_firmware(const struct netdev *netdev, char text[ETHTOOL_TEXT_SIZE]);

/* Whether the netdev has an Ethernet port of its own, with a cable. */
bool net_driver_has_cable(const struct netdev *netdev);

/* Whether the netdev's driver has this request of ethtool, so that a fault on it can fire. */
bool net_driver_has_request(struct netdev *netdev, enum operation operation);

/* Appends the driver's own counters to @list. Returns 0 or -ENOMEM. */
int net_driver_list_counters(enum net_driver driver, const struct ethtool_config *config,
			     struct ethtool_list *list);

/* ethtool_mlx5.c: the same, for the three drivers of mlx5. */
int mlx5_list_counters(enum net_driver driver, const struct ethtool_config *config,
		       struct ethtool_list *list);

/* Writes @pattern to @name, with @number for its %d. Returns whether the name fits. */
bool ethtool_put_name(char name[ETHTOOL_TEXT_SIZE], const char *pattern, unsigned int number);

static inline void ethtool_list_free_auto(struct ethtool_list *list)
{
	vec_free(&list->counters);
}

#endif
