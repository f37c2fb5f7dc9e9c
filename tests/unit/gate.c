/*
 * The gate, for every operation that takes a fault and every kind of request. A delayed request
 * changes nothing and holds up nobody, and once it is let go it ends as if it had never waited.
 */
#include <fcntl.h>

#include "ask.h"
#include "fake_client.h"
#include "model/faults.h"
#include "session/host.h"
#include "views/nldev/protocol.h"

#define FIRST_QP 100 /* this one is bound to a QP counter, and the next one is not */

/* What a netlink request holds beside its port. */
enum {
	DUMP = BIT(0),
	ABOUT_QPS = BIT(1),
	MANUAL_MODE = BIT(2),
	THE_COUNTER = BIT(3),
	BOUND_QP = BIT(4),
	UNBOUND_QP = BIT(5),
	OPTIONAL_COUNTERS = BIT(6),
	SUB_DEVICE = BIT(7),
};

struct request_row {
	/* Asks about the device @name, and appends the outcome. Returns 0 or -EWAIT. */
	int (*make)(struct call *call, const char *name, const struct request_row *row,
		    struct text *out);
	const char *path;
	enum nldev_command command;
	unsigned int holds;
	enum operation verb;
};

static int finish(struct text *out, ssize_t result)
{
	if (result == -EWAIT)
		return -EWAIT;
	return text_printf(out, " gave %zd", result);
}

static struct tree_file *open_file(struct call *call, const char *name, const char *path, int flags)
{
	struct tree *tree = host_files(host);
	struct tree_file *file;
	struct tree_node node;

	assert_int_equal(tree_resolve(tree, call, format("/sys/class/infiniband/%s/%s", name, path),
				      &node),
			 0);
	assert_int_equal(tree->ops->open(tree, call, node.id, flags, &file), 0);
	return file;
}

static int read_file(struct call *call, const char *name, const struct request_row *row,
		     struct text *out)
{
	struct tree_file *file = open_file(call, name, row->path, O_RDONLY);
	const void *data;
	ssize_t len = file->ops->read(file, call, 0, RDMASIM_PAGE_SIZE, false, &data);

	if (len > 0)
		text_append(out, data, len);
	file->ops->close(file);
	return finish(out, len);
}

static int write_file(struct call *call, const char *name, const struct request_row *row,
		      struct text *out)
{
	struct tree_file *file = open_file(call, name, row->path, O_WRONLY);
	ssize_t len = file->ops->write(file, call, 0, "5", 1);

	file->ops->close(file);
	return finish(out, len);
}

static int plug_spare(struct call *call, const char *name, const struct request_row *row,
		      struct text *out)
{
	const char *const words[] = { "plug", format("%s_spare", name) };
	const struct action_line line = { .words = words, .count = ARRAY_SIZE(words) };

	return finish(out, control_execute(host_control(host), call, &line, out, NULL));
}

static void want_all_optional_counters(struct nlmsghdr *request, const struct rdmasim_port *port)
{
	struct nlattr *nest = mnl_attr_nest_start(request, A_STAT_HWCOUNTERS);

	for (uint32_t i = port->stats->ordinary; i < port->stats->count; i++)
		mnl_attr_put_u32(request, A_STAT_HWCOUNTER_INDEX, i);
	mnl_attr_nest_end(request, nest);
}

static int use_netlink(struct call *call, const char *name, const struct request_row *row,
		       struct text *out)
{
	const struct rdmasim_port *port = port_of(name, 1);
	struct nlmsghdr *request =
		start_request(port, row->command, row->holds & DUMP ? NLM_F_DUMP : NLM_F_ACK);

	if (row->holds & ABOUT_QPS)
		mnl_attr_put_u32(request, A_STAT_RES, A_RES_QP);
	if (row->holds & MANUAL_MODE)
		mnl_attr_put_u32(request, A_STAT_MODE, QP_COUNTER_MANUAL);
	if (row->holds & THE_COUNTER)
		mnl_attr_put_u32(request, A_STAT_COUNTER_ID, port->qp_counters.items[0]->id);
	if (row->holds & BOUND_QP)
		mnl_attr_put_u32(request, A_RES_LQPN, FIRST_QP);
	if (row->holds & UNBOUND_QP)
		mnl_attr_put_u32(request, A_RES_LQPN, FIRST_QP + 1);
	if (row->holds & OPTIONAL_COUNTERS)
		want_all_optional_counters(request, port);
	if (row->holds & SUB_DEVICE) {
		mnl_attr_put_strz(request, A_DEV_NAME, format("%s_smi", name));
		mnl_attr_put_u8(request, A_DEV_TYPE, RDMASIM_SUB_DEVICE_SMI);
	}
	return send_request(call, request, out);
}

/* Programs that have a QP each, and a context that has yet to be started. */
static struct program {
	struct fake_client *client;
	struct verbs_qp *qp;
	struct verbs_ucontext unstarted;
} slow_program, fast_program;

static void start_program(struct program *program, const char *name)
{
	*program = (struct program){ .client = fake_client_open(name, NULL) };
	program->qp = fake_qp(program->client, IBV_QPT_RC);
	assert_int_equal(verbs_open_context(device(name), &program->unstarted), 0);
}

static void end_program(struct program *program)
{
	verbs_close_context(&program->unstarted);
	fake_client_close(TAKE(program->client));
}

static int use_verb(struct call *call, const char *name, const struct request_row *row,
		    struct text *out)
{
	struct program *program = same(name, "slow") ? &slow_program : &fast_program;
	struct fake_client *client = program->client;
	const struct verbs_region region = fake_region(client, 0, 1, 0);
	const struct verbs_cq_plan cq_plan = { .entries = 1 };
	const struct verbs_qp_plan qp_plan = fake_qp_plan(client, IBV_QPT_UD);
	const struct ibv_qp_attr reset = { .qp_state = IBV_QPS_RESET };
	struct verbs_pd *pd;
	struct verbs_mr *mr;
	struct verbs_cq *cq;
	struct verbs_qp *qp;

	switch (row->verb) {
	case OP_OPEN_DEVICE:
		return finish(out, verbs_start_context(call, &program->unstarted, region.memory));
	case OP_ALLOC_PD:
		return finish(out, verbs_alloc_pd(call, &client->context, &pd));
	case OP_REG_MR:
		return finish(out, verbs_reg_mr(call, &region, &mr));
	case OP_CREATE_CQ:
		return finish(out, verbs_create_cq(call, &client->context, &cq_plan, &cq));
	case OP_CREATE_QP:
		return finish(out, verbs_create_qp(call, &qp_plan, &qp));
	default:
		return finish(out, verbs_modify_qp(call, program->qp, &reset, IBV_QP_STATE));
	}
}

#define BIND (ABOUT_QPS | MANUAL_MODE | UNBOUND_QP)

static const struct request_row switch_on = { use_netlink, .command = CMD_STAT_SET,
					      .holds = OPTIONAL_COUNTERS };

static const struct request_row requests[] = {
	{ read_file, .path = "ports/1/state" },
	{ read_file, .path = "ports/1/counters/symbol_error" },
	{ read_file, .path = "ports/1/hw_counters/out_of_buffer" },
	{ write_file, .path = "node_desc" },
	{ plug_spare },
	{ use_netlink, .command = CMD_PORT_GET },
	{ use_netlink, .command = CMD_PORT_GET, .holds = DUMP },
	{ use_netlink, .command = CMD_STAT_GET },
	{ use_netlink, .command = CMD_STAT_GET, .holds = ABOUT_QPS | THE_COUNTER },
	{ use_netlink, .command = CMD_STAT_GET, .holds = ABOUT_QPS | DUMP },
	{ use_netlink, .command = CMD_STAT_SET, .holds = OPTIONAL_COUNTERS },
	{ use_netlink, .command = CMD_STAT_SET, .holds = BIND },
	{ use_netlink, .command = CMD_STAT_SET, .holds = BIND | THE_COUNTER },
	{ use_netlink, .command = CMD_STAT_SET, .holds = BIND | OPTIONAL_COUNTERS },
	{ use_netlink, .command = CMD_STAT_DEL, .holds = ABOUT_QPS | THE_COUNTER | BOUND_QP },
	{ use_netlink, .command = CMD_RES_QP_GET_RAW, .holds = BOUND_QP },
	{ use_netlink, .command = CMD_RES_QP_GET_RAW, .holds = DUMP },
	{ use_netlink, .command = CMD_NEWDEV, .holds = SUB_DEVICE },
	{ use_verb, .verb = OP_OPEN_DEVICE },
	{ use_verb, .verb = OP_ALLOC_PD },
	{ use_verb, .verb = OP_REG_MR },
	{ use_verb, .verb = OP_CREATE_CQ },
	{ use_verb, .verb = OP_CREATE_QP },
	{ use_verb, .verb = OP_MODIFY_QP },
};

static void prepare_host(void)
{
	static const char *const names[] = { "slow", "fast" };
	uint32_t id;

	load("{model: connectx-8, name: slow, ports: [{gid_table_size: 1, pkey_table_size: 1}]}, "
	     "{model: connectx-8, name: fast, ports: [{gid_table_size: 1, pkey_table_size: 1}]}, "
	     "{model: connectx-3, name: slow_spare}, {model: connectx-3, name: fast_spare}");
	ctl("unplug *_spare");
	ctl("qp create */1 RC count=2");
	each_row(name, names)
		assert_int_equal(qp_counter_bind_new(NO_WAIT, port_of(*name, 1), FIRST_QP, &id), 0);
	ctl("qp add * 100 out_of_buffer 7");
	ctl("advance 1s");
}

static void prepare_for(const struct request_row *row)
{
	prepare_host();
	if (row->make != use_verb)
		return;
	start_program(&slow_program, "slow");
	start_program(&fast_program, "fast");
}

static void end_programs(void)
{
	if (!slow_program.client)
		return;
	end_program(&slow_program);
	end_program(&fast_program);
}

/* A request that is retried through the host's queue, as a transport would. */
struct attempt {
	struct call call;
	const struct request_row *row;
	struct text outcome;
	unsigned int tries;
};

static void try_again(struct call *call)
{
	struct attempt *attempt = container_of(call, struct attempt, call);

	attempt->tries++;
	text_truncate(&attempt->outcome, 0);
	if (attempt->row->make(call, "slow", attempt->row, &attempt->outcome) == -EWAIT)
		wait_park(&host->world.waiting, call, try_again);
}

static void start(struct attempt *attempt, const struct request_row *row)
{
	*attempt = (struct attempt){ .call = { .who.admin = true, .mode = CALL_MAY_WAIT },
				     .row = row };
	try_again(&attempt->call);
}

static void expect_no_wait_on_the_other_device(const struct request_row *row)
{
	AUTO(text_free) struct text outcome = { 0 };

	assert_int_equal(row->make(OWN_CALL(CALL_MAY_WAIT), "fast", row, &outcome), 0);
}

/* Returns whether the request reached the operation. */
static bool check_delay(const char *operation, const struct request_row *row,
			const struct text *usual_outcome)
{
	struct wait_queue *queue;
	struct attempt attempt;
	const char *before;
	uint64_t changes;
	bool waited;

	prepare_for(row);
	queue = &host->world.waiting;
	ctl(format("delay slow* %s forever", operation));
	before = snapshot();
	changes = queue->changes;
	start(&attempt, row);
	waited = wait_is_parked(&attempt.call);
	if (waited) {
		/* The action's change brings one more attempt, and then the queue sleeps. */
		wait_run_due(queue);
		assert_agree(attempt.tries, 2);
		assert_agree(wait_next_due(queue), NEVER);
		assert_agree(queue->changes, changes);
		assert_agree(same(snapshot(), before), true);
	}
	expect_no_wait_on_the_other_device(row);
	ctl(format("delay slow* %s off", operation));
	wait_run_due(queue);
	assert_false(wait_is_parked(&attempt.call));
	assert_agree(attempt.outcome.len, usual_outcome->len);
	assert_memory_equal(attempt.outcome.data, usual_outcome->data, usual_outcome->len);
	text_free(&attempt.outcome);
	end_programs();
	return waited;
}

static void a_delay_on_any_operation_holds_only_its_own_request(void **state)
{
	bool reached[FAULTY_OPERATIONS] = { 0 };

	each_row(row, requests) {
		struct attempt usual;

		prepare_for(row);
		start(&usual, row);
		end_programs();
		assert_false(wait_is_parked(&usual.call));
		for (int operation = 0; operation < FAULTY_OPERATIONS; operation++) {
			const char *name = operation_table[operation].name;

			where = format("request %td under %s", row - requests, name);
			if (check_delay(name, row, &usual.outcome))
				reached[operation] = true;
		}
		text_free(&usual.outcome);
		end_test(NULL);
	}
	for (int operation = 0; operation < FAULTY_OPERATIONS; operation++)
		if (!reached[operation])
			fail_msg("no request waits for %s", operation_table[operation].name);
}

static void a_failure_of_any_operation_reaches_some_request(void **state)
{
	for (int operation = 0; operation < FAULTY_OPERATIONS; operation++) {
		const char *name = operation_table[operation].name;
		bool noticed = false;

		each_row(row, requests) {
			struct attempt usual, failed;

			prepare_for(row);
			start(&usual, row);
			end_programs();
			prepare_for(row);
			ctl(format("fail slow* %s EIO", name));
			start(&failed, row);
			end_programs();
			if (usual.outcome.len != failed.outcome.len ||
			    memcmp(usual.outcome.data, failed.outcome.data, usual.outcome.len) != 0)
				noticed = true;
			text_free(&usual.outcome);
			text_free(&failed.outcome);
		}
		if (!noticed)
			fail_msg("no request notices a failure of %s", name);
	}
}

static void a_request_that_is_retried_is_recorded_once(void **state)
{
	struct attempt attempt;

	prepare_host();
	ctl("delay slow query_port forever");
	ctl("accesses --reset");
	start(&attempt, &requests[0]);
	wait_run_due(&host->world.waiting);
	ctl("delay slow query_port off");
	wait_run_due(&host->world.waiting);
	assert_int_equal(attempt.tries, 3);
	assert_string_equal(ctl("accesses"), "slow ports/1/state 1\n");
	assert_string_equal(ctl("accesses --all"),
			    "slow ports/1/state 1\nslow/1 driver:query_port 1\n");
	text_free(&attempt.outcome);
}

static void a_held_bind_makes_its_counter_only_once(void **state)
{
	static const struct request_row bind = { use_netlink, .command = CMD_STAT_SET,
						 .holds = BIND };
	struct attempt attempt;

	prepare_host();
	ctl("delay slow counter_bind_qp forever");
	ctl("accesses --reset");
	start(&attempt, &bind);
	wait_run_due(&host->world.waiting);
	assert_contains(ctl("accesses --all"), "slow/1 driver:counter_bind_qp 0\n");
	ctl("delay slow counter_bind_qp off");
	wait_run_due(&host->world.waiting);
	assert_string_equal(ctl("accesses --all"),
			    "slow netlink:STAT_SET 1\n"
			    "slow/1 driver:counter_alloc_stats 1\n"
			    "slow/1 driver:counter_bind_qp 1\n");
	text_free(&attempt.outcome);
}

static void an_operation_that_takes_no_fault_is_refused_with_advice(void **state)
{
	prepare_host();
	assert_int_equal(try_ctl("fail slow query_gid EIO"), -EINVAL);
	assert_contains(last.message, "query_gid takes no fault");
}

static int ignore_entry(struct tree_visitor *visitor, const char *name,
			const struct tree_node *node)
{
	return 0;
}

static void only_all_lists_writes_commands_and_operations(void **state)
{
	static const struct request_row write_desc = { write_file, .path = "node_desc" };
	AUTO(text_free) struct text outcome = { 0 };
	struct tree *tree;
	struct tree_node node;

	prepare_host();
	tree = host_files(host);
	ctl("accesses --reset");
	write_file(NO_WAIT, "slow", &write_desc, &outcome);
	use_netlink(NO_WAIT, "slow", &switch_on, &outcome);
	assert_int_equal(tree_resolve(tree, NO_WAIT, "/sys/class/infiniband/slow/ports", &node), 0);
	tree->ops->list(tree, NO_WAIT, node.id, &(struct tree_visitor){ ignore_entry });
	snapshot(); /* rdmasim's own look at the host leaves no trace */

	assert_string_equal(ctl("accesses"), "slow list:ports 1\n");
	assert_string_equal(ctl("accesses --all"),
			    "slow netlink:STAT_SET 1\n"
			    "slow driver:modify_device 1\n"
			    "slow/1 driver:modify_hw_stat 3\n"
			    "slow list:ports 1\n"
			    "slow write:node_desc 1\n");
	assert_contains(ctl("accesses --json --all"),
			"{\"device\":\"slow\",\"port\":1,\"what\":\"driver:modify_hw_stat\","
			"\"count\":3}");
}

/* clang-format off */
SUITE("gate",
	TEST(a_delay_on_any_operation_holds_only_its_own_request),
	TEST(a_failure_of_any_operation_reaches_some_request),
	TEST(a_request_that_is_retried_is_recorded_once),
	TEST(a_held_bind_makes_its_counter_only_once),
	TEST(an_operation_that_takes_no_fault_is_refused_with_advice),
	TEST(only_all_lists_writes_commands_and_operations))
