/*
 * The netdevs of a sosreport. `ip address` gives each netdev's address, which is in its port's
 * first GID, and the link in sys/class/net gives its PCI function.
 */
#include <ctype.h>

#include "base/bits.h"
#include "capture/item.h"
#include "capture/mapping.h"
#include "capture/text/decide.h"
#include "capture/text/sos.h"
#include "model/address.h"
#include "model/netdev_addresses.h"

#define GUID_SIZE 8

struct told_netdevs {
	struct facts *facts;
	struct map by_name;
	struct map by_guid; /* by the GUID that a port with the netdev's address has */
	struct told_netdev
		several; /* stands for a GUID that netdevs share, as those of a bond do */
};

static void told_netdevs_free_auto(struct told_netdevs *netdevs)
{
	map_free(&netdevs->by_name);
	map_free(&netdevs->by_guid);
}

static struct told_netdev *probe_for_netdev(const struct told_netdevs *netdevs, const char *name,
					    uint64_t *key)
{
	*key = hash_string(name);
	return map_probe(&netdevs->by_name, struct told_netdev, *key, same(it->is.name, name));
}

/* Returns NULL on failure, or if no netdev can have that name. */
static struct told_netdev *add_netdev(struct told_netdevs *netdevs, const char *name,
				      struct place place)
{
	struct snapshot *snapshot = netdevs->facts->snapshot;
	uint64_t key;
	struct told_netdev *netdev = probe_for_netdev(netdevs, name, &key);

	if (netdev || !facts_is_name(KEYS_NETDEV, name))
		return netdev;
	netdev = snapshot_alloc(snapshot, sizeof(*netdev));
	if (!netdev)
		return NULL;
	netdev->is.name = snapshot_string(snapshot, name);
	netdev->is.place = place;
	if (map_put(&netdevs->by_name, key, netdev) < 0)
		snapshot_no_memory(snapshot);
	return netdev;
}

/* As in "2: ib0: <BROADCAST,UP> mtu 2044 ...". A netdev above another, "ib0.8001@ib0", is none. */
static struct told_netdev *read_first_line(struct told_netdevs *netdevs, char *line,
					   struct place place)
{
	char *name = strstr(line, ": ");
	char *end = name ? strstr(name, ": <") : NULL;
	const char *mtu = end ? strstr(end, " mtu ") : NULL;
	struct told_netdev *netdev;

	if (!mtu || end == name)
		return NULL;
	*end = '\0';
	netdev = add_netdev(netdevs, name + strlen(": "), place);
	if (!netdev)
		return NULL;
	facts_tell_number(netdevs->facts, &netdev->is, FACT_NETDEV_MTU,
			  strtoull(mtu + strlen(" mtu "), NULL, 10), place);
	netdev->is_down = !strstr(end + 1, ",UP");
	return netdev;
}

/* As in "link/ether 52:54:00:12:34:56 brd ...". */
static void read_address(struct told_netdevs *netdevs, struct told_netdev *netdev, char *line,
			 struct place place)
{
	char *address = line + strcspn(line, " ");
	uint8_t bytes[IPOIB_ADDRESS_SIZE];
	uint64_t guid;
	int len;

	address += strspn(address, " ");
	address[strcspn(address, " ")] = '\0';
	len = parse_address(address, bytes, sizeof(bytes), NULL);
	if (len == MAC_SIZE)
		guid = guid_from_mac(bytes);
	else if (len == IPOIB_ADDRESS_SIZE)
		guid = bits_get(bytes + len - GUID_SIZE, 0, GUID_SIZE * CHAR_BIT);
	else
		return;
	facts_tell_text(netdevs->facts, &netdev->is, FACT_NETDEV_ADDRESS, address, place);
	if (map_get(&netdevs->by_guid, guid))
		netdev = &netdevs->several;
	if (map_put(&netdevs->by_guid, guid, netdev) < 0)
		snapshot_no_memory(netdevs->facts->snapshot);
}

/* As in "inet 192.0.2.7/24 scope global eth7". */
static void read_ip_address(struct facts *facts, struct told_netdev *netdev, char *line)
{
	struct told_address **end = &netdev->addresses;
	char *text = line + strcspn(line, " ");
	struct ip_address parsed;
	size_t count = 0;

	text += strspn(text, " ");
	text[strcspn(text, " ")] = '\0';
	if (strlen(text) > mapping_key(KEYS_NETDEV, "addresses")->item->max ||
	    ip_address_parse(text, &parsed, NULL) < 0)
		return;
	for (; *end; end = &(*end)->next, count++)
		if (ip_address_clashes(&(*end)->parsed, &parsed))
			return;
	if (count == NETDEV_IP_ADDRESSES_MAX) {
		notes_about(facts, netdev->is.name, "the IP addresses past the limit are left out");
		return;
	}
	*end = snapshot_alloc(facts->snapshot, sizeof(**end));
	if (*end)
		**end = (struct told_address){ .text = snapshot_string(facts->snapshot, text),
					       .parsed = parsed };
}

static void read_ip(struct told_netdevs *netdevs, struct item *report)
{
	struct snapshot *snapshot = netdevs->facts->snapshot;
	struct item *plugin = item_at(snapshot, report, "sos_commands/networking");
	AUTO(lines_close) struct lines lines = { 0 };
	struct told_netdev *netdev = NULL;
	char *line;

	sos_open_output(&lines, netdevs->facts,
			item_child(snapshot, plugin, "ip_-d_address") ?:
				item_child(snapshot, plugin, "ip_address"));
	while ((line = lines_next(&lines))) {
		if (isdigit((unsigned char)*line))
			netdev = read_first_line(netdevs, line, lines.place);
		else if (netdev && after_prefix(line, "link/"))
			read_address(netdevs, netdev, line, lines.place);
		else if (netdev && (after_prefix(line, "inet ") || after_prefix(line, "inet6 ")))
			read_ip_address(netdevs->facts, netdev, line);
	}
}

static void read_link(struct told_netdevs *netdevs, struct item *class, struct item *link)
{
	struct snapshot *snapshot = netdevs->facts->snapshot;
	const struct place place = { .file = "sys/class/net", .line = 1 };
	struct told_netdev *netdev;

	/* This loads the link's target. */
	if (!item_link_name(snapshot, class, link->name))
		return;
	netdev = add_netdev(netdevs, link->name, place);
	if (!netdev)
		return;
	netdev->function = sos_function_in(netdevs->facts, link->data, "net", place);
	if (netdev->function)
		snapshot_push(snapshot, &netdev->function->netdevs, netdev);
}

static void give_netdev(struct facts *facts, struct told_port *port, struct told_netdev *netdev)
{
	static const enum fact_id details[] = { FACT_NETDEV_ADDRESS, FACT_NETDEV_MTU };

	facts_tell_text(facts, &port->is, FACT_NETDEV, netdev->is.name, netdev->is.place);
	for (size_t i = 0; i < ARRAY_SIZE(details); i++)
		port->is.facts[details[i]] = netdev->is.facts[details[i]];
	port->netdev = netdev;
	notes_about(facts, netdev->is.name,
		    "the netdev's statistics, what ethtool says and any bond are left out");
}

/* Finds the netdev by the name that `rdma link` gives, or else by its address. */
static void connect_port(struct told_netdevs *netdevs, struct told_device *device,
			 struct told_port *port)
{
	const char *name = fact_text(&port->is, FACT_NETDEV);
	uint64_t key = fact_number(&port->is, FACT_PORT_GUID, 0);
	struct told_netdev *netdev = key ? map_get(&netdevs->by_guid, key) : NULL;

	if (name)
		netdev = probe_for_netdev(netdevs, name, &key);
	if (!netdev || netdev == &netdevs->several)
		return;
	give_netdev(netdevs->facts, port, netdev);
	/* A software device sits on a netdev, and not on that netdev's function. */
	models_choose(netdevs->facts, device);
	if (device->function || !netdev->function ||
	    (device->model && !device->model->device->function))
		return;
	device->function = netdev->function;
	device->function->taken = true;
}

/* A device's only port has the only netdev of its function. */
static void take_netdev_of_function(struct facts *facts, struct told_device *device)
{
	const struct told_function *function = device->function;
	struct told_port *port = device->ports.len == 2 ? device->ports.items[1] : NULL;

	if (port && !port->is.facts[FACT_NETDEV] && function && function->netdevs.len == 1)
		give_netdev(facts, port, function->netdevs.items[0]);
}

static void note_other_netdevs(struct facts *facts, const struct told_device *device)
{
	size_t kept = 0;

	each_told_port(port, device)
		if (*(fact_text(&port->is, FACT_NETDEV) ?: ""))
			kept++;
	if (device->function && device->function->netdevs.len > kept)
		notes_about(facts, device->is.name,
			    "netdevs of its PCI function are left out, as their ports are not "
			    "known");
}

void sos_connect_netdevs(struct facts *facts, struct item *report)
{
	AUTO(told_netdevs_free) struct told_netdevs netdevs = { .facts = facts };
	struct item *class = item_at(facts->snapshot, report, "sys/class/net");

	read_ip(&netdevs, report);
	each_item(link, facts->snapshot, class)
		read_link(&netdevs, class, link);
	vec_each(device, &facts->devices)
		each_told_port(port, *device)
			connect_port(&netdevs, *device, port);
	functions_assign(facts);
	vec_each(device, &facts->devices) {
		take_netdev_of_function(facts, *device);
		note_other_netdevs(facts, *device);
	}
}
