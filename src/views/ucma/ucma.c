/*
 * Opening rdma_cm, and its commands. Each is one write() of a header and a body, and its response
 * goes to an address in the body. Observable behaviour follows Linux 6.12,
 * drivers/infiniband/core/ucma.c.
 */
#include "views/ucma/ucma.h"

#include "core/chardev.h"
#include "views/ucma/commands.h"

/* What a command needs to find. */
enum target { TARGET_NONE, TARGET_ID, TARGET_ID_ON_DEVICE, TARGET_ID_EVEN_IF_REMOVED };

struct ucma_command {
	int (*run)(struct ucma_request *request);
	size_t size; /* of the body */
	size_t least_size; /* if not 0, an older library may send as little as this */
	size_t least_room; /* for the response */
	enum target target;
	size_t id_offset;
};

static int find_id(const struct ucma_file *file, uint32_t number, enum target target,
		   struct cm_id **found)
{
	struct cm_id *id = cm_find_id(file->channel.cm, number);

	if (!id)
		return -ENOENT;
	if (id->channel != &file->channel)
		return -EINVAL;
	if (id->state == ID_DEVICE_REMOVAL && target != TARGET_ID_EVEN_IF_REMOVED)
		return -ENXIO;
	if (!id->port && target == TARGET_ID_ON_DEVICE)
		return -EINVAL;
	*found = id;
	return 0;
}

/* Several responses are just a number. */
static int respond_with(const struct ucma_request *request, uint64_t address, uint32_t number)
{
	return call_write_memory(request->call, address, &number, sizeof(number));
}

static int create_id(struct ucma_request *request)
{
	const struct rdma_ucm_create_id *command = &request->body.create_id;
	uint8_t qp_type = command->qp_type;
	struct cm_id *id;
	int ret;

	if (command->ps == RDMA_PS_TCP)
		qp_type = IBV_QPT_RC;
	else if (command->ps == RDMA_PS_UDP || command->ps == RDMA_PS_IPOIB)
		qp_type = IBV_QPT_UD;
	else if (command->ps != RDMA_PS_IB)
		return -EINVAL;
	id = cm_create_id(&request->file->channel, &request->call->who, command->ps, qp_type);
	if (!id)
		return -ENOMEM;
	id->cookie = command->uid;
	ret = respond_with(request, command->response, id->number);
	if (ret < 0)
		cm_destroy_id(id);
	return ret;
}

static int destroy_id(struct ucma_request *request)
{
	const uint32_t events_read = request->id->events_read;

	cm_destroy_id(request->id);
	return respond_with(request, request->body.destroy_id.response, events_read);
}

/* For the commands that say how large an address is. */
static bool read_sized(union cm_address *address, const void *bytes, size_t size)
{
	return cm_address_read(address, bytes, sizeof(*address)) &&
		cm_address_size(address) == size;
}

static int bind_ip(struct ucma_request *request)
{
	const struct rdma_ucm_bind_ip *command = &request->body.bind_ip;
	union cm_address address;

	if (!cm_address_read(&address, &command->addr, sizeof(command->addr)))
		return -EINVAL;
	return cm_bind(request->id, &address);
}

static int bind_address(struct ucma_request *request)
{
	const struct rdma_ucm_bind *command = &request->body.bind;
	union cm_address address;

	if (command->reserved || !read_sized(&address, &command->addr, command->addr_size))
		return -EINVAL;
	return cm_bind(request->id, &address);
}

static int resolve_ip(struct ucma_request *request)
{
	const struct rdma_ucm_resolve_ip *command = &request->body.resolve_ip;
	union cm_address source, destination;

	if (!cm_address_read(&source, &command->src_addr, sizeof(command->src_addr)) &&
	    source.family)
		return -EINVAL;
	if (!cm_address_read(&destination, &command->dst_addr, sizeof(command->dst_addr)))
		return -EINVAL;
	return cm_resolve_address(request->id, &source, &destination, command->timeout_ms);
}

static int resolve_address(struct ucma_request *request)
{
	const struct rdma_ucm_resolve_addr *command = &request->body.resolve_addr;
	union cm_address source, destination;

	if (!read_sized(&source, &command->src_addr, command->src_size) && command->src_size)
		return -EINVAL;
	if (command->reserved || !read_sized(&destination, &command->dst_addr, command->dst_size))
		return -EINVAL;
	if (source.family && !cm_address_size(&source))
		return -EAFNOSUPPORT;
	return cm_resolve_address(request->id, &source, &destination, command->timeout_ms);
}

static int resolve_route(struct ucma_request *request)
{
	return cm_resolve_route(request->id, request->body.resolve_route.timeout_ms);
}

static int connect_id(struct ucma_request *request)
{
	const struct rdma_ucm_connect *command = &request->body.connect;

	if (!command->conn_param.valid)
		return -EINVAL;
	return cm_connect(request->id, &command->conn_param, &command->ece);
}

static int listen_on_id(struct ucma_request *request)
{
	return cm_listen(request->id, request->body.listen.backlog);
}

static int accept_id(struct ucma_request *request)
{
	const struct rdma_ucm_accept *command = &request->body.accept;
	struct cm_id *id = request->id;
	const uint64_t cookie = id->cookie;
	int ret;

	if (!command->conn_param.valid)
		return cm_accept(id, NULL, &command->ece);
	/* The acceptance itself may raise an event, which must carry the new cookie. */
	id->cookie = command->uid;
	ret = cm_accept(id, &command->conn_param, &command->ece);
	if (ret < 0)
		id->cookie = cookie;
	return ret;
}

static int reject_id(struct ucma_request *request)
{
	const struct rdma_ucm_reject *command = &request->body.reject;
	const enum cm_reject_reason reason = command->reason ?: REJECT_BY_CONSUMER;

	if (reason != REJECT_BY_CONSUMER && reason != REJECT_VENDOR_OPTION)
		return -EINVAL;
	return cm_reject(request->id, reason, command->private_data, command->private_data_len);
}

static int disconnect_id(struct ucma_request *request)
{
	return cm_disconnect(request->id);
}

static int notify(struct ucma_request *request)
{
	return cm_notify(request->id, request->body.notify.event);
}

static int get_event(struct ucma_request *request)
{
	struct device_file *file = &request->file->file;
	const struct cm_event *event = request->file->channel.events.first;
	struct call *call = request->call;
	int ret;

	if (!event) {
		if (call->mode != CALL_MAY_WAIT || file->carrier_ops->is_nonblocking(file, call))
			return -EAGAIN;
		call->retry_at = NEVER;
		call->interruptible = true;
		return -EWAIT;
	}
	ret = ucma_respond(request, request->body.get_event.response, &event->body,
			   sizeof(event->body));
	if (ret == 0)
		cm_take_event(&request->file->channel);
	return ret;
}

static int join_group(struct ucma_request *request, const union cm_address *group, uint64_t cookie,
		      uint64_t response)
{
	struct cm_join *join;
	int ret = cm_join(request->id, group, cookie, &join);

	if (ret < 0)
		return ret;
	ret = respond_with(request, response, join->number);
	if (ret < 0)
		cm_leave(join);
	return ret;
}

static int join_ip_multicast(struct ucma_request *request)
{
	const struct rdma_ucm_join_ip_mcast *command = &request->body.join_ip_mcast;
	union cm_address group;

	if (!cm_address_read(&group, &command->addr, sizeof(command->addr)))
		return -EINVAL;
	return join_group(request, &group, command->uid, command->response);
}

/* A member that only sends differs in that librdmacm does not attach its QP. */
static int join_multicast(struct ucma_request *request)
{
	const struct rdma_ucm_join_mcast *command = &request->body.join_mcast;
	union cm_address group;

	if (!read_sized(&group, &command->addr, command->addr_size) ||
	    command->join_flags >= RDMA_MC_JOIN_FLAG_RESERVED)
		return -EINVAL;
	return join_group(request, &group, command->uid, command->response);
}

static int leave_multicast(struct ucma_request *request)
{
	const struct rdma_ucm_destroy_id *command = &request->body.destroy_id;
	struct cm_join *join = map_get(&request->file->channel.cm->joins, command->id);
	uint32_t events_read;
	int ret;

	if (!join)
		return -ENOENT;
	ret = find_id(request->file, join->id->number, TARGET_ID, &request->id);
	if (ret < 0)
		return ret;
	events_read = join->events_read;
	cm_leave(join);
	return respond_with(request, command->response, events_read);
}

/* It is written to the channel that the id moves to, and names the one that the id is in. */
static int migrate_id(struct ucma_request *request)
{
	const struct rdma_ucm_migrate_id *command = &request->body.migrate_id;
	struct device_file *to = &request->file->file;
	struct device_file *from = to->carrier_ops->find_file(to, request->call, (int)command->fd);
	int ret;

	if (!from || from->ops != to->ops)
		return -EINVAL;
	ret = find_id(container_of(from, struct ucma_file, file), command->id, TARGET_ID,
		      &request->id);
	if (ret < 0)
		return ret;
	cm_migrate_id(request->id, &request->file->channel);
	return respond_with(request, command->response, request->id->events_read);
}

#define BODY(type) .size = sizeof(struct rdma_ucm_##type)
#define ON(what, type) \
	BODY(type), .target = TARGET_##what, .id_offset = offsetof(struct rdma_ucm_##type, id)
#define NUMBER_BACK .least_room = sizeof(uint32_t)

static const struct ucma_command commands[] = {
	[RDMA_USER_CM_CMD_CREATE_ID] = { create_id, BODY(create_id), NUMBER_BACK },
	[RDMA_USER_CM_CMD_DESTROY_ID] = { destroy_id, ON(ID_EVEN_IF_REMOVED, destroy_id),
					  NUMBER_BACK },
	[RDMA_USER_CM_CMD_BIND_IP] = { bind_ip, ON(ID, bind_ip) },
	[RDMA_USER_CM_CMD_RESOLVE_IP] = { resolve_ip, ON(ID, resolve_ip) },
	[RDMA_USER_CM_CMD_RESOLVE_ROUTE] = { resolve_route, ON(ID_ON_DEVICE, resolve_route) },
	[RDMA_USER_CM_CMD_QUERY_ROUTE] = { ucma_query_route, ON(ID, query),
					   .least_room = offsetof(struct rdma_ucm_query_route_resp,
								  ibdev_index) },
	[RDMA_USER_CM_CMD_CONNECT] = { connect_id, ON(ID_ON_DEVICE, connect),
				       .least_size = offsetof(struct rdma_ucm_connect, ece) },
	[RDMA_USER_CM_CMD_LISTEN] = { listen_on_id, ON(ID, listen) },
	[RDMA_USER_CM_CMD_ACCEPT] = { accept_id, ON(ID_ON_DEVICE, accept),
				      .least_size = offsetof(struct rdma_ucm_accept, ece) },
	[RDMA_USER_CM_CMD_REJECT] = { reject_id, ON(ID_ON_DEVICE, reject) },
	[RDMA_USER_CM_CMD_DISCONNECT] = { disconnect_id, ON(ID_ON_DEVICE, disconnect) },
	[RDMA_USER_CM_CMD_INIT_QP_ATTR] = { ucma_init_qp_attr, ON(ID_ON_DEVICE, init_qp_attr),
					    .least_room = sizeof(struct ib_uverbs_qp_attr) },
	[RDMA_USER_CM_CMD_GET_EVENT] = { get_event, BODY(get_event),
					 .least_room =
						 offsetof(struct rdma_ucm_event_resp, reserved) },
	[RDMA_USER_CM_CMD_SET_OPTION] = { ucma_set_option, ON(ID, set_option) },
	[RDMA_USER_CM_CMD_NOTIFY] = { notify, ON(ID_ON_DEVICE, notify) },
	[RDMA_USER_CM_CMD_JOIN_IP_MCAST] = { join_ip_multicast, ON(ID_ON_DEVICE, join_ip_mcast),
					     NUMBER_BACK },
	[RDMA_USER_CM_CMD_LEAVE_MCAST] = { leave_multicast, BODY(destroy_id), NUMBER_BACK },
	[RDMA_USER_CM_CMD_MIGRATE_ID] = { migrate_id, BODY(migrate_id) },
	[RDMA_USER_CM_CMD_QUERY] = { ucma_query, ON(ID, query) },
	[RDMA_USER_CM_CMD_BIND] = { bind_address, ON(ID, bind) },
	[RDMA_USER_CM_CMD_RESOLVE_ADDR] = { resolve_address, ON(ID, resolve_addr) },
	[RDMA_USER_CM_CMD_JOIN_MCAST] = { join_multicast, ON(ID_ON_DEVICE, join_mcast),
					  NUMBER_BACK },
};

/* As in the kernel, a body of fixed size is read whole, whatever length the header gives. */
static int run_command(struct ucma_request *request, const struct ucma_command *command,
		       uint64_t body, size_t len)
{
	const size_t size = command->least_size ? MIN(len, command->size) : command->size;
	uint32_t number;
	int ret;

	if (size < command->least_size)
		return -EINVAL;
	if (request->room < command->least_room)
		return -ENOSPC;
	ret = call_read_memory(request->call, body, &request->body, size);
	if (ret == 0 && command->target != TARGET_NONE) {
		memcpy(&number, (const char *)&request->body + command->id_offset, sizeof(number));
		ret = find_id(request->file, number, command->target, &request->id);
	}
	return ret < 0 ? ret : command->run(request);
}

static int64_t ucma_write(struct device_file *file, struct call *call, uint64_t address, size_t len)
{
	struct ucma_request request = { .call = call,
					.file = container_of(file, struct ucma_file, file) };
	struct rdma_ucm_cmd_hdr header;
	int ret;

	if (len < sizeof(header))
		return -EINVAL;
	ret = call_read_memory(call, address, &header, sizeof(header));
	if (ret < 0)
		return ret;
	if (header.cmd >= ARRAY_SIZE(commands) || sizeof(header) + header.in > len)
		return -EINVAL;
	if (!commands[header.cmd].run)
		return -ENOSYS;
	request.room = header.out;
	ret = run_command(&request, &commands[header.cmd], address + sizeof(header), header.in);
	return ret < 0 ? ret : (int64_t)len;
}

static void ucma_close(struct device_file *file)
{
	struct ucma_file *ucma = container_of(file, struct ucma_file, file);

	ucma->is_closing = true;
	cm_close_channel(&ucma->channel);
	free(ucma);
}

static void show_readable(struct cm_channel *channel, bool readable)
{
	struct ucma_file *ucma = container_of(channel, struct ucma_file, channel);

	if (!ucma->is_closing)
		ucma->file.carrier_ops->show_readable(&ucma->file, readable);
}

static int ucma_open(struct device_opener *opener, struct call *call, const char *name,
		     struct device_file **file)
{
	static const struct device_file_ops ops = {
		.kind = DEVICE_POLLED,
		.write = ucma_write,
		.close = ucma_close,
	};
	struct rdmasim_host *host = container_of(opener, struct ucma_view, opener)->host;
	struct ucma_file *ucma;

	if (!same(name, "rdma_cm") || !host_has_module(host, MODULE_RDMA_CM))
		return -ENOENT;
	ucma = calloc(1, sizeof(*ucma));
	if (!ucma)
		return -ENOMEM;
	ucma->file.ops = &ops;
	ucma->file.number = chardev_number(CHARDEV_RDMA_CM, 0);
	ucma->channel.show_readable = show_readable;
	if (cm_open_channel(host, &ucma->channel) < 0) {
		free(ucma);
		return -ENOMEM;
	}
	*file = &ucma->file;
	return 0;
}

void ucma_view_init(struct ucma_view *view, struct rdmasim_host *host)
{
	*view = (struct ucma_view){ .opener.open = ucma_open, .host = host };
}
