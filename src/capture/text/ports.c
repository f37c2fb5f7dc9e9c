/* Deciding what the facts leave open about a port: its protocol, its lanes and its GIDs. */
#include <stdio.h>

#include "base/bits.h"
#include "capture/text/decide.h"
#include "model/address.h"
#include "model/link.h"

#define GID_HALF_BITS 64
#define BITS_PER_GIGABIT 1000000000
#define EUI64_PADDING 0xfffe /* in the middle of a GUID that is made from a MAC address */
#define MLX5_GUID_PADDING 0x0300 /* likewise, in a node GUID of mlx5 */
#define PERMISSIVE_LID 0xffff
#define ETHERNET_CAP_MASK 0x00010000

/* libibverbs hides this bit of the mask, and uses it for GIDs that follow IP addresses. */
#define VERBS_IP_BASED_GIDS 0x04000000

static bool is_made_from_mac(uint64_t guid)
{
	return (uint16_t)(guid >> 24) == EUI64_PADDING;
}

/* In an output that is cut short, the link layer is the first thing to be missing. */
int ports_link_layer(const struct told_port *port)
{
	const struct subject *is = &port->is;
	uint64_t cap_mask = fact_number(is, FACT_CAP_MASK, 0) & ~VERBS_IP_BASED_GIDS;
	bool is_active = fact_number(is, FACT_STATE, 0) == RDMASIM_PORT_ACTIVE;

	if (is->facts[FACT_LINK_LAYER])
		return (int)is->facts[FACT_LINK_LAYER]->number;
	if (port->has_no_lid || cap_mask == ETHERNET_CAP_MASK)
		return LINK_LAYER_ETHERNET;
	if (fact_number(is, FACT_LID, 0) || fact_number(is, FACT_SM_LID, 0))
		return LINK_LAYER_INFINIBAND;
	if ((is_active && (is->facts[FACT_LID] || is->facts[FACT_SM_LID])) ||
	    is_made_from_mac(fact_number(is, FACT_PORT_GUID, 0)))
		return LINK_LAYER_ETHERNET;
	return -1;
}

static const struct told_gid *first_gid(const struct told_port *port)
{
	return port->gids.len && port->gids.items[0]->slot == 0 ? port->gids.items[0] : NULL;
}

/* The GID of an iWARP port is a MAC address, followed by zeros. */
static bool is_iwarp(const struct told_device *device, const struct told_port *port)
{
	const struct told_gid *gid = first_gid(port);
	uint64_t prefix = gid ? bits_get(gid->raw, 0, GID_HALF_BITS) : 0;

	if (device->is.facts[FACT_NODE_TYPE])
		return device->is.facts[FACT_NODE_TYPE]->number == RDMASIM_NODE_RNIC;
	if (device->model && !device_has_driver(device, GENERIC_DRIVER))
		return false;
	if (prefix && prefix != GID_LINK_LOCAL && !fact_number(&port->is, FACT_PORT_GUID, 0))
		return true;
	return after_prefix(device->is.name, "iw") || after_prefix(device->is.name, "i40iw") ||
		after_prefix(device->is.name, "cxgb");
}

/* @usual is the protocol for a port that shows nothing of its own. */
static uint32_t find_protocol(const struct told_device *device, const struct told_port *port,
			      uint32_t usual)
{
	bool has_one_protocol = device_has_driver(device, GENERIC_DRIVER);
	int link_layer = ports_link_layer(port);

	/* A guess must not give an adapter a protocol that it never has. */
	if (link_layer < 0 || (has_one_protocol && !port->is.facts[FACT_LINK_LAYER]))
		return is_iwarp(device, port) ? RDMASIM_PROTOCOL_IWARP : usual;
	if (link_layer == LINK_LAYER_INFINIBAND)
		return protocol_is_infiniband(usual) ? usual : RDMASIM_PROTOCOL_IB;
	if (link_layer == LINK_LAYER_UNKNOWN)
		return RDMASIM_PROTOCOL_UNKNOWN;
	if (port->has_no_gids)
		return RDMASIM_PROTOCOL_RAW_ETHERNET;
	if (is_iwarp(device, port))
		return RDMASIM_PROTOCOL_IWARP;
	return has_one_protocol && protocol_is_ethernet(usual) ? usual : RDMASIM_PROTOCOL_ROCE;
}

/* Lanes. */

static uint64_t gbps_of(const struct rdmasim_port_attr *link)
{
	return link_bits_per_second(link) / BITS_PER_GIGABIT;
}

/* Finds the most common lanes for a rate. @speed is that of a lane, or 0 if it is not known. */
static bool find_lanes(struct told_port *port, uint64_t gbps, uint32_t speed)
{
	static const uint32_t widths[] = { WIDTH_4X, WIDTH_1X, WIDTH_2X, WIDTH_8X, WIDTH_12X };
	struct rdmasim_port_attr *link = &port->link;
	char rate[sizeof("65535G")];

	snprintf(rate, sizeof(rate), "%uG", (uint16_t)gbps);
	if (!speed && !protocol_is_infiniband(port->protocol) &&
	    link_parse_rate(link, rate, NULL) == 0 && gbps_of(link) == gbps)
		return true;
	for (size_t i = 0; i < ARRAY_SIZE(widths); i++) {
		link->width = widths[i];
		for (link->speed = SPEED_SDR; link->speed <= SPEED_XDR; link->speed <<= 1)
			if (gbps_of(link) == gbps && (!speed || speed == link->speed))
				return true;
	}
	*link = (struct rdmasim_port_attr){ 0 };
	return false;
}

static void settle_lanes(struct facts *facts, struct told_port *port)
{
	const struct fact *gbps = port->is.facts[FACT_GBPS];
	const struct fact *width = port->is.facts[FACT_WIDTH];
	const char *rate = fact_text(&port->is, FACT_RATE);
	struct rdmasim_port_attr *link = &port->link;

	link->width = fact_number(&port->is, FACT_WIDTH, 0);
	link->speed = fact_number(&port->is, FACT_SPEED, 0);
	if (!name_of(link_speed_names, link->speed, NULL) || !link->speed ||
	    !link_width_lanes(link->width))
		link->width = 0;
	/* If the old spelling were fixed under `files`, the rate would stay when the link comes up.
	 */
	if (rate && strstr(rate, "X)") && link->width &&
	    fact_number(&port->is, FACT_STATE, 0) == RDMASIM_PORT_DOWN) {
		port->is.facts[FACT_RATE] = NULL;
		notes_about(facts, port->is.name,
			    "the rate names its speed, SDR, as in today's kernels");
	}
	if (!gbps || (link->width && gbps_of(link) == gbps->number))
		return;

	if (width && link->width) {
		facts_contradict(facts, &port->is, "rate", gbps->place, width->place);
		link->speed = 0;
	}
	if (rate && strtoull(rate, NULL, 10) != gbps->number)
		port->is.facts[FACT_RATE] = NULL;
	port->is.facts[FACT_WIDTH] = NULL;
	if (!find_lanes(port, gbps->number, link->speed))
		find_lanes(port, gbps->number, 0);
}

/* GIDs. */

static int compare_gids(const void *a, const void *b)
{
	const struct told_gid *const *first = a, *const *second = b;

	return (int)(*first)->slot - (int)(*second)->slot;
}

static void sort_gids(struct told_port *port)
{
	if (port->gids.len)
		qsort(port->gids.items, port->gids.len, sizeof(struct told_gid *), compare_gids);
}

/* ibstat shows only the second half of GID 0. On Ethernet, zeros there are an empty slot. */
static void add_first_gid(struct facts *facts, struct told_port *port)
{
	const struct fact *guid = port->is.facts[FACT_PORT_GUID];
	uint64_t prefix = fact_number(&port->is, FACT_SUBNET_PREFIX, GID_LINK_LOCAL);
	struct told_gid gid = { 0 };

	if (!guid || first_gid(port))
		return;
	if (!guid->number && port->protocol == RDMASIM_PROTOCOL_IWARP)
		return;
	if (guid->number || protocol_is_infiniband(port->protocol))
		bits_put(gid.raw, 0, GID_HALF_BITS, prefix);
	bits_put(gid.raw, GID_HALF_BITS, GID_HALF_BITS, guid->number);
	gid.place = guid->place;
	facts_tell_gid(facts, port, &gid);
}

/* A port that speaks both versions of RoCE has each GID twice, the second time for RoCE v2. */
static void add_roce_v2_gids(struct facts *facts, struct told_port *port)
{
	struct told_gid **gids = port->gids.items;

	for (size_t i = 1; i < port->gids.len; i++)
		if (gids[i]->type == TOLD_GID_UNTYPED &&
		    memcmp(gids[i]->raw, gids[i - 1]->raw, sizeof(gids[i]->raw)) == 0)
			gids[i]->type = TOLD_GID_V2;
	if (!port->lists_gids && fact_number(&port->is, FACT_PORT_GUID, 0) && first_gid(port)) {
		struct told_gid second = *first_gid(port);

		second.slot = 1;
		second.type = TOLD_GID_V2;
		facts_tell_gid(facts, port, &second);
	}
}

static void drop_gids_outside_table(struct facts *facts, struct told_port *port)
{
	uint64_t size = fact_number(&port->is, FACT_GID_TABLE_SIZE, TABLE_SIZE_MAX);

	while (port->gids.len && port->gids.items[port->gids.len - 1]->slot >= size) {
		port->gids.len--;
		notes_about(facts, port->is.name, "GIDs past the end of the table are left out");
	}
}

static void tell_mac(struct facts *facts, struct told_port *port, uint64_t mac, struct place place)
{
	AUTO(text_free) struct text text = { 0 };

	for (int i = MAC_SIZE - 1; i >= 0; i--)
		text_printf(&text, "%02x%s", (uint8_t)(mac >> i * CHAR_BIT), i ? ":" : "");
	if (text.failed)
		snapshot_no_memory(facts->snapshot);
	facts_tell_text(facts, &port->is, FACT_NETDEV_ADDRESS, text_string(&text), place);
}

/* Returns the first three bytes of @guid, with @flipped_bits changed, and its last three bytes. */
static uint64_t mac_in_guid(uint64_t guid, uint32_t flipped_bits)
{
	return ((guid >> 40) ^ flipped_bits) << 24 | (guid & 0xffffff);
}

/* The first GID of an Ethernet port is made from the address of its netdev. */
static void find_mac(struct facts *facts, struct told_port *port)
{
	const struct told_gid *gid = first_gid(port);
	uint64_t guid;

	if (!gid || port->is.facts[FACT_NETDEV_ADDRESS])
		return;
	guid = bits_get(gid->raw, GID_HALF_BITS, GID_HALF_BITS);
	if (port->protocol == RDMASIM_PROTOCOL_IWARP && !fact_number(&port->is, FACT_PORT_GUID, 0))
		tell_mac(facts, port, bits_get(gid->raw, 0, MAC_SIZE * CHAR_BIT), gid->place);
	else if (protocol_is_roce(port->protocol) && is_made_from_mac(guid))
		tell_mac(facts, port, mac_in_guid(guid, LOCAL_OUI), gid->place);
}

/* Without a GID, as in plain ibv_devinfo, only the node GUID may hold the MAC address. */
static void guess_mac(struct facts *facts, const struct told_device *device, struct told_port *port)
{
	const struct fact *guid = device->is.facts[FACT_NODE_GUID];
	bool is_only_port = device->ports.len == 2;
	bool follows_mac = device->model &&
		device->model->device->attr.features & RDMASIM_FEATURE_MAC_GUID;

	if (!guid || !protocol_is_roce(port->protocol) || port->gids.len ||
	    port->is.facts[FACT_NETDEV_ADDRESS])
		return;
	if (is_only_port && follows_mac && is_made_from_mac(guid->number))
		tell_mac(facts, port, mac_in_guid(guid->number, LOCAL_OUI), guid->place);
	else if (is_only_port && device_has_driver(device, "mlx5") &&
		 (uint16_t)(guid->number >> 24) == MLX5_GUID_PADDING)
		tell_mac(facts, port, mac_in_guid(guid->number, 0), guid->place);
	notes_about(facts, port->is.name,
		    "the text gives no GID, so the MAC address and the GIDs are %s",
		    port->is.facts[FACT_NETDEV_ADDRESS] ? "made from the node GUID" : "made up");
}

static void settle_gids(struct facts *facts, struct told_port *port)
{
	add_first_gid(facts, port);
	sort_gids(port);
	if (port->protocol == RDMASIM_PROTOCOL_ROCE)
		add_roce_v2_gids(facts, port);
	drop_gids_outside_table(facts, port);
	find_mac(facts, port);
}

/* The whole port. */

static void settle_cap_mask(struct facts *facts, const struct told_device *device,
			    struct told_port *port)
{
	const struct fact *verbs = port->is.facts[FACT_VERBS_CAP_MASK];
	const struct fact *sysfs = port->is.facts[FACT_CAP_MASK];
	uint64_t hidden = 0;

	if (!verbs)
		return;
	if (sysfs)
		hidden = sysfs->number;
	else if (device->model && protocol_is_infiniband(port->protocol))
		hidden = device->model->device->ports[0].attr.cap_mask;
	facts_tell_number(facts, &port->is, FACT_CAP_MASK,
			  (verbs->number & ~VERBS_IP_BASED_GIDS) | (hidden & VERBS_IP_BASED_GIDS),
			  verbs->place);
}

static void drop_ports_outside(struct facts *facts, struct told_device *device, uint64_t first,
			       uint64_t last)
{
	each_told_port(port, device) {
		if (port->number >= first && port->number <= last)
			continue;
		notes_at(facts, port->is.place, "left out, as %s cannot have that port",
			 device->is.name);
		device->ports.items[port->number] = NULL;
	}
}

/* A switch has port 0 alone, and any other device has the ports from 1 on. */
static void add_missing_ports(struct facts *facts, struct told_device *device)
{
	const struct fact *count = device->is.facts[FACT_PORT_COUNT];
	struct place place = count ? count->place : device->is.place;
	uint64_t first = 0, last = 0;

	if (device_is_switch(device)) {
		facts_tell_number(facts, &device->is, FACT_NODE_TYPE, RDMASIM_NODE_SWITCH, place);
	} else {
		first = 1;
		last = MAX(device->ports.len, 2) - 1;
		last = MAX(last, fact_number(&device->is, FACT_PORT_COUNT, 0));
		if (count && count->number != last)
			notes_at(facts, place, "the number of ports of %s becomes %" PRIu64,
				 device->is.name, last);
	}
	drop_ports_outside(facts, device, first, last);
	for (uint64_t number = first; number <= last && !facts->snapshot->failure; number++) {
		bool is_told = number < device->ports.len && device->ports.items[number];
		const struct told_port *port = facts_port(facts, device, number, place);

		if (port && !is_told)
			notes_about(facts, port->is.name,
				    "not in the text, so the port is made up");
	}
}

/* In switchdev mode, mlx5 gives a device a port without GIDs for each representor. */
static bool is_in_switchdev_mode(const struct told_device *device)
{
	size_t count = 0;
	bool has_no_gids = false;

	each_told_port(port, device) {
		if (!protocol_is_ethernet(port->protocol))
			return false;
		if (port->has_no_gids)
			has_no_gids = true;
		else if (port->is.facts[FACT_PORT_GUID])
			return false;
		count++;
	}
	return device_has_driver(device, "mlx5") && (count > 2 || (count == 2 && has_no_gids));
}

/* Where no subnet manager has given a LID, a model shows none, and gets one with its link. */
static void leave_lids_to_model(struct told_port *port)
{
	struct fact *lid = port->is.facts[FACT_LID], *sm_lid = port->is.facts[FACT_SM_LID];
	uint64_t state = fact_number(&port->is, FACT_STATE, RDMASIM_PORT_ACTIVE);

	if (!protocol_is_infiniband(port->protocol) || state > RDMASIM_PORT_INIT)
		return;
	if (lid && (lid->number == 0 || lid->number == PERMISSIVE_LID))
		lid->left_to_model = true;
	if (sm_lid && sm_lid->number == 0)
		sm_lid->left_to_model = true;
}

/* A port that shows nothing of its link layer is like the device's other ports, or the model's. */
static uint32_t usual_protocol(const struct told_device *device)
{
	uint32_t of_model = RDMASIM_PROTOCOL_IB;

	if (device->model)
		of_model = device->model->device->ports[0].fixed.protocol;
	each_told_port(port, device)
		if (ports_link_layer(port) >= 0)
			return find_protocol(device, port, of_model);
	return of_model;
}

static void settle_protocol(struct facts *facts, const struct told_device *device,
			    struct told_port *port, uint32_t usual)
{
	port->protocol = find_protocol(device, port, usual);
	if (!port->is.facts[FACT_LINK_LAYER] && !port->has_no_lid &&
	    !device_has_driver(device, GENERIC_DRIVER))
		notes_about(facts, port->is.name,
			    "the text names no link layer, so it is taken to be %s",
			    protocol_is_infiniband(port->protocol) ? "InfiniBand" : "Ethernet");
	if (port->has_no_lid && protocol_is_infiniband(port->protocol))
		notes_about(facts, port->is.name,
			    "`rdma link` shows no LID, but in the replay it will");
}

void ports_settle(struct facts *facts, struct told_device *device)
{
	uint32_t usual;

	add_missing_ports(facts, device);
	each_told_port(port, device)
		sort_gids(port);
	usual = usual_protocol(device);
	each_told_port(port, device) {
		port->protocol = RDMASIM_PROTOCOL_IB;
		if (!device->parent)
			settle_protocol(facts, device, port, usual);
		settle_lanes(facts, port);
		settle_gids(facts, port);
		guess_mac(facts, device, port);
		settle_cap_mask(facts, device, port);
		leave_lids_to_model(port);
	}
	device->is_in_switchdev_mode = is_in_switchdev_mode(device);
}
