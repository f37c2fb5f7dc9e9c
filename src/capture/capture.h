/*
 * Capture: from a machine's files to a host file that gives them back. The parts, in order of use:
 *
 *	source, archive, reader   fill a snapshot, which holds the machine's files in memory
 *	item, anonymize           read the snapshot
 *	catalog                   finds out what the simulator's drivers and models are like
 *	inventory, identify       list the devices in the snapshot, and choose a driver for each
 *	describe                  writes the host file, through mapping and document
 *	replay, compare           simulate that file, and compare the simulation with the snapshot
 *	rules, gaps               put the differences under `files`, and note those that remain
 *	text/                     does all this for tools' outputs, as text/transcript.h describes
 */
#ifndef CAPTURE_CAPTURE_H
#define CAPTURE_CAPTURE_H

#include "capture/snapshot.h"

struct capture_options {
	const char *const *skip; /* patterns for the names of devices to leave out */
	size_t skip_count;
	bool anonymize;
};

/*
 * Appends the host file to @out. Whatever could not be taken over is listed in the file's opening
 * comment, and in the snapshot's notes. Returns -EPROTO if the loader refuses the result, which
 * happens when the result passes a limit of host files.
 */
int capture_host(struct snapshot *snapshot, const struct capture_options *options, struct text *out,
		 struct rdmasim_error *err);

#endif
