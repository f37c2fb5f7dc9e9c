/*
 * The table of the clients' sockets, and their port ids. The server keeps no copy of a client's
 * socket, or the socket would never close. Nothing reports a close either, so the table is swept
 * for closed sockets whenever it has doubled.
 */
#include <sys/stat.h>

#include "base/process.h"
#include "transport/sockets/socket.h"

#define SWEEP_LEN_LEAST 256

/* Every real id has this bit set, which keeps it far from any process id. */
#define REAL_ID_BIT BIT(31)

static int bind_real(int fd, uint32_t id)
{
	struct sockaddr_nl address = sockets_address(id);

	if (bind(fd, (struct sockaddr *)&address, sizeof(address)) < 0)
		return last_error();
	return 0;
}

/* Ids count up and are not soon used again, because a late datagram must reach nobody. */
int sockets_open_real(struct sockets *sockets, int type, uint32_t *id)
{
	AUTO(close) int fd = socket(AF_NETLINK, type | SOCK_CLOEXEC, NETLINK_USERSOCK);
	int ret;

	if (fd < 0)
		return last_error();
	do {
		*id = sockets->next_id++ | REAL_ID_BIT;
		ret = bind_real(fd, *id);
	} while (ret == -EADDRINUSE);
	if (ret < 0)
		return ret;
	return take_fd(&fd);
}

static void socket_free(struct client_socket *socket)
{
	wait_cancel(&socket->dump_call);
	timer_stop(&socket->resend);
	wait_cancel(&socket->backlog_call);
	vec_each(datagram, &socket->backlog)
		text_free(datagram);
	vec_free(&socket->backlog);
	socket->sockets->family->forget(&socket->peer);
	text_free(&socket->unsent);
	free(socket);
}

static void drop_socket(struct client_socket *socket)
{
	struct sockets *sockets = socket->sockets;

	map_remove(&sockets->by_inode, socket->inode);
	map_remove(&sockets->by_real_id, socket->real_id);
	if (map_get(&sockets->by_port_id, socket->peer.port_id) == socket)
		map_remove(&sockets->by_port_id, socket->peer.port_id);
	socket_free(socket);
}

/* Another socket can be bound to the real id only once the client's socket has closed. */
static bool is_still_open(const struct client_socket *client)
{
	AUTO(close) int probe = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_USERSOCK);

	return probe < 0 || bind_real(probe, client->real_id) < 0;
}

static void sweep_if_doubled(struct sockets *sockets)
{
	VEC(struct client_socket *) closed = { 0 };

	if (sockets->by_inode.len < MAX(SWEEP_LEN_LEAST, 2 * sockets->len_after_sweep))
		return;
	map_each(slot, &sockets->by_inode)
		if (!is_still_open(slot->value))
			vec_push(&closed, slot->value);
	vec_each(socket, &closed)
		drop_socket(*socket);
	vec_free(&closed);
	sockets->len_after_sweep = sockets->by_inode.len;
}

static int add_socket(struct sockets *sockets, uint64_t inode, uint32_t real_id, uint64_t netns)
{
	struct client_socket *earlier = map_get(&sockets->by_inode, inode);
	struct client_socket *socket;

	/* The kernel has used the inode number again, so the earlier socket has closed. */
	if (earlier)
		drop_socket(earlier);
	socket = malloc(sizeof(*socket));
	if (!socket)
		return -ENOMEM;
	*socket = (struct client_socket){
		.peer.deliver = sockets_deliver,
		.sockets = sockets,
		.inode = inode,
		.real_id = real_id,
		.dump_call = call_by_thread(sockets->who, 0, CALL_MAY_WAIT),
		.backlog_call = call_by_thread(sockets->who, 0, CALL_MAY_WAIT),
	};
	socket->dump_call.who.netns = netns;
	if (map_put(&sockets->by_inode, inode, socket) < 0 ||
	    map_put(&sockets->by_real_id, real_id, socket) < 0) {
		drop_socket(socket);
		return -ENOMEM;
	}
	return 0;
}

int sockets_create(struct sockets *sockets, int type, uint64_t netns)
{
	struct sockaddr_nl server = sockets_address(sockets->server_id);
	AUTO(close) int fd = -1;
	uint32_t real_id = 0;
	struct stat status;
	int ret;

	sweep_if_doubled(sockets);
	fd = sockets_open_real(sockets, type, &real_id);
	/* It is the server that has run out of descriptors, and not the client. */
	if (fd == -EMFILE)
		return -ENFILE;
	if (fd < 0)
		return fd;
	if (connect(fd, (struct sockaddr *)&server, sizeof(server)) < 0 || fstat(fd, &status) < 0)
		return last_error();
	ret = add_socket(sockets, status.st_ino, real_id, netns);
	if (ret < 0)
		return ret;
	return take_fd(&fd);
}

/* Gives the socket @port_id, unless an open socket has it. Returns whether that was done. */
static bool claim_port_id(struct client_socket *socket, uint32_t port_id)
{
	struct map *by_port_id = &socket->sockets->by_port_id;
	const struct client_socket *holder = map_get(by_port_id, port_id);

	if (holder && is_still_open(holder))
		return false;
	if (map_put(by_port_id, port_id, socket) < 0)
		return false;
	socket->peer.port_id = port_id;
	return true;
}

int sockets_bind(struct client_socket *socket, uint32_t port_id)
{
	if (socket->peer.port_id != 0 || claim_port_id(socket, port_id))
		return 0;
	return -EADDRINUSE;
}

/* As in the kernel, only a process's first socket gets the process's id. */
int sockets_autobind(struct client_socket *socket, pid_t tid)
{
	pid_t process = 0;

	if (socket->peer.port_id != 0)
		return 0;
	if (tid != 0)
		process = process_own_id(tid);
	if (process != 0 && claim_port_id(socket, process))
		return 0;
	if (claim_port_id(socket, socket->real_id))
		return 0;
	return -ENOMEM;
}

void sockets_free_table(struct sockets *sockets)
{
	map_each(slot, &sockets->by_inode)
		socket_free(slot->value);
	map_free(&sockets->by_inode);
	map_free(&sockets->by_real_id);
	map_free(&sockets->by_port_id);
}
