/*
 * The control channel: one request and one reply on a Unix stream socket. An address is a path, or
 * '@' and a name in the abstract namespace.
 */
#ifndef TRANSPORT_CHANNEL_CHANNEL_H
#define TRANSPORT_CHANNEL_CHANNEL_H

#include "base/error.h"
#include "base/loop.h"
#include "base/text.h"
#include "iface/call.h"

#define CHANNEL_FDS_MAX 4
#define CHANNEL_REQUEST_MAX (256 << 10)

struct message {
	int32_t code; /* a request's kind; a reply's 0 or negative errno */
	struct text text, blob;
	int fds[CHANNEL_FDS_MAX]; /* the receiver's to take, leaving -1 */
	size_t fd_count;
};

void message_free(struct message *message);

static inline void message_free_auto(struct message *message)
{
	message_free(message);
}

/* A client's side, which blocks. */
int channel_connect(const char *address); /* a descriptor, or an errno */
int channel_send(int fd, const struct message *message);

/* -ECONNRESET at the end, -EPROTO for nonsense. */
int channel_receive(int fd, struct message *message);

/* A server's side, which never does. */
struct channel;

struct channel_hooks {
	/* Fills @reply and returns 0, or returns -EWAIT. */
	int (*serve)(struct channel_hooks *hooks, struct message *request, struct call *call,
		     struct message *reply);
};

struct channel *channel_new(struct loop *loop, struct channel_hooks *hooks);
void channel_free(struct channel *channel);

/* Whether @address could be listened on: nothing is there, or only a socket that nobody serves. */
int channel_check_address(const char *address, struct rdmasim_error *err);

/* A listening descriptor, or an errno. At a path it appears only once it takes connections. */
int channel_bind(const char *address, struct rdmasim_error *err);

/* Each takes @fd. Only this process's user and root are served. */
int channel_listen(struct channel *channel, int fd);
int channel_adopt(struct channel *channel, int fd); /* one that is already connected */

/* Retries what is parked: all of it if the host has @changed. Returns when to be called again. */
uint64_t channel_tick(struct channel *channel, bool changed);

/* Sends the replies that are ready. The caller decides when what they report has settled. */
void channel_release(struct channel *channel, bool settled);

/* The wire format, which both sides share. */
struct incoming {
	struct text bytes;
	struct message message;
};

int message_encode(const struct message *message, struct text *out);

/* Returns 1 once the message is whole, else 0 or an errno. */
int incoming_read(int fd, struct incoming *incoming, size_t limit, int flags);

#endif
