/*
 * Finding the rule for a trapped call. The filter (filter.c) has tested the same conditions, except
 * that it cannot know which service, if any, gave a reserved descriptor out.
 */
#include <sys/syscall.h>

#include "transport/trap/filter.h"
#include "transport/trap/reserved.h"
#include "transport/trap/rules.h"
#include "transport/trap/tracer.h"

/* The call may well be about a file of the client's own, unless the number was once given out. */
static void identify(struct trapped_call *trapped, int fd)
{
	struct trap *trap = trapped->trap;
	int ret = descriptors_identify(&trap->descriptors, trapped->call.who.pid, fd,
				       &trapped->socket_inode);

	trapped->identified_fd = fd;
	if (ret == -EACCES && map_get(&trap->given_numbers, fd))
		trap_complain(trapped->trap, OBSTACLE_NO_ACCESS);
}

/* Looks at the descriptor only once for a call, however many rules ask about it. */
static bool is_own_descriptor(struct trapped_call *trapped, struct trap_service *service, int fd)
{
	if (trapped->identified_fd != fd)
		identify(trapped, fd);
	return trapped->socket_inode != 0 &&
		service->ops->owns_socket(service, trapped->socket_inode);
}

static bool matches(const struct trap_rule *rule, uint32_t parameter, struct trap_service *service,
		    struct trapped_call *trapped)
{
	const struct trap_condition *descriptor;

	if (rule->nr != trapped->nr ||
	    !rules_all_hold(rule, parameter, &trapped->trap->options->reserved, trapped->args))
		return false;
	descriptor = rules_descriptor_condition(rule);
	return !descriptor ||
		is_own_descriptor(trapped, service, (int)trapped->args[descriptor->arg]);
}

/* Returns the first rule that matches, and sets *@service to its service; or returns NULL. */
static const struct trap_rule *find_rule(struct trapped_call *trapped,
					 struct trap_service **service)
{
	const struct trap *trap = trapped->trap;

	trapped->identified_fd = -1;
	for (size_t i = 0; i < trap->services.len; i++) {
		const struct trap_service_type *type = &trap->options->services[i];

		*service = trap->services.items[i];
		for (const struct trap_rule *rule = type->rules; rule->handle; rule++)
			if (matches(rule, type->parameter, *service, trapped))
				return rule;
	}
	return NULL;
}

/* Tells the user if a 32-bit program asks for a socket that a service would have made. */
static void notice_i386_socket(struct trapped_call *trapped)
{
	const struct trap_rule *rule;
	struct trap_service *service;
	uint32_t args[3] = { 0 };

	if (trapped->nr == I386_SOCKETCALL) {
		call_read_memory(&trapped->call, (uint32_t)trapped->args[1], args, sizeof(args));
		for (size_t i = 0; i < ARRAY_SIZE(args); i++)
			trapped->args[i] = args[i];
	}
	trapped->nr = SYS_socket;
	rule = find_rule(trapped, &service);
	if (rule && !rule->kernel_suffices)
		trap_complain(trapped->trap, OBSTACLE_32_BITS);
}

int64_t trap_dispatch(struct trapped_call *trapped)
{
	struct trap_service *service;

	if (trapped->is_i386) {
		notice_i386_socket(trapped);
		return TRAP_LET_THROUGH;
	}
	if (tracer_gain_access(trapped))
		return -EINPROGRESS;
	trapped->rule = find_rule(trapped, &service);
	/* Without one, the call is about a file of the client's own that has a reserved number. */
	if (!trapped->rule)
		return TRAP_LET_THROUGH;
	return trapped->rule->handle(service, &trapped->call, trapped->args);
}

const struct trap_rule *trap_rule_of(const struct call *call)
{
	return trap_call_of(call)->rule;
}

uint64_t trap_socket_inode(const struct call *call)
{
	return trap_call_of(call)->socket_inode;
}

int trap_socket_number(const struct call *call)
{
	return trap_call_of(call)->identified_fd;
}

uint64_t trap_identify(struct call *call, int fd)
{
	uint64_t inode = 0;

	if (fd >= 0)
		descriptors_identify(&trap_call_of(call)->trap->descriptors, call->who.pid, fd,
				     &inode);
	return inode;
}

uint64_t trap_identify_subject(struct call *call, int fd)
{
	struct trapped_call *trapped = trap_call_of(call);

	if (fd < 0)
		return 0;
	if (trapped->identified_fd != fd)
		identify(trapped, fd);
	return trapped->socket_inode;
}

bool trap_socket_is_spare(const struct call *call)
{
	const struct trapped_call *trapped = trap_call_of(call);

	return !reserved_contains(&trapped->trap->options->reserved, RESERVED_MAIN_RANGES,
				  trapped->identified_fd);
}
