/* The messages of the control channel, and their form on a stream socket. */
#ifndef TRANSPORT_CHANNEL_MESSAGE_H
#define TRANSPORT_CHANNEL_MESSAGE_H

#include "base/text.h"

#define MESSAGE_FDS_MAX 4

struct message {
	int32_t code; /* in a request, its kind; in a reply, 0 or a negative errno */
	struct text text, blob;
	int fds[MESSAGE_FDS_MAX]; /* owned by the message until take_fd() takes them */
	size_t fd_count;
};

void message_free(struct message *message);

static inline void message_free_auto(struct message *message)
{
	message_free(message);
}

/* Both block. A receive gives -ECONNRESET at the end of the stream, and -EPROTO for bad bytes. */
int message_send(int fd, const struct message *message);
int message_receive(int fd, struct message *message);

/* Appends the bytes that stand for @message. Its descriptors are left out. */
int message_encode(const struct message *message, struct text *out);

/* A message that arrives in parts. It starts as { 0 }. */
struct message_reader {
	struct text bytes;
	struct message message;
	bool complete;
};

/*
 * Calls recvmsg() once, with @flags. Returns 0 or a negative errno, as message_receive() does. A
 * message whose text and blob are together longer than @limit gives -EPROTO.
 */
int message_read_part(struct message_reader *reader, int fd, size_t limit, int flags);

#endif
