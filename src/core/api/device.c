/* The functions of <rdmasim/driver.h> that reach a device, its ports and their attributes. */
#include "core/qp_counter.h"

/* clang-format off */
#define DEVICE_OPS_MEMBERS(X) \
	X(query_device) X(query_port) X(get_port_immutable) X(query_gid) X(query_pkey) \
	X(get_link_layer) X(get_dev_fw_str) X(modify_device) X(process_mad) \
	X(alloc_hw_device_stats) X(alloc_hw_port_stats) X(get_hw_stats) X(modify_hw_stat) \
	X(counter_alloc_stats) X(counter_dealloc) X(counter_bind_qp) X(counter_unbind_qp) \
	X(counter_update_stats) X(device_group) X(port_groups) X(disassociate_ucontext) \
	X(add_sub_dev) X(del_sub_dev) X(fill_res_raw) X(steer) X(pma_changed) X(get_usage) \
	X(link_came_up)
/* clang-format on */

/* The size in the first release, which is taken if a driver has left `size` out. */
#define FIRST_OPS_SIZE (offsetof(struct rdmasim_device_ops, link_came_up) + sizeof(void (*)(void)))

#define FILL_IF_EMPTY(member) \
	if (!dev->ops.member) \
		dev->ops.member = given.member;

void rdmasim_device_set_ops(struct rdmasim_device *dev, const struct rdmasim_device_ops *ops)
{
	struct rdmasim_device_ops given = { 0 };

	memcpy(&given, ops, MIN(ops->size ?: FIRST_OPS_SIZE, sizeof(given)));
	DEVICE_OPS_MEMBERS(FILL_IF_EMPTY)
}

void *rdmasim_device_private(struct rdmasim_device *dev)
{
	return dev->private;
}

bool rdmasim_device_firmware(const struct rdmasim_device *dev, const char *capability)
{
	const struct device_config *config = dev->adapter->config;
	const struct rdmasim_capability *table = config->driver->firmware;

	for (unsigned int i = 0; table && table[i].name; i++)
		if (same(table[i].name, capability))
			return (config->firmware & (UINT64_C(1) << i)) != 0;
	return false;
}

bool rdmasim_device_is_sub(const struct rdmasim_device *dev)
{
	return dev->adapter->parent != NULL;
}

uint32_t rdmasim_device_port_count(const struct rdmasim_device *dev)
{
	return dev->port_count;
}

struct rdmasim_port *rdmasim_device_port(struct rdmasim_device *dev, uint32_t position)
{
	return position < dev->port_count ? &dev->ports[position] : NULL;
}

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

const struct rdmasim_device_attr *rdmasim_device_get_attr(const struct rdmasim_device *dev)
{
	return &dev->adapter->attr;
}

void rdmasim_device_set_attr(struct rdmasim_device *dev, const struct rdmasim_device_attr *attr,
			     size_t size)
{
	memmove(&dev->adapter->attr, attr, MIN(size, sizeof(*attr)));
	device_changed(dev);
}

const struct rdmasim_port_attr *rdmasim_port_get_attr(const struct rdmasim_port *port)
{
	return &port->hw->attr;
}

void rdmasim_port_set_attr(struct rdmasim_port *port, const struct rdmasim_port_attr *attr,
			   size_t size)
{
	struct rdmasim_port_attr whole = port->hw->attr;

	memcpy(&whole, attr, MIN(size, sizeof(whole)));
	hw_port_set_attr(port->hw, &whole);
}

int rdmasim_port_set_down_rate(struct rdmasim_port *port, uint32_t width, uint32_t speed)
{
	if (port->hw->bound)
		return -EBUSY;
	if (!port->hw->config->down_rate.width)
		port->hw->down_rate = (struct lanes){ .width = width, .speed = speed };
	return 0;
}

int rdmasim_port_set_unassigned_lid(struct rdmasim_port *port, uint32_t lid)
{
	if (port->hw->bound)
		return -EBUSY;
	hw_port_await_lid(port->hw, lid);
	return 0;
}

const struct rdmasim_port_immutable *rdmasim_port_get_fixed(const struct rdmasim_port *port)
{
	return &port->hw->fixed;
}

int rdmasim_port_set_fixed(struct rdmasim_port *port, const struct rdmasim_port_immutable *fixed,
			   size_t size)
{
	if (port->hw->bound)
		return -EBUSY;
	memmove(&port->hw->fixed, fixed, MIN(size, sizeof(*fixed)));
	return 0;
}

struct rdmasim_port *rdmasim_counter_port(struct rdmasim_counter *counter)
{
	return counter->port;
}

uint32_t rdmasim_counter_id(const struct rdmasim_counter *counter)
{
	return counter->id;
}

void rdmasim_counter_set_id(struct rdmasim_counter *counter, uint32_t id)
{
	counter->id = id;
}

bool rdmasim_qp_in_reset(const struct rdmasim_qp *qp)
{
	return qp->res.state == QP_RESET;
}
