/* Observable behaviour follows Linux 6.12, net/socket.c and net/core/dev_ioctl.c. */
#include "transport/sockets/ifreqs.h"

#include <linux/sockios.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "transport/trap/descriptors.h"
#include "transport/trap/network.h"

struct ifreqs {
	struct trap_service service;
	struct ifreq_handlers handlers;
	struct descriptors descriptors;
};

static struct ifreqs *ifreqs_of(struct trap_service *service)
{
	return container_of(service, struct ifreqs, service);
}

/* It is also false for a client that is out of reach, which then sees the machine alone. */
static bool is_socket(struct ifreqs *ifreqs, const struct call *call, int fd)
{
	uint64_t inode = 0;

	descriptors_identify(&ifreqs->descriptors, call->who.pid, fd, &inode);
	return inode != 0 && !(inode & DESCRIPTORS_PIPE_BIT);
}

static int64_t on_request(struct trap_service *service, struct call *call, const uint64_t *args)
{
	struct ifreqs *ifreqs = ifreqs_of(service);
	const unsigned int command = (unsigned int)args[1];
	struct ifreq_handler *handler = command == SIOCETHTOOL ? ifreqs->handlers.ethtool :
								 ifreqs->handlers.links;
	struct call own = call_without_waiting(call);
	char before[sizeof(struct ifreq)], after[sizeof(struct ifreq)];
	struct ifreq request;
	int ret;

	if (!is_socket(ifreqs, call, (int)args[0]) ||
	    call_read_memory(call, args[2], &request, sizeof(request)) < 0)
		return TRAP_LET_THROUGH;
	request.ifr_name[IFNAMSIZ - 1] = '\0';
	memcpy(before, &request, sizeof(request));
	ret = handler->handle(handler, &own, command, &request);
	if (ret == IFREQ_NOT_OURS)
		return TRAP_LET_THROUGH;
	memcpy(after, &request, sizeof(request));
	if (ret >= 0 && memcmp(before, after, sizeof(after)) != 0 &&
	    call_write_memory(call, args[2], after, sizeof(after)) < 0)
		return -EFAULT;
	return ret;
}

/* Appends what SIOCGIFCONF gives in the client's namespace. Anyone there may ask for that. */
static int list_machine(const struct call *call, struct text *entries)
{
	AUTO(close)
	int fd = network_open_socket(call->who.pid, network_of(call->who.pid), AF_UNIX, SOCK_DGRAM,
				     0);
	AUTO(free) char *buffer = NULL;
	struct ifconf list = { 0 };

	if (fd < 0 || ioctl(fd, SIOCGIFCONF, &list) < 0)
		return -EIO;
	if (list.ifc_len == 0)
		return 0;
	buffer = malloc(list.ifc_len);
	list.ifc_buf = buffer;
	if (!buffer || ioctl(fd, SIOCGIFCONF, &list) < 0)
		return -EIO;
	return text_append(entries, buffer, list.ifc_len);
}

/* Without a buffer, the client asks how much room it needs. */
static int64_t on_list(struct trap_service *service, struct call *call, const uint64_t *args)
{
	struct ifreqs *ifreqs = ifreqs_of(service);
	struct ifreq_handler *links = ifreqs->handlers.links;
	struct call own = call_without_waiting(call);
	AUTO(text_free) struct text simulated = { 0 };
	AUTO(text_free) struct text all = { 0 };
	struct ifconf list;

	links->list(links, &own, &simulated);
	if (simulated.len == 0 || !is_socket(ifreqs, call, (int)args[0]) ||
	    call_read_memory(call, args[2], &list, sizeof(list)) < 0 ||
	    list_machine(call, &all) < 0 || text_append(&all, simulated.data, simulated.len) < 0)
		return TRAP_LET_THROUGH;
	if (list.ifc_buf) {
		const size_t fitting = MAX(list.ifc_len, 0) / sizeof(struct ifreq);

		text_truncate(&all, fitting * sizeof(struct ifreq));
		if (call_write_memory(call, (uintptr_t)list.ifc_buf, all.data, all.len) < 0)
			return -EFAULT;
	}
	list.ifc_len = (int)all.len;
	return call_write_memory(call, args[2], &list.ifc_len, sizeof(list.ifc_len));
}

#define REQUEST(command)                                           \
	{                                                          \
		SYS_ioctl, { TRAP_ARG_IS(1, command) }, on_request \
	}

const struct trap_rule ifreqs_rules[] = {
	{ SYS_ioctl, { TRAP_ARG_IS(1, SIOCGIFCONF) }, on_list },
	REQUEST(SIOCETHTOOL),
	REQUEST(SIOCGIFINDEX),
	REQUEST(SIOCGIFNAME),
	REQUEST(SIOCSIFNAME),
	REQUEST(SIOCGIFFLAGS),
	REQUEST(SIOCSIFFLAGS),
	REQUEST(SIOCGIFMTU),
	REQUEST(SIOCSIFMTU),
	REQUEST(SIOCGIFHWADDR),
	REQUEST(SIOCSIFHWADDR),
	REQUEST(SIOCGIFTXQLEN),
	REQUEST(SIOCSIFTXQLEN),
	REQUEST(SIOCGIFMETRIC),
	REQUEST(SIOCGIFMAP),
	REQUEST(SIOCGIFADDR),
	REQUEST(SIOCSIFADDR),
	REQUEST(SIOCGIFNETMASK),
	REQUEST(SIOCSIFNETMASK),
	REQUEST(SIOCGIFBRDADDR),
	REQUEST(SIOCSIFBRDADDR),
	REQUEST(SIOCGIFDSTADDR),
	REQUEST(SIOCSIFDSTADDR),
	{ 0 },
};

static void ifreqs_free(struct trap_service *service)
{
	struct ifreqs *ifreqs = ifreqs_of(service);

	descriptors_close(&ifreqs->descriptors);
	free(ifreqs);
}

int ifreqs_start(struct ifreq_handlers handlers, struct trap_service **service,
		 struct rdmasim_error *err)
{
	static const struct trap_service_ops ops = { .free = ifreqs_free };
	struct ifreqs *ifreqs = malloc(sizeof(*ifreqs));

	if (!ifreqs)
		return error_no_memory(err);
	*ifreqs = (struct ifreqs){ .service.ops = &ops, .handlers = handlers };
	*service = &ifreqs->service;
	return 0;
}
