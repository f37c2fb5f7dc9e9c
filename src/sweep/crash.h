/* Recognising a crash, and where it happened. Each function returns whether it set @outcome. */
#ifndef SWEEP_CRASH_H
#define SWEEP_CRASH_H

#include "sweep/outcome.h"

/* Looks for the last traceback or panic in what a program has printed. */
bool crash_in_text(const char *text, struct outcome *outcome);

/* @status is as from waitpid(). Any signal is a crash, and so is a shell's status for a fault. */
bool crash_in_status(int status, struct outcome *outcome);

/* Whether only a bug gives a program this signal. */
bool crash_is_fault_signal(int number);

#endif
