/*
 * Putting a descriptor into a client. The kernel would silently replace a descriptor that is in
 * use, so a free number is looked for each time.
 */
#include <fcntl.h>
#include <linux/seccomp.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#include "transport/trap/listener.h"
#include "transport/trap/reserved.h"

/*
 * Adds a descriptor whose number is above the client's soft limit, by lifting the limit for a
 * moment. The call stays unanswered, so that the client never sees the lifted limit.
 */
static int add_above_limit(int listener, pid_t tid, struct seccomp_notif_addfd *request)
{
	struct rlimit limit, lifted;
	int number;

	if (prlimit(tid, RLIMIT_NOFILE, NULL, &limit) < 0)
		return -EMFILE;
	lifted = (struct rlimit){ .rlim_cur = limit.rlim_max, .rlim_max = limit.rlim_max };
	if (prlimit(tid, RLIMIT_NOFILE, &lifted, NULL) < 0)
		return -EMFILE;
	request->flags &= ~SECCOMP_ADDFD_FLAG_SEND;
	number = ioctl(listener, SECCOMP_IOCTL_NOTIF_ADDFD, request);
	prlimit(tid, RLIMIT_NOFILE, &limit, NULL);
	if (number < 0)
		return -EMFILE;
	return number;
}

int trap_inject(struct call *call, int fd, bool close_on_exec, uint64_t least)
{
	struct trapped_call *trapped = trap_call_of(call);
	struct trap *trap = trapped->trap;
	struct seccomp_notif_addfd request = {
		.id = trapped->id,
		.flags = SECCOMP_ADDFD_FLAG_SETFD | SECCOMP_ADDFD_FLAG_SEND,
		.srcfd = fd,
	};
	int number = reserved_find_free(&trap->options.reserved, &trap->descriptors, call->who.pid,
					least);

	if (number < 0)
		return number;
	request.newfd = number;
	if (close_on_exec)
		request.newfd_flags = O_CLOEXEC;

	if (ioctl(trap->listener.fd, SECCOMP_IOCTL_NOTIF_ADDFD, &request) >= 0) {
		trapped->answered = true;
		return number;
	}
	if (errno == EBADF)
		return add_above_limit(trap->listener.fd, call->who.pid, &request);
	return last_error();
}
