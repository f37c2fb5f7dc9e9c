/*
 * Trapped sends. As in the kernel, a request is handled during its send, so a request that meets a
 * delay keeps the sender in that system call.
 */
#include <limits.h>

#include "transport/sockets/socket.h"

/* A datagram whose request has met a delay. */
struct delayed_send {
	struct trap_progress progress;
	struct sockets *sockets;
	uint64_t inode; /* of the socket, which may close meanwhile */
	int64_t result; /* of the system call, once the request is done */
	size_t offset; /* of the first message that has not been handled */
	size_t len;
	_Alignas(8) char datagram[];
};

static int64_t retry_send(struct trap_progress *progress, struct call *call)
{
	struct delayed_send *send = container_of(progress, struct delayed_send, progress);
	struct client_socket *socket = map_get(&send->sockets->by_inode, send->inode);

	if (!socket)
		return send->result;
	if (sockets_handle_request(socket, call, send->datagram, send->len, &send->offset) ==
	    -EWAIT)
		return -EWAIT;
	return send->result;
}

static void free_send(struct trap_progress *progress)
{
	free(container_of(progress, struct delayed_send, progress));
}

/* Keeps a copy of the datagram for the call's later attempts. Returns -EWAIT or -ENOBUFS. */
static int delay_send(struct client_socket *socket, struct call *call, size_t len, size_t offset,
		      int64_t result)
{
	struct delayed_send *send = malloc(sizeof(*send) + len);

	if (!send)
		return -ENOBUFS;
	*send = (struct delayed_send){
		.progress = { .retry = retry_send, .free = free_send },
		.sockets = socket->sockets,
		.inode = socket->inode,
		.result = result,
		.offset = offset,
		.len = len,
	};
	memcpy(send->datagram, socket->sockets->datagram, len);
	trap_keep_progress(call, &send->progress);
	return -EWAIT;
}

/*
 * Hands one datagram to the family. Returns 0, -EWAIT or another negative errno. With 0 and with
 * -EWAIT, *@len is the datagram's length.
 */
static int send_datagram(struct client_socket *socket, struct call *call,
			 const struct outgoing *out, unsigned int *len)
{
	struct sockets *sockets = socket->sockets;
	struct sockaddr_nl destination = sockets_address(0);
	int64_t read = outgoing_read(call, out, sockets->datagram, &destination);
	size_t offset = 0;

	if (read < 0)
		return (int)read;
	*len = read;
	if (destination.nl_family != AF_NETLINK)
		return -EINVAL;
	/* Only the kernel, whose port id is 0, is here to be sent to. */
	if (destination.nl_pid != 0)
		return -ECONNREFUSED;
	if (sockets_autobind(socket, call->who.pid) < 0)
		return -ENOMEM;
	if (sockets_handle_request(socket, call, sockets->datagram, *len, &offset) != -EWAIT)
		return 0;
	return delay_send(socket, call, *len, offset, out->in_batch ? 1 : *len);
}

/* Carries out a system call that sends one datagram, and returns its result. */
static int64_t send_single(struct trap_service *service, struct call *call,
			   const struct outgoing *out)
{
	unsigned int len = 0;
	int ret = send_datagram(sockets_of_call(service, call), call, out, &len);

	if (ret < 0)
		return ret;
	return len;
}

int64_t sockets_on_write(struct trap_service *service, struct call *call, const uint64_t *args)
{
	const struct outgoing out = { .buffer = args[1], .buffer_len = args[2] };

	return send_single(service, call, &out);
}

int64_t sockets_on_writev(struct trap_service *service, struct call *call, const uint64_t *args)
{
	const struct outgoing out = { .vector = args[1], .vector_len = args[2] };

	return send_single(service, call, &out);
}

int64_t sockets_on_sendto(struct trap_service *service, struct call *call, const uint64_t *args)
{
	const uint64_t flags = args[3];
	const struct outgoing out = {
		.buffer = args[1],
		.buffer_len = args[2],
		.destination = args[4],
		.destination_len = (socklen_t)args[5],
	};

	if (flags & MSG_OOB)
		return -EOPNOTSUPP;
	return send_single(service, call, &out);
}

int64_t sockets_on_sendmsg(struct trap_service *service, struct call *call, const uint64_t *args)
{
	const uint64_t flags = args[2];
	struct outgoing out = { 0 };
	int ret;

	if (flags & MSG_OOB)
		return -EOPNOTSUPP;
	ret = outgoing_read_header(call, args[1], &out);
	if (ret < 0)
		return ret;
	return send_single(service, call, &out);
}

/* Sends the datagram of the struct mmsghdr at @address, and stores its length there. */
static int send_from_batch(struct client_socket *socket, struct call *call, uint64_t address)
{
	struct outgoing out = { .in_batch = true };
	unsigned int len = 0;
	int ret = outgoing_read_header(call, address, &out);

	if (ret < 0)
		return ret;
	ret = send_datagram(socket, call, &out, &len);
	if (ret == 0 || ret == -EWAIT)
		call_write_memory(call, address + offsetof(struct mmsghdr, msg_len), &len,
				  sizeof(len));
	return ret;
}

/* Only the first datagram can wait. If it does, it is the only one that is sent. */
int64_t sockets_on_sendmmsg(struct trap_service *service, struct call *call, const uint64_t *args)
{
	struct client_socket *socket = sockets_of_call(service, call);
	const uint64_t headers = args[1];
	const uint32_t count = MIN((uint32_t)args[2], IOV_MAX);
	int ret;

	if (count == 0)
		return 0;
	ret = send_from_batch(socket, call, headers);
	if (ret < 0)
		return ret;
	for (uint32_t sent = 1; sent < count; sent++) {
		struct call later = call_without_waiting(call);

		if (send_from_batch(socket, &later, headers + sent * sizeof(struct mmsghdr)) < 0)
			return sent;
	}
	return count;
}
