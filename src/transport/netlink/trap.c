/* The listener: takes each trapped call, and answers those about a socket's set-up. */
#include "transport/netlink/trap.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#ifndef SECCOMP_IOCTL_NOTIF_SET_FLAGS
#define SECCOMP_IOCTL_NOTIF_SET_FLAGS SECCOMP_IOW(4, __u64)
#define SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP 1UL
#endif

void trap_answer(struct trap *trap, uint64_t id, int64_t result)
{
	struct seccomp_notif_resp response = { .id = id };

	if (result == LET_THROUGH)
		response.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
	else if (result < 0)
		response.error = (int)result;
	else
		response.val = result;
	/* It fails only if the caller has been killed. */
	if (result != ANSWERED_ELSEWHERE)
		ioctl(trap->listener.fd, SECCOMP_IOCTL_NOTIF_SEND, &response);
}

static int64_t trap_socket(struct trap *trap, const struct seccomp_notif *call)
{
	int type = (int)call->data.args[1];
	AUTO(close) int fd = socket_create(trap, type);

	return fd < 0 ? fd : inject(trap, call, fd, type & SOCK_CLOEXEC, 0);
}

/* A copy needs a reserved number too. Without one it still works for write() and read(). */
static int64_t trap_dup(struct client_socket *socket, const struct seccomp_notif *call)
{
	const __u64 *args = call->data.args;
	bool plain = call->data.nr == SYS_dup;
	AUTO(close) int fd = process_borrow((pid_t)call->pid, (int)args[0]);
	int64_t result = fd < 0 ? fd :
				  inject(socket->trap, call, fd,
					 !plain && args[1] == F_DUPFD_CLOEXEC, plain ? 0 : args[2]);

	return result < 0 && result != ANSWERED_ELSEWHERE ? LET_THROUGH : result;
}

static int read_address(const struct seccomp_notif *call, struct sockaddr_nl *address)
{
	int ret;

	if ((uint32_t)call->data.args[2] < sizeof(*address))
		return -EINVAL;
	ret = process_read((pid_t)call->pid, call->data.args[1], address, sizeof(*address));
	return ret == 0 && address->nl_family != AF_NETLINK ? -EINVAL : ret;
}

/* No real group is joined: other users could send to it. Events are sent to each subscriber. */
static int64_t trap_bind(struct client_socket *socket, const struct seccomp_notif *call)
{
	struct sockaddr_nl address = { 0 };
	int ret = read_address(call, &address);

	if (ret == 0 && socket->peer.port_id && address.nl_pid != socket->peer.port_id)
		ret = -EINVAL;
	ret = ret ?: socket_bind(socket, address.nl_pid, (pid_t)call->pid);
	if (ret == 0)
		socket->groups = address.nl_groups;
	return ret;
}

static int64_t trap_connect(struct client_socket *socket, const struct seccomp_notif *call)
{
	struct sockaddr_nl address = { 0 };
	int ret = read_address(call, &address);

	return ret ?: address.nl_pid ? -EPERM : socket_bind(socket, 0, (pid_t)call->pid);
}

static int64_t trap_getsockname(struct client_socket *socket, const struct seccomp_notif *call)
{
	struct sockaddr_nl own = { AF_NETLINK, 0, socket->peer.port_id, socket->groups };
	pid_t tid = (pid_t)call->pid;
	int len = 0, ret = process_read(tid, call->data.args[2], &len, sizeof(len));

	if (ret < 0 || len < 0)
		return ret ?: -EINVAL;
	return process_write(tid, call->data.args[1], &own, MIN((size_t)len, sizeof(own))) ?:
		process_write(tid, call->data.args[2], &(int){ sizeof(own) }, sizeof(int));
}

/* The real socket gets each option too, so that getsockopt() needs no trap. */
static int64_t trap_setsockopt(struct client_socket *socket, const struct seccomp_notif *call)
{
	const __u64 *args = call->data.args;
	uint32_t option = args[2], value = 0;

	if ((uint32_t)args[4] >= sizeof(value) &&
	    process_read((pid_t)call->pid, args[3], &value, sizeof(value)) < 0)
		return -EFAULT;
	if (option == NETLINK_CAP_ACK)
		socket->peer.cap_ack = value;
	if (option == NETLINK_EXT_ACK)
		socket->peer.ext_ack = value;
	if (option == NETLINK_NO_ENOBUFS)
		socket->hides_overruns = value;
	if (option != NETLINK_ADD_MEMBERSHIP && option != NETLINK_DROP_MEMBERSHIP)
		return LET_THROUGH;
	if (!value || value > socket->trap->options.family->groups)
		return -EINVAL;
	socket->groups &= ~BIT(value - 1);
	socket->groups |= option == NETLINK_ADD_MEMBERSHIP ? BIT(value - 1) : 0;
	return 0;
}

static int64_t handle(struct trap *trap, const struct seccomp_notif *call)
{
	static const struct {
		int number;
		int64_t (*handle)(struct client_socket *socket, const struct seccomp_notif *call);
	} handlers[] = {
		{ SYS_sendto, trap_send },
		{ SYS_recvmsg, trap_receive },
		{ SYS_recvfrom, trap_receive },
		{ SYS_sendmsg, trap_send },
		{ SYS_read, trap_receive },
		{ SYS_write, trap_send },
		{ SYS_readv, trap_receive },
		{ SYS_writev, trap_send },
		{ SYS_recvmmsg, trap_receive },
		{ SYS_sendmmsg, trap_send },
		{ SYS_bind, trap_bind },
		{ SYS_connect, trap_connect },
		{ SYS_getsockname, trap_getsockname },
		{ SYS_setsockopt, trap_setsockopt },
		{ SYS_dup, trap_dup },
		{ SYS_fcntl, trap_dup },
	};
	struct client_socket *socket = NULL;
	uint64_t inode;

	if (call->data.nr == SYS_socket)
		return trap_socket(trap, call);
	if (descriptors_identify(&trap->descriptors, (pid_t)call->pid, (int)call->data.args[0],
				 &inode) == 1)
		socket = map_get(&trap->by_inode, inode);
	for (size_t i = 0; socket && i < ARRAY_SIZE(handlers); i++)
		if (handlers[i].number == call->data.nr)
			return handlers[i].handle(socket, call);
	return LET_THROUGH; /* something else that happens to have a reserved number */
}

static void listener_ready(struct watch *watch, short events)
{
	struct trap *trap = container_of(watch, struct trap, listener);
	struct seccomp_notif call = { 0 };

	if ((events & POLLIN) && ioctl(watch->fd, SECCOMP_IOCTL_NOTIF_RECV, &call) == 0)
		trap_answer(trap, call.id, handle(trap, &call));
	trap->ended = events & (POLLHUP | POLLNVAL);
}

int trap_serve(struct loop *loop, int listener, const struct trap_options *options,
	       struct trap **result, struct rdmasim_error *err)
{
	struct trap *trap = calloc(1, sizeof(*trap));
	int ret;

	if (!trap) {
		close(listener);
		return error_no_memory(err);
	}
	trap->loop = loop;
	trap->options = *options;
	trap->listener = (struct watch){ listener, POLLIN, listener_ready };
	trap->descriptors.dir = -1;
	/* Since Linux 6.6, caller and server can hand one CPU back and forth, which is faster. */
	ioctl(listener, SECCOMP_IOCTL_NOTIF_SET_FLAGS, SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP);
	ret = sockets_init(trap, err);
	if (ret == 0 && loop_add(loop, &trap->listener) < 0)
		ret = error_no_memory(err);
	if (ret < 0)
		trap_free(trap);
	else
		*result = trap;
	return ret;
}

void trap_free(struct trap *trap)
{
	loop_remove(trap->loop, &trap->listener);
	close(trap->listener.fd);
	descriptors_close(&trap->descriptors);
	sends_free(trap);
	sockets_free(trap);
	free(trap);
}

bool trap_ended(const struct trap *trap)
{
	return trap->ended;
}

uint64_t trap_tick(struct trap *trap, bool changed)
{
	uint64_t sends = sends_tick(trap, changed), dumps = sockets_tick(trap, changed);

	return MIN(sends, dumps);
}
