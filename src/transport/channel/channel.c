/* The server's side of the control channel. A client that stalls holds up nobody but itself. */
#include "transport/channel/channel.h"

#include <sys/socket.h>

#include "transport/caller.h"

#define CONNECTIONS_MAX 512
#define REQUEST_SIZE_MAX (256 << 10)

enum stage {
	STAGE_READING,
	STAGE_PARKED, /* the request waits, or its reply waits for the host to settle */
	STAGE_WRITING,
};

struct connection {
	struct watch watch;
	struct channel *channel;
	enum stage stage;
	struct message_reader request;
	struct call call;
	struct text reply; /* in its encoded form */
	size_t reply_sent;
};

struct listener {
	struct watch watch;
	struct channel *channel;
};

struct channel {
	struct loop *loop;
	struct wait_queue *queue;
	struct channel_handler *handler;
	VEC(struct listener *) listeners;
	VEC(struct connection *) connections; /* the oldest comes first */
};

static void connection_free(struct connection *connection)
{
	struct channel *channel = connection->channel;

	vec_remove_value(&channel->connections, connection);
	wait_cancel(&connection->call);
	loop_remove(channel->loop, &connection->watch);
	close(connection->watch.fd);
	message_free(&connection->request.message);
	text_free(&connection->request.bytes);
	text_free(&connection->reply);
	free(connection);
}

static void write_reply(struct connection *connection)
{
	const struct text *reply = &connection->reply;
	ssize_t len = send(connection->watch.fd, reply->data + connection->reply_sent,
			   reply->len - connection->reply_sent, MSG_DONTWAIT | MSG_NOSIGNAL);

	if (len < 0 && errno == EAGAIN)
		return;
	if (len > 0)
		connection->reply_sent += len;
	if (len < 0 || connection->reply_sent == reply->len)
		connection_free(connection);
}

static void start_writing(struct call *call)
{
	struct connection *connection = container_of(call, struct connection, call);

	connection->stage = STAGE_WRITING;
	connection->watch.events = POLLOUT;
	write_reply(connection);
}

static void reply_when_settled(struct connection *connection, const struct message *reply)
{
	if (message_encode(reply, &connection->reply) < 0)
		connection_free(connection);
	else
		wait_until_settled(connection->channel->queue, &connection->call, start_writing);
}

static void refuse(struct connection *connection, int code, const char *reason)
{
	AUTO(message_free) struct message reply = { .code = code };

	text_put(&reply.text, reason);
	reply_when_settled(connection, &reply);
}

static void attempt(struct call *call)
{
	struct connection *connection = container_of(call, struct connection, call);
	struct channel_handler *handler = connection->channel->handler;
	AUTO(message_free) struct message reply = { 0 };

	if (handler->serve(handler, &connection->request.message, call, &reply) == -EWAIT)
		wait_park(connection->channel->queue, call, attempt);
	else
		reply_when_settled(connection, &reply);
}

static void serve_if_allowed(struct connection *connection)
{
	const struct caller admin = { .admin = true };
	struct ucred peer;
	socklen_t len = sizeof(peer);

	if (getsockopt(connection->watch.fd, SOL_SOCKET, SO_PEERCRED, &peer, &len) < 0 ||
	    (peer.uid != 0 && peer.uid != geteuid())) {
		refuse(connection, -EACCES, "only the host's owner and root may control it");
		return;
	}
	connection->call = caller_make_call(admin, peer.pid, CALL_MAY_WAIT);
	attempt(&connection->call);
}

static void read_request(struct connection *connection)
{
	int ret = message_read_part(&connection->request, connection->watch.fd, REQUEST_SIZE_MAX,
				    MSG_DONTWAIT);

	if (ret < 0 && ret != -EPROTO) {
		connection_free(connection);
		return;
	}
	if (ret == 0 && !connection->request.complete)
		return;

	connection->stage = STAGE_PARKED;
	connection->watch.events = 0; /* poll() reports a hang-up all the same */
	if (ret == -EPROTO)
		refuse(connection, ret,
		       "the request is too large, or comes from another version of rdmasim");
	else
		serve_if_allowed(connection);
}

static void connection_ready(struct watch *watch, short events)
{
	struct connection *connection = container_of(watch, struct connection, watch);

	switch (connection->stage) {
	case STAGE_READING:
		read_request(connection);
		break;
	case STAGE_PARKED: /* the client has hung up */
		connection_free(connection);
		break;
	case STAGE_WRITING:
		write_reply(connection);
		break;
	}
}

/*
 * When there are too many connections, closes the oldest of those that wait for their client to
 * send or to receive. Returns whether there is room for another.
 */
static bool make_room(struct channel *channel)
{
	if (channel->connections.len < CONNECTIONS_MAX)
		return true;
	vec_each(connection, &channel->connections) {
		if ((*connection)->stage != STAGE_PARKED) {
			connection_free(*connection);
			return true;
		}
	}
	return false;
}

int channel_adopt(struct channel *channel, int fd)
{
	struct connection *connection = NULL;

	if (make_room(channel))
		connection = malloc(sizeof(*connection));
	if (!connection) {
		close(fd);
		return -ENOMEM;
	}
	*connection = (struct connection){
		.watch = { .fd = fd, .events = POLLIN, .ready = connection_ready },
		.channel = channel,
		.stage = STAGE_READING,
	};
	if (vec_push(&channel->connections, connection) < 0 ||
	    loop_add(channel->loop, &connection->watch) < 0) {
		connection_free(connection);
		return -ENOMEM;
	}
	return 0;
}

static void listener_ready(struct watch *watch, short events)
{
	int fd = accept4(watch->fd, NULL, NULL, SOCK_CLOEXEC);

	if (fd >= 0)
		channel_adopt(container_of(watch, struct listener, watch)->channel, fd);
}

int channel_listen(struct channel *channel, int fd)
{
	struct listener *listener = malloc(sizeof(*listener));

	if (!listener || vec_reserve(&channel->listeners, 1) < 0 ||
	    loop_add(channel->loop, &listener->watch) < 0) {
		free(listener);
		close(fd);
		return -ENOMEM;
	}
	*listener = (struct listener){
		.watch = { .fd = fd, .events = POLLIN, .ready = listener_ready },
		.channel = channel,
	};
	return vec_push(&channel->listeners, listener);
}

struct channel *channel_new(struct loop *loop, struct wait_queue *queue,
			    struct channel_handler *handler)
{
	struct channel *channel = malloc(sizeof(*channel));

	if (channel)
		*channel = (struct channel){ .loop = loop, .queue = queue, .handler = handler };
	return channel;
}

void channel_free(struct channel *channel)
{
	while (channel->connections.len > 0)
		connection_free(channel->connections.items[channel->connections.len - 1]);
	vec_each(listener, &channel->listeners) {
		loop_remove(channel->loop, &(*listener)->watch);
		close((*listener)->watch.fd);
		free(*listener);
	}
	vec_free(&channel->connections);
	vec_free(&channel->listeners);
	free(channel);
}
