/* An open uverbsN: its life, its handles, its shared pages, and copies to and from its client. */
#include <stdio.h>

#include "core/chardev.h"
#include "views/uverbs/command.h"
#include "views/uverbs/uverbs.h"

#define FIRST_OFFSET (UINT64_C(16) << 20) /* providers work out the offsets below by themselves */
#define CHUNK_SIZE 4096

static const uint8_t zeros[CHUNK_SIZE];

static int check_zeros(struct call *call, const struct client_buffer *buffer, size_t from)
{
	uint8_t chunk[CHUNK_SIZE];

	for (size_t at = from; at < buffer->len; at += CHUNK_SIZE) {
		size_t len = MIN(buffer->len - at, CHUNK_SIZE);

		if (buffer->copy)
			memcpy(chunk, (const uint8_t *)buffer->copy + at, len);
		else if (call_read_memory(call, buffer->address + at, chunk, len) < 0)
			return -EOPNOTSUPP;
		if (memcmp(chunk, zeros, len) != 0)
			return -EOPNOTSUPP;
	}
	return 0;
}

int client_buffer_read(struct call *call, const struct client_buffer *buffer, void *data,
		       size_t size)
{
	size_t len = MIN(buffer->len, size);
	int ret = 0;

	memset(data, 0, size);
	if (buffer->copy)
		memcpy(data, buffer->copy, len);
	else if (len)
		ret = call_read_memory(call, buffer->address, data, len);
	return ret < 0 ? ret : check_zeros(call, buffer, size);
}

int client_buffer_write(struct call *call, const struct client_buffer *buffer, const void *data,
			size_t size)
{
	size_t len = MIN(buffer->len, size);
	int ret = len ? call_write_memory(call, buffer->address, data, len) : 0;

	for (size_t at = len; ret == 0 && at < buffer->len; at += CHUNK_SIZE)
		ret = call_write_memory(call, buffer->address + at, zeros,
					MIN(buffer->len - at, CHUNK_SIZE));
	return ret;
}

int driver_data_read(struct driver_data *data, const struct command_parts *parts,
		     struct driver_buffers *buffers)
{
	data->in = buffers->in;
	data->out = memset(buffers->out, 0, sizeof(buffers->out));
	data->in_len = MIN(parts->driver_in.len, DRIVER_DATA_MAX);
	data->out_len = MIN(parts->driver_out.len, DRIVER_DATA_MAX);
	return client_buffer_read(data->call, &parts->driver_in, buffers->in, sizeof(buffers->in));
}

int uverbs_check_context(const struct uverbs_file *file)
{
	if (!file->context.dev)
		return -EIO;
	return file->context.memory ? 0 : -EINVAL;
}

void *uverbs_find(const struct uverbs_file *file, enum verbs_kind kind, uint32_t handle, int *error)
{
	void *object = verbs_find(&file->context, kind, handle);

	if (object)
		return object;
	*error = -ENOENT;
	for (enum verbs_kind other = 0; other < VERBS_KINDS; other++)
		if (verbs_find(&file->context, other, handle))
			*error = -EINVAL;
	return NULL;
}

int uverbs_destroy(struct uverbs_file *file, enum verbs_kind kind, uint32_t handle,
		   struct verbs_events_read *read)
{
	struct verbs_object *object;
	int ret = 0;

	if (!file->context.dev)
		return verbs_destroy_remnant(&file->context, kind, handle, read);
	object = uverbs_find(file, kind, handle, &ret);
	return object ? verbs_destroy(object, read) : ret;
}

static size_t whole_pages(size_t len)
{
	return roundup(len, (size_t)sysconf(_SC_PAGESIZE));
}

uint64_t uverbs_new_offset(struct uverbs_file *file, size_t len)
{
	uint64_t offset = file->next_offset;

	file->next_offset = add_saturating(offset, whole_pages(len));
	return offset;
}

int uverbs_share(struct uverbs_file *file, size_t len, struct shared_pages *pages)
{
	struct shared_pages made = { .offset = file->next_offset, .len = whole_pages(len) };

	if (add_saturating(made.offset, made.len) > DEVICE_MEMORY_SIZE)
		return -ENOMEM;
	made.data = file->file.carrier_ops->map(&file->file, made.offset, made.len);
	if (!made.data)
		return -ENOMEM;
	file->next_offset += made.len;
	*pages = made;
	return 0;
}

/* A program whose device has gone still polls its CQs, and finds what they held. */
void uverbs_unshare(struct uverbs_file *file, struct shared_pages *pages)
{
	if (pages->data)
		file->file.carrier_ops->unmap(&file->file, pages->offset, pages->data, pages->len,
					      !file->context.has_lost_device);
	*pages = (struct shared_pages){ 0 };
}

static void file_free(struct uverbs_file *file)
{
	free(file->state);
	free(file);
}
DEFINE_AUTO(file_free, struct uverbs_file)

static void uverbs_close(struct device_file *device_file)
{
	struct uverbs_file *file = container_of(device_file, struct uverbs_file, file);

	verbs_close_context(&file->context);
	if (file->provider->close)
		file->provider->close(file);
	file_free(file);
}

/* The device whose node is called exactly @name, or NULL. */
static struct rdmasim_device *device_of_node(const struct rdmasim_host *host, const char *name)
{
	const char *digits = after_prefix(name, "uverbs");
	char spelling[sizeof("18446744073709551615")];
	unsigned long number;

	if (!digits)
		return NULL;
	number = strtoul(digits, NULL, 10);
	snprintf(spelling, sizeof(spelling), "%lu", number);
	if (!same(spelling, digits) || number >= host->uverbs.len)
		return NULL;
	return host->uverbs.items[number];
}

static int uverbs_open(struct device_opener *opener, struct call *call, const char *name,
		       struct device_file **opened)
{
	static const struct device_file_ops ops = {
		.kind = DEVICE_MAPPED,
		.ioctl = uverbs_ioctl,
		.write = uverbs_write,
		.close = uverbs_close,
	};
	struct uverbs_view *view = container_of(opener, struct uverbs_view, opener);
	struct rdmasim_device *dev = device_of_node(view->host, name);

	if (!dev)
		return -ENOENT;
	if (!device_visible(dev, call))
		return -EPERM;

	AUTO(file_free) struct uverbs_file *file = calloc(1, sizeof(*file));
	if (!file)
		return -ENOMEM;
	file->file.ops = &ops;
	file->file.number = chardev_number(CHARDEV_UVERBS, dev->uverbs);
	file->provider = provider_for(dev);
	file->context.rings = &file->provider->rings;
	file->driver_id = dev->attr.driver_id;
	file->next_offset = FIRST_OFFSET;
	if (file->provider->state_size) {
		file->state = calloc(1, file->provider->state_size);
		if (!file->state)
			return -ENOMEM;
	}

	int ret = verbs_open_context(dev, &file->context);
	if (ret < 0)
		return ret;
	*opened = &TAKE(file)->file;
	return 0;
}

void uverbs_view_init(struct uverbs_view *view, struct rdmasim_host *host)
{
	*view = (struct uverbs_view){ .opener.open = uverbs_open, .host = host };
}
