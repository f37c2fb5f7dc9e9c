/* Which driver a netdev has, and the counters of IPoIB's own. */
#include "model/ethtool_drivers.h"

#include <stdio.h>

#include "model/adapter.h"
#include "model/pci.h"

#define MLX5_BOARD_ID_LENGTH 16

enum net_driver net_driver_of_port(const struct device_config *device,
				   const struct port_config *port)
{
	bool is_mlx5 = same(device->driver->name, "mlx5");

	if (protocol_is_infiniband(port->fixed.protocol))
		return is_mlx5 ? NET_DRIVER_MLX5_IPOIB : NET_DRIVER_IPOIB;
	return is_mlx5 ? NET_DRIVER_MLX5 : NET_DRIVER_DESCRIBED;
}

/* In switchdev mode, each port but the last stands for another PCI function. */
static bool is_representor(const struct hw_port *port)
{
	const struct device_config *device = port->adapter->config;
	const struct rdmasim_capability *capabilities = device->driver->firmware;

	if (port == &port->adapter->ports[port->adapter->port_count - 1])
		return false;
	for (unsigned int i = 0; capabilities && capabilities[i].name; i++)
		if (same(capabilities[i].name, "switchdev"))
			return (device->firmware >> i) & 1;
	return false;
}

enum net_driver net_driver_of(const struct netdev *netdev)
{
	const struct hw_port *port = netdev->owner;
	enum net_driver driver = net_driver_of_port(port->adapter->config, port->config);

	if (netdev->config->is_bond)
		return NET_DRIVER_BONDING;
	if (driver == NET_DRIVER_MLX5 && is_representor(port))
		return NET_DRIVER_MLX5_REPRESENTOR;
	return driver;
}

bool net_driver_has_cable(const struct netdev *netdev)
{
	enum net_driver driver = net_driver_of(netdev);

	return !netdev->is_virtual && (driver == NET_DRIVER_MLX5 || driver == NET_DRIVER_DESCRIBED);
}

const char *net_driver_name(const struct netdev *netdev)
{
	static const char *const names[] = {
		[NET_DRIVER_MLX5] = "mlx5_core",
		[NET_DRIVER_MLX5_IPOIB] = "mlx5_core[ib_ipoib]",
		[NET_DRIVER_MLX5_REPRESENTOR] = "mlx5e_rep",
		[NET_DRIVER_IPOIB] = "ib_ipoib",
		[NET_DRIVER_BONDING] = "bonding",
	};
	const enum net_driver driver = net_driver_of(netdev);
	const struct pci_function *function = netdev_function(netdev);
	const char *given = netdev->owner->config->ethtool.driver;

	if (given && driver != NET_DRIVER_BONDING)
		return given;
	if (driver == NET_DRIVER_DESCRIBED)
		return function ? function->config->driver : NULL;
	return names[driver];
}

/* mlx5 adds the board's id, if there is room for it. A bond's legs are functions of its card. */
void net_driver_put_firmware(const struct netdev *netdev, char text[ETHTOOL_TEXT_SIZE])
{
	const enum net_driver driver = net_driver_of(netdev);
	const struct netdev *of_device = netdev_master(netdev) ?: netdev;
	const struct rdmasim_device_attr *attr = &of_device->owner->adapter->attr;
	const char *given = netdev->owner->config->ethtool.firmware;
	const char *version = attr->fw_ver ?: "";
	bool is_mlx5 = driver != NET_DRIVER_DESCRIBED && driver != NET_DRIVER_IPOIB;

	if (!given && is_mlx5 && attr->board_id &&
	    snprintf(text, ETHTOOL_TEXT_SIZE, "%s (%.*s)", version, MLX5_BOARD_ID_LENGTH,
		     attr->board_id) < ETHTOOL_TEXT_SIZE)
		return;
	memset(text, 0, ETHTOOL_TEXT_SIZE);
	copy_string(text, ETHTOOL_TEXT_SIZE, given ?: version);
}

bool net_driver_has_request(struct netdev *netdev, enum operation operation)
{
	const struct ethtool_list *list;

	switch (operation) {
	case OP_ETHTOOL_PAUSE:
		return net_driver_has_cable(netdev);
	case OP_ETHTOOL_STATS:
		list = ethtool_counters(netdev);
		return !list || list->counters.len > 0;
	default:
		return true;
	}
}

/* Linux 6.12, drivers/infiniband/ulp/ipoib/ipoib_ethtool.c. */
static int list_ipoib_counters(struct ethtool_list *list)
{
	static const char *const names[] = {
		"rx_packets", "tx_packets", "rx_bytes",	  "tx_bytes",
		"tx_errors",  "rx_dropped", "tx_dropped", "multicast",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		struct ethtool_counter counter = { .source = ethtool_statistic_source(names[i]) };

		copy_string(counter.name, sizeof(counter.name), names[i]);
		if (vec_push(&list->counters, counter) < 0)
			return -ENOMEM;
	}
	return 0;
}

int net_driver_list_counters(enum net_driver driver, const struct ethtool_config *config,
			     struct ethtool_list *list)
{
	switch (driver) {
	case NET_DRIVER_MLX5:
	case NET_DRIVER_MLX5_IPOIB:
	case NET_DRIVER_MLX5_REPRESENTOR:
		return mlx5_list_counters(driver, config, list);
	case NET_DRIVER_IPOIB:
		return list_ipoib_counters(list);
	default:
		return 0;
	}
}

bool ethtool_put_name(char name[ETHTOOL_TEXT_SIZE], const char *pattern, unsigned int number)
{
	const char *mark = strstr(pattern, "%d");
	int len;

	if (mark)
		len = snprintf(name, ETHTOOL_TEXT_SIZE, "%.*s%u%s", (int)(mark - pattern), pattern,
			       number, mark + strlen("%d"));
	else
		len = snprintf(name, ETHTOOL_TEXT_SIZE, "%s", pattern);
	return len < ETHTOOL_TEXT_SIZE;
}
