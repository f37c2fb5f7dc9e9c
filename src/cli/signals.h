/*
 * Signals as events of a loop. An "ending signal" is a caught SIGTERM, SIGINT, SIGHUP or SIGQUIT
 * that the caller has neither blocked nor ignored.
 */
#ifndef CLI_SIGNALS_H
#define CLI_SIGNALS_H

#include <signal.h>

#include "base/error.h"
#include "base/exit_status.h"
#include "base/loop.h"

struct caught_signal {
	int number;
	bool from_process; /* sent with kill() or the like, and not by the kernel or a terminal */
	pid_t sender;
};

/* Set @caught and @handle, and then call signals_catch(). */
struct signals {
	sigset_t caught;
	void (*handle)(struct signals *signals, const struct caught_signal *received);

	sigset_t original_mask; /* the signals that were blocked before signals_catch() */
	struct watch watch;
	sigset_t ending;
	int last_ending; /* the latest ending signal that was handled, or 0 */
};

int signals_catch(struct signals *signals, struct loop *loop, struct rdmasim_error *err);

/* Whether a caught signal has not been handled yet. */
bool signals_are_waiting(const struct signals *signals);

/*
 * For a process that only has to clean up. Ending signals are no longer handled, and the latest of
 * them is pending again. So the watchdog ends any wait that follows.
 */
void signals_leave_to_watchdog(struct signals *signals);

/* Undoes that. */
void signals_take_back(struct signals *signals);

bool signal_is_ignored(int number);
bool signal_is_pending(int number);

/* @how is SIG_BLOCK or SIG_UNBLOCK. */
void signal_mask(int how, int number);

/* Lets the signal's default action happen to this process, and then catches the signal again. */
void signal_suffer(int number);

/* watchdog.c: ends this process if an ending signal stays pending while the loop is stuck. */
void watchdog_start(const struct signals *signals);

/* Names a process that is to get that signal too, or none with 0. */
void watchdog_pass_on_to(pid_t pid);

/* Whether the watchdog is at work. It is not if no thread could be had. */
bool watchdog_is_running(void);

#endif
