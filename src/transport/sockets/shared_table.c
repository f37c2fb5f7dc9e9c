/*
 * The table of the clients' sockets of shared families. The server's copy of a socket keeps its
 * port id, its groups and its network namespace alive, and nothing reports a client's close(). So
 * the table is swept before a client can next choose a port id, and by a timer.
 */
#include <sys/stat.h>

#include "base/process.h"
#include "transport/sockets/shared_socket.h"
#include "transport/trap/network.h"

/* A larger table is swept at socket() only when it has doubled. */
#define ALWAYS_SWEPT_LEN 32

/* After each new socket, the timer's pause doubles from the first of these up to the second. */
#define SWEEP_PAUSE_LEAST_NS (10 * NS_PER_MS)
#define SWEEP_PAUSE_MOST_NS NS_PER_S

struct sockaddr_nl shared_name_of(const struct shared_socket *socket)
{
	struct sockaddr_nl name = { 0 };

	getsockname(socket->fd, (struct sockaddr *)&name, &(socklen_t){ sizeof(name) });
	return name;
}

static void note_holder(struct shared_socket *socket, pid_t tid, int number)
{
	for (size_t i = 0; i < HOLDERS_MAX; i++)
		if (socket->holders[i].tid == tid && socket->holders[i].number == number)
			return;
	socket->holders[socket->next_holder++ % HOLDERS_MAX] = (struct holder){ tid, number };
}

struct shared_socket *shared_socket_of(struct trap_service *service, const struct call *call)
{
	struct shared_socket *socket =
		map_get(&shared_of(service)->by_inode, trap_socket_inode(call));

	note_holder(socket, call->who.pid, trap_socket_number(call));
	return socket;
}

/* A client that is out of reach could not be served, so it does not count. */
static bool holds(struct shared_socket *socket, struct holder holder)
{
	uint64_t inode = 0;
	int ret = descriptors_identify(&socket->shared->descriptors, holder.tid, holder.number,
				       &inode);

	return ret == -EMFILE || inode == socket->inode;
}

static bool has_ended(struct shared *shared, pid_t tid)
{
	char directory[2];

	return descriptors_read_link(&shared->descriptors, tid, AT_FDCWD, directory,
				     sizeof(directory)) < 0;
}

/* A child, or another thread, has the socket at the same number. */
static bool find_heir(struct shared_socket *socket, int number)
{
	AUTO(closedir) DIR *processes = opendir("/proc");

	for (pid_t id = process_next_id(processes); id != 0; id = process_next_id(processes)) {
		if (id != getpid() && holds(socket, (struct holder){ id, number })) {
			note_holder(socket, id, number);
			return true;
		}
	}
	return false;
}

static bool find_heir_among_children(struct shared_socket *socket, struct holder parent)
{
	AUTO(text_free) struct text children = { 0 };
	const char *rest;
	pid_t id;

	process_read_children(parent.tid, &children);
	for (rest = text_string(&children); (id = process_take_id(&rest));) {
		if (holds(socket, (struct holder){ id, parent.number })) {
			note_holder(socket, id, parent.number);
			return true;
		}
	}
	return false;
}

/* Searching all processes is too slow for the usual socket, which is opened, used and closed. */
static bool is_held(struct shared_socket *socket)
{
	const struct holder *latest = &socket->holders[(socket->next_holder - 1) % HOLDERS_MAX];

	for (size_t i = 0; i < HOLDERS_MAX; i++)
		if (socket->holders[i].tid != 0 && holds(socket, socket->holders[i]))
			return true;
	if (shared_name_of(socket).nl_groups == 0 && !has_ended(socket->shared, latest->tid))
		return find_heir_among_children(socket, *latest);
	return find_heir(socket, latest->number);
}

static void socket_free(struct shared_socket *socket)
{
	if (socket->readable.fd >= 0)
		loop_remove(socket->shared->options->loop, &socket->readable);
	shared_free_queue(socket);
	close(socket->fd);
	free(socket);
}

static void drop_socket(struct shared_socket *socket)
{
	map_remove(&socket->shared->by_inode, socket->inode);
	socket_free(socket);
}

void shared_sweep(struct shared *shared)
{
	VEC(struct shared_socket *) closed = { 0 };

	map_each(slot, &shared->by_inode)
		if (!is_held(slot->value))
			vec_push(&closed, slot->value);
	vec_each(socket, &closed)
		drop_socket(*socket);
	vec_free(&closed);
	shared->len_after_sweep = shared->by_inode.len;
}

static void sweep_when_due(struct timer *timer);

static void plan_sweep(struct shared *shared, uint64_t pause)
{
	shared->sweep_pause = MIN(pause, SWEEP_PAUSE_MOST_NS);
	timer_start(shared->options->queue, &shared->sweeper, real_time() + shared->sweep_pause,
		    sweep_when_due);
}

static void sweep_when_due(struct timer *timer)
{
	struct shared *shared = container_of(timer, struct shared, sweeper);

	shared_sweep(shared);
	if (shared->by_inode.len > 0)
		plan_sweep(shared, 2 * shared->sweep_pause);
}

/* Returns NULL if the socket cannot be made. */
static struct shared_socket *add_socket(struct shared *shared, const struct call *call,
					struct netlink_family *family, int type)
{
	const uint64_t network = network_of(call->who.pid);
	AUTO(free) struct shared_socket *socket = NULL;
	AUTO(close) int fd = -1;
	struct stat status;

	if (network == 0)
		return NULL;
	fd = network_open_socket(call->who.pid, network, AF_NETLINK, type, family->protocol);
	if (fd < 0 || fstat(fd, &status) < 0 || map_get(&shared->by_inode, status.st_ino))
		return NULL;
	socket = malloc(sizeof(*socket));
	if (!socket || map_put(&shared->by_inode, status.st_ino, socket) < 0)
		return NULL;
	*socket = (struct shared_socket){
		.shared = shared,
		.family = family,
		.who = call->who,
		.inode = status.st_ino,
		.fd = take_fd(&fd),
		.readable.fd = -1,
	};
	socket->who.netns = network;
	return TAKE(socket);
}

/* If anything fails here, the client makes its own socket, which shows the machine alone. */
int64_t shared_on_socket(struct trap_service *service, struct call *call, const uint64_t *args)
{
	struct shared *shared = shared_of(service);
	const int type = (int)args[1], protocol = (int)args[2];
	struct netlink_family *family = protocol == NETLINK_ROUTE ? shared->families.route :
								    shared->families.generic;
	struct shared_socket *socket;
	int number;

	if (shared->by_inode.len <= ALWAYS_SWEPT_LEN ||
	    shared->by_inode.len >= 2 * shared->len_after_sweep)
		shared_sweep(shared);
	socket = add_socket(shared, call, family, type);
	if (!socket)
		return TRAP_LET_THROUGH;
	number = call->client->give_descriptor(call, socket->fd, type & SOCK_CLOEXEC);
	if (number < 0) {
		drop_socket(socket);
		return TRAP_LET_THROUGH;
	}
	note_holder(socket, call->who.pid, number);
	plan_sweep(shared, SWEEP_PAUSE_LEAST_NS);
	return number;
}

/* The port id that the client asks for may be that of a socket which it has closed. */
int64_t shared_on_bind(struct trap_service *service, struct call *call, const uint64_t *args)
{
	struct shared *shared = shared_of(service);
	struct sockaddr_nl address;

	shared_socket_of(service, call);
	if (shared->by_inode.len > 1 &&
	    call_read_memory(call, args[1], &address, sizeof(address)) == 0 && address.nl_pid != 0)
		shared_sweep(shared);
	return TRAP_LET_THROUGH;
}

static int64_t note_copy(struct trap_service *service, const struct call *call, int64_t number)
{
	struct shared_socket *socket = shared_socket_of(service, call);

	if (number >= 0)
		note_holder(socket, call->who.pid, (int)number);
	return number;
}

int64_t shared_on_dup(struct trap_service *service, struct call *call, const uint64_t *args)
{
	return note_copy(service, call, trap_on_dup(service, call, args));
}

int64_t shared_on_fcntl_dup(struct trap_service *service, struct call *call, const uint64_t *args)
{
	return note_copy(service, call, trap_on_fcntl_dup(service, call, args));
}

void shared_free_table(struct shared *shared)
{
	timer_stop(&shared->sweeper);
	map_each(slot, &shared->by_inode)
		socket_free(slot->value);
	map_free(&shared->by_inode);
	descriptors_close(&shared->descriptors);
}
