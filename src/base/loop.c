/*
 * The event loop. It uses poll(), not epoll: a seccomp listener's request to run its server on the
 * caller's CPU is lost on the way through epoll, there are few descriptors, and it survives fork().
 */
#include "base/loop.h"

#include "base/time.h"

#define TRIES_MAX 8 /* of a burst's descriptor, before the others have their turn */

int loop_add(struct loop *loop, struct watch *watch)
{
	return vec_push(&loop->watches, watch);
}

void loop_remove(struct loop *loop, struct watch *watch)
{
	vec_each(slot, &loop->watches)
		if (*slot == watch)
			*slot = NULL;
	if (loop->busy == watch)
		loop->busy = NULL;
}

void loop_free(struct loop *loop)
{
	vec_free(&loop->watches);
	vec_free(&loop->polled);
}

void loop_note_request(struct loop *loop, struct watch *watch, pid_t client)
{
	loop->busy = watch;
	burst_note(&loop->burst, client);
}

/* Returns whether the burst had another request. */
static bool follow_burst(struct loop *loop)
{
	uint64_t before = loop->burst.last;

	while (loop->busy && loop->burst.last == before && loop->tries++ < TRIES_MAX)
		loop->busy->ready(loop->busy, POLLIN);
	return loop->burst.last != before;
}

static int prepare(struct loop *loop)
{
	size_t kept = 0;

	loop->polled.len = 0;
	if (vec_reserve(&loop->polled, loop->watches.len) < 0)
		return -ENOMEM;
	vec_each(slot, &loop->watches) {
		if (!*slot)
			continue;
		loop->polled.items[kept] = (struct pollfd){ (*slot)->fd, (*slot)->events, 0 };
		loop->watches.items[kept++] = *slot;
	}
	loop->watches.len = loop->polled.len = kept;
	return 0;
}

static int poll_until(struct loop *loop, uint64_t deadline)
{
	uint64_t left = deadline == NEVER ? 0 : deadline - MIN(deadline, real_time());
	struct timespec timeout = { (time_t)(left / NS_PER_S), (long)(left % NS_PER_S) };

	return ppoll(loop->polled.items, loop->polled.len, deadline == NEVER ? NULL : &timeout,
		     NULL);
}

int loop_wait(struct loop *loop, uint64_t deadline)
{
	int ready = prepare(loop);

	if (ready < 0)
		return ready;
	while (!ready && burst_expects_more(&loop->burst)) {
		if (deadline && follow_burst(loop))
			return 0;
		loop->tries = 0;
		ready = poll(loop->polled.items, loop->polled.len, 0);
	}
	ready = ready ?: poll_until(loop, deadline);
	if (ready < 0)
		return errno == EINTR ? 0 : last_error();
	loop->busy = NULL; /* unless it is among those that are ready */
	for (size_t i = 0; i < loop->polled.len; i++) {
		struct watch *watch = loop->watches.items[i];

		if (watch && loop->polled.items[i].revents)
			watch->ready(watch, loop->polled.items[i].revents);
	}
	return 0;
}
