/* Both ends of the socket between a joiner and its server. */
#include "session/joiner.h"

#include <sys/socket.h>

#include "session/streams.h"
#include "transport/channel/message.h"

/* What the server sends. */
enum note_kind {
	NOTE_ATTACHED,
	NOTE_WARNING,
};

/*
 * A joiner sends nothing, so the socket becomes readable only when the command has ended. The
 * owner is told one poll later. By then the server has seen whether the command's trap has any
 * process left, which this poll may have looked at too early.
 */
static void joiner_ready(struct watch *watch, short events)
{
	struct joiner *joiner = container_of(watch, struct joiner, watch);

	if (joiner->has_left)
		joiner->command_ended(joiner);
	else
		joiner->has_left = true;
}

int joiner_open(struct joiner *joiner, struct loop *loop, int socket, int warning_pipe,
		struct rdmasim_error *err)
{
	joiner->loop = loop;
	joiner->watch = (struct watch){ .fd = socket, .events = POLLIN, .ready = joiner_ready };
	joiner->warning_pipe = warning_pipe;
	if (loop_add(loop, &joiner->watch) < 0) {
		joiner_close(joiner);
		return error_no_memory(err);
	}
	message_offer(socket, &(struct message){ .code = NOTE_ATTACHED });
	return 0;
}

bool joiner_warn(struct joiner *joiner, const char *message)
{
	AUTO(message_free) struct message note = { .code = NOTE_WARNING };

	if (!joiner->loop)
		return false;
	text_put(&note.text, message);
	if (joiner->warning_pipe >= 0)
		message_put_fd(&note, 0, streams_reopen(joiner->warning_pipe));
	return message_offer(joiner->watch.fd, &note) == 0;
}

void joiner_close(struct joiner *joiner)
{
	if (!joiner->loop)
		return;
	loop_remove(TAKE(joiner->loop), &joiner->watch);
	close(joiner->watch.fd);
	close_auto(&joiner->warning_pipe);
}

/* Returns whether there was a note. */
static bool receive_note(struct joined_host *host)
{
	struct message_reader reader = { 0 };
	int ret = message_read_part(&reader, host->watch.fd, SIZE_MAX, MSG_DONTWAIT);
	bool received = ret == 0 && reader.complete;

	if (received && reader.message.code == NOTE_ATTACHED)
		host->attached = true;
	if (received && reader.message.code == NOTE_WARNING)
		host->sink.warn(NULL, text_string(&reader.message.text));
	if (ret < 0)
		close(take_fd(&host->watch.fd));
	message_reader_free(&reader);
	return received;
}

static void joined_host_ready(struct watch *watch, short events)
{
	receive_note(container_of(watch, struct joined_host, watch));
}

int joined_host_open(struct joined_host *host, const struct warning_sink *sink,
		     struct rdmasim_error *err)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return error_errno(err, "cannot make a socket");
	*host = (struct joined_host){
		.watch = { .fd = ends[0], .events = POLLIN, .ready = joined_host_ready },
		.sink = *sink,
	};
	return ends[1];
}

void joined_host_leave(struct joined_host *host)
{
	while (host->watch.fd >= 0 && receive_note(host))
		continue;
	if (host->watch.fd >= 0)
		shutdown(host->watch.fd, SHUT_WR);
}
