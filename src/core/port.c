/* Questions about a port. Each goes to the driver afresh, through the adapter's faults. */
#include "core/device.h"
#include "hardware/adapter.h"

struct rdmasim_device *rdmasim_port_device(struct rdmasim_port *port)
{
	return port->dev;
}

uint32_t rdmasim_port_number(const struct rdmasim_port *port)
{
	return port->number;
}

const char *rdmasim_port_netdev(const struct rdmasim_port *port)
{
	return port_netdev(port) ? port_netdev(port)->name : NULL;
}

int port_query(struct rdmasim_port *port, struct rdmasim_port_attr *attr)
{
	int ret;

	*attr = (struct rdmasim_port_attr){ 0 };
	if (port->fixed.protocol == RDMASIM_PROTOCOL_IWARP && !port_netdev(port))
		return -ENODEV;
	ret = fault_check(port->dev, port->number, OP_QUERY_PORT);
	return ret < 0 ? ret : port->dev->ops.query_port(port, attr);
}

enum rdmasim_link_layer port_link_layer(struct rdmasim_port *port)
{
	if (port->dev->ops.get_link_layer)
		return port->dev->ops.get_link_layer(port);
	if (port->dev->attr.node_type >= RDMASIM_NODE_CA &&
	    port->dev->attr.node_type <= RDMASIM_NODE_ROUTER)
		return RDMASIM_LINK_INFINIBAND;
	return RDMASIM_LINK_ETHERNET;
}

int port_query_gid(struct rdmasim_port *port, uint32_t index, struct rdmasim_gid *gid)
{
	*gid = (struct rdmasim_gid){ 0 };
	return port->dev->ops.query_gid ? port->dev->ops.query_gid(port, index, gid) : 0;
}

int port_query_pkey(struct rdmasim_port *port, uint32_t index, uint16_t *pkey)
{
	*pkey = 0;
	return port->dev->ops.query_pkey ? port->dev->ops.query_pkey(port, index, pkey) :
					   -EOPNOTSUPP;
}

int port_process_mad(struct rdmasim_port *port, const uint8_t *in, uint8_t *out)
{
	int ret;

	if (!port->dev->ops.process_mad)
		return -ENOSYS;
	ret = fault_check(port->dev, port->number, OP_PROCESS_MAD);
	if (ret < 0)
		return ret == -EWAIT ? ret : RDMASIM_MAD_FAILURE;
	memset(out, 0, RDMASIM_MAD_SIZE);
	return port->dev->ops.process_mad(port, in, out);
}
