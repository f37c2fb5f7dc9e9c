/*
 * Trapped sends on sockets of shared families. Only the sender itself can give a message to the
 * kernel, and only as part of its whole datagram. So the view answers a datagram only if it claims
 * every message in it. Whatever is unusual, or cannot be read, is left to the kernel.
 */
#include "base/nlmsg.h"
#include "transport/sockets/shared_socket.h"

static enum netlink_claim claim_of(struct shared_socket *socket, struct call *call,
				   const struct nlmsghdr *message)
{
	struct call own = call_without_waiting(call);
	struct netlink_peer peer = { 0 };

	own.who.netns = socket->who.netns;
	if (message->nlmsg_flags & NLM_F_DUMP)
		peer = shared_peer_of(socket);
	return socket->family->claim(socket->family, &peer, &own, message);
}

/* Returns whether the view claims every message. It also plans the merges that they ask for. */
static bool sort_messages(struct shared_socket *socket, struct call *call, int len)
{
	const struct nlmsghdr *message = (const void *)socket->shared->datagram;
	bool all_ours = nlmsg_ok(message, len);

	for (; nlmsg_ok(message, len); message = nlmsg_next(message, &len)) {
		const enum netlink_claim claim = claim_of(socket, call, message);

		if (claim == CLAIM_MERGED)
			shared_plan_merge(socket, message);
		if (claim != CLAIM_OURS)
			all_ours = false;
	}
	return all_ours;
}

/* Reads the datagram. Returns its length, or 0 if it is not sent to the kernel. */
static int read_request(struct shared_socket *socket, struct call *call, const struct outgoing *out)
{
	struct sockaddr_nl to = { .nl_family = AF_NETLINK };
	const int64_t len = outgoing_read(call, out, socket->shared->datagram, &to);

	if (len < 0 || to.nl_family != AF_NETLINK || to.nl_pid != 0 || to.nl_groups != 0)
		return 0;
	return (int)len;
}

static int64_t send_datagram(struct trap_service *service, struct call *call,
			     const struct outgoing *out, uint64_t flags)
{
	struct shared_socket *socket = shared_socket_of(service, call);
	const int len = flags & MSG_OOB ? 0 : read_request(socket, call, out);
	int ret;

	if (!sort_messages(socket, call, len))
		return TRAP_LET_THROUGH;
	ret = shared_answer(socket, call, socket->shared->datagram, len);
	return ret < 0 ? ret : len;
}

int64_t shared_on_write(struct trap_service *service, struct call *call, const uint64_t *args)
{
	const struct outgoing out = { .buffer = args[1], .buffer_len = args[2] };

	return send_datagram(service, call, &out, 0);
}

int64_t shared_on_writev(struct trap_service *service, struct call *call, const uint64_t *args)
{
	const struct outgoing out = { .vector = args[1], .vector_len = args[2] };

	return send_datagram(service, call, &out, 0);
}

int64_t shared_on_sendto(struct trap_service *service, struct call *call, const uint64_t *args)
{
	const struct outgoing out = {
		.buffer = args[1],
		.buffer_len = args[2],
		.destination = args[4],
		.destination_len = (socklen_t)args[5],
	};

	return send_datagram(service, call, &out, args[3]);
}

static int64_t send_with_header(struct trap_service *service, struct call *call, uint64_t address,
				uint64_t flags)
{
	struct outgoing out = { 0 };

	if (outgoing_read_header(call, address, &out) < 0)
		return TRAP_LET_THROUGH;
	return send_datagram(service, call, &out, flags);
}

int64_t shared_on_sendmsg(struct trap_service *service, struct call *call, const uint64_t *args)
{
	return send_with_header(service, call, args[1], args[2]);
}

/* The first datagram decides. If it is the view's, it is the only one that is sent. */
int64_t shared_on_sendmmsg(struct trap_service *service, struct call *call, const uint64_t *args)
{
	const uint64_t header = args[1];
	unsigned int len;
	int64_t result;

	if ((uint32_t)args[2] == 0)
		return TRAP_LET_THROUGH;
	result = send_with_header(service, call, header, args[3]);
	if (result < 0)
		return result;
	len = result;
	call_write_memory(call, header + offsetof(struct mmsghdr, msg_len), &len, sizeof(len));
	return 1;
}
