/* One client is followed at a time. Any other is noted when it next makes a call. */
#include "transport/trap/unreadable.h"

#include "base/time.h"
#include "transport/trap/tracer.h"

#define TIME_TO_EXEC_NS (500 * NS_PER_MS)

void unreadable_conclude(struct trap *trap)
{
	timer_stop(&trap->unreadable_timer);
	if (trap->tracer && atomic_exchange(&trap->tracer->board->unreadable, 0) != 0)
		trap_complain(trap, OBSTACLE_NO_ACCESS);
}

static void time_is_up(struct timer *timer)
{
	unreadable_conclude(container_of(timer, struct trap, unreadable_timer));
}

void unreadable_note(struct trap *trap, pid_t tid)
{
	if (!trap->tracer) {
		trap_complain(trap, OBSTACLE_NO_ACCESS);
	} else if (trap->tracer->board->unreadable == 0) {
		trap->tracer->board->unreadable = tid;
		timer_start(trap->options->queue, &trap->unreadable_timer,
			    real_time() + TIME_TO_EXEC_NS, time_is_up);
	}
}
