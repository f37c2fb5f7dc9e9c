/*
 * Opening, reading, writing and polling a umad device.
 * Observable behaviour follows Linux 6.12, drivers/infiniband/core/user_mad.c.
 */
#include "views/umad/file.h"

#include <poll.h>

#include "core/operations.h"
#include "model/address.h"
#include "model/gate.h"

#define RMPP_HEADER_SIZE 36 /* the least that a write must hold of a datagram */
#define MULTICAST_GID_START 0xff

struct rdmasim_port *umad_port(const struct umad_file *umad)
{
	struct rdmasim_device *dev = host_device_by_serial(umad->view->host, umad->device_serial);

	if (!dev || dev->moves != umad->device_moves)
		return NULL;
	return device_port(dev, umad->port_number);
}

void umad_queue(struct umad_file *umad, const struct packet *packet)
{
	struct received *received = NULL;

	if (umad->received_count < QUEUED_MAX)
		received = malloc(sizeof(*received));
	if (received) {
		received->packet = *packet;
		list_append(&umad->received, received, in_order);
		umad->received_count++;
	}
	wait_wake(&umad->view->host->world.waiting);
}

static void drop_first_received(struct umad_file *umad)
{
	struct received *first = umad->received.first;

	list_remove(&umad->received, first, in_order);
	umad->received_count--;
	free(first);
}

static size_t header_size(const struct umad_file *umad)
{
	if (umad->pkey_header)
		return sizeof(struct ib_user_mad_hdr);
	return sizeof(struct ib_user_mad_hdr_old);
}

static int wait_for_datagram(struct call *call, bool nonblocking)
{
	if (nonblocking || call->mode != CALL_MAY_WAIT)
		return -EAGAIN;
	call->retry_at = NEVER;
	call->interruptible = true;
	return -EWAIT;
}

static ssize_t umad_read(struct tree_file *file, struct call *call, uint64_t offset, size_t size,
			 bool nonblocking, const void **data)
{
	struct umad_file *umad = container_of(file, struct umad_file, file);
	size_t header = header_size(umad);
	struct packet *packet;
	size_t len;

	if (size < header)
		return -EINVAL;
	if (!umad_port(umad))
		return -EIO;
	umad_expire_sends(umad);
	if (!umad->received_count)
		return wait_for_datagram(call, nonblocking);
	packet = &umad->received.first->packet;
	len = header + packet->len;
	if (size < len)
		return -EINVAL;
	/* A send that has timed out comes back with the length that its sender gave it. */
	if (!packet->header.status)
		packet->header.length = len;
	memcpy(umad->buffer, &packet->header, header);
	memcpy(umad->buffer + header, packet->mad, packet->len);
	drop_first_received(umad);
	*data = umad->buffer;
	return (ssize_t)len;
}

static int check_address(struct call *call, struct rdmasim_port *port,
			 const struct ib_user_mad_hdr *header)
{
	bool roce = protocol_is_roce(port->fixed.protocol);
	struct rdmasim_gid source;

	if (!header->grh_present)
		return roce ? -EINVAL : 0;
	if (header->gid_index >= port->fixed.gid_table_size)
		return -EINVAL;
	if (driver_query_gid(call, port, header->gid_index, &source) < 0 || gid_is_empty(&source))
		return -ENODATA;
	if (!roce || header->gid[0] == MULTICAST_GID_START)
		return 0;
	/* With no IP routes, only a link-local RoCE v1 address resolves: it holds the MAC. */
	if (source.roce_v2 || bits_get(header->gid, 0, 64) != GID_LINK_LOCAL)
		return -ENETUNREACH;
	return 0;
}

/* A datagram holds at least the headers of its class, and at most one segment. */
static bool size_is_valid(const struct agent *agent, const uint8_t *mad, size_t size)
{
	size_t headers = umad_rmpp_header_size(mad[MAD_CLASS]);

	if (agent->rmpp_version && !headers)
		return false;
	return size >= headers && size <= RDMASIM_MAD_SIZE;
}

static ssize_t umad_write(struct tree_file *file, struct call *call, uint64_t offset,
			  const void *data, size_t size)
{
	struct umad_file *umad = container_of(file, struct umad_file, file);
	struct fault_point point = { .kind = ACCESS_QUERY, .name = "umad" };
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
	ret = check_address(call, port, &packet.header);
	if (ret < 0)
		return ret;
	if (!size_is_valid(&umad->agents[packet.header.id], packet.mad, size - header))
		return -EINVAL;

	point.adapter = port->dev->adapter;
	ret = gate(call, point);
	if (ret == 0)
		ret = umad_send(umad, call, &packet);
	if (ret < 0)
		return ret;
	return (ssize_t)size;
}

static unsigned int umad_poll(struct tree_file *file)
{
	struct umad_file *umad = container_of(file, struct umad_file, file);
	unsigned int events = POLLOUT | POLLWRNORM;

	if (!umad_port(umad))
		return POLLERR;
	/* libibmad polls for just as long as its send's time-out, and must find it timed out. */
	umad_expire_sends(umad);
	if (umad->received_count)
		events |= POLLIN | POLLRDNORM;
	return events;
}

static void umad_close(struct tree_file *file)
{
	struct umad_file *umad = container_of(file, struct umad_file, file);

	umad_drop_sends(umad, NULL);
	while (umad->received_count)
		drop_first_received(umad);
	vec_remove_value(&umad->view->files, umad);
	free(umad);
}

static int umad_open(struct chardev_driver *driver, struct rdmasim_device *dev,
		     struct rdmasim_port *port, struct tree_file **file)
{
	static const struct tree_file_ops ops = {
		.stream = true,
		.read = umad_read,
		.write = umad_write,
		.close = umad_close,
		.ioctl = umad_ioctl,
		.poll = umad_poll,
	};
	struct umad *view = container_of(driver, struct umad, driver);
	struct umad_file *umad = calloc(1, sizeof(*umad));

	if (!umad || vec_push(&view->files, umad) < 0) {
		free(umad);
		return -ENOMEM;
	}
	umad->file.ops = &ops;
	umad->view = view;
	umad->first_deadline = NEVER;
	umad->device_serial = dev->serial;
	umad->device_moves = dev->moves;
	umad->port_number = port->number;
	*file = &umad->file;
	return 0;
}

static size_t count_open(const struct chardev_driver *driver)
{
	return container_of(driver, struct umad, driver)->files.len;
}

void umad_init(struct umad *view, struct rdmasim_host *host)
{
	*view = (struct umad){ .driver = { .open = umad_open, .count_open = count_open },
			       .host = host };
	host->chardev_drivers[CHARDEV_UMAD] = &view->driver;
}

void umad_release(struct umad *view)
{
	view->host->chardev_drivers[CHARDEV_UMAD] = NULL;
	vec_free(&view->files);
}
