/* The control channel's messages, and a client's sending and receiving of them. */
#include <sys/socket.h>

#include "transport/channel/channel.h"

#define MAGIC 0x31737272 /* "rrs1"; another version of the program has another */

struct header {
	uint32_t magic;
	int32_t code;
	uint32_t text_len, blob_len;
};

union descriptor_space {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(CHANNEL_FDS_MAX * sizeof(int))];
};

void message_free(struct message *message)
{
	for (size_t i = 0; i < message->fd_count; i++)
		close_auto(&message->fds[i]);
	text_free(&message->text);
	text_free(&message->blob);
	*message = (struct message){ 0 };
}

int message_encode(const struct message *message, struct text *out)
{
	const struct header header = { MAGIC, message->code, message->text.len, message->blob.len };

	text_append(out, &header, sizeof(header));
	text_append(out, message->text.data, message->text.len);
	text_append(out, message->blob.data, message->blob.len);
	return text_status(out) ?: text_status(&message->text) ?: text_status(&message->blob);
}

static void take_descriptors(struct msghdr *received, struct message *message)
{
	for (struct cmsghdr *part = CMSG_FIRSTHDR(received); part;
	     part = CMSG_NXTHDR(received, part)) {
		for (size_t at = 0; part->cmsg_type == SCM_RIGHTS && CMSG_LEN(at) < part->cmsg_len;
		     at += sizeof(int)) {
			int fd;

			memcpy(&fd, CMSG_DATA(part) + at, sizeof(fd));
			if (message->fd_count < CHANNEL_FDS_MAX)
				message->fds[message->fd_count++] = fd;
			else
				close(fd);
		}
	}
}

static int decode(struct incoming *incoming, size_t limit)
{
	struct message *message = &incoming->message;
	const char *body = incoming->bytes.data + sizeof(struct header);
	struct header header;

	if (incoming->bytes.len < sizeof(header))
		return 0;
	memcpy(&header, incoming->bytes.data, sizeof(header));
	if (header.magic != MAGIC || (size_t)header.text_len + header.blob_len > limit)
		return -EPROTO;
	if (incoming->bytes.len < sizeof(header) + header.text_len + header.blob_len)
		return 0;
	message->code = header.code;
	text_append(&message->text, body, header.text_len);
	text_append(&message->blob, body + header.text_len, header.blob_len);
	return text_status(&message->text) ?: text_status(&message->blob) ?: 1;
}

int incoming_read(int fd, struct incoming *incoming, size_t limit, int flags)
{
	union descriptor_space space;
	char block[32768];
	struct msghdr received = {
		.msg_iov = &(struct iovec){ block, sizeof(block) },
		.msg_iovlen = 1,
		.msg_control = &space,
		.msg_controllen = sizeof(space),
	};
	ssize_t got = recvmsg(fd, &received, flags | MSG_CMSG_CLOEXEC);

	if (got == 0)
		return -ECONNRESET;
	if (got < 0)
		return errno == EAGAIN || errno == EINTR ? 0 : last_error();
	take_descriptors(&received, &incoming->message);
	return text_append(&incoming->bytes, block, got) ?: decode(incoming, limit);
}

int channel_receive(int fd, struct message *message)
{
	struct incoming incoming = { 0 };
	int ret;

	while ((ret = incoming_read(fd, &incoming, SIZE_MAX, 0)) == 0)
		;
	text_free(&incoming.bytes);
	*message = incoming.message;
	return MIN(ret, 0);
}

int channel_send(int fd, const struct message *message)
{
	AUTO(text_free) struct text bytes = { 0 };
	union descriptor_space space = { 0 };
	size_t fds_len = message->fd_count * sizeof(int);
	struct iovec rest;
	struct msghdr sent = { .msg_iov = &rest,
			       .msg_iovlen = 1,
			       .msg_control = &space,
			       .msg_controllen = fds_len ? CMSG_SPACE(fds_len) : 0 };

	if (message_encode(message, &bytes) < 0)
		return -ENOMEM;
	space.header = (struct cmsghdr){ .cmsg_len = CMSG_LEN(fds_len),
					 .cmsg_level = SOL_SOCKET,
					 .cmsg_type = SCM_RIGHTS };
	memcpy(CMSG_DATA(&space.header), message->fds, fds_len);
	for (size_t done = 0; done < bytes.len; sent.msg_controllen = 0) {
		ssize_t len;

		rest = (struct iovec){ bytes.data + done, bytes.len - done };
		len = TEMP_FAILURE_RETRY(sendmsg(fd, &sent, MSG_NOSIGNAL));
		if (len < 0)
			return last_error();
		done += len;
	}
	return 0;
}
