/* Giving a client a descriptor or a copy: which method is safe, and what to say if none is. */
#include <fcntl.h>

#include "transport/trap/placement.h"
#include "transport/trap/reserved.h"
#include "transport/trap/tracer.h"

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

static bool is_alone(struct trap *trap, pid_t tid)
{
	const struct thread_fact fact = tracer_new_fact(trap, tid);

	if (tracer_fact_holds(trap, &trap->alone, tid))
		return true;
	if (!sharing_is_ruled_out(&trap->sharing, tid))
		return false;
	trap->alone = fact;
	return true;
}

/* Where mounts show the tree, the only files that the trap gives out are devices. */
static enum obstacle stray_obstacle(const struct trap *trap)
{
	return trap->options->serves_paths ? OBSTACLE_STRAY_FILE : OBSTACLE_STRAY_DEVICE;
}

/* The tracer watches a file that it must leave at an unreserved number. */
static int inject_in_client(struct trapped_call *trapped, struct injection *injection)
{
	int number = tracer_inject(trapped, injection);

	injection->answered = trapped->answered;
	if (number != -EOPNOTSUPP)
		return number;
	number = inject_by_tracing(injection);
	if (number >= 0 && injection->is_file && !placement_is_usable(injection, number))
		trap_complain(trapped->trap, stray_obstacle(trapped->trap));
	return number;
}

/* Sets *@obstacle to what stands in the way if the result is -EMFILE. */
static int give(struct trapped_call *trapped, struct injection *injection, enum obstacle *obstacle)
{
	const bool have_file = injection->our_fd >= 0;
	int number = -EOPNOTSUPP;

	*obstacle = OBSTACLE_NO_NUMBER;
	if (have_file && is_alone(trapped->trap, injection->tid))
		number = inject_directly(injection);
	if (number == -EOPNOTSUPP || (number == -EMFILE && injection->is_file))
		number = inject_in_client(trapped, injection);
	if (have_file && number == -EOPNOTSUPP) {
		*obstacle = OBSTACLE_NOT_TRACEABLE;
		if (injection->is_file)
			number = inject_far_above(injection);
		else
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
		trap_complain(trapped->trap, OBSTACLE_FOREIGN_PROC);
	else if (trapped->call.who.pid == 0)
		trap_complain(trapped->trap, OBSTACLE_OUTSIDE_PID_NAMESPACE);
	else if (ret == -EMFILE)
		return -ENFILE;
	else if (ret < 0 && ret != -EBADF && trap_caller_waits(trapped))
		trap_complain(trapped->trap, OBSTACLE_NO_ACCESS);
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
		trap_complain(trapped->trap, obstacle);
	return ret;
}

int trap_give_file(struct call *call, int fd, bool close_on_exec)
{
	struct trapped_call *trapped = trap_call_of(call);
	struct injection injection = make_injection(call, fd, close_on_exec);
	enum obstacle obstacle;
	int number;

	injection.is_file = true;
	number = give(trapped, &injection, &obstacle);
	if (number != -EMFILE || trapped->answered)
		return number;
	number = trap_give_unreserved(call, fd, close_on_exec);
	if (number >= 0)
		trap_complain(trapped->trap, OBSTACLE_STRAY_FILE);
	return number;
}

int trap_give_device(struct call *call, int fd, bool close_on_exec)
{
	struct trapped_call *trapped = trap_call_of(call);
	struct injection injection = make_injection(call, fd, close_on_exec);
	enum obstacle obstacle;
	int number;

	injection.is_file = true;
	number = give(trapped, &injection, &obstacle);
	if (number == -EMFILE)
		trap_complain(trapped->trap, OBSTACLE_NO_NUMBER_FOR_VERBS);
	return number;
}

int trap_add_descriptor(struct call *call, int fd)
{
	struct injection injection = make_injection(call, fd, true);

	return placement_add(&injection, fd, LOWEST_FREE_NUMBER, true, false);
}

int trap_give_unreserved(struct call *call, int fd, bool close_on_exec)
{
	struct injection injection = make_injection(call, fd, close_on_exec);
	int number = placement_add(&injection, fd, LOWEST_FREE_NUMBER, close_on_exec, true);

	trap_call_of(call)->answered = injection.answered;
	return number;
}

/* Copies the client's @fd as @injection asks. Returns the copy's number or a negative errno. */
static int give_copy(struct call *call, struct injection *injection, int fd, uint32_t least)
{
	AUTO(close) int borrowed = descriptors_borrow(call->who.pid, fd);
	enum obstacle obstacle;

	injection->our_fd = borrowed;
	injection->client_fd = fd;
	injection->least = least;
	if (least >= injection->reserved.high.end)
		return -EMFILE;
	return give(trap_call_of(call), injection, &obstacle);
}

/* A copy that cannot get a reserved number gets the one that it would get without the trap. */
static int64_t duplicate(struct call *call, int fd, bool close_on_exec, uint32_t least)
{
	struct injection injection = make_injection(call, -1, close_on_exec);
	const int number = give_copy(call, &injection, fd, least);

	if (number >= 0 && placement_is_usable(&injection, number))
		return number;
	if (number != -EINPROGRESS && number != -ESRCH)
		trap_complain(trap_call_of(call)->trap, OBSTACLE_UNRESERVED_COPY);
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
		trap_complain(trapped->trap, OBSTACLE_UNRESERVED_COPY);
	return TRAP_LET_THROUGH;
}

/* Lets a call through that copies a file to an unreserved number. */
static int64_t watch_copy(struct trapped_call *trapped)
{
	struct errand errand = { .kind = ERRAND_WATCH };

	if (tracer_ask(trapped, &errand, -1) == -EOPNOTSUPP)
		trap_tell(&trapped->call, stray_obstacle(trapped->trap));
	return TRAP_LET_THROUGH;
}

static int64_t duplicate_file(struct call *call, int fd, bool close_on_exec, uint32_t least)
{
	struct trapped_call *trapped = trap_call_of(call);
	struct injection injection = make_injection(call, -1, close_on_exec);
	int number;

	injection.is_file = true;
	number = give_copy(call, &injection, fd, least);
	return number >= 0 || trapped->answered ? number : watch_copy(trapped);
}

int64_t trap_on_dup_file(struct trap_service *service, struct call *call, const uint64_t *args)
{
	return duplicate_file(call, (int)args[0], false, 0);
}

int64_t trap_on_fcntl_dup_file(struct trap_service *service, struct call *call,
			       const uint64_t *args)
{
	return duplicate_file(call, (int)args[0], (int)args[1] == F_DUPFD_CLOEXEC,
			      (uint32_t)args[2]);
}

int64_t trap_on_dup2_file(struct trap_service *service, struct call *call, const uint64_t *args)
{
	struct trapped_call *trapped = trap_call_of(call);

	if (reserved_contains(&trapped->trap->options->reserved, RESERVED_MAIN_RANGES,
			      (uint32_t)args[1]))
		return TRAP_LET_THROUGH;
	return watch_copy(trapped);
}
