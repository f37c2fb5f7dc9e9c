/* The stand-by's process. It joins the server, so that its socket tells of the server's end. */
#include "session/stand_by.h"

#include <fcntl.h>
#include <sys/socket.h>

#include "base/close.h"
#include "session/attachment.h"

/* Returns the joiner's own end of its socket, or a negative errno. */
static int attach(const char *address, struct message *request, struct rdmasim_error *err)
{
	AUTO(message_free) struct message reply = { 0 };
	AUTO(close) int server = client_connect(address, err);
	AUTO(close) int joiner = -1;
	int ends[2];
	int ret;

	if (server < 0)
		return server;
	if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) < 0)
		return error_errno(err, "cannot make a socket");
	joiner = ends[0];
	/* Nobody would read a warning here. A server that cannot send one prints it instead. */
	shutdown(joiner, SHUT_RD);
	message_put_fd(request, ATTACH_JOINER, ends[1]);
	ret = client_ask(server, request, &reply, err);
	return ret < 0 ? ret : take_fd(&joiner);
}

static void stand_by(const char *address, int client)
{
	AUTO(message_free) struct message request = { 0 };
	AUTO(message_free) struct message reply = { 0 };
	struct pollfd hang_up = { 0 };
	struct rdmasim_error err;
	int listener;

	if (message_receive(client, &request) < 0 || !message_has_fd(&request, ATTACH_LISTENER))
		return;
	listener = dup(request.fds[ATTACH_LISTENER]);
	hang_up.fd = attach(address, &request, &err);
	if (hang_up.fd < 0)
		message_set_refusal(&reply, hang_up.fd, err.message);
	message_send(client, &reply);

	/* The server also closes the socket when the last process under the filter has gone. */
	if (hang_up.fd >= 0)
		TEMP_FAILURE_RETRY(poll(&hang_up, 1, -1));
	trap_let_all_through(listener);
}

/* The stand-by must keep neither the container's streams open, nor its directory in use. */
static _Noreturn void become_stand_by(const char *address, int client)
{
	setsid();
	if (dup2(client, STDIN_FILENO) == STDIN_FILENO && chdir("/") == 0) {
		close_all_but(STDIN_FILENO, STDIN_FILENO);
		stand_by(address, STDIN_FILENO);
	}
	_exit(0);
}

int stand_by_start(const char *address, struct rdmasim_error *err)
{
	AUTO(close) int own_end = -1;
	AUTO(close) int other_end = -1;
	int ends[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return error_errno(err, "cannot make a socket");
	own_end = ends[0];
	other_end = ends[1];
	pid = fork();
	if (pid < 0)
		return error_errno(err, "cannot start a process");
	if (pid == 0)
		become_stand_by(address, other_end);
	return take_fd(&own_end);
}
