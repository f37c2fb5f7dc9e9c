/*
 * The event loop. It uses poll(), not epoll: a seccomp listener's request to run its server on the
 * caller's CPU is lost on the way through epoll, there are few descriptors, and it survives fork().
 */
#include "transport/loop.h"

#define PINNED_NS (10 * NS_PER_MS) /* then the scheduler may find a better CPU */

int loop_add(struct loop *loop, struct watch *watch)
{
	return vec_push(&loop->watches, watch);
}

void loop_remove(struct loop *loop, struct watch *watch)
{
	vec_each(slot, &loop->watches)
		if (*slot == watch)
			*slot = NULL;
}

void loop_expect_more(struct loop *loop)
{
	int cpu = loop->pinned_until ? -1 : sched_getcpu();
	cpu_set_t only;

	if (cpu < 0 || sched_getaffinity(0, sizeof(loop->allowed), &loop->allowed) < 0)
		return;
	CPU_ZERO(&only);
	CPU_SET(cpu, &only);
	if (sched_setaffinity(0, sizeof(only), &only) == 0)
		loop->pinned_until = real_time() + PINNED_NS;
}

static void unpin(struct loop *loop)
{
	if (loop->pinned_until)
		sched_setaffinity(0, sizeof(loop->allowed), &loop->allowed);
	loop->pinned_until = 0;
}

void loop_free(struct loop *loop)
{
	unpin(loop);
	vec_free(&loop->watches);
	vec_free(&loop->polled);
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
	if (loop->pinned_until && real_time() >= loop->pinned_until)
		unpin(loop);
	ready = poll_until(loop, MIN(deadline, loop->pinned_until ?: NEVER));
	if (ready < 0)
		return errno == EINTR ? 0 : last_error();
	for (size_t i = 0; i < loop->polled.len; i++) {
		struct watch *watch = loop->watches.items[i];

		if (watch && loop->polled.items[i].revents)
			watch->ready(watch, loop->polled.items[i].revents);
	}
	return 0;
}
