/*
 * The control channel: one request and one reply on a Unix stream socket. An address is a path, or
 * '@' and a name in the abstract namespace.
 */
#ifndef TRANSPORT_CHANNEL_CHANNEL_H
#define TRANSPORT_CHANNEL_CHANNEL_H

#include <sys/socket.h>

#include "base/error.h"
#include "base/loop.h"
#include "iface/wait.h"
#include "transport/channel/message.h"

static inline bool channel_is_abstract(const char *address)
{
	return address[0] == '@';
}

/* Returns a client's descriptor, which blocks, or a negative errno. */
int channel_connect(const char *address);

/* Finds out who made the other end of the socket @fd. Returns 0 or a negative errno. */
int channel_get_peer(int fd, struct ucred *peer);

/*
 * An address to listen at. Its directory is looked up only once, so a later mount is not entered.
 */
struct channel_place {
	const char *address;
	int dir; /* -1 for an abstract address */
	ino_t inode; /* of the socket's file, or 0 if none was made */
};

/*
 * Succeeds if @address is free: nothing is there, or a socket that nobody serves. The place must be
 * closed whatever the result.
 */
int channel_place_open(struct channel_place *place, const char *address, struct rdmasim_error *err);

/* Returns a listening descriptor, or an errno. A path appears only once it takes connections. */
int channel_place_bind(struct channel_place *place, struct rdmasim_error *err);

/* Removes the socket's file too. */
void channel_place_close(struct channel_place *place);

/* Opens a place and binds it. The socket's file stays. */
int channel_bind(const char *address, struct rdmasim_error *err);

/* The server's side of the channel. It never blocks. */
struct channel;

#define CHANNEL_CONFIRM 1

struct channel_handler {
	/*
	 * Returns -EWAIT, or else 0 or CHANNEL_CONFIRM with a @reply, which is sent once the host
	 * has settled. A request that waits must hold no descriptors.
	 */
	int (*serve)(struct channel_handler *handler, struct message *request, struct call *call,
		     struct message *reply);
	/* After CHANNEL_CONFIRM, this may change the @reply just before it is sent. */
	void (*confirm)(struct channel_handler *handler, struct message *reply);
};

struct channel *channel_new(struct loop *loop, struct wait_queue *queue,
			    struct channel_handler *handler);
void channel_free(struct channel *channel);

/* Each takes @fd, whatever the result. Only this process's user and root are served. */
int channel_listen(struct channel *channel, int fd);
int channel_adopt(struct channel *channel, int fd); /* @fd is connected already */

#endif
