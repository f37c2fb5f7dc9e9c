/*
 * The queue of everything that waits. A host has one, and its server runs it.
 *
 * A parked call is resumed once: the queue lets go of it, and then calls its resume function. That
 * function may free the call, or park it again.
 */
#ifndef IFACE_WAIT_H
#define IFACE_WAIT_H

#include "iface/call.h"

/* It starts as { 0 }. */
struct wait_queue {
	struct call *first, *last;
	struct call *cursor; /* the next call that a running round will look at */
	uint64_t round; /* counts the passes over the queue */
	uint64_t changes; /* counts the changes to the host */
	size_t timed,
		settling; /* how many calls wait_park() and wait_until_settled() have parked */
	uint64_t earliest; /* while @timed is not 0, no call has an earlier retry_at */
	bool woken; /* every call is due, whatever its retry_at */
};

/* Resumes @call at call->retry_at, or sooner if the queue is woken. This cannot fail. */
void wait_park(struct wait_queue *queue, struct call *call, void (*resume)(struct call *call));

/*
 * Resumes @call once every transport shows the latest change. A request that changed the host is
 * answered only then, so that its sender's next request cannot see the old state.
 */
void wait_until_settled(struct wait_queue *queue, struct call *call,
			void (*resume)(struct call *call));

/* Takes @call out of its queue without resuming it. Does nothing if it is not parked. */
void wait_cancel(struct call *call);

/* Resumes a parked call at once, ahead of its turn. */
void wait_resume(struct call *call);

/* Makes every parked call due, because something that it waits for may have happened. */
void wait_wake(struct wait_queue *queue);

/* Resumes the calls that are due. A call that is parked meanwhile waits for the next run. */
void wait_run_due(struct wait_queue *queue);

/* Resumes the calls that wait_until_settled() parked. */
void wait_run_settled(struct wait_queue *queue);

/* The real time until which wait_run_due() has nothing to do: 0 for now, or NEVER. */
uint64_t wait_next_due(const struct wait_queue *queue);

static inline bool wait_is_parked(const struct call *call)
{
	return call->queue != NULL;
}

#endif
