/*
 * The table of nldev's commands. A row declares what its command needs, the code here checks that,
 * and the row's handler answers. On the wire, errnos and quirks are the kernel's.
 * Observable behaviour follows Linux 6.12, drivers/infiniband/core/netlink.c and nldev.c.
 */
#include "views/nldev/nldev.h"

#include "views/nldev/commands.h"

#define RDMA_GROUPS 32
#define NOTIFICATION_ROOM 256

/* clang-format off */
#define COMMAND(command, ...) [CMD_##command] = { .operation = OP_NETLINK_##command, __VA_ARGS__ }
#define CHANGE(command, on, handler) \
	COMMAND(command, .privileged = true, .changes = true, .target = (on), .answer = (handler))
#define RESOURCE(command, of, ...) \
	COMMAND(command, .kind = RDMASIM_RES_##of, \
		.target = TARGET_DEVICE, .answer = nldev_get_resource, \
		.dump_target = TARGET_DEVICE, .dump = nldev_dump_resources, __VA_ARGS__)
#define RAW_RESOURCE(command, of) RESOURCE(command, of, .raw = true, .privileged = true)

static const struct command commands[CMD_MONITOR] = {
	COMMAND(GET, .target = TARGET_DEVICE, .answer = nldev_get_device,
		.dump = nldev_dump_devices, .dump_ignores_attributes = true),
	COMMAND(PORT_GET, .target = TARGET_PORT, .answer = nldev_get_port,
		.dump_target = TARGET_DEVICE, .dump = nldev_dump_ports),
	COMMAND(SYS_GET, .answer = nldev_get_system),
	COMMAND(GET_CHARDEV, .answer = nldev_get_chardev),
	COMMAND(RES_GET, .target = TARGET_DEVICE, .answer = nldev_get_summary,
		.dump = nldev_dump_summaries, .dump_ignores_attributes = true),
	COMMAND(STAT_GET, .target = TARGET_DEVICE, .answer = nldev_get_statistics,
		.dump_target = TARGET_DEVICE, .dump = nldev_dump_statistics),
	COMMAND(STAT_GET_STATUS, .target = TARGET_PORT, .answer = nldev_get_statistics_status),
	CHANGE(SET, TARGET_DEVICE, nldev_set_device),
	CHANGE(NEWLINK, TARGET_NONE, nldev_new_link),
	CHANGE(DELLINK, TARGET_DEVICE, nldev_delete_link),
	CHANGE(SYS_SET, TARGET_NONE, nldev_set_system),
	CHANGE(STAT_SET, TARGET_PORT, nldev_set_statistics),
	CHANGE(STAT_DEL, TARGET_PORT, nldev_delete_statistics),
	CHANGE(NEWDEV, TARGET_DEVICE, nldev_new_sub_device),
	CHANGE(DELDEV, TARGET_DEVICE, nldev_delete_sub_device),
	RESOURCE(RES_QP_GET, QP),
	RESOURCE(RES_CM_ID_GET, CM_ID),
	RESOURCE(RES_CQ_GET, CQ),
	RESOURCE(RES_MR_GET, MR),
	RESOURCE(RES_PD_GET, PD),
	RESOURCE(RES_CTX_GET, CTX),
	RESOURCE(RES_SRQ_GET, SRQ),
	RAW_RESOURCE(RES_QP_GET_RAW, QP),
	RAW_RESOURCE(RES_CQ_GET_RAW, CQ),
	RAW_RESOURCE(RES_MR_GET_RAW, MR),
	RAW_RESOURCE(RES_SRQ_GET_RAW, SRQ),
};
/* clang-format on */

/* The changes that listeners are told of, and the kernel's number for each. */
static const struct {
	enum change_kind kind;
	uint8_t event_type;
} notifications[] = {
	{ CHANGE_REGISTER, 0 },
	{ CHANGE_UNREGISTER, 1 },
	{ CHANGE_NETDEV_ATTACH, 2 },
	{ CHANGE_RENAME, 4 },
};

static const struct command *command_of(const struct netlink_request *frame)
{
	unsigned int number = frame->header->nlmsg_type - NLDEV_TYPE(0);

	if (number >= ARRAY_SIZE(commands) || !commands[number].answer)
		return NULL;
	return &commands[number];
}

static int admit(struct netlink_request *frame, bool is_dump)
{
	const struct command *command = command_of(frame);

	if (!command)
		return -EINVAL;
	if (command->privileged && !frame->call->who.admin)
		return -EPERM;
	if (is_dump && !command->dump)
		return -EINVAL;
	return 0;
}

/* @frame has been admitted, so it has a command. */
static struct request request_of(struct netlink_request *frame)
{
	return (struct request){
		.frame = frame,
		.call = frame->call,
		.host = container_of(frame->family, struct nldev, family)->host,
		.command = &commands[frame->header->nlmsg_type - NLDEV_TYPE(0)],
	};
}

static int answer(struct netlink_request *frame, struct reply *reply)
{
	struct request request = request_of(frame);
	const struct command *command = request.command;
	int ret = request_parse(&request, command->changes);

	/* Only SYS_GET passes on the parser's errno. */
	if (ret < 0)
		return command == &commands[CMD_SYS_GET] ? ret : -EINVAL;
	if (operation_table[command->operation].scope == FOR_HOST)
		ret = request_pass_host_gate(&request);
	else
		ret = request_find(&request, command->target);
	if (ret < 0)
		return ret;
	return command->answer(&request, reply);
}

static int dump(struct netlink_request *frame, struct reply *reply)
{
	struct request request = request_of(frame);
	const struct command *command = request.command;
	int ret;

	if (!command->dump_ignores_attributes && request_parse(&request, false) < 0)
		return -EINVAL;
	ret = request_find(&request, command->dump_target);
	if (ret < 0)
		return ret;
	return command->dump(&request, reply);
}

/* A notification stays in the device's network namespace. */
static bool reaches(struct netlink_family *family, const struct caller *who)
{
	const struct nldev *view = container_of(family, struct nldev, family);

	return netns_has_caller(&view->host->world, view->event_netns, who);
}

static void notify(struct nldev *view, const struct change *change, uint8_t event_type)
{
	_Alignas(struct nlmsghdr) char buffer[NOTIFICATION_ROOM];
	struct reply reply = { .buffer = buffer, .room = sizeof(buffer) };

	if (!view->family.broadcast)
		return;
	view->event_netns = change->dev->netns;
	reply_begin(&reply, NLDEV_TYPE(CMD_MONITOR), 0, 0, 0);
	answer_device(&reply, change->dev);
	if (change->port) {
		const struct netdev_config *netdev = change->port->hw->netdev->config;

		reply_u32(&reply, A_PORT_INDEX, change->port->number);
		reply_u32(&reply, A_NDEV_INDEX, netdev->index);
		reply_string(&reply, A_NDEV_NAME, netdev->name);
	}
	reply_u8(&reply, A_EVENT_TYPE, event_type);
	reply_end(&reply);
	view->family.broadcast(&view->family, NLDEV_GROUP_NOTIFY, buffer, reply.used);
}

static void host_changed(struct observer *observer, const struct change *change)
{
	struct nldev *view = container_of(observer, struct nldev, observer);

	for (size_t i = 0; i < ARRAY_SIZE(notifications); i++)
		if (notifications[i].kind == change->kind)
			notify(view, change, notifications[i].event_type);
}

int nldev_init(struct nldev *view, struct rdmasim_host *host)
{
	static const struct netlink_handlers handlers = {
		.admit = admit,
		.answer = answer,
		.dump = dump,
	};

	*view = (struct nldev){ .host = host, .observer.changed = host_changed };
	netlink_family_init(&view->family, NETLINK_RDMA, RDMA_GROUPS, &handlers);
	view->family.reaches = reaches;
	return world_observe(&host->world, &view->observer);
}

void nldev_release(struct nldev *view)
{
	if (view->host)
		world_unobserve(&view->host->world, &view->observer);
}
