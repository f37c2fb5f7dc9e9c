/* The server's side of the control channel. A client that stalls holds up nobody but itself. */
#include "transport/channel/channel.h"

#include <sys/socket.h>

#include "base/time.h"

#define CONNECTIONS_MAX 512

enum stage { READING, WAITING, SETTLING, WRITING, CLOSED };

struct connection {
	struct watch watch;
	struct channel *channel;
	enum stage stage;
	struct incoming incoming;
	struct call call;
	struct text reply;
	size_t sent;
};

struct listener {
	struct watch watch;
	struct channel *channel;
};

struct channel {
	struct loop *loop;
	struct channel_hooks *hooks;
	VEC(struct listener *) listeners;
	VEC(struct connection *) connections;
};

static void connection_close(struct connection *connection)
{
	loop_remove(connection->channel->loop, &connection->watch);
	if (connection->stage != CLOSED)
		close(connection->watch.fd);
	connection->stage = CLOSED;
	message_free(&connection->incoming.message);
	text_free(&connection->incoming.bytes);
	text_free(&connection->reply);
}

static void write_reply(struct connection *connection)
{
	ssize_t len = send(connection->watch.fd, connection->reply.data + connection->sent,
			   connection->reply.len - connection->sent, MSG_DONTWAIT | MSG_NOSIGNAL);

	connection->stage = WRITING;
	connection->watch.events = POLLOUT;
	connection->sent += MAX(len, 0);
	if (connection->sent == connection->reply.len || (len < 0 && errno != EAGAIN))
		connection_close(connection);
}

static void set_reply(struct connection *connection, const struct message *reply)
{
	connection->stage = SETTLING;
	if (message_encode(reply, &connection->reply) < 0)
		connection_close(connection);
}

static void serve(struct connection *connection)
{
	struct channel_hooks *hooks = connection->channel->hooks;
	AUTO(message_free) struct message reply = { 0 };

	connection->call.attempts.delays = 0;
	connection->call.who.admin = true;
	connection->call.mode = CALL_MAY_WAIT;
	connection->stage = WAITING;
	if (hooks->serve(hooks, &connection->incoming.message, &connection->call, &reply) != -EWAIT)
		set_reply(connection, &reply);
}

static bool is_allowed(int fd)
{
	struct ucred peer;

	return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) }) == 0 &&
		(peer.uid == 0 || peer.uid == geteuid());
}

static void refuse(struct connection *connection, int code, const char *why)
{
	AUTO(message_free) struct message reply = { .code = code };

	text_put(&reply.text, why);
	set_reply(connection, &reply);
}

static void connection_ready(struct watch *watch, short events)
{
	struct connection *connection = container_of(watch, struct connection, watch);
	int ret;

	if (connection->stage == WRITING) {
		write_reply(connection);
		return;
	}
	ret = connection->stage == READING ?
		incoming_read(watch->fd, &connection->incoming, CHANNEL_REQUEST_MAX, MSG_DONTWAIT) :
		-ECONNRESET;
	watch->events = ret ? 0 : POLLIN; /* a hang-up is reported all the same */
	if (ret == -EPROTO)
		refuse(connection, ret,
		       "the request is too large, or comes from another version of rdmasim");
	else if (ret < 0)
		connection_close(connection);
	else if (ret > 0 && !is_allowed(watch->fd))
		refuse(connection, -EACCES, "only the host's owner and root may control it");
	else if (ret > 0)
		serve(connection);
}

/* When there are too many, the one that has been silent or deaf the longest makes way. */
static bool make_room(struct channel *channel)
{
	if (channel->connections.len < CONNECTIONS_MAX)
		return true;
	vec_each(each, &channel->connections) {
		if ((*each)->stage == READING || (*each)->stage == WRITING) {
			connection_close(*each);
			return true;
		}
	}
	return false;
}

int channel_adopt(struct channel *channel, int fd)
{
	struct connection *connection = make_room(channel) ? calloc(1, sizeof(*connection)) : NULL;

	if (!connection || vec_reserve(&channel->connections, 1) < 0 ||
	    loop_add(channel->loop, &connection->watch) < 0) {
		free(connection);
		close(fd);
		return -ENOMEM;
	}
	connection->watch = (struct watch){ fd, POLLIN, connection_ready };
	connection->channel = channel;
	return vec_push(&channel->connections, connection);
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
	*listener = (struct listener){ { fd, POLLIN, listener_ready }, channel };
	return vec_push(&channel->listeners, listener);
}

uint64_t channel_tick(struct channel *channel, bool changed)
{
	uint64_t next = NEVER;

	vec_each(each, &channel->connections) {
		struct connection *connection = *each;

		if (connection->stage == WAITING &&
		    (changed || real_time() >= connection->call.retry_at))
			serve(connection);
		if (connection->stage == WAITING)
			next = MIN(next, connection->call.retry_at);
	}
	return next;
}

void channel_release(struct channel *channel, bool settled)
{
	size_t kept = 0;

	vec_each(each, &channel->connections) {
		if (settled && (*each)->stage == SETTLING)
			write_reply(*each);
		if ((*each)->stage == CLOSED)
			free(*each);
		else
			channel->connections.items[kept++] = *each;
	}
	channel->connections.len = kept;
}

struct channel *channel_new(struct loop *loop, struct channel_hooks *hooks)
{
	struct channel *channel = calloc(1, sizeof(*channel));

	if (channel)
		*channel = (struct channel){ .loop = loop, .hooks = hooks };
	return channel;
}

void channel_free(struct channel *channel)
{
	vec_each(connection, &channel->connections) {
		connection_close(*connection);
		free(*connection);
	}
	vec_each(listener, &channel->listeners) {
		loop_remove(channel->loop, &(*listener)->watch);
		close((*listener)->watch.fd);
		free(*listener);
	}
	vec_free(&channel->connections);
	vec_free(&channel->listeners);
	free(channel);
}
