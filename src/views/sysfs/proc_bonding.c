/*
 * /proc/net/bonding/NAME, as Linux 6.12 shows it to an ordinary user (bond_procfs.c). The details
 * of LACP that root would see are not simulated. A file's item is its bond's position.
 */
#include "model/address.h"
#include "views/sysfs/node.h"

static const char bond_options[] = "MII Polling Interval (ms): 100\n"
				   "Up Delay (ms): 0\n"
				   "Down Delay (ms): 0\n"
				   "Peer Notification Delay (ms): 0\n"
				   "\n"
				   "802.3ad info\n"
				   "LACP active: on\n"
				   "LACP rate: slow\n"
				   "Min links: 0\n"
				   "Aggregator selection policy (ad_select): stable\n";

static const char leg_options[] = "Slave queue ID: 0\n"
				  "Aggregator ID: 1\n"
				  "Actor Churn State: none\n"
				  "Partner Churn State: none\n"
				  "Actor Churned Count: 0\n"
				  "Partner Churned Count: 0\n";

static uint32_t bond_count(const struct node *dir)
{
	uint32_t count = 0;

	id_table_each(const struct netdev, bond, &dir->host->world.netdevs.bonds)
		count++;
	return count;
}

static const struct netdev *bond_of(const struct node *node)
{
	uint32_t position = 0;

	id_table_each(const struct netdev, bond, &node->host->world.netdevs.bonds)
		if (position++ == node->item)
			return bond;
	return NULL;
}

static bool has_bonds(const struct node *node)
{
	return bond_count(node) > 0;
}

static bool bond_present(const struct node *node)
{
	return node_shows_netdev(node, bond_of(node));
}

static const char *bond_name(const struct node *node, char *buffer)
{
	return bond_of(node)->config->name;
}

static void put_status(const struct netdev *netdev, struct text *out)
{
	text_printf(out, "MII Status: %s\n", netdev_has_carrier(netdev) ? "up" : "down");
}

static void put_leg(const struct netdev *leg, struct text *out)
{
	uint8_t address[NETDEV_ADDRESS_SIZE];

	text_printf(out, "\nSlave Interface: %s\n", leg->config->name);
	put_status(leg, out);
	if (netdev_has_carrier(leg))
		text_printf(out, "Speed: %" PRIu64 " Mbps\nDuplex: full\n", netdev_mbps(leg));
	else
		text_put(out, "Speed: Unknown\nDuplex: Unknown\n");
	text_printf(out, "Link Failure Count: %u\nPermanent HW addr: ", leg->carrier_downs);
	netdev_permanent_address(leg, address);
	hardware_address_put(out, address, leg->config->address_len);
	text_printf(out, "\n%s", leg_options);
}

static int show_bond(const struct node *node, struct text *out)
{
	const struct netdev *bond = bond_of(node);

	if (!bond->is_present)
		return -EIO;
	text_put(out,
		 "Ethernet Channel Bonding Driver: v6.12.0\n"
		 "\n"
		 "Bonding Mode: IEEE 802.3ad Dynamic link aggregation\n"
		 "Transmit Hash Policy: layer3+4 (1)\n");
	put_status(bond, out);
	text_put(out, bond_options);
	vec_each(leg, &bond->legs)
		if ((*leg)->is_present)
			put_leg(*leg, out);
	return text_status(out);
}

const struct node_type sysfs_proc_bonding_types[] = {
	{ .kind = N_PROC_BONDS,
	  .mode = DIRECTORY,
	  .parent = N_PROC_NET,
	  .name = "bonding",
	  .present = has_bonds,
	  .shared = true },
	{ .kind = N_PROC_BOND,
	  .mode = FILE_RO,
	  .parent = N_PROC_BONDS,
	  .name_of = bond_name,
	  .count = bond_count,
	  .present = bond_present,
	  .size_of = node_no_size,
	  .show = show_bond },
	{ 0 },
};
