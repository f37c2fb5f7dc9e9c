/* The server's side of the tracer: its start and end, and the errands that it is sent on. */
#include "transport/trap/tracer.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/time.h"
#include "transport/channel/message.h"
#include "transport/trap/client_user.h"
#include "transport/trap/registers.h"

/* A client that does not run, as in a paused container, holds the server up for this long. */
#define PATIENCE_MS 1000

static void tracer_free(struct tracer *tracer)
{
	loop_remove(tracer->trap->options->loop, &tracer->hang_up);
	if (tracer->socket >= 0) {
		/* A fork of this process may hold the socket too. */
		shutdown(tracer->socket, SHUT_RDWR);
		close(tracer->socket);
	}
	/* This fails at once if another part of the program has reaped it, or after a fork. */
	if (tracer->pid > 0)
		TEMP_FAILURE_RETRY(waitpid(tracer->pid, NULL, 0));
	if (tracer->board != MAP_FAILED)
		munmap(tracer->board, sizeof(*tracer->board));
	free(tracer);
}
DEFINE_AUTO(tracer_free, struct tracer)

/* Replies to earlier errands, which came too late, are passed over. */
static int await_reply(const struct tracer *tracer, uint64_t id, int patience_ms)
{
	for (;;) {
		AUTO(message_free) struct message reply = { 0 };
		struct pollfd readable = { .fd = tracer->socket, .events = POLLIN };

		if (TEMP_FAILURE_RETRY(poll(&readable, 1, patience_ms)) == 0)
			return -EINPROGRESS;
		if (message_receive(tracer->socket, &reply) < 0)
			return -EOPNOTSUPP;
		if (reply.blob.len == sizeof(id) && memcmp(reply.blob.data, &id, sizeof(id)) == 0)
			return reply.code;
	}
}

static void note_death(struct watch *hang_up, short events)
{
	struct tracer *tracer = container_of(hang_up, struct tracer, hang_up);

	hang_up->fd = -1;
	tracer->board->has_let_go = true;
	trap_complain(tracer->trap, OBSTACLE_TRACER_KILLED);
}

/* The tracer takes no signal, from its first instruction on. */
static pid_t fork_without_signals(void)
{
	sigset_t all_signals, old_mask;
	pid_t pid;

	sigfillset(&all_signals);
	pthread_sigmask(SIG_SETMASK, &all_signals, &old_mask);
	pid = fork();
	if (pid != 0)
		pthread_sigmask(SIG_SETMASK, &old_mask, NULL);
	return pid;
}

int tracer_start(struct trap *trap, pid_t first_client)
{
	AUTO(tracer_free) struct tracer *tracer = NULL;
	int ends[2], ret;

	if (!REGISTERS_ARE_KNOWN)
		return -EOPNOTSUPP;
	tracer = malloc(sizeof(*tracer));
	if (!tracer)
		return -ENOMEM;
	*tracer = (struct tracer){
		.trap = trap,
		.socket = -1,
		.board = mmap(NULL, sizeof(*tracer->board), PROT_READ | PROT_WRITE,
			      MAP_SHARED | MAP_ANONYMOUS, -1, 0),
	};
	if (tracer->board == MAP_FAILED ||
	    socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return last_error();
	tracer->socket = ends[0];

	tracer->pid = fork_without_signals();
	if (tracer->pid == 0)
		tracer_main(trap->options, tracer->board, trap->listener.fd, ends[1], first_client);
	close(ends[1]);
	if (tracer->pid < 0)
		return -EAGAIN;
	fcntl(tracer->socket, F_SETFL, O_NONBLOCK);
	trap->under_yama = access("/proc/sys/kernel/yama", F_OK) == 0;
	ret = await_reply(tracer, 0, -1);
	if (ret < 0)
		return ret;
	tracer->hang_up = (struct watch){ .fd = tracer->socket, .ready = note_death };
	if (loop_add(trap->options->loop, &tracer->hang_up) < 0)
		return -ENOMEM;
	trap->tracer = TAKE(tracer);
	return 0;
}

void tracer_stop(struct trap *trap)
{
	if (trap->tracer)
		tracer_free(TAKE(trap->tracer));
}

int tracer_ask(struct trapped_call *trapped, struct errand *errand, int fd)
{
	AUTO(message_free) struct message request = { 0 };
	struct tracer *tracer = trapped->trap->tracer;
	int ret;

	if (!tracer || trapped->is_i386)
		return -EOPNOTSUPP;
	errand->id = trapped->id;
	errand->tid = trapped->call.who.pid;
	errand->awaited_until = real_time() + PATIENCE_MS * NS_PER_MS / 2;
	text_append(&request.blob, errand, sizeof(*errand));
	message_put_fd(&request, 0, fd);
	ret = message_send(tracer->socket, &request);
	message_take_fd(&request, 0);
	if (ret == 0)
		ret = await_reply(tracer, errand->id, PATIENCE_MS);
	else
		ret = -EOPNOTSUPP;
	trapped->answered = ret != -EOPNOTSUPP;
	return ret;
}

void tracer_note_call(const struct trap *trap, uint64_t id)
{
	const uint64_t oldest = trap->parked.len > 0 ? trap->parked.items[0]->id : id;

	if (!trap->tracer)
		return;
	atomic_store_explicit(&trap->tracer->board->oldest_call, oldest, memory_order_relaxed);
	atomic_store_explicit(&trap->tracer->board->latest_call, id, memory_order_relaxed);
}

int tracer_inject(struct trapped_call *trapped, const struct injection *injection)
{
	struct errand errand = {
		.kind = ERRAND_INJECT,
		.client_fd = injection->client_fd,
		.close_on_exec = injection->close_on_exec,
		.is_file = injection->is_file,
		.least = injection->least,
	};

	return tracer_ask(trapped, &errand, injection->client_fd < 0 ? injection->our_fd : -1);
}

struct thread_fact tracer_new_fact(const struct trap *trap, pid_t tid)
{
	if (!trap->tracer || trap->tracer->board->has_let_go)
		return (struct thread_fact){ 0 };
	return (struct thread_fact){ .tid = tid, .generation = trap->tracer->board->generation };
}

bool tracer_fact_holds(const struct trap *trap, const struct thread_fact *fact, pid_t tid)
{
	const struct thread_fact now = tracer_new_fact(trap, tid);

	return now.tid != 0 && now.tid == fact->tid && now.generation == fact->generation;
}

/*
 * Yama lets only an ancestor read a process's memory, or whoever the process has named. The server
 * of a joiner is no ancestor, and neither is that of an orphan.
 */
bool tracer_gain_access(struct trapped_call *trapped)
{
	struct trap *trap = trapped->trap;
	const pid_t tid = trapped->call.who.pid;
	AUTO(close) int memory = -1;

	if (!trap->under_yama || !trap->tracer)
		return false;
	if (tracer_fact_holds(trap, &trap->reachable, tid))
		return false;
	memory = client_user_open(tid, "mem", O_RDONLY);
	if (memory == -EACCES || memory == -EPERM) {
		struct errand errand = { .kind = ERRAND_DECLARE_SERVER, .other = getpid() };

		tracer_ask(trapped, &errand, -1);
	}
	trap->reachable = tracer_new_fact(trap, tid);
	return trapped->answered;
}
