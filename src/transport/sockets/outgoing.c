/* Reading what a trapped send carries. */
#include "transport/sockets/outgoing.h"

#include <limits.h>
#include <sys/socket.h>

/*
 * Fills @spans with the parts of the datagram, so that reading them joins them in @datagram.
 * Returns the datagram's length, or a negative errno.
 */
static int64_t locate_parts(struct call *call, const struct outgoing *out, char *datagram,
			    struct client_span *spans, size_t *count)
{
	struct iovec parts[IOV_MAX];
	size_t len = 0;
	int ret;

	if (!out->vector) {
		if (out->buffer_len > DATAGRAM_SIZE_MAX)
			return -EMSGSIZE;
		spans[(*count)++] = (struct client_span){
			.address = out->buffer,
			.data = datagram,
			.len = out->buffer_len,
		};
		return (int64_t)out->buffer_len;
	}
	ret = call_read_memory(call, out->vector, parts, out->vector_len * sizeof(*parts));
	if (ret < 0)
		return ret;
	for (size_t i = 0; i < out->vector_len; i++) {
		if (parts[i].iov_len > DATAGRAM_SIZE_MAX - len)
			return -EMSGSIZE;
		spans[(*count)++] = (struct client_span){
			.address = (uintptr_t)parts[i].iov_base,
			.data = datagram + len,
			.len = parts[i].iov_len,
		};
		len += parts[i].iov_len;
	}
	return (int64_t)len;
}

int64_t outgoing_read(struct call *call, const struct outgoing *out, char *datagram,
		      struct sockaddr_nl *destination)
{
	const bool has_destination = out->destination != 0 && out->destination_len != 0;
	struct client_span spans[IOV_MAX];
	size_t count = 0;
	int64_t len;
	int ret;

	/* One span must be left for the destination. */
	if (out->vector && out->vector_len >= IOV_MAX)
		return -EMSGSIZE;
	if (has_destination && out->destination_len < sizeof(*destination))
		return -EINVAL;
	len = locate_parts(call, out, datagram, spans, &count);
	if (len < 0)
		return len;
	if (len == 0)
		return -ENODATA;
	if (has_destination)
		spans[count++] = (struct client_span){
			.address = out->destination,
			.data = destination,
			.len = sizeof(*destination),
		};
	ret = call->client->read_memory(call, spans, count);
	if (ret < 0)
		return ret;
	return len;
}

int outgoing_read_header(struct call *call, uint64_t address, struct outgoing *out)
{
	struct msghdr header = { 0 };
	int ret = call_read_memory(call, address, &header, sizeof(header));

	if (ret < 0)
		return ret;
	out->destination = (uintptr_t)header.msg_name;
	out->destination_len = header.msg_namelen;
	out->vector = (uintptr_t)header.msg_iov;
	out->vector_len = header.msg_iovlen;
	return 0;
}
