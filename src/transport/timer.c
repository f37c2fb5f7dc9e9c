/* Timers on the wait queue. */
#include "transport/timer.h"

static void fire_if_due(struct call *call)
{
	struct timer *timer = container_of(call, struct timer, call);

	if (real_time() >= call->retry_at)
		timer->fire(timer);
	else
		wait_park(timer->queue, call, fire_if_due);
}

void timer_start(struct wait_queue *queue, struct timer *timer, uint64_t at,
		 void (*fire)(struct timer *timer))
{
	timer->queue = queue;
	timer->fire = fire;
	timer->call.retry_at = at;
	wait_park(queue, &timer->call, fire_if_due);
}

void timer_stop(struct timer *timer)
{
	wait_cancel(&timer->call);
}
