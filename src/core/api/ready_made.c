/* The ready-made operations of <rdmasim/driver.h>, which answer from the hardware as it is. */
#include "base/bits.h"
#include "core/qp_counter.h"
#include "core/stats.h"
#include "model/address.h"

static int query_device(struct rdmasim_device *dev, struct rdmasim_device_attr *attr)
{
	*attr = dev->adapter->attr;
	return 0;
}

static int query_port(struct rdmasim_port *port, struct rdmasim_port_attr *attr)
{
	*attr = hw_port_query(port->hw);
	return 0;
}

static int get_port_immutable(struct rdmasim_port *port, struct rdmasim_port_immutable *fixed)
{
	*fixed = port->hw->fixed;
	return 0;
}

static int query_gid(struct rdmasim_port *port, uint32_t index, struct rdmasim_gid *gid)
{
	const struct hw_port *hw = port->hw;

	*gid = hw_port_gid(hw, index);
	if (gid_is_empty(gid) && protocol_is_infiniband(hw->fixed.protocol) &&
	    (hw->adapter->attr.features & RDMASIM_FEATURE_PREFIX_GIDS))
		bits_put(gid->raw, 0, 64, hw->attr.subnet_prefix);
	return 0;
}

static int query_pkey(struct rdmasim_port *port, uint32_t index, uint16_t *pkey)
{
	*pkey = hw_port_pkey(port->hw, index);
	return 0;
}

static enum rdmasim_link_layer get_link_layer(struct rdmasim_port *port)
{
	uint32_t protocol = port->hw->fixed.protocol;

	if (protocol_is_infiniband(protocol))
		return RDMASIM_LINK_INFINIBAND;
	if (protocol_is_ethernet(protocol))
		return RDMASIM_LINK_ETHERNET;
	return RDMASIM_LINK_UNKNOWN;
}

static void get_dev_fw_str(struct rdmasim_device *dev, char text[RDMASIM_FW_VER_SIZE])
{
	copy_string(text, RDMASIM_FW_VER_SIZE, dev->adapter->attr.fw_ver ?: "");
}

const struct rdmasim_device_ops *rdmasim_hardware_ops(void)
{
	static const struct rdmasim_device_ops ops = {
		.size = sizeof(ops),
		.query_device = query_device,
		.query_port = query_port,
		.get_port_immutable = get_port_immutable,
		.query_gid = query_gid,
		.query_pkey = query_pkey,
		.get_link_layer = get_link_layer,
		.get_dev_fw_str = get_dev_fw_str,
	};

	return &ops;
}

struct rdmasim_stats *rdmasim_alloc_device_stats(struct rdmasim_device *dev)
{
	return rdmasim_stats_new(dev, 0, SIZE_MAX);
}

struct rdmasim_stats *rdmasim_alloc_port_stats(struct rdmasim_port *port)
{
	return rdmasim_stats_new(port->dev, port->number, SIZE_MAX);
}

int rdmasim_get_all_stats(struct rdmasim_device *dev, struct rdmasim_stats *stats, uint32_t port,
			  int index)
{
	rdmasim_stats_fetch(stats, dev, port, 0, SIZE_MAX);
	return (int)stats->count;
}

int rdmasim_set_node_desc(struct rdmasim_device *dev, const char desc[RDMASIM_NODE_DESC_SIZE])
{
	memcpy(dev->adapter->attr.node_desc, desc, RDMASIM_NODE_DESC_SIZE);
	return 0;
}

int rdmasim_load_qp_counter(struct rdmasim_counter *counter, struct rdmasim_stats *stats)
{
	stats_copy_in(stats, counter->hardware, 0, SIZE_MAX);
	return 0;
}
