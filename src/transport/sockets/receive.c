/*
 * Trapped receives. A receive is never parked or emulated. It is let through, so that signals,
 * time-outs and flags are the kernel's own. Two things are done first: an unfinished dump gains a
 * datagram, and the caller's address buffer is prepared so that the sender reads as the kernel.
 *
 * To prepare the buffer, everything after the address family is filled in, with 0 as the port id,
 * and the buffer's length is set to 3. The kernel then copies only 3 bytes of the real sender's
 * address, reports the full length of 12, and leaves the rest as it was prepared. A receive that
 * fails leaves the 3 behind, so on the next receive a length of 3 is taken to mean 12.
 */
#include <limits.h>

#include "transport/sockets/socket.h"

#define SHORTENED_ADDRESS_LEN 3

/* Only this many parts of a vector count towards the room that a receive offers. */
#define COUNTED_PARTS_MAX 8

/* Where a receive will store the sender's address, in the caller's memory. */
struct address_buffer {
	uint64_t address;
	uint64_t len_at; /* where the length is */
	socklen_t len;
};

static void prepare_sender(const struct client_socket *socket, struct call *call,
			   const struct address_buffer *buffer)
{
	const size_t family_size = offsetof(struct sockaddr_nl, nl_pad);
	struct sockaddr_nl sender = { 0 };
	socklen_t shortened_len = SHORTENED_ADDRESS_LEN;
	size_t size = MIN(buffer->len, sizeof(sender));
	struct client_span spans[2];

	if (buffer->len == SHORTENED_ADDRESS_LEN)
		size = sizeof(sender);
	/* The kernel refuses a negative length, and a short buffer does not reach the port id. */
	if (!buffer->address || (int)buffer->len < 0 ||
	    size <= offsetof(struct sockaddr_nl, nl_pid))
		return;
	/* An event reads as sent to the lowest group that the socket has joined. */
	if (socket->last_was_event)
		sender.nl_groups = socket->groups & -socket->groups;

	spans[0] = (struct client_span){
		.address = buffer->address + family_size,
		.data = (char *)&sender + family_size,
		.len = size - family_size,
	};
	spans[1] = (struct client_span){
		.address = buffer->len_at,
		.data = &shortened_len,
		.len = sizeof(shortened_len),
	};
	call->client->write_memory(call, spans, ARRAY_SIZE(spans));
}

/* The room in an array of struct iovec. It matters only to the size of a dump's next datagram. */
static size_t room_in_vector(const struct client_socket *socket, struct call *call, uint64_t vector,
			     size_t vector_len)
{
	const size_t count = MIN(vector_len, COUNTED_PARTS_MAX);
	struct iovec parts[COUNTED_PARTS_MAX];
	size_t room = 0;

	if (!socket->peer.dump || call_read_memory(call, vector, parts, count * sizeof(*parts)) < 0)
		return 0;
	for (size_t i = 0; i < count; i++)
		room += MIN(parts[i].iov_len, INT_MAX);
	return room;
}

/* Prepares the struct msghdr at @address, and returns the room that it offers. */
static size_t prepare_header(const struct client_socket *socket, struct call *call,
			     uint64_t address)
{
	struct address_buffer buffer;
	struct msghdr header;

	if (call_read_memory(call, address, &header, sizeof(header)) < 0)
		return 0;
	buffer = (struct address_buffer){
		.address = (uintptr_t)header.msg_name,
		.len_at = address + offsetof(struct msghdr, msg_namelen),
		.len = header.msg_namelen,
	};
	prepare_sender(socket, call, &buffer);
	return room_in_vector(socket, call, (uintptr_t)header.msg_iov, header.msg_iovlen);
}

/* A lost datagram is reported once, by the next receive. */
static int64_t report_overrun(struct client_socket *socket)
{
	socket->overrun = false;
	return -ENOBUFS;
}

static int64_t let_receive(struct client_socket *socket, const struct call *call, size_t room,
			   uint64_t flags)
{
	socket->peer.longest_receive = MAX(socket->peer.longest_receive, room);
	if (!(flags & MSG_PEEK)) {
		socket->dump_call.who = call->who;
		sockets_continue_dump(socket);
	}
	return TRAP_LET_THROUGH;
}

int64_t sockets_on_read(struct trap_service *service, struct call *call, const uint64_t *args)
{
	struct client_socket *socket = sockets_of_call(service, call);

	if (socket->overrun)
		return report_overrun(socket);
	return let_receive(socket, call, args[2], 0);
}

int64_t sockets_on_readv(struct trap_service *service, struct call *call, const uint64_t *args)
{
	struct client_socket *socket = sockets_of_call(service, call);

	if (socket->overrun)
		return report_overrun(socket);
	return let_receive(socket, call, room_in_vector(socket, call, args[1], args[2]), 0);
}

int64_t sockets_on_recvfrom(struct trap_service *service, struct call *call, const uint64_t *args)
{
	struct client_socket *socket = sockets_of_call(service, call);
	struct address_buffer buffer = { .address = args[4], .len_at = args[5] };
	const uint64_t room = args[2], flags = args[3];

	if (socket->overrun)
		return report_overrun(socket);
	if (buffer.address &&
	    call_read_memory(call, buffer.len_at, &buffer.len, sizeof(buffer.len)) == 0)
		prepare_sender(socket, call, &buffer);
	return let_receive(socket, call, room, flags);
}

int64_t sockets_on_recvmsg(struct trap_service *service, struct call *call, const uint64_t *args)
{
	struct client_socket *socket = sockets_of_call(service, call);
	const uint64_t header = args[1], flags = args[2];

	if (socket->overrun)
		return report_overrun(socket);
	return let_receive(socket, call, prepare_header(socket, call, header), flags);
}

int64_t sockets_on_recvmmsg(struct trap_service *service, struct call *call, const uint64_t *args)
{
	struct client_socket *socket = sockets_of_call(service, call);
	const uint64_t headers = args[1];
	const uint32_t count = MIN((uint32_t)args[2], IOV_MAX);
	size_t room = 0;

	if (socket->overrun)
		return report_overrun(socket);
	for (uint32_t i = 0; i < count; i++)
		room = prepare_header(socket, call, headers + i * sizeof(struct mmsghdr));
	/* This call takes many datagrams for one trap. */
	socket->unpaced = true;
	return let_receive(socket, call, room, 0);
}
