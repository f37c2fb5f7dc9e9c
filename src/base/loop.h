/* The event loop: descriptors to watch, and one wait for any of them. */
#ifndef BASE_LOOP_H
#define BASE_LOOP_H

#include <poll.h>

#include "base/burst.h"
#include "base/vec.h"

/* A watch's owner may change its fd and its events at any time. */
struct watch {
	int fd; /* while it is negative, the loop skips the watch */
	short events;
	void (*ready)(struct watch *watch, short events);
};

/* It starts as { 0 }. */
struct loop {
	VEC(struct watch *) watches; /* a removed watch leaves NULL until the next wait */
	VEC(struct pollfd) polled;
	struct burst burst;
	struct watch *busy; /* the watch that got the burst's latest request, or NULL */
	unsigned int tries; /* how often the busy watch's handler has run since the last poll */
};

/* A handler may add and remove watches, including the watch that it was called for. */
int loop_add(struct loop *loop, struct watch *watch);
void loop_remove(struct loop *loop, struct watch *watch);

/*
 * A handler calls this when it has answered a request from the thread @client. If requests come in
 * a burst, the loop calls that handler again without polling first, so the handler must not block.
 */
void loop_note_request(struct loop *loop, struct watch *watch, pid_t client);

/*
 * Waits until a watch is ready or the real time reaches @deadline, and calls the handlers of the
 * watches that are ready. A @deadline of 0 means not to wait at all.
 */
int loop_wait(struct loop *loop, uint64_t deadline);

/* Waits as loop_wait() does, but calls no handler. Returns whether a watch may be ready. */
bool loop_peek(struct loop *loop, uint64_t deadline);

void loop_free(struct loop *loop);

/* One descriptor that stands for a whole loop, for a program that has an event loop of its own. */
struct loop_descriptor {
	int fd; /* readable when loop_wait() has work; an epoll instance over the three below */
	int wake_fd; /* an eventfd */
	int timer_fd;
	int watches_fd; /* an epoll instance over the loop's watches, or -1 */
};

/* The descriptor starts with nothing to report. Returns 0 or a negative errno. */
int loop_descriptor_open(struct loop_descriptor *descriptor);
void loop_descriptor_close(struct loop_descriptor *descriptor);

/*
 * Makes the descriptor readable whenever loop_wait() with @deadline would not sleep. Call it again
 * after anything that may have changed the watches. Returns 0 or a negative errno.
 */
int loop_descriptor_update(struct loop_descriptor *descriptor, const struct loop *loop,
			   uint64_t deadline);

/* Makes the descriptor readable until the next update. */
void loop_descriptor_wake(struct loop_descriptor *descriptor);

#endif
