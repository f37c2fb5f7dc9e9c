/* The clients' sockets, as the files of the sockets service share them. */
#ifndef TRANSPORT_SOCKETS_SOCKET_H
#define TRANSPORT_SOCKETS_SOCKET_H

#include <linux/netlink.h>
#include <sys/socket.h>

#include "base/map.h"
#include "base/text.h"
#include "transport/sockets/outgoing.h"
#include "transport/sockets/sockets.h"
#include "transport/timer.h"

/*
 * A client's socket. In the kernel it is bound to @real_id and connected to the server's socket, so
 * that nobody else can send to it. The port id that the client chooses or is told, peer.port_id,
 * exists only here, and so do its groups.
 */
struct client_socket {
	struct netlink_peer peer;
	struct sockets *sockets;
	uint64_t inode;
	uint32_t real_id;
	uint32_t groups; /* bit 0 stands for group 1 */
	bool closed; /* a delivery has shown that the client has closed the socket */
	bool overrun; /* a datagram was lost, and the next receive reports ENOBUFS */
	bool hides_overruns; /* the socket option NETLINK_NO_ENOBUFS */
	bool last_was_event; /* the latest datagram was sent to a group */

	/*
	 * A dump gains one datagram at each trapped receive. If the client takes datagrams without
	 * a trap for each, the socket is unpaced: a dump then goes on until the socket is full.
	 */
	bool unpaced;
	/* Its who.netns is the socket's network namespace. */
	struct call dump_call; /* is parked while a delay holds the dump up */
	struct text unsent; /* a datagram of the dump for which the socket had no room */
	struct timer resend; /* runs while there is an unsent datagram */
	uint64_t resend_pause;

	/* Datagrams that were sent without a trap, and wait behind a delay. */
	VEC(struct text) backlog;
	size_t backlog_offset; /* of the next message in the first datagram */
	struct call backlog_call;
};

/* The service. */
struct sockets {
	struct trap_service service;
	struct loop *loop;
	struct wait_queue *queue;
	struct caller who;
	struct netlink_family *family;

	struct watch server_socket; /* plays the kernel's part for every client's socket */
	uint32_t server_id, next_id;

	struct map by_inode, by_real_id, by_port_id;
	size_t len_after_sweep; /* how many sockets the latest sweep left */

	_Alignas(8) char datagram[DATAGRAM_SIZE_MAX]; /* the request that is being handled */
};

static inline struct sockets *sockets_of(struct trap_service *service)
{
	return container_of(service, struct sockets, service);
}

/* The socket that a trapped call is about. Its rule has made sure that there is one. */
static inline struct client_socket *sockets_of_call(struct trap_service *service,
						    const struct call *call)
{
	struct client_socket *socket =
		map_get(&sockets_of(service)->by_inode, trap_socket_inode(call));

	if (trap_socket_is_spare(call))
		socket->unpaced = true;
	return socket;
}

static inline struct sockaddr_nl sockets_address(uint32_t port_id)
{
	return (struct sockaddr_nl){ .nl_family = AF_NETLINK, .nl_pid = port_id };
}

/* table.c */

/* Returns a new NETLINK_USERSOCK socket that is bound to an unused *@id, or a negative errno. */
int sockets_open_real(struct sockets *sockets, int type, uint32_t *id);

/* Makes a client's socket. Returns a descriptor to give to the client, or a negative errno. */
int sockets_create(struct sockets *sockets, int type, uint64_t netns);

/* Each does nothing if the socket has a port id already. @tid is the caller's thread, or 0. */
int sockets_bind(struct client_socket *socket, uint32_t port_id);
int sockets_autobind(struct client_socket *socket, pid_t tid);

void sockets_free_table(struct sockets *sockets);

/* deliver.c */
void sockets_deliver(struct netlink_peer *peer, const void *data, size_t len, bool of_dump);
void sockets_broadcast(struct netlink_family *family, unsigned int group, const void *data,
		       size_t len);

/* Lets an unfinished dump go on, because the client is about to take a datagram. */
void sockets_continue_dump(struct client_socket *socket);

/* Has the family answer the messages of a datagram from *@offset on. Returns 0 or -EWAIT. */
int sockets_handle_request(struct client_socket *socket, struct call *call, const char *datagram,
			   size_t len, size_t *offset);

/* untrapped.c: takes a datagram from the server's socket. */
void sockets_take_untrapped(struct watch *watch, short events);

/* The handlers of the rules. Each is named for its system call. */

/* setup.c */
int64_t sockets_on_socket(struct trap_service *service, struct call *call, const uint64_t *args);
int64_t sockets_on_bind(struct trap_service *service, struct call *call, const uint64_t *args);
int64_t sockets_on_connect(struct trap_service *service, struct call *call, const uint64_t *args);
int64_t sockets_on_getsockname(struct trap_service *service, struct call *call,
			       const uint64_t *args);
int64_t sockets_on_setsockopt(struct trap_service *service, struct call *call,
			      const uint64_t *args);

/* send.c */
int64_t sockets_on_write(struct trap_service *service, struct call *call, const uint64_t *args);
int64_t sockets_on_writev(struct trap_service *service, struct call *call, const uint64_t *args);
int64_t sockets_on_sendto(struct trap_service *service, struct call *call, const uint64_t *args);
int64_t sockets_on_sendmsg(struct trap_service *service, struct call *call, const uint64_t *args);
int64_t sockets_on_sendmmsg(struct trap_service *service, struct call *call, const uint64_t *args);

/* receive.c */
int64_t sockets_on_read(struct trap_service *service, struct call *call, const uint64_t *args);
int64_t sockets_on_readv(struct trap_service *service, struct call *call, const uint64_t *args);
int64_t sockets_on_recvfrom(struct trap_service *service, struct call *call, const uint64_t *args);
int64_t sockets_on_recvmsg(struct trap_service *service, struct call *call, const uint64_t *args);
int64_t sockets_on_recvmmsg(struct trap_service *service, struct call *call, const uint64_t *args);

#endif
