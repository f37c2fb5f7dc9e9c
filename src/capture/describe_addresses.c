/* A port's addresses: its subnet prefix, its netdev, its GIDs and its P_Keys. */
#include <arpa/inet.h>
#include <stdio.h>

#include "base/bits.h"
#include "capture/describe.h"
#include "model/address.h"

#define GID_HALF_BITS 64 /* A GID is a prefix followed by an interface id. */
#define FULL_MEMBER_PKEY 0xffff /* of the default partition */

/* Returns the first line of a file such as gids/3, or NULL. */
static const char *read_slot(struct snapshot *snapshot, const struct found_port *port,
			     const char *table, uint32_t slot)
{
	char path[NAME_MAX];

	snprintf(path, sizeof(path), "%s/%u", table, slot);
	return item_line(snapshot, port->dir, path);
}

static bool read_gid(struct snapshot *snapshot, const struct found_port *port, uint32_t slot,
		     struct rdmasim_gid *gid)
{
	const char *line = read_slot(snapshot, port, "gids", slot);

	return line && parse_gid(line, gid->raw, NULL) == 0;
}

/* By default, the subnet prefix is the prefix of GID 0. */
static void describe_subnet_prefix(struct snapshot *snapshot, const struct found_port *port,
				   const struct mapping *entry)
{
	AUTO(text_free) struct text prefix = { 0 };
	struct rdmasim_gid first_gid = { 0 };

	read_gid(snapshot, port, 0, &first_gid);
	if (!port->netlink.answered || !protocol_is_infiniband(port->protocol))
		return;
	if (port->netlink.subnet_prefix == bits_get(first_gid.raw, 0, GID_HALF_BITS))
		return;
	if (guid_put(&prefix, port->netlink.subnet_prefix) < 0)
		snapshot_no_memory(snapshot);
	mapping_put_text(entry, "subnet_prefix", prefix.data);
}

/* The tables. */

static bool is_unused_gid(const struct found_port *port, uint32_t slot,
			  const struct rdmasim_gid *gid)
{
	uint64_t interface_id = bits_get(gid->raw, GID_HALF_BITS, GID_HALF_BITS);

	/* Some InfiniBand firmware fills the unused slots with the bare prefix. */
	if (slot > 0 && protocol_is_infiniband(port->protocol) && !interface_id)
		return true;
	return gid_is_empty(gid);
}

bool describe_has_prefix_gids(struct snapshot *snapshot, const struct found_device *device)
{
	const struct found_port *port = &device->ports[0];
	uint32_t size = inventory_table_size(snapshot, port, "gids");
	struct rdmasim_gid last;

	return size > 1 && read_gid(snapshot, port, size - 1, &last) &&
		is_unused_gid(port, size - 1, &last) && !gid_is_empty(&last);
}

/* Returns the GID's type if it is not the default for the port, and otherwise NULL. */
static const char *unusual_gid_type(struct snapshot *snapshot, const struct found_port *port,
				    uint32_t slot)
{
	const char *type = read_slot(snapshot, port, "gid_attrs/types", slot);

	if (type && same(type, "RoCE v2") && port->protocol != RDMASIM_PROTOCOL_ROCE_V2)
		return type;
	return NULL;
}

/* Returns the GID's netdev if it is not the port's netdev, and otherwise NULL. */
static const char *unusual_gid_netdev(struct snapshot *snapshot, const struct found_port *port,
				      uint32_t slot, const char *port_netdev)
{
	const char *netdev =
		inventory_usable_netdev_name(read_slot(snapshot, port, "gid_attrs/ndevs", slot));

	if (netdev && port_netdev && same(netdev, port_netdev))
		return NULL;
	return netdev;
}

/* Returns NO_NODE for an unused slot. */
static int describe_gid(struct snapshot *snapshot, const struct found_port *port, uint32_t slot,
			const char *port_netdev, struct document *document)
{
	struct rdmasim_gid gid = { 0 };
	char text[INET6_ADDRSTRLEN];
	const char *type, *netdev;
	struct mapping details;

	if (!read_gid(snapshot, port, slot, &gid) || is_unused_gid(port, slot, &gid))
		return NO_NODE;
	inet_ntop(AF_INET6, gid.raw, text, sizeof(text));
	type = unusual_gid_type(snapshot, port, slot);
	netdev = unusual_gid_netdev(snapshot, port, slot, port_netdev);
	if (!type && !netdev)
		return document_text(document, text);

	details = mapping_new(document, KEYS_GID, STYLE_FLOW);
	mapping_put_text(&details, "gid", text);
	mapping_put_text(&details, "type", type);
	mapping_put_text(&details, "netdev", netdev);
	return details.node;
}

static void describe_gids(struct snapshot *snapshot, const struct found_port *port,
			  const char *port_netdev, const struct mapping *entry)
{
	struct document *document = entry->document;
	uint32_t size = inventory_table_size(snapshot, port, "gids");
	int gids = document_map(document, STYLE_BLOCK);
	uint32_t implied_size = 0;
	bool must_stay_empty;

	for (uint32_t slot = 0; slot < size; slot++) {
		int gid = describe_gid(snapshot, port, slot, port_netdev, document);

		/* If slot 0 were left out, it would get a derived GID. */
		if (gid == NO_NODE && slot == 0)
			gid = document_null(document);
		if (gid == NO_NODE)
			continue;
		document_put_numbered(document, gids, slot, gid);
		implied_size = slot + 1;
	}

	/* A table with no slots would get derived GIDs too, except on a raw Ethernet port. */
	must_stay_empty = size == 0 && item_child(snapshot, port->dir, "gids") &&
		port->protocol != RDMASIM_PROTOCOL_RAW_ETHERNET;
	/* Without the key, a table would grow to make room for the netdev's addresses. */
	if (size != implied_size || must_stay_empty || port->interface.addresses.len)
		mapping_put(entry, "gid_table_size", document_number(document, size));
	mapping_put_unless_empty(entry, "gids", gids);
}

/* Returns 0 for an unused slot. */
static uint16_t read_pkey(struct snapshot *snapshot, const struct found_port *port, uint32_t slot)
{
	const char *line = read_slot(snapshot, port, "pkeys", slot);
	uint64_t max = mapping_key(KEYS_PORT, "pkeys")->item->max;
	uint64_t pkey;

	if (!line || parse_number(line, max, &pkey, NULL) < 0)
		return 0;
	return pkey;
}

static int describe_pkey(struct document *document, uint16_t pkey)
{
	return document_plain(document, "0x%04x", pkey);
}

/* The table is written as a list, unless it has gaps. Then it is a mapping from slots. */
static void describe_pkeys(struct snapshot *snapshot, const struct found_port *port,
			   const struct mapping *entry)
{
	struct document *document = entry->document;
	uint32_t size = inventory_table_size(snapshot, port, "pkeys");
	bool needs_pkey = protocol_is_infiniband(port->protocol) ||
		protocol_is_roce(port->protocol);
	int as_list = document_list(document, STYLE_FLOW);
	int as_map = document_map(document, STYLE_FLOW);
	uint32_t implied_size = 0;
	bool has_gaps = false;

	for (uint32_t slot = 0; slot < size; slot++) {
		uint16_t pkey = read_pkey(snapshot, port, slot);

		if (!pkey)
			continue;
		if (slot != implied_size)
			has_gaps = true;
		document_append(document, as_list, describe_pkey(document, pkey));
		document_put_numbered(document, as_map, slot, describe_pkey(document, pkey));
		implied_size = slot + 1;
	}

	/* A copy may lack the table, and ibstat fails on a port that has no P_Key. */
	if (size == 0 && needs_pkey && !snapshot->live)
		document_append(document, as_list, describe_pkey(document, FULL_MEMBER_PKEY));
	if (size != implied_size)
		mapping_put(entry, "pkey_table_size", document_number(document, size));
	mapping_put_unless_empty(entry, "pkeys", has_gaps ? as_map : as_list);
}

void describe_addresses(struct snapshot *snapshot, const struct found_device *device,
			const struct found_port *port, const struct mapping *entry)
{
	const char *netdev = port->netdev;

	describe_subnet_prefix(snapshot, port, entry);
	if (netdev) {
		mapping_put(entry, "netdev",
			    describe_netdev(snapshot, device, port, entry->document));
	} else if (protocol_is_ethernet(port->protocol) &&
		   item_child(snapshot, port->dir, "cap_mask")) {
		/*
		 * Without the key, an Ethernet port gets a derived netdev. That is right only for a
		 * copy that is so incomplete that it even lacks cap_mask.
		 */
		mapping_put(entry, "netdev", document_null(entry->document));
	}
	describe_gids(snapshot, port, netdev, entry);
	describe_pkeys(snapshot, port, entry);
}
