/*
 * Registration and teardown. Every step before the device is listed can be undone by freeing the
 * device, and nothing can fail after that. So a failure leaves no trace but a used index, as in the
 * kernel. Observable behaviour follows Linux 6.12, drivers/infiniband/core/device.c and sysfs.c.
 */
#include "core/register.h"

#include "core/chardev.h"
#include "core/cm/cm.h"
#include "core/mad.h"
#include "core/operations.h"
#include "core/pma.h"
#include "core/stats.h"
#include "core/verbs/devices.h"
#include "model/gate.h"

struct registration {
	struct rdmasim_device *dev;
	struct call *call;
	const char *step; /* what is being done, for the message if it fails */
};

static void device_free(struct rdmasim_device *dev)
{
	const struct rdmasim_driver *driver = dev->adapter->config->driver;

	resources_free(dev);
	each_port(port, dev) {
		stats_free(port->stats);
		stats_free(port->history);
		vec_free(&port->qp_counters);
		free(port->qp_counter_sums);
		id_table_free(&port->stale_counters);
	}
	stats_free(dev->stats);
	if (dev->probed && driver->remove)
		driver->remove(dev);
	adapter_drop_device(dev->adapter);
	vec_free(&dev->file_modes);
	free(dev->private);
	free(dev);
}
DEFINE_AUTO(device_free, struct rdmasim_device)

static struct rdmasim_device *device_new(struct rdmasim_host *host, struct adapter *adapter)
{
	size_t ports_size = adapter->port_count * sizeof(struct rdmasim_port);
	AUTO(device_free) struct rdmasim_device *dev = calloc(1, sizeof(*dev) + ports_size);

	if (!dev)
		return NULL;
	dev->host = host;
	dev->adapter = adapter;
	dev->uverbs = NO_NUMBER;
	dev->port_count = adapter->port_count;
	for (uint32_t i = 0; i < dev->port_count; i++) {
		dev->ports[i].dev = dev;
		dev->ports[i].hw = &adapter->ports[i];
		dev->ports[i].number = adapter->ports[i].number;
		dev->ports[i].umad = NO_NUMBER;
	}
	dev->private = calloc(1, MAX(adapter->config->driver->private_size, 1));
	return dev->private ? TAKE(dev) : NULL;
}

static int take_index(struct registration *registration)
{
	struct rdmasim_device *dev = registration->dev;
	struct rdmasim_host *host = dev->host;

	registration->step = "its name is taken";
	if (host_device_by_name(host, dev->adapter->config->name))
		return -ENFILE;
	registration->step = "the host has run out of device indexes";
	if (host->next_serial >= REGISTRATIONS_MAX)
		return -ENOSPC;
	dev->index = host->next_index++;
	dev->serial = host->next_serial++;
	return 0;
}

static int bind_ports(struct registration *registration)
{
	struct rdmasim_device *dev = registration->dev;
	const struct rdmasim_device_ops *ops = &dev->ops;
	bool has_stats = ops->alloc_hw_device_stats || ops->alloc_hw_port_stats;

	registration->step = "a required operation is missing";
	if (!ops->query_device || !ops->query_port || !ops->get_port_immutable ||
	    (has_stats && !ops->get_hw_stats))
		return -EINVAL;
	registration->step = "it has no ports";
	if (!dev->port_count)
		return -EINVAL;
	each_port(port, dev)
		hw_port_bind(port->hw, &driver_port_hooks, port);
	return 0;
}

static int query_attributes(struct registration *registration)
{
	struct rdmasim_device *dev = registration->dev;
	int ret;

	registration->step = "reading its attributes";
	each_port(port, dev) {
		ret = driver_get_port_immutable(registration->call, port, &port->fixed);
		if (ret < 0)
			return ret;
		if (MAX(port->fixed.gid_table_size, port->fixed.pkey_table_size) > TABLE_SIZE_MAX)
			return -EINVAL;
	}
	ret = driver_query_device(registration->call, dev, &dev->attr);
	dev->dim = dev->attr.features & RDMASIM_FEATURE_DIM;
	verbs_config_fill(&dev->adapter->verbs, dev->attr.driver_id);
	return ret;
}

static int set_up_device_stats(struct registration *registration)
{
	struct rdmasim_device *dev = registration->dev;

	if (!dev->ops.alloc_hw_device_stats)
		return 0;
	registration->step = "setting up its hw_counters";
	dev->stats = driver_alloc_hw_device_stats(registration->call, dev);
	if (!dev->stats)
		return -ENOMEM;
	return stats_first_read(registration->call, dev, dev->stats, 0);
}

/* Unless every port gets a history, no port has QP counters. The device registers all the same. */
static int set_up_histories(struct registration *registration)
{
	struct rdmasim_device *dev = registration->dev;

	each_port(port, dev) {
		if (port->number)
			port->history = driver_alloc_hw_port_stats(registration->call, port);
		if (port->history)
			continue;
		each_port(other, dev)
			stats_free(TAKE(other->history));
		break;
	}
	return 0;
}

static int set_up_port_stats(struct registration *registration, struct rdmasim_port *port)
{
	int ret;

	if (!port->dev->ops.alloc_hw_port_stats || !port->number)
		return 0;
	registration->step = "a port has no hw_counters though the driver promises them";
	port->stats = driver_alloc_hw_port_stats(registration->call, port);
	if (!port->stats)
		return -ENOMEM;
	registration->step = "reading a port's hw_counters";
	ret = stats_first_read(registration->call, port->dev, port->stats, port->number);
	if (ret != -EOPNOTSUPP)
		return ret;
	stats_free(TAKE(port->stats));
	return 0;
}

static int set_up_ports(struct registration *registration)
{
	each_port(port, registration->dev) {
		/*
		 * A real iWARP port can lose its netdev after registration, and then fails every
		 * query. A host file can only say that it has none, so such a port is let through.
		 */
		bool lost_netdev = port->fixed.protocol == RDMASIM_PROTOCOL_IWARP &&
			!port_netdev(port);
		struct rdmasim_port_attr attr;
		int ret;

		registration->step = "querying a port";
		ret = driver_query_port(registration->call, port, &attr);
		if (ret < 0 && !lost_netdev)
			return ret;
		ret = set_up_port_stats(registration, port);
		if (ret < 0)
			return ret;
		pma_choose_table(registration->call, port);
	}
	return 0;
}

/* The kernel's modules that serve a device: management datagrams, user verbs and connections. */
static int attach_modules(struct registration *registration)
{
	struct rdmasim_device *dev = registration->dev;

	registration->step = "listing it";
	if (vec_reserve(&dev->host->devices, 1) < 0 ||
	    vec_reserve(&dev->host->devices_by_serial, 1) < 0)
		return -ENOMEM;
	each_port(port, dev) {
		int ret;

		if (!port_has_mad(port))
			continue;
		ret = mad_add_resources(port);
		if (ret < 0)
			return ret;
		port->has_cm_counters = host_has_module(dev->host, MODULE_CM) &&
			!dev->adapter->parent;
	}
	return chardev_add_all(dev);
}

static int take_steps(struct registration *registration)
{
	static int (*const steps[])(struct registration *) = {
		take_index,	  bind_ports,	query_attributes, set_up_device_stats,
		set_up_histories, set_up_ports, attach_modules,
	};

	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		int ret = steps[i](registration);

		if (ret < 0)
			return ret;
	}
	return 0;
}

static void list_device(struct rdmasim_device *dev)
{
	device_set_name(dev, dev->adapter->config->name);
	vec_push(&dev->host->devices, dev);
	vec_push(&dev->host->devices_by_serial, dev);
	dev->adapter->dev = dev;
	dev->adapter->callable = driver_callable(dev, NULL);
}

void device_announce(struct rdmasim_device *dev)
{
	struct world *world = &dev->host->world;

	dev->announced = true;
	world_emit(
		world,
		&(struct change){ .kind = CHANGE_REGISTER, .adapter = dev->adapter, .dev = dev });
	each_port(port, dev) {
		const struct change attach = { .kind = CHANGE_NETDEV_ATTACH,
					       .adapter = dev->adapter,
					       .dev = dev,
					       .port = port };

		if (port_core_netdev(port))
			world_emit(world, &attach);
	}
}

int device_wait_to_plug(struct call *call, struct adapter *adapter)
{
	static const enum operation for_each_port[] = {
		OP_GET_HW_STATS,	OP_QUERY_PORT,
		OP_PROCESS_MAD,		OP_ALLOC_HW_PORT_STATS, /* for its history */
		OP_ALLOC_HW_PORT_STATS,
	};

	if (gate_wait(call, gate_operation(adapter, 0, OP_ALLOC_HW_DEVICE_STATS)) < 0)
		return -EWAIT;
	each_port(port, adapter)
		for (size_t i = 0; i < ARRAY_SIZE(for_each_port); i++)
			if (gate_wait(call,
				      gate_operation(adapter, port->number, for_each_port[i])) < 0)
				return -EWAIT;
	for (struct adapter *child = adapter->children; child; child = child->next_child)
		if (device_wait_to_plug(call, child) < 0)
			return -EWAIT;
	return 0;
}

static int report_failure(const struct adapter *adapter, int code, const char *cause,
			  struct place place, struct rdmasim_error *err)
{
	error_write(err, "%s: registration failed with %s: %s", adapter->config->name,
		    errno_name(code), cause);
	return error_locate(err, code, place);
}

/* Traffic may flow both before and after a device's life, and must count where it belongs. */
static void catch_up(struct adapter *adapter)
{
	each_port(port, adapter)
		hw_port_catch_up(port);
}

int device_register(struct rdmasim_host *host, struct call *call, struct adapter *adapter,
		    struct place place, struct rdmasim_error *err)
{
	AUTO(device_free) struct rdmasim_device *dev = device_new(host, adapter);
	struct call unwaiting = call_without_waiting(call);
	struct registration registration = { .dev = dev, .call = &unwaiting };
	struct rdmasim_error probe_err = { "the driver's probe failed" };
	int ret;

	if (!dev)
		return report_failure(adapter, -ENOMEM, "allocating it", place, err);
	catch_up(adapter);
	dev->probed = true;
	ret = adapter->config->driver->probe(dev, &probe_err);
	if (ret < 0)
		return report_failure(adapter, ret, probe_err.message, place, err);

	ret = hw_counters_apply_config(adapter, err);
	if (ret == -EINVAL)
		return ret; /* a mistake in the host file, which @err already points at */
	if (ret < 0)
		return report_failure(adapter, ret, "allocating it", place, err);

	ret = take_steps(&registration);
	if (ret < 0)
		return report_failure(adapter, ret, registration.step, place, err);
	cm_add_device(dev);
	list_device(TAKE(dev));
	return 0;
}

int device_plug(struct rdmasim_host *host, struct call *call, struct adapter *adapter,
		struct place place, struct rdmasim_error *err)
{
	int ret;

	if (adapter_plug(adapter) < 0)
		return report_failure(adapter, -ENOMEM, "allocating it", place, err);
	adapter_bind(adapter);
	ret = device_register(host, call, adapter, place, err);
	if (ret < 0) {
		adapter_unbind(adapter);
		adapter_unplug(adapter);
	}
	return ret;
}

static struct adapter *newest_registered_child(const struct adapter *adapter)
{
	struct adapter *child = adapter->children;

	while (child && !child->dev)
		child = child->next_child;
	return child;
}

void device_unregister(struct rdmasim_device *dev)
{
	struct rdmasim_host *host = dev->host;
	struct adapter *adapter = dev->adapter;
	struct adapter *child;

	while ((child = newest_registered_child(adapter)))
		device_unplug_sub(child->dev);
	cm_remove_device(dev);
	catch_up(adapter);
	verbs_disassociate(dev);
	vec_remove_value(&host->devices, dev);
	vec_remove_value(&host->devices_by_serial, dev);
	adapter->dev = NULL;
	chardev_remove_all(dev);
	if (dev->announced)
		world_emit(&host->world,
			   &(struct change){
				   .kind = CHANGE_UNREGISTER, .adapter = adapter, .dev = dev });
	device_free(dev);
	world_emit(&host->world, LAYOUT_CHANGED_OF(adapter));
}

void device_unplug_sub(struct rdmasim_device *dev)
{
	struct adapter *adapter = dev->adapter;

	device_unregister(dev);
	adapter_unbind(adapter);
	adapter_unplug(adapter);
	driver_del_sub_dev(OWN_CALL(CALL_PEEK), adapter->parent->dev);
	if (adapter->temporary)
		adapter_remove(adapter);
}

int device_plug_temporary(struct rdmasim_host *host, struct call *call, struct adapter *adapter)
{
	int ret;

	if (!adapter)
		return -ENOMEM;
	ret = device_plug(host, call, adapter, (struct place){ 0 }, NULL);
	if (ret < 0) {
		adapter_remove(adapter);
		return ret;
	}
	device_announce(adapter->dev);
	return 0;
}

int device_add_sub(struct call *call, struct rdmasim_device *dev, unsigned int type,
		   const char *name)
{
	int port_count = driver_add_sub_dev(call, dev, type);
	struct device_config own = { 0 };
	struct adapter *child;
	int ret;

	if (port_count < 0)
		return port_count;
	copy_string(own.name, sizeof(own.name), name);
	ret = adapter_add_child(dev->adapter, &own, MIN(port_count, PORTS_MAX), &child, NULL);
	if (ret == 0) {
		child->temporary = true;
		ret = device_plug_temporary(dev->host, call, child);
	}
	if (ret < 0)
		driver_del_sub_dev(call, dev);
	return ret;
}

int device_delete_sub(struct rdmasim_device *dev)
{
	struct adapter *adapter = dev->adapter;
	bool from_host_file = !adapter->temporary;

	if (!adapter->parent)
		return -EOPNOTSUPP;
	device_unplug_sub(dev);
	if (from_host_file)
		adapter_remove(adapter);
	return 0;
}
