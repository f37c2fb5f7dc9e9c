/* Adding a sub-device, and giving it what the host file says of it. */
#include "core/smi_device.h"

#include "base/names.h"
#include "core/operations.h"
#include "core/register.h"
#include "model/faults.h"

static void set_counters(struct hw_port *plane, const struct port_config *config)
{
	for (int which = 0; which < RDMASIM_PMA_COUNTERS; which++)
		if (config->pma[which])
			hw_counters_add_pma(plane, which, config->pma[which] - plane->pma[which]);
}

static void describe(struct rdmasim_device *sub, const struct device_config *config)
{
	struct adapter *adapter = sub->adapter;

	for (uint32_t i = 0; i < MIN(config->port_count, adapter->port_count); i++)
		set_counters(&adapter->ports[i], &config->ports[i]);
	memcpy(adapter->attr.node_desc, config->attr.node_desc, RDMASIM_NODE_DESC_SIZE);
	memcpy(sub->attr.node_desc, config->attr.node_desc, RDMASIM_NODE_DESC_SIZE);
}

static struct adapter *described_child(const struct adapter *parent)
{
	struct adapter *child = parent->children;

	while (child && child->temporary)
		child = child->next_child;
	return child;
}

static int register_child(struct call *call, struct rdmasim_device *dev, uint32_t plane_count,
			  struct rdmasim_error *err)
{
	const struct device_config *config = dev->adapter->config->smi_device;
	struct adapter *child = described_child(dev->adapter);
	int ret;

	if (config->port_count > plane_count)
		return error_at(err, config->place, "%s has only %u planes", config->name,
				plane_count);
	if (!child) {
		ret = adapter_add_child(dev->adapter, config, plane_count, &child, err);
		if (ret < 0)
			return ret;
	}
	ret = device_plug(dev->host, call, child, config->place, err);
	if (ret == 0)
		describe(child->dev, config);
	return ret;
}

int smi_device_register(struct call *call, struct rdmasim_device *dev, struct rdmasim_error *err)
{
	const struct device_config *config = dev->adapter->config->smi_device;
	struct call unwaiting = call_without_waiting(call);
	int ret;

	if (!config)
		return 0;
	ret = driver_add_sub_dev(&unwaiting, dev, RDMASIM_SUB_DEVICE_SMI);
	if (ret == -EOPNOTSUPP && !faults_get(dev->adapter, 0, OP_ADD_SUB_DEV).error)
		return error_at(err, config->place,
				"%s can have no SMI sub-device; that takes an InfiniBand port and "
				"the firmware capability multiplane, as on connectx-8",
				dev->name);
	if (ret < 0)
		return error_at(err, config->place,
				"%s: registration failed with %s: add_sub_dev of %s", config->name,
				errno_name(ret), dev->name);
	ret = register_child(&unwaiting, dev, MIN(ret, PORTS_MAX), err);
	if (ret < 0)
		driver_del_sub_dev(&unwaiting, dev);
	return ret;
}
