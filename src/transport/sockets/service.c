/* The sockets service: its rules, its start and its end, and the server's own socket. */
#include <fcntl.h>
#include <sys/syscall.h>

#include "base/random.h"
#include "transport/sockets/socket.h"

#define ON_ANY_SOCKET TRAP_ARG_IS_OWN_FD(0)
#define ON_MAIN_SOCKET TRAP_ARG_IS_OWN_MAIN_FD(0)
#define IS_NETLINK_ADDRESS_LEN(index) TRAP_ARG_IS(index, sizeof(struct sockaddr_nl))

/*
 * The calls that programs make most often come first, since the filter tests them in this order.
 * A spare number is often a client's own file or TCP connection. Only calls that carry an address
 * or choose a number are trapped there, and the others work on a socket of ours without a trap.
 */
const struct trap_rule sockets_rules[] = {
	{ SYS_read, { ON_MAIN_SOCKET }, sockets_on_read },
	{ SYS_write, { ON_MAIN_SOCKET }, sockets_on_write },
	{ SYS_recvfrom, { ON_MAIN_SOCKET }, sockets_on_recvfrom },
	{ SYS_recvfrom, { TRAP_ARG_IS_NOT_ZERO(4), ON_ANY_SOCKET }, sockets_on_recvfrom },
	{ SYS_sendto, { ON_MAIN_SOCKET }, sockets_on_sendto },
	{ SYS_sendto, { IS_NETLINK_ADDRESS_LEN(5), ON_ANY_SOCKET }, sockets_on_sendto },
	{ SYS_recvmsg, { ON_ANY_SOCKET }, sockets_on_recvmsg },
	{ SYS_sendmsg, { ON_ANY_SOCKET }, sockets_on_sendmsg },
	{ SYS_fcntl, { TRAP_ARG_IS(1, F_DUPFD), ON_ANY_SOCKET }, trap_on_fcntl_dup },
	{ SYS_fcntl, { TRAP_ARG_IS(1, F_DUPFD_CLOEXEC), ON_ANY_SOCKET }, trap_on_fcntl_dup },
	{ SYS_readv, { ON_MAIN_SOCKET }, sockets_on_readv },
	{ SYS_writev, { ON_MAIN_SOCKET }, sockets_on_writev },
	{ SYS_recvmmsg, { ON_ANY_SOCKET }, sockets_on_recvmmsg },
	{ SYS_sendmmsg, { ON_ANY_SOCKET }, sockets_on_sendmmsg },
	{ SYS_bind, { ON_MAIN_SOCKET }, sockets_on_bind },
	{ SYS_bind, { IS_NETLINK_ADDRESS_LEN(2), ON_ANY_SOCKET }, sockets_on_bind },
	{ SYS_connect, { ON_MAIN_SOCKET }, sockets_on_connect },
	{ SYS_connect, { IS_NETLINK_ADDRESS_LEN(2), ON_ANY_SOCKET }, sockets_on_connect },
	{ SYS_getsockname, { ON_ANY_SOCKET }, sockets_on_getsockname },
	{ SYS_dup, { ON_ANY_SOCKET }, trap_on_dup },
#ifdef SYS_dup2
	{ SYS_dup2, { ON_MAIN_SOCKET }, trap_on_dup2 },
#endif
	{ SYS_dup3, { ON_MAIN_SOCKET }, trap_on_dup2 },
	{ SYS_setsockopt, { TRAP_ARG_IS(1, SOL_NETLINK), ON_ANY_SOCKET }, sockets_on_setsockopt },
	{ SYS_socket, { TRAP_ARG_IS(0, AF_NETLINK), TRAP_ARG_IS_PARAMETER(2) }, sockets_on_socket },
	{ 0 },
};

static bool owns_socket(struct trap_service *service, uint64_t inode)
{
	return map_get(&sockets_of(service)->by_inode, inode) != NULL;
}

static void sockets_free(struct trap_service *service)
{
	struct sockets *sockets = sockets_of(service);

	sockets->family->broadcast = NULL;
	loop_remove(sockets->loop, &sockets->server_socket);
	close_auto(&sockets->server_socket.fd);
	sockets_free_table(sockets);
	free(sockets);
}

static int open_server_socket(struct sockets *sockets, struct rdmasim_error *err)
{
	int fd;

	sockets->next_id = (uint32_t)random_number();
	fd = sockets_open_real(sockets, SOCK_RAW, &sockets->server_id);
	sockets->server_socket =
		(struct watch){ .fd = fd, .events = POLLIN, .ready = sockets_take_untrapped };
	if (fd < 0)
		return error_set(err, fd, "cannot make a NETLINK_USERSOCK socket: %s",
				 strerror(-fd));
	if (loop_add(sockets->loop, &sockets->server_socket) < 0)
		return error_no_memory(err);
	return 0;
}

int sockets_start(const struct trap_options *options, struct netlink_family *family,
		  struct trap_service **service, struct rdmasim_error *err)
{
	static const struct trap_service_ops ops = {
		.owns_socket = owns_socket,
		.free = sockets_free,
	};
	struct sockets *sockets = calloc(1, sizeof(*sockets));
	int ret;

	if (!sockets)
		return error_no_memory(err);
	sockets->service.ops = &ops;
	sockets->loop = options->loop;
	sockets->queue = options->queue;
	sockets->who = options->who;
	sockets->family = family;

	ret = open_server_socket(sockets, err);
	if (ret < 0) {
		sockets_free(&sockets->service);
		return ret;
	}
	family->broadcast = sockets_broadcast;
	family->transport = sockets;
	*service = &sockets->service;
	return 0;
}
