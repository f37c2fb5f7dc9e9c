/* The event loop: descriptors to watch, and one wait for any of them. It starts as { 0 }. */
#ifndef TRANSPORT_LOOP_H
#define TRANSPORT_LOOP_H

#include <poll.h>
#include <sched.h>

#include "util/call.h"
#include "util/vec.h"

struct watch {
	int fd; /* negative: passed over for now */
	short events;
	void (*ready)(struct watch *watch, short events);
};

struct loop {
	VEC(struct watch *) watches; /* NULL where one was removed */
	VEC(struct pollfd) polled;

	uint64_t pinned_until; /* a real time, or 0; see loop_expect_more() */
	cpu_set_t allowed; /* the CPUs to go back to */
};

/* A handler may add and remove watches, its own too. */
int loop_add(struct loop *loop, struct watch *watch);
void loop_remove(struct loop *loop, struct watch *watch);

/* Waits until something is ready or the real time is @deadline, and calls the handlers. */
int loop_wait(struct loop *loop, uint64_t deadline);
void loop_free(struct loop *loop);

/*
 * Says that more requests are likely within microseconds. Waking an idle CPU costs several times
 * what a request does, so for a moment the loop stays on its CPU, which draws the client there.
 */
void loop_expect_more(struct loop *loop);

#endif
