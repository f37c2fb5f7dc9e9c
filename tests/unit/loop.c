/* The event loop: a burst of requests on one descriptor does not shut the others out. */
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

/* As if its client were on another CPU, with CPUs to spare. */
static void keep_burst_alive(struct source *source)
{
	loop_note_request(source->loop, &source->watch, 0);
	source->loop->burst.apart = true;
}

static void source_ready(struct watch *watch, short events)
{
	struct source *source = container_of(watch, struct source, watch);

	source->calls++;
	if (source->has_requests)
		keep_burst_alive(source);
}

static void the_others_have_their_turn_during_a_burst(void **state)
{
	static const bool has_requests[] = { false, true };

	each_row(row, has_requests) {
		struct loop loop = { 0 };
		AUTO(close) int ready = eventfd(1, EFD_CLOEXEC);
		struct source busy = { { -1, POLLIN, source_ready }, &loop, *row };
		struct source other = { { ready, POLLIN, source_ready }, &loop };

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
	struct source busy = { { -1, POLLIN, source_ready }, &loop, true };

	assert_int_equal(loop_add(&loop, &busy.watch), 0);
	keep_burst_alive(&busy);
	loop_remove(&loop, &busy.watch);
	assert_int_equal(loop_wait(&loop, real_time()), 0);
	assert_int_equal(busy.calls, 0);
	loop_free(&loop);
}

/* clang-format off */
SUITE("loop",
	TEST(the_others_have_their_turn_during_a_burst),
	TEST(a_removed_descriptor_is_not_tried_again))
