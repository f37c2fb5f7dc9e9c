/* Calls whose client is known only by a thread id. */
#include "transport/caller.h"

#include "base/process.h"

int caller_is_own_namespace(struct call *call, int fd)
{
	return process_is_own_namespace(call->who.pid, fd);
}

struct call caller_make_call(struct caller who, pid_t pid, enum call_mode mode)
{
	static const struct client_ops client = { .is_own_namespace = caller_is_own_namespace };

	who.pid = pid;
	return (struct call){ .who = who, .client = &client, .mode = mode };
}
