/* Capture: from a machine's files to a host file that gives them back. */
#ifndef CAPTURE_CAPTURE_H
#define CAPTURE_CAPTURE_H

#include "capture/snapshot.h"

struct capture_options {
	const char *const *skip; /* patterns of device names */
	size_t skip_count;
	bool anonymize;
};

/*
 * Appends the host file to @out. What could not be taken over is in its opening comment, and in the
 * snapshot's notes. -EPROTO says that the result was refused by the loader, for a limit there.
 */
int capture_host(struct snapshot *snapshot, const struct capture_options *options, struct text *out,
		 struct rdmasim_error *err);

#endif
