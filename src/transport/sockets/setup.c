/*
 * The trapped calls that make, name and configure a socket.
 * Observable behaviour follows Linux 6.12, net/netlink/af_netlink.c.
 */
#include "transport/sockets/socket.h"
#include "transport/trap/network.h"

int64_t sockets_on_socket(struct trap_service *service, struct call *call, const uint64_t *args)
{
	int type = (int)args[1];
	AUTO(close) int fd = sockets_create(sockets_of(service), type, network_of(call->who.pid));

	if (fd < 0)
		return fd;
	return call->client->give_descriptor(call, fd, type & SOCK_CLOEXEC);
}

/* Reads the address that bind() or connect() was given. */
static int read_address(struct call *call, const uint64_t *args, struct sockaddr_nl *address)
{
	socklen_t len = (socklen_t)args[2];
	int ret;

	if (len < sizeof(*address))
		return -EINVAL;
	ret = call_read_memory(call, args[1], address, sizeof(*address));
	if (ret < 0)
		return ret;
	if (address->nl_family != AF_NETLINK)
		return -EINVAL;
	return 0;
}

/*
 * The real socket joins no group, because other users could send to that group. An event is sent
 * to each subscriber by itself.
 */
int64_t sockets_on_bind(struct trap_service *service, struct call *call, const uint64_t *args)
{
	struct client_socket *socket = sockets_of_call(service, call);
	struct sockaddr_nl address = { 0 };
	int ret = read_address(call, args, &address);

	if (ret < 0)
		return ret;
	if (socket->peer.port_id != 0 && address.nl_pid != socket->peer.port_id)
		return -EINVAL;
	if (address.nl_pid != 0)
		ret = sockets_bind(socket, address.nl_pid);
	else
		ret = sockets_autobind(socket, call->who.pid);
	if (ret < 0)
		return ret;
	socket->groups = address.nl_groups;
	return 0;
}

int64_t sockets_on_connect(struct trap_service *service, struct call *call, const uint64_t *args)
{
	struct sockaddr_nl address = { 0 };
	int ret = read_address(call, args, &address);

	if (ret < 0)
		return ret;
	if (address.nl_pid != 0)
		return -EPERM;
	return sockets_autobind(sockets_of_call(service, call), call->who.pid);
}

int64_t sockets_on_getsockname(struct trap_service *service, struct call *call,
			       const uint64_t *args)
{
	const struct client_socket *socket = sockets_of_call(service, call);
	const uint64_t name_at = args[1], len_at = args[2];
	struct sockaddr_nl name = sockets_address(socket->peer.port_id);
	const int whole_len = sizeof(name);
	int room = 0;
	int ret = call_read_memory(call, len_at, &room, sizeof(room));

	if (ret < 0)
		return ret;
	if (room < 0)
		return -EINVAL;
	name.nl_groups = socket->groups;
	ret = call_write_memory(call, name_at, &name, MIN(room, whole_len));
	if (ret < 0)
		return ret;
	return call_write_memory(call, len_at, &whole_len, sizeof(whole_len));
}

static int set_membership(struct client_socket *socket, uint32_t group, bool member)
{
	if (group == 0 || group > socket->sockets->family->groups)
		return -EINVAL;
	if (member)
		socket->groups |= BIT(group - 1);
	else
		socket->groups &= ~BIT(group - 1);
	return 0;
}

int64_t sockets_on_setsockopt(struct trap_service *service, struct call *call, const uint64_t *args)
{
	struct client_socket *socket = sockets_of_call(service, call);
	const uint32_t option = (uint32_t)args[2];
	const socklen_t value_len = (socklen_t)args[4];
	uint32_t value = 0;

	if (value_len >= sizeof(value) &&
	    call_read_memory(call, args[3], &value, sizeof(value)) < 0)
		return -EFAULT;
	switch (option) {
	case NETLINK_ADD_MEMBERSHIP:
		return set_membership(socket, value, true);
	case NETLINK_DROP_MEMBERSHIP:
		return set_membership(socket, value, false);
	case NETLINK_CAP_ACK:
		socket->peer.cap_ack = value != 0;
		break;
	case NETLINK_EXT_ACK:
		socket->peer.ext_ack = value != 0;
		break;
	case NETLINK_NO_ENOBUFS:
		socket->hides_overruns = value != 0;
		break;
	default:
		break;
	}
	/* The real socket gets the option too, so that getsockopt() needs no trap. */
	return TRAP_LET_THROUGH;
}
