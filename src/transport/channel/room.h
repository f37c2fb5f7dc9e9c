/*
 * Whether the server can afford another client. It needs descriptors to serve the commands that it
 * has already: to list a directory of the machine, or to make a netlink socket.
 */
#ifndef TRANSPORT_CHANNEL_ROOM_H
#define TRANSPORT_CHANNEL_ROOM_H

#include "base/base.h"

#define ROOM_LACKING \
	"the host's server has too few file descriptors left; start it with a higher `ulimit -n`"

/* Whether the server may accept a connection beside the @open connections that it has. */
bool room_for_connection(size_t open);

/* Whether a request may wait for a delay, beside the @delayed requests that do so already. */
bool room_for_delayed(size_t delayed);

/* Whether the server may keep the descriptors that a new command has just passed to it. */
bool room_for_command(void);

#endif
