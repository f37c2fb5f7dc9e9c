/* Giving a command other descriptors as its standard input, output and error. */
#ifndef SESSION_STREAMS_H
#define SESSION_STREAMS_H

#include "base/error.h"

#define STREAM_COUNT 3

/* Each array is indexed by the standard descriptor's number, and has -1 where it is unused. */
struct streams {
	/*
	 * Copies of the caller's descriptors, all above standard error. So installing one stream
	 * cannot replace the source of the next.
	 */
	int sources[STREAM_COUNT];
	/*
	 * If the caller has closed a standard descriptor that is to be replaced, a placeholder
	 * keeps its number from being given to a descriptor that the new process still needs.
	 */
	int placeholders[STREAM_COUNT];
};

/* Call it before the fork. If it fails, there is nothing to close. */
int streams_open(struct streams *streams, const struct rdmasim_run_options *options,
		 struct rdmasim_error *err);

/* Call it in the new process. */
void streams_install(const struct streams *streams);

/* Call it in the parent, after the fork. */
void streams_close(struct streams *streams);

/*
 * Opens the file of @fd anew, for writes that do not wait. @fd may be an O_PATH descriptor, which
 * does not hold a pipe or a terminal open. Returns -1 on failure.
 */
int streams_reopen(int fd);

#endif
