/* See plain_rings.h. */
#include "plain_rings.h"

#include "core/verbs/engine.h"

struct queues {
	VEC(struct send_work) sends;
	VEC(struct receive_work) receives;
	struct text completions;
	uint32_t completion_count;
};

struct end near, far;
struct completion latest_receive;
static uint64_t now;

static struct queues *queues_of(struct verbs_object *object)
{
	if (!object->rings)
		object->rings = calloc(1, sizeof(struct queues));
	assert_non_null(object->rings);
	return object->rings;
}

static struct queues *receives_of(struct verbs_qp *qp)
{
	return queues_of(qp->srq ? &qp->srq->object : &qp->object);
}

static bool peek_send(struct verbs_qp *qp, struct send_work *work)
{
	const struct queues *queues = queues_of(&qp->object);

	if (queues->sends.len > 0)
		*work = queues->sends.items[0];
	return queues->sends.len > 0;
}

static void pop_send(struct verbs_qp *qp, const struct send_work *work)
{
	vec_remove(&queues_of(&qp->object)->sends, 0);
}

static bool take_receive(struct verbs_qp *qp, struct receive_work *work)
{
	struct queues *queues = receives_of(qp);

	if (queues->receives.len == 0)
		return false;
	*work = queues->receives.items[0];
	vec_remove(&queues->receives, 0);
	return true;
}

static uint32_t count_receives(struct verbs_srq *srq)
{
	return queues_of(&srq->object)->receives.len;
}

static bool complete(struct verbs_cq *cq, const struct completion *completion)
{
	struct queues *queues = queues_of(&cq->object);

	if (queues->completion_count == cq->entries)
		return false;
	text_printf(&queues->completions, "%s%s:%d:%u", queues->completion_count++ ? " " : "",
		    completion->send ? "send" : "receive", completion->status,
		    completion->status == IBV_WC_SUCCESS ? completion->length : 0);
	if (completion->receive)
		latest_receive = *completion;
	return true;
}

static void release(struct verbs_object *object)
{
	struct queues *queues = queues_of(object);

	vec_free(&queues->sends);
	vec_free(&queues->receives);
	text_free(&queues->completions);
	free(queues);
}

static const struct verbs_rings rings = {
	.peek_send = peek_send,
	.pop_send = pop_send,
	.take_receive = take_receive,
	.count_receives = count_receives,
	.complete = complete,
	.release = release,
	.has_send_queue_error = true,
};

static void close_pair(void)
{
	if (near.client)
		fake_client_close(TAKE(near.client));
	if (far.client)
		fake_client_close(TAKE(far.client));
}

int end_pair_test(void **state)
{
	close_pair();
	return end_test(state);
}

static void open_end(struct end *end, const char *name, enum ibv_qp_type type)
{
	end->client = fake_client_open(name, &rings);
	end->bytes = end->client->memory->bytes;
	end->mr = fake_mr(end->client, 0, FAKE_MEMORY_SIZE, FAKE_ACCESS);
	end->qp = fake_qp(end->client, type);
}

void open_pair(const char *devices, enum ibv_qp_type type)
{
	uint64_t seed = 1;

	close_pair();
	load(devices);
	now = NS_PER_S;
	open_end(&near, "mlx5_0", type);
	open_end(&far, "mlx5_1", type);
	for (size_t i = 0; i < FAKE_MEMORY_SIZE; i += sizeof(uint64_t))
		memcpy(near.bytes + i, &(uint64_t){ next_random(&seed) }, sizeof(uint64_t));
}

void connect_pair(const char *devices, enum ibv_qp_type type)
{
	open_pair(devices, type);
	fake_bring_up(near.qp, fake_attr(near.qp, far.qp), IBV_QPS_RTS);
	fake_bring_up(far.qp, fake_attr(far.qp, near.qp), IBV_QPS_RTS);
}

struct send_work work_of(enum work_opcode opcode, uint32_t length)
{
	return (struct send_work){
		.opcode = opcode,
		.signaled = true,
		.remote_address = FAKE_MEMORY_BASE,
		.rkey = far.mr->region.key,
		.path = fake_path(far.client->context.dev),
		.remote_qpn = far.qp->number,
		.remote_qkey = FAKE_QKEY,
		.sge_count = 1,
		.sges = { { FAKE_MEMORY_BASE, length, near.mr->region.key } },
	};
}

void post_send(struct end *end, struct send_work work)
{
	assert_int_equal(vec_push(&queues_of(&end->qp->object)->sends, work), 0);
	engine_ring(end->qp);
}

void post_receive(struct end *end, uint64_t offset, uint32_t length)
{
	const struct receive_work work = {
		.sge_count = 1,
		.sges = { { FAKE_MEMORY_BASE + offset, length, end->mr->region.key } },
	};

	assert_int_equal(vec_push(&receives_of(end->qp)->receives, work), 0);
}

uint64_t step_once(void)
{
	const uint64_t next = engine_step(host->verbs->engine, now);

	return next == NEVER ? NEVER : MAX(next, now) - now;
}

void pass_time(uint64_t ns)
{
	const uint64_t end = now + ns;

	for (uint64_t wait = step_once(); wait <= end - now; wait = step_once())
		now += wait;
	now = end;
}

const char *completions(struct end *end)
{
	struct queues *queues = queues_of(&end->client->cq->object);
	const char *taken;

	pass_time(0);
	taken = format("%s", text_string(&queues->completions));
	text_free(&queues->completions);
	queues->completion_count = 0;
	return taken;
}
