/* A device's `ports`. What a partial copy lacks is left to the defaults, so that the port works. */
#include <arpa/inet.h>
#include <stdio.h>

#include "base/bits.h"
#include "base/names.h"
#include "base/path.h"
#include "capture/survey.h"
#include "hostfile/settings.h"
#include "model/address.h"
#include "model/codes.h"
#include "model/link.h"
#include "model/pma.h"

struct writing {
	struct survey *survey;
	struct snapshot *snapshot;
	struct document *document;
	const struct found_device *device;
	const struct found_port *port;
	const char *netdev;
	int map;
};

static bool read_attr(const struct writing *w, const char *name, struct rdmasim_port_attr *attr)
{
	const char *line = item_line(w->snapshot, w->port->dir, name);

	return line && setting_parse_link(attr, name, line, NULL) == 0;
}

static void put_code(const struct writing *w, const char *key, const struct named *names,
		     uint32_t code, uint32_t usual)
{
	if (code != usual)
		put(w->document, w->map, key,
		    new_text(w->document, name_of(names, code, NULL)) ?:
			    new_word(w->document, "%u", code));
}

static void describe_state(const struct writing *w)
{
	struct rdmasim_port_attr attr = { .state = RDMASIM_PORT_ACTIVE };
	uint32_t usual;

	read_attr(w, "state", &attr);
	attr.phys_state = usual = link_usual_phys_state(w->port->protocol, attr.state);
	read_attr(w, "phys_state", &attr);
	put_code(w, "state", state_names, attr.state, RDMASIM_PORT_ACTIVE);
	put_code(w, "phys_state", phys_state_names, attr.phys_state, usual);
}

/* Old kernels name no speed, as in "10 Gb/sec (4X)". The total is still what traffic needs. */
static void describe_rate(const struct writing *w)
{
	const char *line = item_line(w->snapshot, w->port->dir, "rate") ?: "";
	AUTO(text_free) struct text rate = { 0 };
	struct rdmasim_port_attr attr = { 0 };
	char total[32];

	snprintf(total, sizeof(total), "%.*sG", (int)MIN(strcspn(line, " "), 16), line);
	if (!item_child(w->snapshot, w->port->dir, "rate"))
		link_set_ethernet_speed(100000, &attr);
	else if (!read_attr(w, "rate", &attr))
		setting_parse_link(&attr, "rate", total, NULL);
	if (link_put_rate(&rate, &attr) == 0)
		put(w->document, w->map, "rate", new_word(w->document, "%s", rate.data));
	else if (w->device->driver) /* which would give the port a rate */
		put(w->document, w->map, "width", new_word(w->document, "invalid"));
}

static void describe_numbers(const struct writing *w)
{
	struct rdmasim_port_attr attr = { 0 };
	bool infiniband = protocol_is_infiniband(w->port->protocol);
	const struct {
		const char *name;
		const uint32_t *value;
		bool hex, even_zero;
	} numbers[] = {
		{ "lid", &attr.lid, true, infiniband }, { "lid_mask_count", &attr.lmc },
		{ "sm_lid", &attr.sm_lid, true },	{ "sm_sl", &attr.sm_sl },
		{ "cap_mask", &attr.cap_mask, true },
	};

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		if (read_attr(w, numbers[i].name, &attr) &&
		    (*numbers[i].value || numbers[i].even_zero))
			put(w->document, w->map, numbers[i].name,
			    new_word(w->document, numbers[i].hex ? "0x%x" : "%u",
				     *numbers[i].value));
	if (w->port->cap_mask2)
		put(w->document, w->map, "cap_mask2",
		    new_word(w->document, "0x%x", w->port->cap_mask2));
	if (infiniband && w->port->has_umad && !w->port->has_issm)
		put(w->document, w->map, "smi", new_word(w->document, "false"));
}

static const char *as_netdev_name(const char *name)
{
	size_t len = name ? strlen(name) : 0;

	if (!len || len >= NETDEV_NAME_SIZE || !path_is_file_name(name, len) || !is_text(name, len))
		return NULL;
	return strchr(name, '%') ? NULL : name;
}

static const char *slot_line(const struct writing *w, const char *table, uint32_t slot)
{
	char path[48];

	snprintf(path, sizeof(path), "%s/%u", table, slot);
	return item_line(w->snapshot, w->port->dir, path);
}

/* Netlink knows. Otherwise the first GID does, or the PCI function's own interfaces. */
static const char *find_netdev(const struct writing *w)
{
	struct item *net = item_child(w->snapshot, w->device->function, "net");
	const char *name = slot_line(w, "gid_attrs/ndevs", 0);

	if (w->port->netdev || name || w->port->answered)
		return w->port->netdev ?: name;
	each_item(interface, w->snapshot, w->device->switchdev ? NULL : net) {
		uint64_t port = 0;

		if (!item_number(w->snapshot, interface, "dev_port", PORTS_MAX, &port))
			item_number(w->snapshot, interface, "dev_id", PORTS_MAX, &port);
		if (port + 1 == w->port->number)
			return survey_name(w->survey, interface->name);
	}
	return NULL;
}

static int describe_netdev(const struct writing *w)
{
	struct snapshot *snapshot = w->snapshot;
	bool ethernet = protocol_is_ethernet(w->port->protocol);
	int map = new_map(w->document, FLOW), len;
	const char *address;
	struct item *dir;
	uint8_t bytes[20];
	uint64_t mtu;

	if (!w->netdev && ethernet && item_child(snapshot, w->port->dir, "cap_mask"))
		return new_word(w->document, "null");
	if (!w->netdev)
		return 0;
	dir = item_at(snapshot, item_child(snapshot, w->survey->classes, "net"), w->netdev) ?:
		item_at(snapshot, item_child(snapshot, w->device->function, "net"), w->netdev);
	address = item_line(snapshot, dir, "address");
	len = address ? parse_address(address, bytes, sizeof(bytes), NULL) : 0;
	put(w->document, map, "name", new_text(w->document, w->netdev));
	if (len == 6 || len == 20)
		put(w->document, map, "address", new_text(w->document, address));
	if (item_number(snapshot, dir, "mtu", 65536, &mtu) && mtu &&
	    mtu != (ethernet ? 1500 : 2044))
		put(w->document, map, "mtu", new_word(w->document, "%" PRIu64, mtu));
	return map;
}

/* Some InfiniBand firmware fills unused slots with the bare prefix. Those count as empty too. */
static int describe_gid(const struct writing *w, uint32_t slot)
{
	const char *line = slot_line(w, "gids", slot), *type, *netdev;
	struct rdmasim_gid gid = { 0 };
	char text[INET6_ADDRSTRLEN];
	int map;

	if (!line || parse_gid(line, gid.raw, NULL) < 0 || gid_is_empty(&gid) ||
	    (slot && protocol_is_infiniband(w->port->protocol) && !bits_get(gid.raw, 64, 64)))
		return 0;
	inet_ntop(AF_INET6, gid.raw, text, sizeof(text));
	type = slot_line(w, "gid_attrs/types", slot);
	if (!type || !same(type, "RoCE v2") || w->port->protocol == RDMASIM_PROTOCOL_ROCE_V2)
		type = NULL;
	netdev = as_netdev_name(slot_line(w, "gid_attrs/ndevs", slot));
	if (netdev && w->netdev && same(netdev, w->netdev))
		netdev = NULL;
	if (!type && !netdev)
		return new_text(w->document, text);
	map = new_map(w->document, FLOW);
	put(w->document, map, "gid", new_text(w->document, text));
	put(w->document, map, "type", new_text(w->document, type));
	put(w->document, map, "netdev", new_text(w->document, netdev));
	return map;
}

static void describe_prefix(const struct writing *w)
{
	const char *first = slot_line(w, "gids", 0);
	AUTO(text_free) struct text prefix = { 0 };
	uint8_t gid[16] = { 0 };

	if (first)
		parse_gid(first, gid, NULL);
	if (w->port->answered && protocol_is_infiniband(w->port->protocol) &&
	    w->port->subnet_prefix != bits_get(gid, 0, 64) &&
	    guid_put(&prefix, w->port->subnet_prefix) == 0)
		put(w->document, w->map, "subnet_prefix", new_text(w->document, prefix.data));
}

static void describe_gids(const struct writing *w)
{
	struct item *dir = item_child(w->snapshot, w->port->dir, "gids");
	uint32_t size = table_size(w->snapshot, dir), used = 0;
	int map = new_map(w->document, BLOCK);

	for (uint32_t slot = 0; slot < size; slot++) {
		/* Slot 0 would get a derived GID if it were left out. */
		int gid = describe_gid(w, slot) ?: slot ? 0 : new_word(w->document, "null");

		put_pair(w->document, map, gid ? new_word(w->document, "%u", slot) : 0, gid);
		used = gid ? slot + 1 : used;
	}
	if (size != used || (dir && !size && w->port->protocol != RDMASIM_PROTOCOL_RAW_ETHERNET))
		put(w->document, w->map, "gid_table_size", new_word(w->document, "%u", size));
	put(w->document, w->map, "gids", unless_empty(w->document, map));
}

static void describe_pkeys(const struct writing *w)
{
	struct item *dir = item_child(w->snapshot, w->port->dir, "pkeys");
	uint32_t size = table_size(w->snapshot, dir), used = 0, count = 0;
	int list = new_list(w->document, FLOW), map = new_map(w->document, FLOW);

	for (uint32_t slot = 0; slot < size; slot++) {
		uint64_t pkey = 0;

		if (parse_number(slot_line(w, "pkeys", slot) ?: "0", UINT16_MAX, &pkey, NULL) < 0 ||
		    !pkey)
			continue;
		append(w->document, list, new_word(w->document, "0x%04" PRIx64, pkey));
		put_pair(w->document, map, new_word(w->document, "%u", slot),
			 new_word(w->document, "0x%04" PRIx64, pkey));
		used = slot + 1;
		count++;
	}
	if (!size && !w->snapshot->live &&
	    (protocol_is_infiniband(w->port->protocol) || protocol_is_roce(w->port->protocol)))
		append(w->document, list, new_word(w->document, "0xffff"));
	if (size != used)
		put(w->document, w->map, "pkey_table_size", new_word(w->document, "%u", size));
	put(w->document, w->map, "pkeys", unless_empty(w->document, count == used ? list : map));
}

/* In switchdev mode every port shows the values that the last one holds. */
static struct item *pma_directory(const struct writing *w)
{
	if (!w->device->switchdev)
		return item_child(w->snapshot, w->port->dir, "counters");
	each_found_port(port, w->device) {
		struct item *dir = item_child(w->snapshot, port->dir, "counters");

		if (w->port->number == w->device->port_count && item_first(w->snapshot, dir))
			return dir;
	}
	return NULL;
}

static int describe_pma(const struct writing *w)
{
	struct item *dir = pma_directory(w);
	int map = new_map(w->document, FLOW);
	uint64_t value;

	for (int i = 0; i < RDMASIM_PMA_COUNTERS; i++)
		if (item_number(w->snapshot, dir, pma_fields[i].name, UINT64_MAX, &value) && value)
			put(w->document, map, pma_fields[i].name,
			    new_word(w->document, "%" PRIu64, value));
	return unless_empty(w->document, map);
}

static int describe_port(struct survey *survey, const struct found_device *device,
			 const struct found_port *port)
{
	struct writing w = { survey, survey->snapshot, &survey->document, device, port };

	w.map = new_map(w.document, BLOCK);
	w.netdev = as_netdev_name(find_netdev(&w));
	put(w.document, w.map, "protocol",
	    new_text(w.document, name_of(protocol_names, port->protocol, NULL)));
	describe_state(&w);
	describe_rate(&w);
	describe_numbers(&w);
	describe_prefix(&w);
	put(w.document, w.map, "netdev", describe_netdev(&w));
	describe_gids(&w);
	describe_pkeys(&w);
	put(w.document, w.map, "counters", describe_pma(&w));
	describe_counters(survey, device, port, w.map);
	return w.map;
}

/* Neighbours that are alike share an entry. */
int describe_ports(struct survey *survey, const struct found_device *device)
{
	struct document *document = &survey->document;
	int list = new_list(document, BLOCK), run = 0;
	uint32_t count = 0;

	for (uint32_t i = 0; i <= device->port_count; i++, count++) {
		bool last = i == device->port_count;
		int next = last ? 0 : describe_port(survey, device, &device->ports[i]);

		if (same_nodes(document, run, next))
			continue;
		if (run && count > 1)
			put(document, run, "count", new_word(document, "%u", count));
		append(document, list, run);
		run = next;
		count = 0;
	}
	return list;
}
