/*
 * What can be done to a registered device, and a driver's access to it.
 * Observable behaviour follows Linux 6.12, drivers/infiniband/core/device.c.
 */
#include "core/device.h"

#include "base/text.h"
#include "core/clients.h"
#include "hardware/adapter.h"

/* clang-format off */
#define OPERATIONS(X) \
	X(query_device) X(query_port) X(get_port_immutable) X(query_gid) X(query_pkey) \
	X(get_link_layer) X(get_dev_fw_str) X(modify_device) X(process_mad) \
	X(alloc_hw_device_stats) X(alloc_hw_port_stats) X(get_hw_stats) X(modify_hw_stat) \
	X(counter_alloc_stats) X(counter_dealloc) X(counter_bind_qp) X(counter_unbind_qp) \
	X(counter_update_stats) X(device_group) X(port_groups) X(disassociate_ucontext) \
	X(add_sub_dev) X(del_sub_dev) X(fill_res_raw) X(steer) X(pma_changed) X(get_usage) \
	X(link_came_up)
/* clang-format on */

void rdmasim_device_set_ops(struct rdmasim_device *dev, const struct rdmasim_device_ops *ops)
{
	struct rdmasim_device_ops given = { 0 };

	memcpy(&given, ops, MIN(ops->size, sizeof(given)));
#define KEEP_FIRST(member) dev->ops.member = dev->ops.member ?: given.member;
	OPERATIONS(KEEP_FIRST)
#undef KEEP_FIRST
}

void *rdmasim_device_private(struct rdmasim_device *dev)
{
	return dev->private;
}

bool rdmasim_device_firmware(const struct rdmasim_device *dev, const char *capability)
{
	const struct rdmasim_capability *table = dev->config->driver->firmware;

	for (unsigned int i = 0; table && table[i].name; i++)
		if (same(table[i].name, capability))
			return dev->config->firmware >> i & 1;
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

struct rdmasim_port *device_port(struct rdmasim_device *dev, uint32_t number)
{
	return dev->port_count ? rdmasim_device_port(dev, number - dev->ports[0].number) : NULL;
}

void device_set_name(struct rdmasim_device *dev, const char *name)
{
	copy_string(dev->name, sizeof(dev->name), name);
	copy_string(dev->adapter->name, sizeof(dev->adapter->name), name);
	dev->name_hash = hash_string(dev->name);
}

int device_rename(struct rdmasim_device *dev, const char *name)
{
	if (same(dev->name, name))
		return 0;
	if (host_device_by_name(dev->host, name))
		return -EEXIST;
	device_set_name(dev, name);
	host_changed(dev->host, CHANGE_LAYOUT);
	host_changed(dev->host, CHANGE_RENAME, dev, NULL);
	return 0;
}

int device_move_away(struct rdmasim_device *dev, bool same_namespace)
{
	if (!dev->ops.disassociate_ucontext || !dev->host->exclusive)
		return -EOPNOTSUPP;
	dev->ops.disassociate_ucontext(dev);
	dev->moved = !same_namespace;
	host_changed(dev->host, CHANGE_LAYOUT);
	return 0;
}

int device_add_sub(struct rdmasim_device *dev, unsigned int type, const char *name)
{
	struct adapter *adapter;
	int ret;

	if (!dev->ops.add_sub_dev || !dev->ops.del_sub_dev)
		return -EOPNOTSUPP;
	ret = dev->ops.add_sub_dev(dev, type);
	if (ret < 0)
		return ret;
	adapter = adapter_new_sub(dev, name, MIN(ret, PORTS_MAX));
	ret = adapter ? device_plug(adapter, (struct place){ 0 }, NULL) : -ENOMEM;
	if (ret < 0) {
		dev->ops.del_sub_dev(dev);
		if (adapter)
			adapter_destroy(adapter);
	}
	return ret;
}

int device_delete_sub(struct rdmasim_device *dev)
{
	if (!rdmasim_device_is_sub(dev))
		return -EOPNOTSUPP;
	adapter_destroy(dev->adapter);
	return 0;
}

int device_delete_link(struct rdmasim_device *dev)
{
	if (!dev->config->link_type)
		return -EINVAL;
	adapter_destroy(dev->adapter);
	return 0;
}

void device_fw_ver(struct rdmasim_device *dev, char text[RDMASIM_FW_VER_SIZE])
{
	memset(text, 0, RDMASIM_FW_VER_SIZE);
	if (dev->ops.get_dev_fw_str)
		dev->ops.get_dev_fw_str(dev, text);
	text[RDMASIM_FW_VER_SIZE - 1] = '\0';
}

int device_set_node_desc(struct rdmasim_device *dev, const char *text, size_t len)
{
	char desc[RDMASIM_NODE_DESC_SIZE] = { 0 };
	int ret;

	if (!dev->ops.modify_device)
		return -EOPNOTSUPP;
	memcpy(desc, text, MIN(len, sizeof(desc)));
	ret = dev->ops.modify_device(dev, desc);
	if (ret == 0)
		memcpy(dev->attr.node_desc, desc, sizeof(desc));
	return ret;
}
