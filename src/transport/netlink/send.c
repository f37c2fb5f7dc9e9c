/*
 * Trapped sends. As in the kernel, a request is handled during its send, so one that meets a delay
 * holds the sender there; only a fatal signal ends that wait.
 */
#include <limits.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "base/time.h"
#include "transport/netlink/trap.h"

/* Where a datagram and its destination are in the sender's memory. */
struct outgoing {
	uint64_t address, vector, buffer;
	size_t address_len, vector_len, buffer_len;
};

static int64_t gather(struct trap *trap, pid_t tid, const struct outgoing *out,
		      struct sockaddr_nl *to)
{
	struct iovec remote[IOV_MAX + 1], local[2] = { { trap->datagram, 0 }, { to, sizeof(*to) } };
	size_t count = out->vector ? out->vector_len : 1;
	int ret = 0;

	if (count >= IOV_MAX)
		return -EMSGSIZE;
	if (out->address && out->address_len && out->address_len < sizeof(*to))
		return -EINVAL;
	remote[0] = remote_span(out->buffer, out->buffer_len);
	if (out->vector)
		ret = process_read(tid, out->vector, remote, count * sizeof(*remote));
	for (size_t i = 0; ret == 0 && i < count; i++) {
		if (remote[i].iov_len > DATAGRAM_SIZE_MAX - local[0].iov_len)
			return -EMSGSIZE;
		local[0].iov_len += remote[i].iov_len;
	}
	if (ret < 0 || !local[0].iov_len)
		return ret ?: -ENODATA;
	local[1].iov_len = out->address && out->address_len ? sizeof(*to) : 0;
	remote[count] = remote_span(out->address, local[1].iov_len);
	ret = process_read_many(tid, local, 2, remote, count + 1);
	return ret < 0 ? ret : (int64_t)local[0].iov_len;
}

static int run(struct client_socket *socket, struct parked_send *send, const void *data, size_t len,
	       bool may_wait)
{
	struct netlink_family *family = socket->trap->options.family;

	send->call.who = socket->trap->options.who;
	send->call.who.pid = send->tid;
	send->call.client = &trap_client_ops;
	send->call.mode = may_wait ? CALL_MAY_WAIT : CALL_NO_WAIT;
	send->call.attempts.delays = 0;
	return family->request(family, &socket->peer, &send->call, data, len, &send->offset);
}

/* Returns the datagram's length, or an errno. Sets send->data if it must wait. */
static int64_t send_one(struct client_socket *socket, const struct outgoing *out,
			struct parked_send *send, bool may_wait)
{
	struct sockaddr_nl to = { .nl_family = AF_NETLINK };
	struct trap *trap = socket->trap;
	int64_t len = gather(trap, send->tid, out, &to);

	if (len < 0)
		return len;
	if (to.nl_family != AF_NETLINK)
		return -EINVAL;
	if (to.nl_pid)
		return -ECONNREFUSED; /* only the kernel's side is here to be sent to */
	if (socket_bind(socket, 0, send->tid) < 0)
		return -ENOMEM;
	send->offset = 0;
	if (run(socket, send, trap->datagram, len, may_wait) == -EWAIT &&
	    text_append(&send->data, trap->datagram, len) < 0)
		return -ENOBUFS;
	return len;
}

static int read_header(pid_t tid, uint64_t address, struct outgoing *out)
{
	struct msghdr header = { 0 };
	int ret = process_read(tid, address, &header, sizeof(header));

	*out = (struct outgoing){
		.address = (uintptr_t)header.msg_name,
		.address_len = header.msg_namelen,
		.vector = (uintptr_t)header.msg_iov,
		.vector_len = header.msg_iovlen,
	};
	return ret;
}

/* Only the first message can wait, and if it does it is the only one sent. */
static int64_t send_several(struct client_socket *socket, const __u64 *args,
			    struct parked_send *send)
{
	uint32_t sent = 0;

	for (; sent < MIN((uint32_t)args[2], IOV_MAX) && !send->data.len; sent++) {
		uint64_t header = args[1] + sent * sizeof(struct mmsghdr);
		struct outgoing out;
		int64_t len = read_header(send->tid, header, &out) ?:
			send_one(socket, &out, send, !sent);

		if (len < 0)
			return sent ?: len;
		process_write(send->tid, header + offsetof(struct mmsghdr, msg_len),
			      &(unsigned int){ len }, sizeof(unsigned int));
	}
	return sent;
}

static int64_t send_call(struct client_socket *socket, const struct seccomp_notif *call,
			 struct parked_send *send)
{
	const __u64 *args = call->data.args;
	struct outgoing out = { .buffer = args[1], .buffer_len = args[2] };
	uint64_t flags = 0;
	int ret = 0;

	switch (call->data.nr) {
	case SYS_sendmmsg:
		return send_several(socket, args, send);
	case SYS_sendmsg:
		ret = read_header(send->tid, args[1], &out);
		flags = args[2];
		break;
	case SYS_sendto:
		out.address = args[4];
		out.address_len = (uint32_t)args[5];
		flags = args[3];
		break;
	case SYS_writev:
		out = (struct outgoing){ .vector = args[1], .vector_len = args[2] };
		break;
	default:
		break;
	}
	return flags & MSG_OOB ? -EOPNOTSUPP : ret ?: send_one(socket, &out, send, true);
}

static bool still_waiting(const struct trap *trap, uint64_t id)
{
	return ioctl(trap->listener.fd, SECCOMP_IOCTL_NOTIF_ID_VALID, &id) == 0;
}

int64_t trap_send(struct client_socket *socket, const struct seccomp_notif *call)
{
	struct trap *trap = socket->trap;
	struct parked_send send = { .id = call->id,
				    .inode = socket->inode,
				    .tid = (pid_t)call->pid };
	uint64_t changes = *trap->options.changes;

	if (vec_reserve(&trap->sends, 1) < 0)
		return -ENOBUFS;
	send.result = send_call(socket, call, &send);
	send.done = !send.data.len;
	if (send.done && changes == *trap->options.changes)
		return send.result;
	vec_push(&trap->sends, send);
	return ANSWERED_ELSEWHERE;
}

/* A killable wait does not end by itself for a signal that dumps core, such as SIGQUIT. */
static bool tick_send(struct trap *trap, struct parked_send *send, bool changed, uint64_t now)
{
	struct client_socket *socket = map_get(&trap->by_inode, send->inode);

	if (now >= send->check_at) {
		send->check_at = now + SIGNAL_CHECK_NS;
		if (!still_waiting(trap, send->id) || process_is_dying(send->tid)) {
			send->result = -EINTR;
			return true;
		}
	}
	if (!changed && now < send->call.retry_at)
		return false;
	return !socket || run(socket, send, send->data.data, send->data.len, true) != -EWAIT;
}

uint64_t sends_tick(struct trap *trap, bool changed)
{
	uint64_t next = NEVER;

	vec_each(send, &trap->sends) {
		send->done = send->done || tick_send(trap, send, changed, real_time());
		if (!send->done)
			next = MIN(next, MIN(send->call.retry_at, send->check_at));
	}
	return next;
}

void trap_release(struct trap *trap)
{
	size_t kept = 0;

	vec_each(send, &trap->sends) {
		if (send->done) {
			trap_answer(trap, send->id, send->result);
			text_free(&send->data);
		} else {
			trap->sends.items[kept++] = *send;
		}
	}
	trap->sends.len = kept;
}

void sends_free(struct trap *trap)
{
	vec_each(send, &trap->sends)
		text_free(&send->data);
	vec_free(&trap->sends);
}
