/* The three ways in which ptrace() attaches. */
#include "transport/trap/debuggers.h"

#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "base/process.h"
#include "transport/trap/tracer.h"

/* The tracer lets the call through, unless it does not trace the thread. */
static int64_t make_way(struct call *call, pid_t tid)
{
	struct errand errand = { .kind = ERRAND_LET_GO, .other = tid };

	if (tid > 0)
		tracer_ask(trap_call_of(call), &errand, -1);
	return TRAP_LET_THROUGH;
}

static int64_t on_trace_me(struct trap_service *service, struct call *call, const uint64_t *args)
{
	return make_way(call, call->who.pid);
}

/* The kernel would refuse others, and the thread would then have lost its tracer for nothing. */
static bool may_attach(pid_t debugger, pid_t tid)
{
	return process_id(tid) != process_id(debugger) && process_may_look_at(debugger, tid);
}

static int64_t on_attach(struct trap_service *service, struct call *call, const uint64_t *args)
{
	const pid_t tid = process_translate_id(call->who.pid, (pid_t)args[1]);

	return may_attach(call->who.pid, tid) ? make_way(call, tid) : TRAP_LET_THROUGH;
}

const struct trap_rule debuggers_rules[] = {
	{ SYS_ptrace, { TRAP_ARG_IS(0, PTRACE_TRACEME) }, on_trace_me },
	{ SYS_ptrace, { TRAP_ARG_IS(0, PTRACE_ATTACH) }, on_attach },
	{ SYS_ptrace, { TRAP_ARG_IS(0, PTRACE_SEIZE) }, on_attach },
	{ 0 },
};

static void debuggers_free(struct trap_service *service)
{
	free(service);
}

int debuggers_start(const struct trap_options *options, struct trap_service **service,
		    struct rdmasim_error *err)
{
	static const struct trap_service_ops ops = { .free = debuggers_free };

	*service = malloc(sizeof(**service));
	if (!*service)
		return error_no_memory(err);
	(*service)->ops = &ops;
	return 0;
}
