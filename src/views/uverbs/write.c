/* The table of commands, and their two framings: write(), and the method INVOKE_WRITE. */
#include <rdma/ib_user_ioctl_cmds.h>

#include "core/verbs/engine.h"
#include "views/uverbs/command.h"

#define EXTENDED IB_USER_VERBS_CMD_FLAG_EXTENDED
#define CORE_DATA_MAX 320 /* holds any command's request, and any response */
#define SHORT_WRITE_MAX 256 /* a write() up to this size is copied at once */

_Static_assert(sizeof(struct ib_uverbs_ex_query_device_resp) <= CORE_DATA_MAX, "is the largest");

enum command_flag {
	DRIVER_DATA = BIT(0), /* in a classic write(), what follows each struct is the driver's */
	WORK_LIST = BIT(1), /* work requests follow the request */
	ANY_TIME = BIT(2), /* it also runs before GET_CONTEXT, and once the device has gone */
	OVERTAKES = BIT(3), /* it need not wait for the work that was posted before it */
};

struct command_kind {
	uint64_t number;
	int (*run)(struct command *command);
	size_t request_min, request_size, response_min, response_size;
	unsigned int flags;
};

#define WHOLE(name) sizeof(struct ib_uverbs_##name), sizeof(struct ib_uverbs_##name)
#define UP_TO(name, member) \
	offset_after(struct ib_uverbs_##name, member), sizeof(struct ib_uverbs_##name)
#define NOTHING 0, 0
#define CMD(name) IB_USER_VERBS_CMD_##name

/* The most frequent commands come first. Any other command gives -EOPNOTSUPP. */
static const struct command_kind kinds[] = {
	{ CMD(POST_SEND), command_post_send, WHOLE(post_send), WHOLE(post_send_resp),
	  WORK_LIST | OVERTAKES },
	{ CMD(REQ_NOTIFY_CQ), command_notify_cq, WHOLE(req_notify_cq), NOTHING, OVERTAKES },

	{ CMD(GET_CONTEXT), command_get_context, WHOLE(get_context), WHOLE(get_context_resp),
	  DRIVER_DATA | ANY_TIME },
	{ CMD(QUERY_DEVICE), command_query_device, WHOLE(query_device), WHOLE(query_device_resp),
	  0 },
	{ CMD(QUERY_DEVICE) | EXTENDED, command_ex_query_device, WHOLE(ex_query_device),
	  UP_TO(ex_query_device_resp, response_length), 0 },
	{ CMD(QUERY_PORT), command_query_port, WHOLE(query_port), WHOLE(query_port_resp), 0 },

	{ CMD(ALLOC_PD), command_alloc_pd, WHOLE(alloc_pd), WHOLE(alloc_pd_resp), DRIVER_DATA },
	{ CMD(DEALLOC_PD), command_dealloc_pd, WHOLE(dealloc_pd), NOTHING, ANY_TIME },
	{ CMD(REG_MR), command_reg_mr, WHOLE(reg_mr), WHOLE(reg_mr_resp), DRIVER_DATA },
	{ CMD(REREG_MR), command_rereg_mr, WHOLE(rereg_mr), WHOLE(rereg_mr_resp), DRIVER_DATA },
	{ CMD(DEREG_MR), command_dereg_mr, WHOLE(dereg_mr), NOTHING, ANY_TIME },
	{ CMD(ALLOC_MW), command_alloc_mw, WHOLE(alloc_mw), WHOLE(alloc_mw_resp), DRIVER_DATA },
	{ CMD(DEALLOC_MW), command_dealloc_mw, WHOLE(dealloc_mw), NOTHING, ANY_TIME },
	{ CMD(CREATE_AH), command_create_ah, WHOLE(create_ah), WHOLE(create_ah_resp), DRIVER_DATA },
	{ CMD(DESTROY_AH), command_destroy_ah, WHOLE(destroy_ah), NOTHING, ANY_TIME },

	{ CMD(CREATE_COMP_CHANNEL), command_create_channel, WHOLE(create_comp_channel),
	  WHOLE(create_comp_channel_resp), 0 },
	{ CMD(CREATE_CQ), command_create_cq, WHOLE(create_cq), WHOLE(create_cq_resp), DRIVER_DATA },
	{ CMD(CREATE_CQ) | EXTENDED, command_ex_create_cq, WHOLE(ex_create_cq),
	  WHOLE(ex_create_cq_resp), 0 },
	{ CMD(RESIZE_CQ), command_resize_cq, WHOLE(resize_cq), WHOLE(resize_cq_resp), DRIVER_DATA },
	{ CMD(DESTROY_CQ), command_destroy_cq, WHOLE(destroy_cq), WHOLE(destroy_cq_resp),
	  ANY_TIME },

	{ CMD(CREATE_SRQ), command_create_srq, WHOLE(create_srq), WHOLE(create_srq_resp),
	  DRIVER_DATA },
	{ CMD(CREATE_XSRQ), command_create_xsrq, WHOLE(create_xsrq), WHOLE(create_srq_resp),
	  DRIVER_DATA },
	{ CMD(MODIFY_SRQ), command_modify_srq, WHOLE(modify_srq), NOTHING, DRIVER_DATA },
	{ CMD(QUERY_SRQ), command_query_srq, WHOLE(query_srq), WHOLE(query_srq_resp), 0 },
	{ CMD(DESTROY_SRQ), command_destroy_srq, WHOLE(destroy_srq), WHOLE(destroy_srq_resp),
	  ANY_TIME },
	{ CMD(POST_SRQ_RECV), command_refuse_post, WHOLE(post_srq_recv), WHOLE(post_srq_recv_resp),
	  WORK_LIST },

	{ CMD(CREATE_QP), command_create_qp, WHOLE(create_qp), WHOLE(create_qp_resp), DRIVER_DATA },
	{ CMD(CREATE_QP) | EXTENDED, command_ex_create_qp, UP_TO(ex_create_qp, comp_mask),
	  WHOLE(ex_create_qp_resp), 0 },
	{ CMD(MODIFY_QP), command_modify_qp, WHOLE(modify_qp), NOTHING, 0 },
	{ CMD(MODIFY_QP) | EXTENDED, command_ex_modify_qp, UP_TO(ex_modify_qp, base),
	  WHOLE(ex_modify_qp_resp), 0 },
	{ CMD(QUERY_QP), command_query_qp, WHOLE(query_qp), WHOLE(query_qp_resp), 0 },
	{ CMD(DESTROY_QP), command_destroy_qp, WHOLE(destroy_qp), WHOLE(destroy_qp_resp),
	  ANY_TIME },
	{ CMD(ATTACH_MCAST), command_attach_multicast, WHOLE(attach_mcast), NOTHING, 0 },
	{ CMD(DETACH_MCAST), command_detach_multicast, WHOLE(detach_mcast), NOTHING, 0 },
	{ CMD(POST_RECV), command_refuse_post, WHOLE(post_recv), WHOLE(post_recv_resp), WORK_LIST },
};

static int find_kind(uint64_t number, const struct command_kind **kind)
{
	if (number & ~(uint64_t)(EXTENDED | IB_USER_VERBS_CMD_COMMAND_MASK))
		return -EINVAL;
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		if (kinds[i].number == number) {
			*kind = &kinds[i];
			return 0;
		}
	}
	return -EOPNOTSUPP;
}

int command_respond(struct command *command)
{
	int ret = 0;

	if (command->response_size)
		ret = client_buffer_write(command->call, &command->parts.response,
					  command->response, command->response_size);
	if (ret == 0)
		ret = client_buffer_write(command->call, &command->parts.driver_out,
					  command->driver.out, command->driver.out_len);
	if (ret < 0 || !command->method)
		return ret;
	if (command->response_size)
		method_mark_output(command->method, UVERBS_ATTR_CORE_OUT);
	method_mark_output(command->method, UVERBS_ATTR_UHW_OUT);
	return method_write_back(command->method);
}

int command_adopt_queue(struct command *command, struct verbs_object *queue)
{
	struct device_file *file = &command->file->file;
	AUTO(address_space_release) struct address_space *memory = NULL;
	int ret = file->carrier_ops->hold_memory(file, command->call, &memory);

	command->made = queue;
	if (ret == 0)
		verbs_set_memory(queue, memory);
	return ret;
}

/* @command has only its call, file, parts and method. */
static int run_command(struct command command, const struct command_kind *kind)
{
	_Alignas(uint64_t) uint8_t request[CORE_DATA_MAX], response[CORE_DATA_MAX] = { 0 };
	struct client_buffer request_part = command.parts.request;
	struct driver_buffers buffers;
	int ret;

	command.context = &command.file->context;
	command.provider = command.file->provider;
	command.request = request;
	command.response = response;
	command.response_size = kind->response_size;
	command.driver = (struct driver_data){ .call = command.call, .file = command.file };
	if (kind->flags & WORK_LIST)
		request_part.len = kind->request_size;
	if (!(kind->flags & OVERTAKES))
		engine_catch_up(command.context);

	ret = client_buffer_read(command.call, &request_part, request, kind->request_size);
	if (ret == 0 && !(kind->flags & ANY_TIME))
		ret = uverbs_check_context(command.file);
	if (ret == 0)
		ret = driver_data_read(&command.driver, &command.parts, &buffers);
	if (ret == 0)
		ret = kind->run(&command);
	if (ret == 0)
		ret = command_respond(&command);
	if (ret < 0 && command.made)
		verbs_destroy(command.made, NULL);
	return ret;
}

int method_invoke_write(struct method_call *method)
{
	struct command command = {
		.call = method->call,
		.file = method->file,
		.method = method,
		.parts.request = method_input_buffer(method, UVERBS_ATTR_CORE_IN),
		.parts.response = method_output_buffer(method, UVERBS_ATTR_CORE_OUT),
		.parts.driver_in = method_input_buffer(method, UVERBS_ATTR_UHW_IN),
		.parts.driver_out = method_output_buffer(method, UVERBS_ATTR_UHW_OUT),
	};
	const struct command_kind *kind;
	int ret = find_kind(method_attr(method, UVERBS_ATTR_WRITE_CMD)->data, &kind);

	if (ret < 0)
		return ret;
	if (command.parts.request.len < kind->request_min ||
	    command.parts.response.len < kind->response_min)
		return -ENOSPC;
	return run_command(command, kind);
}

/* Takes the first @len bytes off @buffer, which has that many, and returns them. */
static struct client_buffer take_front(struct client_buffer *buffer, size_t len)
{
	struct client_buffer front = *buffer;

	front.len = len;
	buffer->address += len;
	buffer->len -= len;
	if (buffer->copy)
		buffer->copy = (const uint8_t *)buffer->copy + len;
	return front;
}

/* Copies the first @size bytes of @buffer, and takes them off. */
static int read_front(struct call *call, struct client_buffer *buffer, void *data, size_t size)
{
	struct client_buffer front;

	if (buffer->len < size)
		return -EINVAL;
	front = take_front(buffer, size);
	return client_buffer_read(call, &front, data, size);
}

/* The header counts words of 4 bytes, and itself. A request starts with its response's address. */
static int split_classic(struct command *command, const struct command_kind *kind,
			 const struct ib_uverbs_cmd_hdr *header, struct client_buffer in)
{
	struct client_buffer out = { .len = header->out_words * sizeof(uint32_t) };
	struct command_parts *parts = &command->parts;

	if (header->in_words * sizeof(uint32_t) != sizeof(*header) + in.len)
		return -EINVAL;
	if (in.len < kind->request_min || out.len < kind->response_min)
		return -ENOSPC;
	if (kind->response_size) {
		struct client_buffer start = in;
		int ret = read_front(command->call, &start, &out.address, sizeof(out.address));

		if (ret < 0)
			return ret;
	} else {
		out.len = 0;
	}
	if (!(kind->flags & DRIVER_DATA)) {
		*parts = (struct command_parts){ .request = in, .response = out };
		return 0;
	}
	parts->request = take_front(&in, kind->request_size);
	parts->response = take_front(&out, kind->response_size);
	parts->driver_in = in;
	parts->driver_out = out;
	return 0;
}

/* The two headers count words of 8 bytes, and not themselves. */
static int split_extended(struct command *command, const struct command_kind *kind,
			  const struct ib_uverbs_cmd_hdr *header, struct client_buffer in)
{
	size_t request_len = header->in_words * sizeof(uint64_t);
	size_t response_len = header->out_words * sizeof(uint64_t);
	struct command_parts *parts = &command->parts;
	struct ib_uverbs_ex_cmd_hdr extension;
	struct client_buffer out;
	int ret = read_front(command->call, &in, &extension, sizeof(extension));

	if (ret < 0)
		return ret;
	out = (struct client_buffer){
		.address = extension.response,
		.len = response_len + extension.provider_out_words * sizeof(uint64_t),
	};
	if (request_len + extension.provider_in_words * sizeof(uint64_t) != in.len)
		return -EINVAL;
	if (request_len < kind->request_min)
		return -ENOSPC;
	if (extension.cmd_hdr_reserved || (out.address == 0) != (out.len == 0))
		return -EINVAL;
	if (out.address && response_len < kind->response_min)
		return -ENOSPC;
	parts->request = take_front(&in, request_len);
	parts->response = take_front(&out, response_len);
	parts->driver_in = in;
	parts->driver_out = out;
	return 0;
}

int64_t uverbs_write(struct device_file *file, struct call *call, uint64_t address, size_t len)
{
	struct command command = { .call = call,
				   .file = container_of(file, struct uverbs_file, file) };
	struct client_buffer in = { .address = address, .len = len };
	const struct command_kind *kind;
	struct ib_uverbs_cmd_hdr header;
	uint8_t copy[SHORT_WRITE_MAX];
	int ret;

	if (len <= sizeof(copy) && call_read_memory(call, address, copy, len) == 0)
		in.copy = copy;
	ret = read_front(call, &in, &header, sizeof(header));
	if (ret < 0)
		return ret;
	ret = find_kind(header.command, &kind);
	if (ret < 0)
		return ret;
	if (header.command & EXTENDED)
		ret = split_extended(&command, kind, &header, in);
	else
		ret = split_classic(&command, kind, &header, in);
	if (ret == 0)
		ret = run_command(command, kind);
	return ret < 0 ? ret : (int64_t)len;
}
