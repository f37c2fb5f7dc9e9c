/* Giving a client a descriptor or a copy: which method is safe, and what to say if none is. */
#include <fcntl.h>

#include "transport/trap/placement.h"
#include "transport/trap/reserved.h"

static struct injection make_injection(struct call *call, int our_fd, bool close_on_exec)
{
	struct trapped_call *trapped = trap_call_of(call);

	return (struct injection){
		.listener = trapped->trap->listener.fd,
		.id = trapped->id,
		.tid = call->who.pid,
		.reserved = trapped->trap->options->reserved,
		.descriptors = &trapped->trap->descriptors,
		.our_fd = our_fd,
		.client_fd = -1,
		.close_on_exec = close_on_exec,
	};
}

/* Sets *@obstacle to what stands in the way if the result is -EMFILE. */
static int give(struct trapped_call *trapped, struct injection *injection, enum obstacle *obstacle)
{
	const bool have_file = injection->our_fd >= 0;
	int number;

	*obstacle = OBSTACLE_NO_NUMBER;
	if (have_file && sharing_is_ruled_out(&trapped->trap->sharing, injection->tid))
		number = inject_directly(injection);
	else
		number = inject_by_tracing(injection);
	if (have_file && number == -EOPNOTSUPP) {
		*obstacle = OBSTACLE_NOT_TRACEABLE;
		number = inject_behind_fillers(injection);
	}
	trapped->answered = injection->answered;
	if (number >= 0)
		map_put(&trapped->trap->given_numbers, number, trapped->trap);
	return number;
}

/* A client whose calls could not be served is refused here, where it expects that it may be. */
static int check_reach(const struct trapped_call *trapped)
{
	struct trap *trap = trapped->trap;
	uint64_t inode;
	int ret = descriptors_identify(&trap->descriptors, trapped->call.who.pid, 0, &inode);

	if (trap->proc == PROC_FOREIGN)
		trap_complain(trapped, OBSTACLE_FOREIGN_PROC);
	else if (trapped->call.who.pid == 0)
		trap_complain(trapped, OBSTACLE_OUTSIDE_PID_NAMESPACE);
	else if (ret == -EMFILE)
		return -ENFILE;
	else if (ret < 0 && ret != -EBADF && trap_caller_waits(trapped))
		trap_complain(trapped, OBSTACLE_NO_ACCESS);
	else
		return 0;
	return -EACCES;
}

int trap_give_descriptor(struct call *call, int fd, bool close_on_exec)
{
	struct trapped_call *trapped = trap_call_of(call);
	struct injection injection = make_injection(call, fd, close_on_exec);
	enum obstacle obstacle;
	int ret = check_reach(trapped);

	if (ret < 0)
		return ret;
	ret = give(trapped, &injection, &obstacle);
	if (ret == -EMFILE)
		trap_complain(trapped, obstacle);
	return ret;
}

int trap_give_unreserved(struct call *call, int fd, bool close_on_exec)
{
	struct injection injection = make_injection(call, fd, close_on_exec);
	int number = placement_add(&injection, fd, LOWEST_FREE_NUMBER, close_on_exec, true);

	trap_call_of(call)->answered = injection.answered;
	return number;
}

/* A copy that cannot get a reserved number gets the one that it would get without the trap. */
static int64_t duplicate(struct call *call, int fd, bool close_on_exec, uint32_t least)
{
	struct trapped_call *trapped = trap_call_of(call);
	AUTO(close) int borrowed = descriptors_borrow(call->who.pid, fd);
	struct injection injection = make_injection(call, borrowed, close_on_exec);
	enum obstacle obstacle;
	int number = -EMFILE;

	injection.client_fd = fd;
	injection.least = least;
	if (least < injection.reserved.high.end)
		number = give(trapped, &injection, &obstacle);
	if (number >= 0 && placement_is_usable(&injection, number))
		return number;
	if (number != -EINPROGRESS && number != -ESRCH)
		trap_complain(trapped, OBSTACLE_UNRESERVED_COPY);
	return TRAP_LET_THROUGH;
}

int64_t trap_on_dup(struct trap_service *service, struct call *call, const uint64_t *args)
{
	return duplicate(call, (int)args[0], false, 0);
}

int64_t trap_on_fcntl_dup(struct trap_service *service, struct call *call, const uint64_t *args)
{
	return duplicate(call, (int)args[0], (int)args[1] == F_DUPFD_CLOEXEC, (uint32_t)args[2]);
}

int64_t trap_on_dup2(struct trap_service *service, struct call *call, const uint64_t *args)
{
	const struct trapped_call *trapped = trap_call_of(call);

	if (!reserved_contains(&trapped->trap->options->reserved, RESERVED_RANGES,
			       (uint32_t)args[1]))
		trap_complain(trapped, OBSTACLE_UNRESERVED_COPY);
	return TRAP_LET_THROUGH;
}
