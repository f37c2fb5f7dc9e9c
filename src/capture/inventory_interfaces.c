/*
 * What sysfs lacks about a netdev: its IP addresses, from rtnetlink, and what ethtool tells. Any
 * user may make each of these requests, and none changes anything.
 */
#include <arpa/inet.h>
#include <linux/ethtool.h>
#include <linux/rtnetlink.h>

#include "base/nlmsg.h"
#include "capture/inventory.h"
#include "capture/valid.h"

#define REQUEST_SIZE_MAX 64

/* IP addresses. */

static int dump_addresses(struct snapshot *snapshot, struct text *messages)
{
	uint32_t buffer[REQUEST_SIZE_MAX / sizeof(uint32_t)] = { 0 };
	struct nlmsghdr *request = nlmsg_start(buffer);
	const struct ifaddrmsg of_any_family = { 0 };

	request->nlmsg_type = RTM_GETADDR;
	request->nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP;
	nlmsg_append(request, &of_any_family, sizeof(of_any_family));
	return reader_ask_rtnetlink(&snapshot->reader, request, request->nlmsg_len, messages);
}

/* On a point-to-point link, IFA_ADDRESS is the peer's address and IFA_LOCAL the netdev's. */
static const void *find_own_address(const struct nlmsghdr *message, size_t size)
{
	const struct ifaddrmsg *header = nlmsg_payload(message);
	const void *attributes = header + 1;
	const void *found = NULL;

	nlattr_each(attribute, attributes, nlmsg_payload_len(message) - sizeof(*header)) {
		if (nlattr_payload_len(attribute) != size)
			continue;
		if (nlattr_type(attribute) == IFA_LOCAL)
			return nlattr_payload(attribute);
		if (nlattr_type(attribute) == IFA_ADDRESS)
			found = nlattr_payload(attribute);
	}
	return found;
}

static void add_address(struct snapshot *snapshot, const struct nlmsghdr *message,
			struct found_interface *interface)
{
	const struct ifaddrmsg *header = nlmsg_payload(message);
	bool is_ipv4 = header->ifa_family == AF_INET;
	const void *bytes = find_own_address(message, is_ipv4 ? IPV4_SIZE : IP_ADDRESS_SIZE);
	AUTO(text_free) struct text text = { 0 };
	char bare[INET6_ADDRSTRLEN];

	if (!bytes || !inet_ntop(header->ifa_family, bytes, bare, sizeof(bare)))
		return;
	if (text_printf(&text, "%s/%u", inventory_public_name(snapshot, bare),
			header->ifa_prefixlen) < 0)
		snapshot_no_memory(snapshot);
	vec_each(known, &interface->addresses)
		if (same(*known, text_string(&text)))
			return;
	snapshot_push(snapshot, &interface->addresses,
		      snapshot_string(snapshot, text_string(&text)));
}

static void take_addresses(struct snapshot *snapshot, const struct text *messages,
			   struct found_port *port)
{
	const struct nlmsghdr *message = (const struct nlmsghdr *)messages->data;
	int left = (int)messages->len;
	uint64_t index;

	if (!item_number(snapshot, port->netdev_dir, "ifindex", UINT32_MAX, &index))
		return;
	for (; nlmsg_ok(message, left); message = nlmsg_next(message, &left)) {
		const struct ifaddrmsg *header = nlmsg_payload(message);

		if (message->nlmsg_type != RTM_NEWADDR ||
		    nlmsg_payload_len(message) < sizeof(*header) || header->ifa_index != index)
			continue;
		if (port->interface.addresses.len == NETDEV_IP_ADDRESSES_MAX) {
			snapshot_note(snapshot,
				      "netdev %s: the addresses past the limit of %d are left out",
				      port->netdev_dir->name, NETDEV_IP_ADDRESSES_MAX);
			return;
		}
		add_address(snapshot, message, &port->interface);
	}
}

/* ethtool. */

/* Returns the first @size bytes of the answer, which live in @reply; or NULL. */
static const void *ask_ethtool(struct snapshot *snapshot, const struct item *netdev,
			       struct ethtool_question question, struct text *reply)
{
	int ret;

	copy_string(question.netdev, sizeof(question.netdev), netdev->name);
	ret = reader_ask_ethtool(&snapshot->reader, &question, reply);
	if (ret < 0 && ret != -EOPNOTSUPP)
		snapshot_note(snapshot, "netdev %s: ethtool's request 0x%x failed: %s",
			      netdev->name, question.words[0], strerror(-ret));
	return ret < 0 ? NULL : reply->data;
}

/* Copies a text that need not end in a NUL. Returns NULL unless it is printable. */
static const char *take_text(struct snapshot *snapshot, const char *field)
{
	size_t len = strnlen(field, ETHTOOL_TEXT_SIZE - 1);

	return valid_text(field, len) ? snapshot_copy(snapshot, field, len) : NULL;
}

/* Returns the number of counters. */
static uint32_t take_driver(struct snapshot *snapshot, const struct item *netdev,
			    struct found_interface *interface)
{
	const struct ethtool_question question = { .words = { ETHTOOL_GDRVINFO },
						   .size = sizeof(struct ethtool_drvinfo) };
	AUTO(text_free) struct text reply = { 0 };
	const struct ethtool_drvinfo *info = ask_ethtool(snapshot, netdev, question, &reply);

	if (!info)
		return 0;
	interface->has_ethtool = true;
	interface->driver = take_text(snapshot, info->driver);
	interface->version = take_text(snapshot, info->version);
	interface->firmware = take_text(snapshot, info->fw_version);
	return info->n_stats;
}

static void take_pause(struct snapshot *snapshot, const struct item *netdev,
		       struct found_interface *interface)
{
	const struct ethtool_question question = { .words = { ETHTOOL_GPAUSEPARAM },
						   .size = sizeof(struct ethtool_pauseparam) };
	AUTO(text_free) struct text reply = { 0 };
	const struct ethtool_pauseparam *pause = ask_ethtool(snapshot, netdev, question, &reply);

	if (!pause)
		return;
	interface->global_pause = pause->rx_pause || pause->tx_pause;
	if (!pause->rx_pause != !pause->tx_pause)
		snapshot_note(snapshot, "netdev %s: only the replay pauses in both directions",
			      netdev->name);
}

/* The answer is followed by @words words of supported modes, if the kernel has just so many. */
static const struct ethtool_link_settings *ask_link_settings(struct snapshot *snapshot,
							     const struct item *netdev, int words,
							     struct text *reply)
{
	const struct ethtool_link_settings start = { .cmd = ETHTOOL_GLINKSETTINGS,
						     .link_mode_masks_nwords = (int8_t)words };
	struct ethtool_question question = { .size = sizeof(start) + words * sizeof(uint32_t) };

	memcpy(question.words, &start, sizeof(question.words));
	return ask_ethtool(snapshot, netdev, question, reply);
}

/* A kernel with another number of words answers only with that number, negated. */
static void take_link_modes(struct snapshot *snapshot, const struct item *netdev,
			    struct found_interface *interface)
{
	AUTO(text_free) struct text first = { 0 };
	AUTO(text_free) struct text second = { 0 };
	const struct ethtool_link_settings *link =
		ask_link_settings(snapshot, netdev, LINK_MODE_WORDS, &first);
	int words = link ? abs(link->link_mode_masks_nwords) : 0;

	if (link && words != LINK_MODE_WORDS)
		link = ask_link_settings(snapshot, netdev, words, &second);
	for (int i = 0; link && i < MIN(words, LINK_MODE_WORDS); i++) {
		interface->link_modes[i] = link->link_mode_masks[i];
		if (link->link_mode_masks[i])
			interface->has_link_modes = true;
	}
}

/* Returns false if a host file cannot list the counter. */
static bool add_counter(struct snapshot *snapshot, const char *name, uint64_t value,
			struct found_interface *interface)
{
	const struct found_counter counter = { .name = name, .value = value };

	if (!name || !valid_file_name(name) || inventory_find_counter(&interface->counters, name) ||
	    interface->counters.list.len == ETHTOOL_COUNTERS_MAX)
		return false;
	snapshot_push(snapshot, &interface->counters.list, counter);
	return true;
}

static void take_counters(struct snapshot *snapshot, const struct item *netdev, uint32_t count,
			  struct found_interface *interface)
{
	const struct ethtool_question for_names = {
		.words = { ETHTOOL_GSTRINGS, ETH_SS_STATS, count },
		.size = sizeof(struct ethtool_gstrings) + (size_t)count * ETH_GSTRING_LEN,
	};
	const struct ethtool_question for_values = {
		.words = { ETHTOOL_GSTATS, count },
		.size = sizeof(struct ethtool_stats) + count * sizeof(uint64_t),
	};
	AUTO(text_free) struct text names_reply = { 0 };
	AUTO(text_free) struct text values_reply = { 0 };
	const struct ethtool_gstrings *names;
	const struct ethtool_stats *values = NULL;
	uint32_t lost = 0;

	names = ask_ethtool(snapshot, netdev, for_names, &names_reply);
	if (names)
		values = ask_ethtool(snapshot, netdev, for_values, &values_reply);
	if (!values)
		return;
	if (names->len != count || values->n_stats != count) {
		snapshot_note(snapshot, "netdev %s: ethtool's counters changed as they were read",
			      netdev->name);
		return;
	}
	for (size_t i = 0; i < count; i++) {
		const char *field = (const char *)names->data + i * ETH_GSTRING_LEN;

		if (!add_counter(snapshot, take_text(snapshot, field), values->data[i], interface))
			lost++;
	}
	if (lost)
		snapshot_note(snapshot,
			      "netdev %s: a host file cannot list %u of ethtool's counters",
			      netdev->name, lost);
}

static void take_ethtool(struct snapshot *snapshot, const struct item *netdev,
			 struct found_interface *interface)
{
	uint32_t count = take_driver(snapshot, netdev, interface);

	if (!interface->has_ethtool)
		return;
	take_pause(snapshot, netdev, interface);
	take_link_modes(snapshot, netdev, interface);
	if (count)
		take_counters(snapshot, netdev, count, interface);
}

static void ask_about_device(struct inventory *inventory, const struct text *addresses,
			     struct found_device *device)
{
	struct snapshot *snapshot = inventory->snapshot;

	for (uint32_t i = 0; i < device->leg_count; i++) {
		take_ethtool(snapshot, device->legs[i].dir, &device->legs[i].interface);
		inventory_ask_vfs(inventory, device->legs[i].dir);
	}
	each_found_port(port, device) {
		if (!port->netdev_dir)
			continue;
		take_addresses(snapshot, addresses, port);
		inventory_ask_vfs(inventory, port->netdev_dir);
		if (!device->leg_count)
			take_ethtool(snapshot, port->netdev_dir, &port->interface);
	}
}

void inventory_ask_interfaces(struct inventory *inventory)
{
	struct snapshot *snapshot = inventory->snapshot;
	AUTO(text_free) struct text addresses = { 0 };
	int ret = dump_addresses(snapshot, &addresses);

	if (ret < 0)
		snapshot_note(snapshot, "the IP addresses are left out, as rtnetlink failed: %s",
			      strerror(-ret));
	vec_each(device, &inventory->devices)
		ask_about_device(inventory, &addresses, device);
	vec_each(card, &inventory->cards)
		ask_about_device(inventory, &addresses, card);
}
