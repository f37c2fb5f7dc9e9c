/* Reading an nldev request, and beginning its answer. */
#include "views/nldev/request.h"

#include "model/gate.h"

#define POLICY_ROW(name, kind, length) [A_##name] = { .type = POLICY_##kind, .len = (length) },
static const struct policy_row policy[A_COUNT] = { NLDEV_ATTRIBUTES(POLICY_ROW) };

int request_parse(struct request *request, bool strict)
{
	return policy_parse(policy, A_COUNT, strict, request->frame->header, request->attrs,
			    &request->frame->complaint);
}

uint32_t request_u32(const struct request *request, enum nldev_attribute type)
{
	return request->attrs[type] ? nlattr_u32(request->attrs[type]) : 0;
}

uint8_t request_u8(const struct request *request, enum nldev_attribute type)
{
	return request->attrs[type] ? nlattr_u8(request->attrs[type]) : 0;
}

void request_string(const struct request *request, enum nldev_attribute type, char *text,
		    size_t size)
{
	const struct nlattr *attr = request->attrs[type];

	copy_string(text, size, attr ? nlattr_payload(attr) : "");
}

static struct fault_point point_of(const struct request *request, uint32_t port)
{
	const struct command *command = request->command;

	return (struct fault_point){
		.adapter = request->dev ? request->dev->adapter : NULL,
		.world = &request->host->world,
		.kind = command->changes ? ACCESS_COMMAND : ACCESS_QUERY,
		.name = operation_table[command->operation].name,
		.operation = command->operation,
		.port = port,
	};
}

int request_pass_host_gate(const struct request *request)
{
	return gate(request->call, point_of(request, 0));
}

int request_pass_port_gate(const struct request *request, const struct rdmasim_port *port)
{
	return gate_part(request->call, point_of(request, port->number));
}

/* A request meets the faults of the port that it names, and otherwise those of the device. */
static int pass_device_gate(const struct request *request)
{
	const enum operation operation = request->command->operation;
	uint32_t port = request_u32(request, A_PORT_INDEX);
	struct fault_point point;

	if (!(operation_table[operation].scope & FOR_PORT) || !device_port(request->dev, port))
		port = 0;
	point = point_of(request, port);
	/* A dump of ports meets its faults port by port. */
	if (operation == OP_NETLINK_PORT_GET && request->frame->position)
		point.operation = 0;
	return gate(request->call, point);
}

int request_find_optional_port(struct request *request)
{
	if (!request->attrs[A_PORT_INDEX])
		return 0;
	request->port = device_port(request->dev, request_u32(request, A_PORT_INDEX));
	return request->port ? 0 : -EINVAL;
}

int request_find(struct request *request, enum request_target target)
{
	bool continues_dump = request->frame->position && !request->frame->is_first_datagram;

	if (target == TARGET_NONE)
		return 0;
	if (!request->attrs[A_DEV_INDEX])
		return -EINVAL;
	request->dev = host_device_by_index(request->host, request_u32(request, A_DEV_INDEX));
	if (!request->dev || !device_visible(request->dev, request->call))
		return -EINVAL;
	if (!continues_dump) {
		int ret = pass_device_gate(request);

		if (ret == -EUNPLUGGED)
			return -EINVAL;
		if (ret < 0)
			return ret;
	}
	if (target == TARGET_DEVICE)
		return 0;
	if (!request->attrs[A_PORT_INDEX])
		return -EINVAL;
	return request_find_optional_port(request);
}

/*
 * As in the kernel, the position is a count, so a device that goes meanwhile shifts the rest. A
 * device whose message fails is left out, and the reader never learns the errno.
 */
int request_next_device(struct request *request)
{
	const struct rdmasim_host *host = request->host;
	uint32_t *position = request->frame->position;

	/* The host's own fault is the dump's as a whole, so its errno does reach the reader. */
	if (request->frame->is_first_datagram) {
		int ret = gate_part(request->call, point_of(request, 0));

		if (ret < 0)
			return ret;
	}
	while (*position < host->devices.len) {
		int ret = -ENODEV;

		request->dev = host->devices.items[*position];
		if (device_visible(request->dev, request->call))
			ret = pass_device_gate(request);
		if (ret == -EWAIT)
			return ret;
		if (ret != -EUNPLUGGED)
			++*position;
		if (ret == 0)
			return 1;
		/* A dump that has begun keeps its position while it waits for a later device. */
		if (!request->frame->is_first_datagram)
			call_finish_step(request->call);
	}
	return 0;
}

void answer_begin(const struct request *request, struct reply *reply)
{
	netlink_begin_answer(request->frame, request->frame->header->nlmsg_type, reply);
}

void answer_begin_as(const struct request *request, enum nldev_command label, struct reply *reply)
{
	netlink_begin_answer(request->frame, NLDEV_TYPE(label), reply);
}

void answer_device(struct reply *reply, const struct rdmasim_device *dev)
{
	reply_u32(reply, A_DEV_INDEX, dev->index);
	reply_string(reply, A_DEV_NAME, dev->name);
}

void answer_port(struct reply *reply, const struct rdmasim_port *port)
{
	answer_device(reply, port->dev);
	reply_u32(reply, A_PORT_INDEX, port->number);
}

/* A process that has exited is left out. */
void answer_owner(struct reply *reply, const struct resource_owner *owner)
{
	pid_t pid = resource_owner_pid(owner);

	if (owner->kernel)
		reply_string(reply, A_RES_KERN_NAME, owner->kernel);
	else if (pid)
		reply_u32(reply, A_RES_PID, pid);
}
