/*
 * Trapped receives. They are never parked or emulated, but let through, so that signals, time-outs
 * and flags are the kernel's own. Two things are done first: an unfinished dump gains a datagram,
 * and the sender is made to read as the kernel.
 *
 * For that, the caller's address is zeroed past its family, and its length is set to 3. The kernel
 * then copies 3 bytes, reports 12, and leaves our zeros as the sender's port id. A call that fails
 * leaves the 3 behind, which a retry takes as 12.
 */
#include <limits.h>
#include <sys/syscall.h>

#include "transport/netlink/trap.h"

#define KERNEL_PART 3

static void disguise_sender(struct client_socket *socket, pid_t tid, uint64_t address,
			    uint64_t len_at, socklen_t len)
{
	const size_t skip = offsetof(struct sockaddr_nl, nl_pad);
	uint32_t lowest_group = socket->groups & -socket->groups;
	struct sockaddr_nl sender = { .nl_groups = socket->last_was_event ? lowest_group : 0 };
	socklen_t short_len = KERNEL_PART;
	size_t size = len == KERNEL_PART ? sizeof(sender) : MIN(len, sizeof(sender));

	if (address && size > offsetof(struct sockaddr_nl, nl_pid) && (int)len > 0) {
		const struct iovec local[] = { { (char *)&sender + skip, size - skip },
					       { &short_len, sizeof(short_len) } };
		const struct iovec remote[] = { remote_span(address + skip, size - skip),
						remote_span(len_at, sizeof(short_len)) };

		process_write_many(tid, local, remote, 2);
	}
}

/* The room in an array of iovecs. It matters only to the size of a dump's next datagram. */
static size_t room_of(const struct client_socket *socket, pid_t tid, uint64_t vector, size_t count)
{
	struct iovec spans[8];
	size_t room = 0;

	count = MIN(count, ARRAY_SIZE(spans));
	if (!socket->peer.dump || process_read(tid, vector, spans, count * sizeof(*spans)) < 0)
		return 0;
	for (size_t i = 0; i < count; i++)
		room += MIN(spans[i].iov_len, INT_MAX);
	return room;
}

static size_t prepare_message(struct client_socket *socket, pid_t tid, uint64_t at)
{
	struct msghdr header;

	if (process_read(tid, at, &header, sizeof(header)) < 0)
		return 0;
	disguise_sender(socket, tid, (uintptr_t)header.msg_name,
			at + offsetof(struct msghdr, msg_namelen), header.msg_namelen);
	return room_of(socket, tid, (uintptr_t)header.msg_iov, header.msg_iovlen);
}

int64_t trap_receive(struct client_socket *socket, const struct seccomp_notif *call)
{
	const __u64 *args = call->data.args;
	pid_t tid = (pid_t)call->pid;
	size_t room = args[2];
	uint64_t flags = 0;
	socklen_t len;

	if (socket->overrun) {
		socket->overrun = false;
		return -ENOBUFS;
	}
	switch (call->data.nr) {
	case SYS_recvfrom:
		if (args[4] && process_read(tid, args[5], &len, sizeof(len)) == 0)
			disguise_sender(socket, tid, args[4], args[5], len);
		flags = args[3];
		break;
	case SYS_recvmsg:
		room = prepare_message(socket, tid, args[1]);
		flags = args[2];
		break;
	case SYS_recvmmsg:
		for (uint32_t i = 0; i < MIN((uint32_t)args[2], IOV_MAX); i++)
			room = prepare_message(socket, tid, args[1] + i * sizeof(struct mmsghdr));
		socket->unpaced = true; /* it takes many datagrams for one trap */
		break;
	case SYS_readv:
		room = room_of(socket, tid, args[1], args[2]);
		break;
	default:
		break;
	}
	socket->peer.longest_receive = MAX(socket->peer.longest_receive, room);
	if (!(flags & MSG_PEEK))
		socket_receiving(socket);
	return LET_THROUGH;
}
