/* The service for shared families: its rules, its start and its end. */
#include <linux/genetlink.h>
#include <sys/syscall.h>

#include "base/nlmsg.h"
#include "base/random.h"
#include "transport/sockets/shared_socket.h"

#define ON_ANY_SOCKET TRAP_ARG_IS_OWN_FD(0)
#define ON_MAIN_SOCKET TRAP_ARG_IS_OWN_MAIN_FD(0)
#define IS_NETLINK_ADDRESS_LEN(index) TRAP_ARG_IS(index, sizeof(struct sockaddr_nl))
#define IS_FOR(protocol)                                             \
	{                                                            \
		TRAP_ARG_IS(0, AF_NETLINK), TRAP_ARG_IS(2, protocol) \
	}

#define FAMILY_ANSWER_ROOM 8192

/* The socket's name, groups and options are the kernel's, so the calls for those are not here. */
const struct trap_rule shared_rules[] = {
	{ SYS_read, { ON_MAIN_SOCKET }, shared_on_read },
	{ SYS_write, { ON_MAIN_SOCKET }, shared_on_write },
	{ SYS_recvfrom, { ON_MAIN_SOCKET }, shared_on_recvfrom },
	{ SYS_recvfrom, { TRAP_ARG_IS_NOT_ZERO(4), ON_ANY_SOCKET }, shared_on_recvfrom },
	{ SYS_sendto, { ON_MAIN_SOCKET }, shared_on_sendto },
	{ SYS_sendto, { IS_NETLINK_ADDRESS_LEN(5), ON_ANY_SOCKET }, shared_on_sendto },
	{ SYS_recvmsg, { ON_ANY_SOCKET }, shared_on_recvmsg },
	{ SYS_sendmsg, { ON_ANY_SOCKET }, shared_on_sendmsg },
	{ SYS_fcntl, { TRAP_ARG_IS(1, F_DUPFD), ON_ANY_SOCKET }, shared_on_fcntl_dup },
	{ SYS_fcntl, { TRAP_ARG_IS(1, F_DUPFD_CLOEXEC), ON_ANY_SOCKET }, shared_on_fcntl_dup },
	{ SYS_readv, { ON_MAIN_SOCKET }, shared_on_readv },
	{ SYS_writev, { ON_MAIN_SOCKET }, shared_on_writev },
	{ SYS_recvmmsg, { ON_ANY_SOCKET }, shared_on_recvmmsg },
	{ SYS_sendmmsg, { ON_ANY_SOCKET }, shared_on_sendmmsg },
	{ SYS_bind, { IS_NETLINK_ADDRESS_LEN(2), ON_ANY_SOCKET }, shared_on_bind },
	{ SYS_dup, { ON_ANY_SOCKET }, shared_on_dup },
	{ SYS_socket, IS_FOR(NETLINK_ROUTE), shared_on_socket, .kernel_suffices = true },
	{ SYS_socket, IS_FOR(NETLINK_GENERIC), shared_on_socket, .kernel_suffices = true },
	{ 0 },
};

/* A family has the same id in every network namespace. */
static uint16_t find_generic_id(const char *name)
{
	AUTO(close) int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_GENERIC);
	const struct genlmsghdr command = { .cmd = CTRL_CMD_GETFAMILY, .version = 1 };
	_Alignas(struct nlmsghdr) char buffer[FAMILY_ANSWER_ROOM];
	struct nlmsghdr *message = nlmsg_start(buffer);

	message->nlmsg_type = GENL_ID_CTRL;
	message->nlmsg_flags = NLM_F_REQUEST;
	nlmsg_append(message, &command, sizeof(command));
	nlmsg_append_attr(message, CTRL_ATTR_FAMILY_NAME, name, strnlen(name, GENL_NAMSIZ) + 1);
	if (fd < 0 || send(fd, message, message->nlmsg_len, 0) < 0 ||
	    !nlmsg_ok(message, (int)recv(fd, buffer, sizeof(buffer), MSG_DONTWAIT)) ||
	    message->nlmsg_type != GENL_ID_CTRL)
		return 0;
	nlattr_each(attr, (const void *)(buffer + NLMSG_HDRLEN + GENL_HDRLEN),
		    nlmsg_payload_len(message) - GENL_HDRLEN)
		if (nlattr_type(attr) == CTRL_ATTR_FAMILY_ID)
			return nlattr_u16(attr);
	return 0;
}

static void link_family(struct netlink_family *family, struct shared *shared)
{
	family->broadcast = shared ? shared_broadcast : NULL;
	family->find_generic_id = find_generic_id;
	family->transport = shared;
}

static bool owns_socket(struct trap_service *service, uint64_t inode)
{
	return map_get(&shared_of(service)->by_inode, inode) != NULL;
}

static void shared_free(struct trap_service *service)
{
	struct shared *shared = shared_of(service);

	link_family(shared->families.route, NULL);
	link_family(shared->families.generic, NULL);
	shared_free_table(shared);
	free(shared);
}

int shared_start(const struct trap_options *options, struct shared_families families,
		 struct trap_service **service, struct rdmasim_error *err)
{
	static const struct trap_service_ops ops = {
		.owns_socket = owns_socket,
		.free = shared_free,
	};
	struct shared *shared = calloc(1, sizeof(*shared));

	if (!shared)
		return error_no_memory(err);
	shared->service.ops = &ops;
	shared->options = options;
	shared->families = families;
	shared->mark = (uint32_t)random_number();
	link_family(families.route, shared);
	link_family(families.generic, shared);
	*service = &shared->service;
	return 0;
}
