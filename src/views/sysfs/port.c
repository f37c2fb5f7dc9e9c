/*
 * The files in a port's directory, except for hw_counters/.
 * Observable behaviour follows Linux 6.12, drivers/infiniband/core/sysfs.c and cm.c.
 */
#include <stdio.h>

#include "base/names.h"
#include "core/operations.h"
#include "core/pma.h"
#include "model/address.h"
#include "model/codes.h"
#include "model/link.h"
#include "model/pma.h"
#include "views/sysfs/node.h"

#define PORT_GROUPS_MAX 32

static bool is_device(const struct node *node)
{
	return node->group == CLASS_DEVICE_RDMA;
}

static void each_port_node(struct node child, struct walk *walk)
{
	if (walk->wanted) {
		child.port = device_port(child.dev, strtoul(walk->wanted, NULL, 10));
		if (child.port)
			walk_offer(walk, &child);
		return;
	}
	each_port(port, child.dev) {
		child.port = port;
		walk_offer(walk, &child);
	}
}

static const char *port_name(const struct node *node, char *buffer)
{
	snprintf(buffer, NODE_NAME_SIZE, "%u", node->port->number);
	return buffer;
}

/* Each of these files queries the port afresh. */
struct port_attr {
	const char *name;
	int (*show)(struct text *out, const struct rdmasim_port_attr *attr);
};

/* Defines show_NAME(), which prints a format and its arguments. */
#define SHOW(name, ...)                                                                \
	static int show_##name(struct text *out, const struct rdmasim_port_attr *attr) \
	{                                                                              \
		return text_printf(out, __VA_ARGS__);                                  \
	}
SHOW(state, "%u: %s", attr->state, name_of(state_names, attr->state, "UNKNOWN"))
SHOW(phys_state, "%u: %s", attr->phys_state,
     name_of(phys_state_names, attr->phys_state, "<unknown>"))
SHOW(lid, "0x%x", attr->lid)
SHOW(sm_lid, "0x%x", attr->sm_lid)
SHOW(lid_mask_count, "%u", attr->lmc)
SHOW(sm_sl, "%u", attr->sm_sl)
SHOW(cap_mask, "0x%08x", attr->cap_mask)

static const struct port_attr port_attrs[] = {
	{ "state", show_state },       { "phys_state", show_phys_state },
	{ "lid", show_lid },	       { "lid_mask_count", show_lid_mask_count },
	{ "sm_lid", show_sm_lid },     { "sm_sl", show_sm_sl },
	{ "cap_mask", show_cap_mask }, { "rate", link_put_rate },
};

static uint32_t attr_count(const struct node *dir)
{
	return ARRAY_SIZE(port_attrs);
}

static const char *attr_name(const struct node *node, char *buffer)
{
	return port_attrs[node->item].name;
}

static int show_attr(const struct node *node, struct text *out)
{
	struct rdmasim_port_attr attr;
	int ret = driver_query_port(node->call, node->port, &attr);

	if (ret < 0)
		return ret;
	return value_end_line(out, port_attrs[node->item].show(out, &attr));
}

static int show_link_layer(const struct node *node, struct text *out)
{
	static const struct named layers[] = {
		{ "InfiniBand", RDMASIM_LINK_INFINIBAND },
		{ "Ethernet", RDMASIM_LINK_ETHERNET },
		{ 0 },
	};
	enum rdmasim_link_layer layer = driver_get_link_layer(node->call, node->port);

	return text_printf(out, "%s\n", name_of(layers, layer, "Unknown"));
}

static uint32_t gid_count(const struct node *dir)
{
	return dir->port->fixed.gid_table_size;
}

/* Returns whether the slot holds a GID. */
static bool read_gid(const struct node *node, struct rdmasim_gid *gid)
{
	return driver_query_gid(node->call, node->port, node->item, gid) == 0 && !gid_is_empty(gid);
}

static int show_gid(const struct node *node, struct text *out)
{
	struct rdmasim_gid gid;

	if (!read_gid(node, &gid))
		memset(gid.raw, 0, sizeof(gid.raw));
	return value_end_line(out, gid_put(out, gid.raw));
}

static int show_gid_type(const struct node *node, struct text *out)
{
	struct rdmasim_gid gid;

	if (!read_gid(node, &gid))
		return -EINVAL;
	return text_printf(out, "%s\n", gid_type_name(&gid));
}

static int show_gid_ndev(const struct node *node, struct text *out)
{
	const char *port_netdev_name = rdmasim_port_netdev(node->port);
	struct rdmasim_gid gid;

	if (!read_gid(node, &gid))
		return -EINVAL;
	if (gid.netdev[0])
		return text_printf(out, "%.*s\n", (int)sizeof(gid.netdev), gid.netdev);
	if (!port_netdev_name || !protocol_is_ethernet(node->port->fixed.protocol))
		return -EINVAL;
	return text_printf(out, "%s\n", port_netdev_name);
}

static uint32_t pkey_count(const struct node *dir)
{
	return dir->port->fixed.pkey_table_size;
}

static bool has_pkeys(const struct node *node)
{
	return pkey_count(node) > 0;
}

static int show_pkey(const struct node *node, struct text *out)
{
	uint16_t pkey;
	int ret = driver_query_pkey(node->call, node->port, node->item, &pkey);

	if (ret < 0)
		return ret;
	return text_printf(out, "0x%04x\n", pkey);
}

/* The @group of N_PMA: counters/, and the counters_ext/ of vendors' kernels. */
enum { PMA_STANDARD, PMA_EXT, PMA_DIRECTORIES };

static uint32_t pma_directory_count(const struct node *dir)
{
	return PMA_DIRECTORIES;
}

static const char *pma_directory_name(const struct node *node, char *buffer)
{
	return node->group == PMA_EXT ? "counters_ext" : "counters";
}

static uint8_t ext_files_of(const struct node *node)
{
	return node->port->hw->config->counters_ext.present;
}

static bool has_pma(const struct node *node)
{
	if (!node_shows_counters(node))
		return false;
	if (node->group == PMA_EXT)
		return ext_files_of(node) != 0;
	return node->port->pma_table != PMA_TABLE_NONE;
}

static uint32_t pma_count(const struct node *dir)
{
	return dir->group == PMA_EXT ? COUNTERS_EXT_FILES : pma_file_count(dir->port);
}

static bool has_pma_counter(const struct node *node)
{
	return node->group != PMA_EXT || (ext_files_of(node) & BIT(node->item));
}

static const char *pma_name(const struct node *node, char *buffer)
{
	if (node->group == PMA_EXT)
		return pma_ext_files[node->item].name;
	return pma_fields[node->item].name;
}

static int show_pma(const struct node *node, struct text *out)
{
	uint64_t value = 0;
	int ret;

	if (node->group == PMA_EXT)
		ret = pma_read_ext(node->call, node->port, node->item, &value);
	else
		ret = pma_read(node->call, node->port, node->item, &value);
	if (ret < 0)
		return ret;
	return text_printf(out, "%" PRIu64 "\n", value);
}

/* The connection manager's directories, and the messages that each counts. */
static const char *const cm_groups[] = { "cm_tx_msgs", "cm_tx_retries", "cm_rx_msgs",
					 "cm_rx_duplicates" };
static const char *const cm_counters[] = { "req",  "mra",      "rej",	   "rep", "rtu", "dreq",
					   "drep", "sidr_req", "sidr_rep", "lap", "apr" };

static uint32_t cm_group_count(const struct node *dir)
{
	if (!dir->port->has_cm_counters || !node_shows_counters(dir))
		return 0;
	return ARRAY_SIZE(cm_groups);
}

static const char *cm_group_name(const struct node *node, char *buffer)
{
	return cm_groups[node->group];
}

static uint32_t cm_counter_count(const struct node *dir)
{
	return ARRAY_SIZE(cm_counters);
}

static const char *cm_counter_name(const struct node *node, char *buffer)
{
	return cm_counters[node->item];
}

static int show_cm_counter(const struct node *node, struct text *out)
{
	return text_printf(out, "%" PRIu64 "\n", node->port->cm_counters[node->group][node->item]);
}

/* A port group is a directory that the driver adds to each port. */
static uint32_t group_count(const struct node *dir)
{
	const struct rdmasim_port_group *groups = dir->dev->ops.port_groups;
	uint32_t count = 0;

	if (!groups || !node_shows_counters(dir))
		return 0;
	while (count < PORT_GROUPS_MAX && groups[count].name)
		count++;
	return count;
}

static const char *group_name(const struct node *node, char *buffer)
{
	return node->dev->ops.port_groups[node->group].name;
}

static const struct rdmasim_port_file *group_file(const struct node *node)
{
	return &node->dev->ops.port_groups[node->group].files[node->item];
}

static uint32_t group_file_count(const struct node *dir)
{
	const struct rdmasim_port_file *files = dir->dev->ops.port_groups[dir->group].files;
	uint32_t count = 0;

	while (files && files[count].name)
		count++;
	return count;
}

static const char *group_file_name(const struct node *node, char *buffer)
{
	return group_file(node)->name;
}

static mode_t group_file_mode(const struct node *node)
{
	return value_driver_mode(group_file(node)->show != NULL, group_file(node)->store != NULL);
}

static int show_group_file(const struct node *node, struct text *out)
{
	char page[RDMASIM_PAGE_SIZE];

	if (!group_file(node)->show)
		return -EIO;
	return value_put_page(out, page, group_file(node)->show(node->port, page));
}

static int store_group_file(const struct node *node, const char *value, size_t len)
{
	return driver_store_port_file(node->port, group_file(node), value, len);
}

const struct node_type sysfs_port_types[] = {
	{ .kind = N_PORTS,
	  .mode = DIRECTORY,
	  .parent = N_CLASS_DEVICE,
	  .name = "ports",
	  .present = is_device },
	{ .kind = N_PORT,
	  .mode = DIRECTORY,
	  .parent = N_PORTS,
	  .adds = ADDS_PORT,
	  .name_of = port_name,
	  .each = each_port_node },
	{ .kind = N_PORT_ATTR,
	  .mode = FILE_RO,
	  .parent = N_PORT,
	  .name_of = attr_name,
	  .count = attr_count,
	  .show = show_attr },
	{ .kind = N_LINK_LAYER,
	  .mode = FILE_RO,
	  .parent = N_PORT,
	  .name = "link_layer",
	  .show = show_link_layer },
	{ .kind = N_GIDS, .mode = DIRECTORY, .parent = N_PORT, .name = "gids" },
	{ .kind = N_GID, .mode = FILE_RO, .parent = N_GIDS, .count = gid_count, .show = show_gid },
	{ .kind = N_GID_ATTRS, .mode = DIRECTORY, .parent = N_PORT, .name = "gid_attrs" },
	{ .kind = N_GID_TYPES, .mode = DIRECTORY, .parent = N_GID_ATTRS, .name = "types" },
	{ .kind = N_GID_TYPE,
	  .mode = FILE_RO,
	  .parent = N_GID_TYPES,
	  .count = gid_count,
	  .show = show_gid_type },
	{ .kind = N_GID_NDEVS, .mode = DIRECTORY, .parent = N_GID_ATTRS, .name = "ndevs" },
	{ .kind = N_GID_NDEV,
	  .mode = FILE_RO,
	  .parent = N_GID_NDEVS,
	  .count = gid_count,
	  .show = show_gid_ndev },
	{ .kind = N_PKEYS,
	  .mode = DIRECTORY,
	  .parent = N_PORT,
	  .name = "pkeys",
	  .present = has_pkeys },
	{ .kind = N_PKEY,
	  .mode = FILE_RO,
	  .parent = N_PKEYS,
	  .count = pkey_count,
	  .show = show_pkey },
	{ .kind = N_PMA,
	  .mode = DIRECTORY,
	  .parent = N_PORT,
	  .adds = ADDS_GROUP,
	  .name_of = pma_directory_name,
	  .count = pma_directory_count,
	  .present = has_pma },
	{ .kind = N_PMA_COUNTER,
	  .mode = FILE_RO,
	  .parent = N_PMA,
	  .name_of = pma_name,
	  .count = pma_count,
	  .present = has_pma_counter,
	  .show = show_pma },
	{ .kind = N_CM_GROUP,
	  .mode = DIRECTORY,
	  .parent = N_PORT,
	  .adds = ADDS_GROUP,
	  .name_of = cm_group_name,
	  .count = cm_group_count },
	{ .kind = N_CM_COUNTER,
	  .mode = FILE_RO,
	  .parent = N_CM_GROUP,
	  .name_of = cm_counter_name,
	  .count = cm_counter_count,
	  .show = show_cm_counter },
	{ .kind = N_PORT_GROUP,
	  .mode = DIRECTORY,
	  .parent = N_PORT,
	  .adds = ADDS_GROUP,
	  .name_of = group_name,
	  .count = group_count },
	{ .kind = N_PORT_GROUP_FILE,
	  .mode = FILE_RO,
	  .parent = N_PORT_GROUP,
	  .name_of = group_file_name,
	  .count = group_file_count,
	  .mode_of = group_file_mode,
	  .show = show_group_file,
	  .store = store_group_file },
	{ 0 },
};
