/* `run --strict`: finding the faults that the command has missed, and saying so. */
#ifndef CLI_STRICT_H
#define CLI_STRICT_H

#include "base/error.h"
#include "base/text.h"

struct rdmasim_host;

/* It starts as { 0 }, which suits a host of the run's own. */
struct strict {
	const char *address; /* where the host is served, or NULL */
	uint64_t since; /* the moment from which hits count */
	int code; /* of strict_check(): 0, or a negative errno that @err explains */
	struct rdmasim_error err;
	struct text missed; /* a line for each fault */
};

/* On a host that is served at @address, only the hits from now on count. */
int strict_join(struct strict *strict, const char *address, struct rdmasim_error *err);

/* Finds the missed faults of @host, or of the joined host if that is NULL. */
void strict_check(struct strict *strict, struct rdmasim_host *host);

/* Prints what strict_check() has found, frees it, and returns the exit status. */
int strict_conclude(struct strict *strict, bool has_plain_files);

#endif
