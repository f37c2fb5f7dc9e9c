/*
 * Framing: from a datagram to commands, and from their results to replies, acknowledgements and
 * dumps. The row declares, the dispatcher checks, the handler answers. On the wire, errnos and
 * quirks are the kernel's.
 * Observable behaviour follows Linux 6.12, drivers/infiniband/core/netlink.c and nldev.c.
 */
#include "views/nldev/commands.h"

/* clang-format off */
#define COMMAND(command, ...) [CMD_##command] = { .name = "netlink:" #command, __VA_ARGS__ }
#define CHANGE(command, on, handler) \
	COMMAND(command, .privileged = true, .changes = true, .target = (on), .answer = (handler))
#define RESOURCE(command, of, is_raw) \
	COMMAND(command, .privileged = (is_raw), .raw = (is_raw), .kind = RDMASIM_RES_##of, \
		.target = TARGET_DEVICE, .answer = get_resource, \
		.dump_target = TARGET_DEVICE, .dump = dump_resources)

static const struct command commands[CMD_MONITOR] = {
	COMMAND(GET, .target = TARGET_DEVICE, .answer = get_device,
		.dump = dump_devices, .dump_ignores_attributes = true),
	COMMAND(PORT_GET, .target = TARGET_PORT, .answer = get_port,
		.dump_target = TARGET_DEVICE, .dump = dump_ports),
	COMMAND(SYS_GET, .answer = get_system),
	COMMAND(GET_CHARDEV, .answer = get_chardev),
	COMMAND(RES_GET, .target = TARGET_DEVICE, .answer = get_summary,
		.dump = dump_summaries, .dump_ignores_attributes = true),
	COMMAND(STAT_GET, .target = TARGET_DEVICE, .answer = get_statistics,
		.dump_target = TARGET_DEVICE, .dump = dump_statistics),
	COMMAND(STAT_GET_STATUS, .target = TARGET_PORT, .answer = get_statistics_status),
	CHANGE(SET, TARGET_DEVICE, set_device),
	CHANGE(NEWLINK, TARGET_NONE, new_link),
	CHANGE(DELLINK, TARGET_DEVICE, delete_link),
	CHANGE(SYS_SET, TARGET_NONE, set_system),
	CHANGE(STAT_SET, TARGET_PORT, set_statistics),
	CHANGE(STAT_DEL, TARGET_PORT, delete_statistics),
	CHANGE(NEWDEV, TARGET_DEVICE, new_sub_device),
	CHANGE(DELDEV, TARGET_DEVICE, delete_sub_device),
	RESOURCE(RES_QP_GET, QP, false),
	RESOURCE(RES_CM_ID_GET, CM_ID, false),
	RESOURCE(RES_CQ_GET, CQ, false),
	RESOURCE(RES_MR_GET, MR, false),
	RESOURCE(RES_PD_GET, PD, false),
	RESOURCE(RES_CTX_GET, CTX, false),
	RESOURCE(RES_SRQ_GET, SRQ, false),
	RESOURCE(RES_QP_GET_RAW, QP, true),
	RESOURCE(RES_CQ_GET_RAW, CQ, true),
	RESOURCE(RES_MR_GET_RAW, MR, true),
	RESOURCE(RES_SRQ_GET_RAW, SRQ, true),
};
/* clang-format on */

struct netlink_dump {
	const struct command *command;
	uint32_t position;
	bool begun;
	struct nlmsghdr header[]; /* a copy of the whole request */
};

static const struct command *command_for(uint16_t type)
{
	unsigned int number = type - NLDEV_TYPE(0);

	return number < ARRAY_SIZE(commands) && commands[number].name ? &commands[number] : NULL;
}

static void put_complaint(struct reply *reply, const struct request *request, int error)
{
	const struct complaint *complaint = &request->complaint;

	reply->message->nlmsg_flags |= NLM_F_ACK_TLVS;
	reply_string(reply, NLMSGERR_ATTR_MSG, complaint->text);
	if (!error || !complaint->attribute)
		return;
	if ((const void *)complaint->attribute > (const void *)request->header)
		reply_u32(reply, NLMSGERR_ATTR_OFFS,
			  (const char *)complaint->attribute - (const char *)request->header);
	if (complaint->with_policy)
		reply_policy(reply, complaint->attribute);
}

static void acknowledge(const struct request *request, int error)
{
	struct netlink_peer *peer = request->peer;
	bool capped = !error || peer->cap_ack;
	size_t echoed = capped ? sizeof(*request->header) : request->header->nlmsg_len;
	struct reply reply = { .room = echoed + 256 };
	AUTO(free) char *buffer = reply.buffer = malloc(reply.room);

	if (!buffer)
		return;
	reply_begin(&reply, NLMSG_ERROR, capped ? NLM_F_CAPPED : 0, request->header->nlmsg_seq,
		    peer->port_id);
	reply_payload(&reply, &error, sizeof(error));
	reply_payload(&reply, request->header, echoed);
	if (peer->ext_ack && request->complaint.text)
		put_complaint(&reply, request, error);
	reply_end(&reply);
	peer->deliver(peer, reply.buffer, reply.used, false);
}

static int answer(struct request *request)
{
	const struct command *command = request->command;
	_Alignas(struct nlmsghdr) char buffer[REPLY_ROOM];
	struct reply reply = { .buffer = buffer, .room = sizeof(buffer) };
	int ret = attributes_parse(request, command->changes);

	/* SYS_GET alone passes on the parser's own errno. */
	if (ret < 0)
		return command == &commands[CMD_SYS_GET] ? ret : -EINVAL;
	ret = request_find(request, command->target);
	ret = ret ?: command->answer(request, &reply);
	if (command->changes && ret != -EWAIT)
		host_changed(request->view->host, CHANGE_VALUES);
	ret = ret ?: reply_end(&reply);
	if (ret == 0 && reply.used)
		request->peer->deliver(request->peer, buffer, reply.used, false);
	return ret;
}

static void forget(struct netlink_peer *peer)
{
	free(TAKE(peer->dump));
}

static int fill_dump(struct request *request, struct reply *reply)
{
	const struct command *command = request->command;

	if (!command->dump_ignores_attributes && attributes_parse(request, false) < 0)
		return -EINVAL;
	return request_find(request, command->dump_target) ?: command->dump(request, reply);
}

static int continue_dump(struct netlink_family *family, struct netlink_peer *peer,
			 struct call *call)
{
	struct nldev *view = container_of(family, struct nldev, family);
	_Alignas(struct nlmsghdr) char buffer[DUMP_ROOM_MAX];
	struct reply reply = {
		.buffer = buffer,
		.room = MIN(MAX(peer->longest_receive, REPLY_ROOM), sizeof(buffer)),
	};
	struct request request = {
		.view = view,
		.peer = peer,
		.header = peer->dump->header,
		.command = peer->dump->command,
		.position = &peer->dump->position,
		.may_grow = !peer->dump->begun,
	};
	struct call *outer = view->host->call;
	int ret;

	view->host->call = call;
	ret = fill_dump(&request, &reply);
	view->host->call = outer;
	if (ret == -EWAIT)
		return ret;
	call_finish_step(call);
	peer->dump->begun = true;
	if (ret < 0 || !reply.used) {
		reply_begin(&reply, NLMSG_DONE, NLM_F_MULTI, request.header->nlmsg_seq,
			    peer->port_id);
		reply_payload(&reply, &ret, sizeof(ret));
		reply_end(&reply);
		forget(peer);
	}
	peer->deliver(peer, buffer, reply.used, true);
	return 0;
}

/* Returns 1 once the dump has started, for it is then never acknowledged. */
static int start_dump(struct request *request)
{
	struct netlink_peer *peer = request->peer;
	struct nldev *view = request->view;

	if (!request->command->dump)
		return -EINVAL;
	if (peer->dump)
		return -EBUSY;
	peer->dump = calloc(1, sizeof(*peer->dump) + request->header->nlmsg_len);
	if (!peer->dump)
		return -ENOBUFS;
	peer->dump->command = request->command;
	memcpy(peer->dump->header, request->header, request->header->nlmsg_len);
	if (continue_dump(&view->family, peer, view->host->call) == 0)
		return 1;
	forget(peer);
	return -EWAIT;
}

static int handle(struct request *request)
{
	const struct nlmsghdr *header = request->header;

	if (!(header->nlmsg_flags & NLM_F_REQUEST) || header->nlmsg_type < NLMSG_MIN_TYPE)
		return 0;
	request->command = command_for(header->nlmsg_type);
	if (!request->command)
		return -EINVAL;
	if (request->command->privileged && !request->view->caller.admin)
		return -EPERM;
	return header->nlmsg_flags & NLM_F_DUMP ? start_dump(request) : answer(request);
}

static int take_datagram(struct netlink_family *family, struct netlink_peer *peer,
			 struct call *call, const void *data, size_t len, size_t *offset)
{
	struct nldev *view = container_of(family, struct nldev, family);
	struct complaint complaint = { 0 };

	while (*offset + sizeof(struct nlmsghdr) <= len) {
		const struct nlmsghdr *header = (const void *)((const char *)data + *offset);
		struct request request = {
			.view = view, .peer = peer, .header = header, .complaint = complaint
		};
		int ret;

		if (header->nlmsg_len < sizeof(*header) || header->nlmsg_len > len - *offset)
			break;
		view->host->call = call;
		ret = handle(&request);
		view->host->call = NULL;
		if (ret == -EWAIT)
			return ret;
		if (ret < 0 || (ret == 0 && (header->nlmsg_flags & NLM_F_ACK)))
			acknowledge(&request, ret);
		complaint = request.complaint;
		*offset += MNL_ALIGN(header->nlmsg_len);
		call_finish_step(call);
	}
	return 0;
}

static void announce(struct observer *observer, const struct change *change)
{
	struct rdmasim_device *dev = change->dev;
	struct rdmasim_port *port = change->port;
	int event = (int[]){ 0, 0, 0, 1, 4, 2 }[change->kind];
	struct nldev *view = container_of(observer, struct nldev, observer);
	_Alignas(struct nlmsghdr) char buffer[256];
	struct reply reply = { .buffer = buffer, .room = sizeof(buffer) };

	/* Events stay in the device's own network namespace. */
	if (!dev || !view->family.broadcast || view->caller.compat || dev->moved)
		return;
	reply_begin(&reply, NLDEV_TYPE(CMD_MONITOR), 0, 0, 0);
	reply_handle(&reply, dev);
	if (port) {
		reply_u32(&reply, A_PORT_INDEX, port->number);
		reply_u32(&reply, A_NDEV_INDEX, port_netdev(port)->index);
		reply_string(&reply, A_NDEV_NAME, port_netdev(port)->name);
	}
	reply_u8(&reply, A_EVENT_TYPE, event);
	reply_end(&reply);
	view->family.broadcast(&view->family, NLDEV_GROUP_NOTIFY, buffer, reply.used);
}

int nldev_init(struct nldev *view, struct rdmasim_host *host, struct caller caller)
{
	*view = (struct nldev){
		.family = { .protocol = NETLINK_RDMA,
			    .groups = 32,
			    .request = take_datagram,
			    .continue_dump = continue_dump,
			    .forget = forget },
		.observer = { announce },
		.host = host,
		.caller = caller,
	};
	return world_observe(&host->world, &view->observer);
}

void nldev_release(struct nldev *view)
{
	if (view->host)
		world_unobserve(&view->host->world, &view->observer);
}
