/*
 * The keys `bond` and `rdma`. A bond is one RDMA device on the first function of a card, and on
 * each function a leg: an adapter that has a netdev and no RDMA device. The legs come after all the
 * devices of the file, so that they shift no other device's identities.
 */
#include <stdio.h>

#include "hostfile/naming.h"
#include "hostfile/topology.h"
#include "model/link.h"

const struct rdmasim_capability *loader_switch_capability(const struct rdmasim_driver *driver,
							  const char *name, bool on,
							  uint64_t *firmware)
{
	for (unsigned int i = 0; driver->firmware && driver->firmware[i].name; i++) {
		if (!same(driver->firmware[i].name, name))
			continue;
		*firmware &= ~(UINT64_C(1) << i);
		if (on)
			*firmware |= UINT64_C(1) << i;
		return &driver->firmware[i];
	}
	return NULL;
}

static int load_rdma(struct loader *loader, struct device_entry *entry)
{
	static const char *const of_rdma[] = { "bond", "smi_device", "link_type", NULL };
	uint32_t has_rdma;

	if (loader_get_u32(loader, entry->doc, KEYS_DEVICE, "rdma", &has_rdma) < 0)
		return -EINVAL;
	if (has_rdma)
		return 0;
	entry->config.no_rdma = true;
	if (!doc_get(entry->doc, "name"))
		entry->name_pattern = "nic%d";
	return loader_refuse_keys(loader, entry->doc, of_rdma, "an adapter without RDMA");
}

static int check_card(struct loader *loader, const struct device_entry *entry,
		      const struct doc *bond)
{
	const struct device_config *device = &entry->config;
	const struct doc *netdev = doc_find(entry->port_docs[0], "netdev");
	const struct doc *pci = doc_get(entry->doc, "pci");

	if (!pci || doc_get(pci, "physfn") || device->link_type)
		return loader_error(loader, bond->place, "a bond needs a physical PCI function");
	if (device->port_count != 1 || !protocol_is_roce(device->ports[0].fixed.protocol))
		return loader_error(loader, bond->place,
				    "a bond needs one port, which speaks RoCE; give the device "
				    "'ports: [{protocol: roce}]'");
	if (netdev && (netdev->kind == DOC_NULL || (netdev->kind == DOC_TEXT && !netdev->len)))
		return loader_error(loader, netdev->place, "the port of a bond needs its netdev");
	return 0;
}

static int read_name(struct loader *loader, const struct device_entry *entry,
		     const struct doc *value, char name[NETDEV_NAME_SIZE])
{
	if (loader_read_netdev_name(loader, key_find(KEYS_BOND, "name"), value, name) < 0)
		return -EINVAL;
	if (entry->count > 1 && name[0] && !naming_is_pattern(name))
		return loader_error(loader, value->place,
				    "with count, a name needs a %%d, as in '%s%%d'", name);
	return 0;
}

/* The bond's netdev is the port's, so only one of the two can name it. */
static int read_bond_name(struct loader *loader, const struct device_entry *entry,
			  const struct doc *value, struct netdev_config *netdev)
{
	char name[NETDEV_NAME_SIZE] = "";

	if (read_name(loader, entry, value, name) < 0)
		return -EINVAL;
	if (!name[0])
		return 0;
	if (netdev->name[0] && !same(netdev->name, name))
		return loader_error(loader, value->place,
				    "the bond is its port's netdev, which is called %s; give one "
				    "name, and put the legs' names in 'netdevs'",
				    netdev->name);
	copy_string(netdev->name, sizeof(netdev->name), name);
	return 0;
}

/* An entry of `netdevs` is a name or a mapping. Returns NULL for a mapping that has no name. */
static const struct doc *name_of_leg(const struct doc *leg)
{
	return leg && leg->kind == DOC_MAP ? doc_get(leg, "name") : leg;
}

static int check_leg_names(struct loader *loader, const struct device_entry *entry,
			   const struct doc *names, uint32_t legs)
{
	if (loader_expect(loader, names, DOC_LIST, "netdevs") < 0)
		return -EINVAL;
	if (names->len != legs)
		return loader_error(loader, names->place,
				    "netdevs needs a name for each of %u legs", legs);
	for (uint32_t i = 0; i < legs; i++) {
		const struct doc *leg = names->items[i];
		char name[NETDEV_NAME_SIZE] = "";

		if (leg->kind == DOC_MAP && loader_check_keys(loader, leg, "a leg", KEYS_LEG) < 0)
			return -EINVAL;
		if (name_of_leg(leg) && read_name(loader, entry, name_of_leg(leg), name) < 0)
			return -EINVAL;
	}
	return 0;
}

int bond_load_entry(struct loader *loader, struct device_entry *entry)
{
	const struct doc *bond = doc_get(entry->doc, "bond");
	const struct doc *name = doc_get(bond, "name"), *leg_names = doc_get(bond, "netdevs");
	struct device_config *device = &entry->config;
	struct netdev_config *netdev = &device->ports[0].netdev;
	const struct rdmasim_capability *capability;
	uint32_t legs;

	if (load_rdma(loader, entry) < 0)
		return -EINVAL;
	if (!bond)
		return 0;
	if (loader_check_keys(loader, bond, "bond", KEYS_BOND) < 0 ||
	    loader_get_u32(loader, bond, KEYS_BOND, "legs", &legs) < 0 ||
	    check_card(loader, entry, bond) < 0 ||
	    (name && read_bond_name(loader, entry, name, netdev) < 0) ||
	    (leg_names && check_leg_names(loader, entry, leg_names, legs) < 0))
		return -EINVAL;
	if (!netdev->name[0])
		copy_string(netdev->name, sizeof(netdev->name), "bond%d");
	netdev->is_bond = true;
	if (!doc_get(entry->doc, "mac_from_guid"))
		device->mac_from_guid = true;
	capability = loader_switch_capability(device->driver, "bond", true, &device->firmware);
	if (capability && capability->name_pattern && !doc_get(entry->doc, "name"))
		entry->name_pattern = capability->name_pattern;
	return 0;
}

uint32_t bond_leg_count(struct loader *loader, const struct device_entry *entry)
{
	const struct doc *bond = doc_get(entry->doc, "bond");
	uint32_t legs = 0;

	if (bond)
		loader_get_u32(loader, bond, KEYS_BOND, "legs", &legs);
	return legs;
}

/* A leg has the link of the bond's port, and none of its tables, counters or traffic. */
static void describe_leg_port(const struct port_config *bond, struct port_config *port)
{
	*port = (struct port_config){
		.fixed.protocol = RDMASIM_PROTOCOL_RAW_ETHERNET,
		.attr = bond->attr,
		.supported = bond->supported,
		.down_phys_state = bond->down_phys_state,
		.netdev = { .up = true, .mtu = bond->netdev.mtu },
		.ethtool = bond->ethtool,
	};
	key_set_defaults(KEYS_TRAFFIC, &port->traffic);
}

static int read_leg(struct loader *loader, const struct doc *doc, struct device_config *leg)
{
	struct port_config *port = &leg->ports[0];
	uint32_t has_carrier = true;
	int ret = loader_read_keys(loader, doc, "a leg", KEYS_LEG, &port->netdev);

	if (ret == 0)
		ret = loader_get_u32(loader, doc, KEYS_LEG, "carrier", &has_carrier);
	if (ret < 0)
		return ret;
	if (!has_carrier) {
		port->attr.state = RDMASIM_PORT_DOWN;
		port->attr.phys_state = link_phys_state_of(port, RDMASIM_PORT_DOWN);
	}
	if (!doc_get(doc, "ethtool"))
		return 0;
	port->ethtool = (struct ethtool_config){ 0 };
	return loader_load_ethtool(loader, leg, doc, port);
}

static int add_leg(struct loader *loader, struct host_config *config, uint32_t bond_position,
		   const struct doc *names, uint32_t index)
{
	const struct device_config *bond = &config->devices[bond_position];
	struct device_config *leg = &config->devices[config->device_count++];
	struct port_config *port = arena_alloc(loader->keep, sizeof(*port));
	const struct doc *doc = names ? names->items[index] : NULL;
	const struct doc *given = name_of_leg(doc);
	char *name;

	if (!port)
		return loader_no_memory(loader);
	*leg = (struct device_config){
		.place = bond->place,
		.driver = bond->driver,
		.model = bond->model,
		.firmware = bond->firmware,
		.no_rdma = true,
		.bond = bond_position + 1,
		.attr = bond->attr,
		.ports = port,
		.port_count = 1,
	};
	describe_leg_port(&bond->ports[0], port);
	name = port->netdev.name;
	if (given && given->len)
		copy_string(name, NETDEV_NAME_SIZE, given->text);
	else
		snprintf(name, NETDEV_NAME_SIZE, "ens%uf%unp%u", (bond_position + 1) % 10000,
			 index % BOND_LEGS_MAX, index % BOND_LEGS_MAX);
	return doc && doc->kind == DOC_MAP ? read_leg(loader, doc, leg) : 0;
}

int bond_add_legs(struct loader *loader, struct host_config *config,
		  const struct device_entry **entries)
{
	const uint32_t described = config->device_count;

	for (uint32_t i = 0; i < described; i++) {
		const struct doc *names = doc_get(doc_get(entries[i]->doc, "bond"), "netdevs");
		uint32_t legs = bond_leg_count(loader, entries[i]);

		for (uint32_t leg = 0; leg < legs; leg++) {
			int ret;

			entries[config->device_count] = entries[i];
			ret = add_leg(loader, config, i, names, leg);
			if (ret < 0)
				return ret;
		}
	}
	return 0;
}
