/*
 * Registration and teardown. Every step before the device is listed can be undone by freeing it,
 * and nothing can fail after that, so a failure leaves no trace but a used index, as in the kernel.
 * Observable behaviour follows Linux 6.12, drivers/infiniband/core/device.c and sysfs.c.
 */
#include "core/clients.h"
#include "core/counter.h"
#include "core/device.h"
#include "core/pma.h"
#include "core/stats.h"
#include "hardware/adapter.h"

static void device_free(struct rdmasim_device *dev)
{
	resources_free(dev);
	each_port(port, dev) {
		stats_free(port->stats);
		stats_free(port->history);
		vec_free(&port->counters);
	}
	stats_free(dev->stats);
	if (dev->hardware.probed && dev->config->driver->remove)
		dev->config->driver->remove(dev);
	hardware_free(dev);
	vec_free(&dev->counters);
	vec_free(&dev->modes);
	free(dev->private);
	free(dev);
}
DEFINE_AUTO(device_free, struct rdmasim_device)

static struct rdmasim_device *device_new(struct adapter *adapter)
{
	const struct device_config *config = adapter->config;
	size_t ports_size = config->port_count * sizeof(struct rdmasim_port);
	AUTO(device_free) struct rdmasim_device *dev = calloc(1, sizeof(*dev) + ports_size);

	if (!dev)
		return NULL;
	dev->host = adapter->host;
	dev->adapter = adapter;
	dev->config = config;
	dev->port_count = config->port_count;
	dev->uverbs = NO_NUMBER;
	for (uint32_t i = 0; i < dev->port_count; i++) {
		dev->ports[i].dev = dev;
		dev->ports[i].config = &config->ports[i];
		dev->ports[i].number = adapter_port_number(adapter, i);
		dev->ports[i].umad = NO_NUMBER;
	}
	dev->private = calloc(1, MAX(config->driver->private_size, 1));
	return dev->private && hardware_init(dev) == 0 ? TAKE(dev) : NULL;
}

static int query_fixed(struct rdmasim_device *dev, const char **step)
{
	const struct rdmasim_device_ops *ops = &dev->ops;
	int ret;

	*step = "a required operation is missing";
	if (!ops->query_device || !ops->query_port || !ops->get_port_immutable ||
	    ((ops->alloc_hw_device_stats || ops->alloc_hw_port_stats) && !ops->get_hw_stats))
		return -EINVAL;
	*step = "it has no ports";
	if (!dev->port_count)
		return -EINVAL;
	*step = "reading its attributes";
	each_port(port, dev) {
		ret = ops->get_port_immutable(port, &port->fixed);
		if (ret < 0)
			return ret;
		if (MAX(port->fixed.gid_table_size, port->fixed.pkey_table_size) > TABLE_SIZE_MAX)
			return -EINVAL;
	}
	ret = ops->query_device(dev, &dev->attr);
	dev->dim = dev->attr.features & RDMASIM_FEATURE_DIM;
	return ret;
}

/* Without a history set on every port, no port has QP counters; the device still registers. */
static void setup_histories(struct rdmasim_device *dev)
{
	bool complete = true;

	each_port(port, dev) {
		port->history = complete && port->number ? stats_alloc_port(port) : NULL;
		complete = port->history != NULL;
	}
	each_port(port, dev)
		if (!complete)
			stats_free(TAKE(port->history));
}

static int setup_port(struct rdmasim_port *port, const char **step)
{
	struct rdmasim_port_attr attr;
	int ret = port_query(port, &attr);

	/* An iWARP port may have lost its netdev since; a host file can only say it has none. */
	*step = "querying a port";
	if (ret < 0 && (port_netdev(port) || port->fixed.protocol != RDMASIM_PROTOCOL_IWARP))
		return ret;
	if (port->dev->ops.alloc_hw_port_stats && port->number) {
		port->stats = stats_alloc_port(port);
		*step = port->stats ? "reading a port's hw_counters" :
				      "a port has no hw_counters though the driver promises them";
		ret = stats_first_read(port->dev, port->stats, port->number);
		if (ret == -EOPNOTSUPP)
			stats_free(TAKE(port->stats));
		else if (ret < 0)
			return ret;
	}
	pma_choose_table(port);
	return 0;
}

static int setup(struct rdmasim_device *dev, const char **step)
{
	struct rdmasim_host *host = dev->host;
	int ret;

	*step = "its name is taken";
	if (host_device_by_name(host, dev->config->name))
		return -ENFILE;
	*step = "the host has run out of device indexes";
	if (host->next_index == REGISTRATIONS_MAX)
		return -ENOSPC;
	dev->index = host->next_index++;

	ret = query_fixed(dev, step);
	if (ret < 0)
		return ret;
	if (dev->ops.alloc_hw_device_stats) {
		*step = "setting up its hw_counters";
		dev->stats = stats_alloc_device(dev);
		ret = stats_first_read(dev, dev->stats, 0);
		if (ret < 0)
			return ret;
	}
	setup_histories(dev);
	each_port(port, dev) {
		ret = setup_port(port, step);
		if (ret < 0)
			return ret;
	}
	*step = "listing it";
	ret = vec_reserve(&host->devices, 1);
	return ret < 0 ? ret : clients_attach(dev);
}

static void publish(struct rdmasim_device *dev)
{
	struct rdmasim_host *host = dev->host;

	device_set_name(dev, dev->config->name);
	host->devices.items[host->devices.len++] = dev;
	host->function_users[dev->config->function]++;
	dev->adapter->dev = dev;
	host_changed(host, CHANGE_LAYOUT);
	host_changed(host, CHANGE_REGISTER, dev, NULL);
	each_port(port, dev)
		if (port_netdev(port))
			host_changed(host, CHANGE_NETDEV_ATTACH, dev, port);
}

int device_plug(struct adapter *adapter, struct place place, struct rdmasim_error *err)
{
	AUTO(device_free) struct rdmasim_device *dev = device_new(adapter);
	struct rdmasim_host *host = adapter->host;
	const char *name = adapter->config->name, *step = "allocating it";
	struct rdmasim_error cause = { "the driver's probe failed" };
	struct call *call = TAKE(host->call); /* half a registration cannot be parked */
	int ret = -ENOMEM;

	if (dev) {
		dev->hardware.probed = true;
		step = cause.message;
		ret = adapter->config->driver->probe(dev, &cause);
	}
	if (ret == 0) {
		step = "allocating it";
		ret = hardware_apply_config(dev, err);
		if (ret == -EINVAL) {
			host->call = call;
			return ret;
		}
	}
	if (ret == 0)
		ret = setup(dev, &step);
	host->call = call;
	if (ret < 0) {
		error_write(err, "%s: registration failed with %s: %s", name, errno_name(ret),
			    step);
		return error_locate(err, ret, place);
	}
	publish(TAKE(dev));
	return 0;
}

/* The newest adapter that cannot outlive @dev. */
static struct adapter *last_dependant(struct rdmasim_device *dev)
{
	for (size_t i = dev->host->adapters.len; i--;) {
		struct adapter *other = dev->host->adapters.items[i];

		if (other->parent == dev)
			return other;
		if (!other->dev || !other->config->link_type)
			continue;
		each_port(port, dev)
			if (port_carries(port, other->dev))
				return other;
	}
	return NULL;
}

void device_unplug(struct rdmasim_device *dev)
{
	struct rdmasim_host *host = dev->host;
	struct rdmasim_device *parent = dev->adapter->parent;

	for (struct adapter *dependant; (dependant = last_dependant(dev));) {
		if (dependant->temporary)
			adapter_destroy(dependant);
		else
			device_unplug(dependant->dev);
	}

	vec_remove(&host->devices, host_device_position(host, dev->index));
	host->function_users[dev->config->function]--;
	dev->adapter->dev = NULL;
	clients_detach(dev);
	host_changed(host, CHANGE_LAYOUT);
	host_changed(host, CHANGE_UNREGISTER, dev, NULL);
	device_free(dev);
	if (parent)
		parent->ops.del_sub_dev(parent);
}
