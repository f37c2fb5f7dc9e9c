/*
 * The answers of netdevs' drivers. Observable behaviour follows Linux 6.12: mlx5's en_ethtool.c,
 * ipoib/ethtool.c and en_rep.c, ipoib_ethtool.c, and bond_main.c.
 */
#include "views/ethtool/driver.h"

#include <stdio.h>
#include <sys/utsname.h>

#include "model/adapter.h"
#include "model/ethtool_drivers.h"
#include "model/gate.h"
#include "model/link.h"
#include "model/pci.h"

#define BONDING_ABI_VERSION "2"

/* A request that unplugs the device finds that the netdev has gone. */
static int pass_gate(struct call *call, const struct netdev *netdev, enum operation operation)
{
	const struct fault_point point = {
		.adapter = netdev->owner->adapter,
		.kind = ACCESS_QUERY,
		.name = operation_table[operation].name,
		.operation = operation,
		.port = netdev->owner->number,
	};
	int ret = gate(call, point);

	return ret == -EUNPLUGGED ? -ENODEV : ret;
}

int ethtool_get_driver_info(struct call *call, struct netdev *netdev, struct ethtool_drvinfo *info)
{
	const struct pci_function *function = netdev_function(netdev);
	const char *version = netdev->owner->config->ethtool.version;
	enum net_driver driver = net_driver_of(netdev);
	const char *name = net_driver_name(netdev);
	const struct ethtool_list *list;
	struct utsname system;
	int ret = name ? pass_gate(call, netdev, OP_ETHTOOL_DRIVER) : -EOPNOTSUPP;

	if (ret < 0)
		return ret;
	list = ethtool_counters(netdev);
	if (!list)
		return -ENOMEM;
	*info = (struct ethtool_drvinfo){ .cmd = ETHTOOL_GDRVINFO, .n_stats = list->counters.len };
	copy_string(info->driver, sizeof(info->driver), name);
	if (version && driver != NET_DRIVER_BONDING)
		copy_string(info->version, sizeof(info->version), version);
	else if (uname(&system) == 0)
		copy_string(info->version, sizeof(info->version), system.release);
	if (driver == NET_DRIVER_BONDING)
		copy_string(info->fw_version, sizeof(info->fw_version), BONDING_ABI_VERSION);
	else
		net_driver_put_firmware(netdev, info->fw_version);
	if (function)
		snprintf(info->bus_info, sizeof(info->bus_info), "%s", function->config->address);
	return 0;
}

static void add_ethernet_settings(const struct hw_port *port, struct link_settings *settings)
{
	const struct port_config *config = port->config;
	uint32_t widths = config->supported.width | config->attr.width | port->attr.width;
	uint32_t speeds = config->supported.speed | config->attr.speed | port->attr.speed;

	settings->port = PORT_DA;
	settings->autoneg = AUTONEG_ENABLE;
	link_modes_of((struct lanes){ .width = widths, .speed = speeds }, settings->supported);
	memcpy(settings->advertised, settings->supported, sizeof(settings->advertised));
	if (!config->ethtool.global_pause)
		settings->advertised[0] &= ~BIT(ETHTOOL_LINK_MODE_Pause_BIT);
}

int ethtool_get_link_settings(struct call *call, const struct netdev *netdev,
			      struct link_settings *settings)
{
	uint64_t mbps;
	int ret;

	if (net_driver_of(netdev) == NET_DRIVER_MLX5_REPRESENTOR)
		return -EOPNOTSUPP;
	ret = pass_gate(call, netdev, OP_ETHTOOL_LINK);
	if (ret < 0)
		return ret;
	mbps = netdev_mbps(netdev);
	*settings = (struct link_settings){
		.speed = mbps ? mbps : (uint32_t)SPEED_UNKNOWN,
		.duplex = mbps ? DUPLEX_FULL : DUPLEX_UNKNOWN,
		.port = PORT_OTHER,
		.autoneg = AUTONEG_DISABLE,
	};
	if (net_driver_has_cable(netdev))
		add_ethernet_settings(netdev->owner, settings);
	return 0;
}

int ethtool_get_link(struct call *call, const struct netdev *netdev, bool *has_link)
{
	int ret = pass_gate(call, netdev, OP_ETHTOOL_LINK);

	if (ret == 0)
		*has_link = netdev_has_carrier(netdev);
	return ret;
}

int ethtool_get_pause(struct call *call, const struct netdev *netdev, bool *is_on)
{
	if (!net_driver_has_cable(netdev))
		return -EOPNOTSUPP;
	*is_on = netdev->owner->config->ethtool.global_pause;
	return pass_gate(call, netdev, OP_ETHTOOL_PAUSE);
}

int ethtool_get_counters(struct call *call, struct netdev *netdev, const struct ethtool_list **list)
{
	int ret;

	*list = ethtool_counters(netdev);
	if (!*list)
		return -ENOMEM;
	if (!net_driver_has_request(netdev, OP_ETHTOOL_STATS))
		return -EOPNOTSUPP;
	ret = pass_gate(call, netdev, OP_ETHTOOL_STATS);
	if (ret == 0)
		ethtool_catch_up(netdev);
	return ret;
}
