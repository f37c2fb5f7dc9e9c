/* Signals as events of a loop: they are blocked, and read from a signalfd. */
#include "cli/signals.h"

#include <sys/signalfd.h>

static void signals_ready(struct watch *watch, short events)
{
	struct signals *signals = container_of(watch, struct signals, watch);
	struct signalfd_siginfo info;
	struct caught_signal received;

	if (read(watch->fd, &info, sizeof(info)) != sizeof(info))
		return;
	received = (struct caught_signal){
		.number = (int)info.ssi_signo,
		.from_process = info.ssi_code <= SI_USER, /* the kernel's own codes are higher */
		.sender = (pid_t)info.ssi_pid,
	};
	if (sigismember(&signals->ending, received.number))
		signals->last_ending = received.number;
	signals->handle(signals, &received);
}

static void find_ending_signals(struct signals *signals)
{
	static const int candidates[] = { SIGTERM, SIGINT, SIGHUP, SIGQUIT };

	sigemptyset(&signals->ending);
	for (size_t i = 0; i < ARRAY_SIZE(candidates); i++) {
		int number = candidates[i];

		if (sigismember(&signals->caught, number) && !signal_is_ignored(number) &&
		    !sigismember(&signals->original_mask, number))
			sigaddset(&signals->ending, number);
	}
}

int signals_catch(struct signals *signals, struct loop *loop, struct rdmasim_error *err)
{
	sigprocmask(SIG_BLOCK, &signals->caught, &signals->original_mask);
	find_ending_signals(signals);
	signals->watch = (struct watch){
		.fd = signalfd(-1, &signals->caught, SFD_NONBLOCK | SFD_CLOEXEC),
		.events = POLLIN,
		.ready = signals_ready,
	};
	if (signals->watch.fd < 0)
		return error_errno(err, "cannot catch signals");
	if (loop_add(loop, &signals->watch) < 0)
		return error_no_memory(err);
	return 0;
}

bool signals_are_waiting(const struct signals *signals)
{
	struct pollfd waiting = { .fd = signals->watch.fd, .events = POLLIN };

	return poll(&waiting, 1, 0) == 1;
}

void signals_leave_to_watchdog(struct signals *signals)
{
	sigset_t others = signals->caught;

	if (signals->watch.fd < 0) {
		sigprocmask(SIG_UNBLOCK, &signals->ending, NULL);
		return;
	}
	for (int number = 1; number < NSIG; number++)
		if (sigismember(&signals->ending, number) == 1)
			sigdelset(&others, number);
	signalfd(signals->watch.fd, &others, 0);

	/* With no watchdog, the next ending signal ends the process at once. */
	if (!watchdog_is_running())
		sigprocmask(SIG_UNBLOCK, &signals->ending, NULL);
	else if (signals->last_ending != 0)
		kill(getpid(), signals->last_ending);
}

void signals_take_back(struct signals *signals)
{
	sigprocmask(SIG_BLOCK, &signals->caught, NULL);
	signalfd(signals->watch.fd, &signals->caught, 0);
	signals->last_ending = 0;
}

bool signal_is_ignored(int number)
{
	struct sigaction action;

	return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

bool signal_is_pending(int number)
{
	sigset_t pending;

	return sigpending(&pending) == 0 && sigismember(&pending, number) == 1;
}

void signal_mask(int how, int number)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, number);
	sigprocmask(how, &set, NULL);
}

void signal_suffer(int number)
{
	signal(number, SIG_DFL);
	raise(number);
	signal_mask(SIG_UNBLOCK, number);
	signal_mask(SIG_BLOCK, number);
}
