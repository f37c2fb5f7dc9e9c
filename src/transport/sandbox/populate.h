/* The parts of the sandbox's second step, which fills /sys and /dev. */
#ifndef TRANSPORT_SANDBOX_POPULATE_H
#define TRANSPORT_SANDBOX_POPULATE_H

#include "transport/sandbox/sandbox.h"

/* Covers each directory in sandbox->covers to which the simulated host adds entries. */
int sandbox_cover_sys(const struct sandbox *sandbox, struct rdmasim_error *err);

/* Fills the new, empty /dev with what the machine's /dev holds. */
int sandbox_copy_devices(const struct sandbox *sandbox, struct rdmasim_error *err);

/*
 * Bind-mounts the entry @name of the directory @from on the path @to, with whatever is mounted
 * below the entry. Returns 0 or a negative errno.
 */
int sandbox_bind(int from, const char *name, const char *to);

#endif
