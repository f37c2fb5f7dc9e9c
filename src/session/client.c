/* A client of the control channel. */
#include "session/client.h"

#include "transport/channel/channel.h"

#define BYTES_PER_KIB 1024

/* Whether @address is the abstract name of the host under which this process runs. */
static bool is_own_abstract_address(const char *address)
{
	const char *own = getenv("RDMASIM_SOCKET");

	return channel_is_abstract(address) && own && same(address, own);
}

int client_connect(const char *address, struct rdmasim_error *err)
{
	int fd = channel_connect(address);

	/* An abstract name does not reach into another network namespace, but the mounts do. */
	if (fd == -ECONNREFUSED && is_own_abstract_address(address)) {
		int inner = channel_connect(INNER_SOCKET);

		if (inner >= 0)
			return inner;
		return error_set(err, fd,
				 "no host is being served at %s. If its `run` is still there, this "
				 "is another network namespace: use `rdmasim serve --socket PATH` "
				 "and `run --socket PATH`, since a path reaches into all",
				 address);
	}
	if (fd == -EACCES)
		return error_set(err, fd,
				 "%s: permission denied; only the host's owner and root may "
				 "control it",
				 address);
	if (fd < 0)
		return error_set(err, fd, "no host is being served at %s: %s", address,
				 strerror(-fd));
	return fd;
}

int client_send(int fd, struct message *request, struct rdmasim_error *err)
{
	int ret = message_send(fd, request);

	/* If this process kept its copy of /dev/fuse, a mount whose server has gone would hang. */
	message_free(request);
	/* A server that has hung up may have said why. */
	if (ret < 0 && ret != -EPIPE && ret != -ECONNRESET)
		return error_set(err, ret, "cannot reach the host: %s", strerror(-ret));
	return 0;
}

int client_await_reply(int fd, struct message *reply, struct rdmasim_error *err)
{
	int ret = message_receive(fd, reply);

	if (ret == -ENOMEM)
		return error_no_memory(err);
	if (ret == -EPROTO)
		return error_set(err, ret, "what answers there is no rdmasim of this version");
	if (ret < 0)
		return error_set(err, ret, "the host went away before it answered");
	if (reply->code < 0)
		return error_set(err, reply->code, "%s", text_string(&reply->text));
	return 0;
}

int client_ask(int fd, struct message *request, struct message *reply, struct rdmasim_error *err)
{
	const int ret = client_send(fd, request, err);

	return ret < 0 ? ret : client_await_reply(fd, reply, err);
}

static int make_action_request(const struct action_line *line, struct progress *progress,
			       struct message *request, struct rdmasim_error *err)
{
	AUTO(free) struct packet_summary *summary = NULL;
	int ret = action_read_packets(line, progress, &summary, err);

	if (ret < 0)
		return ret;
	for (size_t i = 0; i < line->count; i++)
		text_append(&request->text, line->words[i], strlen(line->words[i]) + 1);
	if (request->text.len > ACTION_LENGTH_MAX)
		return error_set(err, -EUSAGE, "an action is longer than the limit of %d KiB",
				 ACTION_LENGTH_MAX / BYTES_PER_KIB);
	if (summary)
		text_append(&request->blob, summary, sizeof(*summary));
	return 0;
}

int client_act(const char *address, const struct action_line *line, struct progress *progress,
	       struct text *out, struct rdmasim_error *err)
{
	AUTO(message_free) struct message request = { .code = REQUEST_ACTION };
	AUTO(message_free) struct message reply = { 0 };
	/* A wrong address is reported before any time is spent on reading packets. */
	AUTO(close) int fd = client_connect(address, err);
	int ret;

	if (fd < 0)
		return fd;
	ret = make_action_request(line, progress, &request, err);
	if (ret < 0)
		return ret;
	/* While the packets were read, the server may have closed the connection as stalled. */
	if (request.blob.len > 0) {
		close(fd);
		fd = client_connect(address, err);
		if (fd < 0)
			return fd;
	}

	ret = client_ask(fd, &request, &reply, err);
	if (ret < 0)
		return ret;
	if (line->warning)
		error_write(line->warning, "%s", text_string(&reply.blob));
	if (text_append(out, reply.text.data, reply.text.len) < 0)
		return error_no_memory(err);
	return 0;
}

static int connect_and_ask(const char *address, struct message *request, struct message *reply,
			   struct rdmasim_error *err)
{
	AUTO(close) int fd = client_connect(address, err);

	return fd < 0 ? fd : client_ask(fd, request, reply, err);
}

/* Makes an empty request, whose reply's blob is a @value of @size bytes. */
static int ask_for_value(const char *address, enum request_kind kind, void *value, size_t size,
			 struct rdmasim_error *err)
{
	AUTO(message_free) struct message request = { .code = kind };
	AUTO(message_free) struct message reply = { 0 };
	int ret = connect_and_ask(address, &request, &reply, err);

	if (ret < 0)
		return ret;
	if (reply.blob.len != size)
		return error_set(err, -EPROTO, "what answers there is no rdmasim of this version");
	memcpy(value, reply.blob.data, size);
	return 0;
}

int client_get_traits(const char *address, uint32_t *traits, struct rdmasim_error *err)
{
	return ask_for_value(address, REQUEST_GREETING, traits, sizeof(*traits), err);
}

int client_begin_hits(const char *address, uint64_t *since, struct rdmasim_error *err)
{
	return ask_for_value(address, REQUEST_BEGIN_HITS, since, sizeof(*since), err);
}

int client_list_missed(const char *address, uint64_t since, struct text *out,
		       struct rdmasim_error *err)
{
	AUTO(message_free) struct message request = { .code = REQUEST_LIST_MISSED };
	AUTO(message_free) struct message reply = { 0 };
	int ret;

	if (text_append(&request.blob, &since, sizeof(since)) < 0)
		return error_no_memory(err);
	ret = connect_and_ask(address, &request, &reply, err);
	if (ret < 0)
		return ret;
	if (text_append(out, reply.text.data, reply.text.len) < 0)
		return error_no_memory(err);
	return 0;
}
