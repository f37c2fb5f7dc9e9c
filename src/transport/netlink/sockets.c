/*
 * The clients' sockets, and delivery to them. No copy of one is kept here, or it would never close;
 * and as nothing tells of a close, the table is swept for closed ones whenever it has doubled.
 */
#include <sys/random.h>
#include <sys/stat.h>

#include "base/time.h"
#include "transport/netlink/trap.h"

#define SWEEP_LEAST 256
#define BACKOFF_LEAST NS_PER_MS
#define BACKOFF_MOST NS_PER_S

static struct sockaddr_nl address_of(uint32_t id)
{
	return (struct sockaddr_nl){ .nl_family = AF_NETLINK, .nl_pid = id };
}

static int bind_to(int fd, uint32_t id)
{
	struct sockaddr_nl address = address_of(id);

	return bind(fd, (struct sockaddr *)&address, sizeof(address)) < 0 ? last_error() : 0;
}

/* Ids are far from any process id, and not soon used again: a late datagram must reach nobody. */
static int bind_fresh(struct trap *trap, int fd, uint32_t *id)
{
	int ret;

	do {
		*id = trap->next_id++ | BIT(31);
		ret = bind_to(fd, *id);
	} while (ret == -EADDRINUSE);
	return ret;
}

static int send_to(struct client_socket *socket, const void *data, size_t len)
{
	struct sockaddr_nl address = address_of(socket->real_id);

	if (sendto(socket->trap->socket.fd, data, len, MSG_DONTWAIT, (struct sockaddr *)&address,
		   sizeof(address)) >= 0)
		return 0;
	return last_error();
}

static void stall(struct client_socket *socket, uint64_t until)
{
	if (socket->retry_at || vec_push(&socket->trap->stalled, socket) == 0)
		socket->retry_at = until;
}

static void stall_for_room(struct client_socket *socket)
{
	socket->backoff = MIN(MAX(socket->backoff * 2, BACKOFF_LEAST), BACKOFF_MOST);
	stall(socket, real_time() + socket->backoff);
}

static void deliver(struct netlink_peer *peer, const void *data, size_t len, bool of_dump)
{
	struct client_socket *socket = container_of(peer, struct client_socket, peer);
	int ret = send_to(socket, data, len);

	socket->last_was_event = false;
	if (ret == -ECONNREFUSED) {
		socket->groups = 0;
		socket->alive = false;
	} else if (ret < 0 && of_dump && !socket->unsent.len &&
		   text_append(&socket->unsent, data, len) == 0) {
		stall_for_room(socket);
	} else if (ret < 0) {
		socket->overrun = !socket->hides_overruns;
	}
}

/* Returns whether a datagram went out. */
static bool advance_dump(struct client_socket *socket)
{
	struct netlink_family *family = socket->trap->options.family;

	if (socket->unsent.len) {
		int ret = send_to(socket, socket->unsent.data, socket->unsent.len);

		if (ret == -EAGAIN) {
			stall_for_room(socket);
			return false;
		}
		text_free(&socket->unsent);
		socket->backoff = 0;
		return ret == 0;
	}
	if (!socket->peer.dump || !socket->alive)
		return false;
	socket->call.attempts.delays = 0;
	if (family->continue_dump(family, &socket->peer, &socket->call) == -EWAIT) {
		stall(socket, socket->call.retry_at);
		return false;
	}
	return !socket->unsent.len;
}

void socket_receiving(struct client_socket *socket)
{
	while (advance_dump(socket) && socket->unpaced)
		;
}

uint64_t sockets_tick(struct trap *trap, bool changed)
{
	uint64_t next = NEVER, now = trap->stalled.len ? real_time() : 0;

	for (size_t i = trap->stalled.len; i--;) {
		struct client_socket *socket = trap->stalled.items[i];

		if (now < socket->retry_at && (!changed || socket->unsent.len))
			continue;
		socket->retry_at = 0;
		vec_remove(&trap->stalled, i);
		if (socket->unsent.len || socket->call.attempts.first_wait)
			socket_receiving(socket);
	}
	vec_each(socket, &trap->stalled)
		next = MIN(next, (*socket)->retry_at);
	return next;
}

static int own_namespace(struct call *call, int fd)
{
	return process_own_namespace(call->who.pid, fd);
}

const struct client_ops trap_client_ops = { own_namespace };

static void broadcast(struct netlink_family *family, unsigned int group, const void *data,
		      size_t len)
{
	struct trap *trap = family->transport;

	map_each(slot, &trap->by_inode) {
		struct client_socket *socket = slot->value;

		if (socket->groups & BIT(group - 1)) {
			deliver(&socket->peer, data, len, false);
			socket->last_was_event = true;
		}
	}
}

static void socket_free(struct client_socket *socket)
{
	socket->trap->options.family->forget(&socket->peer);
	text_free(&socket->unsent);
	free(socket);
}

static void socket_drop(struct client_socket *socket)
{
	struct trap *trap = socket->trap;

	map_remove(&trap->by_inode, socket->inode);
	map_remove(&trap->by_real_id, socket->real_id);
	if (map_get(&trap->by_port_id, socket->peer.port_id) == socket)
		map_remove(&trap->by_port_id, socket->peer.port_id);
	vec_remove_value(&trap->stalled, socket);
	socket_free(socket);
}

/* The real id can be had again only once the socket has closed. */
static bool still_open(const struct client_socket *client)
{
	AUTO(close) int probe = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_USERSOCK);

	return probe < 0 || bind_to(probe, client->real_id) < 0;
}

static void sweep(struct trap *trap)
{
	VEC(struct client_socket *) closed = { 0 };

	map_each(slot, &trap->by_inode)
		if (!still_open(slot->value))
			vec_push(&closed, slot->value);
	vec_each(socket, &closed)
		socket_drop(*socket);
	vec_free(&closed);
	trap->sweep_at = MAX(SWEEP_LEAST, 2 * trap->by_inode.len);
}

int socket_create(struct trap *trap, int type)
{
	AUTO(close) int fd = socket(AF_NETLINK, type | SOCK_CLOEXEC, NETLINK_USERSOCK);
	struct sockaddr_nl ours = address_of(trap->own_id);
	struct client_socket *client, *earlier;
	struct stat status;
	uint32_t id;

	if (trap->by_inode.len >= trap->sweep_at)
		sweep(trap);
	if (fd < 0 || bind_fresh(trap, fd, &id) < 0 ||
	    connect(fd, (struct sockaddr *)&ours, sizeof(ours)) < 0 || fstat(fd, &status) < 0)
		return errno == EMFILE ? -ENFILE : last_error();
	earlier = map_get(&trap->by_inode, status.st_ino);
	if (earlier)
		socket_drop(earlier);
	client = calloc(1, sizeof(*client));
	if (!client)
		return -ENOMEM;
	*client = (struct client_socket){
		.peer = { .deliver = deliver },
		.trap = trap,
		.call = { .who = trap->options.who, .mode = CALL_MAY_WAIT },
		.inode = status.st_ino,
		.real_id = id,
		.alive = true,
	};
	if (map_put(&trap->by_inode, client->inode, client) < 0 ||
	    map_put(&trap->by_real_id, id, client) < 0) {
		socket_drop(client);
		return -ENOMEM;
	}
	return take_fd(&fd);
}

static bool claim(struct client_socket *socket, uint32_t port_id)
{
	const struct client_socket *holder = map_get(&socket->trap->by_port_id, port_id);

	if (!port_id || (holder && still_open(holder)) ||
	    map_put(&socket->trap->by_port_id, port_id, socket) < 0)
		return false;
	socket->peer.port_id = port_id;
	return true;
}

/* As in the kernel, only a process's first socket gets the process's id. */
int socket_bind(struct client_socket *socket, uint32_t port_id, pid_t tid)
{
	if (socket->peer.port_id)
		return 0;
	if (port_id)
		return claim(socket, port_id) ? 0 : -EADDRINUSE;
	if (claim(socket, tid ? process_own_id(tid) : 0))
		return 0;
	return claim(socket, socket->real_id) ? 0 : -ENOMEM;
}

/* A copy at an unreserved number is not trapped; what it writes arrives here, and cannot wait. */
static void own_socket_ready(struct watch *watch, short events)
{
	struct trap *trap = container_of(watch, struct trap, socket);
	struct netlink_family *family = trap->options.family;
	struct sockaddr_nl from = { 0 };
	ssize_t len = recvfrom(watch->fd, trap->datagram, sizeof(trap->datagram), MSG_DONTWAIT,
			       (struct sockaddr *)&from, &(socklen_t){ sizeof(from) });
	struct client_socket *socket = map_get(&trap->by_real_id, from.nl_pid);

	if (len <= 0 || !socket || socket_bind(socket, 0, 0) < 0)
		return;
	socket->unpaced = true;
	family->request(family, &socket->peer,
			&(struct call){ .who = trap->options.who, .client = &trap_client_ops },
			trap->datagram, len, &(size_t){ 0 });
	socket_receiving(socket);
}

int sockets_init(struct trap *trap, struct rdmasim_error *err)
{
	if (getrandom(&trap->next_id, sizeof(trap->next_id), GRND_NONBLOCK) < 0)
		trap->next_id = real_time();
	trap->sweep_at = SWEEP_LEAST;
	trap->socket =
		(struct watch){ socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_USERSOCK),
				POLLIN, own_socket_ready };
	if (trap->socket.fd < 0 || bind_fresh(trap, trap->socket.fd, &trap->own_id) < 0)
		return error_errno(err, "cannot make a NETLINK_USERSOCK socket");
	trap->options.family->broadcast = broadcast;
	trap->options.family->transport = trap;
	return loop_add(trap->loop, &trap->socket) < 0 ? error_no_memory(err) : 0;
}

void sockets_free(struct trap *trap)
{
	trap->options.family->broadcast = NULL;
	loop_remove(trap->loop, &trap->socket);
	close_auto(&trap->socket.fd);
	map_each(slot, &trap->by_inode)
		socket_free(slot->value);
	map_free(&trap->by_inode);
	map_free(&trap->by_real_id);
	map_free(&trap->by_port_id);
	vec_free(&trap->stalled);
}
