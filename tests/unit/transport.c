/* What all transports share: the server's step, timers, the trap and the union. */
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "session/server.h"
#include "support.h"
#include "transport/stand_in.h"
#include "transport/timer.h"
#include "transport/trap/trap.h"
#include "transport/union.h"

#define ONE_DEVICE "{driver: generic}"

static struct server server;
static unsigned int calls; /* of the function that the running test watches */

static void start_server(void)
{
	load(ONE_DEVICE);
	assert_int_equal(server_init(&server, host, NULL), 0);
	calls = 0;
}

static void announce_change(void)
{
	world_emit(&host->world, &(struct change){ .kind = CHANGE_VALUES });
}

/* Serves for @duration, and returns how many steps that took. */
static unsigned int serve_for(uint64_t duration)
{
	uint64_t end = real_time() + duration;
	unsigned int steps = 0;

	while (real_time() < end) {
		server.deadline = MIN(server.deadline, end);
		assert_int_equal(server_step(&server, true), 0);
		steps++;
	}
	return steps;
}

static void count_firing(struct timer *timer)
{
	calls++;
}

static void a_timer_ignores_changes_and_fires_once(void **state)
{
	struct timer distant = { 0 }, due = { 0 };

	start_server();
	timer_start(&host->world.waiting, &distant, real_time() + 3600 * NS_PER_S, count_firing);
	timer_start(&host->world.waiting, &due, 0, count_firing);
	for (int i = 0; i < 3; i++) {
		announce_change();
		server_step(&server, false);
	}
	assert_int_equal(calls, 1);
	assert_int_equal(server.deadline, distant.call.retry_at);

	timer_stop(&distant);
	server_step(&server, false);
	assert_int_equal(server.deadline, NEVER);
	server_release(&server);
}

static void change_and_wait_again(struct call *call)
{
	calls++;
	announce_change();
	wait_park(&host->world.waiting, call, change_and_wait_again);
}

static void a_call_that_changes_the_host_at_each_attempt_does_not_spin(void **state)
{
	struct call call = { .retry_at = NEVER };
	unsigned int before;

	start_server();
	change_and_wait_again(&call);
	assert_in_range(serve_for(100 * NS_PER_MS), 1, 20);

	/* A change from outside still reaches the call at once. */
	before = calls;
	announce_change();
	server_step(&server, false);
	assert_int_equal(calls, before + 1);
	wait_cancel(&call);
	server_release(&server);
}

static void change_while_catching_up(struct transport *transport, bool reshaped)
{
	calls++;
	announce_change();
}

static void free_nothing(struct transport *transport)
{
}

static void a_change_while_transports_catch_up_does_not_loop(void **state)
{
	static const struct transport_ops ops = {
		.changed = change_while_catching_up,
		.free = free_nothing,
	};
	struct transport transport = { .ops = &ops, .static_files = true };

	start_server();
	assert_int_equal(server_add_transport(&server, &transport, NULL), 0);
	assert_true(host_control(host)->static_files);
	announce_change();
	for (int i = 0; i < 3; i++)
		server_step(&server, false);
	assert_int_equal(calls, 2);
	assert_int_equal(server.deadline, NEVER);

	server_release(&server);
	assert_false(host_control(host)->static_files);
}

/* Two services of the trap share sched_get_priority_max(), and tell their calls by its argument. */
enum { FIRST_POLICY = 1001, SECOND_POLICY = 1002, UNTRAPPED_POLICY = 1003 };

static int64_t answer_at_once(struct trap_service *service, struct call *call, const uint64_t *args)
{
	return call_write_memory(call, args[1], &call->who.pid, sizeof(call->who.pid));
}

static int64_t answer_at_third_attempt(struct trap_service *service, struct call *call,
				       const uint64_t *args)
{
	calls++;
	if (calls == 3)
		return calls;
	call->retry_at = real_time() + NS_PER_MS;
	return -EWAIT;
}

static void free_service(struct trap_service *service)
{
}

static int start_service(const struct trap_options *options, struct trap_service **service,
			 struct rdmasim_error *err)
{
	static const struct trap_service_ops ops = { .free = free_service };
	static struct trap_service stateless = { .ops = &ops };

	*service = &stateless;
	return 0;
}

static const struct trap_rule first_rules[] = {
	{ .nr = SYS_sched_get_priority_max,
	  .when = { TRAP_ARG_IS(0, FIRST_POLICY) },
	  .handle = answer_at_once },
	{ 0 },
};
static const struct trap_rule second_rules[] = {
	{ .nr = SYS_sched_get_priority_max,
	  .when = { TRAP_ARG_IS_PARAMETER(0) },
	  .handle = answer_at_third_attempt },
	{ 0 },
};
static const struct trap_service_type services[] = {
	{ .rules = first_rules, .start = start_service },
	{ .rules = second_rules, .parameter = SECOND_POLICY, .start = start_service },
	{ 0 },
};

/* Hands the listener over on @channel, and returns whether every call had the right result. */
static bool be_client(int channel)
{
	struct trap_reserved reserved;
	struct message message = { .fds = { trap_install(services, channel, &reserved, NULL) },
				   .fd_count = 1 };
	pid_t told = 0;

	if (message_send(channel, &message) < 0)
		return false;
	if (syscall(SYS_sched_get_priority_max, FIRST_POLICY, &told) != 0 || told != getpid())
		return false;
	if (syscall(SYS_sched_get_priority_max, SECOND_POLICY) != 3)
		return false;
	return syscall(SYS_sched_get_priority_max, UNTRAPPED_POLICY) < 0 && errno == EINVAL;
}

static void a_trap_serves_the_rules_of_several_services(void **state)
{
	AUTO(message_free) struct message message = { 0 };
	struct trap_options options = { .loop = &server.loop, .services = services };
	struct transport *trap;
	int ends[2], status;
	pid_t client;

	start_server();
	options.queue = &host->world.waiting;
	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
	client = fork();
	if (client == 0)
		_exit(be_client(ends[1]) ? EXIT_SUCCESS : EXIT_FAILURE);
	close(ends[1]);
	assert_int_equal(message_receive(ends[0], &message), 0);
	close(ends[0]);
	assert_int_equal(trap_serve(take_fd(&message.fds[0]), &options, &trap, NULL), 0);
	assert_int_equal(server_add_transport(&server, trap, NULL), 0);

	while (waitpid(client, &status, WNOHANG) == 0)
		serve_for(NS_PER_MS);
	assert_int_equal(status, 0);
	server_step(&server, false);
	assert_false(server_has_clients(&server));
	server_release(&server);
}

static void a_union_adds_stand_ins_that_cannot_be_used(void **state)
{
	struct call *call = OWN_CALL(CALL_NO_WAIT);
	struct union_options options = { .with_machine = true };
	struct union_tree united;
	struct tree *tree = &united.tree;
	struct tree_file *file;
	struct tree_node node;

	if (access("/sys/class/mem", F_OK) < 0)
		skip();
	load(ONE_DEVICE);
	options.inner = host_files(host);
	union_init(&united, &options);

	assert_int_equal(tree_resolve(tree, call, "/sys/class/infiniband", &node), 0);
	assert_false(stand_in_is_id(node.id));
	assert_int_equal(tree_resolve(options.inner, call, "/sys/class/mem", &node), -ENOENT);
	assert_int_equal(tree_resolve(tree, call, "/sys/class/mem", &node), 0);
	assert_true(stand_in_is_id(node.id) && S_ISDIR(node.mode));
	assert_int_equal(tree->ops->open(tree, call, node.id, O_RDONLY, &file), -EACCES);
	assert_int_equal(tree->ops->chmod(tree, call, node.id, 0700), -EPERM);
	assert_int_equal(tree_resolve(tree, call, "/sys/class/mem/null", &node), -ENOENT);
	union_release(&united);
}

SUITE("transport", TEST(a_timer_ignores_changes_and_fires_once),
      TEST(a_call_that_changes_the_host_at_each_attempt_does_not_spin),
      TEST(a_change_while_transports_catch_up_does_not_loop),
      TEST(a_trap_serves_the_rules_of_several_services),
      TEST(a_union_adds_stand_ins_that_cannot_be_used))
