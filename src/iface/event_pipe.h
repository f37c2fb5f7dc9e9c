/*
 * A descriptor from which a client reads events: records of one size, each of which starts with a
 * 64-bit cookie. Waiting, poll() and signals are the kernel's own. It is shared by counting users.
 */
#ifndef IFACE_EVENT_PIPE_H
#define IFACE_EVENT_PIPE_H

#include "base/base.h"

#define EVENT_PIPE_BACKLOG_MAX 1000000 /* unread records */

struct event_pipe {
	const struct event_pipe_ops *ops;
	size_t record_size;
	unsigned int users; /* the client counts as one, until its last close() */
};

struct event_pipe_ops {
	/* Returns false if the record is lost: the client has closed the pipe, or it is full. */
	bool (*post)(struct event_pipe *pipe, const void *record);
	/* Takes back the unread records that have @cookie, and returns their number. */
	uint32_t (*withdraw)(struct event_pipe *pipe, uint64_t cookie);
	/* Once the client has read the records so far, its reads fail and do not wait. */
	void (*hang_up)(struct event_pipe *pipe);
	void (*free)(struct event_pipe *pipe);
};

static inline struct event_pipe *event_pipe_hold(struct event_pipe *pipe)
{
	pipe->users++;
	return pipe;
}

static inline void event_pipe_release(struct event_pipe *pipe)
{
	if (pipe && --pipe->users == 0)
		pipe->ops->free(pipe);
}
DEFINE_AUTO(event_pipe_release, struct event_pipe)

#endif
