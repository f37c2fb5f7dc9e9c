/*
 * The errands on which the server sends the tracer. Each is for a thread that waits in a trapped
 * call. The tracer answers that call, and most errands then hold the thread as it leaves the call.
 */
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "base/process.h"
#include "base/time.h"
#include "transport/channel/message.h"
#include "transport/trap/copying.h"
#include "transport/trap/placement.h"
#include "transport/trap/tracing.h"

/* There is room for a path for each argument, since a call may have two paths. */
#define SCRATCH_SIZE ((size_t)TRAP_ARG_COUNT * PATH_MAX)

struct visit {
	struct tracing *tracing;
	const struct errand *errand;
	int fd; /* the descriptor that came with the errand, or -1 */
	struct traced *thread; /* NULL once the thread has been killed */
	struct tracee tracee;
	bool met_group_stop;
};

static int await_stop(struct tracee *tracee)
{
	struct visit *visit = container_of(tracee, struct visit, tracee);
	int stop = tracing_await_stop(visit->tracing, tracee->tid);

	if (stop < 0)
		visit->thread = NULL;
	else if (tracee_is_group_stop(stop))
		visit->met_group_stop = true;
	return stop;
}

/* Answers the trapped call, whose result is set later, and holds the thread. */
static int hold(struct visit *visit)
{
	trap_send_answer(visit->tracing->listener, visit->errand->id, 0);
	if (await_stop(&visit->tracee) < 0)
		return -ESRCH;
	tracing_end_altered_call(visit->thread);
	return tracee_hold(&visit->tracee);
}

/* A thread whose process was stopped meanwhile must stop anew, so that the loop sees that. */
static void resume(struct visit *visit)
{
	if (visit->met_group_stop)
		tracee_interrupt(visit->tracee.tid);
	tracing_resume(visit->tracing, visit->tracee.tid, 0);
}

/* Lets the thread go on as if its trapped call had given @result, which is returned. */
static int release(struct visit *visit, int result)
{
	if (!visit->thread)
		return -ESRCH;
	visit->tracee.registers.result = result;
	tracee_release(&visit->tracee);
	resume(visit);
	return result;
}

static struct injection make_injection(const struct visit *visit)
{
	const struct errand *errand = visit->errand;

	return (struct injection){
		.listener = visit->tracing->listener,
		.id = errand->id,
		.tid = errand->tid,
		.reserved = visit->tracing->options->reserved,
		.our_fd = visit->fd,
		.client_fd = errand->client_fd,
		.close_on_exec = errand->close_on_exec,
		.is_file = errand->is_file,
		.least = errand->least,
	};
}

static int inject(struct visit *visit)
{
	struct injection injection = make_injection(visit);
	int number = copying_prepare(&injection);

	if (hold(visit) < 0)
		return -ESRCH;
	number = copying_finish(&injection, &visit->tracee, number);
	if (visit->thread && number >= 0 && injection.is_file &&
	    !placement_is_usable(&injection, number))
		tracing_watch_process(visit->tracing, injection.tid);
	return release(visit, number);
}

static int change_directory(struct visit *visit)
{
	struct injection injection = make_injection(visit);
	const int dir = placement_add(&injection, visit->fd, LOWEST_FREE_NUMBER, true, false);
	int result = dir;

	if (hold(visit) < 0)
		return -ESRCH;
	if (dir >= 0) {
		result = (int)tracee_call(&visit->tracee, SYS_fchdir, dir, 0, 0);
		tracee_call(&visit->tracee, SYS_close, dir, 0, 0);
	}
	return release(visit, result);
}

/* The stack has no room for a path: that of a goroutine may end a few hundred bytes below. */
static int map_scratch(struct visit *visit)
{
	const uint64_t args[TRAP_ARG_COUNT] = {
		0, SCRATCH_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0,
	};
	struct traced *first;
	int64_t address;

	if (visit->thread->scratch != 0)
		return 0;
	visit->thread->process = process_id(visit->thread->tid);
	first = tracing_get_thread(visit->tracing, visit->thread->process);
	if (first && first->spare_scratch.len > 0) {
		visit->thread->scratch = first->spare_scratch.items[--first->spare_scratch.len];
		return 0;
	}
	address = tracee_call_with(&visit->tracee, SYS_mmap, args);
	if (address < 0)
		return (int)address;
	visit->thread->scratch = address;
	return 0;
}

/* The new call may block, and is trapped in its turn, so the loop sees to its end. */
static int redirect(struct visit *visit)
{
	const struct trap_redirection *to = &visit->errand->redirection;
	uint64_t args[TRAP_ARG_COUNT];
	int ret;

	if (hold(visit) < 0)
		return -ESRCH;
	ret = map_scratch(visit);
	if (ret < 0)
		return release(visit, ret);
	memcpy(args, to->args, sizeof(args));
	args[to->path_arg] = visit->thread->scratch + (uint64_t)to->path_arg * PATH_MAX;
	if (tracing_poke(visit->tracee.tid, args[to->path_arg], to->path, strlen(to->path) + 1) < 0)
		return release(visit, -EFAULT);

	tracee_release(&visit->tracee);
	tracing_replace_call(visit->thread, &visit->tracee.registers, to->nr, args);
	if (tracing_waits_for_fifo(visit->tracing, visit->tracee.tid, to->nr, args)) {
		visit->thread->alteration.can_sleep = true;
		visit->thread->alteration.mask_state = MASK_HELD_UNTIL_ENTRY;
	}
	resume(visit);
	return 0;
}

static int watch(struct visit *visit)
{
	visit->thread->is_copying = true;
	tracing_watch_process(visit->tracing, visit->errand->tid);
	trap_send_answer(visit->tracing->listener, visit->errand->id, TRAP_LET_THROUGH);
	return 0;
}

/* Releases the thread so that it makes its trapped call again. */
static int repeat_call(struct visit *visit)
{
	struct registers *registers = &visit->tracee.registers;

	registers_plan_call(registers, registers->nr);
	release(visit, (int)registers->result);
	return 0;
}

static int declare_server(struct visit *visit)
{
	visit->thread->declared_server = visit->errand->other;
	if (hold(visit) < 0)
		return -ESRCH;
	tracee_call(&visit->tracee, SYS_prctl, PR_SET_PTRACER, visit->errand->other, 0);
	return repeat_call(visit);
}

/* The thread is let go at its next stop. The caller itself can stop only after its answer. */
static int let_go(struct visit *visit)
{
	visit->tracing->board->has_let_go = true;
	visit->thread->is_leaving = true;
	visit->thread->debuggers_call = visit->errand->id;
	if (visit->errand->other != visit->errand->tid)
		return 0;
	if (hold(visit) < 0)
		return -ESRCH;
	return repeat_call(visit);
}

static bool is_pointless(const struct errand *errand, const struct traced *thread)
{
	if (errand->kind == ERRAND_LET_GO)
		return thread->is_leaving || !process_is_our_tracee(thread->tid);
	return errand->kind == ERRAND_DECLARE_SERVER && thread->declared_server == errand->other;
}

/* A thread that was let go is traced again when it needs to be, if its debugger has left. */
static int get_hold_of(const struct errand *errand, pid_t tid)
{
	if (tracee_interrupt(tid) == 0)
		return 0;
	if (errand->kind == ERRAND_LET_GO || errand->kind == ERRAND_DECLARE_SERVER ||
	    registers_request(tid, PTRACE_SEIZE, 0, TRACING_OPTIONS) < 0)
		return -EOPNOTSUPP;
	return tracee_interrupt(tid);
}

/* Returns -EOPNOTSUPP, with the call unanswered, if the errand cannot be carried out. */
static int carry_out(struct tracing *tracing, const struct errand *errand, int fd)
{
	static int (*const handlers[])(struct visit * visit) = {
		[ERRAND_INJECT] = inject,     [ERRAND_CHANGE_DIRECTORY] = change_directory,
		[ERRAND_REDIRECT] = redirect, [ERRAND_WATCH] = watch,
		[ERRAND_LET_GO] = let_go,     [ERRAND_DECLARE_SERVER] = declare_server,
	};
	const pid_t tid = errand->kind == ERRAND_LET_GO ? errand->other : errand->tid;
	struct visit visit = {
		.tracing = tracing,
		.errand = errand,
		.fd = fd,
		.thread = tracing_get_thread(tracing, tid),
		.tracee = { .tid = tid, .options = TRACING_OPTIONS, .await_stop = await_stop },
	};

	if (!visit.thread || is_pointless(errand, visit.thread))
		return -EOPNOTSUPP;
	/* A watched thread stops anyway. On some kernels an interruption can lose the answer. */
	if (errand->kind == ERRAND_WATCH && visit.thread->is_watched)
		return watch(&visit);
	if (!trap_id_is_waiting(tracing->listener, errand->id))
		return -EOPNOTSUPP;
	if (get_hold_of(errand, tid) < 0) {
		tracing_forget(tracing, tid);
		return -EOPNOTSUPP;
	}
	return handlers[errand->kind](&visit);
}

void tracing_reply(const struct tracing *tracing, uint64_t id, int result)
{
	AUTO(message_free) struct message reply = { .code = result };

	text_append(&reply.blob, &id, sizeof(id));
	message_send(tracing->socket, &reply);
}

bool tracing_run_errand(struct tracing *tracing)
{
	AUTO(message_free) struct message request = { 0 };
	struct errand errand;
	int result;

	if (message_receive(tracing->socket, &request) < 0 || request.blob.len != sizeof(errand))
		return false;
	memcpy(&errand, request.blob.data, sizeof(errand));
	result = carry_out(tracing, &errand, message_has_fd(&request, 0) ? request.fds[0] : -1);
	/* A server that has gone on counts on us to answer. */
	if (result == -EOPNOTSUPP && real_time() > errand.awaited_until)
		trap_send_answer(tracing->listener, errand.id, -EINTR);
	tracing_reply(tracing, errand.id, result);
	return true;
}
