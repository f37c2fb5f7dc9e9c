/*
 * The event loop. A burst of requests on one descriptor does not shut the other descriptors out,
 * and a loop's own descriptor is readable exactly when the loop has work.
 */
#include "base/loop.h"

#include <sys/eventfd.h>

#include "base/time.h"
#include "support.h"

struct source {
	struct watch watch;
	struct loop *loop;
	bool has_requests;
	unsigned int calls;
};

/* Notes a request as if the client were on another CPU, and the machine had CPUs to spare. */
static void keep_burst_alive(struct source *source)
{
	loop_note_request(source->loop, &source->watch, 0);
	source->loop->burst.worth_polling = true;
}

static void source_ready(struct watch *watch, short events)
{
	struct source *source = container_of(watch, struct source, watch);

	source->calls++;
	if (source->has_requests)
		keep_burst_alive(source);
}

static struct source new_source(struct loop *loop, int fd, bool has_requests)
{
	return (struct source){
		.watch = { .fd = fd, .events = POLLIN, .ready = source_ready },
		.loop = loop,
		.has_requests = has_requests,
	};
}

static void the_others_have_their_turn_during_a_burst(void **state)
{
	static const bool has_requests[] = { false, true };

	each_row(row, has_requests) {
		struct loop loop = { 0 };
		AUTO(close) int ready = eventfd(1, EFD_CLOEXEC);
		struct source busy = new_source(&loop, -1, *row);
		struct source other = new_source(&loop, ready, false);

		assert_int_equal(loop_add(&loop, &busy.watch), 0);
		assert_int_equal(loop_add(&loop, &other.watch), 0);
		keep_burst_alive(&busy);
		for (int turn = 0; turn < 20 && !other.calls; turn++)
			assert_int_equal(loop_wait(&loop, NEVER), 0);
		assert_int_equal(other.calls, 1);
		assert_in_range(busy.calls, 0, 8);
		loop_free(&loop);
	}
}

static void a_removed_descriptor_is_not_tried_again(void **state)
{
	struct loop loop = { 0 };
	struct source busy = new_source(&loop, -1, true);

	assert_int_equal(loop_add(&loop, &busy.watch), 0);
	keep_burst_alive(&busy);
	loop_remove(&loop, &busy.watch);
	assert_int_equal(loop_wait(&loop, real_time()), 0);
	assert_int_equal(busy.calls, 0);
	loop_free(&loop);
}

static bool is_readable(const struct loop_descriptor *descriptor, int timeout_ms)
{
	return poll(&(struct pollfd){ .fd = descriptor->fd, .events = POLLIN }, 1, timeout_ms) == 1;
}

static void the_descriptor_follows_a_watch_whose_number_is_used_again(void **state)
{
	AUTO(close) int fd = eventfd(1, EFD_CLOEXEC);
	AUTO(close) int copy_in_a_child = dup(fd);
	AUTO(close) int replacement = eventfd(0, EFD_CLOEXEC);
	struct loop_descriptor descriptor;
	struct loop loop = { 0 };
	struct source source = new_source(&loop, fd, false);

	assert_int_equal(loop_add(&loop, &source.watch), 0);
	assert_int_equal(loop_descriptor_open(&descriptor), 0);
	assert_int_equal(loop_descriptor_update(&descriptor, &loop, NEVER), 0);
	assert_true(is_readable(&descriptor, 0));

	/* While a copy is open, a closed descriptor stays in an epoll instance. */
	assert_true(copy_in_a_child >= 0);
	assert_int_equal(dup2(replacement, fd), fd);
	assert_int_equal(loop_descriptor_update(&descriptor, &loop, NEVER), 0);
	assert_false(is_readable(&descriptor, 0));
	assert_int_equal(eventfd_write(fd, 1), 0);
	assert_true(is_readable(&descriptor, 0));

	loop_remove(&loop, &source.watch);
	assert_int_equal(loop_descriptor_update(&descriptor, &loop, NEVER), 0);
	assert_false(is_readable(&descriptor, 0));
	loop_descriptor_close(&descriptor);
	loop_free(&loop);
}

static void the_descriptor_reports_deadlines_and_wakes_until_the_next_update(void **state)
{
	struct loop_descriptor descriptor;
	struct loop loop = { 0 };

	assert_int_equal(loop_descriptor_open(&descriptor), 0);
	assert_false(is_readable(&descriptor, 0));
	loop_descriptor_wake(&descriptor);
	assert_true(is_readable(&descriptor, 0));
	assert_int_equal(loop_descriptor_update(&descriptor, &loop, real_time() + 60 * NS_PER_S),
			 0);
	assert_false(is_readable(&descriptor, 0));

	assert_int_equal(loop_descriptor_update(&descriptor, &loop, 0), 0);
	assert_true(is_readable(&descriptor, 0));
	assert_int_equal(loop_descriptor_update(&descriptor, &loop, real_time() + NS_PER_MS), 0);
	assert_true(is_readable(&descriptor, 60000));
	assert_int_equal(loop_descriptor_update(&descriptor, &loop, NEVER), 0);
	assert_false(is_readable(&descriptor, 0));
	loop_descriptor_close(&descriptor);
}

/* clang-format off */
SUITE("loop",
	TEST(the_others_have_their_turn_during_a_burst),
	TEST(a_removed_descriptor_is_not_tried_again),
	TEST(the_descriptor_follows_a_watch_whose_number_is_used_again),
	TEST(the_descriptor_reports_deadlines_and_wakes_until_the_next_update))
