/*
 * The identities that a host file leaves out: GUIDs, LIDs, netdevs and the first GIDs. They follow
 * from a device's position, so they are distinct, and the same on every run. A node's name
 * shifts all identities of a kind by one amount, which keeps them distinct within the host.
 */
#include <ctype.h>
#include <stdio.h>

#include "base/bits.h"
#include "core/host.h"
#include "hostfile/naming.h"
#include "model/address.h"
#include "model/interface.h"

#define LID_COUNT 0x10000
#define LAST_UNICAST_LID 0xbfff
#define DERIVED_LID_COUNT (LAST_UNICAST_LID - KEY_DEFAULT_FIRST_LID + 1)
#define NODE_SHIFT_BITS 39 /* A shift never carries into a GUID's OUI, or a MAC's first byte. */
#define MAC_PREFIX UINT64_C(0x025e) /* These first two bytes mark a MAC address as local. */
#define GUID_FOURTH_BYTE UINT64_C(0x03)
#define FIRST_VF_OFFSET 0x400 /* in a GUID; the numbers below are for ports */
#define IPOIB_QPN 0x49
#define IPOIB_GID_OFFSET 4

struct identities {
	struct loader *loader;
	struct naming netdevs;
	uint8_t given_lids[LID_COUNT / NBBY];
	uint32_t next_lid;
	uint32_t first_ifindex, netdev_count; /* both are 0 until there is a netdev */
	uint64_t node_shift; /* is added to each derived GUID and MAC address */
};

/* Without the key, only an Ethernet port has a netdev. Null and an empty name both mean none. */
static bool wants_netdev(const struct doc *doc, const struct port_config *port)
{
	const struct doc *netdev = doc_find(doc, "netdev");
	const struct doc *name;

	if (!netdev)
		return protocol_is_ethernet(port->fixed.protocol);
	if (netdev->kind == DOC_NULL)
		return false;
	name = doc_get(netdev, "name") ?: netdev;
	return name->kind != DOC_TEXT || name->len > 0;
}

static int name_netdev(struct identities *ids, struct netdev_config *netdev,
		       uint32_t device_position, struct place place)
{
	char pattern[2 * NETDEV_NAME_SIZE];

	if (netdev->name[0])
		snprintf(pattern, sizeof(pattern), "%s", netdev->name);
	else
		snprintf(pattern, sizeof(pattern), "ens%unp%%d", device_position + 1);
	if (!naming_is_pattern(pattern))
		return 0;
	return naming_expand(ids->loader, &ids->netdevs, pattern, place, netdev->name,
			     sizeof(netdev->name));
}

static int derive_netdev(struct identities *ids, struct netdev_config *netdev,
			 uint32_t device_position, uint32_t port_position, struct place place)
{
	const struct netdev_config *owner;
	int ret = name_netdev(ids, netdev, device_position, place);

	if (ret < 0)
		return ret;
	/*
	 * Ports may name the same netdev, as an rxe device and the adapter beneath it do. An owner
	 * without an index has only reserved the name, and has not been derived yet.
	 */
	owner = naming_owner(&ids->netdevs, netdev->name);
	if (owner && owner->index) {
		if (netdev->is_bond || netdev->master[0])
			return loader_error(ids->loader, place,
					    "a bond cannot use the netdev %s, which another port "
					    "has",
					    netdev->name);
		*netdev = *owner;
		netdev->borrowed = true;
		return 0;
	}
	if (ids->netdev_count == 0)
		ids->first_ifindex = ids->loader->host->is_draft ?
			USUAL_FIRST_IFINDEX :
			interface_first_simulated_index();
	netdev->index = ids->first_ifindex + ids->netdev_count++;
	if (netdev->address_len == 0) {
		uint64_t mac = MAC_PREFIX << 32 | (device_position + 1) << 16 | (port_position + 1);

		netdev->address_len = MAC_SIZE;
		bits_put(netdev->address, 0, MAC_SIZE * NBBY, mac + ids->node_shift);
	}
	return naming_take(ids->loader, &ids->netdevs, netdev->name, netdev);
}

/* An IPoIB address is the number of a queue pair, followed by the port's GID. */
static void derive_ipoib_address(struct port_config *port)
{
	struct netdev_config *netdev = &port->netdev;

	netdev->address_len = IPOIB_ADDRESS_SIZE;
	memset(netdev->address, 0, sizeof(netdev->address));
	bits_put(netdev->address, 0, IPOIB_GID_OFFSET * NBBY, IPOIB_QPN);
	if (port->gid_count > 0)
		memcpy(netdev->address + IPOIB_GID_OFFSET, port->gids[0].gid.raw,
		       sizeof(port->gids[0].gid.raw));
}

/* This part of a netdev waits until the port has its GIDs. */
static void finish_netdev(struct port_config *port, const struct doc *doc)
{
	struct netdev_config *netdev = &port->netdev;
	bool address_is_given = doc_get(doc_get(doc, "netdev"), "address") != NULL;

	if (protocol_is_infiniband(port->fixed.protocol) && !netdev->borrowed && !address_is_given)
		derive_ipoib_address(port);
	if (netdev->mtu == 0)
		netdev->mtu = key_default_mtu(port->fixed.protocol);
}

static int derive_gids(struct identities *ids, struct port_config *port, const struct doc *doc,
		       uint64_t guid)
{
	const struct doc *gids = doc_find(doc, "gids");

	/* `gids: null` asks for an empty table. */
	if (gids && gids->kind == DOC_NULL)
		return 0;
	if (!doc_get(doc, "gid_table_size"))
		port->fixed.gid_table_size =
			MAX(port->fixed.gid_table_size, port_config_default_gid_count(port));
	if (port_config_derive_gids(ids->loader->keep, port, guid) < 0)
		return loader_no_memory(ids->loader);
	return 0;
}

static uint32_t take_free_lid(struct identities *ids)
{
	for (;;) {
		uint32_t lid = ids->next_lid;

		ids->next_lid = lid == LAST_UNICAST_LID ? KEY_DEFAULT_FIRST_LID : lid + 1;
		if (!isset(ids->given_lids, lid))
			return lid;
	}
}

static int derive_port(struct identities *ids, struct port_config *port, const struct doc *doc,
		       uint64_t guid)
{
	int ret = derive_gids(ids, port, doc, guid);

	if (ret < 0)
		return ret;
	if (port->netdev.name[0])
		finish_netdev(port, doc);
	if (!protocol_is_infiniband(port->fixed.protocol))
		return 0;
	if (!doc_get(doc, "subnet_prefix") && port->gid_count > 0 && port->gids[0].index == 0)
		port->attr.subnet_prefix = bits_get(port->gids[0].gid.raw, 0, 64);
	if (!doc_get(doc, "lid"))
		port->attr.lid = take_free_lid(ids);
	return 0;
}

static int derive_netdevs(struct identities *ids, struct device_config *device,
			  const struct device_entry *entry, uint32_t position)
{
	for (uint32_t i = 0; i < device->port_count; i++) {
		struct port_config *port = &device->ports[i];
		int ret;

		if (!wants_netdev(entry->port_docs[i], port)) {
			port->netdev = (struct netdev_config){ 0 };
			continue;
		}
		ret = derive_netdev(ids, &port->netdev, position, i, device->place);
		if (ret < 0)
			return ret;
	}
	return 0;
}

/* The lowest 12 bits of a GUID that is made from the position are left for ports and VFs. */
static uint64_t guid_of_position(const struct identities *ids, const struct device_config *device,
				 uint32_t position)
{
	uint64_t oui = device->attr.vendor_id ?: LOCAL_OUI;

	return (oui << 40 | GUID_FOURTH_BYTE << 32 | (position + 1) << 12) + ids->node_shift;
}

static uint64_t derived_guid(const struct identities *ids, const struct device_config *device,
			     uint32_t position)
{
	bool has_mac = device->port_count > 0 && device->ports[0].netdev.address_len == MAC_SIZE;

	if (has_mac && (device->attr.features & RDMASIM_FEATURE_MAC_GUID))
		return guid_from_mac(device->ports[0].netdev.address);
	return guid_of_position(ids, device, position);
}

static void derive_macs(struct device_config *device, uint64_t guid)
{
	for (uint32_t i = 0; i < device->port_count; i++) {
		struct netdev_config *netdev = &device->ports[i].netdev;

		if (netdev->address_len || !protocol_is_ethernet(device->ports[i].fixed.protocol))
			continue;
		netdev->address_len = MAC_SIZE;
		bits_put(netdev->address, 0, MAC_SIZE * NBBY, mac_of_guid(guid + i));
	}
}

/* A bond has the MAC address of its first leg. All the functions of a card have one system image.
 */
static int derive_leg(struct identities *ids, struct host_config *config, uint32_t position)
{
	struct device_config *leg = &config->devices[position];
	const struct device_config *bond = &config->devices[leg->bond - 1];
	const struct netdev_config *master = &bond->ports[0].netdev;
	struct netdev_config *netdev = &leg->ports[0].netdev;
	uint32_t index = 0;

	while (config->devices[position - index - 1].bond == leg->bond)
		index++;
	snprintf(leg->name, sizeof(leg->name), "%s.leg%u", master->name, index);
	leg->attr.node_guid = bond->attr.node_guid + index;
	leg->attr.sys_image_guid = bond->attr.sys_image_guid;
	copy_string(netdev->master, sizeof(netdev->master), master->name);
	netdev->mtu = master->mtu;
	netdev->address_len = MAC_SIZE;
	bits_put(netdev->address, 0, MAC_SIZE * NBBY,
		 bits_get(master->address, 0, MAC_SIZE * NBBY) + index);
	return derive_netdev(ids, netdev, position, 0, leg->place);
}

static int derive_device(struct identities *ids, struct device_config *device,
			 const struct device_entry *entry, uint32_t position)
{
	struct rdmasim_device_attr *attr = &device->attr;
	uint64_t port_guid_base, first_port_guid;
	int ret;

	if (device->mac_from_guid && attr->node_guid && entry->count == 1)
		derive_macs(device, attr->node_guid);
	else if (device->mac_from_guid)
		derive_macs(device, guid_of_position(ids, device, position));
	ret = derive_netdevs(ids, device, entry, position);
	if (ret < 0)
		return ret;
	if (!doc_get(entry->doc, "node_guid"))
		attr->node_guid = derived_guid(ids, device, position);
	if (!doc_get(entry->doc, "sys_image_guid"))
		attr->sys_image_guid = attr->node_guid;

	/* If `count` gives several devices the same node GUID, their port GUIDs still differ. */
	if (attr->node_guid && entry->count == 1)
		port_guid_base = attr->node_guid;
	else
		port_guid_base = derived_guid(ids, device, position);
	first_port_guid = port_guid_base + 1;
	if (attr->features & RDMASIM_FEATURE_SHARED_GUID)
		first_port_guid = port_guid_base;
	for (uint32_t i = 0; i < device->port_count; i++) {
		ret = derive_port(ids, &device->ports[i], entry->port_docs[i], first_port_guid + i);
		if (ret < 0)
			return ret;
	}
	return loader_check_memory(ids->loader, device->place);
}

/* Reserves a LID and a netdev's name that the file gives, so no other port derives them. */
static int reserve_given(struct identities *ids, struct port_config *port)
{
	setbit(ids->given_lids, port->attr.lid % LID_COUNT);
	if (!port->netdev.name[0] || naming_owner(&ids->netdevs, port->netdev.name))
		return 0;
	return naming_take(ids->loader, &ids->netdevs, port->netdev.name, &port->netdev);
}

static uint32_t count_infiniband_ports(const struct host_config *config)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < config->device_count; i++)
		for (uint32_t j = 0; j < config->devices[i].port_count; j++)
			if (protocol_is_infiniband(config->devices[i].ports[j].fixed.protocol))
				count++;
	return count;
}

/*
 * LIDs are too few for a hash alone to keep the nodes of a cluster apart. So the number at the end
 * of the name, as in gpu017, counts blocks of LIDs from a start that the rest of the name chooses.
 */
static uint32_t first_lid_of_node(const struct host_config *config)
{
	size_t stem_len = strlen(config->node);
	uint64_t start, number = 0;

	while (stem_len > 0 && isdigit((unsigned char)config->node[stem_len - 1]))
		stem_len--;
	for (const char *digit = config->node + stem_len; *digit; digit++)
		number = (number * 10 + (*digit - '0')) % DERIVED_LID_COUNT;
	start = hash_number(hash_bytes(config->node, stem_len)) % DERIVED_LID_COUNT;
	return KEY_DEFAULT_FIRST_LID +
		(start + number * count_infiniband_ports(config)) % DERIVED_LID_COUNT;
}

static void identities_free_auto(struct identities *ids)
{
	naming_free(&ids->netdevs);
}

int loader_derive_identities(struct loader *loader, struct host_config *config,
			     const struct device_entry **entries)
{
	AUTO(identities_free) struct identities ids = { .loader = loader };
	int ret;

	ids.next_lid = KEY_DEFAULT_FIRST_LID;
	if (config->node && config->node[0]) {
		ids.node_shift = hash_number(hash_string(config->node)) >> (64 - NODE_SHIFT_BITS);
		ids.next_lid = first_lid_of_node(config);
	}
	for (uint32_t i = 0; i < config->device_count; i++) {
		for (uint32_t j = 0; j < config->devices[i].port_count; j++) {
			ret = reserve_given(&ids, &config->devices[i].ports[j]);
			if (ret < 0)
				return ret;
		}
	}
	for (uint32_t i = 0; i < config->device_count; i++) {
		struct device_config *device = &config->devices[i];

		if (device->bond)
			ret = derive_leg(&ids, config, i);
		else
			ret = derive_device(&ids, device, entries[i], i);
		if (ret < 0)
			return ret;
		device->vfs.first_guid = guid_of_position(&ids, device, i) + FIRST_VF_OFFSET;
	}
	config->first_ifindex = ids.first_ifindex;
	config->next_ifindex = ids.first_ifindex + ids.netdev_count;
	return 0;
}
