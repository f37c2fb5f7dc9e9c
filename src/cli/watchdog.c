/*
 * The loop takes signals only between its steps, and a step can get stuck in the kernel: on a file
 * system that does not answer, for one. Only a fatal signal ends such a wait. So a thread watches
 * for an ending signal that stays pending while the loop's thread does not run, and makes it fatal.
 */
#include <stdatomic.h>
#include <sys/signalfd.h>

#include "base/close.h"
#include "base/time.h"
#include "cli/signals.h"
#include "transport/thread.h"

/* The loop is stuck if so many looks in a row find that it has not run. That is 1.5 s. */
#define LOOKS_MAX 30
#define LOOK_INTERVAL_US 50000

static struct {
	pid_t process; /* in which the thread runs; a forked copy has to start its own */
	sigset_t ending;
	int pending_fd; /* a signalfd that is polled, and never read */
	clockid_t loop_clock; /* the processor time of the loop's thread */
	_Atomic pid_t pass_on_to;
} watchdog;

/* Returns 0 if there is none. */
static int pending_ending_signal(void)
{
	for (int number = 1; number < NSIG; number++)
		if (sigismember(&watchdog.ending, number) == 1 && signal_is_pending(number))
			return number;
	return 0;
}

static uint64_t loop_time(void)
{
	struct timespec used = { 0 };

	clock_gettime(watchdog.loop_clock, &used);
	return timespec_to_ns(used);
}

/* Returns the pending signal if the loop is stuck, or 0 as soon as the loop has run. */
static int wait_for_loop(void)
{
	const uint64_t used_before = loop_time();
	int number = 0;

	for (int look = 0; look < LOOKS_MAX; look++) {
		usleep(LOOK_INTERVAL_US);
		number = pending_ending_signal();
		if (number == 0 || loop_time() != used_before)
			return 0;
	}
	return number;
}

static void *keep_watch(void *unused)
{
	struct pollfd pending = { .fd = watchdog.pending_fd, .events = POLLIN };
	int number = 0;
	pid_t other;

	/* While two threads share their descriptors, each system call of the loop costs more. */
	close_in_this_thread_all_but(pending.fd);
	while (number == 0) {
		poll(&pending, 1, -1);
		number = wait_for_loop();
	}
	other = watchdog.pass_on_to;
	if (other > 0)
		kill(other, number);
	signal_suffer(number);
	/* The first process of a pid namespace survives its own signals. */
	_exit(EXIT_SIGNAL_BASE + number);
}

void watchdog_start(const struct signals *signals)
{
	pthread_t thread;

	if (watchdog_is_running())
		return;
	watchdog.ending = signals->ending;
	watchdog.pending_fd = signalfd(-1, &signals->ending, SFD_CLOEXEC);
	if (watchdog.pending_fd < 0)
		return;
	if (pthread_getcpuclockid(pthread_self(), &watchdog.loop_clock) != 0 ||
	    thread_start(&thread, keep_watch, NULL) < 0) {
		close(watchdog.pending_fd);
		return;
	}
	pthread_detach(thread);
	watchdog.process = getpid();
}

void watchdog_pass_on_to(pid_t pid)
{
	watchdog.pass_on_to = pid;
}

bool watchdog_is_running(void)
{
	return watchdog.process == getpid();
}
