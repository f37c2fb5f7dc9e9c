/* Starting a context, and its questions about the device, its ports and their GIDs. */
#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/ib_user_ioctl_verbs.h>

#include "core/verbs/query.h"
#include "views/uverbs/command.h"

_Static_assert(sizeof(struct ibv_gid_entry) == sizeof(struct ib_uverbs_gid_entry), "is the same");

/* The driver's part of GET_CONTEXT. */
static int prepare_context(struct driver_data *data)
{
	const struct uverbs_file *file = data->file;

	if (!file->context.dev)
		return -EIO;
	if (file->context.memory)
		return -EINVAL;
	return file->provider->get_context ? file->provider->get_context(data) : 0;
}

/* A provider asks again in other forms after a failure. That is still one ibv_open_device(). */
static int start_context(struct call *call, struct uverbs_file *file)
{
	AUTO(address_space_release) struct address_space *memory = NULL;
	int ret = file->file.carrier_ops->hold_memory(&file->file, call, &memory);

	if (ret < 0)
		return ret;
	ret = file->start_error ?: verbs_start_context(call, &file->context, memory);
	if (ret != -EWAIT)
		file->start_error = ret;
	return ret;
}

/* Returns the descriptor that the client reads them from. */
static int open_async_events(struct call *call, struct uverbs_file *file)
{
	AUTO(event_pipe_release) struct event_pipe *pipe = NULL;
	int fd = file->file.carrier_ops->give_pipe(
		&file->file, call, sizeof(struct ib_uverbs_async_event_desc), &pipe);

	if (fd >= 0)
		verbs_set_async_events(&file->context, pipe);
	return fd;
}

int command_get_context(struct command *command)
{
	struct ib_uverbs_get_context_resp *response = command->response;
	int ret = prepare_context(&command->driver);

	if (ret == 0)
		ret = command_respond(command);
	if (ret == 0)
		ret = start_context(command->call, command->file);
	if (ret == 0)
		ret = open_async_events(command->call, command->file);
	if (ret < 0)
		return ret;
	response->async_fd = ret;
	response->num_comp_vectors = verbs_limits_of(command->context->dev)->num_comp_vectors;
	return 0;
}

static int optional_output(struct method_call *method, uint16_t id, const void *data, size_t size)
{
	return method_attr(method, id) ? method_output(method, id, data, size) : 0;
}

static int describe_context(struct method_call *method, const struct driver_data *data)
{
	uint32_t vectors = verbs_limits_of(method->file->context.dev)->num_comp_vectors;
	uint64_t support = IB_UVERBS_CORE_SUPPORT_OPTIONAL_MR_ACCESS;
	int ret = optional_output(method, UVERBS_ATTR_GET_CONTEXT_NUM_COMP_VECTORS, &vectors,
				  sizeof(vectors));

	if (ret == 0)
		ret = optional_output(method, UVERBS_ATTR_GET_CONTEXT_CORE_SUPPORT, &support,
				      sizeof(support));
	if (ret == 0)
		ret = optional_output(method, UVERBS_ATTR_UHW_OUT, data->out, data->out_len);
	return ret < 0 ? ret : method_write_back(method);
}

int method_get_context(struct method_call *method)
{
	const struct command_parts parts = {
		.driver_in = method_input_buffer(method, UVERBS_ATTR_UHW_IN),
		.driver_out = method_output_buffer(method, UVERBS_ATTR_UHW_OUT),
	};
	struct driver_data data = { .call = method->call, .file = method->file };
	struct driver_buffers buffers;
	int ret = driver_data_read(&data, &parts, &buffers);

	if (ret == 0)
		ret = prepare_context(&data);
	if (ret == 0)
		ret = describe_context(method, &data);
	return ret < 0 ? ret : start_context(method->call, method->file);
}

int method_alloc_async_events(struct method_call *method)
{
	int ret = uverbs_check_context(method->file);

	if (ret < 0)
		return ret;
	/* Only an imported context asks for a second descriptor. */
	if (method->file->context.async_events)
		return -EOPNOTSUPP;
	ret = open_async_events(method->call, method->file);
	if (ret < 0)
		return ret;
	method_attr(method, UVERBS_ATTR_ASYNC_EVENT_ALLOC_FD_HANDLE)->data = ret;
	return 0;
}

int command_query_device(struct command *command)
{
	struct ib_uverbs_ex_query_device_resp all = { 0 };
	int ret = verbs_query_device(command->call, command->context->dev, &all);

	memcpy(command->response, &all.base, sizeof(all.base));
	return ret;
}

int command_ex_query_device(struct command *command)
{
	const struct ib_uverbs_ex_query_device *request = command->request;
	struct ib_uverbs_ex_query_device_resp *response = command->response;
	int ret;

	if (request->comp_mask || request->reserved)
		return -EINVAL;
	ret = verbs_query_device(command->call, command->context->dev, response);
	if (ret == 0 && command->provider->query_device)
		ret = command->provider->query_device(&command->driver);
	response->response_length = command_response_length(command);
	return ret;
}

/* Returns 0, or why the file has no port @number. */
static int find_port(struct uverbs_file *file, uint64_t number, struct rdmasim_port **port)
{
	int ret = uverbs_check_context(file);

	if (ret < 0)
		return ret;
	*port = number <= UINT32_MAX ? device_port(file->context.dev, number) : NULL;
	return *port ? 0 : -EINVAL;
}

int command_query_port(struct command *command)
{
	const struct ib_uverbs_query_port *request = command->request;
	struct ib_uverbs_query_port_resp_ex all = { 0 };
	struct rdmasim_port *port;
	int ret = find_port(command->file, request->port_num, &port);

	if (ret == 0)
		ret = verbs_query_port(command->call, port, &all);
	memcpy(command->response, &all.legacy_resp, sizeof(all.legacy_resp));
	return ret;
}

int method_query_port(struct method_call *method)
{
	uint64_t number = method_attr(method, UVERBS_ATTR_QUERY_PORT_PORT_NUM)->data;
	struct ib_uverbs_query_port_resp_ex response = { 0 };
	struct rdmasim_port *port;
	int ret = find_port(method->file, number, &port);

	if (ret == 0)
		ret = verbs_query_port(method->call, port, &response);
	if (ret < 0)
		return ret;
	return method_output(method, UVERBS_ATTR_QUERY_PORT_RESP, &response, sizeof(response));
}

/* The queries of GIDs have no flags yet. Flags take 4 or 8 bytes. */
static bool has_bad_flags(struct method_call *method, uint16_t id)
{
	const struct ib_uverbs_attr *attr = method_attr(method, id);
	uint64_t flags = 0;

	if (!attr)
		return false;
	if (attr->len != sizeof(uint32_t) && attr->len != sizeof(uint64_t))
		return true;
	memcpy(&flags, &attr->data, attr->len);
	return flags != 0;
}

int method_query_gid_entry(struct method_call *method)
{
	uint64_t number = method_attr(method, UVERBS_ATTR_QUERY_GID_ENTRY_PORT)->data;
	uint64_t index = method_attr(method, UVERBS_ATTR_QUERY_GID_ENTRY_GID_INDEX)->data;
	struct ibv_gid_entry entry = { 0 };
	struct rdmasim_port *port;
	int ret;

	if (has_bad_flags(method, UVERBS_ATTR_QUERY_GID_ENTRY_FLAGS) || index > UINT32_MAX)
		return -EINVAL;
	ret = find_port(method->file, number, &port);
	if (ret == 0)
		ret = verbs_query_gid(method->call, port, index, &entry);
	if (ret < 0)
		return ret;
	return method_output(method, UVERBS_ATTR_QUERY_GID_ENTRY_RESP_ENTRY, &entry, sizeof(entry));
}

/* The entries that QUERY_GID_TABLE has found, in the size that the client gives them. */
struct gid_list {
	uint8_t *entries;
	uint64_t entry_size, count, room;
};

static int list_gids(struct call *call, struct rdmasim_port *port, struct gid_list *list)
{
	for (uint32_t index = 0; index < port->fixed.gid_table_size; index++) {
		struct ibv_gid_entry entry = { 0 };
		int ret = verbs_query_gid(call, port, index, &entry);

		if (ret == -ENODATA)
			continue;
		if (ret < 0)
			return ret;
		if (list->count == list->room)
			return -EINVAL;
		memcpy(list->entries + list->count++ * list->entry_size, &entry,
		       MIN(list->entry_size, sizeof(entry)));
	}
	return 0;
}

int method_query_gid_table(struct method_call *method)
{
	size_t len = method_attr(method, UVERBS_ATTR_QUERY_GID_TABLE_RESP_ENTRIES)->len;
	uint64_t entry_size = method_attr(method, UVERBS_ATTR_QUERY_GID_TABLE_ENTRY_SIZE)->data;
	struct rdmasim_device *dev = method->file->context.dev;
	int ret = uverbs_check_context(method->file);

	if (has_bad_flags(method, UVERBS_ATTR_QUERY_GID_TABLE_FLAGS) || !entry_size || !len ||
	    len % entry_size)
		return -EINVAL;
	if (ret < 0)
		return ret;

	AUTO(free) uint8_t *entries = calloc(1, len);
	if (!entries)
		return -ENOMEM;

	struct gid_list list = { .entries = entries,
				 .entry_size = entry_size,
				 .room = len / entry_size };
	for (uint32_t i = 0; ret == 0 && i < dev->port_count; i++)
		ret = list_gids(method->call, &dev->ports[i], &list);
	if (ret == 0)
		ret = method_output(method, UVERBS_ATTR_QUERY_GID_TABLE_RESP_ENTRIES, entries, len);
	if (ret < 0)
		return ret;
	return method_output(method, UVERBS_ATTR_QUERY_GID_TABLE_RESP_NUM_ENTRIES, &list.count,
			     sizeof(list.count));
}
