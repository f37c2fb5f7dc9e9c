/* Adding a sub-device, and giving it what the host file says of it. */
#include "core/smi_device.h"

#include "base/names.h"
#include "core/register.h"

static void set_counters(struct hw_port *plane, const struct port_config *config)
{
	for (int which = 0; which < RDMASIM_PMA_COUNTERS; which++)
		if (config->pma[which])
			hw_counters_add_pma(plane, which, config->pma[which] - plane->pma[which]);
}

static int describe(struct rdmasim_device *sub, const struct device_config *config,
		    struct rdmasim_error *err)
{
	struct adapter *adapter = sub->adapter;

	if (config->port_count > sub->port_count)
		return error_set(err, -EINVAL, "%s has only %u planes", sub->name, sub->port_count);
	for (uint32_t i = 0; i < config->port_count; i++)
		set_counters(&adapter->ports[i], &config->ports[i]);
	memcpy(adapter->attr.node_desc, config->attr.node_desc, RDMASIM_NODE_DESC_SIZE);
	memcpy(sub->attr.node_desc, config->attr.node_desc, RDMASIM_NODE_DESC_SIZE);
	device_changed(sub);

	for (uint32_t i = 0; i < config->file_count; i++) {
		struct held_rule *rule;
		int ret = file_rules_prepare(adapter, &config->files[i], &rule, err);

		if (ret < 0)
			return ret;
		file_rules_set(rule);
	}
	return 0;
}

int smi_device_add(struct call *call, struct rdmasim_device *dev, struct rdmasim_error *err)
{
	const struct device_config *config = dev->adapter->config->smi_device;
	struct call unwaiting = call_without_waiting(call);
	struct rdmasim_device *sub;
	int ret;

	if (!config || dev->adapter->parent)
		return 0;
	ret = device_add_sub(&unwaiting, dev, RDMASIM_SUB_DEVICE_SMI, config->name);
	if (ret == -EOPNOTSUPP)
		return error_at(err, config->place,
				"%s can have no SMI sub-device; that takes an InfiniBand port and "
				"the firmware capability multiplane, as on connectx-8",
				dev->name);
	if (ret < 0)
		return error_at(err, config->place, "%s: registration failed with %s", config->name,
				errno_name(ret));
	sub = host_device_by_name(dev->host, config->name);
	ret = describe(sub, config, err);
	if (ret < 0) {
		device_unplug(sub);
		return error_locate(err, ret, config->place);
	}
	return 0;
}
