/*
 * ethtool's family of generic netlink. The family is the real kernel's, and the view takes only the
 * requests whose header names a simulated netdev. It adds those netdevs to the kernel's dumps.
 * Observable behaviour follows Linux 6.12, net/ethtool/netlink.c.
 */
#include "views/ethtool/ethtool.h"

#include <linux/ethtool_netlink.h>
#include <linux/genetlink.h>

#include "model/adapter.h"
#include "views/ethtool/driver.h"
#include "views/netlink/framing.h"

/* The header is the first attribute of every command but MSG_STATS_GET. */
#define A_HEADER 1
#define LONGEST_NAME 127 /* of an interface's alternative names */
#define MESSAGE_ROOM 1024 /* no answer is longer */
#define BASIC_FLAGS (ETHTOOL_FLAG_COMPACT_BITSETS | ETHTOOL_FLAG_OMIT_REPLY)

/* These are newer than some of the headers that the program is built with. */
#define A_LINKMODES_RATE_MATCHING 10
#define A_LINKSTATE_DOWN_COUNT 7
#define A_PAUSE_STATS_SOURCE 6
#define MSG_MODULE_EEPROM_GET 31
#define MSG_STATS_GET 32
#define A_STATS_HEADER 2
#define MSG_MODULE_SET 35
#define MSG_PSE_SET 37
#define MSG_PLCA_SET_CFG 40
#define MSG_MM_SET 43
#define MSG_MODULE_FW_FLASH_ACT 44

struct request {
	struct netlink_request *frame;
	const struct command *command;
	struct netdev *netdev;
	uint32_t flags; /* ETHTOOL_FLAG_* */
};

struct command {
	int (*put)(const struct request *request, struct reply *reply); /* NULL: not supported */
	uint8_t answer_type;
	bool has_statistics; /* it takes ETHTOOL_FLAG_STATS */
};

static int get_settings(const struct request *request, struct link_settings *settings)
{
	int ret = ethtool_get_link_settings(request->frame->call, request->netdev, settings);

	if (ret < 0)
		request->frame->complaint.text = "failed to retrieve link settings";
	return ret;
}

static int put_link_info(const struct request *request, struct reply *reply)
{
	struct link_settings settings;
	int ret = get_settings(request, &settings);

	if (ret < 0)
		return ret;
	reply_u8(reply, ETHTOOL_A_LINKINFO_PORT, settings.port);
	reply_u8(reply, ETHTOOL_A_LINKINFO_PHYADDR, 0);
	reply_u8(reply, ETHTOOL_A_LINKINFO_TP_MDIX, ETH_TP_MDI_INVALID);
	reply_u8(reply, ETHTOOL_A_LINKINFO_TP_MDIX_CTRL, ETH_TP_MDI_INVALID);
	reply_u8(reply, ETHTOOL_A_LINKINFO_TRANSCEIVER, XCVR_INTERNAL);
	return 0;
}

/* Lists each supported mode by its name, and flags those that are advertised. */
static void put_named_modes(const struct link_settings *settings, struct reply *reply)
{
	size_t list = reply_nest(reply, ETHTOOL_A_BITSET_BITS | NLA_F_NESTED);

	for (unsigned int bit = 0; bit < LINK_MODE_BITS; bit++) {
		size_t entry;

		if (!link_mode_is_set(settings->supported, bit))
			continue;
		entry = reply_nest(reply, ETHTOOL_A_BITSET_BITS_BIT | NLA_F_NESTED);
		reply_u32(reply, ETHTOOL_A_BITSET_BIT_INDEX, bit);
		reply_string(reply, ETHTOOL_A_BITSET_BIT_NAME, link_mode_name(bit));
		if (link_mode_is_set(settings->advertised, bit))
			reply_bytes(reply, ETHTOOL_A_BITSET_BIT_VALUE, "", 0);
		reply_nest_end(reply, entry);
	}
	reply_nest_end(reply, list);
}

static int put_link_modes(const struct request *request, struct reply *reply)
{
	struct link_settings settings;
	int ret = get_settings(request, &settings);
	size_t ours;

	if (ret < 0)
		return ret;
	reply_u8(reply, ETHTOOL_A_LINKMODES_AUTONEG, settings.autoneg);
	ours = reply_nest(reply, ETHTOOL_A_LINKMODES_OURS | NLA_F_NESTED);
	reply_u32(reply, ETHTOOL_A_BITSET_SIZE, LINK_MODE_BITS);
	if (request->flags & ETHTOOL_FLAG_COMPACT_BITSETS) {
		reply_bytes(reply, ETHTOOL_A_BITSET_VALUE, settings.advertised,
			    sizeof(settings.advertised));
		reply_bytes(reply, ETHTOOL_A_BITSET_MASK, settings.supported,
			    sizeof(settings.supported));
	} else {
		put_named_modes(&settings, reply);
	}
	reply_nest_end(reply, ours);
	reply_u32(reply, ETHTOOL_A_LINKMODES_SPEED, settings.speed);
	reply_u8(reply, ETHTOOL_A_LINKMODES_DUPLEX, settings.duplex);
	reply_u8(reply, A_LINKMODES_RATE_MATCHING, 0);
	return 0;
}

/* Finds the driver's counter of a measure, so that a number here agrees with `ethtool -S`. */
static bool find_value(struct netdev *netdev, enum measure measure, enum direction direction,
		       uint64_t *value)
{
	const struct ethtool_list *list = ethtool_counters(netdev);
	const struct ethtool_counter *found = NULL;

	if (!list)
		return false;
	/* mlx5's last counter of control frames is that of pauses. */
	vec_each(counter, &list->counters)
		if (counter->source.measure == measure && counter->source.direction == direction)
			found = counter;
	if (!found)
		return false;
	ethtool_catch_up(netdev);
	*value = ethtool_value(netdev, found);
	return true;
}

static int put_link_state(const struct request *request, struct reply *reply)
{
	uint64_t downs;
	bool has_link;
	int ret = ethtool_get_link(request->frame->call, request->netdev, &has_link);

	if (ret < 0)
		return ret;
	reply_u8(reply, ETHTOOL_A_LINKSTATE_LINK, has_link);
	if ((request->flags & ETHTOOL_FLAG_STATS) && !netdev_is_ipoib(request->netdev) &&
	    find_value(request->netdev, MEASURE_LINK_DOWN, TX, &downs))
		reply_u32(reply, A_LINKSTATE_DOWN_COUNT, downs);
	return 0;
}

static int put_pause(const struct request *request, struct reply *reply)
{
	uint64_t frames;
	size_t nest;
	bool is_on;
	int ret = ethtool_get_pause(request->frame->call, request->netdev, &is_on);

	if (ret < 0)
		return ret;
	reply_u8(reply, ETHTOOL_A_PAUSE_AUTONEG, false);
	reply_u8(reply, ETHTOOL_A_PAUSE_RX, is_on);
	reply_u8(reply, ETHTOOL_A_PAUSE_TX, is_on);
	if (!(request->flags & ETHTOOL_FLAG_STATS))
		return 0;
	reply_u32(reply, A_PAUSE_STATS_SOURCE, 0);
	nest = reply_nest(reply, ETHTOOL_A_PAUSE_STATS | NLA_F_NESTED);
	if (find_value(request->netdev, MEASURE_CONTROL_FRAMES, TX, &frames))
		reply_u64(reply, ETHTOOL_A_PAUSE_STAT_TX_FRAMES, frames);
	if (find_value(request->netdev, MEASURE_CONTROL_FRAMES, RX, &frames))
		reply_u64(reply, ETHTOOL_A_PAUSE_STAT_RX_FRAMES, frames);
	reply_nest_end(reply, nest);
	return 0;
}

static const struct command commands[] = {
	[ETHTOOL_MSG_LINKINFO_GET] = { put_link_info, ETHTOOL_MSG_LINKINFO_GET_REPLY },
	[ETHTOOL_MSG_LINKMODES_GET] = { put_link_modes, ETHTOOL_MSG_LINKMODES_GET_REPLY },
	[ETHTOOL_MSG_LINKSTATE_GET] = { put_link_state, ETHTOOL_MSG_LINKSTATE_GET_REPLY, true },
	[ETHTOOL_MSG_PAUSE_GET] = { put_pause, ETHTOOL_MSG_PAUSE_GET_REPLY, true },
};

/* The commands that change something, and the two that read secrets or a module's memory. */
static bool needs_privilege(uint8_t number)
{
	static const uint8_t privileged[] = {
		ETHTOOL_MSG_LINKINFO_SET,
		ETHTOOL_MSG_LINKMODES_SET,
		ETHTOOL_MSG_DEBUG_SET,
		ETHTOOL_MSG_WOL_GET,
		ETHTOOL_MSG_WOL_SET,
		ETHTOOL_MSG_FEATURES_SET,
		ETHTOOL_MSG_PRIVFLAGS_SET,
		ETHTOOL_MSG_RINGS_SET,
		ETHTOOL_MSG_CHANNELS_SET,
		ETHTOOL_MSG_COALESCE_SET,
		ETHTOOL_MSG_PAUSE_SET,
		ETHTOOL_MSG_EEE_SET,
		ETHTOOL_MSG_CABLE_TEST_ACT,
		ETHTOOL_MSG_CABLE_TEST_TDR_ACT,
		ETHTOOL_MSG_FEC_SET,
		MSG_MODULE_EEPROM_GET,
		MSG_MODULE_SET,
		MSG_PSE_SET,
		MSG_PLCA_SET_CFG,
		MSG_MM_SET,
		MSG_MODULE_FW_FLASH_ACT,
	};

	return memchr(privileged, number, sizeof(privileged)) != NULL;
}

static struct ethtool_view *view_of(const struct netlink_request *frame)
{
	return container_of(frame->family, struct ethtool_view, family);
}

/* Each of the next three is only for a message that has a whole generic header. */
static uint8_t number_of(const struct netlink_request *frame)
{
	return ((const struct genlmsghdr *)nlmsg_payload(frame->header))->cmd;
}

static const void *attributes_of(const struct netlink_request *frame)
{
	return (const char *)nlmsg_payload(frame->header) + GENL_HDRLEN;
}

static size_t attributes_len(const struct netlink_request *frame)
{
	return nlmsg_payload_len(frame->header) - GENL_HDRLEN;
}

static const struct command *command_of(const struct netlink_request *frame)
{
	uint8_t number = number_of(frame);

	return number < ARRAY_SIZE(commands) && commands[number].put ? &commands[number] : NULL;
}

/* The simulated netdev that the request names, or NULL. An index counts before a name. */
static struct netdev *named_netdev(const struct netlink_request *frame)
{
	const struct world *world = &view_of(frame)->host->world;
	const struct nlattr *header = NULL, *index = NULL, *name = NULL;
	unsigned int header_type = number_of(frame) == MSG_STATS_GET ? A_STATS_HEADER : A_HEADER;

	nlattr_each(attr, attributes_of(frame), attributes_len(frame))
		if (nlattr_type(attr) == header_type)
			header = attr;
	if (!header)
		return NULL;
	nlattr_each_nested(attr, header) {
		if (nlattr_type(attr) == ETHTOOL_A_HEADER_DEV_INDEX)
			index = attr;
		else if (nlattr_type(attr) == ETHTOOL_A_HEADER_DEV_NAME)
			name = attr;
	}
	if (index && nlattr_payload_len(index) == sizeof(uint32_t))
		return netdev_by_index(world, &frame->call->who, nlattr_u32(index));
	if (!index && name && memchr(nlattr_payload(name), '\0', nlattr_payload_len(name)))
		return netdev_by_name(world, &frame->call->who, nlattr_payload(name));
	return NULL;
}

static bool is_for_ethtool(const struct netlink_request *frame)
{
	struct ethtool_view *view = view_of(frame);

	if (frame->header->nlmsg_type <= GENL_ID_CTRL ||
	    nlmsg_payload_len(frame->header) < GENL_HDRLEN)
		return false;
	if (!view->knows_generic_id && view->family.find_generic_id) {
		view->generic_id = view->family.find_generic_id(ETHTOOL_GENL_NAME);
		view->knows_generic_id = true;
	}
	return frame->header->nlmsg_type == view->generic_id;
}

static enum netlink_claim claim(struct netlink_request *frame, bool is_dump)
{
	if (!is_for_ethtool(frame))
		return CLAIM_KERNEL;
	if (named_netdev(frame))
		return CLAIM_OURS;
	return is_dump && command_of(frame) ? CLAIM_MERGED : CLAIM_KERNEL;
}

static int admit(struct netlink_request *frame, bool is_dump)
{
	if (!is_for_ethtool(frame))
		return -ENOENT;
	if (needs_privilege(number_of(frame)) && !frame->call->who.admin)
		return -EPERM;
	return command_of(frame) ? 0 : -EOPNOTSUPP;
}

static int refuse(const struct request *request, int error, const struct nlattr *attribute,
		  const char *text)
{
	request->frame->complaint = (struct complaint){ .text = text, .attribute = attribute };
	return error;
}

/* Checks the request's attributes, and reads its flags. */
static int parse(struct request *request)
{
	static const struct policy_row outer_policy[] = { [A_HEADER] = { POLICY_NEST } };
	static const struct policy_row header_policy[] = {
		[ETHTOOL_A_HEADER_DEV_INDEX] = { POLICY_U32 },
		[ETHTOOL_A_HEADER_DEV_NAME] = { POLICY_STRING, LONGEST_NAME },
		[ETHTOOL_A_HEADER_FLAGS] = { POLICY_U32 },
	};
	const struct nlattr *outer[ARRAY_SIZE(outer_policy)] = { 0 };
	const struct nlattr *attrs[ARRAY_SIZE(header_policy)] = { 0 };
	uint32_t allowed = BASIC_FLAGS |
		(request->command->has_statistics ? ETHTOOL_FLAG_STATS : 0);
	struct netlink_request *frame = request->frame;
	const struct nlattr *name, *flags;
	int ret = policy_parse_at(outer_policy, ARRAY_SIZE(outer), true, attributes_of(frame),
				  attributes_len(frame), outer, &frame->complaint);

	if (ret < 0 || !outer[A_HEADER])
		return ret;
	ret = policy_parse_at(header_policy, ARRAY_SIZE(attrs), true,
			      nlattr_payload(outer[A_HEADER]), nlattr_payload_len(outer[A_HEADER]),
			      attrs, &frame->complaint);
	if (ret < 0)
		return ret;
	flags = attrs[ETHTOOL_A_HEADER_FLAGS];
	request->flags = flags ? nlattr_u32(flags) : 0;
	if (request->flags & ~allowed)
		return refuse(request, -EINVAL, flags, "reserved bit set");
	name = attrs[ETHTOOL_A_HEADER_DEV_NAME];
	if (request->netdev && name && !same(nlattr_payload(name), request->netdev->config->name))
		return refuse(request, -ENODEV, outer[A_HEADER], "ifindex and name do not match");
	return 0;
}

static int put_message(const struct request *request, struct reply *reply)
{
	const struct genlmsghdr generic = { .cmd = request->command->answer_type,
					    .version = ETHTOOL_GENL_VERSION };
	size_t header;
	int ret;

	netlink_begin_answer(request->frame, request->frame->header->nlmsg_type, reply);
	reply_payload(reply, &generic, sizeof(generic));
	header = reply_nest(reply, A_HEADER | NLA_F_NESTED);
	reply_u32(reply, ETHTOOL_A_HEADER_DEV_INDEX, request->netdev->config->index);
	reply_string(reply, ETHTOOL_A_HEADER_DEV_NAME, request->netdev->config->name);
	reply_nest_end(reply, header);
	ret = request->command->put(request, reply);
	if (ret == 0)
		return reply_end(reply);
	reply_cancel(reply);
	return ret;
}

static int answer(struct netlink_request *frame, struct reply *reply)
{
	struct request request = {
		.frame = frame,
		.command = command_of(frame),
		.netdev = named_netdev(frame),
	};
	int ret = request.command ? parse(&request) : -EOPNOTSUPP;

	if (ret < 0)
		return ret;
	return request.netdev ? put_message(&request, reply) : -ENODEV;
}

/*
 * The position is the index of the next netdev. A netdev whose driver cannot answer is left out.
 * Each is begun only if it will fit, so that none meets its faults twice.
 */
static int dump(struct netlink_request *frame, struct reply *reply)
{
	struct request request = { .frame = frame, .command = command_of(frame) };
	const struct world *world = &view_of(frame)->host->world;
	int ret = request.command ? parse(&request) : -EOPNOTSUPP;

	if (ret < 0)
		return ret;
	while (reply->room - reply->used >= MESSAGE_ROOM) {
		request.netdev = netdev_next(world, &frame->call->who, *frame->position);
		if (!request.netdev)
			break;
		*frame->position = request.netdev->config->index + 1;
		put_message(&request, reply);
	}
	frame->complaint = (struct complaint){ 0 };
	return 0;
}

void ethtool_view_init(struct ethtool_view *view, struct rdmasim_host *host)
{
	static const struct netlink_handlers handlers = {
		.claim = claim,
		.admit = admit,
		.answer = answer,
		.dump = dump,
	};

	*view = (struct ethtool_view){ .ioctls.handle = ethtool_handle_ioctl, .host = host };
	netlink_family_init(&view->family, NETLINK_GENERIC, 0, &handlers);
}
