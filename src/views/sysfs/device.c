/*
 * The files in a device's directory: the core's, and those that its driver adds.
 * Observable behaviour follows Linux 6.12, drivers/infiniband/core/sysfs.c.
 */
#include "core/operations.h"
#include "model/address.h"
#include "model/codes.h"
#include "views/sysfs/node.h"

struct device_attr {
	const char *name;
	int (*show)(struct call *call, struct rdmasim_device *dev, struct text *out);
	/* NULL for a read-only file. */
	int (*store)(struct call *call, struct rdmasim_device *dev, const char *value, size_t len);
};

static int show_node_type(struct call *call, struct rdmasim_device *dev, struct text *out)
{
	return text_printf(out, "%u: %s", dev->attr.node_type,
			   name_of(node_type_names, dev->attr.node_type, "<unknown>"));
}

static int show_node_guid(struct call *call, struct rdmasim_device *dev, struct text *out)
{
	return guid_put(out, dev->attr.node_guid);
}

static int show_sys_image_guid(struct call *call, struct rdmasim_device *dev, struct text *out)
{
	return guid_put(out, dev->attr.sys_image_guid);
}

static int show_fw_ver(struct call *call, struct rdmasim_device *dev, struct text *out)
{
	char version[RDMASIM_FW_VER_SIZE];

	driver_get_dev_fw_str(call, dev, version);
	return text_put(out, version);
}

static int show_node_desc(struct call *call, struct rdmasim_device *dev, struct text *out)
{
	return text_printf(out, "%.*s", RDMASIM_NODE_DESC_SIZE, dev->attr.node_desc);
}

static const struct device_attr device_attrs[] = {
	{ .name = "node_type", .show = show_node_type },
	{ .name = "node_guid", .show = show_node_guid },
	{ .name = "sys_image_guid", .show = show_sys_image_guid },
	{ .name = "fw_ver", .show = show_fw_ver },
	{ .name = "node_desc", .show = show_node_desc, .store = device_set_node_desc },
};

static uint32_t attr_count(const struct node *dir)
{
	return dir->group == CLASS_DEVICE_RDMA ? ARRAY_SIZE(device_attrs) : 0;
}

static const char *attr_name(const struct node *node, char *buffer)
{
	return device_attrs[node->item].name;
}

static mode_t attr_mode(const struct node *node)
{
	return device_attrs[node->item].store ? FILE_RW : FILE_RO;
}

static int show_attr(const struct node *node, struct text *out)
{
	return value_end_line(out, device_attrs[node->item].show(node->call, node->dev, out));
}

static int store_attr(const struct node *node, const char *value, size_t len)
{
	const struct device_attr *attr = &device_attrs[node->item];

	if (!attr->store)
		return -EIO;
	return attr->store(node->call, node->dev, value, len);
}

static const struct rdmasim_device_file *driver_file(const struct node *node)
{
	return &node->dev->ops.device_group[node->item];
}

static uint32_t driver_file_count(const struct node *dir)
{
	const struct rdmasim_device_file *files;
	uint32_t count = 0;

	if (dir->group != CLASS_DEVICE_RDMA)
		return 0;
	files = dir->dev->ops.device_group;
	while (files && files[count].name)
		count++;
	return count;
}

static const char *driver_file_name(const struct node *node, char *buffer)
{
	return driver_file(node)->name;
}

static bool driver_file_present(const struct node *node)
{
	return !driver_file(node)->is_visible || driver_file(node)->is_visible(node->dev);
}

static mode_t driver_file_mode(const struct node *node)
{
	return value_driver_mode(driver_file(node)->show != NULL, driver_file(node)->store != NULL);
}

static int show_driver_file(const struct node *node, struct text *out)
{
	char page[RDMASIM_PAGE_SIZE];

	if (!driver_file(node)->show)
		return -EIO;
	return value_put_page(out, page, driver_file(node)->show(node->dev, page));
}

static int store_driver_file(const struct node *node, const char *value, size_t len)
{
	return driver_store_device_file(node->dev, driver_file(node), value, len);
}

const struct node_type sysfs_device_types[] = {
	{ .kind = N_DEVICE_ATTR,
	  .mode = FILE_RO,
	  .parent = N_CLASS_DEVICE,
	  .name_of = attr_name,
	  .count = attr_count,
	  .mode_of = attr_mode,
	  .show = show_attr,
	  .store = store_attr },
	{ .kind = N_DRIVER_ATTR,
	  .mode = FILE_RO,
	  .parent = N_CLASS_DEVICE,
	  .name_of = driver_file_name,
	  .count = driver_file_count,
	  .present = driver_file_present,
	  .mode_of = driver_file_mode,
	  .show = show_driver_file,
	  .store = store_driver_file },
	{ 0 },
};
