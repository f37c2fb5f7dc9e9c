/*
 * The server's side of the control channel. A client that stalls holds up nobody but itself, and no
 * number of clients can take the descriptors that the host's commands need.
 *
 * Another user is turned away before anything is read. While there is no room for a connection, new
 * clients wait in the kernel's backlog, and stalled connections are closed to make room.
 */
#include "transport/channel/channel.h"

#include <sys/socket.h>

#include "transport/channel/room.h"
#include "transport/timer.h"

#define REQUEST_SIZE_MAX (256 << 10)

/* A client counts as stalled once its connection has waited this long for it. */
#define STALLED_AFTER_NS (100 * NS_PER_MS)

/* How long to wait before looking again for room for a connection. */
#define PAUSE_NS (20 * NS_PER_MS)

enum stage {
	STAGE_READING,
	STAGE_DELAYED, /* the request is parked, perhaps for ever */
	STAGE_SETTLING, /* the reply waits for the host to settle */
	STAGE_WRITING,
};

struct connection {
	struct watch watch;
	struct channel *channel;
	enum stage stage;
	uint64_t stage_began; /* a real time */
	struct message_reader request;
	struct call call;
	struct message reply;
	bool needs_confirming;
	struct text reply_bytes;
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
	size_t delayed_count; /* of the connections in STAGE_DELAYED */
	struct timer pause; /* runs while the listeners are not watched */
};

static void set_stage(struct connection *connection, enum stage stage)
{
	if (connection->stage == STAGE_DELAYED)
		connection->channel->delayed_count--;
	if (stage == STAGE_DELAYED)
		connection->channel->delayed_count++;
	connection->stage = stage;
	connection->stage_began = real_time();
}

static void connection_free(struct connection *connection)
{
	struct channel *channel = connection->channel;

	if (connection->stage == STAGE_DELAYED)
		channel->delayed_count--;
	vec_remove_value(&channel->connections, connection);
	wait_cancel(&connection->call);
	loop_remove(channel->loop, &connection->watch);
	close(connection->watch.fd);
	message_reader_free(&connection->request);
	message_free(&connection->reply);
	text_free(&connection->reply_bytes);
	free(connection);
}

static void write_reply(struct connection *connection)
{
	const struct text *reply = &connection->reply_bytes;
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
	struct channel_handler *handler = connection->channel->handler;

	if (connection->needs_confirming)
		handler->confirm(handler, &connection->reply);
	if (message_encode(&connection->reply, &connection->reply_bytes) < 0) {
		connection_free(connection);
		return;
	}
	message_free(&connection->reply);
	set_stage(connection, STAGE_WRITING);
	connection->watch.events = POLLOUT;
	write_reply(connection);
}

static void reply_when_settled(struct connection *connection)
{
	message_reader_free(&connection->request);
	set_stage(connection, STAGE_SETTLING);
	wait_until_settled(connection->channel->queue, &connection->call, start_writing);
}

static void refuse(struct connection *connection, int code, const char *reason)
{
	message_set_refusal(&connection->reply, code, reason);
	reply_when_settled(connection);
}

static void attempt(struct call *call)
{
	struct connection *connection = container_of(call, struct connection, call);
	struct channel *channel = connection->channel;
	int ret = channel->handler->serve(channel->handler, &connection->request.message, call,
					  &connection->reply);

	if (ret != -EWAIT) {
		connection->needs_confirming = ret == CHANNEL_CONFIRM;
		reply_when_settled(connection);
		return;
	}
	message_free(&connection->reply);
	/* There must always be room for the action that lifts the delay. */
	if (connection->stage != STAGE_DELAYED && !room_for_delayed(channel->delayed_count)) {
		refuse(connection, -EAGAIN,
		       "too many actions are waiting for a delay; lift it, or end some of them");
		return;
	}
	set_stage(connection, STAGE_DELAYED);
	wait_park(channel->queue, call, attempt);
}

static void read_request(struct connection *connection)
{
	struct message_reader *request = &connection->request;
	int ret = message_read_part(request, connection->watch.fd, REQUEST_SIZE_MAX, MSG_DONTWAIT);

	if (ret == 0 && !request->complete)
		return;
	connection->watch.events = 0; /* poll() reports a hang-up all the same */
	if (ret == 0)
		attempt(&connection->call);
	else if (ret == -EPROTO)
		refuse(connection, ret,
		       "the request is too large, or comes from another version of rdmasim");
	else if (ret == -EMFILE)
		refuse(connection, ret, ROOM_LACKING);
	else
		connection_free(connection);
}

static void connection_ready(struct watch *watch, short events)
{
	struct connection *connection = container_of(watch, struct connection, watch);

	switch (connection->stage) {
	case STAGE_READING:
		read_request(connection);
		break;
	case STAGE_DELAYED:
	case STAGE_SETTLING: /* the client has hung up */
		connection_free(connection);
		break;
	case STAGE_WRITING:
		write_reply(connection);
		break;
	}
}

/* A new socket has room for so short a reply. */
static void turn_away(int fd)
{
	AUTO(message_free) struct message reply = { 0 };

	message_set_refusal(&reply, -EACCES, "only the host's owner and root may control it");
	message_offer(fd, &reply);
}

int channel_adopt(struct channel *channel, int fd)
{
	AUTO(close) int client = fd;
	const struct caller admin = { .admin = true };
	struct connection *connection;
	struct ucred peer;

	if (channel_get_peer(client, &peer) < 0 || (peer.uid != 0 && peer.uid != geteuid())) {
		turn_away(client);
		return -EACCES;
	}
	connection = malloc(sizeof(*connection));
	if (!connection)
		return -ENOMEM;
	*connection = (struct connection){
		.watch = { .fd = take_fd(&client), .events = POLLIN, .ready = connection_ready },
		.channel = channel,
		.stage = STAGE_READING,
		.stage_began = real_time(),
		.call = call_by_thread(admin, peer.pid, CALL_MAY_WAIT),
	};
	if (vec_push(&channel->connections, connection) < 0 ||
	    loop_add(channel->loop, &connection->watch) < 0) {
		connection_free(connection);
		return -ENOMEM;
	}
	return 0;
}

/* If the server itself was slow, the client may have done its part meanwhile. */
static bool is_stalled(const struct connection *connection, uint64_t now)
{
	struct pollfd state = { .fd = connection->watch.fd, .events = connection->watch.events };

	if (connection->stage != STAGE_READING && connection->stage != STAGE_WRITING)
		return false;
	return now - connection->stage_began >= STALLED_AFTER_NS && poll(&state, 1, 0) == 0;
}

static bool has_room(const struct channel *channel)
{
	/* However scarce descriptors are, one client at a time is served. */
	if (channel->connections.len == channel->delayed_count)
		return true;
	return room_for_connection(channel->connections.len);
}

/* Returns whether there is room for a connection, if need be in a stalled connection's place. */
static bool make_room(struct channel *channel)
{
	uint64_t now = real_time();

	if (has_room(channel))
		return true;
	vec_each(connection, &channel->connections) {
		if (is_stalled(*connection, now)) {
			connection_free(*connection);
			return true;
		}
	}
	return false;
}

static void watch_listeners(struct channel *channel, short events)
{
	vec_each(listener, &channel->listeners)
		(*listener)->watch.events = events;
}

static void end_pause(struct timer *timer)
{
	watch_listeners(container_of(timer, struct channel, pause), POLLIN);
}

static void listener_ready(struct watch *watch, short events)
{
	struct channel *channel = container_of(watch, struct listener, watch)->channel;

	if (make_room(channel)) {
		int fd = accept4(watch->fd, NULL, NULL, SOCK_CLOEXEC);

		if (fd >= 0)
			channel_adopt(channel, fd);
		if (fd >= 0 || errno == EAGAIN)
			return;
	}
	/* The listener stays readable, so the loop would spin if it were still watched. */
	watch_listeners(channel, 0);
	timer_start(channel->queue, &channel->pause, real_time() + PAUSE_NS, end_pause);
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
	timer_stop(&channel->pause);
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
