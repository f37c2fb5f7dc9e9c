/*
 * What sysfs lacks, from NETLINK_RDMA. Every request is one that any user may make and that changes
 * nothing. Asking for a character device that is not there would load its module, so none is.
 */
#include <libmnl/libmnl.h>

#include "base/path.h"
#include "capture/survey.h"
#include "views/nldev/protocol.h"

struct attributes {
	const struct nlattr *of[A_COUNT];
};

static int take_attribute(const struct nlattr *attribute, void *data)
{
	struct attributes *attributes = data;

	if (mnl_attr_get_type(attribute) < A_COUNT)
		attributes->of[mnl_attr_get_type(attribute)] = attribute;
	return MNL_CB_OK;
}

static uint64_t number_of(const struct attributes *attributes, enum nldev_attribute which)
{
	const struct nlattr *attribute = attributes->of[which];
	size_t len = attribute ? mnl_attr_get_payload_len(attribute) : 0;

	if (len == sizeof(uint64_t))
		return mnl_attr_get_u64(attribute);
	if (len == sizeof(uint32_t))
		return mnl_attr_get_u32(attribute);
	return len ? mnl_attr_get_u8(attribute) : 0;
}

static const char *string_of(const struct attributes *attributes, enum nldev_attribute which)
{
	const struct nlattr *attribute = attributes->of[which];

	return attribute && mnl_attr_validate(attribute, MNL_TYPE_NUL_STRING) == 0 ?
		mnl_attr_get_str(attribute) :
		"";
}

/* CMD_GET is a dump. @attributes are those of the first reply, and point into @replies. */
static int ask(struct survey *survey, enum nldev_command command, const struct found_device *device,
	       const struct found_port *port, struct text *replies, struct attributes *attributes)
{
	uint32_t buffer[32] = { 0 };
	struct nlmsghdr *request = mnl_nlmsg_put_header(buffer);
	int ret;

	request->nlmsg_type = NLDEV_TYPE(command);
	request->nlmsg_flags = NLM_F_REQUEST | (command == CMD_GET ? NLM_F_DUMP : NLM_F_ACK);
	if (device)
		mnl_attr_put_u32(request, A_DEV_INDEX, device->index);
	if (port)
		mnl_attr_put_u32(request, A_PORT_INDEX, port->number);
	if (command == CMD_GET_CHARDEV)
		mnl_attr_put_strz(request, A_CHARDEV_TYPE, "uverbs");
	text_truncate(replies, 0);
	*attributes = (struct attributes){ 0 };
	ret = reader_ask_netlink(&survey->snapshot->reader, request, request->nlmsg_len, replies);
	if (ret == -ETIMEDOUT && device)
		snapshot_note(survey->snapshot, "%s: a netlink request timed out",
			      device->source_name);
	if (ret == 0 && replies->len)
		mnl_attr_parse((struct nlmsghdr *)replies->data, 0, take_attribute, attributes);
	return ret;
}

/* Takes the list from the answer to either statistics command. True if an optional one is on. */
static bool take_counters(struct survey *survey, const struct attributes *answer,
			  struct counter_set *set)
{
	const struct nlattr *nested;
	bool enabled = false;

	if (!answer->of[A_STAT_HWCOUNTERS])
		return false;
	mnl_attr_for_each_nested(nested, answer->of[A_STAT_HWCOUNTERS]) {
		struct attributes entry = { 0 };
		struct found_counter counter, *known;

		mnl_attr_parse_nested(nested, take_attribute, &entry);
		counter = (struct found_counter){
			survey_keep(survey, string_of(&entry, A_STAT_HWCOUNTER_ENTRY_NAME)),
			number_of(&entry, A_STAT_HWCOUNTER_ENTRY_VALUE),
			entry.of[A_STAT_HWCOUNTER_DYNAMIC] != NULL,
		};
		enabled |= number_of(&entry, A_STAT_HWCOUNTER_DYNAMIC);
		known = (struct found_counter *)find_counter(set, counter.name);
		if (known)
			known->value = counter.value;
		else if (path_is_file_name(counter.name, strlen(counter.name)) &&
			 is_text(counter.name, strlen(counter.name)))
			survey_push(survey, &set->all, counter);
	}
	set->ordered = true;
	return enabled;
}

static void ask_port(struct survey *survey, struct found_device *device, struct found_port *port)
{
	AUTO(text_free) struct text replies = { 0 };
	struct attributes answer;
	bool enabled;

	port->answered = ask(survey, CMD_PORT_GET, device, port, &replies, &answer) == 0;
	port->cap_mask2 = number_of(&answer, A_CAP_FLAGS) >> 32 & UINT16_MAX;
	port->subnet_prefix = number_of(&answer, A_SUBNET_PREFIX);
	if (survey->snapshot->aliases)
		port->subnet_prefix =
			anonymize_prefix(survey->snapshot->aliases, port->subnet_prefix);
	if (answer.of[A_NDEV_NAME])
		port->netdev = survey_name(survey, string_of(&answer, A_NDEV_NAME));

	ask(survey, CMD_STAT_GET_STATUS, device, port, &replies, &answer);
	enabled = take_counters(survey, &answer, &port->counters);
	if (enabled)
		snapshot_note(survey->snapshot,
			      "%s/%u: optional counters were on; a replay starts with them off",
			      device->source_name, port->number);
	/* Before Linux 5.16 only the values tell the order. */
	if (enabled || !port->counters.ordered) {
		ask(survey, CMD_STAT_GET, device, port, &replies, &answer);
		take_counters(survey, &answer, &port->counters);
	}
}

static void take_device(struct survey *survey, const struct nlmsghdr *message)
{
	struct attributes answer = { 0 };

	mnl_attr_parse(message, 0, take_attribute, &answer);
	vec_each(device, &survey->devices) {
		if (!same(device->source_name, string_of(&answer, A_DEV_NAME)))
			continue;
		device->answered = true;
		device->index = number_of(&answer, A_DEV_INDEX);
		device->cap_flags = number_of(&answer, A_CAP_FLAGS);
		device->dim = number_of(&answer, A_DEV_DIM);
		device->protocol = survey_keep(survey, string_of(&answer, A_DEV_PROTOCOL));
	}
}

void ask_netlink(struct survey *survey)
{
	AUTO(text_free) struct text replies = { 0 };
	struct attributes answer;
	int ret = ask(survey, CMD_GET, NULL, NULL, &replies, &answer), len = replies.len;

	if (ret < 0) {
		snapshot_note(survey->snapshot, "netlink gave %s, so only sysfs was read",
			      errno_name(ret));
		return;
	}
	for (const struct nlmsghdr *message = (void *)replies.data;
	     len && mnl_nlmsg_ok(message, len); message = mnl_nlmsg_next(message, &len))
		take_device(survey, message);
	ask(survey, CMD_SYS_GET, NULL, NULL, &replies, &answer);
	survey->exclusive = answer.of[A_NETNS_MODE] && !number_of(&answer, A_NETNS_MODE);
	vec_each(device, &survey->devices) {
		if (!device->answered)
			continue;
		if (device->has_uverbs &&
		    ask(survey, CMD_GET_CHARDEV, device, NULL, &replies, &answer) == 0)
			device->driver_id = number_of(&answer, A_UVERBS_DRIVER_ID);
		each_found_port(port, device)
			ask_port(survey, device, port);
	}
}
