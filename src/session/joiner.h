/*
 * A joiner is a `run` whose host is served by another process. It keeps a socket to that server for
 * as long as its command runs. The server sends it the warnings that concern the command. When the
 * command has ended the joiner shuts its side down, and the server answers by closing the socket.
 */
#ifndef SESSION_JOINER_H
#define SESSION_JOINER_H

#include "base/error.h"
#include "base/loop.h"

/* The server's end. Its owner sets @command_ended. */
struct joiner {
	/* The owner must call joiner_close() from here, or soon after. */
	void (*command_ended)(struct joiner *joiner);

	struct loop *loop; /* NULL unless it is open */
	struct watch watch;
	bool has_left;
	int warning_pipe; /* as in struct warning_sink */
};

/* Takes both descriptors, whatever the result. */
int joiner_open(struct joiner *joiner, struct loop *loop, int socket, int warning_pipe,
		struct rdmasim_error *err);

/* Returns whether the warning could be sent. It never waits. */
bool joiner_warn(struct joiner *joiner, const char *message);

/* Does nothing unless the joiner is open. */
void joiner_close(struct joiner *joiner);

/* Where a joiner's warnings go. */
struct warning_sink {
	void (*warn)(void *data, const char *message);
	/*
	 * If @warn writes to a pipe that the joiner does not hold open, an O_PATH descriptor of
	 * that pipe; or -1. Each warning then holds the pipe open while it is on its way. Otherwise
	 * a command that ends at once would let the pipe's reader go before the warning arrives.
	 */
	int pipe;
};

/* The joiner's own end. */
struct joined_host {
	struct watch watch; /* its fd is -1 once the server has closed the socket */
	struct warning_sink sink;
	bool attached; /* the server has taken the command on */
};

/* Returns the server's end of the socket, or a negative errno. */
int joined_host_open(struct joined_host *host, const struct warning_sink *sink,
		     struct rdmasim_error *err);

/* Passes on the warnings that have arrived, and tells the server that the command has ended. */
void joined_host_leave(struct joined_host *host);

#endif
