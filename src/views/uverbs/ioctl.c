/*
 * RDMA_VERBS_IOCTL: its envelope, the checks of its attributes, and the table of the methods that
 * every driver has. libibverbs repeats any other method as a classic command, if it has such a
 * form, once it gets EPROTONOSUPPORT.
 */
#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/ib_user_ioctl_verbs.h>

#include "views/uverbs/command.h"

#define ENVELOPE_MAX 4096
#define ATTRS_MAX \
	((ENVELOPE_MAX - sizeof(struct ib_uverbs_ioctl_hdr)) / sizeof(struct ib_uverbs_attr))
#define RULES_MAX 5
#define ANY UINT16_MAX

/* A method's call, with what it takes to copy the attributes back. */
struct envelope {
	struct method_call method;
	uint64_t attrs_address;
	struct ib_uverbs_attr ours[ATTRS_MAX], theirs[ATTRS_MAX];
};

enum attr_need { UNKNOWN, OPTIONAL, REQUIRED };

/* What a method accepts as one attribute. A handle or a descriptor has no length. */
struct attr_rule {
	uint16_t id;
	enum attr_need need;
	uint16_t min_len, max_len;
};

struct core_method {
	struct method method;
	struct attr_rule rules[RULES_MAX];
};

static const struct core_method core_methods[] = {
	{ { UVERBS_OBJECT_DEVICE, UVERBS_METHOD_INVOKE_WRITE, method_invoke_write },
	  { { UVERBS_ATTR_WRITE_CMD, REQUIRED, 8, 8 },
	    { UVERBS_ATTR_CORE_IN, OPTIONAL, 4, ANY },
	    { UVERBS_ATTR_CORE_OUT, OPTIONAL, 0, ANY },
	    { UVERBS_ATTR_UHW_IN, OPTIONAL, 0, ANY },
	    { UVERBS_ATTR_UHW_OUT, OPTIONAL, 0, ANY } } },
	{ { UVERBS_OBJECT_DEVICE, UVERBS_METHOD_GET_CONTEXT, method_get_context },
	  { { UVERBS_ATTR_GET_CONTEXT_NUM_COMP_VECTORS, OPTIONAL, 4, 4 },
	    { UVERBS_ATTR_GET_CONTEXT_CORE_SUPPORT, OPTIONAL, 8, 8 },
	    { UVERBS_ATTR_UHW_IN, OPTIONAL, 0, ANY },
	    { UVERBS_ATTR_UHW_OUT, OPTIONAL, 0, ANY } } },
	{ { UVERBS_OBJECT_DEVICE, UVERBS_METHOD_QUERY_PORT, method_query_port },
	  { { UVERBS_ATTR_QUERY_PORT_PORT_NUM, REQUIRED, 8, 8 },
	    { UVERBS_ATTR_QUERY_PORT_RESP, REQUIRED, 44, ANY } } },
	{ { UVERBS_OBJECT_DEVICE, UVERBS_METHOD_QUERY_GID_ENTRY, method_query_gid_entry },
	  { { UVERBS_ATTR_QUERY_GID_ENTRY_PORT, REQUIRED, 8, 8 },
	    { UVERBS_ATTR_QUERY_GID_ENTRY_GID_INDEX, REQUIRED, 8, 8 },
	    { UVERBS_ATTR_QUERY_GID_ENTRY_FLAGS, REQUIRED, 4, 8 },
	    { UVERBS_ATTR_QUERY_GID_ENTRY_RESP_ENTRY, REQUIRED, 32, ANY } } },
	{ { UVERBS_OBJECT_DEVICE, UVERBS_METHOD_QUERY_GID_TABLE, method_query_gid_table },
	  { { UVERBS_ATTR_QUERY_GID_TABLE_ENTRY_SIZE, REQUIRED, 8, 8 },
	    { UVERBS_ATTR_QUERY_GID_TABLE_FLAGS, OPTIONAL, 4, 8 },
	    { UVERBS_ATTR_QUERY_GID_TABLE_RESP_ENTRIES, REQUIRED, 0, ANY },
	    { UVERBS_ATTR_QUERY_GID_TABLE_RESP_NUM_ENTRIES, REQUIRED, 8, 8 } } },
	{ { UVERBS_OBJECT_ASYNC_EVENT, UVERBS_METHOD_ASYNC_EVENT_ALLOC, method_alloc_async_events },
	  { { UVERBS_ATTR_ASYNC_EVENT_ALLOC_FD_HANDLE, REQUIRED, 0, 0 } } },
	{ { UVERBS_OBJECT_MR, UVERBS_METHOD_QUERY_MR, method_query_mr },
	  { { UVERBS_ATTR_QUERY_MR_HANDLE, REQUIRED, 0, 0 },
	    { UVERBS_ATTR_QUERY_MR_RESP_LKEY, REQUIRED, 4, 4 },
	    { UVERBS_ATTR_QUERY_MR_RESP_RKEY, REQUIRED, 4, 4 },
	    { UVERBS_ATTR_QUERY_MR_RESP_LENGTH, REQUIRED, 8, 8 },
	    { UVERBS_ATTR_QUERY_MR_RESP_IOVA, OPTIONAL, 8, 8 } } },
};

/* These have no classic form. Linux gives -EOPNOTSUPP where the driver lacks them, and so do we. */
static const struct method lacking_methods[] = {
	{ UVERBS_OBJECT_DEVICE, UVERBS_METHOD_QUERY_CONTEXT },
	{ UVERBS_OBJECT_MR, UVERBS_METHOD_ADVISE_MR },
	{ UVERBS_OBJECT_MR, UVERBS_METHOD_REG_DMABUF_MR },
};

struct ib_uverbs_attr *method_attr(struct method_call *method, uint16_t id)
{
	for (size_t i = 0; i < method->attr_count; i++)
		if (method->attrs[i].attr_id == id)
			return &method->attrs[i];
	return NULL;
}

struct client_buffer method_output_buffer(struct method_call *method, uint16_t id)
{
	const struct ib_uverbs_attr *attr = method_attr(method, id);

	if (!attr)
		return (struct client_buffer){ 0 };
	return (struct client_buffer){ .address = attr->data, .len = attr->len };
}

struct client_buffer method_input_buffer(struct method_call *method, uint16_t id)
{
	const struct ib_uverbs_attr *attr = method_attr(method, id);

	/* A short input lies in the attribute itself. */
	if (attr && attr->len <= sizeof(attr->data))
		return (struct client_buffer){ .len = attr->len, .copy = &attr->data };
	return method_output_buffer(method, id);
}

int method_input(struct method_call *method, uint16_t id, void *data, size_t size)
{
	struct client_buffer buffer = method_input_buffer(method, id);

	if (!method_attr(method, id))
		return -ENOENT;
	return client_buffer_read(method->call, &buffer, data, size);
}

void method_mark_output(struct method_call *method, uint16_t id)
{
	struct ib_uverbs_attr *attr = method_attr(method, id);

	if (attr)
		attr->flags |= UVERBS_ATTR_F_VALID_OUTPUT;
}

int method_output(struct method_call *method, uint16_t id, const void *data, size_t size)
{
	struct client_buffer buffer = method_output_buffer(method, id);

	if (!method_attr(method, id))
		return -ENOENT;
	method_mark_output(method, id);
	return client_buffer_write(method->call, &buffer, data, size);
}

int method_write_back(struct method_call *method)
{
	struct envelope *envelope = container_of(method, struct envelope, method);
	size_t len = method->attr_count * sizeof(struct ib_uverbs_attr);

	if (memcmp(envelope->theirs, envelope->ours, len) == 0)
		return 0;
	memcpy(envelope->theirs, envelope->ours, len);
	return call_write_memory(method->call, envelope->attrs_address, envelope->ours, len);
}

static const struct attr_rule *find_rule(const struct core_method *core, uint16_t id)
{
	for (size_t i = 0; i < RULES_MAX; i++)
		if (core->rules[i].need != UNKNOWN && core->rules[i].id == id)
			return &core->rules[i];
	return NULL;
}

static int check_attrs(const struct core_method *core, struct method_call *method)
{
	for (size_t i = 0; i < method->attr_count; i++) {
		const struct ib_uverbs_attr *attr = &method->attrs[i];
		const struct attr_rule *rule = find_rule(core, attr->attr_id);

		if (!rule && (attr->flags & UVERBS_ATTR_F_MANDATORY))
			return -EPROTONOSUPPORT;
		if (!rule)
			continue;
		if (method_attr(method, attr->attr_id) != attr)
			return -EINVAL;
		if (attr->len < rule->min_len || attr->len > rule->max_len ||
		    attr->attr_data.reserved)
			return -EINVAL;
	}
	for (size_t i = 0; i < RULES_MAX; i++)
		if (core->rules[i].need == REQUIRED && !method_attr(method, core->rules[i].id))
			return -EINVAL;
	return 0;
}

static bool is_method(const struct method *method, const struct ib_uverbs_ioctl_hdr *header)
{
	return method->object == header->object_id && method->id == header->method_id;
}

static const struct core_method *find_core_method(const struct ib_uverbs_ioctl_hdr *header)
{
	for (size_t i = 0; i < ARRAY_SIZE(core_methods); i++)
		if (is_method(&core_methods[i].method, header))
			return &core_methods[i];
	return NULL;
}

static const struct method *find_driver_method(const struct provider *provider,
					       const struct ib_uverbs_ioctl_hdr *header)
{
	for (const struct method *method = provider->methods; method && method->run; method++)
		if (is_method(method, header))
			return method;
	return NULL;
}

static int refuse_method(const struct ib_uverbs_ioctl_hdr *header)
{
	for (size_t i = 0; i < ARRAY_SIZE(lacking_methods); i++)
		if (is_method(&lacking_methods[i], header))
			return -EOPNOTSUPP;
	return -EPROTONOSUPPORT;
}

static int read_attrs(struct envelope *envelope)
{
	size_t len = envelope->method.attr_count * sizeof(struct ib_uverbs_attr);
	int ret;

	if (!len)
		return 0;
	ret = call_read_memory(envelope->method.call, envelope->attrs_address, envelope->ours, len);
	if (ret == 0)
		memcpy(envelope->theirs, envelope->ours, len);
	return ret;
}

static int run_method(struct envelope *envelope, const struct ib_uverbs_ioctl_hdr *header)
{
	struct method_call *call = &envelope->method;
	const struct core_method *core = find_core_method(header);
	const struct method *method;
	int ret;

	method = core ? &core->method : find_driver_method(call->file->provider, header);
	if (!method)
		return refuse_method(header);
	ret = read_attrs(envelope);
	if (ret == 0)
		ret = core ? check_attrs(core, call) : uverbs_check_context(call->file);
	if (ret == 0)
		ret = method->run(call);
	return ret < 0 ? ret : method_write_back(call);
}

int64_t uverbs_ioctl(struct device_file *device_file, struct call *call, uint32_t command,
		     uint64_t address)
{
	struct uverbs_file *file = container_of(device_file, struct uverbs_file, file);
	struct ib_uverbs_ioctl_hdr header;
	struct envelope envelope;
	int ret;

	if (command != RDMA_VERBS_IOCTL)
		return -ENOTTY;
	ret = call_read_memory(call, address, &header, sizeof(header));
	if (ret < 0)
		return ret;
	if (header.num_attrs > ATTRS_MAX ||
	    header.length != sizeof(header) + header.num_attrs * sizeof(struct ib_uverbs_attr))
		return -EINVAL;
	if (header.reserved1 || header.reserved2)
		return -EPROTONOSUPPORT;
	/* A capture of sysfs alone has no number for its driver. libibverbs then goes by PCI ids.
	 */
	if (file->driver_id != RDMA_DRIVER_UNKNOWN && header.driver_id != file->driver_id)
		return -EINVAL;
	envelope.attrs_address = address + sizeof(header);
	envelope.method = (struct method_call){
		.call = call, .file = file, .attrs = envelope.ours, .attr_count = header.num_attrs
	};
	return run_method(&envelope, &header);
}
