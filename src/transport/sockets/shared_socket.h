/*
 * The sockets of shared families, as the files of that service see them.
 *
 * Only the kernel may send to such a socket. So the view's datagrams stay in the server, in
 * batches, and each batch has an anchor: a datagram of the kernel's in the socket's real queue. The
 * anchor keeps the batch's place in the order of datagrams, and makes poll() work. While it is the
 * first in the queue, trapped receives get the batch's datagrams, and the last of those removes it.
 *
 * The anchor of an answer or an event is a placeholder: the kernel's acknowledgement of an empty
 * message, which the server sends on its own copy of the socket. The anchor of the view's part of a
 * merged dump is the datagram that ends the kernel's part.
 */
#ifndef TRANSPORT_SOCKETS_SHARED_SOCKET_H
#define TRANSPORT_SOCKETS_SHARED_SOCKET_H

#include <sys/socket.h>

#include "base/map.h"
#include "base/text.h"
#include "transport/sockets/outgoing.h"
#include "transport/sockets/shared.h"
#include "transport/timer.h"
#include "transport/trap/descriptors.h"

#define HOLDERS_MAX 8

struct batch {
	uint32_t serial; /* the sequence number of its placeholder */
	uint32_t group; /* to which an event was sent, or 0 */
	struct text datagrams; /* each is a uint32_t length, and then that many bytes */
	size_t offset; /* of the first datagram that the client has not taken */
};

/* How every datagram begins. A placeholder has no more than this. */
struct datagram_head {
	struct nlmsghdr header;
	int error;
	struct nlmsghdr request;
};

/* A descriptor by which a client has the socket. */
struct holder {
	pid_t tid; /* 0 if this slot is free */
	int number;
};

struct shared_socket {
	struct shared *shared;
	struct netlink_family *family;
	struct caller who; /* with the socket's network namespace */
	uint64_t inode;
	int fd; /* the server's copy */
	struct holder holders[HOLDERS_MAX]; /* those of the latest calls */
	unsigned int next_holder;
	struct watch readable; /* its fd is -1 unless a receive waits */
	size_t longest_receive;

	uint32_t serial; /* of the latest placeholder */
	VEC(struct batch) batches; /* those whose placeholders wait in the queue, oldest first */
	size_t batch_bytes; /* in all of those */
	VEC(struct text) merges; /* the requests for merged dumps that the kernel has yet to end */
	struct batch current; /* empty unless its anchor is the first in the queue */
	struct datagram_head anchor; /* of the current batch */
};

/* The service. */
struct shared {
	struct trap_service service;
	const struct trap_options *options;
	struct shared_families families;
	uint32_t mark; /* the port id in the messages that placeholders acknowledge */

	struct map by_inode;
	struct descriptors descriptors;
	size_t len_after_sweep;
	struct timer sweeper; /* runs while there are sockets */
	uint64_t sweep_pause;

	_Alignas(8) char datagram[DATAGRAM_SIZE_MAX]; /* the one that is being looked at */
};

static inline struct shared *shared_of(struct trap_service *service)
{
	return container_of(service, struct shared, service);
}

/* shared_table.c */

/* The socket that a trapped call is about. The caller is noted as one of its holders. */
struct shared_socket *shared_socket_of(struct trap_service *service, const struct call *call);

/* The socket's port id and its first 32 groups, as the kernel has them. */
struct sockaddr_nl shared_name_of(const struct shared_socket *socket);

/* Closes the server's copies of the sockets that no client has any more. */
void shared_sweep(struct shared *shared);
void shared_free_table(struct shared *shared);

/* shared_queue.c */

/* Has the family answer the messages of a datagram, and queues its answers. */
int shared_answer(struct shared_socket *socket, struct call *call, const char *datagram,
		  size_t len);

/* Notes that the kernel is about to get @request, which is for a merged dump. */
void shared_plan_merge(struct shared_socket *socket, const struct nlmsghdr *request);

void shared_broadcast(struct netlink_family *family, unsigned int group, const void *data,
		      size_t len);

/* Returns a peer that has the socket's port id and options, and nowhere to deliver to. */
struct netlink_peer shared_peer_of(const struct shared_socket *socket);

/*
 * Looks at the first datagram in the socket's queue. Returns 1 if that is the anchor of
 * socket->current, 0 if it is for the client, and otherwise what a receive would fail with.
 */
int shared_look_at_queue(struct shared_socket *socket, struct call *call);

/* The next datagram of the current batch, and its length. */
const char *shared_next_datagram(const struct shared_socket *socket, uint32_t *len);
void shared_take_datagram(struct shared_socket *socket);

void shared_free_queue(struct shared_socket *socket);

/* The handlers of the rules. Each is named for its system call. */

/* shared_table.c */
int64_t shared_on_socket(struct trap_service *service, struct call *call, const uint64_t *args);
int64_t shared_on_bind(struct trap_service *service, struct call *call, const uint64_t *args);
int64_t shared_on_dup(struct trap_service *service, struct call *call, const uint64_t *args);
int64_t shared_on_fcntl_dup(struct trap_service *service, struct call *call, const uint64_t *args);

/* shared_send.c */
int64_t shared_on_write(struct trap_service *service, struct call *call, const uint64_t *args);
int64_t shared_on_writev(struct trap_service *service, struct call *call, const uint64_t *args);
int64_t shared_on_sendto(struct trap_service *service, struct call *call, const uint64_t *args);
int64_t shared_on_sendmsg(struct trap_service *service, struct call *call, const uint64_t *args);
int64_t shared_on_sendmmsg(struct trap_service *service, struct call *call, const uint64_t *args);

/* shared_receive.c */
int64_t shared_on_read(struct trap_service *service, struct call *call, const uint64_t *args);
int64_t shared_on_readv(struct trap_service *service, struct call *call, const uint64_t *args);
int64_t shared_on_recvfrom(struct trap_service *service, struct call *call, const uint64_t *args);
int64_t shared_on_recvmsg(struct trap_service *service, struct call *call, const uint64_t *args);
int64_t shared_on_recvmmsg(struct trap_service *service, struct call *call, const uint64_t *args);

#endif
