/*
 * Which QP has the next turn, and when the engine runs again. QPs with work take turns in a round.
 *
 * Some doorbells are stores to memory, and posting a receive request rings none at all. The engine
 * polls for those, less and less often while nothing happens.
 */
#include "core/engine/parts.h"

/* Work is measured in bytes. A request costs about as much time as copying this many. */
#define REQUEST_COST ((size_t)16 * 1024)
#define TURN_COST_MAX SLICE_BYTES_MAX
#define STEP_COST_MAX (2 * SLICE_BYTES_MAX)

#define DATA_ALIGNMENT 4096 /* copies between buffers that are aligned alike are faster */

#define SPIN_NS (50 * NS_PER_US) /* after work, more is likely to follow within this time */
#define AWAIT_WOKEN_NS (150 * NS_PER_US) /* a program that has slept takes longer to answer */
#define NAP_SHARE 8 /* a nap is this many times shorter than the quiet time before it */
#define NAP_LEAST_NS (10 * NS_PER_US)
#define NAP_MOST_NS (20 * NS_PER_MS)
#define NAP_PER_FAILED_QP_NS NS_PER_MS /* so that polling thousands costs little too */

static void resume(struct call *call);

static void park_until(struct engine *engine, uint64_t time)
{
	engine->call.retry_at = time;
	if (time == NEVER)
		wait_cancel(&engine->call);
	else
		wait_park(&engine->host->world.waiting, &engine->call, resume);
}

static void resume(struct call *call)
{
	struct engine *engine = container_of(call, struct engine, call);

	park_until(engine, engine_step(engine, real_time()));
}

struct engine *engine_new(struct rdmasim_host *host)
{
	AUTO(free) struct engine *engine = calloc(1, sizeof(*engine));

	if (!engine)
		return NULL;
	engine->host = host;
	engine->data = aligned_alloc(DATA_ALIGNMENT, SLICE_BYTES_MAX);
	return engine->data ? TAKE(engine) : NULL;
}

void engine_free(struct engine *engine)
{
	wait_cancel(&engine->call);
	multimap_free(&engine->qps);
	free(engine->data);
	free(engine);
}

static bool has_data_path(const struct verbs_qp *qp)
{
	return engine_rings_of(qp)->peek_send != NULL;
}

static bool is_polled(const struct verbs_qp *qp, enum ibv_qp_state state)
{
	return engine_rings_of(qp)->poll_doorbells && state != IBV_QPS_RESET;
}

static void unschedule(struct engine *engine, struct engine_qp *state)
{
	if (!state->is_scheduled)
		return;
	list_remove(&engine->schedule, state, links);
	state->is_scheduled = false;
	engine->scheduled--;
}

static void schedule(struct engine *engine, struct engine_qp *state, uint64_t due)
{
	if (state->is_scheduled) {
		state->due = MIN(state->due, due);
		return;
	}
	list_append(&engine->schedule, state, links);
	state->is_scheduled = true;
	state->due = due;
	engine->scheduled++;
}

int engine_add_qp(struct verbs_qp *qp)
{
	AUTO(free) struct engine_qp *state = calloc(1, sizeof(*state));

	if (!state)
		return -ENOMEM;
	if (engine_takes_packets(qp) &&
	    multimap_add(&engine_of(qp)->qps, qp->number, qp->object.context->dev->serial, qp) < 0)
		return -ENOMEM;
	state->qp = qp;
	state->device_serial = qp->object.context->dev->serial;
	qp->engine = TAKE(state);
	return 0;
}

void engine_remove_qp(struct verbs_qp *qp)
{
	struct engine *engine = engine_of(qp);

	if (!qp->engine)
		return;
	if (has_data_path(qp) && is_polled(qp, qp->attr.qp_state))
		engine->polled_qps--;
	unschedule(engine, qp->engine);
	multimap_remove(&engine->qps, qp->number, qp->engine->device_serial, qp);
	free(TAKE(qp->engine));
}

void engine_ring(struct verbs_qp *qp)
{
	struct engine *engine = engine_of(qp);

	if (!has_data_path(qp))
		return;
	engine->was_busy = true;
	schedule(engine, qp->engine, 0);
	park_until(engine, 0);
}

static void reset(struct verbs_qp *qp)
{
	const struct verbs_rings *rings = engine_rings_of(qp);
	struct engine_qp *state = qp->engine;

	unschedule(engine_of(qp), state);
	*state = (struct engine_qp){ .qp = qp, .device_serial = state->device_serial };
	if (rings->reset)
		rings->reset(qp);
}

void engine_state_changed(struct verbs_qp *qp, enum ibv_qp_state from)
{
	const enum ibv_qp_state to = qp->attr.qp_state;
	struct engine *engine = engine_of(qp);

	if (!has_data_path(qp))
		return;
	if (is_polled(qp, from))
		engine->polled_qps--;
	if (is_polled(qp, to))
		engine->polled_qps++;
	if (to == IBV_QPS_RESET) {
		reset(qp);
		return;
	}
	if (to != from) {
		qp->engine->owes_last_wqe_event = to == IBV_QPS_ERR && qp->srq;
		qp->engine->flushed_at = 0;
	}
	if (to != from || engine_rings_of(qp)->always_tells_of_draining)
		qp->attr.sq_draining = to == IBV_QPS_SQD;
	engine_ring(qp);
}

void engine_fail_qp(struct verbs_qp *qp)
{
	if (qp->attr.qp_state == IBV_QPS_ERR)
		return;
	verbs_set_qp_state(qp, IBV_QPS_ERR);
	verbs_raise(&qp->object, IBV_EVENT_QP_FATAL);
}

static uint64_t end_of_nap(uint64_t quiet_since, uint64_t now, uint64_t longest)
{
	const uint64_t quiet = now - MIN(quiet_since, now);

	return now + MIN(MAX(quiet / NAP_SHARE, NAP_LEAST_NS), longest);
}

/* Each of the next three returns the time of the QP's next turn, and adds to *@cost. */

static uint64_t flush(struct verbs_qp *qp, uint64_t now, size_t *cost)
{
	struct engine_qp *state = qp->engine;

	if (!state->flushed_at)
		state->flushed_at = now;
	while (completions_flush_one(qp)) {
		state->flushed_at = now;
		*cost += REQUEST_COST;
		if (*cost >= TURN_COST_MAX)
			return now;
	}
	if (state->owes_last_wqe_event) {
		state->owes_last_wqe_event = false;
		verbs_raise(&qp->object, IBV_EVENT_QP_LAST_WQE_REACHED);
	}
	if (qp->srq || qp->attr.qp_state != IBV_QPS_ERR)
		return NEVER;
	return end_of_nap(state->flushed_at, now,
			  NAP_MOST_NS + engine_of(qp)->scheduled * NAP_PER_FAILED_QP_NS);
}

/* In SQD a request that has begun is finished, and no other begins. */
static bool may_send(const struct verbs_qp *qp)
{
	const struct requester *requester = &qp->engine->requester;

	if (qp->attr.qp_state == IBV_QPS_SQD)
		return requester->offset > 0 || requester->resume_at != 0;
	return qp->attr.qp_state == IBV_QPS_RTS;
}

static uint64_t send_requests(struct verbs_qp *qp, uint64_t now, size_t *cost)
{
	while (may_send(qp)) {
		if (*cost >= TURN_COST_MAX)
			return now;
		if (!requester_advance(qp, now, cost))
			return qp->engine->requester.resume_at ?: NEVER;
		*cost += REQUEST_COST;
		engine_of(qp)->was_busy = true;
	}
	if (qp->attr.qp_state == IBV_QPS_SQD && qp->attr.sq_draining) {
		qp->attr.sq_draining = false;
		if (qp->attr.en_sqd_async_notify || engine_rings_of(qp)->always_tells_of_draining)
			verbs_raise(&qp->object, IBV_EVENT_SQ_DRAINED);
	}
	return NEVER;
}

static uint64_t take_turn(struct verbs_qp *qp, uint64_t now, size_t *cost)
{
	if (qp->attr.qp_state == IBV_QPS_ERR || qp->attr.qp_state == IBV_QPS_SQE)
		return flush(qp, now, cost);
	return send_requests(qp, now, cost);
}

/* Each QP goes to the end of the schedule, so the next step starts where this one stops. */
static void take_turns(struct engine *engine, uint64_t now)
{
	size_t step_cost = 0;

	for (size_t left = engine->scheduled; left > 0 && step_cost < STEP_COST_MAX; left--) {
		struct engine_qp *state = engine->schedule.first;
		uint64_t due = state->due;
		size_t cost = 0;

		unschedule(engine, state);
		if (due <= now) {
			due = take_turn(state->qp, now, &cost);
			step_cost += MAX(cost, REQUEST_COST / 4);
		}
		if (due != NEVER)
			schedule(engine, state, due);
	}
}

static void poll_doorbells(struct engine *engine)
{
	list_each(context, &engine->host->verbs->contexts, links)
		if (context->rings->poll_doorbells && context->objects[VERBS_QP].len > 0 &&
		    context->rings->poll_doorbells(context))
			engine->was_busy = true;
}

static uint64_t next_poll(const struct engine *engine, uint64_t now)
{
	if (now < engine->awake_until)
		return now;
	if (engine->polled_qps == 0)
		return NEVER;
	if (now < engine->busy_at + SPIN_NS)
		return now;
	return end_of_nap(engine->busy_at, now, NAP_MOST_NS);
}

uint64_t engine_step(struct engine *engine, uint64_t now)
{
	uint64_t next;

	if (engine->polled_qps > 0)
		poll_doorbells(engine);
	take_turns(engine, now);
	if (engine->was_busy)
		engine->busy_at = now;
	if (engine->has_woken_program)
		engine->awake_until = now + AWAIT_WOKEN_NS;
	engine->was_busy = false;
	engine->has_woken_program = false;

	next = next_poll(engine, now);
	list_each(state, &engine->schedule, links)
		next = MIN(next, state->due);
	return next;
}

void engine_catch_up(struct verbs_ucontext *context)
{
	if (context->objects[VERBS_QP].len > 0)
		resume(&context->host->verbs->engine->call);
}
