/* A child process that does every read and netlink request, because any of them may hang. */
#ifndef CAPTURE_READER_H
#define CAPTURE_READER_H

#include <sys/types.h>

#include "base/text.h"

struct reader {
	int root; /* the directory at which paths start, or -1 if the source is not a directory */
	uint64_t timeout_ns;
	pid_t pid; /* of the child; 0 while there is none */
	int socket; /* to the child */
};

/*
 * These two return 0 or the negative errno of the read or the request. They return -ETIMEDOUT if
 * no answer came in time, and -ECHILD if the child could not be started or has died.
 */
int reader_read(struct reader *reader, const char *path, mode_t *mode, struct text *content);
int reader_ask_netlink(struct reader *reader, const void *message, size_t len,
		       struct text *replies);

void reader_stop(struct reader *reader);

#endif
