/*
 * Trapped receives on sockets of shared families. A receive is let through if the first datagram in
 * the queue is the kernel's own, and is carried out here if that is an anchor. A receive on an
 * empty queue waits here, since in the kernel it would take the next placeholder for a datagram.
 * Observable behaviour follows Linux 6.12, net/netlink/af_netlink.c.
 */
#include <limits.h>
#include <sys/time.h>

#include "transport/sockets/shared_socket.h"

#define CONTROL_ROOM 256 /* more than all the control messages that netlink has */
/* The name and its length, the control messages and their length, and the flags. */
#define OTHER_SPANS_MAX 5
#define PARTS_MAX (IOV_MAX - OTHER_SPANS_MAX)

/* Where a receive stores what it gets, in the caller's memory. */
struct incoming {
	uint64_t flags;
	uint64_t header; /* a struct msghdr, from which the rest is read, or 0 */
	uint64_t vector; /* an array of struct iovec, or 0 if the room is @buffer */
	size_t vector_len;
	uint64_t buffer;
	size_t buffer_len;
	uint64_t name, name_len_at; /* @name may be 0 */
	socklen_t name_len;
	uint64_t control;
	size_t control_len;
};

/* What is written to the caller's memory, in one go. */
struct delivery {
	struct client_span *spans; /* with room for IOV_MAX, which would be slow to clear */
	size_t count;
	size_t room; /* that the caller offers for the datagram */
	struct sockaddr_nl sender;
	socklen_t sender_len;
	_Alignas(struct cmsghdr) char control[CONTROL_ROOM];
	size_t control_len;
	int flags;
};

static void add_span(struct delivery *delivery, uint64_t address, const void *data, size_t len)
{
	if (len > 0)
		delivery->spans[delivery->count++] = (struct client_span){ .address = address,
									   .data = (void *)data,
									   .len = len };
}

/* Reads the members of @in that are not arguments of the system call. */
static int complete(struct call *call, struct incoming *in)
{
	struct msghdr header;
	int ret;

	if (!in->header && !in->name)
		return 0;
	if (!in->header)
		return call_read_memory(call, in->name_len_at, &in->name_len, sizeof(in->name_len));
	ret = call_read_memory(call, in->header, &header, sizeof(header));
	if (ret < 0)
		return ret;
	in->vector = (uintptr_t)header.msg_iov;
	in->vector_len = header.msg_iovlen;
	in->name = (uintptr_t)header.msg_name;
	in->name_len = header.msg_namelen;
	in->name_len_at = in->header + offsetof(struct msghdr, msg_namelen);
	in->control = (uintptr_t)header.msg_control;
	in->control_len = header.msg_controllen;
	return 0;
}

static void add_part(struct delivery *delivery, uint64_t address, size_t size, const char *datagram,
		     size_t len)
{
	if (delivery->room < len)
		add_span(delivery, address, datagram + delivery->room,
			 MIN(size, len - delivery->room));
	delivery->room += MIN(size, INT_MAX);
}

static int add_datagram(struct delivery *delivery, struct call *call, const struct incoming *in,
			const char *datagram, size_t len)
{
	const size_t count = MIN(in->vector_len, PARTS_MAX);
	struct iovec parts[PARTS_MAX];
	int ret;

	if (!in->vector) {
		add_part(delivery, in->buffer, in->buffer_len, datagram, len);
		return 0;
	}
	ret = call_read_memory(call, in->vector, parts, count * sizeof(*parts));
	if (ret < 0)
		return ret;
	for (size_t i = 0; i < count; i++)
		add_part(delivery, (uintptr_t)parts[i].iov_base, parts[i].iov_len, datagram, len);
	return 0;
}

static void add_sender(struct delivery *delivery, const struct incoming *in, uint32_t group)
{
	delivery->sender = (struct sockaddr_nl){
		.nl_family = AF_NETLINK,
		.nl_groups = group ? BIT(group - 1) : 0,
	};
	delivery->sender_len = sizeof(delivery->sender);
	add_span(delivery, in->name, &delivery->sender, MIN(in->name_len, delivery->sender_len));
	add_span(delivery, in->name_len_at, &delivery->sender_len, sizeof(delivery->sender_len));
}

/* The control messages are those of the anchor, but for the group. */
static void get_control(struct delivery *delivery, const struct shared_socket *socket, size_t room)
{
	struct msghdr header = {
		.msg_control = delivery->control,
		.msg_controllen = MIN(room, sizeof(delivery->control)),
	};

	if (recvmsg(socket->fd, &header, MSG_PEEK | MSG_DONTWAIT) < 0)
		return;
	delivery->control_len = header.msg_controllen;
	delivery->flags |= header.msg_flags & MSG_CTRUNC;
	for (size_t offset = 0; offset + CMSG_LEN(sizeof(uint32_t)) <= delivery->control_len;) {
		struct cmsghdr *message = (void *)(delivery->control + offset);

		if (message->cmsg_level == SOL_NETLINK && message->cmsg_type == NETLINK_PKTINFO)
			memcpy(CMSG_DATA(message), &socket->current.group, sizeof(uint32_t));
		offset += CMSG_ALIGN(message->cmsg_len);
	}
}

/* The kernel's msg_controllen is a size_t, whatever libc makes of it. */
static void add_header(struct delivery *delivery, const struct shared_socket *socket,
		       const struct incoming *in)
{
	if (in->control)
		get_control(delivery, socket, in->control_len);
	add_span(delivery, in->control, delivery->control, delivery->control_len);
	add_span(delivery, in->header + offsetof(struct msghdr, msg_controllen),
		 &delivery->control_len, sizeof(delivery->control_len));
	add_span(delivery, in->header + offsetof(struct msghdr, msg_flags), &delivery->flags,
		 sizeof(delivery->flags));
}

static int64_t write_datagram(struct shared_socket *socket, struct call *call, struct incoming *in)
{
	struct client_span spans[IOV_MAX];
	struct delivery delivery = { .spans = spans };
	uint32_t len;
	const char *datagram = shared_next_datagram(socket, &len);
	int ret = complete(call, in);

	if (ret == 0)
		ret = add_datagram(&delivery, call, in, datagram, len);
	if (ret < 0)
		return ret;
	socket->longest_receive = MAX(socket->longest_receive, delivery.room);
	if (delivery.room < len)
		delivery.flags = MSG_TRUNC;
	if (in->name)
		add_sender(&delivery, in, socket->current.group);
	if (in->header)
		add_header(&delivery, socket, in);
	ret = call->client->write_memory(call, delivery.spans, delivery.count);
	if (ret < 0)
		return ret;
	return in->flags & MSG_TRUNC ? len : (int64_t)MIN(len, delivery.room);
}

static void wake_receivers(struct watch *watch, short events)
{
	const struct shared_socket *socket = container_of(watch, struct shared_socket, readable);

	loop_remove(socket->shared->options->loop, watch);
	watch->fd = -1;
	wait_wake(socket->shared->options->queue);
}

/* Returns the real time at which a receive that began at @start gives up, or NEVER. */
static uint64_t find_deadline(const struct shared_socket *socket, uint64_t start)
{
	struct timeval limit = { 0 };

	getsockopt(socket->fd, SOL_SOCKET, SO_RCVTIMEO, &limit, &(socklen_t){ sizeof(limit) });
	if ((limit.tv_sec == 0 && limit.tv_usec == 0) || limit.tv_sec > INT_MAX)
		return NEVER;
	return start + limit.tv_sec * NS_PER_S + limit.tv_usec * NS_PER_US;
}

static int64_t wait_for_datagram(struct shared_socket *socket, struct call *call, uint64_t flags)
{
	if ((flags & MSG_DONTWAIT) || (fcntl(socket->fd, F_GETFL) & O_NONBLOCK))
		return -EAGAIN;
	if (call->attempts.first_wait == 0)
		call->attempts.first_wait = real_time();
	call->retry_at = find_deadline(socket, call->attempts.first_wait);
	if (real_time() >= call->retry_at)
		return -EAGAIN;
	if (socket->readable.fd < 0 &&
	    loop_add(socket->shared->options->loop, &socket->readable) < 0)
		return -ENOMEM;
	socket->readable =
		(struct watch){ .fd = socket->fd, .events = POLLIN, .ready = wake_receivers };
	trap_wait_for_kernel(call);
	return -EWAIT;
}

static int64_t receive(struct trap_service *service, struct call *call, struct incoming *in)
{
	struct shared_socket *socket = shared_socket_of(service, call);
	int64_t result;

	if (in->flags & MSG_OOB)
		return TRAP_LET_THROUGH;
	result = shared_look_at_queue(socket, call);
	if (result == -EAGAIN)
		return wait_for_datagram(socket, call, in->flags);
	if (result <= 0)
		return result == 0 ? TRAP_LET_THROUGH : result;
	result = write_datagram(socket, call, in);
	/* As in the kernel, a datagram is gone even if it could not be stored. */
	if (!(in->flags & MSG_PEEK))
		shared_take_datagram(socket);
	return result;
}

int64_t shared_on_read(struct trap_service *service, struct call *call, const uint64_t *args)
{
	struct incoming in = { .buffer = args[1], .buffer_len = args[2] };

	return in.buffer_len == 0 ? TRAP_LET_THROUGH : receive(service, call, &in);
}

int64_t shared_on_readv(struct trap_service *service, struct call *call, const uint64_t *args)
{
	struct incoming in = { .vector = args[1], .vector_len = args[2] };

	return in.vector_len == 0 ? TRAP_LET_THROUGH : receive(service, call, &in);
}

int64_t shared_on_recvfrom(struct trap_service *service, struct call *call, const uint64_t *args)
{
	struct incoming in = {
		.buffer = args[1],
		.buffer_len = args[2],
		.flags = args[3],
		.name = args[4],
		.name_len_at = args[5],
	};

	return receive(service, call, &in);
}

int64_t shared_on_recvmsg(struct trap_service *service, struct call *call, const uint64_t *args)
{
	struct incoming in = { .header = args[1], .flags = args[2] };

	return receive(service, call, &in);
}

/* Makes a batch of the kernel's first datagram, so that it can be received here. */
static int adopt_datagram(struct shared_socket *socket)
{
	char *datagram = socket->shared->datagram;
	struct sockaddr_nl sender = { 0 };
	const ssize_t whole = recv(socket->fd, NULL, 0, MSG_PEEK | MSG_TRUNC | MSG_DONTWAIT);
	const uint32_t len = MIN(MAX(whole, 0), DATAGRAM_SIZE_MAX);

	if (recvfrom(socket->fd, datagram, len, MSG_PEEK | MSG_DONTWAIT, (struct sockaddr *)&sender,
		     &(socklen_t){ sizeof(sender) }) < 0)
		return last_error();
	socket->current.group = __builtin_ffs((int)sender.nl_groups);
	text_append(&socket->current.datagrams, &len, sizeof(len));
	if (text_append(&socket->current.datagrams, datagram, len) == 0)
		return 0;
	text_free(&socket->current.datagrams);
	return -ENOMEM;
}

/* In the kernel this call could take an anchor among its datagrams, so it gets only one here. */
int64_t shared_on_recvmmsg(struct trap_service *service, struct call *call, const uint64_t *args)
{
	struct incoming in = { .header = args[1], .flags = args[3] };
	struct shared_socket *socket = shared_socket_of(service, call);
	unsigned int len;
	int64_t result;

	if ((uint32_t)args[2] == 0 || (in.flags & MSG_OOB))
		return TRAP_LET_THROUGH;
	result = receive(service, call, &in);
	if (result == TRAP_LET_THROUGH && (socket->batches.len > 0 || socket->merges.len > 0) &&
	    adopt_datagram(socket) == 0)
		result = receive(service, call, &in);
	if (result < 0)
		return result;
	len = result;
	call_write_memory(call, in.header + offsetof(struct mmsghdr, msg_len), &len, sizeof(len));
	return 1;
}
