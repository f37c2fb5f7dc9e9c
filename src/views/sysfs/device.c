/*
 * A device's own files, and hw_counters/ at both levels. A device's counter and a port's are
 * different kinds of node, and each reaches only its own set.
 * Observable behaviour follows Linux 6.12, drivers/infiniband/core/sysfs.c.
 */
#include <ctype.h>

#include "base/names.h"
#include "core/stats.h"
#include "model/address.h"
#include "model/codes.h"
#include "views/sysfs/node.h"

struct device_attr {
	const char *name;
	int (*show)(struct rdmasim_device *dev, struct text *out);
	int (*store)(struct rdmasim_device *dev, const char *value, size_t len); /* or NULL */
};

static int show_node_type(struct rdmasim_device *dev, struct text *out)
{
	return text_printf(out, "%u: %s", dev->attr.node_type,
			   name_of(node_type_names, dev->attr.node_type, "<unknown>"));
}

static int show_node_guid(struct rdmasim_device *dev, struct text *out)
{
	return guid_put(out, dev->attr.node_guid);
}

static int show_sys_image_guid(struct rdmasim_device *dev, struct text *out)
{
	return guid_put(out, dev->attr.sys_image_guid);
}

static int show_fw_ver(struct rdmasim_device *dev, struct text *out)
{
	char version[RDMASIM_FW_VER_SIZE];

	device_fw_ver(dev, version);
	return text_put(out, version);
}

static int show_node_desc(struct rdmasim_device *dev, struct text *out)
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
	return dir->group == MEMBER_DEVICE ? ARRAY_SIZE(device_attrs) : 0;
}

static const char *attr_name(const struct node *node, char *buffer)
{
	return device_attrs[node->item].name;
}

static mode_t attr_mode(const struct node *node)
{
	return device_attrs[node->item].store ? FILE_RW : FILE_RO;
}

static int show_attr(const struct node *node, bool peek, struct text *out)
{
	return end_line(out, device_attrs[node->item].show(node->dev, out));
}

static int store_attr(const struct node *node, const char *value, size_t len)
{
	const struct device_attr *attr = &device_attrs[node->item];

	return attr->store ? attr->store(node->dev, value, len) : -EIO;
}

static const struct rdmasim_device_file *driver_file(const struct node *node)
{
	return &node->dev->ops.device_group[node->item];
}

static uint32_t driver_count(const struct node *dir)
{
	const struct rdmasim_device_file *files = dir->dev->ops.device_group;
	uint32_t count = 0;

	while (dir->group == MEMBER_DEVICE && files && files[count].name)
		count++;
	return count;
}

static const char *driver_name(const struct node *node, char *buffer)
{
	return driver_file(node)->name;
}

static bool driver_present(const struct node *node)
{
	return !driver_file(node)->is_visible || driver_file(node)->is_visible(node->dev);
}

static mode_t driver_mode(const struct node *node)
{
	return S_IFREG | (driver_file(node)->show ? 0444 : 0) |
		(driver_file(node)->store ? 0200 : 0);
}

static int show_driver(const struct node *node, bool peek, struct text *out)
{
	char page[RDMASIM_PAGE_SIZE];
	int len = driver_file(node)->show ? driver_file(node)->show(node->dev, page) : -EIO;

	return len < 0 ? len : text_append(out, page, MIN((size_t)len, sizeof(page) - 1));
}

static int store_driver(const struct node *node, const char *value, size_t len)
{
	return driver_file(node)->store ? driver_file(node)->store(node->dev, value, len) : -EIO;
}

/* As the kernel's kstrtoint() in base 10: overflow counts before trailing text, range after. */
static int parse_int(const char *text, int64_t *out)
{
	bool negative = *text == '-';
	const char *at = text + (negative || *text == '+');
	uint64_t value = 0;

	if (!isdigit((unsigned char)*at))
		return -EINVAL;
	for (; isdigit((unsigned char)*at); at++)
		if (__builtin_mul_overflow(value, 10, &value) ||
		    __builtin_add_overflow(value, *at - '0', &value))
			return -ERANGE;
	if (at[*at == '\n'])
		return -EINVAL;
	if (value > (uint64_t)INT32_MAX + negative)
		return -ERANGE;
	*out = negative ? -(int64_t)value : (int64_t)value;
	return 0;
}

static int store_lifespan(const struct node *node, struct rdmasim_stats *stats, const char *value)
{
	int64_t ms;
	int ret = parse_int(value, &ms);

	if (ret < 0)
		return ret;
	if (ms < 0 || ms > LIFESPAN_MAX_MS)
		return -EINVAL;
	stats_set_lifespan(node->view->host, stats, ms);
	return 0;
}

static int show_lifespan(const struct node *node, const struct rdmasim_stats *stats,
			 struct text *out)
{
	return text_printf(out, "%u\n", stats_lifespan_ms(node->view->host, stats));
}

/* The six handlers of one level's hw_counters/, over node->dev or node->port. */
#define STATS_HANDLERS(level, owner)                                                              \
	static bool level##_has_stats(const struct node *node)                                    \
	{                                                                                         \
		return node->group == MEMBER_DEVICE && node->owner->stats && sees_counters(node); \
	}                                                                                         \
	static uint32_t level##_stat_count(const struct node *dir)                                \
	{                                                                                         \
		return dir->owner->stats->ordinary;                                               \
	}                                                                                         \
	static const char *level##_stat_name(const struct node *node, char *buffer)               \
	{                                                                                         \
		return node->owner->stats->descs[node->item].name;                                \
	}                                                                                         \
	static int level##_show_stat(const struct node *node, bool peek, struct text *out)        \
	{                                                                                         \
		uint64_t value = 0;                                                               \
		int ret = level##_stat_read(node->owner, node->item, peek, &value);               \
                                                                                                  \
		return ret < 0 ? ret : text_printf(out, "%" PRIu64 "\n", value);                  \
	}                                                                                         \
	static int level##_show_lifespan(const struct node *node, bool peek, struct text *out)    \
	{                                                                                         \
		return show_lifespan(node, node->owner->stats, out);                              \
	}                                                                                         \
	static int level##_store_lifespan(const struct node *node, const char *value, size_t len) \
	{                                                                                         \
		return store_lifespan(node, node->owner->stats, value);                           \
	}
STATS_HANDLERS(device, dev)
STATS_HANDLERS(port, port)

const struct node_type device_types[N_KINDS] = {
	[N_DEVICE_ATTR] = { FILE_RO, N_MEMBER, .name_of = attr_name, .count = attr_count,
			    .mode_of = attr_mode, .show = show_attr, .store = store_attr },
	[N_DRIVER_ATTR] = { FILE_RO, N_MEMBER, .name_of = driver_name, .count = driver_count,
			    .present = driver_present, .mode_of = driver_mode, .show = show_driver,
			    .store = store_driver },
	[N_DEVICE_STATS] = { DIRECTORY, N_MEMBER, .name = "hw_counters",
			     .present = device_has_stats },
	[N_DEVICE_STAT] = { FILE_RO, N_DEVICE_STATS, .name_of = device_stat_name,
			    .count = device_stat_count, .show = device_show_stat },
	[N_DEVICE_LIFESPAN] = { FILE_RW, N_DEVICE_STATS, .name = "lifespan",
				.show = device_show_lifespan, .store = device_store_lifespan },
	[N_PORT_STATS] = { DIRECTORY, N_PORT, .name = "hw_counters", .present = port_has_stats },
	[N_PORT_STAT] = { FILE_RO, N_PORT_STATS, .name_of = port_stat_name,
			  .count = port_stat_count, .show = port_show_stat },
	[N_PORT_LIFESPAN] = { FILE_RW, N_PORT_STATS, .name = "lifespan", .show = port_show_lifespan,
			      .store = port_store_lifespan },
};
