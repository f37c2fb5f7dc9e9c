/*
 * The files of a bond and of its legs. Each bond is in mode 802.3ad, and its options cannot be
 * changed. Observable behaviour follows Linux 6.12, drivers/net/bonding/bond_sysfs*.c.
 */
#include <stdio.h>

#include "model/address.h"
#include "model/interface.h"
#include "views/sysfs/node.h"

static int show_mii_status(const struct netdev *netdev, struct text *out)
{
	return text_put(out, netdev_has_carrier(netdev) ? "up" : "down");
}

static int show_slaves(const struct netdev *bond, struct text *out)
{
	const char *separator = "";

	vec_each(leg, &bond->legs) {
		if (!(*leg)->is_present)
			continue;
		text_printf(out, "%s%s", separator, (*leg)->config->name);
		separator = " ";
	}
	return text_status(out);
}

static int show_port_count(const struct netdev *bond, struct text *out)
{
	return text_printf(out, "%u", netdev_legs_with_carrier(bond));
}

static int show_failure_count(const struct netdev *leg, struct text *out)
{
	return text_printf(out, "%u", leg->carrier_downs);
}

static int show_permanent_address(const struct netdev *leg, struct text *out)
{
	uint8_t address[NETDEV_ADDRESS_SIZE];

	netdev_permanent_address(leg, address);
	return hardware_address_put(out, address, leg->config->address_len);
}

static int show_state(const struct netdev *leg, struct text *out)
{
	return text_put(out, netdev_has_carrier(leg) ? "active" : "backup");
}

/* A file has either a text that never changes, which may be empty, or show(). */
struct bond_attr {
	const char *name;
	const char *text;
	int (*show)(const struct netdev *netdev, struct text *out);
};

static const struct bond_attr bond_attrs[] = {
	{ .name = "active_slave", .text = "" },
	{ .name = "ad_aggregator", .text = "1\n" },
	{ .name = "ad_num_ports", .show = show_port_count },
	{ .name = "ad_select", .text = "stable 0\n" },
	{ .name = "arp_interval", .text = "0\n" },
	{ .name = "downdelay", .text = "0\n" },
	{ .name = "lacp_rate", .text = "slow 0\n" },
	{ .name = "mii_status", .show = show_mii_status },
	{ .name = "miimon", .text = "100\n" },
	{ .name = "min_links", .text = "0\n" },
	{ .name = "mode", .text = "802.3ad 4\n" },
	{ .name = "slaves", .show = show_slaves },
	{ .name = "updelay", .text = "0\n" },
	{ .name = "use_carrier", .text = "1\n" },
	{ .name = "xmit_hash_policy", .text = "layer3+4 1\n" },
};

static const struct bond_attr leg_attrs[] = {
	{ .name = "ad_aggregator_id", .text = "1\n" },
	{ .name = "link_failure_count", .show = show_failure_count },
	{ .name = "mii_status", .show = show_mii_status },
	{ .name = "perm_hwaddr", .show = show_permanent_address },
	{ .name = "queue_id", .text = "0\n" },
	{ .name = "state", .show = show_state },
};

static bool is_bond(const struct node *node)
{
	return node->netdev && node->netdev->config->is_bond;
}

static bool is_leg(const struct node *node)
{
	return node->netdev && netdev_master(node->netdev);
}

static bool is_bond_or_leg(const struct node *node)
{
	return is_bond(node) || is_leg(node);
}

static const char *directory_name(const struct node *node, char *buffer)
{
	return is_bond(node) ? "bonding" : "bonding_slave";
}

static const struct bond_attr *attr_of(const struct node *node)
{
	return is_bond(node) ? &bond_attrs[node->item] : &leg_attrs[node->item];
}

static uint32_t attr_count(const struct node *dir)
{
	return is_bond(dir) ? ARRAY_SIZE(bond_attrs) : ARRAY_SIZE(leg_attrs);
}

static const char *attr_name(const struct node *node, char *buffer)
{
	return attr_of(node)->name;
}

static int show_attr(const struct node *node, struct text *out)
{
	const struct bond_attr *attr = attr_of(node);

	if (attr->text)
		return text_put(out, attr->text);
	return value_end_line(out, attr->show(node->netdev, out));
}

/* A leg has the links `master` and upper_BOND, and a bond has a link lower_LEG for each leg. */
static uint32_t relative_count(const struct node *dir)
{
	if (is_leg(dir))
		return 1;
	return is_bond(dir) ? dir->netdev->legs.len : 0;
}

static struct netdev *relative_of(const struct node *node)
{
	return is_bond(node) ? node->netdev->legs.items[node->item] : node->netdev->master;
}

static bool relative_present(const struct node *node)
{
	return relative_of(node)->is_present;
}

static const char *relative_name(const struct node *node, char *buffer)
{
	snprintf(buffer, NODE_NAME_SIZE, "%s_%s", is_bond(node) ? "lower" : "upper",
		 relative_of(node)->config->name);
	return buffer;
}

static struct node relative_target(const struct node *node)
{
	return node_of_netdev(node, N_CLASS_DEVICE, relative_of(node));
}

static const struct netdev *next_bond(const struct node *node, uint32_t index)
{
	const struct world *world = &node->host->world;

	id_table_each(const struct netdev, bond, &world->netdevs.bonds)
		if (bond->config->index >= index && netdev_is_visible(bond, &node->call->who))
			return bond;
	return NULL;
}

static bool masters_present(const struct node *node)
{
	return node->group == CLASS_NET && next_bond(node, 0);
}

/* This file hides the machine's own, so it names the machine's bonds too. */
static int show_masters(const struct node *node, struct text *out)
{
	size_t len_before = out->len;

	interface_put_real_bonds(out);
	for (const struct netdev *bond = next_bond(node, 0); bond;
	     bond = next_bond(node, bond->config->index + 1))
		text_printf(out, "%s%s", out->len > len_before ? " " : "", bond->config->name);
	return text_put(out, "\n");
}

const struct node_type sysfs_bond_types[] = {
	{ .kind = N_BOND,
	  .mode = DIRECTORY,
	  .parent = N_CLASS_DEVICE,
	  .name_of = directory_name,
	  .present = is_bond_or_leg },
	{ .kind = N_BOND_ATTR,
	  .mode = FILE_RO,
	  .parent = N_BOND,
	  .name_of = attr_name,
	  .count = attr_count,
	  .show = show_attr },
	{ .kind = N_BOND_MASTER,
	  .mode = LINK,
	  .parent = N_CLASS_DEVICE,
	  .name = "master",
	  .present = is_leg,
	  .target = relative_target },
	{ .kind = N_BOND_RELATIVE,
	  .mode = LINK,
	  .parent = N_CLASS_DEVICE,
	  .name_of = relative_name,
	  .count = relative_count,
	  .present = relative_present,
	  .target = relative_target },
	{ .kind = N_BOND_MASTERS,
	  .mode = FILE_RO,
	  .parent = N_CLASS,
	  .name = "bonding_masters",
	  .present = masters_present,
	  .show = show_masters },
	{ 0 },
};
