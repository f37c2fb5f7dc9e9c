/*
 * Identities that a host file leaves out: names, GUIDs, LIDs, netdevs and the first GIDs. They
 * follow from a device's position, so they are distinct, and the same on every run.
 */
#include <stdio.h>

#include "base/bits.h"
#include "hostfile/loader.h"
#include "model/address.h"

#define FIRST_LID 2 /* 1 is left for a subnet manager */
#define FIRST_IFINDEX 10001 /* clear of the machine's own */

/* Names in use, by hash; and for each pattern, the next number to try. */
struct names {
	struct map taken, next;
};

struct identities {
	struct loader *loader;
	struct names devices, netdevs;
	uint8_t lids[0x10000 / 8];
	uint32_t next_lid, next_ifindex;
};

/* Makes a name from @pattern with the lowest free number. -ENAMETOOLONG if that does not fit. */
static int expand(struct identities *ids, struct names *names, const char *pattern, char *name,
		  size_t size)
{
	const char *mark = strstr(pattern, "%d");
	uint32_t *next = map_get(&names->next, hash_string(pattern));
	char made[2 * DEVICE_NAME_SIZE];

	if (!next) {
		next = arena_alloc(&ids->loader->scratch, sizeof(*next));
		if (!next || map_put(&names->next, hash_string(pattern), next) < 0)
			return -ENOMEM;
	}
	do
		snprintf(made, sizeof(made), "%.*s%u%s", (int)(mark - pattern), pattern, (*next)++,
			 mark + 2);
	while (map_get(&names->taken, hash_string(made)));
	copy_string(name, size, made);
	return strlen(made) < size ? 0 : -ENAMETOOLONG;
}

static int name_error(struct identities *ids, int code, struct place place, const char *pattern)
{
	if (code == -ENOMEM)
		return loader_no_memory(ids->loader);
	return error_at(ids->loader->err, place, "the name '%s' is too long once it has its number",
			pattern);
}

/* Names that are written out are taken first, so that no pattern runs into a later one. */
static int name_devices(struct identities *ids, struct host_config *config,
			const struct entry **entries, bool patterns)
{
	for (uint32_t i = 0; i < config->device_count; i++) {
		struct device_config *device = &config->devices[i], *other;
		const char *pattern = entries[i]->name_pattern;
		int ret = 0;

		if (patterns != !!strstr(pattern, "%d"))
			continue;
		copy_string(device->name, sizeof(device->name), pattern);
		if (patterns)
			ret = expand(ids, &ids->devices, pattern, device->name,
				     sizeof(device->name));
		other = map_get(&ids->devices.taken, hash_string(device->name));
		if (ret == 0 && other)
			return error_at(
				ids->loader->err,
				(doc_get(entries[i]->doc, "name") ?: entries[i]->doc)->place,
				"the name '%s' is taken by the device on line %u (ENFILE)",
				device->name, other->place.line);
		ret = ret ?: map_put(&ids->devices.taken, hash_string(device->name), device);
		if (ret < 0)
			return name_error(ids, ret, device->place, pattern);
	}
	return 0;
}

static bool wants_netdev(const struct doc *doc, const struct port_config *port)
{
	const struct doc *netdev = doc_find(doc, "netdev");
	const struct doc *name = doc_get(netdev, "name") ?: netdev;

	if (!netdev)
		return protocol_is_ethernet(port->fixed.protocol);
	return netdev->kind != DOC_NULL && !(name->kind == DOC_TEXT && !name->len);
}

/* Ports may name the same netdev, as an rxe device and the adapter beneath it do. */
static int derive_netdev(struct identities *ids, struct netdev_config *netdev, uint32_t position,
			 uint32_t port, struct place place)
{
	const struct netdev_config *first;
	char pattern[32];
	int ret = 0;

	copy_string(pattern, sizeof(pattern), netdev->name);
	if (!pattern[0])
		snprintf(pattern, sizeof(pattern), "ens%unp%%d", position + 1);
	if (strstr(pattern, "%d"))
		ret = expand(ids, &ids->netdevs, pattern, netdev->name, sizeof(netdev->name));
	first = map_get(&ids->netdevs.taken, hash_string(netdev->name));
	if (ret == 0 && first && first->index) {
		*netdev = *first;
		netdev->borrowed = true;
		return 0;
	}
	ret = ret ?: map_put(&ids->netdevs.taken, hash_string(netdev->name), netdev);
	if (ret < 0)
		return name_error(ids, ret, place, pattern);
	netdev->index = ids->next_ifindex++;
	if (!netdev->address_len) {
		netdev->address_len = 6;
		bits_put(netdev->address, 0, 48,
			 UINT64_C(0x025e) << 32 | (position + 1) << 16 | (port + 1));
	}
	return 0;
}

/* An IPoIB address is a queue pair's number and the port's GID. */
static void finish_netdev(struct port_config *port, const struct doc *doc)
{
	struct netdev_config *netdev = &port->netdev;
	bool ipoib = protocol_is_infiniband(port->fixed.protocol);

	if (ipoib && !netdev->borrowed && !doc_get(doc_get(doc, "netdev"), "address")) {
		netdev->address_len = 20;
		memset(netdev->address, 0, sizeof(netdev->address));
		bits_put(netdev->address, 0, 32, 0x49);
		if (port->gid_count)
			memcpy(netdev->address + 4, port->gids[0].gid.raw, 16);
	}
	netdev->mtu = netdev->mtu ?: ipoib ? 2044 : 1500;
}

static int derive_port(struct identities *ids, struct port_config *port, const struct doc *doc,
		       uint64_t guid)
{
	const struct doc *gids = doc_find(doc, "gids");

	if (!gids || gids->kind != DOC_NULL) {
		if (!doc_get(doc, "gid_table_size"))
			port->fixed.gid_table_size = MAX(port->fixed.gid_table_size,
							 port_config_default_gid_count(port));
		if (port_config_derive_gids(ids->loader->keep, port, guid) < 0)
			return loader_no_memory(ids->loader);
	}
	if (port->netdev.name[0])
		finish_netdev(port, doc);
	if (!protocol_is_infiniband(port->fixed.protocol))
		return 0;
	if (!doc_get(doc, "subnet_prefix") && port->gid_count && !port->gids[0].index)
		port->attr.subnet_prefix = bits_get(port->gids[0].gid.raw, 0, 64);
	if (!doc_get(doc, "lid")) {
		while (isset(ids->lids, ids->next_lid))
			ids->next_lid++;
		port->attr.lid = ids->next_lid++;
	}
	return 0;
}

static int derive_device(struct identities *ids, struct device_config *device,
			 const struct entry *entry, uint32_t position)
{
	struct rdmasim_device_attr *attr = &device->attr;
	uint64_t guid = (uint64_t)(attr->vendor_id ?: LOCAL_OUI) << 40 | UINT64_C(0x03) << 32 |
		(position + 1) << 12;
	int ret = 0;

	for (uint32_t i = 0; ret == 0 && i < device->port_count; i++) {
		if (wants_netdev(entry->port_docs[i], &device->ports[i]))
			ret = derive_netdev(ids, &device->ports[i].netdev, position, i,
					    device->place);
		else
			device->ports[i].netdev = (struct netdev_config){ 0 };
	}
	if ((attr->features & RDMASIM_FEATURE_MAC_GUID) && device->port_count &&
	    device->ports[0].netdev.address_len == 6)
		guid = guid_from_mac(device->ports[0].netdev.address);
	if (!doc_get(entry->doc, "node_guid"))
		attr->node_guid = guid;
	if (!doc_get(entry->doc, "sys_image_guid"))
		attr->sys_image_guid = attr->node_guid;
	/* Copies that were all given one node GUID still get port GUIDs of their own. */
	if (attr->node_guid && entry->count == 1)
		guid = attr->node_guid;
	for (uint32_t i = 0; ret == 0 && i < device->port_count; i++)
		ret = derive_port(ids, &device->ports[i], entry->port_docs[i], guid + i + 1);
	return ret ?: loader_check_size(ids->loader, device->place);
}

static int reserve_given(struct identities *ids, struct host_config *config)
{
	for (uint32_t i = 0; i < config->device_count; i++) {
		for (uint32_t j = 0; j < config->devices[i].port_count; j++) {
			struct port_config *port = &config->devices[i].ports[j];
			uint64_t key = hash_string(port->netdev.name);

			setbit(ids->lids, port->attr.lid & 0xffff);
			if (port->netdev.name[0] && !map_get(&ids->netdevs.taken, key) &&
			    map_put(&ids->netdevs.taken, key, &port->netdev) < 0)
				return loader_no_memory(ids->loader);
		}
	}
	return 0;
}

int derive_identities(struct loader *loader, struct host_config *config,
		      const struct entry **entries)
{
	struct identities ids = { loader, .next_lid = FIRST_LID, .next_ifindex = FIRST_IFINDEX };
	int ret = name_devices(&ids, config, entries, false);

	ret = ret ?: name_devices(&ids, config, entries, true);
	ret = ret ?: reserve_given(&ids, config);

	for (uint32_t i = 0; ret == 0 && i < config->device_count; i++)
		ret = derive_device(&ids, &config->devices[i], entries[i], i);
	map_free(&ids.devices.taken);
	map_free(&ids.devices.next);
	map_free(&ids.netdevs.taken);
	map_free(&ids.netdevs.next);
	return ret;
}
