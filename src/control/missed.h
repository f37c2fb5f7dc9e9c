/* The hits of the faults that are in place, and the faults that a command has missed. */
#ifndef CONTROL_MISSED_H
#define CONTROL_MISSED_H

#include "control/control.h"

#define MISSED_LISTED_MAX 20

/* The moment before a host was loaded. */
#define SINCE_LOAD 0

struct json_object;

/* Adds the faults that are in place to the array @faults: the actions', then the host file's. */
int missed_report_hits(const struct control *control, struct json_object *faults);

/* Returns the present moment. From now on, a fault that is lifted without a hit is remembered. */
uint64_t missed_begin(struct control *control);

/*
 * Appends a line for each fault that could have had a hit after the moment @since, and has had
 * none. Beyond MISSED_LISTED_MAX of them, one line gives the count of the rest. With @with_steps,
 * that includes the faults of the scenario's steps that have not been taken. Returns 0 or -ENOMEM.
 */
int missed_list(const struct control *control, uint64_t since, bool with_steps, struct text *out);

#endif
