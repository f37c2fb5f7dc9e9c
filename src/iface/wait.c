/* The wait queue: a list of calls, in the order in which they were parked. */
#include "iface/wait.h"

#include "base/time.h"

static void append(struct wait_queue *queue, struct call *call, void (*resume)(struct call *call))
{
	wait_cancel(call);
	call->queue = queue;
	call->resume = resume;
	call->parked_in_round = queue->round;
	call->previous = queue->last;
	call->next = NULL;
	if (queue->last)
		queue->last->next = call;
	else
		queue->first = call;
	queue->last = call;
}

void wait_park(struct wait_queue *queue, struct call *call, void (*resume)(struct call *call))
{
	if (call->retry_when_settled) {
		call->retry_when_settled = false;
		wait_until_settled(queue, call, resume);
		return;
	}
	append(queue, call, resume);
	call->awaits_settling = false;
	queue->earliest = queue->timed ? MIN(queue->earliest, call->retry_at) : call->retry_at;
	queue->timed++;
}

void wait_until_settled(struct wait_queue *queue, struct call *call,
			void (*resume)(struct call *call))
{
	append(queue, call, resume);
	call->awaits_settling = true;
	queue->settling++;
}

void wait_cancel(struct call *call)
{
	struct wait_queue *queue = call->queue;

	if (!queue)
		return;
	if (call->awaits_settling)
		queue->settling--;
	else
		queue->timed--;
	if (queue->cursor == call)
		queue->cursor = call->next;
	if (call->previous)
		call->previous->next = call->next;
	else
		queue->first = call->next;
	if (call->next)
		call->next->previous = call->previous;
	else
		queue->last = call->previous;
	call->queue = NULL;
}

void wait_wake(struct wait_queue *queue)
{
	queue->woken = true;
}

static void begin_round(struct wait_queue *queue)
{
	queue->round++;
	queue->cursor = queue->first;
}

/* Returns NULL after the last call that was parked before the round began. */
static struct call *next_in_round(struct wait_queue *queue)
{
	struct call *call = queue->cursor;

	if (!call || call->parked_in_round == queue->round) {
		queue->cursor = NULL;
		return NULL;
	}
	queue->cursor = call->next;
	return call;
}

void wait_resume(struct call *call)
{
	wait_cancel(call);
	call->attempts.delays = 0;
	call->attempts.gates = 0;
	call->attempts.retries++;
	for (size_t i = 0; i < CALL_TRIGGERS_MAX; i++)
		call->attempts.uses[i].reached = 0;
	/* A call that no delay has held resumes for new work, such as a MAD's retry. */
	if (!call->attempts.first_wait)
		call_finish_step(call);
	call->resume(call);
}

void wait_run_due(struct wait_queue *queue)
{
	bool all_due = queue->woken;
	struct call *call;
	uint64_t now;

	queue->woken = false;
	if (!queue->timed)
		return;
	now = real_time();
	if (!all_due && now < queue->earliest)
		return;
	queue->earliest = NEVER;
	begin_round(queue);
	while ((call = next_in_round(queue))) {
		if (call->awaits_settling)
			continue;
		if (all_due || now >= call->retry_at)
			wait_resume(call);
		else
			queue->earliest = MIN(queue->earliest, call->retry_at);
	}
}

void wait_run_settled(struct wait_queue *queue)
{
	struct call *call;

	if (!queue->settling)
		return;
	begin_round(queue);
	while ((call = next_in_round(queue)))
		if (call->awaits_settling)
			wait_resume(call);
}

uint64_t wait_next_due(const struct wait_queue *queue)
{
	if (!queue->timed)
		return NEVER;
	return queue->woken ? 0 : queue->earliest;
}
