/* A listener and its sockets, as the files of the netlink transport share them. */
#ifndef TRANSPORT_NETLINK_TRAP_H
#define TRANSPORT_NETLINK_TRAP_H

#include <linux/netlink.h>
#include <linux/seccomp.h>
#include <sys/socket.h>

#include "base/map.h"
#include "base/process.h"
#include "base/text.h"
#include "transport/netlink/netlink.h"

#define DATAGRAM_SIZE_MAX 212960 /* the kernel's default send buffer, less its overhead */

/* What a handler can return in place of a call's result. No call returns these. */
#define LET_THROUGH INT64_MIN
#define ANSWERED_ELSEWHERE (INT64_MIN + 1)

/*
 * A client's socket. It really has @real_id and is connected to ours, so that nobody else can send
 * to it. The port id that the client chooses or is told, peer.port_id, exists only here.
 */
struct client_socket {
	struct netlink_peer peer;
	struct trap *trap;
	uint64_t inode;
	uint32_t real_id, groups;
	bool overrun, hides_overruns, last_was_event, alive;

	/* A dump goes on at each trapped receive; by the clock where that cannot be relied on. */
	struct text unsent;
	struct call call;
	bool unpaced;
	uint64_t retry_at, backoff;
};

/* A send that waits: for a delayed operation, or for the change that it made to settle. */
struct parked_send {
	uint64_t id, inode;
	pid_t tid;
	int64_t result;
	struct text data;
	size_t offset;
	struct call call;
	uint64_t check_at; /* when to look at the sender's signals again */
	bool done;
};

struct trap {
	struct loop *loop;
	struct watch listener, socket;
	struct trap_options options;
	struct descriptors descriptors;
	bool ended;

	uint32_t own_id, next_id;
	struct map by_inode, by_real_id, by_port_id;
	size_t sweep_at;
	VEC(struct client_socket *) stalled; /* those with a @retry_at */
	VEC(struct parked_send) sends;
	_Alignas(8) char datagram[DATAGRAM_SIZE_MAX];
};

/* sockets.c */
extern const struct client_ops trap_client_ops;
int sockets_init(struct trap *trap, struct rdmasim_error *err);
void sockets_free(struct trap *trap);
int socket_create(struct trap *trap, int type); /* a descriptor to hand over, or an errno */
int socket_bind(struct client_socket *socket, uint32_t port_id, pid_t tid); /* 0: any */
void socket_receiving(struct client_socket *socket); /* a datagram is about to be taken */
uint64_t sockets_tick(struct trap *trap, bool changed);

/* inject.c: answers the call with a copy of @fd, at a reserved number from @least. */
int64_t inject(struct trap *trap, const struct seccomp_notif *call, int fd, bool close_on_exec,
	       uint64_t least);

/* send.c */
int64_t trap_send(struct client_socket *socket, const struct seccomp_notif *call);
uint64_t sends_tick(struct trap *trap, bool changed);
void sends_free(struct trap *trap);

/* receive.c */
int64_t trap_receive(struct client_socket *socket, const struct seccomp_notif *call);

/* trap.c */
void trap_answer(struct trap *trap, uint64_t id, int64_t result);

#endif
