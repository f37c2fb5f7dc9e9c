/* The messages of the control channel, and their form on a stream socket. */
#ifndef TRANSPORT_CHANNEL_MESSAGE_H
#define TRANSPORT_CHANNEL_MESSAGE_H

#include "base/text.h"

#define MESSAGE_FDS_MAX 8

struct message {
	int32_t code; /* in a request, its kind; in a reply, 0 or a negative errno */
	struct text text, blob;
	/* The message owns these until take_fd() takes them. Any of them may be -1, for none. */
	int fds[MESSAGE_FDS_MAX];
	size_t fd_count;
};

void message_free(struct message *message);

static inline void message_free_auto(struct message *message)
{
	message_free(message);
}

/* Gives @fd to the message, at @position. */
void message_put_fd(struct message *message, size_t position, int fd);

static inline bool message_has_fd(const struct message *message, size_t position)
{
	return position < message->fd_count && message->fds[position] >= 0;
}

/* Returns the descriptor at @position, which the caller then owns, or -1 if there is none. */
int message_take_fd(struct message *message, size_t position);

/* Replaces all that @reply holds by a negative errno and its reason. */
void message_set_refusal(struct message *reply, int code, const char *reason);

/*
 * Both block. A receive gives -ECONNRESET at the end of the stream, -EPROTO for bad bytes, and
 * -EMFILE if this process has no room for the message's descriptors.
 */
int message_send(int fd, const struct message *message);
int message_receive(int fd, struct message *message);

/* Sends a short message if the socket has room for it now. Returns 0 or a negative errno. */
int message_offer(int fd, const struct message *message);

/* Appends the bytes that stand for @message. Its descriptors are left out. */
int message_encode(const struct message *message, struct text *out);

/* A message that arrives in parts. It starts as { 0 }. */
struct message_reader {
	struct text bytes;
	struct message message;
	bool complete;
};

void message_reader_free(struct message_reader *reader);

/*
 * Calls recvmsg() once, with @flags. Returns 0 or a negative errno, as message_receive() does. A
 * message whose text and blob are together longer than @limit gives -EPROTO. So does one that has
 * descriptors and does not arrive in one part: a client that stalls can leave none with the server.
 */
int message_read_part(struct message_reader *reader, int fd, size_t limit, int flags);

#endif
