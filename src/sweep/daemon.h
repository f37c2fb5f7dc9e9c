/*
 * Following a daemon through its probe. Each function returns 1 when it has set the trial's
 * outcome, because the daemon has crashed or the probe hangs; else 0, or a negative errno. The
 * probe's latest output is in the result's TEXT_OUTPUT.
 */
#ifndef SWEEP_DAEMON_H
#define SWEEP_DAEMON_H

#include "sweep/judge.h"

/* A daemon may leave its work to a child, and end with 0. */
bool daemon_is_gone(const struct stage *stage);

const char *daemon_output(const struct stage *stage);

/* How long the daemon may take to start, or to read the devices again. */
uint64_t daemon_patience(const struct sweep *sweep);

/* How long after a reading the output is taken to show it. */
uint64_t daemon_lag(const struct pace *pace);

/* Runs the probe once. */
int daemon_ask(struct stage *stage);

/* Pauses between two probes. The longer ago @since was, the longer the pause. */
int daemon_rest(struct stage *stage, uint64_t since);

/* Rests, and then asks. */
int daemon_ask_again(struct stage *stage, uint64_t since);

/* Starts the daemon, and asks until the probe succeeds, the daemon is gone, or the patience ends.
 */
int daemon_start(struct stage *stage);

/*
 * Asks until the daemon has used a device more than @uses times and has paused again, or is gone,
 * or the real time is @deadline.
 */
int daemon_await_reading(struct stage *stage, uint64_t uses, uint64_t deadline);

/* Asks after the daemon's next reading, and after @lag more. */
int daemon_refresh(struct stage *stage, const struct pace *pace, uint64_t lag);

/* Sets the outcome to @verdict, with why the daemon does not answer. Returns 1. */
int daemon_judge_silence(struct stage *stage, enum verdict verdict);

#endif
