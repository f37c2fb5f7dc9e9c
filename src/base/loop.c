/*
 * The event loop. It waits with poll(), not epoll, for three reasons. A seccomp listener asks for
 * its server to be woken on the caller's CPU, and that request is lost on the way through epoll.
 * There are few descriptors. And a forked copy of the process gets a loop that is independent of
 * the original, where an epoll instance would be shared.
 *
 * Only a struct loop_descriptor uses epoll, because nothing else makes one descriptor of many.
 */
#include "base/loop.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>

#include "base/time.h"

/* During a burst, the busy watch is tried this many times before the other watches have a turn. */
#define TRIES_MAX 8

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

/* Calls the busy watch's handler without polling. Returns whether it answered another request. */
static bool try_busy_watch(struct loop *loop)
{
	uint64_t previous_request_at = loop->burst.last_request_at;

	while (loop->busy && loop->tries < TRIES_MAX) {
		loop->tries++;
		loop->busy->ready(loop->busy, POLLIN);
		if (loop->burst.last_request_at != previous_request_at)
			return true;
	}
	return false;
}

/* Drops the removed watches, and gives each other watch the entry of its index in loop->polled. */
static int prepare_poll(struct loop *loop)
{
	size_t kept = 0;

	loop->polled.len = 0;
	if (vec_reserve(&loop->polled, loop->watches.len) < 0)
		return -ENOMEM;
	vec_each(slot, &loop->watches) {
		struct watch *watch = *slot;

		if (!watch)
			continue;
		loop->polled.items[kept] =
			(struct pollfd){ .fd = watch->fd, .events = watch->events };
		loop->watches.items[kept] = watch;
		kept++;
	}
	loop->watches.len = kept;
	loop->polled.len = kept;
	return 0;
}

static int poll_until(struct loop *loop, uint64_t deadline)
{
	struct timespec timeout = { 0 };
	uint64_t now;

	if (deadline == NEVER)
		return ppoll(loop->polled.items, loop->polled.len, NULL, NULL);
	now = real_time();
	if (deadline > now)
		timeout = timespec_from_ns(deadline - now);
	return ppoll(loop->polled.items, loop->polled.len, &timeout, NULL);
}

static void call_handlers(struct loop *loop)
{
	/* If the busy watch has another request, its handler makes it the busy watch again. */
	loop->busy = NULL;
	for (size_t i = 0; i < loop->polled.len; i++) {
		struct watch *watch = loop->watches.items[i];
		short events = loop->polled.items[i].revents;

		if (watch && events)
			watch->ready(watch, events);
	}
}

int loop_wait(struct loop *loop, uint64_t deadline)
{
	bool may_wait = deadline != 0;
	int ready_count = 0;
	int ret = prepare_poll(loop);

	if (ret < 0)
		return ret;
	while (may_wait && ready_count == 0 && burst_expects_more(&loop->burst)) {
		if (try_busy_watch(loop))
			return 0;
		loop->tries = 0;
		ready_count = poll(loop->polled.items, loop->polled.len, 0);
	}
	if (ready_count == 0)
		ready_count = poll_until(loop, deadline);
	if (ready_count < 0 && errno == EINTR)
		return 0;
	if (ready_count < 0)
		return last_error();
	call_handlers(loop);
	return 0;
}

bool loop_peek(struct loop *loop, uint64_t deadline)
{
	return prepare_poll(loop) < 0 || poll_until(loop, deadline) != 0;
}

/* Linux gives POLLIN and POLLOUT the values of EPOLLIN and EPOLLOUT. */
static int epoll_add(int epoll_fd, int fd, short poll_events)
{
	struct epoll_event event = { .events = (unsigned short)poll_events };

	if (epoll_ctl(epoll_fd, EPOLL_CTL_ADD, fd, &event) < 0)
		return last_error();
	return 0;
}

int loop_descriptor_open(struct loop_descriptor *descriptor)
{
	AUTO(close) int fd = epoll_create1(EPOLL_CLOEXEC);
	AUTO(close) int wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	AUTO(close) int timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);

	if (fd < 0 || wake_fd < 0 || timer_fd < 0)
		return last_error();
	if (epoll_add(fd, wake_fd, POLLIN) < 0 || epoll_add(fd, timer_fd, POLLIN) < 0)
		return last_error();
	*descriptor = (struct loop_descriptor){
		.fd = take_fd(&fd),
		.wake_fd = take_fd(&wake_fd),
		.timer_fd = take_fd(&timer_fd),
		.watches_fd = -1,
	};
	return 0;
}

void loop_descriptor_close(struct loop_descriptor *descriptor)
{
	if (descriptor->watches_fd >= 0)
		close(descriptor->watches_fd);
	close(descriptor->timer_fd);
	close(descriptor->wake_fd);
	close(descriptor->fd);
}

void loop_descriptor_wake(struct loop_descriptor *descriptor)
{
	eventfd_write(descriptor->wake_fd, 1);
}

/*
 * The epoll instance for the watches is made anew each time. The loop is not told when a watch's
 * descriptor is closed and its number is used again, so it cannot know which entries are stale.
 */
static int replace_watches(struct loop_descriptor *descriptor, const struct loop *loop)
{
	if (descriptor->watches_fd >= 0) {
		/* Closing alone would leave the entry if a forked process held a copy. */
		epoll_ctl(descriptor->fd, EPOLL_CTL_DEL, descriptor->watches_fd, NULL);
		close(descriptor->watches_fd);
	}
	descriptor->watches_fd = epoll_create1(EPOLL_CLOEXEC);
	if (descriptor->watches_fd < 0)
		return last_error();
	vec_each(slot, &loop->watches) {
		const struct watch *watch = *slot;
		int ret;

		if (!watch || watch->fd < 0)
			continue;
		ret = epoll_add(descriptor->watches_fd, watch->fd, watch->events);
		if (ret < 0)
			return ret;
	}
	return epoll_add(descriptor->fd, descriptor->watches_fd, POLLIN);
}

int loop_descriptor_update(struct loop_descriptor *descriptor, const struct loop *loop,
			   uint64_t deadline)
{
	struct itimerspec timer = { 0 }; /* all zeros stop the timer */
	eventfd_t wakes;

	eventfd_read(descriptor->wake_fd, &wakes);
	if (deadline <= real_time())
		loop_descriptor_wake(descriptor);
	else if (deadline != NEVER)
		timer.it_value = timespec_from_ns(deadline);
	/* Setting the timer also takes back an expiry that it has already reported. */
	if (timerfd_settime(descriptor->timer_fd, TFD_TIMER_ABSTIME, &timer, NULL) < 0)
		return last_error();
	return replace_watches(descriptor, loop);
}
