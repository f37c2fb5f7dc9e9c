/* The seccomp listener: takes each trapped call, keeps it while it waits, and answers it. */
#include "transport/trap/listener.h"

#include <fcntl.h>
#include <linux/audit.h>
#include <linux/seccomp.h>
#include <sys/ioctl.h>

#include "base/process.h"
#include "transport/trap/network.h"
#include "transport/trap/registers.h"
#include "transport/trap/tracer.h"
#include "transport/trap/unreadable.h"

#ifndef SECCOMP_IOCTL_NOTIF_SET_FLAGS
#define SECCOMP_IOCTL_NOTIF_SET_FLAGS SECCOMP_IOW(4, __u64)
#define SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP 1UL
#endif

#define CALLS_IN_A_ROW_MAX 32
#define SIGHTINGS_FOR_MAIN_THREAD 2
#define SIGHTINGS_FOR_OTHER_THREAD 4

/* A signal that stops or freezes the server interrupts its wait for the listener's lock. */
static bool request_succeeds(int listener, unsigned long request, void *argument)
{
	return TEMP_FAILURE_RETRY(ioctl(listener, request, argument)) == 0;
}

void trap_send_answer(int listener, uint64_t id, int64_t result)
{
	struct seccomp_notif_resp response = { .id = id };

	if (result == TRAP_LET_THROUGH)
		response.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
	else if (result < 0)
		response.error = (int)result;
	else
		response.val = result;
	/* This fails only if the caller has been killed. */
	request_succeeds(listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
}

void trap_wake_synchronously(const struct trap *trap, bool on)
{
	ioctl(trap->listener.fd, SECCOMP_IOCTL_NOTIF_SET_FLAGS,
	      on ? SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP : 0);
}

bool trap_id_is_waiting(int listener, uint64_t id)
{
	return request_succeeds(listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &id);
}

bool trap_call_is_waiting(const struct call *call)
{
	return trap_caller_waits(trap_call_of(call));
}

void trap_restart_after_signals(struct call *call)
{
	trap_call_of(call)->restarts = true;
	call->interruptible = false;
}

void trap_keep_progress(struct call *call, struct trap_progress *progress)
{
	trap_call_of(call)->progress = progress;
}

void trap_wait_for_kernel(struct call *call)
{
	trap_call_of(call)->kernel_can_wait = true;
	call->interruptible = true;
}

/* Lets go of everything that the call holds, without answering it. */
static void end_call(struct trapped_call *trapped)
{
	struct trap *trap = trapped->trap;

	wait_cancel(&trapped->call);
	timer_stop(&trapped->signal_check);
	if (trapped->progress)
		trapped->progress->free(trapped->progress);
	if (trapped != trap->spare) {
		vec_remove_value(&trap->parked, trapped);
		free(trapped);
	}
}

static void answer(struct trapped_call *trapped, int64_t result)
{
	if (!trapped->answered)
		trap_send_answer(trapped->trap->listener.fd, trapped->id, result);
	end_call(trapped);
}

static void answer_when_settled(struct call *call)
{
	struct trapped_call *trapped = trap_call_of(call);

	answer(trapped, trapped->result);
}

static void check_signals(struct timer *timer);

static void plan_signal_check(struct trapped_call *trapped)
{
	timer_start(trapped->trap->options->queue, &trapped->signal_check,
		    real_time() + PROCESS_SIGNAL_CHECK_NS, check_signals);
}

static bool signal_ends_wait(const struct call *call)
{
	if (call->interruptible)
		return process_has_signal(call->who.pid);
	return process_is_dying(call->who.pid);
}

/*
 * Returns the result with which a signal ends the wait, or -EWAIT.
 *
 * The kernel acts on a request to restart only in the thread that it has chosen for the signal. Any
 * other thread would see the request as an errno. /proc does not name the chosen thread. But a
 * signal that stays pending waits for a thread that is parked, and the main thread is preferred.
 */
static int64_t restart_if_signalled(struct trapped_call *trapped)
{
	const pid_t tid = trapped->call.who.pid;
	/* The tracer takes the usual request for the trap's own doing; see tracer_signals.c. */
	const int restart = trapped->trap->tracer ? RESTART_IF_NO_HANDLER : RESTART_IF_SA_RESTART;

	if (!process_has_signal(tid)) {
		trapped->signal_sightings = 0;
		return -EWAIT;
	}
	trapped->signal_sightings++;
	if (process_must_take_signal(tid))
		return restart;
	if (trapped->signal_sightings >= SIGHTINGS_FOR_MAIN_THREAD && process_id(tid) == tid)
		return restart;
	return trapped->signal_sightings >= SIGHTINGS_FOR_OTHER_THREAD ? -EINTR : -EWAIT;
}

/*
 * The caller's killable wait does not end by itself for a signal that dumps core, like SIGQUIT. If
 * the caller is traced, it ends only for SIGKILL.
 */
static void check_signals(struct timer *timer)
{
	struct trapped_call *trapped = container_of(timer, struct trapped_call, signal_check);
	int64_t result = trapped->kernel_can_wait ? TRAP_LET_THROUGH : -EINTR;

	if (trap_caller_waits(trapped)) {
		if (trapped->restarts && trapped->call.interruptible)
			result = restart_if_signalled(trapped);
		else if (!signal_ends_wait(&trapped->call))
			result = -EWAIT;
	}
	if (result == -EWAIT)
		plan_signal_check(trapped);
	else
		answer(trapped, result);
}

/* Makes the call outlive its first attempt. This cannot fail, thanks to prepare_spare(). */
static void keep_call(struct trapped_call *trapped)
{
	struct trap *trap = trapped->trap;

	if (trapped != trap->spare)
		return;
	vec_push(&trap->parked, TAKE(trap->spare));
	plan_signal_check(trapped);
}

static void attempt(struct call *call)
{
	struct trapped_call *trapped = trap_call_of(call);
	struct wait_queue *queue = trapped->trap->options->queue;
	const uint64_t changes_before = queue->changes;
	const bool has_waited = trapped != trapped->trap->spare;
	bool may_have_changed_host;
	int64_t result;

	trapped->kernel_can_wait = false;
	trapped->restarts = false;
	if (trapped->progress)
		result = trapped->progress->retry(trapped->progress, call);
	else
		result = trap_dispatch(trapped);

	if (result == -EWAIT) {
		keep_call(trapped);
		wait_park(queue, call, attempt);
		return;
	}
	if (result == -ENFILE)
		trap_complain(trapped->trap, OBSTACLE_SERVER_FULL);
	may_have_changed_host = has_waited || queue->changes != changes_before;
	if (may_have_changed_host && result != TRAP_LET_THROUGH && !trapped->answered) {
		keep_call(trapped);
		timer_stop(&trapped->signal_check);
		trapped->result = result;
		wait_until_settled(queue, call, answer_when_settled);
		return;
	}
	if (result == TRAP_LET_THROUGH && !may_have_changed_host)
		trapped->trap->calls_let_through++;
	answer(trapped, result);
}

/* Gets the memory that parking a call would need, before the call has had any effect. */
static int prepare_spare(struct trap *trap)
{
	if (!trap->spare)
		trap->spare = malloc(sizeof(*trap->spare));
	if (!trap->spare)
		return -ENOMEM;
	return vec_reserve(&trap->parked, 1);
}

static int find_namespace(struct call *call, enum namespace_key key, int number, uint64_t *netns)
{
	const struct trap_options *options = trap_call_of(call)->trap->options;
	AUTO(close) int fd = network_open_named(call->who.pid, key, number);

	if (fd < 0)
		return fd;
	if (!options->admit_namespace)
		return -EOPNOTSUPP;
	return options->admit_namespace(options, &call->who, fd, netns);
}

static bool has_interface(struct call *call, const char *name)
{
	return network_has_interface(call->who.pid, name);
}

static const struct client_ops client_ops = {
	.find_namespace = find_namespace,
	.has_interface = has_interface,
	.read_memory = trap_read_memory,
	.write_memory = trap_write_memory,
	.give_descriptor = trap_give_descriptor,
};

/* Returns the caller's thread id, or 0 if it has none that can be used here. */
static pid_t usable_id(struct trap *trap, const struct seccomp_notif *notification)
{
	if (trap->proc == PROC_UNCHECKED)
		trap->proc = process_ids_match_proc() ? PROC_OURS : PROC_FOREIGN;
	if (trap->proc == PROC_FOREIGN)
		return 0;
	return (pid_t)notification->pid;
}

static void take_call(struct trap *trap)
{
	struct seccomp_notif notification = { 0 };
	struct trapped_call *trapped;

	if (ioctl(trap->listener.fd, SECCOMP_IOCTL_NOTIF_RECV, &notification) < 0)
		return;
	if (prepare_spare(trap) < 0) {
		trap_send_answer(trap->listener.fd, notification.id, -ENOMEM);
		return;
	}
	tracer_note_call(trap, notification.id);
	trapped = trap->spare;
	*trapped = (struct trapped_call){
		.call = { .who = trap->options->who,
			  .client = &trapped->client,
			  .mode = CALL_MAY_WAIT },
		.client = client_ops,
		.trap = trap,
		.id = notification.id,
		.is_i386 = notification.data.arch == AUDIT_ARCH_I386,
		.nr = notification.data.nr,
	};
	trapped->call.who.pid = usable_id(trap, &notification);
	if (trap->options->namespace_of)
		trapped->call.who.netns =
			trap->options->namespace_of(trap->options, trapped->call.who.pid);
	memcpy(trapped->args, notification.data.args, sizeof(trapped->args));
	if (trap->options->before_call)
		trap->options->before_call(trap->options);
	attempt(&trapped->call);
}

static bool has_call(const struct trap *trap)
{
	struct pollfd listener = { .fd = trap->listener.fd, .events = POLLIN };

	return poll(&listener, 1, 0) == 1 && (listener.revents & POLLIN);
}

/*
 * An answer hands the processor to the caller, whose next call is often there when the server runs
 * again. After a call that was none of the host's business, the loop has nothing new to do.
 */
static void take_calls(struct trap *trap)
{
	const uint64_t before = trap->calls_let_through;

	take_call(trap);
	for (uint64_t taken = 1; taken < CALLS_IN_A_ROW_MAX; taken++) {
		if (trap->calls_let_through != before + taken || !has_call(trap))
			return;
		take_call(trap);
	}
}

static void listener_ready(struct watch *watch, short events)
{
	struct trap *trap = container_of(watch, struct trap, listener);

	if (events & POLLIN)
		take_calls(trap);
	if (events & (POLLHUP | POLLNVAL))
		trap->ended = true;
}

static bool trap_ended(const struct transport *transport)
{
	return container_of(transport, struct trap, transport)->ended;
}

static void trap_free(struct transport *transport)
{
	struct trap *trap = container_of(transport, struct trap, transport);

	unreadable_conclude(trap);
	loop_remove(trap->options->loop, &trap->listener);
	for (size_t end = trap->parked.len; end > 0; end--)
		if (trap->parked.items[end - 1]->kernel_can_wait)
			answer(trap->parked.items[end - 1], TRAP_LET_THROUGH);
	/* The tracer keeps the listener open, so closing ours would not end these waits. */
	while (trap->tracer && trap->parked.len > 0)
		answer(trap->parked.items[trap->parked.len - 1], -ENODEV);
	if (!trap->tracer && !trap->ended && trap->options->left_to_kernel) {
		while (trap->parked.len > 0)
			answer(trap->parked.items[trap->parked.len - 1], -ENOSYS);
		trap_leave_stand_by(trap->listener.fd, trap->options->left_to_kernel);
	}
	close(take_fd(&trap->listener.fd));
	descriptors_close(&trap->descriptors);
	close_auto(&trap->memory.fd);
	while (trap->parked.len > 0)
		end_call(trap->parked.items[trap->parked.len - 1]);
	vec_free(&trap->parked);
	free(trap->spare);
	map_free(&trap->given_numbers);
	vec_each(service, &trap->services)
		(*service)->ops->free(*service);
	vec_free(&trap->services);
	tracer_stop(trap);
	free(trap);
}

static int start_serving(struct trap *trap, const struct trap_options *options,
			 struct rdmasim_error *err)
{
	for (const struct trap_service_type *type = options->services; type->rules; type++) {
		struct trap_service *service;
		int ret;

		if (vec_reserve(&trap->services, 1) < 0)
			return error_no_memory(err);
		ret = type->start(options, &service, err);
		if (ret < 0)
			return ret;
		vec_push(&trap->services, service);
	}
	trap_wake_synchronously(trap, true);
	if (loop_add(options->loop, &trap->listener) < 0)
		return error_no_memory(err);
	return 0;
}

/* Every call of every program will need its paths read, so a client out of reach is refused. */
static int start_tracer(struct trap *trap, pid_t first_client, struct rdmasim_error *err)
{
	trap->proc = process_ids_match_proc() ? PROC_OURS : PROC_FOREIGN;
	if (trap->proc == PROC_FOREIGN)
		return trap_refuse(trap, OBSTACLE_FOREIGN_PROC, err);
	if (first_client <= 0)
		return trap_refuse(trap, OBSTACLE_OUTSIDE_PID_NAMESPACE, err);
	if (tracer_start(trap, first_client) < 0)
		trap_complain(trap, OBSTACLE_NO_TRACER);
	return 0;
}

int trap_serve(int listener, const struct trap_options *options, struct transport **transport,
	       struct rdmasim_error *err)
{
	static const struct transport_ops ops = { .ended = trap_ended, .free = trap_free };
	const pid_t first_client = fcntl(listener, F_GETOWN);
	struct trap *trap = malloc(sizeof(*trap));
	int ret;

	if (!trap) {
		close(listener);
		return error_no_memory(err);
	}
	*trap = (struct trap){
		.transport.ops = &ops,
		.options = options,
		.memory.fd = -1,
		.listener = { .fd = listener, .events = POLLIN, .ready = listener_ready },
	};
	sharing_init(&trap->sharing, first_client);
	ret = start_serving(trap, options, err);
	if (ret == 0 && options->serves_paths)
		ret = start_tracer(trap, first_client, err);
	if (ret < 0) {
		trap_free(&trap->transport);
		return ret;
	}
	*transport = &trap->transport;
	return 0;
}
