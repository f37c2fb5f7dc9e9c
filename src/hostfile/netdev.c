/* A port's `netdev`: its hardware address, its IP addresses and its statistics. */
#include <linux/if_addr.h>
#include <sys/socket.h>

#include "hostfile/loader.h"
#include "model/address.h"
#include "model/netdev_addresses.h"

#define GIDS_FOR_AN_ADDRESS 2 /* at most: one for each version of RoCE */

int loader_read_netdev_address(struct loader *loader, const struct key *key,
			       const struct doc *value, void *object)
{
	struct netdev_config *netdev = object;
	int len;

	if (loader_expect(loader, value, DOC_TEXT, key->name) < 0)
		return -EINVAL;
	len = parse_address(value->text, netdev->address, sizeof(netdev->address), loader->err);
	if (len < 0)
		return loader_bad_value(loader, value, key->name);
	if (len != MAC_SIZE && len != IPOIB_ADDRESS_SIZE) {
		error_write(loader->err, "it must have %d bytes, or %d on InfiniBand", MAC_SIZE,
			    IPOIB_ADDRESS_SIZE);
		return loader_bad_value(loader, value, key->name);
	}
	netdev->address_len = len;
	return 0;
}

int loader_read_netdev(struct loader *loader, const struct key *key, const struct doc *value,
		       void *object)
{
	struct port_config *port = object;

	if (value->kind == DOC_TEXT)
		return loader_read_netdev_name(loader, key, value, port->netdev.name);
	return loader_read_keys(loader, value, key->name, KEYS_NETDEV, &port->netdev);
}

static int add_ip_address(struct loader *loader, const struct key *key, const struct doc *value,
			  struct netdev_config *netdev)
{
	struct ip_address *address = &netdev->ip_addresses[netdev->ip_address_count];

	if (loader_expect(loader, value, DOC_TEXT, key->item->name) < 0)
		return -EINVAL;
	if (ip_address_parse(value->text, address, loader->err) < 0)
		return loader_bad_value(loader, value, key->name);
	for (const struct ip_address *other = netdev->ip_addresses; other < address; other++) {
		if (ip_address_clashes(other, address))
			return loader_error(loader, value->place, "the address %.60s is repeated",
					    value->text);
		if (address->family == AF_INET && ip_address_shares_subnet(other, address))
			address->flags |= IFA_F_SECONDARY;
	}
	netdev->ip_address_count++;
	return 0;
}

int loader_read_ip_addresses(struct loader *loader, const struct key *key, const struct doc *value,
			     void *object)
{
	struct netdev_config *netdev = object;

	if (loader_expect(loader, value, DOC_LIST, key->name) < 0)
		return -EINVAL;
	if (value->len > key->max)
		return loader_error(loader, value->items[key->max]->place,
				    "a netdev has more than the limit of %" PRIu64 " addresses",
				    key->max);
	netdev->ip_addresses = arena_array(loader->keep, struct ip_address, value->len);
	if (!netdev->ip_addresses)
		return loader_no_memory(loader);
	for (uint32_t i = 0; i < value->len; i++)
		if (add_ip_address(loader, key, value->items[i], netdev) < 0)
			return -EINVAL;
	return 0;
}

static int find_statistic(struct loader *loader, const struct doc *name, uint32_t *which)
{
	struct suggestion suggestion = { .typed = name->text };

	if (loader_expect(loader, name, DOC_TEXT, "a statistic's name") < 0)
		return -EINVAL;
	for (const struct named *row = netdev_statistic_names; row->name; row++) {
		if (same(row->name, name->text)) {
			*which = row->value;
			return 0;
		}
		suggestion_offer(&suggestion, row->name);
	}
	return loader_unknown_word(loader, name, "statistic", &suggestion);
}

/* Like any set of counters, it may be a list of names, which all start at 0. */
int loader_read_statistics(struct loader *loader, const struct key *key, const struct doc *value,
			   void *object)
{
	struct netdev_config *netdev = object;
	uint64_t *values = arena_array(loader->keep, uint64_t, NETDEV_STATISTICS);
	bool is_list = value->kind == DOC_LIST;

	if (!values)
		return loader_no_memory(loader);
	if (!is_list && loader_expect(loader, value, DOC_MAP, key->name) < 0)
		return -EINVAL;
	for (uint32_t i = 0; i < value->len; i++) {
		uint32_t which = 0;

		if (find_statistic(loader, is_list ? value->items[i] : value->pairs[i].key,
				   &which) < 0)
			return -EINVAL;
		if (is_list || value->pairs[i].value->kind == DOC_NULL)
			continue;
		if (loader_read_integer(loader, key->item, value->pairs[i].value, &values[which]) <
		    0)
			return -EINVAL;
	}
	netdev->statistics = values;
	return 0;
}

void loader_make_room_for_gids(const struct doc *doc, struct port_config *port)
{
	uint32_t addresses = port->netdev.ip_address_count;

	if (addresses && protocol_is_roce(port->fixed.protocol) && !doc_get(doc, "gid_table_size"))
		port->fixed.gid_table_size =
			MIN(port->fixed.gid_table_size + GIDS_FOR_AN_ADDRESS * (addresses + 1),
			    TABLE_SIZE_MAX);
}

/* Returns false if the address leaves its subnet. An address that is a subnet alone has no end. */
static bool count_up(struct ip_address *address, uint32_t steps)
{
	const struct ip_address first = *address;
	size_t size = ip_address_size(address);
	uint64_t carry = steps;

	for (size_t i = size; i > 0; i--) {
		carry += address->local[i - 1];
		address->local[i - 1] = (uint8_t)carry;
		carry >>= CHAR_BIT;
	}
	if (carry)
		return false;
	return address->prefix_len == size * CHAR_BIT || ip_address_shares_subnet(&first, address);
}

static int count_up_netdev(struct loader *loader, const struct device_config *device,
			   struct netdev_config *netdev, uint32_t steps)
{
	struct ip_address *own;

	if (!steps)
		return 0;
	own = arena_array(loader->keep, struct ip_address, netdev->ip_address_count);
	if (!own)
		return loader_no_memory(loader);
	for (uint32_t i = 0; i < netdev->ip_address_count; i++) {
		own[i] = netdev->ip_addresses[i];
		if (!count_up(&own[i], steps))
			return loader_error(loader, device->place,
					    "with this count, a netdev's addresses count up past "
					    "the end of their subnet");
	}
	netdev->ip_addresses = own;
	return loader_check_memory(loader, device->place);
}

/* The ports that one entry has made stand together, and share one list of addresses. */
int loader_count_up_addresses(struct loader *loader, struct device_config *device, uint32_t copy)
{
	for (uint32_t first = 0, count; first < device->port_count; first += count) {
		struct port_config *ports = &device->ports[first];
		const struct ip_address *shared = ports->netdev.ip_addresses;

		count = 1;
		while (first + count < device->port_count &&
		       ports[count].netdev.ip_addresses == shared)
			count++;
		for (uint32_t i = 0; shared && i < count; i++) {
			int ret =
				count_up_netdev(loader, device, &ports[i].netdev, copy * count + i);

			if (ret < 0)
				return ret;
		}
	}
	return 0;
}
