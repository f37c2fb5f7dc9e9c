/*
 * What sysfs lacks, from NETLINK_RDMA. Any user may make each of these requests, and none changes
 * anything. A request for a character device that is not there would load its module, so such a
 * request is made only for a character device that sysfs shows.
 */
#include "base/nlmsg.h"
#include "capture/anonymize.h"
#include "capture/inventory.h"
#include "capture/valid.h"
#include "views/nldev/protocol.h"

#define REQUEST_SIZE_MAX 128
#define CAP_MASK2_SHIFT 32 /* A port's CAP_FLAGS has cap_mask2 above cap_mask. */

/* The attributes of a message or of a nest, by type. Those that are absent are NULL. */
struct attributes {
	const struct nlattr *by_type[A_COUNT];
};

/* The kernel's answer to one request. It starts as { 0 }. */
struct answer {
	struct text messages;
	struct attributes attributes; /* of the first message */
};

static void answer_free_auto(struct answer *answer)
{
	text_free(&answer->messages);
}

static void store_attributes(const void *payload, size_t len, struct attributes *attributes)
{
	nlattr_each(attribute, payload, len) {
		uint16_t type = nlattr_type(attribute);

		if (type < A_COUNT)
			attributes->by_type[type] = attribute;
	}
}

static void parse_message(const struct nlmsghdr *message, struct attributes *attributes)
{
	store_attributes(nlmsg_payload(message), nlmsg_payload_len(message), attributes);
}

static void parse_nest(const struct nlattr *nest, struct attributes *attributes)
{
	store_attributes(nlattr_payload(nest), nlattr_payload_len(nest), attributes);
}

static bool has_attribute(const struct attributes *attributes, enum nldev_attribute type)
{
	return attributes->by_type[type] != NULL;
}

/* Returns 0 for an attribute that is absent. */
static uint64_t get_number(const struct attributes *attributes, enum nldev_attribute type)
{
	const struct nlattr *attribute = attributes->by_type[type];

	if (!attribute)
		return 0;
	switch (nlattr_payload_len(attribute)) {
	case 0:
		return 0;
	case sizeof(uint64_t):
		return nlattr_u64(attribute);
	case sizeof(uint32_t):
		return nlattr_u32(attribute);
	default:
		return nlattr_u8(attribute);
	}
}

/* Returns "" for an attribute that is absent. */
static const char *get_string(const struct attributes *attributes, enum nldev_attribute type)
{
	const struct nlattr *attribute = attributes->by_type[type];

	if (!attribute || !memchr(nlattr_payload(attribute), '\0', nlattr_payload_len(attribute)))
		return "";
	return nlattr_payload(attribute);
}

static void append_u32(struct nlmsghdr *request, enum nldev_attribute type, uint32_t value)
{
	nlmsg_append_attr(request, type, &value, sizeof(value));
}

/* @device and @port may be NULL. If the request fails, @answer has no attributes. */
static int ask(struct snapshot *snapshot, enum nldev_command command,
	       const struct found_device *device, const struct found_port *port,
	       struct answer *answer)
{
	uint32_t buffer[REQUEST_SIZE_MAX / sizeof(uint32_t)] = { 0 };
	struct nlmsghdr *request = nlmsg_start(buffer);
	int ret;

	request->nlmsg_type = NLDEV_TYPE(command);
	if (command == CMD_GET)
		request->nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP;
	else
		request->nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK;
	if (device)
		append_u32(request, A_DEV_INDEX, device->netlink.index);
	if (port)
		append_u32(request, A_PORT_INDEX, port->number);
	if (command == CMD_GET_CHARDEV)
		nlmsg_append_attr(request, A_CHARDEV_TYPE, "uverbs", sizeof("uverbs"));

	ret = reader_ask_netlink(&snapshot->reader, request, request->nlmsg_len, &answer->messages);
	if (ret == -ETIMEDOUT && device)
		snapshot_note(snapshot, "%s: a netlink request timed out", device->source_name);
	if (ret == 0 && answer->messages.len)
		parse_message((const struct nlmsghdr *)answer->messages.data, &answer->attributes);
	return ret;
}

static void ask_port_attributes(struct snapshot *snapshot, const struct found_device *device,
				struct found_port *port)
{
	AUTO(answer_free) struct answer answer = { 0 };
	const struct attributes *attributes = &answer.attributes;
	uint64_t prefix;

	if (ask(snapshot, CMD_PORT_GET, device, port, &answer) < 0)
		return;
	prefix = get_number(attributes, A_SUBNET_PREFIX);
	if (snapshot->anonymizer)
		prefix = anonymize_prefix(snapshot->anonymizer, prefix);

	port->netlink.answered = true;
	port->netlink.subnet_prefix = prefix;
	port->netlink.cap_mask2 =
		(uint16_t)(get_number(attributes, A_CAP_FLAGS) >> CAP_MASK2_SHIFT);
	if (has_attribute(attributes, A_NDEV_NAME))
		port->netlink.netdev =
			inventory_public_name(snapshot, get_string(attributes, A_NDEV_NAME));
}

/* Adds a counter to the list, or gives its value to the counter that is already there. */
static void add_counter(struct snapshot *snapshot, struct found_counters *counters,
			const struct attributes *entry)
{
	const char *name = get_string(entry, A_STAT_HWCOUNTER_ENTRY_NAME);
	uint64_t value = get_number(entry, A_STAT_HWCOUNTER_ENTRY_VALUE);
	struct found_counter *known = inventory_find_counter(counters, name);

	if (known) {
		known->value = value;
	} else if (valid_file_name(name)) {
		const struct found_counter counter = {
			.name = snapshot_string(snapshot, name),
			.value = value,
			.optional = has_attribute(entry, A_STAT_HWCOUNTER_DYNAMIC),
		};

		snapshot_push(snapshot, &counters->list, counter);
	}
}

/* @command is either command for statistics. Returns whether an optional counter is switched on. */
static bool ask_counters(struct snapshot *snapshot, enum nldev_command command,
			 const struct found_device *device, struct found_port *port)
{
	AUTO(answer_free) struct answer answer = { 0 };
	const struct nlattr *list;
	bool optional_is_on = false;

	ask(snapshot, command, device, port, &answer);
	list = answer.attributes.by_type[A_STAT_HWCOUNTERS];
	if (!list)
		return false;
	nlattr_each_nested(nest, list) {
		struct attributes entry = { 0 };

		parse_nest(nest, &entry);
		add_counter(snapshot, &port->counters, &entry);
		if (get_number(&entry, A_STAT_HWCOUNTER_DYNAMIC))
			optional_is_on = true;
	}
	port->counters.from_netlink = true;
	return optional_is_on;
}

static void ask_port(struct snapshot *snapshot, const struct found_device *device,
		     struct found_port *port)
{
	bool optional_is_on;

	ask_port_attributes(snapshot, device, port);
	optional_is_on = ask_counters(snapshot, CMD_STAT_GET_STATUS, device, port);
	if (optional_is_on)
		snapshot_note(snapshot,
			      "%s/%u: optional counters were on; a replay starts with them off",
			      device->source_name, port->number);
	/*
	 * An optional counter has no file, so its value must be asked for. And before Linux 5.16,
	 * only the request for the values tells the order of the counters.
	 */
	if (optional_is_on || !port->counters.from_netlink)
		ask_counters(snapshot, CMD_STAT_GET, device, port);
}

static void ask_driver_id(struct snapshot *snapshot, struct found_device *device)
{
	AUTO(answer_free) struct answer answer = { 0 };

	if (ask(snapshot, CMD_GET_CHARDEV, device, NULL, &answer) == 0)
		device->netlink.driver_id = get_number(&answer.attributes, A_UVERBS_DRIVER_ID);
}

static void ask_resources(struct snapshot *snapshot, struct found_device *device)
{
	AUTO(answer_free) struct answer answer = { 0 };
	const struct nlattr *summary;

	ask(snapshot, CMD_RES_GET, device, NULL, &answer);
	summary = answer.attributes.by_type[A_RES_SUMMARY];
	if (!summary)
		return;
	device->netlink.counted_resources = true;
	nlattr_each_nested(nest, summary) {
		struct attributes entry = { 0 };

		parse_nest(nest, &entry);
		device->netlink.resources += get_number(&entry, A_RES_SUMMARY_ENTRY_CURR);
	}
}

static void ask_netns_mode(struct inventory *inventory)
{
	AUTO(answer_free) struct answer answer = { 0 };

	ask(inventory->snapshot, CMD_SYS_GET, NULL, NULL, &answer);
	if (has_attribute(&answer.attributes, A_NETNS_MODE)) {
		bool shared = get_number(&answer.attributes, A_NETNS_MODE);

		inventory->exclusive_netns = !shared;
	}
}

static void record_device(struct inventory *inventory, const struct nlmsghdr *message)
{
	struct snapshot *snapshot = inventory->snapshot;
	struct attributes attributes = { 0 };
	struct found_device *device;
	const char *name;

	parse_message(message, &attributes);
	name = inventory_public_name(snapshot, get_string(&attributes, A_DEV_NAME));
	device = inventory_device_named(inventory, name);
	if (!device)
		return;
	device->netlink.answered = true;
	device->netlink.index = get_number(&attributes, A_DEV_INDEX);
	device->netlink.cap_flags = get_number(&attributes, A_CAP_FLAGS);
	device->netlink.dim = get_number(&attributes, A_DEV_DIM);
	device->netlink.protocol =
		snapshot_string(snapshot, get_string(&attributes, A_DEV_PROTOCOL));
}

static int ask_devices(struct inventory *inventory)
{
	AUTO(answer_free) struct answer answer = { 0 };
	int ret = ask(inventory->snapshot, CMD_GET, NULL, NULL, &answer);
	const struct nlmsghdr *message = (const struct nlmsghdr *)answer.messages.data;
	int left = answer.messages.len;

	if (ret < 0)
		return ret;
	for (; nlmsg_ok(message, left); message = nlmsg_next(message, &left))
		record_device(inventory, message);
	return 0;
}

void inventory_ask_netlink(struct inventory *inventory)
{
	struct snapshot *snapshot = inventory->snapshot;
	int ret = ask_devices(inventory);

	if (ret < 0) {
		snapshot_note(snapshot, "netlink gave %s, so only sysfs was read", errno_name(ret));
		return;
	}
	ask_netns_mode(inventory);
	vec_each(device, &inventory->devices) {
		if (!device->netlink.answered)
			continue;
		if (device->has_uverbs)
			ask_driver_id(snapshot, device);
		ask_resources(snapshot, device);
		each_found_port(port, device)
			ask_port(snapshot, device, port);
	}
}
