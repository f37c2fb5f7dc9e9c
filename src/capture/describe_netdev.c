/* A port's `netdev`, and a device's `bond`. */
#include "capture/describe.h"
#include "model/address.h"
#include "model/netdev.h"

#define FLAG_UP 0x1 /* IFF_UP, in the file `flags` */
#define ETHERNET_QUEUE_LENGTH 1000
#define IPOIB_QUEUE_LENGTH 256

static bool is_hardware_address(const char *text)
{
	uint8_t bytes[IPOIB_ADDRESS_SIZE];
	int len = parse_address(text, bytes, sizeof(bytes), NULL);

	return len == MAC_SIZE || len == IPOIB_ADDRESS_SIZE;
}

/* In the replay, an Ethernet netdev that is down holds its port down. So an active port wins. */
static bool is_set_down(struct snapshot *snapshot, const struct found_port *port)
{
	const char *state = item_line(snapshot, port->dir, "state") ?: "";
	uint64_t flags;

	if (!item_number(snapshot, port->netdev_dir, "flags", UINT32_MAX, &flags) ||
	    flags & FLAG_UP)
		return false;
	return protocol_is_infiniband(port->protocol) || !strstr(state, "ACTIVE");
}

static void describe_sizes(struct snapshot *snapshot, const struct found_port *port,
			   const struct mapping *netdev)
{
	struct item *dir = port->netdev_dir;
	uint64_t usual_queue = protocol_is_infiniband(port->protocol) ? IPOIB_QUEUE_LENGTH :
									ETHERNET_QUEUE_LENGTH;
	uint64_t value;

	if (item_number(snapshot, dir, "mtu", mapping_key(KEYS_NETDEV, "mtu")->max, &value) &&
	    value != key_default_mtu(port->protocol))
		mapping_put_number(netdev, "mtu", value);
	if (item_number(snapshot, dir, "tx_queue_len", UINT32_MAX, &value) && value != usual_queue)
		mapping_put_number(netdev, "tx_queue_len", value);
}

/* An alias is free text, so nothing could tell which of its words are private. */
static void describe_alias(struct snapshot *snapshot, struct item *dir,
			   const struct mapping *netdev)
{
	const char *alias = snapshot->anonymizer ? NULL : item_line(snapshot, dir, "ifalias");

	if (alias && *alias)
		mapping_put_text(netdev, "alias", alias);
}

/* The simulated mlx5 adds the RDMA counter out_of_buffer to rx_missed_errors, as the real does. */
static uint64_t added_by_driver(const struct found_device *device, const struct found_port *port,
				const char *statistic)
{
	const struct found_counter *counter =
		inventory_find_counter(&port->counters, "out_of_buffer") ?:
		inventory_find_counter(&device->counters, "out_of_buffer");

	if (!counter || !same(statistic, "rx_missed_errors") ||
	    describe_net_driver(device, port) != NET_DRIVER_MLX5)
		return 0;
	return (uint32_t)counter->value;
}

static uint64_t read_statistic(struct snapshot *snapshot, struct item *netdev, const char *name)
{
	uint64_t value = 0;

	item_number(snapshot, item_child(snapshot, netdev, "statistics"), name, UINT64_MAX, &value);
	return value;
}

static void put_statistic(struct document *document, int map, const char *name, uint64_t value,
			  uint64_t added)
{
	if (value > added)
		document_put(document, map, name, document_number(document, value - added));
}

/* A bond adds the statistics of its legs to its own. */
static int describe_statistics(struct snapshot *snapshot, const struct found_device *device,
			       const struct found_port *port, struct document *document)
{
	int statistics = document_map(document, STYLE_FLOW);

	for (const struct named *row = netdev_statistic_names; row->name; row++) {
		uint64_t added = device->leg_count ? 0 : added_by_driver(device, port, row->name);

		for (uint32_t i = 0; i < device->leg_count; i++)
			added += read_statistic(snapshot, device->legs[i].dir, row->name);
		put_statistic(document, statistics, row->name,
			      read_statistic(snapshot, port->netdev_dir, row->name), added);
	}
	return statistics;
}

int describe_netdev(struct snapshot *snapshot, const struct found_device *device,
		    const struct found_port *port, struct document *document)
{
	const struct mapping netdev = mapping_new(document, KEYS_NETDEV, STYLE_FLOW);
	const char *address = item_line(snapshot, port->netdev_dir, "address");
	int addresses = document_list(document, STYLE_FLOW);

	mapping_put_text(&netdev, "name", port->netdev);
	if (address && is_hardware_address(address))
		mapping_put_text(&netdev, "address", address);
	describe_sizes(snapshot, port, &netdev);
	describe_alias(snapshot, port->netdev_dir, &netdev);
	if (is_set_down(snapshot, port))
		mapping_put(&netdev, "up", document_bool(document, false));
	vec_each(text, &port->interface.addresses)
		document_append(document, addresses, document_text(document, *text));
	mapping_put_unless_empty(&netdev, "addresses", addresses);
	mapping_put_unless_empty(&netdev, "statistics",
				 describe_statistics(snapshot, device, port, document));
	return netdev.node;
}

static int describe_leg(struct snapshot *snapshot, const struct found_device *device,
			const struct found_leg *leg, struct document *document)
{
	const struct mapping entry = mapping_new(document, KEYS_LEG, STYLE_FLOW);
	const struct found_port *port = &device->ports[0];
	int statistics = document_map(document, STYLE_FLOW);

	mapping_put_text(&entry, "name", leg->name);
	describe_alias(snapshot, leg->dir, &entry);
	if (same(item_line(snapshot, leg->dir, "operstate") ?: "", "down"))
		mapping_put(&entry, "carrier", document_bool(document, false));
	/* The first leg shows the counter of the RDMA device. */
	for (const struct named *row = netdev_statistic_names; row->name; row++)
		put_statistic(document, statistics, row->name,
			      read_statistic(snapshot, leg->dir, row->name),
			      leg == device->legs ? added_by_driver(device, port, row->name) : 0);
	mapping_put_unless_empty(&entry, "statistics", statistics);
	describe_ethtool(snapshot, device, port, &leg->interface, &entry);
	return entry.node;
}

/* The bond's name is that of the port's netdev. */
void describe_bond(struct snapshot *snapshot, const struct found_device *device,
		   const struct mapping *entry)
{
	struct document *document = entry->document;
	struct mapping bond;
	int legs;

	if (!device->leg_count)
		return;
	bond = mapping_new(document, KEYS_BOND, STYLE_BLOCK);
	legs = document_list(document, STYLE_BLOCK);
	for (uint32_t i = 0; i < device->leg_count; i++)
		document_append(document, legs,
				describe_leg(snapshot, device, &device->legs[i], document));
	mapping_put_number(&bond, "legs", device->leg_count);
	mapping_put(&bond, "netdevs", legs);
	mapping_put(entry, "bond", bond.node);
}
