/* A client of the control channel. */
#include "session/server.h"

int read_order_packets(const struct order *order, struct progress *progress, struct tally **tally,
		       struct rdmasim_error *err)
{
	enum direction direction;
	const char *path;

	if (!order_is_replay(order, &direction, &path))
		return 0;
	*tally = calloc(1, sizeof(**tally));
	return *tally ? replay_read(path, direction, *tally, progress, err) : error_no_memory(err);
}

int client_connect(const char *address, struct rdmasim_error *err)
{
	int fd = channel_connect(address), inner;

	/* An abstract name does not reach into another network namespace, but the mounts do. */
	if (fd == -ECONNREFUSED && *address == '@' &&
	    same(address, getenv("RDMASIM_SOCKET") ?: "") &&
	    (inner = channel_connect(INNER_SOCKET)) >= 0)
		return inner;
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

int client_reply(int fd, struct text *out, struct rdmasim_error *err)
{
	AUTO(message_free) struct message reply = { 0 };
	int ret = channel_receive(fd, &reply);

	if (ret == -EPROTO)
		return error_set(err, ret, "what answers there is no rdmasim of this version");
	if (ret < 0)
		return error_set(err, ret, "the host went away before it answered");
	if (reply.code < 0)
		return error_set(err, reply.code, "%s", text_string(&reply.text));
	if (out && text_append(out, reply.text.data, reply.text.len) < 0)
		return error_no_memory(err);
	return 0;
}

int client_control(const char *address, const char *const *words, size_t count,
		   struct progress *progress, struct text *out, struct rdmasim_error *err)
{
	AUTO(message_free) struct message request = { .code = REQUEST_VERB };
	AUTO(free) struct tally *tally = NULL;
	AUTO(close) int fd = client_connect(address, err);
	const struct order order = { .words = words, .count = count };
	int ret = fd < 0 ? fd : read_order_packets(&order, progress, &tally, err);

	if (ret < 0)
		return ret;
	for (size_t i = 0; i < count; i++)
		text_append(&request.text, words[i], strlen(words[i]) + 1);
	if (request.text.len > VERB_LENGTH_MAX)
		return error_set(err, -EUSAGE, "a verb is longer than the limit of %d KiB",
				 VERB_LENGTH_MAX >> 10);
	if (tally)
		text_append(&request.blob, tally, sizeof(*tally));
	ret = channel_send(fd, &request);
	return ret == -ENOMEM ? error_no_memory(err) : client_reply(fd, out, err);
}
