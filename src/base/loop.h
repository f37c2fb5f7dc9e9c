/* The event loop: descriptors to watch, and one wait for any of them. It starts as { 0 }. */
#ifndef BASE_LOOP_H
#define BASE_LOOP_H

#include <poll.h>

#include "base/burst.h"
#include "base/vec.h"

struct watch {
	int fd; /* negative: passed over for now */
	short events;
	void (*ready)(struct watch *watch, short events);
};

struct loop {
	VEC(struct watch *) watches; /* NULL where one was removed */
	VEC(struct pollfd) polled;
	struct burst burst;
	struct watch *busy; /* whose request the burst's latest was, or NULL */
	unsigned int tries; /* calls of it since the last poll */
};

/* A handler may add and remove watches, its own too. */
int loop_add(struct loop *loop, struct watch *watch);
void loop_remove(struct loop *loop, struct watch *watch);

/*
 * For a handler that has answered a request of @client's. If they come in a burst, it is called
 * again without a poll, so it must not block.
 */
void loop_note_request(struct loop *loop, struct watch *watch, pid_t client);

/* Waits until something is ready or the real time is @deadline, and calls the handlers. */
int loop_wait(struct loop *loop, uint64_t deadline);
void loop_free(struct loop *loop);

#endif
