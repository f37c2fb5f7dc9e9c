/* A child process that does every read and request, because any of them may hang. */
#ifndef CAPTURE_READER_H
#define CAPTURE_READER_H

#include <sys/types.h>

#include "base/text.h"
#include "model/netdev_config.h"

struct reader {
	int root; /* the directory at which paths start, or -1 if the source is not a directory */
	uint64_t timeout_ns;
	pid_t pid; /* of the child; 0 while there is none */
	int socket; /* to the child */
};

/* A request of SIOCETHTOOL. */
struct ethtool_question {
	char netdev[NETDEV_NAME_SIZE];
	uint32_t words[4]; /* the start of the request's structure, which begins with the command */
	size_t size; /* of the answer */
};

/*
 * These return 0 or the negative errno of the read or the request. They return -ETIMEDOUT if
 * no answer came in time, and -ECHILD if the child could not be started or has died.
 */
int reader_read(struct reader *reader, const char *path, mode_t *mode, struct text *content);
int reader_ask_netlink(struct reader *reader, const void *message, size_t len,
		       struct text *replies);
int reader_ask_rtnetlink(struct reader *reader, const void *message, size_t len,
			 struct text *replies);
int reader_ask_ethtool(struct reader *reader, const struct ethtool_question *question,
		       struct text *reply);

void reader_stop(struct reader *reader);

#endif
