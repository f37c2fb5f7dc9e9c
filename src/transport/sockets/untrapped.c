/*
 * Sends that no rule traps: write() and send() on a spare number, or on a copy at a number that is
 * not reserved. They arrive at the server's socket. The sender's thread is not known, and has gone
 * on already, so a delay holds up only the answer.
 */
#include "transport/sockets/socket.h"

#define BACKLOG_MAX 256 /* about what a socket's buffer holds */

static void serve_backlog(struct call *call)
{
	struct client_socket *socket = container_of(call, struct client_socket, backlog_call);

	while (socket->backlog.len > 0) {
		struct text *datagram = &socket->backlog.items[0];

		if (sockets_handle_request(socket, call, datagram->data, datagram->len,
					   &socket->backlog_offset) == -EWAIT) {
			wait_park(socket->sockets->queue, call, serve_backlog);
			return;
		}
		call_finish_step(call);
		text_free(datagram);
		vec_remove(&socket->backlog, 0);
		socket->backlog_offset = 0;
	}
}

void sockets_take_untrapped(struct watch *watch, short events)
{
	struct sockets *sockets = container_of(watch, struct sockets, server_socket);
	struct sockaddr_nl sender = { 0 };
	socklen_t sender_len = sizeof(sender);
	ssize_t len = recvfrom(watch->fd, sockets->datagram, sizeof(sockets->datagram),
			       MSG_DONTWAIT, (struct sockaddr *)&sender, &sender_len);
	struct client_socket *socket = map_get(&sockets->by_real_id, sender.nl_pid);
	struct text datagram = { 0 };

	if (len <= 0 || !socket || sockets_autobind(socket, 0) < 0)
		return;
	socket->unpaced = true;
	if (socket->backlog.len == BACKLOG_MAX ||
	    text_append(&datagram, sockets->datagram, len) < 0 ||
	    vec_push(&socket->backlog, datagram) < 0) {
		text_free(&datagram);
		socket->overrun = !socket->hides_overruns;
		return;
	}
	if (!wait_is_parked(&socket->backlog_call))
		serve_backlog(&socket->backlog_call);
}
