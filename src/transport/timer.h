/* A timer is a parked call that waits for its time alone: waking the queue does not fire it. */
#ifndef TRANSPORT_TIMER_H
#define TRANSPORT_TIMER_H

#include "iface/wait.h"

/* It starts as zeros. */
struct timer {
	struct call call;
	struct wait_queue *queue;
	void (*fire)(struct timer *timer);
};

/* Calls @fire once, at the real time @at. If the timer is running already, it is set anew. */
void timer_start(struct wait_queue *queue, struct timer *timer, uint64_t at,
		 void (*fire)(struct timer *timer));

/* Does nothing if the timer is not running. */
void timer_stop(struct timer *timer);

#endif
