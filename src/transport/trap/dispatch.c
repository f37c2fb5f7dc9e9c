/*
 * Finding the rule for a trapped call. The filter (filter.c) has tested the same conditions, except
 * that it cannot know which service, if any, gave a reserved descriptor out.
 */
#include "transport/trap/listener.h"
#include "transport/trap/reserved.h"

/* Looks at the descriptor only once for a call, however many rules ask about it. */
static bool is_own_descriptor(struct trapped_call *trapped, struct trap_service *service,
			      uint32_t fd)
{
	struct trap *trap = trapped->trap;

	if (!reserved_contains(&trap->options.reserved, fd))
		return false;
	if (trapped->identified_fd != (int)fd) {
		trapped->identified_fd = (int)fd;
		descriptors_identify(&trap->descriptors, trapped->call.who.pid, (int)fd,
				     &trapped->socket_inode);
	}
	return trapped->socket_inode != 0 &&
		service->ops->owns_socket(service, trapped->socket_inode);
}

static bool matches(const struct trap_rule *rule, uint32_t parameter, struct trap_service *service,
		    struct trapped_call *trapped)
{
	if (rule->nr != trapped->nr)
		return false;
	for (size_t i = 0; i < TRAP_CONDITIONS_MAX; i++) {
		const struct trap_condition *condition = &rule->when[i];
		uint32_t arg = (uint32_t)trapped->args[condition->arg];

		if (condition->test == TRAP_TEST_VALUE && arg != condition->value)
			return false;
		if (condition->test == TRAP_TEST_PARAMETER && arg != parameter)
			return false;
		if (condition->test == TRAP_TEST_OWN_FD &&
		    !is_own_descriptor(trapped, service, arg))
			return false;
	}
	return true;
}

int64_t trap_dispatch(struct trapped_call *trapped)
{
	struct trap *trap = trapped->trap;

	trapped->identified_fd = -1;
	for (size_t i = 0; i < trap->services.len; i++) {
		const struct trap_service_type *type = &trap->options.services[i];
		struct trap_service *service = trap->services.items[i];

		for (const struct trap_rule *rule = type->rules; rule->handle; rule++)
			if (matches(rule, type->parameter, service, trapped))
				return rule->handle(service, &trapped->call, trapped->args);
	}
	/* The call is about a file of the client's own that happens to have a reserved number. */
	return TRAP_LET_THROUGH;
}

uint64_t trap_socket_inode(const struct call *call)
{
	return trap_call_of(call)->socket_inode;
}
