/* Answering TIOCGPTPEER with the same terminal, opened as /dev/pts/N. */
#include "transport/terminals.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "base/textfile.h"

#define INDEX_LABEL "\ntty-index:"

struct terminals {
	struct trap_service service;
	const char *hidden_ptmx;
};

static bool was_opened_as(pid_t tid, int fd, const char *wanted)
{
	char link[PATH_MAX], target[PATH_MAX];
	ssize_t len;

	snprintf(link, sizeof(link), "/proc/%d/fd/%d", tid, fd);
	len = readlink(link, target, sizeof(target) - 1);
	if (len < 0)
		return false;
	target[len] = '\0';
	return same(target, wanted);
}

/* Opens the other end of the client's descriptor @master, in the client's own /dev. */
static int open_peer(pid_t tid, int master, int flags)
{
	AUTO(text_free) struct text info = { 0 };
	char path[PATH_MAX];
	const char *label;

	snprintf(path, sizeof(path), "/proc/%d/fdinfo/%d", tid, master);
	if (textfile_read(path, &info, NULL) < 0)
		return -1;
	label = strstr(text_string(&info), INDEX_LABEL);
	if (!label)
		return -1;
	snprintf(path, sizeof(path), "/proc/%d/root/dev/pts/%ld", tid,
		 strtol(label + strlen(INDEX_LABEL), NULL, 10));
	return open(path, flags | O_NOFOLLOW | O_CLOEXEC);
}

/* Whatever is unusual, or fails, is left to the kernel. */
static int64_t on_get_peer(struct trap_service *service, struct call *call, const uint64_t *args)
{
	const struct terminals *terminals = container_of(service, struct terminals, service);
	const int master = (int)args[0];
	const int flags = (int)args[2];
	AUTO(close) int peer = -1;
	int number;

	/* Without O_NOCTTY the terminal may have to become the caller's controlling terminal. */
	if ((flags & ~(O_ACCMODE | O_NONBLOCK | O_CLOEXEC)) != O_NOCTTY)
		return TRAP_LET_THROUGH;
	if (!was_opened_as(call->who.pid, master, terminals->hidden_ptmx))
		return TRAP_LET_THROUGH;
	peer = open_peer(call->who.pid, master, flags);
	if (peer < 0)
		return TRAP_LET_THROUGH;
	number = trap_give_unreserved(call, peer, (flags & O_CLOEXEC) != 0);
	return number >= 0 ? number : TRAP_LET_THROUGH;
}

const struct trap_rule terminals_rules[] = {
	{ SYS_ioctl, { TRAP_ARG_IS(1, TIOCGPTPEER) }, on_get_peer },
	{ 0 },
};

static void terminals_free(struct trap_service *service)
{
	free(container_of(service, struct terminals, service));
}

int terminals_start(const char *hidden_ptmx, struct trap_service **service,
		    struct rdmasim_error *err)
{
	static const struct trap_service_ops ops = { .free = terminals_free };
	struct terminals *terminals = malloc(sizeof(*terminals));

	if (!terminals)
		return error_no_memory(err);
	*terminals = (struct terminals){ .service.ops = &ops, .hidden_ptmx = hidden_ptmx };
	*service = &terminals->service;
	return 0;
}
