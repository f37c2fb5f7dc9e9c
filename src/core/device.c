/*
 * The changes that an administrator can make to a registered device.
 * Observable behaviour follows Linux 6.12, drivers/infiniband/core/device.c.
 */
#include "core/device.h"

#include <sys/stat.h>

#include "base/text.h"
#include "core/cm/cm.h"
#include "core/operations.h"
#include "core/verbs/devices.h"

struct rdmasim_port *device_port(struct rdmasim_device *dev, uint32_t number)
{
	const struct hw_port *hw = adapter_port(dev->adapter, number);

	return hw ? &dev->ports[hw - dev->adapter->ports] : NULL;
}

int device_set_name(struct rdmasim_device *dev, const char *name)
{
	if (adapter_set_name(dev->adapter, name) < 0)
		return -ENOMEM;
	copy_string(dev->name, sizeof(dev->name), name);
	return 0;
}

int device_rename(struct rdmasim_device *dev, const char *name)
{
	if (same(dev->name, name))
		return 0;
	if (host_device_by_name(dev->host, name))
		return -EEXIST;
	if (device_set_name(dev, name) < 0)
		return -ENOMEM;
	world_emit(&dev->host->world,
		   &(struct change){ .kind = CHANGE_RENAME, .adapter = dev->adapter, .dev = dev });
	return 0;
}

void device_name_to_file_name(char *name)
{
	for (char *at = name; *at; at++)
		if (*at == '/')
			*at = '!';
}

int device_move_to_namespace(struct call *call, struct rdmasim_device *dev, uint64_t netns)
{
	int ret;

	if (!dev->ops.disassociate_ucontext || !dev->host->exclusive)
		return -EOPNOTSUPP;
	ret = netns_make_separate(&dev->host->world, netns);
	if (ret < 0)
		return ret;
	verbs_disassociate(dev);
	driver_disassociate_ucontext(call, dev);
	cm_remove_device(dev);
	cm_add_device(dev);
	dev->netns = netns;
	dev->moves++;
	world_emit(&dev->host->world, LAYOUT_CHANGED_OF(dev->adapter));
	return 0;
}

void device_set_dim(struct rdmasim_device *dev, bool on)
{
	dev->dim = on;
	device_changed(dev);
}

int device_set_node_desc(struct call *call, struct rdmasim_device *dev, const char *text,
			 size_t len)
{
	char desc[RDMASIM_NODE_DESC_SIZE] = { 0 };
	int ret;

	memcpy(desc, text, MIN(len, sizeof(desc)));
	ret = driver_modify_device(call, dev, desc);
	if (ret != 0)
		return ret;
	memcpy(dev->attr.node_desc, desc, sizeof(desc));
	device_changed(dev);
	return 0;
}

static void store_field(struct rdmasim_device *dev, size_t offset, const void *value, size_t size)
{
	memcpy((char *)&dev->adapter->attr + offset, value, size);
	memcpy((char *)&dev->attr + offset, value, size);
	for (struct adapter *child = dev->adapter->children; child; child = child->next_child)
		if (child->dev)
			store_field(child->dev, offset, value, size);
}

void device_set_field(struct rdmasim_device *dev, size_t offset, const void *value, size_t size)
{
	store_field(dev, offset, value, size);
	/* A driver may show a file only once it has a value for it. */
	world_emit(&dev->host->world, LAYOUT_CHANGED_OF(dev->adapter));
}

static struct file_mode *find_file_mode(const struct rdmasim_device *dev, uint64_t file)
{
	return vec_find(&dev->file_modes, it->file, file);
}

int device_set_file_mode(struct rdmasim_device *dev, uint64_t file, mode_t permissions)
{
	const struct file_mode wanted = { .file = file, .permissions = permissions };
	struct file_mode *earlier = find_file_mode(dev, file);

	if (earlier)
		*earlier = wanted;
	else if (vec_insert(&dev->file_modes, vec_lower_bound(&dev->file_modes, it->file, file),
			    wanted) < 0)
		return -ENOMEM;
	world_emit(&dev->host->world, LAYOUT_CHANGED_OF(dev->adapter));
	return 0;
}

mode_t device_file_mode(const struct rdmasim_device *dev, uint64_t file, mode_t mode)
{
	const struct file_mode *changed = find_file_mode(dev, file);

	return changed ? (mode & S_IFMT) | changed->permissions : mode;
}
