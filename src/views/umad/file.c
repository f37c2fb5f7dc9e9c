/*
 * Reading, writing and polling a umad device. Time-outs are worked out when someone looks.
 * Observable behaviour follows Linux 6.12, drivers/infiniband/core/user_mad.c.
 */
#include "views/umad/file.h"

#include <poll.h>

#include "base/bits.h"
#include "base/time.h"
#include "hardware/adapter.h"
#include "model/address.h"

#define RMPP_HEADER_SIZE 36

struct rdmasim_port *umad_port(const struct umad_file *umad)
{
	struct rdmasim_device *dev = host_device_by_index(umad->host, umad->device_index);

	return dev && !dev->moved ? device_port(dev, umad->port_number) : NULL;
}

static size_t header_size(const struct umad_file *umad)
{
	return umad->pkey_header ? sizeof(struct ib_user_mad_hdr) :
				   sizeof(struct ib_user_mad_hdr_old);
}

static ssize_t umad_read(struct tree_file *file, struct call *call, uint64_t offset, size_t size,
			 bool nonblocking, const void **data)
{
	struct umad_file *umad = container_of(file, struct umad_file, file);
	size_t header = header_size(umad), len;
	uint64_t next = umad_progress(umad);
	struct packet *packet;

	if (size < header)
		return -EINVAL;
	if (!umad_port(umad))
		return -EIO;
	if (!umad->received.len) {
		if (nonblocking || call->mode != CALL_MAY_WAIT)
			return -EAGAIN;
		call->retry_at = next;
		call->interruptible = true;
		return -EWAIT;
	}
	packet = &umad->received.items[0];
	len = header + packet->len;
	if (size < len)
		return -EINVAL;
	if (!packet->header.status)
		packet->header.length = len;
	memcpy(umad->buffer, &packet->header, header);
	memcpy(umad->buffer + header, packet->mad, packet->len);
	vec_remove(&umad->received, 0);
	*data = umad->buffer;
	return (ssize_t)len;
}

static int check_address(struct rdmasim_port *port, const struct ib_user_mad_hdr *header)
{
	struct rdmasim_gid gid;

	if (!header->grh_present)
		return protocol_is_roce(port->fixed.protocol) ? -EINVAL : 0;
	if (header->gid_index >= port->fixed.gid_table_size)
		return -EINVAL;
	if (port_query_gid(port, header->gid_index, &gid) < 0 || gid_is_empty(&gid))
		return -ENODATA;
	/* There are no routes, so a RoCE address resolves only if it gives the MAC away. */
	if (!protocol_is_roce(port->fixed.protocol) || header->gid[0] == 0xff)
		return 0;
	return !gid.roce_v2 && bits_get(header->gid, 0, 64) == GID_LINK_LOCAL ? 0 : -ENETUNREACH;
}

/* A datagram holds at least its class's header. Nothing here takes more than one segment. */
static int check_size(const struct agent *agent, const uint8_t *mad, size_t size)
{
	size_t header = rmpp_header_size(mad[MAD_CLASS]);

	return size < header || size > RDMASIM_MAD_SIZE || (agent->rmpp && !header) ? -EINVAL : 0;
}

static ssize_t umad_write(struct tree_file *file, struct call *call, const void *data, size_t size)
{
	struct umad_file *umad = container_of(file, struct umad_file, file);
	struct rdmasim_port *port = umad_port(umad);
	struct packet packet = { .len = RDMASIM_MAD_SIZE };
	size_t header = header_size(umad);
	int ret;

	if (size < header + RMPP_HEADER_SIZE)
		return -EINVAL;
	memcpy(&packet.header, data, header);
	if (packet.header.id >= AGENTS_MAX)
		return -EINVAL;
	if (!port || !umad->agents[packet.header.id].used)
		return -EIO;
	memcpy(packet.mad, (const uint8_t *)data + header, MIN(size - header, sizeof(packet.mad)));
	ret = check_address(port, &packet.header) ?:
		check_size(&umad->agents[packet.header.id], packet.mad, size - header);
	if (ret < 0)
		return ret;

	adapter_note_access(port->dev->adapter, "umad");
	umad_progress(umad);
	ret = umad_send(umad, &packet);
	host_changed(umad->host, CHANGE_VALUES); /* another file's reader may now have something */
	return ret < 0 ? ret : (ssize_t)size;
}

static void on_timer(struct call *call)
{
	struct umad_file *umad = container_of(call, struct umad_file, timer);

	if (real_time() >= call->retry_at)
		host_changed(umad->host, CHANGE_VALUES);
}

static unsigned int umad_poll(struct tree_file *file)
{
	struct umad_file *umad = container_of(file, struct umad_file, file);

	umad->timer.retry_at = umad_progress(umad);
	wait_park(&umad->host->world.waiting, &umad->timer, on_timer);
	if (!umad_port(umad))
		return POLLERR;
	return POLLOUT | POLLWRNORM | (umad->received.len ? POLLIN | POLLRDNORM : 0);
}

static void umad_close(struct tree_file *file)
{
	struct umad_file *umad = container_of(file, struct umad_file, file);
	struct umad_file **link = &umad->host->umad_files;

	while (*link != umad)
		link = &(*link)->next;
	*link = umad->next;
	wait_cancel(&umad->timer);
	vec_free(&umad->sends);
	vec_free(&umad->received);
	free(umad);
}

int umad_open(struct rdmasim_port *port, struct tree_file **file)
{
	static const struct tree_file_ops ops = {
		.stream = true,
		.read = umad_read,
		.write = umad_write,
		.close = umad_close,
		.ioctl = umad_ioctl,
		.poll = umad_poll,
	};
	struct umad_file *umad = calloc(1, sizeof(*umad));

	if (!umad)
		return -ENOMEM;
	umad->file.ops = &ops;
	umad->host = port->dev->host;
	umad->device_index = port->dev->index;
	umad->port_number = port->number;
	umad->next = umad->host->umad_files;
	umad->host->umad_files = umad;
	*file = &umad->file;
	return 0;
}
