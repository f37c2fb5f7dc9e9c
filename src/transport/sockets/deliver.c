/*
 * Sending to the clients' sockets: replies, events and dumps. Nothing here blocks. A full socket
 * loses a reply or an event, as in the kernel, but a dump's datagram is kept and sent again.
 */
#include "transport/sockets/socket.h"

/* The pause before a datagram is sent again doubles from the first of these up to the second. */
#define RESEND_PAUSE_LEAST_NS NS_PER_MS
#define RESEND_PAUSE_MOST_NS NS_PER_S

static int send_datagram(const struct client_socket *socket, const void *data, size_t len)
{
	struct sockaddr_nl address = sockets_address(socket->real_id);

	if (sendto(socket->sockets->server_socket.fd, data, len, MSG_DONTWAIT,
		   (struct sockaddr *)&address, sizeof(address)) < 0)
		return last_error();
	return 0;
}

static void resend_when_due(struct timer *timer)
{
	sockets_continue_dump(container_of(timer, struct client_socket, resend));
}

/* Nothing tells the server when a socket has room again, so it tries after a pause. */
static void plan_resend(struct client_socket *socket)
{
	uint64_t doubled = MAX(2 * socket->resend_pause, RESEND_PAUSE_LEAST_NS);

	socket->resend_pause = MIN(doubled, RESEND_PAUSE_MOST_NS);
	timer_start(socket->sockets->queue, &socket->resend, real_time() + socket->resend_pause,
		    resend_when_due);
}

void sockets_deliver(struct netlink_peer *peer, const void *data, size_t len, bool of_dump)
{
	struct client_socket *socket = container_of(peer, struct client_socket, peer);
	int ret = send_datagram(socket, data, len);

	socket->last_was_event = false;
	if (ret == 0)
		return;
	if (ret == -ECONNREFUSED) {
		socket->groups = 0;
		socket->closed = true;
		return;
	}
	if (of_dump && socket->unsent.len == 0 && text_append(&socket->unsent, data, len) == 0)
		plan_resend(socket);
	else
		socket->overrun = !socket->hides_overruns;
}

void sockets_broadcast(struct netlink_family *family, unsigned int group, const void *data,
		       size_t len)
{
	struct sockets *sockets = family->transport;

	map_each(slot, &sockets->by_inode) {
		struct client_socket *socket = slot->value;

		if ((socket->groups & BIT(group - 1)) &&
		    (!family->reaches || family->reaches(family, &socket->dump_call.who))) {
			sockets_deliver(&socket->peer, data, len, false);
			socket->last_was_event = true;
		}
	}
}

/* Returns whether the datagram went out. */
static bool send_unsent(struct client_socket *socket)
{
	int ret = send_datagram(socket, socket->unsent.data, socket->unsent.len);

	if (ret == -EAGAIN) {
		plan_resend(socket);
		return false;
	}
	text_free(&socket->unsent);
	timer_stop(&socket->resend);
	socket->resend_pause = 0;
	return ret == 0;
}

static void resume_dump(struct call *call)
{
	sockets_continue_dump(container_of(call, struct client_socket, dump_call));
}

/* Returns whether a datagram went out. */
static bool send_next_of_dump(struct client_socket *socket)
{
	struct netlink_family *family = socket->sockets->family;

	if (socket->unsent.len > 0)
		return send_unsent(socket);
	if (!socket->peer.dump || socket->closed || wait_is_parked(&socket->dump_call))
		return false;
	if (family->continue_dump(family, &socket->peer, &socket->dump_call) == -EWAIT) {
		wait_park(socket->sockets->queue, &socket->dump_call, resume_dump);
		return false;
	}
	return socket->unsent.len == 0;
}

void sockets_continue_dump(struct client_socket *socket)
{
	bool sent = send_next_of_dump(socket);

	while (sent && socket->unpaced)
		sent = send_next_of_dump(socket);
}

/* No trapped receive may follow to drive the dump of an unpaced socket. */
int sockets_handle_request(struct client_socket *socket, struct call *call, const char *datagram,
			   size_t len, size_t *offset)
{
	struct netlink_family *family = socket->sockets->family;
	int ret;

	call->who.netns = socket->dump_call.who.netns;
	ret = family->request(family, &socket->peer, call, datagram, len, offset);
	if (ret == 0 && socket->unpaced)
		sockets_continue_dump(socket);
	return ret;
}
